"""Lists the relations that the clinical model or the wording proposes, and measures each for the trees."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from clinicas.document.tokens import Tokens
from clinicas.stages.relations.candidates import READINGS, Candidates, possible_readings
from clinicas.stages.relations.known_pairs import KnownPairs
from clinicas.stages.relations.layout import KINDS, Layout, Place
from clinicas.stages.relations.wording import describe_wording
from clinicas.stages.relations.wording_model import Floats, WordingModel

_LEAST_SUPPORT = 0.04
# From the least to the most likely to be under treatment or in use.
_STATUSES = "family other_person generic allergy negated stopped hypothetical uncertain resolved past planned current"
_STATUS_NUMBERS = {status: number for number, status in enumerate(_STATUSES.split())}
# How the first few measures must bear on the answer: more support never counts against a relation.
TRENDS = (1, 1, 1, 1, 1)


class Proposal(NamedTuple):
    """A relation between two places, which are given by their indexes."""

    category: str
    first: int
    second: int
    # The number of its category and direction, in `READINGS`.
    reading: int
    # Its probability by the clinical model and by the wording, and their mean.
    modelled: float
    worded: float
    support: float
    # The support for all the other relations between the same two.
    other_support: float


def propose(tokens: Tokens, layout: Layout, candidates: Candidates, model: WordingModel) -> list[Proposal]:
    """Returns each relation among the candidates that has some support."""
    if not candidates:
        return []
    pairs, places = list(candidates), layout.places
    worded = model.probabilities(
        [describe_wording(tokens, layout, places[left], places[right]) for left, right in pairs],
        [possible_readings(places[left].argument.group, places[right].argument.group) for left, right in pairs],
    )
    modelled = np.zeros_like(worded)
    for row, chances in enumerate(candidates.values()):
        for reading, chance in chances.items():
            modelled[row, reading] = chance
    support = (modelled + worded) / 2
    rows, readings = cells = np.nonzero(support > _LEAST_SUPPORT)
    scores = np.array([modelled[cells], worded[cells], support[cells], support.sum(1)[rows] - support[cells]])
    proposals = []
    for row, reading, own in zip(rows.tolist(), readings.tolist(), scores.T.tolist(), strict=True):
        category, is_forward = READINGS[reading]
        first, second = pairs[row] if is_forward else pairs[row][::-1]
        proposals.append(Proposal(category, first, second, reading, *own))
    return proposals


def measure(places: list[Place], proposals: list[Proposal], known: KnownPairs) -> Floats:
    """Returns a row of numbers for each proposal: its support, that of its rivals, and how its two ends stand."""
    touching = defaultdict(list)
    for proposal in proposals:
        touching[proposal.first].append(proposal)
        touching[proposal.second].append(proposal)
    rows = []
    for own in proposals:
        first, second = places[own.first], places[own.second]
        by_first = _rivals(places, own, own.first, own.second, touching[own.first])
        by_second = _rivals(places, own, own.second, own.first, touching[own.second])
        rows.append(
            (
                *(own.modelled, own.worded, own.support, own.support - own.other_support, own.support - by_first[0]),
                *(own.other_support, own.reading // 2, own.first < own.second, bool(first.uses & second.uses)),
                *known.counts(own.category, first.name, second.name),
                *by_first,
                *by_second,
                *_standing(first),
                *_standing(second),
                *_distances(places, *sorted((own.first, own.second))),
            )
        )
    return np.array(rows, np.float32)


def _rivals(places: list[Place], own: Proposal, end: int, partner: int, others: list[Proposal]) -> list[float]:
    """Returns the best support for relating one end to something other than its partner.

    That is given for the same relation with a place outside the partner's list, in that list, between the two, and
    usual for this end; and last for any other relation.
    """
    best = [0.0] * 5
    members, uses = places[partner].members, places[end].uses
    for other in others:
        rival, support = other.first + other.second - end, other.support
        if rival == partner:
            continue
        if other.category != own.category or (other.first == end) != (own.first == end):
            best[4] = max(best[4], support)
            continue
        best[rival in members] = max(best[rival in members], support)
        if end < rival < partner or partner < rival < end:
            best[2] = max(best[2], support)
        if places[rival].uses & uses:
            best[3] = max(best[3], support)
    return best


def _standing(place: Place) -> tuple[float, ...]:
    return (
        *(KINDS.index(place.kind), _STATUS_NUMBERS.get(place.status, -1), bool(place.uses), len(place.members)),
        *(place.is_heading, place.line_offset, place.sentence_offset, place.is_bulleted, place.is_set_off),
    )


def _distances(places: list[Place], start: int, stop: int) -> tuple[float, ...]:
    left, right = places[start], places[stop]
    return (
        *(right.symbol - left.symbol, stop - start, right.line - left.line, right.sentence - left.sentence),
        *(right.item - left.item, right.paragraph - left.paragraph, right.section - left.section),
        *(right.n_headings - left.n_headings, right.n_problems - left.n_problems, left.members == right.members),
        *(left.leads, left.zone == "assessment", right.zone == "plan"),
    )
