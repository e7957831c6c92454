import csv
import io
import json
import random
from pathlib import Path

import pyarrow.parquet
import pytest

from clinicas import annotate, read
from clinicas.writers.csv_text import safe_csv
from tests.support import EVERY_STATUS, elements, load_strictly, random_note, table

STATUS = {
    "fever": "negated",
    "pneumonia": "uncertain",
    "vomiting": "hypothetical",
    "stroke": "past",
    "asthma": "family",
    "gout": "negated",
    "penicillin": "allergy",
    "warfarin": "stopped",
    "metformin": "current",
    "diabetes": "current",
    "ibuprofen": "negated",
    "appendectomy": "past",
}
CONCEPTS = """concept_id\tconcept_name\tvocabulary_id\tstandard_concept\tconcept_code
11\t"Fever\tMeSH\t\tD005334
12\tAsthma\tMeSH\t\tD001249
13\tOther\tOther\tS\tD008687
"""
RELATIONSHIPS = """concept_id_1\tconcept_id_2\trelationship_id\tinvalid_reason
11\t21\tMaps to\t
11\t22\tMaps to\tD
12\t23\tMaps to\t
12\t24\tMaps to\t
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    records = [{"id": 41, "patient": "Patient/7", "date": "2024-01-31", "text": EVERY_STATUS}]
    records += [{"id": f"=n{seed}", "patient": "@p", "text": random_note(seed) + "\ud800"} for seed in range(30)]
    (folder / "notes.jsonl").write_text("\n".join(map(json.dumps, records)))
    (folder / "CONCEPT.csv").write_text(CONCEPTS)
    (folder / "CONCEPT_RELATIONSHIP.csv").write_text(RELATIONSHIPS)
    options = {"formats": "xmi,jsonl,csv,parquet,omop,fhir", "omop_vocabulary": folder, "nlp_date": "2025-02-03"}
    assert annotate(folder / "notes.jsonl", folder / "out", workers=1, **options).n_failed == 0
    return folder / "out"


def lines(path):
    return list(map(json.loads, Path(path).read_text().splitlines()))


def test_the_status_is_the_same_in_every_format(out):
    found = [
        {row["text"]: row["status"] for row in table(out / "mentions.csv") if row["document"] == "41"},
        {mention["text"]: mention["status"] for mention in lines(out / "documents.jsonl")[0]["mentions"]},
        {mention.text: mention.status for mention in read(out / "41.xmi").mentions},
    ]
    assert all(STATUS.items() <= statuses.items() for statuses in found)


def test_xmi_holds_the_id_patient_and_date(out):
    xmi = (out / "41.xmi").read_bytes()
    load_strictly(xmi)
    wanted = {"DocumentID": "documentID", "Metadata": "patientIdentifier", "SourceData": "sourceOriginalDate"}
    assert [elements(xmi, kind)[0].get(name) for kind, name in wanted.items()] == [
        "41",
        "Patient/7",
        "2024-01-31 00:00:00",
    ]


@pytest.mark.parametrize("name", ["documents", "mentions", "relations", "roles"])
def test_parquet_and_csv_hold_the_same_rows(out, name):
    typed = pyarrow.parquet.read_table(out / f"{name}.parquet").to_pylist()
    assert typed[0]["date"].isoformat() == "2024-01-31"
    assert safe_csv([typed[0], *(row.values() for row in typed)]) == (out / f"{name}.csv").read_bytes()


def test_a_later_table_comes_with_its_stage(out, tmp_path):
    text = "She was admitted yesterday. She bought a car."
    (tmp_path / "a.txt").write_text(text)
    options = {"pipeline": "full", "formats": "csv,parquet", "note_date": "2024-03-02"}
    assert annotate(tmp_path / "a.txt", tmp_path / "out", workers=1, **options).n_failed == 0
    typed = {}
    for name in ("frames", "chains", "timeline"):
        assert not list(out.glob(f"{name}.*"))
        rows = typed[name] = pyarrow.parquet.read_table(tmp_path / f"out/{name}.parquet").to_pylist()
        assert safe_csv([rows[0], *(row.values() for row in rows)]) == (tmp_path / f"out/{name}.csv").read_bytes()
    assert ("Commerce_buy", "bought") in [(row["frame"], row["target"]) for row in typed["frames"]]
    assert [(row["name"], row["begin"]) for row in typed["chains"]] == [("patient", 0), ("patient", 28)]
    admitted = next(row for row in typed["timeline"] if text[row["begin"] : row["end"]] == "admitted")
    assert (admitted["day"], admitted["event_date"].isoformat()) == (-1, "2024-03-01")


def test_offsets_and_keys_join_the_tables(out):
    texts = {content["document"]: content["text"] for content in lines(out / "documents.jsonl")}
    mentions = pyarrow.parquet.read_table(out / "mentions.parquet").to_pylist()
    assert all(texts[m["document"]][m["begin"] : m["end"]] == m["text"] for m in mentions if m["text"].isalpha())
    by_number = {str(m["mention"]): m["text"] for m in mentions if m["document"] == "41"}
    relations = [row for row in table(out / "relations.csv") if row["document"] == "41"]
    assert ("pain", "knee") in [(by_number[r["first_mention"]], by_number.get(r["second_mention"])) for r in relations]
    assert ("asthma", "family") in [(row["head"], row["status"]) for row in table(out / "roles.csv")]


def test_no_cell_is_a_formula(out):
    for path in out.glob("*.csv"):
        cells = (cell for row in table(path) for name, cell in row.items() if name != "note_id")
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("seed", range(30))
def test_no_delimiter_uncovers_a_formula(seed):
    generator = random.Random(seed)
    text = "".join(generator.choices(["=1+1", "@SUM(1)", "+cmd|x", "-f(1)", ";", "\t", "\n", ",", '"', " ", "a"], k=12))
    written = safe_csv([["a", text]]).decode()
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(written, newline=""), delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(("=", "@", "+cmd", "-f(")) for cell in cells)


def test_omop(out):
    rows = table(out / "note_nlp.csv")
    assert [row["note_nlp_id"] for row in rows] == [str(number + 1) for number in range(len(rows))]
    assert all(len(row[name].encode()) <= 250 for row in rows for name in ("snippet", "lexical_variant"))
    terms = {row["lexical_variant"]: row for row in rows if row["note_id"] == "41"}
    existing = {text: terms[text]["term_temporal"] for text in STATUS if terms[text]["term_exists"] == "Y"}
    assert existing == dict.fromkeys(["stroke", "warfarin", "appendectomy"], "past") | dict.fromkeys(
        ["metformin", "diabetes"], "present"
    )
    assert terms["fever"]["term_modifiers"].startswith("negation=true,subject=patient,conditional=false,")
    assert (terms["fever"]["offset"], terms["fever"]["nlp_date"]) == ("3", "2025-02-03")
    ids = {t: (terms[t]["note_nlp_concept_id"], terms[t]["note_nlp_source_concept_id"]) for t in terms}
    assert [ids["fever"], ids["asthma"], ids["metformin"]] == [("21", "11"), ("0", "12"), ("0", "0")]
    assert [row["note_id"] for row in table(out / "note_nlp_notes.csv")[:3]] == ["41", "-1", "-2"]


def test_fhir(out):
    found = set()
    for resource in (resource for path in (out / "fhir").iterdir() for resource in lines(path)):
        about = resource.get("condition", [resource])[0]
        text = (about.get("code") or about["medicationCodeableConcept"])["text"].lower()
        if resource.get("subject", resource.get("patient")) == {"reference": "Patient/7"} and text in STATUS:
            coded = [
                resource[k]["coding"][0]["code"] for k in ("clinicalStatus", "verificationStatus") if k in resource
            ]
            found.add((text, resource["resourceType"], *coded, *resource.get("status", "").split()))
    assert found == {
        ("fever", "Condition", "refuted"),
        ("pneumonia", "Condition", "unconfirmed"),
        ("stroke", "Condition"),
        ("diabetes", "Condition", "active"),
        ("asthma", "FamilyMemberHistory", "partial"),
        ("penicillin", "AllergyIntolerance", "active"),
        ("warfarin", "MedicationStatement", "stopped"),
        ("metformin", "MedicationStatement", "active"),
        ("ibuprofen", "MedicationStatement", "not-taken"),
        ("appendectomy", "Procedure", "completed"),
    }
