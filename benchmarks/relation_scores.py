"""Scores relations between MACCROBAT's gold mentions."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.scoring import f1
from clinicas import load
from clinicas.semantics.pairs import ARGUMENT_GROUPS
from clinicas.semantics.relations import related_pairs
from clinicas.stage import Settings
from training.relations import gold_cases, link


def relation_scores(settings: Settings, data: Path, split: str, _: object) -> Iterator[tuple[str, float]]:
    pipeline = replace(load(stages=["dependencies"]), settings=settings)
    cases = list(gold_cases(pipeline, data, split))
    pairs = [(n, pair) for n, case in enumerate(cases) for pair in related_pairs(case.document, case.spans, settings)]
    for category in ARGUMENT_GROUPS:
        gold_links = [(n, gold_link) for n, case in enumerate(cases) for gold_link in case.links[category]]
        our_links = [(n, link(pair.first.span, pair.second.span)) for n, pair in pairs if pair.category == category]
        yield f"{category}_f1", f1(gold_links, our_links)
