"""Every change to a document that came from XMI is written, or refused."""

import copy
import gzip
import pickle
import random
from collections import Counter
from dataclasses import replace
from datetime import date

import pytest

from clinicas import Document, InputError, load
from clinicas.document import XmiStyle
from clinicas.document.annotations import Attribute, Concept, Mention, Modifier, Relation
from clinicas.document.tokens import Tokens
from clinicas.xmi.layers import CONTENTS
from clinicas.xmi.reading import read_xmi
from clinicas.xmi.typesystem import known_types
from clinicas.xmi.validation import find_problems
from tests.support import ROOT, XMI_ID, assert_keeps, elements, load_strictly, make_xmi, select
from tests.xmi.old_release import XMI

CTAKES_XMI = gzip.decompress((ROOT / "tests/data/ctakes/ct_abdomen.txt.xmi.gz").read_bytes())
FEVER = '<textsem:SignSymptomMention @5 begin="3" end="8" typeID="3" polarity="1" confidence="0.5" colour="red"/>'


def from_scratch(document):
    return replace(document, reader=None, xmi_style=XmiStyle(has_extensions=True)).to_xmi()


# The same layers as this release writes them.
FULL = from_scratch(read_xmi(XMI))


def content(document):
    """All that XMI holds, in an order that does not depend on ids."""
    tokens = replace(document.tokens, xmi_ids=[], node_xmi_ids=[])
    return {name: sorted(map(repr, getattr(document, name))) for name in CONTENTS if name != "tokens"} | {"": tokens}


def census(xmi):
    """Counts each type. Line breaks are not read, and the roots of the parse are made from the sentences."""
    found = (e for e in elements(xmi, "*") if "Newline" not in e.tag and ("Conll" not in e.tag or e.get("head")))
    # A mention that becomes planned keeps the element that it shares with an event.
    return Counter(e.tag for e in found if not e.tag.endswith(("}Event", "}EventProperties")))


def shorten(record):
    record.end -= record.end - record.begin > 2
    return record


def set_to(**values):
    def edit(record):
        for name, value in values.items():
            setattr(record, name, value)

    return edit


def add_step(mention):
    mention.attributes += (Attribute(400, 402, "", "strength", "2", "g"),)


def change_value(mention):
    for attribute in mention.attributes[:1]:
        attribute.value, attribute.unit = "7", "mL"


def swap_ends(relation):
    relation.first, relation.second = relation.second, relation.first


def flatten(tree):
    tree.children = tree.leaves()


EDITS = {
    "sections": [shorten, set_to(name="Other", heading=None)],
    "sentences": [shorten],
    "chunks": [shorten, set_to(label="X")],
    "trees": [flatten, lambda tree: set_to(label="X", functions=("A", "B"))(tree.children[0])],
    "mentions": [
        shorten,
        add_step,
        change_value,
        *(set_to(group=group) for group in ("drug", "lab", "anatomy", "finding", "device")),
        *(set_to(**{flag: value}) for flag in ("allergy", "stopped", "planned", "normal") for value in (True, False)),
        set_to(polarity=-1, subject=None, uncertainty=1, discovery=2),
        set_to(resolved=True, history=1),
        set_to(conditional=True, generic=True),
        set_to(attributes=()),
        set_to(concepts=()),
        lambda mention: set_to(concepts=(*mention.concepts[1:], Concept("a <name>", "S", "1")))(mention),
    ],
    "propositions": [
        set_to(roleset="other.02"),
        lambda proposition: set_to(roles=proposition.roles[1:])(proposition),
        lambda proposition: [set_to(label="A4", confidence=0.25)(role) for role in proposition.roles],
    ],
    "relations": [swap_ends, set_to(category="prevents"), set_to(negated=True, uncertain=True, conditional=True)],
    "time_links": [swap_ends, set_to(category="TERMINATES"), set_to(category="BEFORE", negated=True)],
    "events": [shorten, set_to(polarity=-1, modality="HEDGED"), set_to(relative_to_note=None, subject="other")],
    "times": [shorten, set_to(value="2001-02"), set_to(value=None, kind="SET")],
    "chains": [lambda chain: shorten(chain.members[0]), lambda chain: set_to(members=chain.members[:1])(chain)],
    "frames": [set_to(name="Other"), set_to(elements=[]), lambda frame: list(map(shorten, frame.elements))],
}


def test_every_list_that_xmi_holds_is_tried():
    assert {*EDITS, "tokens"} == set(CONTENTS)


def assert_written(document, *, is_ours=True):
    """The edited file reads as the document does when it is written anew, and has nothing left over."""
    result = document.to_xmi()
    assert find_problems(result, known_types()) == []
    assert document.to_xmi() == result
    expected = from_scratch(document)
    assert content(read_xmi(result)) == content(read_xmi(expected))
    if is_ours:
        assert census(result) == census(expected)


@pytest.mark.parametrize("name", EDITS)
def test_each_edit_and_deletion_is_written(name):
    document = read_xmi(FULL)
    before, records = content(read_xmi(FULL)), getattr(document, name)
    for number, record in enumerate(records):
        EDITS[name][number % len(EDITS[name])](record)
    assert_written(document)
    assert content(read_xmi(document.to_xmi()))[name] != before[name]
    assert {r.xmi_id for r in getattr(read_xmi(document.to_xmi()), name)} == {r.xmi_id for r in records}
    del records[::2]
    assert_written(document)
    assigned = read_xmi(FULL)
    setattr(assigned, name, [])
    assert getattr(read_xmi(assigned.to_xmi()), name) == []


@pytest.mark.parametrize("seed", range(16))
def test_any_mix_of_edits_is_written(seed):
    generator = random.Random(seed)
    document = read_xmi(CTAKES_XMI if seed % 4 == 0 else FULL)
    for name in generator.choices([*EDITS, *["mentions"] * 8], k=25):
        if records := getattr(document, name):
            index, chance = generator.randrange(len(records)), generator.random()
            if chance < 0.25:
                del records[index]
            elif chance < 0.4 and name in ("mentions", "events", "relations", "chunks"):
                records[index] = copy.copy(records[index])
            else:
                generator.choice(EDITS[name])(records[index])
    assert_written(document, is_ours=seed % 4 != 0)


def test_an_edit_keeps_the_id_and_the_features_that_we_do_not_read():
    document = read_xmi(make_xmi("No fever.", FEVER, '<site:Flag @9 begin="0" end="2" about="5"/>'))
    document.mentions[0].polarity = -1
    document.mentions[0].group = "disorder"
    (mention,) = elements(document.to_xmi(), "DiseaseDisorderMention")
    names = (XMI_ID, "polarity", "typeID", "confidence", "colour")
    assert [mention.get(name) for name in names] == ["5", "-1", "2", "0.5", "red"]


def test_an_edit_can_be_taken_back():
    document = read_xmi(CTAKES_XMI)
    mention = document.mentions.pop()
    document.to_xmi()
    document.mentions.append(mention)
    assert_keeps(CTAKES_XMI, document.to_xmi())


def test_a_deletion_that_would_orphan_a_foreign_annotation_is_refused():
    document = read_xmi(make_xmi("No fever.", FEVER, '<site:Flag @9 begin="0" end="2" about="5"/>'))
    document.mentions.clear()
    with pytest.raises(InputError, match="this edit would delete SignSymptomMention 5, which Flag 9 refers to"):
        document.to_xmi()


def test_a_deleted_mention_takes_its_relations_with_it():
    document = read_xmi(FULL)
    document.mentions = [mention for mention in document.mentions if mention.text != "metformin"]
    ends = [(r.first.text, r.second.text) for r in read_xmi(document.to_xmi()).relations]
    before = [(r.first.text, r.second.text) for r in read_xmi(FULL).relations]
    assert ends == [pair for pair in before if "metformin" not in pair] != before


def test_a_copy_beside_its_original_is_a_new_annotation():
    document = read_xmi(make_xmi("No fever.", FEVER))
    document.mentions.insert(0, replace(document.mentions[0], begin=0, end=2))
    assert [(m.text, m.xmi_id == 5) for m in read_xmi(document.to_xmi()).mentions] == [("No", False), ("fever", True)]


def test_an_event_that_is_reached_through_a_link_is_written():
    document = read_xmi(FULL)
    event = document.time_links[0].second
    event.polarity = -1
    assert {e.xmi_id: e.polarity for e in read_xmi(document.to_xmi()).events}[event.xmi_id] == -1


@pytest.mark.parametrize("xmi", [FULL, CTAKES_XMI], ids=["ours", "ctakes"])
def test_changed_token_columns_are_written(xmi):
    document = read_xmi(xmi)
    tokens = document.tokens
    tokens.pos[1], tokens.lemmas[2], tokens.deprels[0], tokens.heads[0] = "UH", "a&b", "dep", 1
    tokens.norms[3:4] = ["other"] if tokens.norms else []
    assert read_xmi(document.to_xmi()).tokens == tokens
    tokens.heads[1] = -1
    assert read_xmi(document.to_xmi()).tokens == tokens
    assert_written(document, is_ours=xmi is FULL)


def test_tokens_that_are_cut_anew_keep_their_ids_where_they_can():
    document = read_xmi(load(stages=["tokens"])("A 55-year-old\nman").to_xmi())
    first, *_, last = document.tokens.xmi_ids
    document.tokens = Tokens.over(document.text, [(0, 1), (2, 13), (14, 17)])
    tokens = select(load_strictly(document.to_xmi()), "syntax.BaseToken")
    found = sorted((token.tokenNumber, token.get_covered_text(), token.xmiID in (first, last)) for token in tokens)
    assert found == [(0, "A", True), (1, "55-year-old", False), (2, "\n", False), (3, "man", True)]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (set_to(text="Other words."), "the text of a document that was read from XMI cannot change"),
        (lambda document: document.tokens.words.pop(), "columns differ in length"),
        (lambda document: set_to(end=9999)(document.mentions[0]), "outside the text"),
        (lambda document: set_to(category="likes")(document.relations[0]), "no type for the relation 'likes'"),
        (lambda document: set_to(first=Mention(0, 1, "", "drug"))(document.relations[0]), "not in the document"),
    ],
)
def test_an_edit_that_xmi_cannot_hold_is_refused(edit, cause):
    edit(document := read_xmi(FULL))
    with pytest.raises(InputError, match=cause):
        document.to_xmi()


@pytest.mark.parametrize("xmi", [FULL, CTAKES_XMI], ids=["ours", "ctakes"])
def test_a_new_patient_and_date_are_written_as_ctakes_reads_them(xmi):
    document = read_xmi(xmi)
    document.patient, document.date = "p2", date(2025, 1, 2)
    (metadata,), (source,) = (elements(document.to_xmi(), name) for name in ("Metadata", "SourceData"))
    assert (metadata.get("patientIdentifier"), source.get("sourceOriginalDate")) == ("p2", "2025-01-02 00:00:00")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda document: pickle.loads(pickle.dumps(document))])
def test_a_copy_of_a_document_has_its_edits_and_its_unread_layers(duplicate):
    document = read_xmi(FULL)
    document.mentions[0].polarity = -1
    twin = duplicate(document)
    assert twin.to_xmi() == document.to_xmi()
    assert any(relation.first is mention for relation in twin.relations for mention in twin.mentions)


def test_layers_are_read_after_many_other_files_and_after_writing():
    documents = [read_xmi(FULL) for _ in range(8)]
    documents[-1].mentions.clear()
    documents[-1].to_xmi()
    assert documents[0].chunks == documents[-1].chunks != []


def test_a_broken_layer_is_refused_when_it_is_used():
    document = read_xmi(make_xmi("No fever.", '<syntax:Chunk @5 begin="3" end="80"/>'))
    with pytest.raises(InputError, match="Chunk 5: offsets 3-80"):
        document.to_json()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("treats", "manages/treats"), ("causes", "causes/brings_about"), ("complicates", "complicates/disrupts")],
)
def test_categories_are_ctakes_in_xmi_and_short_in_python(ours, theirs):
    mentions = [Mention(0, 1, "a", "drug"), Mention(2, 3, "b", "disorder")]
    relations = [Relation(ours, *mentions), Relation("degree_of", mentions[1], Modifier(0, 1, "a"))]
    xmi = Document("a b", mentions=mentions, relations=relations).to_xmi()
    assert {r.category for r in select(load_strictly(xmi), "relation.BinaryTextRelation")} == {theirs, "degree_of"}
    assert {relation.category for relation in read_xmi(xmi).relations} == {ours, "degree_of"}


def test_each_later_member_of_a_chain_is_an_anaphor_of_the_one_before():
    document = read_xmi(FULL)
    document.frames = []
    pairs = select(load_strictly(document.to_xmi()), "relation.CoreferenceRelation")
    expected = [(a.begin, b.begin) for c in document.chains for a, b in zip(c.members, c.members[1:], strict=False)]
    assert sorted((pair.arg1.argument.begin, pair.arg2.argument.begin) for pair in pairs) == sorted(expected) != []
    assert {(pair.category, pair.arg1.role, pair.arg2.role) for pair in pairs} == {
        ("Identity", "Antecedent", "Anaphor")
    }
