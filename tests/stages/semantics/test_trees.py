import pytest

from clinicas import load
from clinicas.xmi.reading import read_xmi
from tests.support import load_strictly, random_note, select


@pytest.fixture(scope="module")
def parser():
    return load(stages=["constituents"])


def test_a_tree_has_function_tags(parser):
    document = parser("The nurse gave morphine.")
    brackets = "(TOP (S (NP-SBJ (DT The) (NN nurse)) (VP (VBD gave) (NP (NN morphine))) (. .)))"
    assert [tree.bracketed() for tree in document.trees] == [brackets]
    (top,) = select(load_strictly(document.to_xmi()), "syntax.TopTreebankNode")
    assert top.treebankParse == brackets
    assert [leaf.get_covered_text() for leaf in top.terminals.elements] == document.tokens.words


@pytest.mark.parametrize("seed", range(30))
def test_any_note_gets_nested_trees_over_all_of_its_words(parser, seed):
    document = parser(random_note(seed))
    leaves = [(leaf.begin, leaf.end) for tree in document.trees for leaf in tree.leaves()]
    tokens = list(zip(document.tokens.begins, document.tokens.ends, strict=True))
    assert leaves == sorted(set(leaves) & set(tokens))
    assert not any(document.text[begin:end].isalnum() for begin, end in set(tokens) - set(leaves))
    for node in (node for tree in document.trees for node in tree.nodes() if node.children):
        assert (node.begin, node.end) == (node.children[0].begin, node.children[-1].end)
    load_strictly(xmi := document.to_xmi())
    assert [tree.phrases() for tree in read_xmi(xmi).trees] == [tree.phrases() for tree in document.trees]


def test_a_sentence_longer_than_the_window_is_one_tree(parser):
    document = parser("She has " + "pain and " * 200 + "fever")
    assert len(document.trees) == len(document.sentences)
    assert sum(len(tree.leaves()) for tree in document.trees) == len(document.tokens)
