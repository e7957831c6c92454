import json
from urllib.parse import unquote

import pytest
from lxml import html

from clinicas import Document, Mention, annotate
from clinicas.document.annotations import Finding
from clinicas.viewer.index import index_row
from tests.support import random_note


def marks(document):
    page = html.fromstring(document.to_html())
    return [(mark.text_content(), mark.get("class"), mark.get("data-status")) for mark in page.xpath("//article//mark")]


def test_a_mention_carries_its_group_and_status(fast):
    assert marks(fast("🤒 No fever. Her mother has asthma. Takes aspirin.")) == [
        ("fever", "finding", "negated"),
        ("asthma", "disorder", "family"),
        ("aspirin", "drug", None),
    ]


def test_mentions_that_nest_repeat_cross_or_are_empty():
    spans = [(0, 4), (0, 4), (1, 2), (3, 6), (5, 5)]
    document = Document("abcdef", mentions=[Mention(*span, "", '"><b>') for span in spans])
    assert marks(document) == [(text, '"><b>', None) for text in ("abcd", "abcd", "b", "d")]


@pytest.mark.parametrize("seed", range(10))
def test_each_piece_knows_its_offset(fast, seed):
    text = "".join(filter(str.isprintable, random_note(seed)))
    pieces = html.fromstring(fast(text).to_html()).xpath("//article//span")
    assert "".join(piece.text for piece in pieces) == text
    assert all(text.startswith(piece.text, int(piece.get("data-at"))) for piece in pieces)


def test_the_index_and_its_pages_link_to_each_other(tmp_path):
    names = ["a/b/c #1%.txt", "d.txt"]
    (tmp_path / "in/a/b").mkdir(parents=True)
    for name in names:
        (tmp_path / "in" / name).write_text("No fever. Has a cough.")
    annotate([tmp_path / "in"], tmp_path / "out", pipeline="fast", formats="html", workers=1)
    index = tmp_path / "out/index.html"
    rows = html.fromstring(index.read_bytes()).xpath("//tr[td]")
    assert [[cell.text_content() for cell in row] for row in rows] == [[n, "", "", "5", "2", "1"] for n in names]
    for row, name in zip(rows, names, strict=True):
        path = index.parent / unquote(row.xpath("string(.//a/@href)"))
        page = html.fromstring(path.read_bytes())
        assert page.findtext(".//h1") == name
        assert (path.parent / page.xpath("string(//a/@href)")).resolve() == index


def test_an_index_row_holds_mentions_and_template_values_as_text():
    words = "'><b>\"&amp;"
    case = {"grade": Finding(words, "stated"), "margin": Finding(None, "contradictory"), "size": Finding()}
    case["pT"] = Finding("pT3", "disputed")
    document = Document(words, "a", mentions=[Mention(0, len(words), words, "finding", polarity=-1)] * 2, case=case)
    (row,) = html.fromstring(f"<table>{index_row(document).decode()}</table>")
    assert json.loads(row.get("data-mentions")) == [[words, "negated", "", []]]
    chips = [chip.text_content() for chip in row.find_class("chip")]
    assert chips == [f"grade{words}", "margincontradictory", "pTpT3 (disputed)"]


def test_the_index_lists_the_notes_that_failed_in_the_last_run(tmp_path):
    def failures():
        annotate([tmp_path / "in"], tmp_path / "out", pipeline="fast", formats="html", workers=1)
        return html.fromstring((tmp_path / "out/index.html").read_bytes()).xpath("//*[@id='failures']//td[1]/text()")

    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("No fever.")
    (tmp_path / "in/<b>.xmi").write_text("<?xml version='1.0'?><xmi:XMI")
    (place,) = failures()
    assert place.endswith("<b>.xmi")
    (tmp_path / "in/<b>.xmi").unlink()
    assert failures() == []
