import pytest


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
