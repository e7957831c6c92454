"""Runs in the peers' environment, which has negspacy and medspaCy."""

import sysconfig
from pathlib import Path

import pytest

from clinicas import load, read
from clinicas.cli import main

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
