"""Fits the wording model, and the trees over what it says of texts that it has not seen."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from clinicas.evaluation.counts import Counts
from clinicas.models.trees import Trees
from clinicas.stages.relations.known_pairs import KnownPairs
from clinicas.stages.relations.proposals import TRENDS, Proposal, measure, propose
from clinicas.stages.relations.statements import GROUPS
from clinicas.stages.relations.weighing import choose
from clinicas.stages.relations.wording_model import Floats, WordingModel
from training.relations.cases import N_FOLDS, Case
from training.relations.trees import as_trees, fit_booster
from training.relations.wording import fit_wording, wording_examples


class Measured(NamedTuple):
    """A case's proposals, and a row for each."""

    case: Case
    proposals: list[Proposal]
    rows: Floats


def count_pairs(cases: Iterable[Case]) -> KnownPairs:
    """Counts in whole notes only, since patterns are filled at random."""
    return KnownPairs.count(
        (category, case.layout.places[first].name, case.layout.places[second].name)
        for case in cases
        if case.source in ("notes", "calibration")
        for category, first, second in case.answers
    )


def fit_and_measure(cases: Sequence[Case]) -> tuple[WordingModel, list[Measured]]:
    """Returns the wording model of all the cases, and each fold as measured with a model of the others."""
    random = Random(0)
    examples = [(case.fold, example) for case in cases for example in wording_examples(case, random)]
    measured = []
    for fold in range(N_FOLDS):
        model = fit_wording([example for own, example in examples if own != fold])
        known = count_pairs(case for case in cases if case.fold != fold)
        for case in cases:
            if case.fold == fold and (proposals := propose(case.tokens, case.layout, case.candidates, model)):
                measured.append(Measured(case, proposals, measure(case.layout.places, proposals, known)))
    return fit_wording([example for _, example in examples]), measured


def fit_trees(measured: Sequence[Measured]) -> Trees:
    answers = [proposal[:3] in each.case.answers for each in measured for proposal in each.proposals]
    return as_trees(fit_booster(np.concatenate([each.rows for each in measured]), np.array(answers), TRENDS))


def cross_validate(measured: Sequence[Measured]) -> Iterator[tuple[str, Counts]]:
    """Scores each category on the calibration notes. A relation counts only if both its mentions were found."""
    gold, found = set(), set()
    for fold in range(N_FOLDS):
        trees = fit_trees([each for each in measured if each.case.fold != fold])
        for number, (case, proposals, rows) in enumerate(measured):
            if case.fold == fold and case.source == "calibration":
                gold |= {(*answer, number) for answer in case.answers}
                chosen = choose(case.layout, proposals, trees.probabilities(rows).tolist())
                found |= {(*proposal[:3], number) for proposal in chosen}
    for category in GROUPS:
        yield category, Counts.of(*({item for item in side if item[0] == category} for side in (gold, found)))
