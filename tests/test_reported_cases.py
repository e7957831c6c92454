"""Small inputs modelled on public bug reports against similar tools. The cases are model-labelled."""

import json
from pathlib import Path

import pytest

from clinicas import InputError, annotate, read
from clinicas.xmi.reading import read_xmi
from tests.support import assert_keeps, elements, load_strictly, make_xmi

CASES = {
    case["id"]: case
    for case in map(json.loads, Path(__file__).with_name("data").joinpath("reported.jsonl").read_text().splitlines())
}


def text_of(name):
    return CASES[name]["text"]


def polarities(document):
    return {mention.text: mention.polarity for mention in document.mentions}


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if isinstance(case["expect"], list)])
def test_mentions_and_their_status(nlp, fast, name):
    for pipeline in (nlp, fast):
        mentions = {mention.text: mention for mention in pipeline(text_of(name)).mentions}
        # The dictionary has this finer term.
        mentions |= {"cough": mentions["nocturnal cough"]} if "nocturnal cough" in mentions else {}
        for expected in map(dict, CASES[name]["expect"]):
            mention = mentions.get(expected.pop("mention"))
            assert (mention is None) == expected.pop("absent", False)
            for feature, value in expected.items():
                assert getattr(mention, feature.replace("uncertain", "uncertainty")) == value


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if isinstance(case["expect"], dict)])
def test_sentences(fast, name):
    document = fast(text_of(name))
    assert list(map(document.covered_text, document.sentences)) == CASES[name]["expect"]["sentences"]


def test_slash_shorthand(nlp):
    assert polarities(nlp(text_of("abbr-slash-shorthand"))) == {"n": 1, "v": 1, "fever": -1}


def test_lookup_ignores_case(nlp):
    mentions = nlp(text_of("lookup-case-insensitive")).mentions
    assert [mention.concepts[0].cui for mention in mentions] == ["C0032285"] * 3


def test_no_code_is_guessed(nlp):
    assert [mention.text for mention in nlp(text_of("lookup-no-fuzzy-guess")).mentions if mention.concepts] == [
        "asthma"
    ]


def test_offsets_after_emoji(nlp):
    xmi = nlp(text_of("offset-emoji-utf16")).to_xmi()
    assert ("26", "31") in [(m.get("begin"), m.get("end")) for m in elements(xmi, "SignSymptomMention")]
    assert "cough" in polarities(read_xmi(xmi))


def test_crlf_is_kept(nlp, tmp_path):
    (tmp_path / "note.txt").write_bytes(text_of("offset-crlf").encode())
    document = read_xmi(nlp(read(tmp_path / "note.txt")).to_xmi())
    assert document.text == text_of("offset-crlf")
    assert [(m.begin, m.end, m.polarity) for m in document.mentions[1:]] == [(17, 22, 1), (30, 34, -1)]


def test_control_characters(nlp):
    document = read_xmi(nlp(text_of("xmi-control-characters")).to_xmi())
    assert len(document.text) == len(text_of("xmi-control-characters"))
    assert polarities(document) == {"fever": -1, "cough": 1, "rash": -1}


def test_xml_11_with_a_control_character_keeps_its_offsets():
    assert read_xmi(text_of("xmi-xml11-input").encode()).text == "No fever.  Has a cough."


@pytest.mark.parametrize("text", [text_of("empty-note"), " \n\r\n "])
def test_an_empty_note(nlp, text):
    xmi = nlp(text).to_xmi()
    assert load_strictly(xmi).sofa_string == text
    assert nlp(read_xmi(xmi)).mentions == []


@pytest.mark.parametrize("name", ["xmi-predicate-fslist", "xmi-ids-stay-unique", "xmi-unknown-type"])
def test_xmi_survives(nlp, name):
    result = nlp(read_xmi(text_of(name).encode())).to_xmi()
    assert_keeps(text_of(name).encode(), result)
    assert len(read_xmi(result).tokens) > 3
    if name != "xmi-unknown-type":
        load_strictly(result)


def test_very_large_xmi_loads(tmp_path):
    text = text_of("xmi-very-large").replace("\n", " ") * 320_000
    (tmp_path / "large.xmi").write_bytes(make_xmi(text))
    assert read(tmp_path / "large.xmi").text == text
    with pytest.raises(InputError, match="limit of 11 MB of XMI; raise it with --max-xmi-megabytes"):
        read(tmp_path / "large.xmi", max_xmi_megabytes=11)


def test_one_bad_note_in_a_batch(tmp_path, capsys):
    for name in ("a.txt", "c.txt"):
        (tmp_path / name).write_text(text_of("batch-one-bad-note"))
    (tmp_path / "b.xmi").write_bytes(make_xmi("No rash.")[:-30])
    summary = annotate(tmp_path, tmp_path / "out", "fast", workers=1)
    assert (summary.n_notes, summary.n_failed) == (2, 1)
    assert [line.partition(":")[0] for line in capsys.readouterr().err.splitlines()] == [str(tmp_path / "b.xmi")]


def test_a_huge_unpunctuated_note(nlp):
    assert len(nlp(text_of("huge-unpunctuated-note") * 500).tokens) == 4000
