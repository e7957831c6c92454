"""Puts the happenings of a timeline in order."""

import heapq
from collections import defaultdict
from datetime import date
from math import inf

from clinicas.document.annotations import Happening, Relation
from clinicas.stages.time.events import AFTER, BEFORE
from clinicas.stages.time.values import clock_time, comparable, days_after_note, earliest_date

_UNDATED = {BEFORE: -inf, AFTER: inf}
# About when each part of a day is, for its place among the hours.
_PARTS_OF_DAY = {"TMO": "08:00", "TAF": "15:00", "TEV": "19:00", "TNI": "23:00"}


def _mark_dated(happenings: list[Happening], note: date | None) -> None:
    for happening in happenings:
        happening.sort_date = str(earliest_date(comparable(happening.when)) or "")
    # Without the note's date, "last year" has no place among calendar dates.
    has_calendar = any(happening.sort_date for happening in happenings)
    for happening in happenings:
        is_rough = not has_calendar and _rough_day(happening, note) is not None
        happening.dated = bool(happening.sort_date) or happening.day is not None or is_rough


def _rough_day(happening: Happening, note: date | None) -> float | None:
    day = days_after_note(happening.when, note, is_rough=True)
    # Without the note's date, a calendar date can only be put before or after all relative ones.
    if day is None and (start := earliest_date(comparable(happening.when))):
        return start.toordinal() + (1e7 if happening.relative_to_note == AFTER else -1e7)
    return day


def _hour(happening: Happening) -> str:
    return clock_time(happening.when) or _PARTS_OF_DAY.get((happening.when or "")[-3:], "")


def _in_order(found: dict[int, Happening], links: list[Relation], note: date | None) -> list[int]:
    """By day, with each undated event after those that it is linked to follow, and otherwise as the text has them."""
    days = {key: day for key, happening in found.items() if (day := _rough_day(happening, note)) is not None}
    later: dict[int, list[int]] = defaultdict(list)
    n_earlier = dict.fromkeys(found, 0)
    for link in links:
        first, second = id(link.first), id(link.second)
        is_denied = first in days and second in days and days[first] > days[second]
        if link.category == "BEFORE" and first in found and second in found and not is_denied:
            later[first].append(second)
            n_earlier[second] += 1

    def entry(key: int, floor: float = -inf) -> tuple[float, int, int]:
        return days.get(key, max(floor, _UNDATED.get(found[key].relative_to_note or "", 0))), found[key].begin, key

    ready = sorted(entry(key) for key, count in n_earlier.items() if not count)
    placed: dict[int, float] = {}
    while ready:
        day, _, key = heapq.heappop(ready)
        placed[key] = day
        for other in later[key]:
            n_earlier[other] -= 1
            if not n_earlier[other]:
                heapq.heappush(ready, entry(other, day))
    # Links from XMI may run in a circle.
    placed |= {key: entry(key)[0] for key in found if key not in placed}
    # A day outweighs a chain of links, so an undated event is moved back before any day that it is said to precede.
    for key in reversed(placed):
        if key not in days:
            placed[key] = min([placed[key], *(placed[other] for other in later[key])])
    return sorted(placed, key=placed.__getitem__)


def ordered(found: dict[int, Happening], kept: set[int], links: list[Relation], note: date | None) -> list[Happening]:
    """Returns those that are kept, the dated ones first. `found` has them by the `id` of the event that links name."""
    _mark_dated(list(found.values()), note)
    happenings = [found[key] for key in _in_order(found, links, note) if key in kept]
    return sorted(happenings, key=lambda h: (False, _rough_day(h, note) or 0, _hour(h)) if h.dated else (True, 0, ""))
