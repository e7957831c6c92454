"""Runs the clinical model over a note, once, and answers each stage's questions from that pass."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Evidence, Span
from clinicas.errors import ResourceError
from clinicas.models.runtime import open_session
from clinicas.models.tags import LabelledSpan
from clinicas.models.word_features import ROOT, WordFeatures
from clinicas.stages.clinical import inputs
from clinicas.stages.clinical.labels import LINKS, SPAN_LABELS, family
from clinicas.stages.clinical.lexicon import Lexicon, sense_key
from clinicas.stages.clinical.pairs import find_pairs

FORMAT_VERSION = 1
# Attention sees at most this many words, and a short note is padded to `SHORTEST_ROW`.
WINDOW, SHORTEST_ROW = 96, 32
# A longer note is read in blocks, which bounds the memory. Each block also sees a margin of its neighbours.
_BLOCK, _MARGIN = 880, 39
_SPANS_AT_ONCE, _SPAN_MARGIN = 1500, 60
_LEAST_LINK = 0.1
# The labels that vote as one, and for each label, the first of its family.
_PROBLEMS = [number for number, label in enumerate(SPAN_LABELS) if family(label) == "problem"]
_FAMILIES = np.array([_PROBLEMS[0] if number in _PROBLEMS else number for number in range(len(SPAN_LABELS))])
Floats = NDArray[np.float32]


class Found(NamedTuple):
    """A mention, detail or heading, with the model's probability that it is one. Offsets are the note's."""

    begin: int
    end: int
    label: str
    probability: float = 1.0


class Link(NamedTuple):
    """One of `LINKS`, between two spans that are given by their indexes."""

    name: str
    first: int
    second: int
    probability: float


class ClinicalModel:
    """A folder that `training/clinical` wrote."""

    def __init__(self, folder: Path) -> None:
        inventory = json.loads((folder / "model.json").read_bytes())
        if inventory["format"] != FORMAT_VERSION:
            raise ResourceError(f"the model in {folder} has format {inventory['format']}; upgrade clinicas to use it")
        self.lexicon = Lexicon(folder)
        self.sense_numbers = {name: number for number, name in enumerate(inventory["sense_names"])}
        self.word_features = WordFeatures(folder / "vocab.txt")
        self.session = cache(lambda graph: open_session(folder / f"{graph}.onnx"))

    def encode(self, words: list[str], context: NDArray[np.int32]) -> tuple[Floats, Floats]:
        """Returns each word's vector, and the probabilities of its tags."""
        n_windows = -(-(len(words) + 2) // WINDOW)
        window = max(SHORTEST_ROW, -(-(len(words) + 2) // n_windows))
        n_after = n_windows * window - len(words) - 1
        distinct = {ROOT: 0}
        numbers = [0, *(distinct.setdefault(word, len(distinct)) for word in words), *[0] * n_after]
        given = {
            "features": self.word_features.rows(distinct),
            "word_numbers": np.array(numbers, np.int32),
            "positions": np.tile(np.arange(window, dtype=np.int32), (n_windows, 1)),
            "context": np.pad(context, ((1, n_after), (0, 0))),
        }
        vectors, tags = self.session("words").run(["vectors", "tags"], given)
        return vectors[1:-n_after], tags[1:-n_after]


class Reading:
    """The clinical model's reading of one note."""

    def __init__(self, model: ClinicalModel, text: str) -> None:
        self.model, self.text = model, text
        self.words = inputs.split_words(text)
        self._context = inputs.describe_words(text, self.words)
        vectors, tags = [], []
        for start in range(0, max(1, len(self.words)), _BLOCK):
            seen = slice(max(0, start - _MARGIN), start + _BLOCK + _MARGIN)
            own = slice(start - seen.start, start - seen.start + _BLOCK)
            block_vectors, block_tags = model.encode(self.words.words[seen], self._context[seen])
            vectors.append(block_vectors[own].copy())
            tags.append(block_tags[own].copy())
        self.vectors: Floats = np.concatenate(vectors)
        # For each word, the probability of each of `TAGS`.
        self.tags: Floats = np.concatenate(tags)

    @cached_property
    def spans(self) -> list[Found]:
        """The mentions, details and headings, in text order."""
        begins, ends = self.words.begins, self.words.ends
        return [
            Found(begins[start], ends[stop - 1], label, chance)
            for start, stop, label, chance in decode_spans(self.tags)
        ]

    def word_range(self, span: Span | Found) -> range:
        """Returns the words that a span touches or, if it covers only blanks, the next word."""
        start = min(bisect_right(self.words.ends, span.begin), len(self.words) - 1)
        return range(start, max(bisect_left(self.words.begins, span.end), start + 1))

    def label_probabilities(self, span: Span | Found) -> dict[str, float]:
        """Returns, for each label, the mean probability that the span's words have it."""
        words = self.word_range(span)
        tags = self.tags[words.start : words.stop].mean(0)
        return dict(zip(SPAN_LABELS, (tags[1::2] + tags[2::2]).tolist(), strict=True))

    def status_probabilities(self, mentions: Sequence[Found], evidence: Sequence[Sequence[Evidence]]) -> Floats:
        """Returns a row for each mention, in the order of `STATUSES`. `evidence` is what the rules found for each."""
        return self._run_mentions("statuses", mentions, list(map(inputs.describe_rules, evidence)))

    def full_names(self, mentions: Sequence[Found]) -> list[tuple[str | None, float]]:
        """Returns what each mention stands for, if it is a known abbreviation, and the probability of that."""
        choices = [self.model.lexicon.senses.get(sense_key(self.text[m.begin : m.end], m.label), []) for m in mentions]
        names = [(options[0] if options else None, 1.0) for options in choices]
        if unclear := [number for number, options in enumerate(choices) if len(options) > 1]:
            no_rules = [inputs.describe_rules(())] * len(unclear)
            rows = self._run_mentions("senses", [mentions[number] for number in unclear], no_rules)
            for number, scores in zip(unclear, rows, strict=True):
                scores = scores[[self.model.sense_numbers[name] for name in choices[number]]]
                names[number] = (
                    choices[number][scores.argmax()],
                    min(0.999, float(1 / np.exp(scores - scores.max()).sum())),
                )
        return names

    def links(self, spans: Sequence[Found], labels: Collection[str] = SPAN_LABELS) -> list[Link]:
        """Scores the links among spans that are in text order, and returns those that are not very unlikely.

        Only the links that start at a span with one of the `labels` are scored.
        """
        found = []
        for start in range(0, len(spans), _SPANS_AT_ONCE):
            offset = max(0, start - _SPAN_MARGIN)
            links = self._links_among(spans[offset : start + _SPANS_AT_ONCE + _SPAN_MARGIN], labels)
            found += [
                Link(name, first + offset, second + offset, probability)
                for name, first, second, probability in links
                if start <= first + offset < start + _SPANS_AT_ONCE
            ]
        return found

    def _links_among(self, spans: Sequence[Found], labels: Collection[str]) -> list[Link]:
        ranges = list(map(self.word_range, spans))
        seen = slice(ranges[0].start, max(words.stop for words in ranges))
        labelled: list[LabelledSpan] = [
            (words.start - seen.start, words.stop - seen.start, span.label)
            for words, span in zip(ranges, spans, strict=True)
        ]
        pairs = find_pairs(labelled, self.words.words[seen], self._context[seen], labels)
        if not len(pairs.firsts):
            return []
        given = self._span_inputs(spans, ranges) | {"firsts": pairs.firsts, "seconds": pairs.seconds}
        (probabilities,) = self.model.session("links").run(None, given | {"features": pairs.features})
        rows, columns = ((probabilities > _LEAST_LINK) & pairs.possible).nonzero()
        names = [LINKS[column] for column in columns]
        ends = pairs.firsts[rows].tolist(), pairs.seconds[rows].tolist()
        return list(map(Link, names, *ends, probabilities[rows, columns].tolist()))

    def _span_inputs(
        self, spans: Sequence[Found], ranges: Iterable[range] = ()
    ) -> dict[str, NDArray[np.float32 | np.int32]]:
        edges = [(words.start, words.stop - 1) for words in ranges or map(self.word_range, spans)]
        labels = np.array([SPAN_LABELS.index(span.label) for span in spans], np.int32)
        return {"edges": self.vectors[np.array(edges)].reshape(len(spans), -1), "labels": labels}

    def _run_mentions(self, output: str, mentions: Sequence[Found], rules: list[list[float]]) -> Floats:
        parts = (slice(start, start + _SPANS_AT_ONCE) for start in range(0, len(mentions), _SPANS_AT_ONCE))
        given = (self._span_inputs(mentions[part]) | {"rules": np.array(rules[part], np.float32)} for part in parts)
        return np.concatenate([self.model.session("mentions").run([output], part)[0] for part in given])


def decode_spans(tags: Floats) -> list[tuple[int, int, str, float]]:
    """Returns the start, stop, label and probability of each span, given each word's probabilities of `TAGS`.

    Labels of one family vote together, so a problem is found even if the model cannot tell a disorder from a finding.
    """
    opens, continues = _by_family(tags[:, 1::2]), _by_family(tags[:, 2::2])
    totals = opens + continues
    families, rows = totals.argmax(1), np.arange(len(tags))
    best = totals[rows, families]
    families[best <= tags[:, 0]] = -1
    is_edge = (np.diff(families, prepend=-2) != 0) | (opens[rows, families] > continues[rows, families])
    starts = np.flatnonzero(is_edge | (families < 0))
    if not len(starts):
        return []
    stops = np.append(starts[1:], len(tags))
    votes = np.add.reduceat(tags[:, 1::2] + tags[:, 2::2], starts) * (families[starts, None] == _FAMILIES)
    probabilities = np.add.reduceat(best, starts) / (stops - starts)
    is_span = families[starts] >= 0
    labels = [SPAN_LABELS[label] for label in votes[is_span].argmax(1)]
    columns = starts[is_span].tolist(), stops[is_span].tolist(), labels, probabilities[is_span].tolist()
    return list(zip(*columns, strict=True))


def _by_family(probabilities: Floats) -> Floats:
    summed = probabilities.copy()
    summed[:, _PROBLEMS] = 0
    summed[:, _PROBLEMS[0]] = probabilities[:, _PROBLEMS].sum(1)
    return summed


@cache
def load_clinical_model(folder: Path) -> ClinicalModel:
    return ClinicalModel(folder)


def read_note(document: Document, settings: Settings) -> Reading:
    """Returns the model's reading of the note. It depends on the text alone, so the stages of a call share it."""
    if "clinical" not in document.scratch:
        document.scratch["clinical"] = Reading(load_clinical_model(settings.clinical), document.text)
    reading: Reading = document.scratch["clinical"]
    return reading
