from itertools import pairwise

import pytest

from clinicas import load
from clinicas.xmi.reading import read_xmi
from tests.support import load_strictly, random_note, select


@pytest.mark.parametrize(
    ("text", "roleset", "roles"),
    [
        (
            "The nurse gave morphine to the patient.",
            "give.01",
            {"A0": "The nurse", "A1": "morphine", "A2": "to the patient"},
        ),
        ("The tube was removed yesterday.", "remove.01", {"A1": "The tube", "AM-TMP": "yesterday"}),
        ("Denies chest pain.", "deny.01", {"A1": "chest pain"}),
        ("He does not smoke.", "smoke.02", {"A0": "He", "AM-NEG": "not"}),
        ("We planned removal of the cyst.", "remove.01", {"A1": "of the cyst"}),
    ],
)
def test_roles(nlp, text, roleset, roles):
    document = nlp(text)
    (proposition,) = [p for p in document.propositions if p.roleset == roleset]
    assert roles.items() <= {role.label: document.covered_text(role) for role in proposition.roles}.items()


def test_the_head_of_a_dosed_drug_is_the_drug(nlp):
    document = nlp("She takes warfarin 5 mg p.o. daily.")
    (role,) = [role for role in document.propositions[0].roles if role.label == "A1"]
    assert document.covered_text(role.head) == "warfarin"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She has a rash on her arm.", {("location_of", "rash", "arm")}),
        (
            "Severe chest pain.",
            {("location_of", "chest pain", "chest"), ("degree_of", "chest pain", "Severe")},
        ),
        ("There is mild to moderate edema.", {("degree_of", "edema", "mild to moderate")}),
        (
            "There is a cyst in the kidney and a mass in the liver.",
            {("location_of", "cyst", "kidney"), ("location_of", "mass", "liver")},
        ),
        ("She has a fever. The knee is normal.", set()),
    ],
)
def test_relations(nlp, text, expected):
    assert {(r.category, r.first.text, r.second.text) for r in nlp(text).relations} == expected


def test_a_proposition_has_plain_names_and_a_formula(nlp):
    (give,) = nlp("The nurse gave morphine to the patient yesterday.").propositions
    assert give.formula == "give(nurse, morphine, patient)"
    assert [role.name for role in give.roles] == ["agent", "theme", "recipient", "time"]
    assert all(0.5 < role.confidence <= 1 for role in give.roles)


def test_coordinated_verbs_share_an_argument(nlp):
    assert {"clean(wound)", "dress(wound)"} <= {
        p.formula for p in nlp("The wound was cleaned and dressed.").propositions
    }


def test_a_relative_pronoun_is_a_reference(nlp):
    (fall,) = [p for p in nlp("The man who fell was admitted.").propositions if p.roleset.startswith("fall")]
    assert [(role.label, role.text) for role in fall.roles] == [("A1", "The man"), ("R-A1", "who")]


@pytest.mark.parametrize(
    ("spans", "expected"), [("head", ["nurse", "morphine"]), ("full", ["The nurse", "the morphine"])]
)
def test_what_an_argument_covers_in_xmi(spans, expected):
    cas = load_strictly(load(stages=["roles"], role_spans=spans)("The nurse gave the morphine.").to_xmi())
    assert [argument.get_covered_text() for argument in select(cas, "textsem.SemanticArgument")] == expected


def test_roles_from_xmi_get_their_spans_and_names_back(nlp):
    document = nlp("The nurse gave morphine to the patient.")
    assert nlp(read_xmi(document.to_xmi())).propositions == document.propositions


@pytest.mark.parametrize("seed", range(20))
def test_arguments_never_overlap(nlp, seed):
    for proposition in nlp(random_note(seed) + " He was given fluids and sent home.").propositions:
        spans = sorted((span.begin, span.end) for span in [proposition, *proposition.roles])
        assert all(a[1] <= b[0] for a, b in pairwise(spans))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pain right after the injection.", []),
        ("Mass excised with 1 cm margins.", []),
        ("ETT in place, no pneumothorax on the left.", [("pneumothorax", "left")]),
        ("Ulcer on the right heel, 1.5 cm.", [("Ulcer", "right"), ("Ulcer", "1.5 cm")]),
    ],
)
def test_a_side_or_size_is_only_what_describes_the_mention(nlp, text, expected):
    parts = ((mention, part) for mention in nlp(text).mentions for part in mention.attributes)
    assert [(mention.text, part.text) for mention, part in parts if part.kind in ("side", "size")] == expected
