"""The manual's examples run, and print what it says they print."""

import re

import pytest

from clinicas import load
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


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
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
