import pytest

from clinicas.cli import main
from clinicas.xmi.typesystem import CTAKES_7_ADDITIONS, CTAKES_DESCRIPTOR, TOP, TypeSystem, ctakes_types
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


def test_validate_knows_ctakes_7_and_says_that_6_would_refuse_it(tmp_path, capsys):
    rows = ['<structured:Corpus xmi:id="5" patientCount="1"/>', '<refsem:Date xmi:id="6" dayValue="2"/>']
    (tmp_path / "seven.xmi").write_bytes(make_xmi("text", *rows))
    (tmp_path / "six.xmi").write_bytes(make_xmi("text"))
    assert main(["validate", str(tmp_path)]) == 0
    assert "cTAKES 6 would refuse 1 file with" in capsys.readouterr().out
    (tmp_path / "seven.xmi").write_bytes(make_xmi("text", '<refsem:Date xmi:id="6" dayValue="x"/>'))
    assert main(["validate", str(tmp_path)]) == 1
    assert "dayValue is not a valid Integer" in capsys.readouterr().err


@needs_data
def test_our_additions_make_the_type_system_of_ctakes_7():
    ours = TypeSystem(CTAKES_DESCRIPTOR, CTAKES_7_ADDITIONS)
    theirs = TypeSystem(DATA / "ctakes/data/typesystem/TypeSystem-7.0.0-SNAPSHOT.xml")
    assert set(ours.subtypes(TOP)) == set(theirs.subtypes(TOP))
    for name in theirs.subtypes(TOP):
        assert (ours.ancestors(name), ours.features(name)) == (theirs.ancestors(name), theirs.features(name))
