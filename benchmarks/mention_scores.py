"""Scores mentions, negation and relations."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.scoring import f1
from clinicas import load
from clinicas.cas.document import Document, Mention, Span
from clinicas.semantics.pairs import ARGUMENT_GROUPS
from clinicas.semantics.relations import related_pairs
from clinicas.stage import Settings
from training.corpora.files import read_lines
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


def negex_scores(data: Path) -> Iterator[tuple[str, float]]:
    """The kit has no split and is for scoring only. A row whose sentence lacks its phrase is skipped."""
    pipeline = load(stages=["assertion"])
    rows = []
    for line in read_lines(data / "clinical/negex-context-kit/rsAnnotations-1-120-random.txt.xz"):
        _, _, phrase, sentence, negation, temporality = line.split("\t")[:6]
        pattern = r"\s+".join(map(re.escape, phrase.upper().split()))
        if match := re.search(pattern, sentence) or re.search(pattern, sentence, re.IGNORECASE):
            # The kit writes the phrase in capitals, which would give it away.
            text = sentence[: match.start()] + match[0].lower() + sentence[match.end() :]
            mention = Mention(*match.span(), match[0].lower(), "finding")
            pipeline(Document(text, layers={"entities"}, mentions=[mention]))
            rows.append((mention, negation == "Negated", temporality == "Historical"))
    numbered = list(enumerate(rows))
    yield (
        "negex_negation_f1",
        f1((n for n, row in numbered if row[1]), (n for n, row in numbered if row[0].negated)),
    )
    yield (
        "negex_history_f1",
        f1((n for n, row in numbered if row[2]), (n for n, row in numbered if row[0].history)),
    )
