import json
from random import Random

import pytest

from clinicas.readers.clearnlp import Word, sure_from_universal
from clinicas.readers.penn import read_trees
from tests.support import DATA, ROOT, needs_data
from training.corpora import splits
from training.corpora.chunks import chunk_spans
from training.corpora.example import Example, Proposition
from training.corpora.files import read_columns
from training.corpora.leaks import LeakFilter
from training.encoder.augment import augment, without_words
from training.encoder.written import written_examples


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (
            "(S (NP-SBJ (NP (DT the) (NN nurse) (POS 's)) (NN hand)) "
            "(VP (VBZ has) (ADVP (RB not)) (VP (VBN healed))) (. .))",
            [(0, 2, "NP"), (2, 4, "NP"), (4, 7, "VP")],
        ),
        (
            "(S (NP (PRP we)) (VP (VBP plan) (S (NP (-NONE- *)) "
            "(VP (TO to) (VP (VB look) (PP (IN at) (NP (PRP it))))))))",
            [(0, 1, "NP"), (1, 4, "VP"), (4, 5, "PP"), (5, 6, "NP")],
        ),
        (
            "(NP (NP (ADJP (RB very) (JJ bad)) (NN pain)) (CC and) (NP (NN fever)))",
            [(0, 3, "NP"), (4, 5, "NP")],
        ),
    ],
)
def test_chunks_from_trees(tree, expected):
    assert chunk_spans(next(read_trees(tree))) == expected


@pytest.mark.parametrize(
    ("universal", "clearnlp"),
    [
        ("she/PRP/4/nsubj be/VBZ/4/cop in/IN/4/case pain/NN/0/root", "2/nsubj 0/root 2/prep 3/pobj"),
        ("it/PRP/4/nsubj be/VBZ/4/cop not/RB/4/advmod red/JJ/0/root", "2/nsubj 0/root 2/neg 2/acomp"),
        ("a/NN/0/root b/NN/1/conj and/CC/4/cc c/NN/1/conj", "0/root 1/conj 2/cc 2/conj"),
        ("seen/VBN/0/root by/IN/3/case Ann/NNP/1/obl:agent Lee/NNP/3/flat", "0/root 1/agent 4/nn 2/pobj"),
        ("plan/NN/0/root to/TO/3/mark go/VB/1/acl", "0/root 3/aux 1/infmod"),
    ],
)
def test_universal_dependencies_become_clearnlp(universal, clearnlp):
    rows = [part.split("/") for part in universal.split()]
    words = [Word(index, lemma, pos, int(head), label) for index, (lemma, pos, head, label) in enumerate(rows, 1)]
    assert [f"{head}/{label}" for head, label in zip(*sure_from_universal(words), strict=True)] == clearnlp.split()


def test_dropping_words_moves_every_layer():
    example = Example(
        source="ewt",
        document="",
        words=["She", "took", "the", "pill"],
        heads=[2, 0, 4, 2],
        chunks=[(0, 1, "NP"), (1, 2, "VP"), (2, 4, "NP")],
        propositions=[Proposition(1, "take.01", [(0, 1, "A0"), (2, 4, "A1")])],
    )
    clipped = without_words(example, {0, 2})
    assert (clipped.words, clipped.heads, clipped.chunks) == (
        ["took", "pill"],
        [0, 1],
        [(0, 1, "VP"), (1, 2, "NP")],
    )
    assert clipped.propositions == [Proposition(0, "take.01", [(1, 2, "A1")])]


def test_written_examples_stay_aligned_when_augmented():
    random = Random(0)
    for example in (augment(example, random) for example in written_examples()):
        assert len(example.pos) == len(example.heads or example.words) == len(example.words)
        assert all(start < stop <= len(example.words) for start, stop, _ in example.entities)


@needs_data
def test_the_splits_are_frozen():
    assert json.loads((ROOT / "training/corpora/splits.json").read_text()) == splits.freeze(DATA)


@needs_data
def test_evaluation_documents_and_sentences_are_kept_out_of_training():
    rows = max((rows for _, rows in read_columns(DATA / "corpora/ud-ewt/test.conllu.xz")), key=len)
    repeated = Example(source="frames", document="", words=[row[1].upper() for row in rows if row[0].isdigit()])
    in_framenet = Example(source="masc", document="110CYL067", words=["anything"])
    clean = Example(source="masc", document="110CYL068", words=["anything"])
    assert LeakFilter(DATA).keep([repeated, in_framenet, clean]) == [clean]
