import csv
import datetime
import io

import pytest

from clinicas.cli import main
from clinicas.document.annotations import Concept
from clinicas.writers import FORMATS
from clinicas.writers.format import Gathering
from tests.writers.documents import FLU_VACCINE, GLUCOSE, OXYCODONE, PNEUMONIA, mention, note, random_document

# The concept ids are made up.
CONCEPTS = """concept_id\tconcept_name\tvocabulary_id\tstandard_concept\tconcept_code
1\toxycodone\tRxNorm\tS\t7804
2\tGlucose\tLOINC\tS\t2345-7
3\tPneumonia\tICD10CM\t\tJ18.9
4\tinfluenza\tCVX\tS\t88
5\tinfluenza\tRxNorm\tS\t5806
6\tAppendectomy\tNCIt\t\tC51687
"""
RELATIONSHIPS = "concept_id_1\tconcept_id_2\trelationship_id\tinvalid_reason\n3\t30\tMaps to\t\n6\t60\tMaps to\t\n"


def written(documents, name="note_nlp.csv", vocabulary=None):
    """Returns the rows of one of the format's files, and the notices about it."""
    omop = FORMATS["omop"]
    parts = [omop.render(document)[omop.files.index(name)] for document in documents]
    gathering = Gathering(name, parts.__iter__, io.BytesIO(), datetime.date(2025, 2, 3), vocabulary)
    omop.gather(gathering)
    return list(csv.DictReader(io.StringIO(gathering.file.getvalue().decode(), newline=""))), gathering.notices


def modifiers(row):
    return dict(pair.split("=") for pair in row["term_modifiers"].split(","))


@pytest.mark.parametrize(
    ("status", "exists", "temporal"),
    [
        ("current", "Y", "present"),
        ("past", "Y", "past"),
        ("resolved", "Y", "past"),
        ("stopped", "Y", "past"),
        ("planned", "N", ""),
        ("negated", "N", "present"),
        ("family", "N", "present"),
        ("allergy", "N", "present"),
        ("normal", "", "present"),
        ("unassessed", "", ""),
    ],
)
def test_term_exists_means_has_or_had(status, exists, temporal):
    (row,), _ = written([note("x", mention("x", "disorder", status))])
    assert (row["term_exists"], row["term_temporal"], modifiers(row)["status"]) == (exists, temporal, status)


def test_modifiers_hold_values_doses_and_source_codes():
    lab = mention("glucose", "lab", "current", GLUCOSE, (">=250", "value", ">=250", "mg/dL"), ("H", "flag", "high"))
    steps = [
        ("10", "strength", "10", "mg"),
        ("q6h", "frequency", "1", "6 hours as needed"),
        ("5", "strength", "5", "mg"),
    ]
    rows, notices = written(
        [note("glucose >=250 H\nx 10 q6h 5", lab, mention("x", "drug", "current", OXYCODONE, *steps))]
    )
    assert {"value": "≥250", "unit": "mg/dL", "flag": "high", "codes": "LNC|2345-7"}.items() <= modifiers(
        rows[0]
    ).items()
    assert {"strength": "10 mg;5 mg", "frequency": "1 per 6 hours as needed"}.items() <= modifiers(rows[1]).items()
    assert "no OMOP vocabulary was given" in notices[0]


def test_each_scheme_gives_a_standard_concept_unless_its_code_is_not_true(tmp_path):
    (tmp_path / "CONCEPT.csv").write_text(CONCEPTS)
    (tmp_path / "CONCEPT_RELATIONSHIP.csv").write_text(RELATIONSHIPS)
    coded = [OXYCODONE, GLUCOSE, PNEUMONIA, FLU_VACCINE, (Concept("Appendectomy", "NCI", "C51687"),)]
    mentions = [mention("x", "drug", "current", concepts) for concepts in coded]
    mentions.append(mention("x", "drug", "negated", OXYCODONE, coded_by="broader"))
    rows, notices = written([note("x" * 6, *mentions)], vocabulary=tmp_path)
    ids = [(int(row["note_nlp_concept_id"]), int(row["note_nlp_source_concept_id"])) for row in rows]
    assert ids == [(1, 1), (2, 2), (30, 3), (4, 4), (60, 6), (0, 0)]
    assert "is 0 in 1 of the 6 rows" in notices[0]


@pytest.mark.parametrize(("words", "has_codes"), [("PNA", True), ("pneum", False), ("PNA3", False)])
def test_a_clipped_word_has_no_code(words, has_codes):
    (row,), _ = written([note(words, mention(words, "disorder", "current", PNEUMONIA, coded_by="abbreviation"))])
    assert ("codes" in modifiers(row)) == has_codes


def test_the_summary_tells_of_large_ids_and_of_a_missing_vocabulary(tmp_path, capsys):
    (tmp_path / "notes.csv").write_text(
        f"id,text\n2147483647,Has asthma.\n2147483648,Has gout.\n{'9' * 30},Has a cough.\n"
    )
    arguments = ["annotate", tmp_path / "notes.csv", "-o", tmp_path / "out", "-p", "fast", "--format", "omop"]
    assert main([*map(str, arguments), "--workers", "1"]) == 0
    said = capsys.readouterr().out
    assert "the ids of 2 of the notes are larger" in said and "--omop-vocabulary" in said
    notes = (tmp_path / "out/note_nlp_notes.csv").read_text().split()
    assert [line.split(",")[:2] for line in notes[1:3]] == [["2147483647", "2147483647"], ["-1", "2147483648"]]


def test_any_document_fits_the_columns():
    rows, _ = written(map(random_document, range(200)))
    assert len(rows) == 2400
    for row in rows:
        assert len(row["term_modifiers"].encode()) <= 2000 and modifiers(row)["group"]
        assert 0 < len(row["lexical_variant"].encode()) <= 250 and len(row["snippet"].encode()) <= 250
