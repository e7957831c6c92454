"""Scores mentions and relations on MACCROBAT."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.scoring import f1
from clinicas import load
from clinicas.cas.document import Span
from clinicas.semantics.pairs import ARGUMENT_GROUPS
from clinicas.semantics.relations import related_pairs
from clinicas.stage import Settings
from training.relations import gold_cases, link

# MACCROBAT does not tell these groups apart as cTAKES does.
_FAMILIES = {"finding": "disorder", "lab": "procedure", "device": "procedure"}


def _overlaps(spans: list[tuple[Span, str]], others: list[tuple[Span, str]]) -> list[bool]:
    return [
        any(
            span.begin < other.end and other.begin < span.end and _FAMILIES.get(a, a) == _FAMILIES.get(b, b)
            for other, b in others
        )
        for span, a in spans
    ]


def maccrobat_scores(settings: Settings, data: Path, split: str) -> Iterator[tuple[str, float]]:
    pipeline = replace(load(stages=["dependencies", "entities"]), settings=settings)
    cases = list(gold_cases(pipeline, data, split))
    found, correct = [], []
    for case in cases:
        gold = [(span, group) for span, group in case.spans if group != "severity"]
        ours: list[tuple[Span, str]] = [(mention, mention.group) for mention in case.document.mentions]
        found += _overlaps(gold, ours)
        correct += _overlaps(ours, gold)
    recall, precision = sum(found) / len(found), sum(correct) / len(correct)
    yield "maccrobat_overlap_f1", 2 * precision * recall / (precision + recall)
    pairs = [(n, pair) for n, case in enumerate(cases) for pair in related_pairs(case.document, case.spans, settings)]
    for category in ARGUMENT_GROUPS:
        gold_links = [(n, gold_link) for n, case in enumerate(cases) for gold_link in case.links[category]]
        our_links = [(n, link(pair.first.span, pair.second.span)) for n, pair in pairs if pair.category == category]
        yield f"{category}_f1", f1(gold_links, our_links)
