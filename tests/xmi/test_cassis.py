import pytest

from clinicas import load
from clinicas.bridge import Annotator
from clinicas.document.annotations import Concept
from clinicas.evaluation.items import LAYERS
from clinicas.xmi.cassis_merge import merge_into
from clinicas.xmi.reading import read_xmi
from tests.support import NOTES, XMI_STAGES, load_strictly, make_xmi, select

TEXT = "🤒 " + (NOTES / "discharge_summary.txt").read_text(encoding="utf-8")


def content(document):
    return {name: items(document) for name, items in LAYERS.items()}


def test_each_stage_is_a_bridge_annotator_that_works_in_place():
    document = load(stages=["sections"])(TEXT)
    cas = load_strictly(document.to_xmi())
    for stage in XMI_STAGES:
        before = list(cas.select_all_fs())
        Annotator(stages=[stage]).process(cas)
        assert set(map(id, before)) <= set(map(id, cas.select_all_fs()))
    xmi = cas.to_xmi().encode()
    load_strictly(xmi)
    assert content(read_xmi(xmi)) == content(load(stages=XMI_STAGES)(TEXT))
    mention_ids = set(map(id, select(cas, "textsem.IdentifiedAnnotation")))
    assert {id(link.arg1.argument) for link in select(cas, "relation.BinaryTextRelation")} <= mention_ids


@pytest.mark.parametrize("layer", ["tokens", "dependencies", "entities", "assertion"])
def test_a_replaced_layer_leaves_no_copy(nlp, layer):
    cas = load_strictly(nlp(TEXT).to_xmi())
    count = len(list(cas.select_all_fs()))
    load(replace=[layer]).process(cas)
    assert len(list(cas.select_all_fs())) == count
    assert content(read_xmi(cas.to_xmi().encode())) == content(nlp(TEXT))


def test_a_mention_that_the_caller_holds_gets_its_status():
    cas = load_strictly(make_xmi("No fever.", '<textsem:SignSymptomMention @5 begin="3" end="8"/>'))
    (mention,) = select(cas, "textsem.SignSymptomMention")
    load("fast").process(cas)
    assert (mention.polarity, mention.subject) == (-1, "patient")


def test_a_plugins_edits_reach_the_callers_objects(fast):
    def edit(xmi):
        document = read_xmi(xmi)
        document.patient = "p2"
        document.mentions[0].concepts += (Concept("Another", cui="C1"),)
        del document.mentions[1]
        return document.to_xmi()

    document = fast("Has a cough and a fever.")
    document.patient = "p1"
    cas = load_strictly(document.to_xmi())
    cough, _ = select(cas, "textsem.SignSymptomMention")
    concepts = list(cough.ontologyConceptArr.elements)
    merge_into(cas, edit)
    *kept, added = cough.ontologyConceptArr.elements
    assert (list(map(id, kept)), added.cui) == (list(map(id, concepts)), "C1")
    assert select(cas, "textsem.SignSymptomMention") == [cough]
    assert read_xmi(cas.to_xmi().encode()).patient == "p2"
