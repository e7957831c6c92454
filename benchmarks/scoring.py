"""Scores shared by the accuracy tasks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from clinicas import Document, Pipeline, load
from clinicas.config.settings import Settings

Scores = Iterator[tuple[str, float]]
# Ours or a peer's. A peer is far quicker with many documents at once.
System = Callable[[list[Document]], list[Document]]


def system_of(pipeline: Pipeline) -> System:
    return lambda documents: list(map(pipeline, documents))


def ours(settings: Settings, *stages: str) -> Pipeline:
    return replace(load(stages=stages), settings=settings)


def harmonic_mean(gold_found: list[bool], system_right: list[bool]) -> float:
    """Returns F1 where the two sides are judged apart, as they are by overlap."""
    recall, precision = (sum(answers) / max(1, len(answers)) for answers in (gold_found, system_right))
    return 2 * precision * recall / (precision + recall or 1)


def accuracy(gold: Sequence[object], predicted: Sequence[object]) -> float:
    return sum(a == b for a, b in zip(gold, predicted, strict=True)) / len(gold)
