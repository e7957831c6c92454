"""A run's precision and recall on reviewed notes, with intervals."""

from collections.abc import Callable, Hashable, Sequence
from math import sqrt
from typing import NamedTuple

from clinicas.document.annotations import Mention
from clinicas.review.notes import Record, key_of
from clinicas.terminology.hierarchy import concept_keys
from clinicas.xmi.mapping import GROUPS

_CONFIDENCE = 0.95
# What a mention must share with the reviewer's to be right.
_LEVELS: dict[str, Callable[[Mention], Hashable]] = {
    "Span and group": key_of,
    "With status": lambda mention: (key_of(mention), mention.status),
    "With codes": lambda mention: (key_of(mention), frozenset(concept_keys(mention.concepts))),
}
# The run's mentions of one note, and the reviewer's.
Pair = tuple[Sequence[Mention], Sequence[Mention]]


class Estimate(NamedTuple):
    """A proportion with its 95% interval."""

    value: float
    low: float
    high: float
    n_right: int
    n: int


def estimate(counts: Sequence[tuple[int, int]]) -> Estimate | None:
    """Estimates a proportion from each sampled note's number right and total. Returns None if all totals are 0.

    Mistakes cluster in notes, so Wilson's interval is computed on the effective sample size, which comes from the
    variance between notes, and with Student's t for the number of notes.
    """
    from scipy.stats import t

    counts = [(right, total) for right, total in counts if total]
    n_right, n = sum(right for right, _ in counts), sum(total for _, total in counts)
    if not n:
        return None
    value, n_notes = n_right / n, len(counts)
    if n_notes == 1:
        return Estimate(value, 0.0, 1.0, n_right, n)
    variance = n_notes / (n_notes - 1) * sum((right - value * total) ** 2 for right, total in counts) / n**2
    size = min(n, value * (1 - value) / variance) if variance else n
    widening = float(t.ppf((1 + _CONFIDENCE) / 2, n_notes - 1)) ** 2 / size
    middle = (value + widening / 2) / (1 + widening)
    margin = sqrt(widening * value * (1 - value) + widening**2 / 4) / (1 + widening)
    return Estimate(value, max(0.0, middle - margin), min(1.0, middle + margin), n_right, n)


def _row(name: str, pairs: Sequence[Pair], identify: Callable[[Mention], Hashable], group: str = "") -> Record:
    sets = [[{identify(m) for m in side if group in ("", m.group)} for side in pair] for pair in pairs]
    precision = estimate([(len(found & gold), len(found)) for found, gold in sets])
    recall = estimate([(len(found & gold), len(gold)) for found, gold in sets])
    return {"name": name, "precision": precision and precision._asdict(), "recall": recall and recall._asdict()}


def score(pairs: Sequence[Pair]) -> Record:
    """Returns precision and recall at each level of strictness, and for span and group within each group."""
    groups = [_row(group, pairs, key_of, group) for group in GROUPS]
    return {
        "levels": [_row(name, pairs, identify) for name, identify in _LEVELS.items()] if pairs else [],
        "groups": [row for row in groups if row["precision"] or row["recall"]],
    }
