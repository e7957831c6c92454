"""What release 0.2.0 stored still opens."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from clinicas import UsageError, annotate, load, read
from clinicas.batch.inputs import find_inputs
from tests.learning.samples import found
from tests.support import ROOT, files, table

STORED = ROOT / "tests/data/0.2.0"
JOB = "run/.clinicas-job.xml"
THEN = 1_700_000_000


@pytest.fixture
def _stored_run(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy", ignore=shutil.ignore_patterns("models")))
    for path in Path("run").iterdir():
        os.utime(path, (THEN, THEN))


def applied(model, note):
    return load(stages=["tokens"], engines={"entities": "dictionary"}, models=[STORED / "models" / model])(note)


@pytest.mark.parametrize("model", ["frames", "frames-with-vectors"])
def test_a_frame_model(model):
    assert found(applied(model, "Peter took warfarin.")) == [("Taking", "took", {"Taker": "Peter", "Drug": "warfarin"})]


def test_a_role_model():
    (proposition,) = applied("roles", "Peter took warfarin.").propositions
    assert [(role.label, role.text) for role in proposition.roles] == [("A0", "Peter"), ("AM-MNR", "warfarin")]


def test_an_assertion_model():
    assert [mention.negated for mention in applied("assertion", "Zilch fever. Has diabetes.").mentions] == [True, False]


def test_a_relation_model():
    relations = applied("relations", "Ibuprofen relieves asthma. Ibuprofen treats asthma.").relations
    assert [(relation.category, relation.first.begin) for relation in relations] == [("treats", 0)]


def test_a_dictionary():
    mentions = load("fast", dictionaries=[STORED / "dictionary"])("Has a ward cough. Uses a blue inhaler.").mentions
    assert [(m.group, m.concepts[0].code) for m in mentions] == [("finding", "F-17"), ("drug", "D-4")]


def test_a_job_file():
    (mention,) = load(STORED / JOB)("No ward cough.").mentions
    assert (mention.concepts[0].code, mention.negated) == ("F-17", True)


def test_xmi_keeps_its_id_patient_and_date():
    document = read(STORED / "run/101.xmi")
    assert (document.name, document.id, document.patient, document.date) == ("101", "101", "p1", date(2024, 1, 31))
    assert [(mention.text, mention.negated) for mention in document.mentions] == [("ward cough", True)]


def test_a_run_folder_is_input_only_when_it_is_named():
    assert sorted(file.name for file in find_inputs([STORED / "run"], output=Path("next"))) == ["101.xmi", "102.xmi"]
    assert not [file for file in find_inputs([STORED], output=Path("next")) if file.name.startswith("run/")]


def finished():
    Path("notes.csv").write_text(Path("notes.csv").read_text().replace("102,p2,2024-02-01,Uses a blue inhaler.\n", ""))
    return ["101"]


def killed_before_it_recorded_a_note():
    for path in [Path("run/.clinicas-run.json"), *Path("run").glob("r*.csv")]:
        path.unlink()
    with closing(sqlite3.connect("run/.clinicas-ledger.db")) as database, database:
        for name in ("notes", "parts"):
            database.execute(f"DELETE FROM {name} WHERE name = '102'")
    return ["101", "102"]


def without_its_checkpoint():
    Path("run/.clinicas-ledger.db").unlink()
    return ["101", "102"]


@pytest.mark.usefixtures("_stored_run")
@pytest.mark.parametrize("state", [finished, killed_before_it_recorded_a_note, without_its_checkpoint])
def test_a_run_folder_is_redone_and_then_resumed(state):
    names = state()
    assert annotate(None, "run", JOB, workers=1).n_notes == annotate(None, "run", JOB).n_kept == len(names)
    assert [row["document"] for row in table("run/mentions.csv")] == names
    assert sorted(path.stem for path in Path("run").glob("*.xmi")) == names


@pytest.mark.usefixtures("_stored_run")
@pytest.mark.parametrize("name", ["run/mentions.csv", "run/101.xmi"])
def test_an_edited_result_in_a_run_folder_is_not_replaced(name):
    Path(name).write_bytes(Path(name).read_bytes().replace(b"cough", b"COUGH"))
    before = files("run")
    with pytest.raises(UsageError, match=f"{name} has been edited"):
        annotate(None, "run", JOB)
    assert files("run") == before


@pytest.mark.usefixtures("_stored_run")
def test_a_second_batch_into_a_run_folder_is_refused():
    Path("second.csv").write_text("id,text\n101,Has gout.\n102,Has asthma.\n")
    with pytest.raises(UsageError, match="would replace the results of 2 notes"):
        annotate("second.csv", "run", JOB)
