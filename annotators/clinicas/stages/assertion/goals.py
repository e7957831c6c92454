"""Tells a result from the goal that stands before it, as in "A1c goal <7, A1c today 8.4"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from clinicas.document.annotations import Evidence, Mention

_NOW = r"(?:today(?:'s)?|now|current(?:ly)?|last|latest|most recent(?:ly)?|this (?:am|morning))\b"
_AFTER_GOAL = re.compile(
    rf"(?i)\b(?:goal|target)\b[^\n;,]{{0,30}}\d[^\n;,]{{0,12}}(?:[,;(]| but) ?(?:but |his |her )?(?P<now>{_NOW} )?\Z"
)
# A goal has a comparator or a range, and a result has neither.
_RESULT = re.compile(
    rf"(?i)(?P<now> {_NOW})?(?: is| was| of| at|:)? (?P<words>\d[\d./]*+)(?! ?(?:-|–|to) ?\d)(?P<then>%? {_NOW})?"
)
_REACH = 80


def results_after_goals(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[int, Evidence]]:
    """Yields the number of each test that follows a goal and has a result of its own, with that result.

    The mentions are in text order. In "goal K 4, Mg 2" both are goals, so the test must be the same or have a time.
    """
    for number, (before, test) in enumerate(pairwise(mentions), 1):
        if test.group == before.group == "lab" and (result := _RESULT.match(text, test.end)):
            goal = _AFTER_GOAL.search(text, max(0, test.begin - _REACH), test.begin)
            if goal and (before.text.lower() == test.text.lower() or goal["now"] or result["now"] or result["then"]):
                yield number, Evidence(*result.span("words"), result["words"], "not-conditional", "cue")
