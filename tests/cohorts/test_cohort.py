"""`clinicas cohort` and `clinicas.cohort`. The patients are invented."""

import csv
import random
import shutil
import sqlite3
from pathlib import Path

import pandas
import pytest

from clinicas import InputError, UsageError, annotate, cohort, to_dataframe
from clinicas.cli import main
from clinicas.writers.csv_text import guarded, unguarded
from tests.support import ROOT, files, table

NOTES = [
    ("007", "2023-02-01", "History of type 2 diabetes. A1c 9.5%. She smokes 1 ppd."),
    ("007", "2024-03-01", "Takes Lipitor. A1c 7.1%. Quit smoking, 25 pack-years."),
    ("008", "2024-04-01", "🙂 He has diabetes. On warfarin. Current smoker."),
    ("009", "2024-05-01", "Her mother has diabetes. Stopped simvastatin. Nonsmoker. Her husband smokes."),
    ("=1+1", "2024-06-01", "- Type 1 diabetes;=cmd, on apixaban. HbA1c 86 mmol/mol."),
    ("", "", "No diabetes. Has congestive heart failure."),
]
FORMATS = ["xmi", "jsonl", "csv", "parquet"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds the notes, a run in every format, and a copy of that run for each format alone."""
    folder = tmp_path_factory.mktemp("cohorts")
    with (folder / "notes.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(f"n{number}", *row) for number, row in enumerate(NOTES, 1)]
        csv.writer(file).writerows([("note_id", "patient_id", "date", "text"), *rows])
    annotate(folder / "notes.csv", folder / "out", "fast", formats=FORMATS, workers=1)
    for kind in FORMATS:
        others = shutil.ignore_patterns(*(f"[!.]*.{other}" for other in FORMATS if other != kind))
        shutil.copytree(folder / "out", folder / kind, ignore=others)
    return folder


@pytest.mark.parametrize(
    ("terms", "options", "patients"),
    [
        ("diabetes", {}, ["007", "008", "=1+1"]),
        ("E11", {}, ["007"]),
        (["diabetes", "statin"], {}, ["007"]),
        ("diabetes", {"without": "anticoagulant"}, ["007"]),
        ("statin OR heart failure", {}, ["007", "n6"]),
        ("statin", {"status": "stopped"}, ["009"]),
        ("diabetes", {"status": "family,negated"}, ["009", "n6"]),
        ("diabetes", {"since": "2024-01-01", "until": "2024-04-01"}, ["008"]),
        ("diabetes", {"since": "2023", "until": "2023"}, ["007"]),
        ("A1c > 9", {}, ["007", "=1+1"]),
        ("A1c > 9", {"since": "2024-01-01"}, ["=1+1"]),
        ("current smoker", {}, ["008"]),
        ("smokers", {"until": "2023-12-31"}, ["007"]),
        ("ex-smoker", {}, ["007"]),
        ("nonsmoker", {}, ["009"]),
        ("ever smoker", {}, ["007", "008"]),
        ("pack-years >= 20", {}, ["007"]),
        ("asthma", {}, []),
        ("E119", {}, ["007", "008"]),
        ("E11.65", {}, []),
        ("E08-E13", {}, ["007", "008", "=1+1"]),
        ("i5*", {}, ["n6"]),
        ("any DOACs", {}, ["=1+1"]),
        ("E10.x", {}, ["=1+1"]),
        (["family history of diabetes", "history of statin"], {}, ["009"]),
    ],
)
def test_queries(folder, terms, options, patients):
    assert cohort(folder / "out", terms, **options).patients == patients


@pytest.mark.parametrize("source", ["notes.csv", "xmi", "jsonl", "csv"])
def test_every_source_gives_the_same_answer(folder, source):
    terms = ["diabetes OR heart failure", "A1c > 9 OR ever smoker OR I50"]
    expected = cohort(folder / "parquet", terms)
    found = cohort(folder / source, terms, pipeline="fast", workers=1)
    assert found.members == expected.members and len(found.members) == 4
    assert [matches.left_out for matches in found.included] == [matches.left_out for matches in expected.included]


def test_an_abbreviation_with_several_meanings_is_refused(folder):
    with pytest.raises(UsageError, match=r"'MS' has several meanings.*'multiple sclerosis'"):
        cohort(folder / "out", "MS")


def test_the_command(folder, tmp_path, capsys):
    before = files(folder / "csv")
    assert main(["cohort", str(folder / "csv"), "--with", "diabetes", "-o", str(tmp_path / "c.csv")]) == 0
    printed = capsys.readouterr().out.splitlines()
    assert printed[0].startswith("with diabetes: diabetes mellitus (")
    assert printed[1:] == [
        "  3 patients: diabetes (1), type 1 diabetes (1), type 2 diabetes (1)",
        "  not counted: 1 family, 1 negated",
        f"Wrote 3 of 5 patients (6 notes) to {tmp_path / 'c.csv'}.",
    ]
    rows = table(tmp_path / "c.csv")
    assert rows[0] == {
        "patient": "007",
        "notes": "1",
        "first_date": "2023-02-01",
        "last_date": "2023-02-01",
        "evidence": "diabetes [n1, 2023-02-01]: History of type 2 diabetes.",
    }
    assert rows[2]["patient"] == "'=1+1" and ";'=cmd" in rows[2]["evidence"]
    assert files(folder / "csv") == before


def test_only_an_unedited_cohort_is_replaced(folder, tmp_path):
    output = tmp_path / "c.csv"
    for term in ("diabetes", "statin"):
        cohort(folder / "out", term, output=output)
    assert len(table(output)) == 1 and not output.stat().st_mode & 0o007
    output.write_text("my review")
    for path, cause in [(output, "has been edited"), (folder / "notes.csv", "not recorded as a result")]:
        content = path.read_bytes()
        with pytest.raises(UsageError, match=cause):
            cohort(folder / "out", "diabetes", output=path)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("term", "options", "message"),
    [
        ("diabetis", {}, "try .*'diabetes'"),
        ("potassium", {}, "'lab:potassium'"),
        ("", {}, "is empty"),
        ("warfarin or apixaban", {}, "OR in capitals"),
        ("Z99-A00", {}, "no code of ICD-10-CM"),
        ("@absent.csv", {}, "cannot be read"),
        ("diabetes", {"status": "active"}, "no status 'active'"),
        ("diabetes", {"since": "1/2/2024"}, "is not a date"),
        ("diabetes", {"since": "2024-02-01", "until": "2024-01-01"}, "swap"),
        ("diabetes", {"output": "c.xlsx"}, "must end in .csv"),
    ],
)
def test_wrong_usage(folder, term, options, message):
    with pytest.raises(UsageError, match=message):
        cohort(folder / "out", term, **options)


@pytest.mark.parametrize(
    "content",
    [
        b"# Mine\nICD10CM|E11\nwarfarin\nSNOMEDCT_US|1001\n",
        b'\xef\xbb\xbfName,Mine\r\n\r\nCode,Description,Code System\r\nE11,"A, b",ICD10CM\r\n11289,c,RXNORM\r\n',
        "system\tcode\nhttp://hl7.org/fhir/sid/icd-10-cm\te11\nRxNorm\t11289\n".encode("utf-16"),
    ],
)
def test_value_sets(folder, tmp_path, content):
    (tmp_path / "set.csv").write_bytes(content)
    assert cohort(folder / "out", f"@{tmp_path / 'set.csv'}").patients == ["007", "008"]


def test_a_code_that_is_broader_than_a_value_sets_is_reported(folder, tmp_path):
    (tmp_path / "set.csv").write_text("code;system\nE1165;ICD-10-CM\n")
    found = cohort(folder / "out", f"@{tmp_path / 'set.csv'}")
    assert not found.members and found.included[0].left_out == {"coded only as ICD10CM|E11": 1}


def test_a_patient_is_followed_across_runs_but_a_document_is_not(folder):
    found = cohort([folder / "csv", folder / "parquet"], "heart failure OR statin")
    assert found.patients == ["007", "n6", "n6"]


def test_a_run_that_cannot_answer(folder, tmp_path):
    run = Path(shutil.copytree(folder / "csv", tmp_path / "run"))
    with pytest.raises(UsageError, match="give its folder"):
        cohort(run / "mentions.csv", "diabetes")
    with (run / "mentions.csv").open("a") as file:
        file.write("secret,words\n")
    with pytest.raises(InputError, match="is damaged") as error:
        cohort(run, "diabetes")
    assert "secret" not in str(error.value)
    (run / ".clinicas-run.json").unlink()
    with pytest.raises(UsageError, match="has not finished"):
        cohort(run, "diabetes")


def test_the_tables_of_release_0_2(tmp_path):
    old = ROOT / "tests/data/0.2.0"
    for name in ("documents.csv", "mentions.csv"):
        shutil.copy(old / "run" / name, tmp_path)
    for run in (tmp_path, old / "run"):
        found = cohort(run, "blue inhaler", dictionaries=[old / "dictionary"], workers=1)
        assert found.patients == ["p2"] and "blue inhaler" in found.members[0].evidence
    with pytest.raises(UsageError, match="no column 'smoking'"):
        cohort(tmp_path, "smoker")


def test_the_ancestors_table_joins_the_mentions(folder, fast):
    database = sqlite3.connect(":memory:")
    for name in ("mentions", "ancestors"):
        pandas.read_csv(folder / f"out/{name}.csv", dtype=str).to_sql(name, database)
    query = "SELECT text FROM mentions JOIN ancestors USING (concept) WHERE ancestor = ? ORDER BY text"
    assert database.execute(query, ["anticoagulant"]).fetchall() == [("apixaban",), ("warfarin",)]
    assert database.execute(query, ["warfarin"]).fetchall() == [("warfarin",)]
    database.close()
    in_memory = to_dataframe([fast(text) for *_, text in NOTES], "ancestors")
    assert in_memory.equals(pandas.read_parquet(folder / "out/ancestors.parquet"))


@pytest.mark.parametrize("seed", range(20))
def test_a_guarded_cell_is_read_back(seed):
    text = "".join(random.Random(seed).choices(["=1", "@a", "+cmd|x", "-f(1)", ";", "\t", "\n", '"', " ", "a's"], k=8))
    assert unguarded(guarded(text)) == text


def test_a_program_can_ask_the_same_of_notes_twice(folder):
    first, second = (cohort(folder / "notes.csv", "diabetes", pipeline="fast", workers=1) for _ in range(2))
    assert first.patients == second.patients == ["007", "008", "=1+1"]


@pytest.mark.parametrize(
    ("term", "patients"),
    [
        ("penicillin allergy", ["a"]),
        ("allergic to penicillin", ["a"]),
        ("ESRD", ["b"]),
        ("chronic renal failure", ["a", "b"]),
        ("SBP > 150", ["a", "b"]),
        ("DBP > 90", ["a"]),
        ("ever smoker", ["b"]),
    ],
)
def test_queries_of_notes(tmp_path, term, patients):
    notes = [
        "patient_id,text",
        "a,Allergic to amoxicillin. Chronic renal failure. BP 160/95.",
        "b,Takes amoxicillin. Has ESRD. Systolic blood pressure 170. Long smoking history.",
    ]
    (tmp_path / "notes.csv").write_text("\n".join(notes))
    assert cohort(tmp_path / "notes.csv", term, pipeline="fast", workers=1).patients == patients


@pytest.mark.parametrize(
    ("term", "report", "is_member"),
    [
        ("appendicitis", "INDICATION: Appendicitis\n\nIMPRESSION: No appendicitis.", False),
        ("appendicitis", "INDICATION: Appendicitis\n\nIMPRESSION: No abscess.", True),
        ("lung nodule", "FINDINGS: A 6 mm nodule is seen in the right lower lobe.", True),
        ("lung nodule", "FINDINGS: A 6 mm nodule is seen in the right lobe of the thyroid.", False),
        ("hemoglobin < 9", "H&H was 37.4/12.1.", False),
        ("hemoglobin < 9", "H&H was 25/8.1.", True),
    ],
)
def test_reports(tmp_path, term, report, is_member):
    (tmp_path / "report.txt").write_text(report)
    assert bool(cohort(tmp_path / "report.txt", term, workers=1).members) == is_member


def test_a_drug_that_its_note_stops_is_left_out_as_stopped(tmp_path):
    note = tmp_path / "note.txt"
    note.write_text("She takes Coumadin 5 mg daily.\n\nWarfarin was discontinued.")
    found = cohort(note, "anticoagulant", pipeline="fast", workers=1)
    assert (found.patients, found.included[0].left_out) == ([], {"stopped": 2})
