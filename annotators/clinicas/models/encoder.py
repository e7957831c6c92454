"""Runs the shared encoder over a note, once, and decodes its heads on demand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinicas.models.decoding import best_bio, best_trees
from clinicas.models.labels import ENTITY_STYLES, MAX_DISTANCE, Labels
from clinicas.models.runtime import open_session
from clinicas.models.tags import LabelledSpan, apply_lemma_rule, spans_from_bio
from clinicas.models.word_features import ROOT, WordFeatures

# A longer sentence is read in equal parts, which keeps time linear in the length of any text.
MAX_WINDOW = 128
_MAX_BATCH_WORDS = 1024
_MAX_PADDING = 1.45
_MIN_BATCH_CELLS = 96
_OUTPUTS = ["vectors", "pos", "lemma_rules", "predicates", "chunks", "arcs"]
_GRAPHS = ("encoder", "deprels", "entities", "roles")
Integers = NDArray[np.int32]
# A predicate's roleset, if it has a known one, and its arguments.
Analysis = tuple[str | None, list[LabelledSpan]]


class Encoder:
    """A trained model, as `training/encoder` exports it."""

    def __init__(self, folder: Path) -> None:
        self.labels = Labels.load(folder)
        self.features = WordFeatures(folder / "vocab.txt")
        self.sessions = {name: open_session(folder / f"{name}.onnx") for name in _GRAPHS}

    def encode(self, words: Sequence[str], sentences: Sequence[range]) -> "Encoding":
        """Encodes one note. `sentences` are ranges of `words`, and together cover them."""
        windows = sorted((window for sentence in sentences for window in _windows(sentence)), key=len)
        return Encoding(self, words, [self._run(words, group) for group in _group(windows)])

    def _run(self, words: Sequence[str], windows: list[range]) -> "_Batch":
        distinct = {ROOT: 0}
        rows = np.fromiter(chain.from_iterable((-1, *window) for window in windows), np.intp)
        numbers = [0 if row < 0 else distinct.setdefault(words[row], len(distinct)) for row in rows.tolist()]
        lengths = np.array([len(window) + 1 for window in windows], np.int32)
        roots = lengths.cumsum(dtype=np.int32) - lengths
        steps = np.arange(lengths[-1], dtype=np.int32)
        cells = (steps < lengths[:, None]).ravel().nonzero()[0].astype(np.int32)
        inputs = {
            "features": self.features.rows(distinct),
            "word_numbers": np.array(numbers, np.int32),
            "positions": cells % len(steps),
            "grid": roots[:, None] + np.minimum(steps, lengths[:, None] - 1),
            "cells": cells,
            "lengths": lengths,
        }
        # They are copied out of ONNX Runtime's arena, which never shrinks after a long note.
        outputs = dict(zip(_OUTPUTS, map(np.array, self.sessions["encoder"].run(_OUTPUTS, inputs)), strict=True))
        heads = best_trees(outputs.pop("arcs"), lengths).ravel()[cells] + roots.repeat(lengths)
        return _Batch(rows, roots, lengths, heads.astype(np.int32), outputs)


def _windows(sentence: range) -> Iterator[range]:
    count = -(-len(sentence) // MAX_WINDOW)
    for part in range(count):
        yield sentence[len(sentence) * part // count : len(sentence) * (part + 1) // count]


def _group(windows: list[range]) -> Iterator[list[range]]:
    """Groups windows, shortest first, so that little of each batch is padding."""
    group: list[range] = []
    n_words = 0
    for window in windows:
        n_words += len(window) + 1
        n_cells = (len(group) + 1) * (len(window) + 1)
        if group and (n_words > _MAX_BATCH_WORDS or n_cells > max(_MIN_BATCH_CELLS, _MAX_PADDING * n_words)):
            yield group
            group, n_words = [], len(window) + 1
        group.append(window)
    if group:
        yield group


@dataclass
class _Batch:
    """Windows laid end to end, each after a row for its root."""

    # The word that each row stands for, or -1 for a root.
    words: NDArray[np.intp]
    roots: Integers
    lengths: Integers
    # The row of each row's head.
    heads: Integers
    outputs: dict[str, NDArray[Any]]


class Encoding:
    """The encoder's reading of one note. Every position is an index into the note's words."""

    def __init__(self, encoder: Encoder, words: Sequence[str], batches: list[_Batch]) -> None:
        self._encoder = encoder
        self._labels = encoder.labels
        self._words = words
        self._batches = batches
        self._entities: list[tuple[LabelledSpan, float]] | None = None

    def _by_word(self, columns: Sequence[NDArray[Any]]) -> list[Any]:
        # The roots all land in one spare place at the end.
        values = np.zeros(len(self._words) + 1, columns[0].dtype if columns else int)
        for batch, column in zip(self._batches, columns, strict=True):
            values[batch.words] = column
        return list(values[:-1].tolist())

    def _choices(self, head: str) -> list[int]:
        return self._by_word([batch.outputs[head] for batch in self._batches])

    def pos(self) -> list[str]:
        return [self._labels.pos[number] for number in self._choices("pos")]

    def lemmas(self) -> list[str]:
        rules = map(self._labels.lemma_rules.__getitem__, self._choices("lemma_rules"))
        return list(map(apply_lemma_rule, self._words, rules))

    def _spans(self, columns: Sequence[NDArray[Any]], tags: list[str]) -> list[LabelledSpan]:
        for batch, scores in zip(self._batches, columns, strict=True):
            scores[batch.roots, 1:] = -np.inf
        best = [best_bio(scores, batch.roots) for batch, scores in zip(self._batches, columns, strict=True)]
        return spans_from_bio([tags[tag] for tag in self._by_word(best)])

    def chunks(self) -> list[LabelledSpan]:
        return self._spans([batch.outputs["chunks"] for batch in self._batches], self._labels.chunks)

    def _entity_scores(self, corpus: str) -> list[NDArray[np.float32]]:
        head, style = self._encoder.sessions["entities"], np.array([ENTITY_STYLES[corpus]], np.int32)
        return [head.run(None, {"vectors": batch.outputs["vectors"], "style": style})[0] for batch in self._batches]

    def entities(self) -> list[tuple[LabelledSpan, float]]:
        """Returns each mention with the lowest probability, among its words, of being in a mention."""
        if self._entities is None:
            columns = self._entity_scores("maccrobat")
            inside = self._by_word([1 - np.exp(scores[:, 0]) for scores in columns])
            spans = self._spans(columns, self._labels.entities)
            self._entities = [(span, min(inside[span[0] : span[1]])) for span in spans]
        return self._entities

    def entity_probabilities(self, corpus: str) -> NDArray[np.float32]:
        """Returns those of each word's tags, as that corpus would mark them."""
        rows = np.zeros((len(self._words) + 1, len(self._labels.entities)), np.float32)
        for batch, scores in zip(self._batches, self._entity_scores(corpus), strict=True):
            rows[batch.words] = np.exp(scores)
        return rows[:-1]

    def dependencies(self) -> tuple[list[int], list[str]]:
        """Returns each word's head, which is -1 for a top word, and its label."""
        root = self._labels.deprels.index("root")
        labels = []
        for batch in self._batches:
            inputs = {"vectors": batch.outputs["vectors"], "heads": batch.heads}
            (scores,) = self._encoder.sessions["deprels"].run(None, inputs)
            scores[:, root] = np.where(batch.words[batch.heads] < 0, np.inf, -np.inf)
            labels.append(scores.argmax(1))
        heads = self._by_word([batch.words[batch.heads] for batch in self._batches])
        return heads, [self._labels.deprels[number] for number in self._by_word(labels)]

    def predicates(self) -> list[int]:
        return [word for word, is_predicate in enumerate(self._choices("predicates")) if is_predicate]

    def rolesets(self, word: int, lemma: str) -> list[int]:
        """Lists the rolesets known for a word, the most frequent first."""
        senses = self._labels.senses
        return senses.get(lemma) or senses.get(self._words[word].lower(), [])

    def roles(self, candidates: dict[int, list[int]]) -> dict[int, Analysis]:
        """For each predicate, picks one of its candidate rolesets, if it has any, and finds its arguments."""
        is_predicate = np.zeros(len(self._words) + 1, bool)
        is_predicate[list(candidates)] = True
        found: dict[int, Analysis] = {}
        for batch in self._batches:
            if len(rows := is_predicate[batch.words].nonzero()[0].astype(np.int32)):
                found.update(self._batch_roles(batch, rows, candidates))
        return dict(sorted(found.items()))

    def _batch_roles(
        self, batch: _Batch, rows: Integers, candidates: dict[int, list[int]]
    ) -> Iterator[tuple[int, Analysis]]:
        predicates = batch.words[rows].tolist()
        windows = np.searchsorted(batch.roots, rows) - 1
        firsts, lengths = batch.roots[windows] + 1, batch.lengths[windows] - 1
        steps = np.arange(lengths.max(), dtype=np.int32)[:, None]
        words = firsts + np.minimum(steps, lengths - 1)
        choices = [candidates[predicate] or [0] for predicate in predicates]
        width = max(map(len, choices))
        choices = [row + row[:1] * (width - len(row)) for row in choices]
        inputs = {
            "vectors": batch.outputs["vectors"],
            "predicates": rows,
            "lengths": lengths,
            "words": words,
            "distances": (words - rows).clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE,
            "candidates": np.array(choices, np.int32),
        }
        scores, senses = self._encoder.sessions["roles"].run(["roles", "senses"], inputs)
        # No argument covers its own predicate.
        scores[rows - firsts, np.arange(len(rows)), 1:] = -np.inf
        starts = lengths.cumsum() - lengths
        numbers = best_bio(scores.transpose(1, 0, 2)[(steps < lengths).T], starts).tolist()
        tags = list(map(self._labels.roles.__getitem__, numbers))
        extents = zip(starts.tolist(), lengths.tolist(), batch.words[firsts].tolist(), strict=True)
        chosen = [row[sense] for row, sense in zip(choices, senses.tolist(), strict=True)]
        for predicate, number, (start, length, shift) in zip(predicates, chosen, extents, strict=True):
            roleset = self._labels.rolesets[number] if candidates[predicate] else None
            spans = spans_from_bio(tags[start : start + length])
            yield predicate, (roleset, [(first + shift, stop + shift, label) for first, stop, label in spans])
