import pytest

import clinicas
from clinicas.xmi.reading import read_xmi
from tests.support import load_strictly, random_note, select


@pytest.fixture(scope="module")
def resolver():
    return clinicas.load(stages=["roles", "coreference", "time"])


def name_of(document, word):
    """Returns the name of the chain that has a member starting at the word's last use."""
    begin = document.text.rindex(word)
    return next((chain.name for chain in document.chains if any(m.begin == begin for m in chain.members)), None)


@pytest.mark.parametrize(
    ("text", "word", "name"),
    [
        ("Mr. Smith is a 64-year-old man. He has a cough.", "He", "patient"),
        ("He has a cough. His mother had breast cancer. She died.", "She", "mother"),
        ("She has a cough. Her mother had breast cancer. She denies pain.", "She", "patient"),
        ("She has a cough. Her mother had breast cancer.\r\n\r\nShe takes aspirin.", "She", "patient"),
        ("She has a cough. Her husband has diabetes, and he takes insulin.", "he t", "husband"),
        ("She has leukemia. Her donor is well. He gave marrow.", "He g", "donor"),
        ("We saw her today. Our plan is surgery.", "Our", "we"),
        ("CT showed a mass in the liver. The lesion is large.", "The lesion", "mass"),
        ("CT showed a mass. The lesion is large. It was biopsied.", "It", "mass"),
        ("There is a nodule in the left lung. There is another nodule in the right lung.", "another", None),
        ("I believe that it is too risky.", "it is", None),
        ("He has a mass. It is unclear whether he needs surgery.", "It", None),
        ("He takes aspirin. It is important to rest.", "It", None),
        ("He has gout. It hurts to walk.", "It", None),
        ("She has anemia. It is her wish to go home.", "It", None),
        ("She has a rash. It has been three weeks since the visit.", "It", None),
        ("The mass was biopsied. It turned out that she was well.", "It", None),
        ("He had an ultrasound of the graft. The operation went well.", "The operation", None),
        ("He has a mass. It appears to be benign.", "It", "mass"),
        ("Zonegran helped, but then the pain in her head returned. It is an area of tenderness.", "It", "pain"),
        ("A CT of the chest was done. Warfarin was stopped before the operation.", "the operation", None),
        ("He had a colectomy. An x-ray was done. The operation went well.", "The operation", "colectomy"),
        ("He had an MRI. He had a colectomy. The scan was reviewed.", "The scan", "MRI"),
        ("The CT also showed a nodule. It has grown.", "It", "nodule"),
        ("A CT showed a mass. It was resected.", "It", "mass"),
        (
            "He had a colectomy. He ate. He slept. He walked. He is well. The surgery helped.",
            "The surgery",
            "colectomy",
        ),
        (
            "PSH: tonsillectomy. He is well. He eats. He walks. He has a hernia. He wants the surgery.",
            "the surgery",
            None,
        ),
        ("WBC 9.1, Hgb 11.2\nWBC 15.3, Hgb 8.8", "Hgb", None),
        ("Chest x-ray showed pneumonia. Repeat chest x-ray in 6 weeks.", "chest", None),
    ],
)
def test_who_or_what_is_meant(resolver, text, word, name):
    assert name_of(resolver(text), word) == name


def test_roles_and_the_timeline_use_it(resolver):
    document = resolver("He has a cough. His mother had breast cancer. She died in 1998.")
    assert "die(mother)" in [proposition.formula for proposition in document.propositions]
    assert [h.subject for h in document.timeline if h.when == "1998"] == ["mother"]


def test_xmi_round_trip(resolver):
    document = resolver("🙂 He has a cough. His mother had breast cancer. She died.")
    xmi = document.to_xmi()
    assert len(select(load_strictly(xmi), "relation.CollectionTextRelation")) == len(document.chains) == 2
    assert resolver(read_xmi(xmi)).chains == document.chains


@pytest.mark.parametrize("seed", range(10))
def test_chains_are_apart_and_in_order(resolver, seed):
    document = resolver(f"He has a mass. He fell.\n\n{random_note(seed)}\n\nThe mass is large.")
    members = [member for chain in document.chains for member in chain.members]
    assert len({(member.begin, member.end) for member in members}) == len(members) > 1
    assert all(document.text[member.begin : member.end] == member.text for member in members)
    assert all(chain.members == sorted(chain.members, key=lambda m: m.begin) for chain in document.chains)
