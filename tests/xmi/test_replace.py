import pytest

from clinicas import InputError, load
from clinicas.xmi.reading import read_xmi
from tests.support import DEFAULT_LAYERS, NOTES, REAL_XMI, XMI_STAGES, elements, load_strictly, make_xmi, needs_data

WRONG = '<textsem:SignSymptomMention @5 begin="3" end="8" typeID="3" polarity="1" subject="other"/>'


def test_replacing_assertion_keeps_the_mention():
    (mention,) = load(stages=["assertion"], replace=["assertion"])(read_xmi(make_xmi("No fever.", WRONG))).mentions
    assert (mention.xmi_id, mention.polarity, mention.subject) == (5, -1, "patient")


@pytest.mark.parametrize("layer", XMI_STAGES)
def test_replacing_our_own_layer_leaves_the_same_structures(layer):
    xmi = load(stages=XMI_STAGES)((NOTES / "clinic_visit.txt").read_text()).to_xmi()
    result = load(stages=[layer], replace=[layer])(read_xmi(xmi)).to_xmi()
    load_strictly(result)
    assert sorted(e.tag for e in elements(result, "*")) == sorted(e.tag for e in elements(xmi, "*"))
    assert read_xmi(result).mentions == read_xmi(xmi).mentions


@pytest.mark.parametrize("layer", ["entities", "assertion"])
def test_gold_annotations_are_never_replaced(layer):
    xmi = make_xmi("No fever.", WRONG.replace("/>", ' discoveryTechnique="2"/>'))
    with pytest.raises(InputError, match="SignSymptomMention 5 is a gold annotation"):
        load(replace=[layer])(read_xmi(xmi))


@pytest.mark.parametrize(
    "foreign",
    [
        '<site:Flag @9 begin="0" end="2" about="5"/>',
        '<relation:RelationArgument xmi:id="8" argument="5"/><relation:TemporalTextRelation xmi:id="9" arg1="8"/>',
    ],
)
def test_foreign_annotations_are_never_orphaned(foreign):
    with pytest.raises(InputError, match="would delete SignSymptomMention 5, which"):
        load(replace=["entities"])(read_xmi(make_xmi("No fever.", WRONG, foreign)))


def test_a_number_that_only_looks_like_an_id_is_no_reference():
    date = '<textsem:DateAnnotation @9 begin="5" end="5" typeID="5"/>'
    document = load("fast", replace=["entities"])(read_xmi(make_xmi("No fever.", WRONG, date)))
    assert [(m.text, m.polarity) for m in document.mentions] == [("fever", -1)]


@needs_data
@pytest.mark.parametrize("layer", ["sentences", "pos", "entities", "roles"])
def test_layers_of_real_ctakes_output_can_be_replaced(layer):
    result = load(replace=[layer])(read_xmi(REAL_XMI.read_bytes())).to_xmi()
    load_strictly(result)
    assert read_xmi(result).layers == {*DEFAULT_LAYERS, "quantities"}
    assert len(elements(result, "FractionAnnotation")) == 4
