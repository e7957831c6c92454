"""Fits the linear model of status that is weighed with the clinical model. It takes two minutes on one core.

It learns from the corpus' training notes, the sentence patterns, and the negation of MACCROBAT's training cases.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from clinicas.config.settings import Settings
from clinicas.models.feature_weights import as_steps, save_feature_weights
from clinicas.stages.assertion.wording import STEP, WORDING_MODEL, Wording
from clinicas.stages.clinical.labels import STATUSES
from clinicas.stages.clinical.model import Found, Reading, load_clinical_model
from clinicas.stages.text.layout import Layout
from training.clinical.other_texts import cases_with_negation
from training.clinical.patterns import Patterns
from training.notes.corpus import labelled_notes, written_notes
from training.notes.markup import MarkedNote

# A mention's features, and whether each of `STATUSES` is right for it.
Example = tuple[list[str], list[bool]]
_N_PATTERNS = 8000
_MIN_COUNT, _MAX_FEATURES = 4, 40_000
_PASSES, _BATCH, _RATE, _DROPOUT = 5, 2000, 0.3, 0.3
# One run's weights depend much on its seed, so several are averaged.
_N_RUNS = 6


def training_notes(data: Path) -> list[MarkedNote]:
    corpus = [*written_notes("train"), *labelled_notes(data)]
    patterns, random = Patterns(corpus), Random(0)
    return [*corpus, *cases_with_negation(data), *(patterns.note(random) for _ in range(_N_PATTERNS))]


def examples_of(notes: Iterable[MarkedNote]) -> Iterator[Example]:
    model = load_clinical_model(Settings().clinical)
    for note in notes:
        wording = Wording(Reading(model, note.text), Layout(note.text))
        for mention in note.mentions:
            right = {"normal"} if mention.groups == ["normal"] else set(mention.statuses)
            if mention.groups and right:
                span = Found(mention.begin, mention.end, mention.groups[0])
                yield wording.features(span), [status in right for status in STATUSES]


def fit(examples: list[Example]) -> tuple[list[str], NDArray[np.float32]]:
    """Returns the features that matter most, and a row of weights for each."""
    counts = Counter(name for features, _ in examples for name in set(features))
    names = sorted(name for name, count in counts.items() if count >= _MIN_COUNT)
    columns = {name: column for column, name in enumerate(names)}
    rows = [sorted({columns[name] for name in features if name in columns}) for features, _ in examples]
    starts = np.cumsum([0, *map(len, rows)])
    matrix = csr_matrix((np.ones(starts[-1], np.float32), np.concatenate(rows), starts))
    right = np.array([answers for _, answers in examples], np.float32)
    kept = np.sort(np.argsort(-np.ptp(_descend(matrix, right, 0), axis=1), kind="stable")[:_MAX_FEATURES])
    runs = [_descend(matrix[:, kept], right, seed) for seed in range(_N_RUNS)]
    return [names[column] for column in kept], np.mean(runs, axis=0)


def _descend(matrix: csr_matrix, right: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    """Raises the summed probability of each example's right statuses, by AdaGrad with dropout.

    scikit-learn's logistic regression has no dropout and takes one right answer, and left more errors.
    """
    random = np.random.default_rng(seed)
    weights = np.zeros((matrix.shape[1], len(STATUSES)), np.float32)
    squares = np.full_like(weights, 0.1)
    for _ in range(_PASSES):
        for numbers in np.array_split(random.permutation(len(right)), -(-len(right) // _BATCH)):
            batch = matrix[numbers]
            batch.data *= (random.random(batch.nnz) > _DROPOUT) / (1 - _DROPOUT)
            scores = batch @ weights
            chances = np.exp(scores - scores.max(1, keepdims=True))
            wanted = chances * right[numbers] + 1e-30
            gradient = batch.T @ (chances / chances.sum(1, keepdims=True) - wanted / wanted.sum(1, keepdims=True))
            squares += gradient**2
            weights -= _RATE * gradient / np.sqrt(squares)
    return weights


def save(names: list[str], weights: NDArray[np.float32], path: Path) -> None:
    save_feature_weights(path, names, as_steps(weights, STEP))


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds clinical/")
    save(*fit(list(examples_of(training_notes(arguments.parse_args().data)))), WORDING_MODEL)
