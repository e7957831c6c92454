import pytest

from clinicas import load
from tests.support import load_strictly, random_note

STAGES = ["paragraphs", "lists", "quantities"]


def marked(text, stage):
    document = load(stages=[stage])(text)
    return [
        (mark.kind, document.covered_text(mark), *map(document.covered_text, mark.items)) for mark in document.marks
    ]


def test_quantities():
    expected = {
        "Dr.": "PersonTitle",
        "3/4/2024": "Date",
        "March 3, 2024": "Date",
        "8:30 p.m.": "Time",
        "2.5 mg": "Measurement",
        "1-2 cm": "Measurement",
        "3 to 4": "Range",
        "1/2": "Fraction",
        "IV": "RomanNumeral",
    }
    text = " and mild B12 ".join(expected)
    assert marked(text, "quantities") == [(f"{kind}Annotation", words) for words, kind in expected.items()]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_paragraphs_and_lists(end):
    text = "One\ntwo. \n \n1. Rest at\nhome.\n2. Call.\n\nEnd.\n- alone".replace("\n", end)
    first, second = f"1. Rest at{end}home.", "2. Call."
    assert [mark[1] for mark in marked(text, "paragraphs")][:2] == [f"One{end}two.", first + end + second]
    assert marked(text, "lists") == [("List", first + end + second, first, second)]


def test_adjusted_chunks():
    document = load(stages=["chunks"], engines={"chunks": "adjusted"})("She has pain in the knee. The cough is mild.")
    phrases = [document.covered_text(chunk) for chunk in document.chunks if chunk.label == "NP"]
    assert phrases == ["She", "pain in the knee", "the knee", "The cough"]


@pytest.mark.parametrize("seed", range(20))
def test_any_text_gives_valid_xmi(seed):
    load_strictly(load(stages=STAGES)(f"- a\n- b\n{random_note(seed)}").to_xmi())
