import gzip
import random

import pytest

from clinicas import ResourceError, load
from clinicas.cli import main
from clinicas.terminology.lookup import meaning_of
from clinicas.terminology.opening import open_dictionaries, open_dictionary
from tests.support import DATA, files, needs_data

TERMS = 'term,group,code,synonyms\nblorp fever,disorder,0042,BLF|Blörp’s fever\n"zap, acute",finding,,\nPE,finding,7,\n'
# The identifiers in these are made up.
ATOMS = [
    ("C0000001", "P", "MSH", "MH", "D1", "Lung Diseases", "N"),
    ("C0000002", "S", "SNOMEDCT_US", "SY", "22", "Lung inflammation, NOS", "N"),
    ("C0000003", "P", "MSH", "MH", "D3", "Diabetic Retinopathy", "N"),
    ("C0000002", "P", "MSH", "MH", "D2", "Pneumonia", "N"),
    ("C0000002", "S", "MSH", "EN", "D2", "Winter fever", "O"),
    ("C0000003", "S", "MSH", "EN", "D3", "DR", "N"),
    ("C0000004", "P", "MSH", "MH", "D4", "Aspirin", "N"),
    ("C0000005", "P", "MSH", "MH", "D5", "Today", "N"),
    ("C0000006", "P", "MSH", "MH", "D6", "Nurses", "N"),
]
TYPES = ["T047", "T047", "T047", "T121", "T033", "T097"]
OBO = r"""format-version: 1.2

[Term]
id: XX:1
name: glow ! a comment
xref: UMLS:C0000009 {source="x"}

[Term]
id: XX:2
name: green glow
synonym: "lime \"shine\"" EXACT []
synonym: "tint" BROAD []
is_a: XX:1 ! glow

[Term]
id: XX:3
name: old glow
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""
MESH = """<?xml version="1.0"?><!DOCTYPE DescriptorRecordSet SYSTEM "absent.dtd"><DescriptorRecordSet>
<DescriptorRecord><DescriptorUI>D9</DescriptorUI><DescriptorName><String>Fever, Blorp</String></DescriptorName>
<TreeNumberList><TreeNumber>C01.5</TreeNumber></TreeNumberList>
<ConceptList><Concept><TermList><Term><String>Blorp Fever</String></Term></TermList></Concept></ConceptList>
</DescriptorRecord></DescriptorRecordSet>"""


def atom(key, status, source, kind, code, term, suppress):
    return f"{key}|ENG|{status}|L1|PF|S1|Y|A1||||{source}|{kind}|{code}|{term}|0|{suppress}||\n"


@pytest.fixture
def umls(tmp_path):
    (folder := tmp_path / "umls/META").mkdir(parents=True)
    (folder / "MRCONSO.RRF").write_text("".join(atom(*row) for row in ATOMS))
    (folder / "MRSTY.RRF").write_text("".join(f"C000000{n}|{tui}|A|name|AT1||\n" for n, tui in enumerate(TYPES, 1)))
    links = [("C0000001", "CHD", "C0000002"), ("C0000002", "PAR", "C0000001"), ("C0000002", "RO", "C0000004")]
    (folder / "MRREL.RRF").write_text("".join(f"{a}|A|AUI|{r}|{b}|A|AUI||R||MSH|MSH|||N||\n" for a, r, b in links))
    return folder.parent


def build(folder, *arguments):
    assert main(["dictionary", "build", *map(str, arguments), "-o", str(folder / "built")]) == 0
    open_dictionary.cache_clear()
    return folder / "built"


def written(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def found(dictionary, text, *others):
    mentions = load("fast", dictionaries=[*others, dictionary])(text).mentions
    return [(m.text, m.group, [(c.cui, c.scheme, c.code) for c in m.concepts]) for m in mentions]


def test_umls_keeps_each_vocabularys_code_and_leaves_out_ordinary_words(tmp_path, umls):
    codes = [("C0000002", "MSH", "D2"), ("C0000002", "SNOMEDCT_US", "22")]
    text = "Today Dr. Lee and the nurse saw lung inflammation, winter fever and proliferative DR."
    assert found(build(tmp_path, umls), text) == [
        ("lung inflammation", "disorder", codes),
        ("DR", "disorder", [("C0000003", "MSH", "D3")]),
    ]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--sources", "snomedct_us"], ["lung inflammation"]),
        (["--types", "drug"], ["aspirin"]),
        (["--types", "T121,T097"], ["aspirin", "nurses"]),
        (["--under", "C0000001"], ["lung disease", "pneumonia", "lung inflammation"]),
        (["--under", "C0000002"], ["pneumonia", "lung inflammation"]),
    ],
)
def test_umls_filters(tmp_path, umls, flags, expected):
    dictionaries = open_dictionaries((build(tmp_path, umls, *flags),))
    terms = ["lung disease", "pneumonia", "lung inflammation", "aspirin", "nurses"]
    assert [term for term in terms if meaning_of(dictionaries, term)] == expected


def test_rxnorm_gives_ingredients_and_brands_their_rxcui_and_no_cui(tmp_path):
    rows = [("11", "IN", "zorbamide"), ("12", "BN", "Zorbex"), ("13", "SCD", "zorbamide 5 MG Oral Tablet")]
    rows += [("13", "SY", "zorbamide 5 MG")]
    path = written(
        tmp_path, "RXNCONSO.RRF", "".join(atom(n, "", "RXNORM", kind, n, term, "N") for n, kind, term in rows)
    )
    assert found(build(tmp_path, path), "Zorbex, or zorbamide 5 mg oral tablet") == [
        ("Zorbex", "drug", [(None, "RXNORM", "12")]),
        ("zorbamide", "drug", [(None, "RXNORM", "11")]),
    ]


def test_mesh_is_read_without_its_dtd(tmp_path):
    path = written(tmp_path, "desc2026.gz", gzip.compress(MESH.encode()))
    assert found(build(tmp_path, path), "Has blorp fevers.") == [("blorp fevers", "disorder", [(None, "MSH", "D9")])]


def test_obo_gives_current_terms_and_exact_synonyms(tmp_path):
    path = written(tmp_path, "x.obo", OBO)
    terms = [term for term, _, _ in open_dictionary(build(tmp_path, path, "--group", "finding")).terms()]
    assert terms == ["glow", "green glow", 'lime "shine"']
    assert meaning_of(open_dictionaries((tmp_path / "built",)), "glow").concepts[0].cui == "C0000009"
    assert len(list(open_dictionary(build(tmp_path, path, "--group", "finding", "--under", "XX:2")).terms())) == 2


def test_a_users_terms_add_to_ours_and_overrule_their_senses(tmp_path):
    built = build(tmp_path, written(tmp_path, "terms.csv", TERMS))
    mentions = found(built, "Heparin for PE. BLF and Blorp's fever.", "embedded")
    local = ("disorder", [(None, "LOCAL", "0042")])
    assert mentions[1:] == [("PE", "finding", [(None, "LOCAL", "7")]), ("BLF", *local), ("Blorp's fever", *local)]


@pytest.mark.parametrize(
    "content",
    [
        TERMS.encode("utf-8-sig"),
        TERMS.encode("utf-16"),
        TERMS.encode("windows-1252"),
        TERMS.replace("\n", "\r").encode(),
        ("Our terms\r\n\r\n" + TERMS.replace(",", ";").replace("zap;", "zap,").replace("term;", "Term ;")).encode(),
        (TERMS.replace("\n", "\n,,,\n") + "\n").encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    clean = files(build(tmp_path, written(tmp_path, "terms.csv", TERMS)))
    assert files(build(tmp_path, written(tmp_path, "terms.csv", content))) == clean


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "word,group\nx,drug\n", "no header with a column 'term'"),
        ("a.csv", "term,group\nzap,drug\nzip,pill\n", "line 3: give it a tui, or one of the groups"),
        ("a.csv", "term,group\nzap, acute,drug\n", "line 2: it has more cells than the header"),
        ("a.csv", "term,group,cui\nzap,drug,42\n", "line 2: '42' is not a CUI"),
        ("a.csv", "term,group,code\nzap,drug,1.23E+15\n", "a spreadsheet has rounded the code"),
        ("a.csv", 'term,group\n"zap,drug\n', "line 2: unexpected end of data"),
        ("a.csv", "term,group\n", "none of its concepts is left"),
        ("a.obo", OBO, "say with --group"),
        ("a.xml", MESH[:-9], "not well-formed XML"),
        ("a.xml", "<job/>", "not MeSH"),
        ("a.xml.gz", "plain", "Not a gzipped file"),
        ("MRCONSO.RRF", atom(*ATOMS[0]), "MRSTY.RRF"),
        ("RXNCONSO.RRF", "1|ENG|", "line 1 of RXNCONSO.RRF has 3 fields"),
        ("a.pdf", "", "is not a folder with MRCONSO.RRF"),
    ],
)
def test_a_bad_file_is_named_and_the_old_dictionary_stays(tmp_path, capsys, name, content, message):
    before = files(built := build(tmp_path, written(tmp_path, "terms.csv", TERMS)))
    assert main(["dictionary", "build", str(written(tmp_path, name, content)), "-o", str(built)]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert name in error
    assert files(built) == before


def test_another_folder_is_not_overwritten(tmp_path, capsys):
    assert main(["dictionary", "build", str(written(tmp_path, "terms.csv", TERMS)), "-o", str(tmp_path)]) == 2
    assert "is not a dictionary" in capsys.readouterr().err


def test_a_damaged_dictionary_is_refused(tmp_path):
    built = build(tmp_path, written(tmp_path, "terms.csv", TERMS))
    (built / "keys.npy").write_bytes(b"")
    with pytest.raises(ResourceError, match="build it again"):
        load("fast", dictionaries=[built])


@pytest.mark.parametrize("seed", range(5))
def test_every_term_is_found_in_its_own_word_order(tmp_path, seed):
    generator = random.Random(seed)
    words = "of the left right zork blip quux frob 2 é".split()
    terms = {" ".join(generator.choices(words, k=generator.randint(1, 10))): str(number) for number in range(300)}
    path = written(tmp_path, "a.csv", "term,code\n" + "".join(f"{term},{code}\n" for term, code in terms.items()))
    dictionaries = open_dictionaries((build(tmp_path, path, "--group", "finding"),))
    assert {term: [c.code for c in meaning_of(dictionaries, term).concepts] for term in terms} == {
        term: [code] for term, code in terms.items()
    }


def test_search_shows_codes_and_senses(capsys):
    assert main(["dictionary", "search", "Heart attacks", "RA", "zorvatrelimab"]) == 1
    shown, error = capsys.readouterr()
    assert "Heart attacks (attack heart)\n  disorder\n    C0027051" in shown
    assert "no mention, where it means 'room air'" in shown
    assert error == "zorvatrelimab: not in the dictionary\n"


@needs_data
@pytest.mark.parametrize(
    ("source", "term", "code"),
    [
        ("rrf-ncimeta", "Mesnex", ("RXNORM", "218330")),
        ("mesh/desc-samples.xml.gz", "calcimycin", ("MSH", "D000001")),
        ("obo/symp.obo.gz", "back pain", ("SYMP", "SYMP:0000006")),
    ],
)
def test_published_files(tmp_path, source, term, code):
    entry = meaning_of(open_dictionaries((build(tmp_path, DATA / "terminology" / source),)), term)
    assert code in [(concept.scheme, concept.code) for concept in entry.concepts]
