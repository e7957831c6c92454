import pytest

from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR, TypeSystem, ctakes_types
from clinicas.xmi.validation import find_problems
from tests.support import DATA, REAL_XMI, make_xmi, needs_data

SENTENCE = '<textspan:Sentence @5 begin="0" end="4"/>'


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (['<textspan:Sentence @5 begin="0" end="9"/>'], "Sentence 5: offsets 0-9 are not a span"),
        (['<textspan:Sentence @5 begin="3" end="1"/>'], "Sentence 5: offsets 3-1 are not a span"),
        (['<textspan:Sentence @5 begin="0" end="2"/>'], "Sentence 5: offset 2 splits a character"),
        (['<textspan:Sentence @5 begin="x" end="4"/>'], "Sentence 5: begin is not a valid Integer"),
        (['<textspan:Sentence xmi:id="5" begin="0" end="4"/>'], "Sentence 5 has no sofa"),
        ([SENTENCE, SENTENCE], "xmi:id 5 is used twice"),
        (
            [SENTENCE, '<syntax:ConllDependencyNode @6 head="5"/>'],
            "head refers to Sentence 5, not to a Conll",
        ),
        ([SENTENCE, '<textsem:Predicate @6 relations="5"/>'], "not to a SemanticRoleRelation"),
        (['<syntax:ConllDependencyNode @6 head="7"/>'], "head refers to xmi:id 7, which does not exist"),
        (['<syntax:ConllDependencyNode @6 head="6 6"/>'], "head holds several ids"),
        (['<textsem:Modifier @6 generic="maybe"/>'], "generic is not true or false"),
        (['<textspan:Sentence @5 colour="red"/>'], "unknown feature colour"),
        (["<site:Flag @5 />"], "unknown type org.example.site.Flag"),
    ],
)
def test_each_fault_is_named(rows, problem):
    (found,) = find_problems(make_xmi("a🙂b", *rows), ctakes_types())
    assert problem in found


def test_a_dangling_view_member_is_named():
    (found,) = find_problems(make_xmi("text", members="8"), ctakes_types())
    assert "members refers to xmi:id 8" in found


@needs_data
def test_real_ctakes_output_is_valid_unless_edited():
    assert find_problems(REAL_XMI.read_bytes(), ctakes_types()) == []
    edited = REAL_XMI.with_name("test_no_preferred_text.xmi").read_bytes()
    assert any("unknown feature pText" in problem for problem in find_problems(edited, ctakes_types()))


@needs_data
def test_version_7_needs_its_descriptor():
    xmi = make_xmi("text", '<structured:Corpus xmi:id="5"/>')
    seven = TypeSystem(CTAKES_DESCRIPTOR, DATA / "ctakes/data/typesystem/TypeSystem-7.0.0-SNAPSHOT.xml")
    assert (len(find_problems(xmi, ctakes_types())), find_problems(xmi, seven)) == (1, [])
