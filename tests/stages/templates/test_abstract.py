import json
import re
import shlex
import shutil

import pytest

import clinicas
from clinicas.cli import main
from clinicas.errors import UsageError
from tests.support import ROOT, table

MANUAL = (ROOT / "docs/templates.md").read_text()
HEAD = 'format = 1\n[[field]]\ncolumn = "a"\n'
RULE = "[[field.rule]]\npattern = '(?P<value>x)'\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def abstract(*arguments):
    return main(["abstract", *arguments, "--workers", "1"])


def test_the_manuals_command(tmp_path):
    shutil.copytree(ROOT / "examples/reports", "examples/reports")
    (line,) = re.findall(r"```sh\nclinicas abstract (.*)\n```", MANUAL)
    # The second run overwrites the first one's results.
    assert abstract(*shlex.split(line)) == abstract(*shlex.split(line)) == 0
    assert (tmp_path / "cases.csv").read_text().splitlines() == [
        "document,procedure,site,size_cm,histology,grade,extension,margins,nodes_examined,nodes_positive,pT,pN,pM,"
        "lymphovascular_invasion,perineural_invasion,flags",
        "ascending_scanned.txt,right hemicolectomy,ascending colon,5.5,adenocarcinoma,G2,pericolorectal tissue,"
        "negative,17,3,pT3,pN1b,pMX,,absent,site derived; lymphovascular_invasion missing",
        "cecum_form.txt,right hemicolectomy,cecum,6.5,mucinous adenocarcinoma,G3,visceral peritoneum,negative,23,5,"
        "pT4a,pN2a,,present,absent,pM missing",
        "colon_synoptic.txt,sigmoidectomy,sigmoid colon,4.2,adenocarcinoma,G2,pericolorectal tissue,negative,18,2,"
        "pT3,pN1b,,present,absent,pM missing",
        "rectum_narrative.txt,low anterior resection,rectum,3.5,adenocarcinoma,G3,muscularis propria,negative,15,1,"
        "pT2,pN1a,,absent,absent,pT derived; pN derived; pM missing",
    ]
    last = json.loads((tmp_path / "cases.jsonl").read_text().splitlines()[-1])
    text = (tmp_path / "examples/reports" / last["document"]).read_text()
    evidence = [item for finding in last["fields"].values() for item in finding["evidence"]]
    assert evidence and all(text[item["begin"] : item["end"]] == item["text"] for item in evidence)
    relations = [(r["category"], r["first"]["text"]) for r in last["fields"]["site"]["relations"]]
    assert ("location_of", "adenocarcinoma of the rectum") in relations


def test_the_manuals_template(tmp_path):
    (tmp_path / "my.toml").write_text(re.findall(r"```toml\n(.*?)```", MANUAL, re.S)[0])
    case = clinicas.load(stages=["template"], template="my.toml")("Breslow thickness: 1.4 mm. No ulceration.").case
    assert {column: finding.value for column, finding in case.items()} == {
        "thickness_cm": "0.14",
        "ulceration": "absent",
        "pT": "pT2",
    }


def test_the_manuals_template_that_accounts_for_its_clauses(tmp_path):
    (tmp_path / "my.toml").write_text(re.findall(r"```toml\n(.*?)```", MANUAL, re.S)[1])
    nlp = clinicas.load(stages=["template"], template="my.toml")
    texts = "The epidermis shows focal ulceration.", "No ulceration.", "The scratch resembles ulceration."
    findings = [nlp(text).case["ulceration"] for text in texts]
    assert [finding.value or finding.basis for finding in findings] == ["present", "absent", "unclear"]


def test_a_template_of_release_0_2_0():
    nlp = clinicas.load(stages=["template"], template=str(ROOT / "tests/data/0.2.0/prostate-biopsy.toml"))
    case = nlp("A. Adenocarcinoma, oddly scanty, Gleason 3+4=7, in 2 of 3 cores. No perineural invasion.").case
    assert [finding.value for finding in case.values()] == ["present", "3+4", "2", "2", "absent"]


def test_the_second_template():
    text = "A. Adenocarcinoma, Gleason 3+4=7, in 2 of 3 cores.\nB. Gleason 4+3, 1 of 2 cores. No perineural invasion."
    case = clinicas.load(stages=["template"], template="prostate-biopsy")(text).case
    assert [finding.value for finding in case.values()] == ["present", "4+3", "3", "3", "absent"]


def test_formulas_stay_text(tmp_path):
    (tmp_path / "my.toml").write_text(HEAD + "[[field.rule]]\npattern = 'code: (?P<value>\\S+)'\n")
    (tmp_path / "=1.txt").write_text("Code: =1+1")
    assert abstract("=1.txt", "--template", "my.toml", "-o", "out.csv") == 0
    assert table("out.csv") == [{"document": "'=1.txt", "a": "'=1+1", "flags": ""}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o out.csv", "choose a template"),
        ("--template nope -o out.csv", "colorectal, prostate-biopsy"),
        ("--template colorectal -o out.xlsx", ".csv or .jsonl"),
        ("--template colorectal -o nowhere/out.csv", "no folder"),
        ("--template colorectal -o in.csv", "would be lost"),
        ("--template colorectal -o out.csv --json out.csv", "same file"),
    ],
)
def test_wrong_usage(tmp_path, capsys, arguments, message):
    (tmp_path / "in.csv").write_text("id,text\n1,pT3\n")
    assert abstract("in.csv", *arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in.csv": "id,text\n1,pT3\n"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "'format' is missing"),
        ("format = 2", "reads format 1"),
        ("format = ", "Invalid value"),
        ("format = 1\nfield = [1]", "are tables"),
        ("format = 1\n[[field]]", "field 1: 'column' is missing"),
        (HEAD + "colour = 1", "no setting 'colour'"),
        (HEAD + "rank = 1", "no setting 'rank'"),
        (HEAD + 'choose = "best"', "choose one of"),
        (HEAD + 'choose = "sum"', 'needs read = "number"'),
        (HEAD + 'rules_of = "b"', "no earlier column"),
        (HEAD + 'derive = { source = "b", table = {} }', "'b', which is no column"),
        (HEAD + 'exception = { source = "a", table = {} }', "'when' is missing"),
        (HEAD + '[tumours]\ncolumns = ["a"]\ndepth = ["b"]', "'b', which is no column"),
        (HEAD + RULE + 'not_in = ["gross"]', "'gross', which is no passage"),
        (HEAD + RULE + 'knows = ["skin"]', "'skin', which is no vocabulary"),
        ('include = ["skin"]\n' + HEAD, "nothing named 'skin'"),
        (HEAD + "values = { x = 1 }", "must be a string"),
        (HEAD + '[[field]]\ncolumn = "a"', "field 2: there is already a column"),
        (HEAD + RULE + 'rank = "1"', "'rank' must be a whole number"),
        (HEAD + "values = { x = 'x' }\n" + RULE + 'negated = "y"', "not among the values"),
        (HEAD + "[[field.rule]]\npattern = '('", "is faulty"),
        (HEAD + "[[field.rule]]\npattern = 'x'", "has no group"),
        (HEAD + "[[field.rule]]\npattern = '{size}'", "no term {size}"),
    ],
)
def test_a_faulty_template(tmp_path, content, message):
    (path := tmp_path / "my.toml").write_text(content)
    with pytest.raises(UsageError, match=f"my.toml.*{re.escape(message)}"):
        clinicas.load(stages=["template"], template=str(path))("x")
