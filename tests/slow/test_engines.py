"""Runs in the peers' environment, which has negspacy and medspaCy."""

import json
import re
import sysconfig
from pathlib import Path

import pytest

from clinicas import UsageError, load, read
from clinicas.cli import main
from tests.support import load_strictly, random_note

pytestmark = pytest.mark.slow
NOTE = "She has a cough. She denies chest pain. Her mother had asthma."


@pytest.mark.parametrize(("engine", "family"), [("negex", []), ("context", ["asthma"])])
def test_an_engine_chosen_in_a_job_file(tmp_path, capfd, engine, family):
    (tmp_path / "note.txt").write_text(NOTE)
    stages = f'<stage name="entities" engine="dictionary"/><stage name="assertion" engine="{engine}"/>'
    (tmp_path / "job.xml").write_text(f'<job version="1">{stages}</job>')
    assert main(["annotate", str(tmp_path / "note.txt"), "-o", str(tmp_path), "-p", str(tmp_path / "job.xml")]) == 0
    problems = [mention for mention in read(tmp_path / "note.txt.xmi").mentions if mention.group != "anatomy"]
    assert [(m.text, m.polarity) for m in problems] == [("cough", 1), ("chest pain", -1), ("asthma", 1)]
    assert [mention.text for mention in problems if mention.subject == "family_member"] == family
    assert "cough" not in "".join(capfd.readouterr())


def test_context_records_its_cue():
    mention = load("fast", engines={"assertion": "context"})(NOTE).mentions[1]
    assert [(item.text, item.effect) for item in mention.evidence] == [("denies", "negated")]


def test_medspacys_own_rule_file_loads_as_it_is():
    rules = Path(sysconfig.get_path("purelib")) / "resources/en/context_rules.json"
    text = "The specimen lacked necrosis."
    assert not load("fast")(text).mentions[0].negated
    assert load("fast", cues=[rules])(text).mentions[0].negated


def annotate(tmp_path, text, *flags):
    (tmp_path / "note.txt").write_text(text)
    assert main(["annotate", str(tmp_path / "note.txt"), "-o", str(tmp_path), *map(str, flags)]) == 0
    load_strictly((tmp_path / "note.txt.xmi").read_bytes())
    return read(tmp_path / "note.txt.xmi")


def test_medspacys_sections(tmp_path):
    document = annotate(
        tmp_path, "🙂 Seen.\nPast Medical History: asthma\nAssessment/Plan: rest", "-p", "medspacy-sections"
    )
    assert [(s.name, document.covered_text(s).strip()) for s in document.sections] == [
        ("SIMPLE_SEGMENT", "🙂 Seen."),
        ("past_medical_history", "asthma"),
        ("observation_and_plan", "rest"),
    ]


def test_pyrush(tmp_path, capfd):
    document = annotate(tmp_path, NOTE, "-p", "pyrush")
    assert [document.covered_text(sentence) for sentence in document.sentences] == re.findall(r"\S.*?\.", NOTE)
    assert "cough" not in "".join(capfd.readouterr())


def test_target_rules_from_a_file(tmp_path):
    rules = [
        {"literal": "cough", "category": "PROBLEM"},
        {"literal": "sore chest", "category": "SYMPTOM", "pattern": r"chest pains?", "metadata": {"code": 7}},
        {"literal": "kin", "category": "PERSON", "pattern": [{"LOWER": {"IN": ["mother", "father"]}}]},
    ]
    (tmp_path / "rules.json").write_text(json.dumps({"target_rules": rules}))
    mentions = annotate(tmp_path, NOTE, "-p", "target-rules", "--target-rules", tmp_path / "rules.json").mentions
    assert [(m.text, m.group, m.negated) for m in mentions] == [
        ("cough", "finding", False),
        ("chest pain", "finding", True),
        ("mother", "other", False),
    ]
    assert (mentions[0].concepts[0].cui, mentions[1].concepts[0].code) == ("C0010200", "7")


def test_target_rules_from_the_dictionary():
    mentions = load("target-rules")(NOTE).mentions
    assert [(m.text, m.concepts[0].cui) for m in mentions[::2]] == [("cough", "C0010200"), ("asthma", "C0004096")]


def test_a_broken_rule_file_is_named(tmp_path):
    (tmp_path / "rules.json").write_text('{"target_rules": [{"category": "PROBLEM"}]}')
    with pytest.raises(UsageError, match=r"rules\.json.*literal"):
        load("target-rules", target_rules=[tmp_path / "rules.json"])


@pytest.mark.parametrize("name", ["medspacy-sections", "pyrush"])
def test_any_text_gives_valid_xmi(name):
    pipeline = load(name, stages=["tokens"])
    for seed in range(60):
        load_strictly(pipeline(random_note(seed)).to_xmi())
