"""The tutorial prints what it says it prints, and so do the examples of the page on cohorts."""

import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas

from clinicas import cohort
from clinicas.cli import main
from tests.support import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_tutorial_and_the_queries_on_its_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("examples").mkdir()
    shutil.copy(ROOT / "examples/invented_patients.csv", "examples")
    for line in blocks("tutorial.md", "sh"):
        assert main([*shlex.split(line)[1:], "--workers", "1"]) == 0
    assert blocks("tutorial.md", "text")[0] in capsys.readouterr().out
    assert Path("patients.csv").read_text() == blocks("tutorial.md", "csv")[0]
    (code,) = blocks("tutorial.md", "py")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^# (.*)", code)

    Path("codes.txt").write_text(*blocks("cohorts.md", "text"))
    assert cohort("out", "@codes.txt").patients == ["A-101", "B-202", "D-404"]
    with closing(sqlite3.connect(":memory:")) as database:
        for name in ("mentions", "ancestors"):
            pandas.read_csv(f"out/{name}.csv", dtype=str).to_sql(name, database)
        assert database.execute(*blocks("cohorts.md", "sql")).fetchall() == [("B-202",)]
