import random
from pathlib import Path

import pytest

from benchmarks.ctakes.process import descriptor
from clinicas import UsageError, annotate, load, read
from tests.support import DATA, SITE_BSV, SITE_SCRIPT, elements, load_strictly, needs_data, random_note


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CTAKES_HOME", raising=False)
    Path("site.bsv").write_text(SITE_BSV, encoding="utf-8")
    Path("site.script").write_text(SITE_SCRIPT)


def found(text, *dictionaries, engine="ctakes"):
    pipeline = load("fast", dictionaries=dictionaries or ["site.bsv"], engines={"entities": engine})
    return [(m.text, m.group, *(c.cui for c in m.concepts)) for m in pipeline(text).mentions]


def test_every_nested_hit_is_kept_as_ctakes_keeps_it():
    assert found("Chest pain, cold, MS.") == [
        ("Chest pain", "finding", "C0008031"),
        ("Chest", "anatomy", "C0817096"),
        ("Chest", "finding", "C0239134"),
        ("pain", "finding", "C0030193"),
        ("cold", "disorder", "C0009443"),
        ("cold", "other", "C0009264"),
    ]


def test_our_engines_take_the_longest_hit_and_know_plurals():
    assert [hit[0] for hit in found("Chest pains; MS, 5 ms.", engine="dictionary")] == ["Chest pains", "Chest", "MS"]


def test_a_later_dictionary_adds_to_ours_and_overrules_it():
    Path("local.bsv").write_text("X1|T047|fever\nX2|T121|zorvatrelimab\n")
    hits = found("Fever, cough, zorvatrelimab.", "embedded", "local.bsv", engine="dictionary")
    assert [hit[1:3] for hit in hits] == [("disorder", "X1"), ("finding", "C0010200"), ("drug", "X2")]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffC1|T047|Ménière's disease\r\n".encode(),
        "// terms\rCUI|TUI|text\r C1 | 47 | Ménière's disease |\r||\r".encode("utf-16"),
        '"C1|t47|Ménière\'s disease"\n'.encode("windows-1252"),
    ],
)
def test_a_bsv_file_however_it_was_saved(content):
    Path("site.bsv").write_bytes(content)
    assert found("MÉNIÈRE'S DISEASE") == [("MÉNIÈRE'S DISEASE", "disorder", "C1")]


@pytest.mark.parametrize("seed", range(10))
def test_every_term_finds_itself(seed):
    words = random.Random(seed).choices("pain 2.5 p.o. non-tender b12 , ( 5-fu x-ray left's é".split(), k=3)
    Path("site.bsv").write_text(f"C1|T184|ache {' '.join(words)} ache\n", encoding="utf-8")
    text = f"ache {' '.join(words)} ache"
    assert found(text) == [(text, "finding", "C1")]
    assert found(random_note(seed)) == []


def test_a_script_gives_every_code():
    (mention,) = load("fast", dictionaries=["site.script"])("No Ménière's disease.").mentions
    assert [(c.name, c.scheme, c.code, c.cui, c.tui) for c in mention.concepts] == [
        ("Ménière's, disease", "SNOMEDCT_US", code, "C0025281", "T047") for code in ("1001", "1002")
    ]


def test_a_descriptor_is_found_under_ctakes_home(monkeypatch):
    Path("home/resources/org/site").mkdir(parents=True)
    Path("site.script").rename("home/resources/org/site/site.script")
    settings = {"jdbcUrl": "jdbc:hsqldb:file:resources/org/site/site", "tuiTable": "tui", "rxnormTable": "long"}
    Path("site.xml").write_text(descriptor("UmlsJdbc", **settings))
    with pytest.raises(UsageError, match=r"site\.script is not beside it, here, or under CTAKES_HOME"):
        load(dictionaries=["site.xml"])
    monkeypatch.setenv("CTAKES_HOME", "home")
    (mention,) = load("fast", dictionaries=["site.xml"])("Takes aspirin.").mentions
    assert [(c.scheme, c.code) for c in mention.concepts] == [("RXNORM", "2001")]


def test_a_group_that_only_ctakes_has_keeps_its_type():
    xmi = load(dictionaries=["site.bsv"], engines={"entities": "ctakes"})("A cold nurse.").to_xmi()
    load_strictly(xmi)
    assert [e.get("typeID") for kind in ("EventMention", "SubjectModifier") for e in elements(xmi, kind)] == [
        "10",
        "1001",
    ]


@needs_data
@pytest.mark.parametrize(
    "name", ["tinyDictSpec.xml", "tinyDict.bsv", "CustomCuiTui2Bsv.xml", "CustomCuiBsv.xml", "custom_mixed_bsv.bsv"]
)
def test_ctakes_own_examples_load_as_they_are(name):
    assert len(found("Albumin and cTAKES.", DATA / "ctakes/data/dictionary" / name)) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bsv", "C1,T047,fever", "line 1: it is not CUI|term"),
        ("a.bsv", "C1|T047|fever\nC2|cough|Cough", "line 2: it is not CUI|term"),
        ("a.bsv", "# nothing", "holds no terms"),
        ("a.script", "INSERT INTO CUI_TERMS VALUES(1,0,1,'fev", "line 1: the row is cut short"),
        ("a.script", "INSERT INTO CUI_TERMS VALUES(1,7,1,'a','a')", "line 1: it is not a row of"),
        ("a.script", "CREATE CACHED TABLE PUBLIC.CUI_TERMS(CUI BIGINT)", "make it a MEMORY table"),
        ("a.xml", "<job/>", "not a lookup descriptor"),
        ("a.xml", descriptor("Jdbc", jdbcUrl="jdbc:mysql:umls"), "only BSV files and HSQLDB files"),
        ("a.xml", descriptor(consumer="Wsd", bsvPath="site.bsv"), "the consumer must be one of"),
    ],
    ids=range(9),
)
def test_a_fault_is_named(name, content, cause):
    Path(name).write_text(content)
    with pytest.raises(UsageError) as error:
        load(dictionaries=[name])
    assert cause in str(error.value)


def test_a_run_is_redone_when_a_file_of_its_dictionary_changes():
    Path("site.xml").write_text(descriptor(bsvPath="site.bsv"))
    Path("note").write_text("Pain.")
    for cui in ("C1", "C2"):
        Path("site.bsv").write_text(f"{cui}|T184|pain")
        annotate("note", "out", "fast", dictionaries=["site.xml"])
        assert read("out/note.xmi").mentions[0].concepts[0].cui == cui
    assert annotate(None, "out", "out/.clinicas-job.xml").n_kept == 1
