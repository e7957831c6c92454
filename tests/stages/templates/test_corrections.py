import pytest

import clinicas

TWO_SPECIMENS = "A. Left: adenocarcinoma, Gleason 4+4.\nB. Right: adenocarcinoma, Gleason 3+4.\n"


@pytest.fixture(scope="module")
def pipelines():
    return {name: clinicas.load(stages=["template"], template=name) for name in ("colorectal", "prostate-biopsy")}


@pytest.mark.parametrize(
    ("text", "column", "value", "basis"),
    [
        ("Gleason 4+4, grade group 4. Addendum: Gleason 3+4.", "gleason", "3+4", "stated"),
        ("Gleason 4+4, grade group 4. Addendum: Gleason 3+4.", "grade_group", "2", "derived"),
        ("Gleason 4+4. Addendum: revised from Gleason 4+4 to Gleason 4+3.", "gleason", "4+3", "stated"),
        (TWO_SPECIMENS + "Addendum: part A shows Gleason 3+3.", "gleason", "3+4", "stated"),
        (TWO_SPECIMENS + "Addendum: part B shows Gleason 3+3.", "gleason", "4+4", "stated"),
        (TWO_SPECIMENS + "Addendum: Gleason 3+3.", "gleason", None, "contradictory"),
        (TWO_SPECIMENS + "Addendum: Gleason 4+5.", "gleason", "4+5", "stated"),
        ("Gleason 3+3. Addendum: the focus is adenosis.", "gleason", "3+3", "unconfirmed"),
    ],
)
def test_prostate(pipelines, text, column, value, basis):
    finding = pipelines["prostate-biopsy"](text).case[column]
    assert (finding.value, finding.basis) == (value, basis)


@pytest.mark.parametrize(
    ("text", "column", "value", "basis"),
    [
        ("Histologic grade: G3. Addendum: it is moderately differentiated.", "grade", "G2", "stated"),
        ("Tumor site: cecum. Amended: carcinoma of the ascending colon.", "site", "ascending colon", "stated"),
        ("Radial margin: positive. Addendum: distal margin: negative.", "margins", "positive", "stated"),
        ("pN0 (0/12). Addendum: carcinoma in 1 of 12 nodes.", "pN", "pN1a", "derived"),
        ("Nodes: 0/12. Addendum: carcinoma in 1 of 3 nodes.", "nodes_examined", None, "contradictory"),
        ("Tumor invades the submucosa, pT1. Addendum: pT2.", "extension", None, "contradictory"),
        ("Stage pT3. Addendum: MLH1 is intact.", "pT", "pT3", "stated"),
        ("Stage pT3. Addendum: the slides were mixed up.", "pT", "pT3", "unconfirmed"),
    ],
)
def test_colorectal(pipelines, text, column, value, basis):
    finding = pipelines["colorectal"](f"Adenocarcinoma. {text}").case[column]
    assert (finding.value, finding.basis) == (value, basis)


def test_a_template_need_not_name_its_corrections(tmp_path):
    (path := tmp_path / "my.toml").write_text(
        'format = 1\n[[field]]\ncolumn = "mitoses"\nread = "number"\nchoose = "largest"\n'
        "[[field.rule]]\npattern = '(?P<value>\\d+) mitoses'\n"
    )
    nlp = clinicas.load(stages=["template"], template=str(path))
    assert nlp("5 mitoses here, and 9 mitoses there. Addendum: 2 mitoses.").case["mitoses"].value == "2"
