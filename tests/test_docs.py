"""The manual's examples run, and print what it says they print."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from clinicas import load, read
from clinicas.cli import main
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: str(len(code)))
def test_python(code, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^# (.*)", code)


def test_the_job_file(tmp_path):
    (tmp_path / "job.xml").write_text(*blocks("xml"))
    assert load(tmp_path / "job.xml")("No fever.").mentions[0].negated


def test_the_cue_file(tmp_path):
    (tmp_path / "cues.tsv").write_text(*blocks("tsv"))
    document = load("fast", cues=[tmp_path / "cues.tsv"])("Devoid of pain. Asthma to be confirmed. Rash resolved.")
    assert [(m.polarity, m.uncertainty) for m in document.mentions] == [(-1, 0), (1, 1), (1, 0)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target if target else page).read_text())
        assert anchor in [heading.lower().replace(",", "").replace(" ", "-") for heading in headings]


def test_the_common_jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = [ROOT / "docs/jobs.md"]
    for name, content in {
        "terms.csv": blocks("csv", page)[0],
        "cues.tsv": blocks("text", page)[0],
        "notes/a.txt": "Bereft of ward cough. Uses a blue inhaler.",
        "xmi/a.xmi": load("fast")("She takes aspirin.").to_xmi().decode(),
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)
    for line in "".join(blocks("sh", page)).splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert read("with-roles/a.xmi").propositions[0].roleset == "take.01"
    rows = csv.DictReader(Path("with-terms/mentions.csv").read_text().splitlines())
    assert [(row["codes"], row["status"]) for row in rows] == [("LOCAL|F-17", "negated"), ("LOCAL|D-4", "current")]
