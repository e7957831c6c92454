"""Our conventions beside those of cTAKES' own output, which `python -m benchmarks.interop --record` saved."""

import gzip
from collections import defaultdict

import pytest

from benchmarks.ctakes.process import descriptor
from clinicas import load, read
from clinicas.evaluation.items import LAYERS
from clinicas.writers import FORMATS
from clinicas.xmi.mapping import DETAILS, GROUPS
from tests.support import NOTES, ROOT, XMI_ID, assert_keeps, elements, load_strictly

RECORDED = ROOT / "tests/data/ctakes"
pytestmark = pytest.mark.parametrize("name", sorted(path.stem for path in NOTES.iterdir()))


def recorded(name):
    return read(RECORDED / f"{name}.txt.xmi.gz")


def shapes(xmi):
    """Returns, for each type, the features that it is written with, and whether it is indexed."""
    members = set(elements(xmi, "View")[0].get("members").split())
    found = defaultdict(set)
    for element in elements(xmi, "*"):
        found[element.tag.rpartition("}")[2]].update(element.keys(), [element.get(XMI_ID) in members])
    return found


def test_each_type_has_the_same_features_and_index(nlp, name):
    theirs, ours = shapes(recorded(name).source), shapes(nlp(read(NOTES / f"{name}.txt")).to_xmi())
    mention_types = {kind.rpartition(".")[2] for kind, _ in GROUPS.values()}
    added = {"Segment": {"tagText"}, "UmlsConcept": {"code", "preferredText"}, "RelationArgument": {"role"}}
    shared = theirs.keys() & ours.keys()
    assert {"Sentence", "WordToken", "Chunk", "ConllDependencyNode", "UmlsConcept"} <= shared
    # cTAKES sets these only in pipelines with its LVG, drug and lab annotators.
    added |= {kind: {"normalizedForm", "canonicalForm"} for kind in shared if kind.endswith("Token")}
    added |= {kind: {form.feature for form in DETAILS.values()} for kind in mention_types}
    # It links these only with its template filler.
    added |= {kind: added[kind] | {"bodyLocation", "severity"} for kind in mention_types}
    # These hold what is planned, and the details that cTAKES has no type for.
    added |= {kind: added[kind] | {"event"} for kind in mention_types} | {"Modifier": {"category", "normalizedForm"}}
    for kind in shared:
        assert theirs[kind] - ours[kind] <= {"ontologyConceptArr"}, kind
        assert ours[kind] - theirs[kind] <= added.get(kind, set()), kind


def test_a_token_that_both_cut_has_the_same_type_and_features(nlp, name):
    def described(xmi):
        tokens = (e for e in elements(xmi, "*") if e.tag.endswith("Token"))
        features = ("capitalization", "numPosition", "numType")
        return {(e.get("begin"), e.get("end")): (e.tag, *map(e.get, features)) for e in tokens}

    theirs = described(recorded(name).source)
    ours = described(load(stages=["tokens"], engines={"sections": "single"})(recorded(name).text).to_xmi())
    shared = theirs.keys() & ours.keys()
    assert len(shared) > 0.9 * len(theirs)
    assert {span: ours[span] for span in shared} == {span: theirs[span] for span in shared}


def test_on_its_tokens_and_tags_our_lookup_finds_what_it_found(tmp_path, name):
    (tmp_path / "dictionary.bsv").write_bytes(gzip.decompress((RECORDED / "dictionary.bsv.gz").read_bytes()))
    (tmp_path / "dictionary.xml").write_text(descriptor(bsvPath="dictionary.bsv"))
    options = {"engines": {"entities": "ctakes"}, "dictionaries": [tmp_path / "dictionary.xml"]}
    ours = load("fast", replace=["entities"], **options)(recorded(name))
    assert LAYERS["cuis"](ours) == LAYERS["cuis"](recorded(name)) != set()


def test_our_semantic_table_of_its_xmi_is_its_own(name):
    assert FORMATS["semantic-bsv"].render(recorded(name)) == (RECORDED / f"{name}_table.BSV").read_bytes()


def test_its_xmi_passes_through_whole(nlp, name):
    result = nlp(recorded(name)).to_xmi()
    assert_keeps(recorded(name).source, result)
    load_strictly(result)
