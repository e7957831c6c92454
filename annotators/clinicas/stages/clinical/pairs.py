"""Lists the pairs of spans that the clinical model may link, and describes how each pair lies in the note."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinicas.models.tags import LabelledSpan
from clinicas.stages.clinical.inputs import GAP_BEFORE
from clinicas.stages.clinical.labels import LINKS, OWNERS, RELATIONS, SPAN_LABELS, family

_MAX_SPANS_APART = 48
_MAX_RIVALS = 6
_DISTANCES = np.array([1, 2, 3, 5, 8, 12, 20, 35, 60, 100])
_FIRST_LINE_BREAK, _BLANK_LINE = 5, 6
_SIZES = (2 * _MAX_RIVALS + 2, 2 * len(_DISTANCES) + 2, 4, 2, 3, 4, 7, 2)
*_OFFSETS, N_PAIR_ROWS = accumulate(_SIZES, initial=0)
_FAMILIES = np.array([[*map(family, SPAN_LABELS)].index(family(label)) for label in SPAN_LABELS])
_SECTION = SPAN_LABELS.index("section")


def _possible_links() -> NDArray[np.bool_]:
    """Returns whether each link can join each pair of labels."""
    possible = np.zeros((len(SPAN_LABELS), len(SPAN_LABELS), len(LINKS)), bool)
    ends = [("owner", (kind,), owners) for kind, owners in OWNERS.items()]
    for link, firsts, seconds in [*ends, *((link, *pair) for link, pair in RELATIONS.items())]:
        rows, columns = ([SPAN_LABELS.index(label) for label in labels] for labels in (firsts, seconds))
        possible[np.ix_(rows, columns, [LINKS.index(link)])] = True
    return possible


_POSSIBLE = _possible_links()
_CAN_LINK = np.asarray(_POSSIBLE.any(-1))


class Pairs(NamedTuple):
    # Indexes into the spans. The first is the detail, or the relation's first mention.
    firsts: NDArray[np.int32]
    seconds: NDArray[np.int32]
    features: NDArray[np.int32]
    # For each pair, whether each of `LINKS` could hold.
    possible: NDArray[np.bool_]


def find_pairs(
    spans: Sequence[LabelledSpan],
    words: Sequence[str],
    context: NDArray[np.int32],
    wanted: Collection[str] = SPAN_LABELS,
) -> Pairs:
    """Pairs each span with the nearby ones that it could be linked to.

    Args:
        spans: Mentions, details and headings in text order, as ranges of `words`.
        words: The note's words.
        context: Their description, from `describe_words`.
        wanted: The labels that the first span of a pair may have.
    """
    starts, stops = (np.array([span[edge] for span in spans], np.intp) for edge in (0, 1))
    labels = np.array([SPAN_LABELS.index(span[2]) for span in spans], np.intp)
    steps = np.r_[-_MAX_SPANS_APART:0, 1 : _MAX_SPANS_APART + 1]
    chosen = np.array([number for number, span in enumerate(spans) if span[2] in wanted], np.intp)
    firsts, seconds = chosen.repeat(len(steps)), (chosen[:, None] + steps).ravel()
    is_kept = (seconds >= 0) & (seconds < len(spans))
    is_kept &= _CAN_LINK[labels[firsts], labels.take(seconds, mode="clip")] if len(spans) else False
    firsts, seconds = firsts[is_kept], seconds[is_kept]

    families = _FAMILIES[labels]
    seen = np.zeros((len(spans) + 1, len(SPAN_LABELS)), np.int32)
    seen[np.arange(1, len(spans) + 1), families] = 1
    seen = seen.cumsum(0, dtype=np.int32)

    def n_between(kinds: NDArray[np.intp] | int) -> NDArray[np.int32]:
        return np.asarray(seen[np.maximum(firsts, seconds), kinds] - seen[np.minimum(firsts, seconds) + 1, kinds])

    is_kept = n_between(families[seconds]) <= _MAX_RIVALS
    firsts, seconds = firsts[is_kept], seconds[is_kept]
    left_ends, right_starts = stops[np.minimum(firsts, seconds)], starts[np.maximum(firsts, seconds)]

    def n_in_gap(is_counted: NDArray[np.bool_], reach: int) -> NDArray[np.int32]:
        totals = np.concatenate([[0], is_counted.cumsum()])
        return np.asarray(totals[right_starts + reach] - totals[left_ends]).clip(min=0)

    is_forward = seconds > firsts
    n_rivals = n_between(families[seconds])
    columns = [
        2 * n_rivals + is_forward,
        2 * _DISTANCES.searchsorted(right_starts - left_ends, "right") + is_forward,
        n_in_gap(context[:, GAP_BEFORE] >= _FIRST_LINE_BREAK, 1).clip(max=3),
        n_in_gap(context[:, GAP_BEFORE] == _BLANK_LINE, 1).clip(max=1),
        n_in_gap(np.array([word in (".", ";") for word in words], bool), 0).clip(max=2),
        n_between(families[firsts]).clip(max=3),
        # In "AST/ALT 52/87", a value's test has as many tests after it as the value has values.
        (n_rivals - _n_following(labels)[firsts]).clip(-3, 3) + 3,
        n_between(_SECTION).clip(max=1),
    ]
    features = (np.stack(columns, 1) + _OFFSETS).astype(np.int32)
    possible = _POSSIBLE[labels[firsts], labels[seconds]]
    return Pairs(firsts.astype(np.int32), seconds.astype(np.int32), features, possible)


def _n_following(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Counts, for each span, the spans of its label that follow it directly."""
    run_ends = np.flatnonzero(np.diff(labels, append=-1))
    places = np.arange(len(labels))
    return run_ends[run_ends.searchsorted(places)] - places
