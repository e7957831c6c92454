"""Scores the syntax and role layers on treebanks, given their sentences and tokens."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from operator import attrgetter
from pathlib import Path

from benchmarks.scoring import System, accuracy, f1, system_of
from clinicas import Pipeline
from clinicas.cas.document import Document, Span, Tokens
from clinicas.semantics.roles import find_propositions
from training.corpora import treebanks
from training.corpora.example import Example

_Labelled = tuple[int, int, int, str | None]


@dataclass
class _Pair:
    """A gold document's sentences, where each starts among its tokens, and our reading of it."""

    gold: list[tuple[int, Example]]
    ours: Document


def _annotate(system: System, examples: list[Example]) -> list[_Pair]:
    pairs = []
    for _, group in groupby(examples, attrgetter("document")):
        sentences = list(group)
        words = [word for example in sentences for word in example.words]
        starts = list(accumulate((len(example.words) for example in sentences), initial=0))
        edges = accumulate((len(word) + 1 for word in words), initial=0)
        document = Document(" ".join(words), layers={"sentences", "tokens"})
        tokens = document.tokens = Tokens.over(document.text, [(begin, end - 1) for begin, end in pairwise(edges)])
        document.sentences = [Span(tokens.begins[start], tokens.ends[stop - 1]) for start, stop in pairwise(starts)]
        pairs.append(_Pair(list(zip(starts, sentences, strict=False)), document))
    return [_Pair(pair.gold, ours) for pair, ours in zip(pairs, system([pair.ours for pair in pairs]), strict=True)]


def _column_accuracy(pairs: list[_Pair], column: str) -> float:
    gold = [value for pair in pairs for _, example in pair.gold for value in getattr(example, column)]
    ours = [value for pair in pairs for value in getattr(pair.ours.tokens, column)]
    labelled = [(a, b) for a, b in zip(gold, ours, strict=True) if a]
    return accuracy([a for a, _ in labelled], [b for _, b in labelled])


def _attachment(pairs: list[_Pair]) -> tuple[float, float]:
    """Returns UAS and LAS, over every token with a gold head. Punctuation counts."""
    n_words = n_heads = n_labels = 0
    for pair in pairs:
        tokens = pair.ours.tokens
        for start, example in pair.gold:
            for index, (head, label) in enumerate(zip(example.heads or [], example.deprels or [], strict=True), start):
                if head is not None:
                    is_attached = tokens.heads[index] == (start + head - 1 if head else -1)
                    n_words += 1
                    n_heads += is_attached
                    n_labels += is_attached and tokens.deprels[index] == label
    return n_heads / n_words, n_labels / n_words


def _token_span(number: int, tokens: Tokens, span: Span, label: str | None) -> _Labelled:
    indices = tokens.overlapping(span)
    return number, indices.start, indices.stop, label


def _chunk_f1(pairs: list[_Pair]) -> float:
    gold: list[_Labelled] = []
    ours: list[_Labelled] = []
    for number, pair in enumerate(pairs):
        gold += [(number, s + a, s + b, label) for s, example in pair.gold for a, b, label in example.chunks or []]
        ours += [_token_span(number, pair.ours.tokens, c, c.label) for c in pair.ours.chunks if c.label != "O"]
    return f1(gold, ours)


def _role_scores(pipeline: Pipeline, pairs: list[_Pair]) -> Iterator[tuple[str, float]]:
    gold_roles, our_roles, gold_senses, our_senses, our_predicates = [], [], [], [], []
    for number, pair in enumerate(pairs):
        tokens = pair.ours.tokens
        given = {start + p.predicate: (start, p) for start, example in pair.gold for p in example.propositions}
        for index, (start, gold) in given.items():
            gold_senses.append((number, index, gold.roleset))
            gold_roles += [(index, number, start + a, start + b, label) for a, b, label in gold.arguments]
        for ours in find_propositions(pair.ours, pipeline.settings, list(given)):
            index = tokens.overlapping(ours).start
            our_senses.append((number, index, ours.roleset))
            our_roles += [(index, *_token_span(number, tokens, role, role.label)) for role in ours.roles]
        our_predicates += [(number, tokens.overlapping(ours).start) for ours in pair.ours.propositions]
        pair.ours.scratch.clear()
    yield "ewt_role_span_f1", f1(gold_roles, our_roles)
    yield "ewt_roleset_accuracy", len(set(gold_senses) & set(our_senses)) / len(gold_senses)
    yield "ewt_predicate_f1", f1((sense[:2] for sense in gold_senses), our_predicates)


def treebank_scores(pipeline: Pipeline, data: Path, split: str) -> Iterator[tuple[str, float]]:
    yield from syntax_scores(system := system_of(pipeline), data, split)
    yield from _role_scores(pipeline, _annotate(system, treebanks.read_propbank_ewt(data, split)))


def syntax_scores(system: System, data: Path, split: str) -> Iterator[tuple[str, float]]:
    ewt = _annotate(system, list(treebanks.read_ud_ewt(data, split).values()))
    craft = _annotate(system, treebanks.read_craft(data, split))
    propbank = _annotate(system, treebanks.read_propbank_ewt(data, split))
    yield "ewt_pos", _column_accuracy(ewt, "pos")
    yield "craft_pos", _column_accuracy(craft, "pos")
    yield "ewt_lemmas", _column_accuracy(ewt, "lemmas")
    yield from zip(("craft_uas", "craft_las"), _attachment(craft), strict=True)
    yield "ewt_las", _attachment(ewt)[1]
    yield "ewt_chunk_f1", _chunk_f1(propbank)
    yield "craft_chunk_f1", _chunk_f1(craft)
