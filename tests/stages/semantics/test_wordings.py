import pytest

from clinicas.xmi.reading import read_xmi


@pytest.mark.parametrize(
    ("fact", "cui", "wordings"),
    [
        (
            ("trabeculation", "bladder"),
            None,
            [
                "The bladder shows mild trabeculation.",
                "There is trabeculation of the bladder.",
                "Trabeculated bladder.",
            ],
        ),
        (
            ("enlargement", "spleen"),
            "C0038002",
            ["The spleen is enlarged.", "Enlargement of the spleen.", "Splenomegaly."],
        ),
        (
            ("removal", "appendix"),
            "C0003611",
            ["She underwent removal of the appendix.", "The appendix was removed.", "She had an appendectomy."],
        ),
        (("inflammation", "colon"), "C0009319", ["The colon is inflamed.", "There is inflammation of the colon."]),
    ],
)
def test_every_wording_gives_one_fact(nlp, fact, cui, wordings):
    for document in map(nlp, wordings):
        (found,) = document.facts
        assert (found.what, found.site) == fact, document.text
        assert cui is None or found.mention.concepts[0].cui == cui


def test_a_negated_wording_gives_a_negated_fact(nlp):
    assert [(fact.what, fact.mention.status) for fact in nlp("The spleen is not enlarged.").facts] == [
        ("enlargement", "negated")
    ]


def test_what_a_surgeon_did_is_no_finding(nlp):
    document = nlp("The esophagus was dilated with a balloon.")
    assert [m.text for m in document.mentions if m.group in ("finding", "disorder")] == []


def test_facts_are_found_again_in_xmi(nlp):
    document = nlp("The spleen is enlarged.")
    assert nlp(read_xmi(document.to_xmi())).facts == document.facts != []
