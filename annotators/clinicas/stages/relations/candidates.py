"""Chooses the pairs of mentions that are worth weighing for a relation."""

from collections.abc import Iterator, Mapping
from functools import cache

from clinicas.stages.relations.layout import PROBLEM, TREATMENTS, Place
from clinicas.stages.relations.learned import Key
from clinicas.stages.relations.statements import GROUPS, readings_of

# Each category, and whether its first mention is the left one. The shipped weights are in this order.
READINGS = [(category, is_forward) for category in GROUPS for is_forward in (True, False)]
_NUMBERS = {reading: number for number, reading in enumerate(READINGS)}
MAX_PLACES_APART = 15
_MAX_LISTED = 6
_SURE_ACROSS_PARAGRAPHS = 0.5

# For the indexes of a left and a right place, the clinical model's probability of each reading, by its number.
Candidates = dict[tuple[int, int], dict[int, float]]


@cache
def possible_readings(left: str, right: str) -> tuple[bool, ...]:
    """Returns whether each of `READINGS` can hold between mentions of these two groups."""
    possible = readings_of(left, right, GROUPS)
    return tuple(reading in possible for reading in READINGS)


def can_pair(left: Place, right: Place) -> bool:
    """Tells whether two places are apart, and of groups that some relation joins."""
    return left.symbol < right.symbol and any(possible_readings(left.argument.group, right.argument.group))


def find_candidates(places: list[Place], chances: Mapping[Key, float]) -> Candidates:
    """Returns the pairs to which the clinical model gives a chance, and those that stand as related ones often do."""
    found: Candidates = {
        pair: {} for pair in (*_neighbours(places), *_usual(places), *_problems_after_treatments(places))
    }
    indexes = {place.number: index for index, place in enumerate(places)}
    for (category, first, second), chance in chances.items():
        if category in GROUPS and first in indexes and second in indexes:
            left, right = sorted((indexes[first], indexes[second]))
            if chance > _SURE_ACROSS_PARAGRAPHS or _share_block(places[left], places[right]):
                found.setdefault((left, right), {})[_NUMBERS[category, first < second]] = chance
    return {pair: own for pair, own in found.items() if can_pair(places[pair[0]], places[pair[1]])}


def _share_block(left: Place, right: Place) -> bool:
    """Only an impression reaches across a blank line, to its plan."""
    is_planned = left.zone == "assessment" and right.zone == "plan" and right.section == left.section + 1
    return is_planned or left.paragraph == right.paragraph


def _neighbours(places: list[Place]) -> Iterator[tuple[int, int]]:
    """Pairs each place with the members of the list before its own, within a sentence, if one is a problem."""
    for right, place in enumerate(places):
        before = place.members.start - 1
        is_near = before >= 0 and places[before].sentence == place.sentence and right - before <= _MAX_LISTED
        if is_near and PROBLEM in (places[before].kind, place.kind):
            yield from ((left, right) for left in places[before].members[-_MAX_LISTED:])


def _problems_after_treatments(places: list[Place]) -> Iterator[tuple[int, int]]:
    """Pairs each problem with the last treatment before it, which it may be a risk or a result of."""
    last = None
    for index, place in enumerate(places):
        if place.kind in TREATMENTS:
            last = index
        elif place.kind == PROBLEM and last is not None and index - last <= _MAX_LISTED:
            treatment = places[last]
            if (
                place.sentence - treatment.sentence <= 1
                and place.item == treatment.item
                and _share_block(treatment, place)
            ):
                yield last, index


def _usual(places: list[Place]) -> Iterator[tuple[int, int]]:
    """Pairs each problem with the treatments near it that are usual for it."""
    for index, problem in enumerate(places):
        if problem.kind == PROBLEM and problem.uses:
            start = max(0, index - MAX_PLACES_APART)
            for other, place in enumerate(places[start : index + MAX_PLACES_APART + 1], start):
                if place.uses & problem.uses and place.kind in TREATMENTS:
                    left, right = sorted((index, other))
                    if _share_block(places[left], places[right]):
                        yield left, right
