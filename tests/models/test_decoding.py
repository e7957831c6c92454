from itertools import product

import numpy as np
import pytest

from clinicas.models.decoding import best_bio, best_trees
from clinicas.models.tags import apply_lemma_rule, bio_from_spans, bio_inventory, lemma_rule, spans_from_bio

TAGS = bio_inventory(["X", "Y"])


@pytest.mark.parametrize("seed", range(30))
def test_bio_decoding_finds_the_best_valid_sequence(seed):
    scores = np.random.default_rng(seed).normal(size=(7, len(TAGS))).astype(np.float32)

    def brute_force(rows):
        options = ([TAGS[tag] for tag in tags] for tags in product(range(len(TAGS)), repeat=len(rows)))
        valid = [tags for tags in options if bio_from_spans(spans_from_bio(tags), len(tags)) == tags]
        return max(valid, key=lambda tags: sum(row[TAGS.index(tag)] for row, tag in zip(rows, tags, strict=True)))

    found = [TAGS[tag] for tag in best_bio(scores, np.array([0, 4]))]
    assert found == brute_force(scores[:4]) + brute_force(scores[4:])


@pytest.mark.parametrize("seed", range(30))
def test_every_parse_is_a_tree_with_one_top_word(seed):
    lengths = np.array([2, 3, 7, 12], np.int32)
    scores = np.random.default_rng(seed).normal(size=(4, 12, 12)).astype(np.float32)
    for heads, length in zip(best_trees(scores, lengths).tolist(), lengths, strict=True):
        assert heads[1:length].count(0) == 1
        for word in range(1, length):
            for _ in range(length):
                word = heads[word]
                assert word < length
            assert word == 0


def test_a_tree_that_the_scores_already_form_is_kept():
    scores = np.eye(4, dtype=np.float32)[[0, 2, 0, 2]][None]
    assert best_trees(scores, np.array([4], np.int32)).tolist() == [[0, 2, 0, 2]]


@pytest.mark.parametrize(("word", "lemma"), [("Biopsies", "biopsy"), ("was", "be"), ("pain", "pain"), ("n’t", "not")])
def test_lemma_rules_round_trip(word, lemma):
    assert apply_lemma_rule(word, lemma_rule(word, lemma)) == lemma


def test_a_rule_that_does_not_fit_leaves_the_word():
    assert apply_lemma_rule("Pain", "ies>y") == "pain"
