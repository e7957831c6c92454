from itertools import combinations, pairwise
from random import Random

import pytest

from clinicas.models.lattice import Candidate, SequenceModel

PREDICATE = 4
SYMBOLS = [label + side for label in "ABC" for side in "<>"]


def is_allowed(model, chosen):
    unique = [c.label for c in chosen if c.label in model.unique]
    return len(unique) == len(set(unique)) and all(a.stop <= b.start for a, b in pairwise(chosen))


def score(model, chosen):
    symbols = ["^", *(c.label + "<>"[c.start >= PREDICATE] for c in chosen)]
    order = sum(model.affinities[" ".join(pair)] for pair in pairwise(symbols))
    return sum(c.probability - model.threshold for c in chosen) + model.weight * order


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_what_brute_force_does(seed):
    generator = Random(seed)
    for _ in range(30):
        affinities = {f"{a} {b}": generator.uniform(-3, 3) for a in ["^", *SYMBOLS] for b in SYMBOLS}
        model = SequenceModel(affinities, generator.sample("ABC", generator.randint(0, 3)))
        starts = generator.choices(range(9), k=generator.randint(0, 8))
        lattice = [
            Candidate(s, s + generator.randint(1, 3), generator.choice("ABC"), generator.random()) for s in starts
        ]
        subsets = (subset for size in range(9) for subset in combinations(sorted(lattice), size))
        best = max(score(model, subset) for subset in subsets if is_allowed(model, subset))
        found = model.best(lattice, PREDICATE)
        assert is_allowed(model, found)
        assert score(model, found) == pytest.approx(best)


def test_order_and_uniqueness_are_learnt():
    model = SequenceModel.fit([(1, [(0, 1, "A"), (2, 3, "B"), (3, 4, "B")])] * 20)
    assert model.unique == ["A"]
    assert model.affinities["^ A<"] > 0 > model.affinities["^ B>"]
