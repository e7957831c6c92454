"""Scores shared by the accuracy tasks."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from clinicas import Document, Pipeline

# Ours or a peer's. A peer is far quicker with many documents at once.
System = Callable[[list[Document]], list[Document]]


def system_of(pipeline: Pipeline) -> System:
    return lambda documents: list(map(pipeline, documents))


def f1(gold: Iterable[Hashable], predicted: Iterable[Hashable]) -> float:
    gold_set, predicted_set = set(gold), set(predicted)
    return 2 * len(gold_set & predicted_set) / max(1, len(gold_set) + len(predicted_set))


def accuracy(gold: Sequence[object], predicted: Sequence[object]) -> float:
    return sum(a == b for a, b in zip(gold, predicted, strict=True)) / len(gold)
