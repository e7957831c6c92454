"""Adds up counts such as "2 of 15 lymph nodes", which a report gives by specimen and then repeats."""

from collections.abc import Callable
from itertools import groupby, pairwise

from clinicas.stages.templates.claims import Claim

# A rule of a lower rank finds totals, and one of a higher rank is a last resort.
RANK_OF_PARTS = 2
Number = Callable[[Claim], int]


def whole_of(claim: Claim) -> int:
    """Returns the 15 of "2 of 15", or 0 for a count that has no whole."""
    return int(claim.key[1] or 0)


def has_only_parts(claims: list[Claim]) -> bool:
    """Whether a sum must be added up, as no clear claim states it."""
    return min((claim.rule.rank for claim in claims if claim.is_clear), default=None) == RANK_OF_PARTS


def _value_of(claim: Claim) -> int:
    return int(claim.value)


def summed(claims: list[Claim], number: Number = _value_of) -> int | None:
    """Returns the sum of the claims' values, or of another `number` of each. None if they do not fit together."""
    counts: list[Claim] = []
    additions: list[Claim] = []
    first = min(claim.revision for claim in claims)
    for claim in claims:
        (additions if claim.is_addition and claim.revision > first else counts).append(claim)
    rank = min(claim.rule.rank for claim in counts)
    total = _total([claim for claim in counts if claim.rule.rank <= max(rank, RANK_OF_PARTS)], number)
    if total is not None and not all(_fits(claim, total, counts, number) for claim in counts if not whole_of(claim)):
        return None
    # A new total beside the additions takes them in.
    revision = max(claim.revision for claim in counts)
    later = {claim.key: number(claim) for claim in additions if claim.revision > revision}
    return None if total is None else total + sum(later.values())


def _fits(lone: Claim, total: int, counts: list[Claim], number: Number) -> bool:
    """Whether a part without a whole, as in "2 nodes are positive", only repeats what was counted."""
    counted = [claim for claim in counts if whole_of(claim)]
    if not counted or not number(lone):
        return number(lone) <= total
    has_total = any(claim.rule.rank < RANK_OF_PARTS for claim in counted)
    if not has_total:
        if lone.is_addition:
            return False
        counted = [claim for claim in counted if lone.place in ("", claim.place)]
        counted = [claim for claim in counted if not claim.specimen or lone.specimen in (None, claim.specimen)]
        total = sum(map(number, counted))
    # A doubt only says that there is at least one.
    return number(lone) <= total if has_total or lone.rule.is_doubt else number(lone) in (total, *map(number, counted))


def _do_overlap(counted: list[Claim], parts: list[Claim], number: Number) -> bool:
    """Whether it cannot be told which counts are of the same things."""
    # "All 15 are negative" and "1 of 15" are of the same nodes.
    answers = {(claim.specimen, claim.place, whole_of(claim), number(claim)) for claim in parts}
    if len(answers) > len({answer[:3] for answer in answers}):
        return True
    # "4 of 12, of which 1 of 4" counts some of the same again.
    if any(_is_among(later, earlier) for earlier, later in pairwise(parts)):
        return True
    # One sentence seldom says a count twice in the same form, so these may be two.
    return any(_is_twin(later, earlier) for earlier, later in pairwise(counted))


def _total(claims: list[Claim], number: Number) -> int | None:
    counted = [claim for claim in claims if whole_of(claim)]
    parts = _parts(counted)
    if _do_overlap(counted, parts, number):
        return None
    totals = [claim for claim in claims if claim.rule.rank != RANK_OF_PARTS]
    if totals:
        total = max(totals, key=lambda claim: (whole_of(claim), number(claim)))
        # A stated total stands, unless it turns out to be that of one specimen among several.
        is_labelled = any(claim.specimen and claim.key == total.key for claim in counted)
        if not (is_labelled and len({claim.specimen for claim in parts} - {None}) > 1):
            is_alone = all(number(claim) == number(total) for claim in totals)
            fits = all(number(claim) <= number(total) for claim in claims)
            return number(total) if fits and (is_alone or _is_sum(total, parts)) else None
    if not parts:
        return None
    largest = max(parts, key=whole_of)
    sections = [_parts(list(own)) for _, own in groupby(counted, key=lambda claim: claim.section)]
    is_one_specimen = largest.specimen and sum(claim.specimen == largest.specimen for claim in parts) == 1
    if any(largest not in section and _is_sum(largest, section) for section in sections):
        return number(largest)
    if not is_one_specimen and _is_sum(largest, parts):
        return number(largest)
    # Equal to the sum of the others, it may be their total, or one more count.
    is_total = len(parts) > 2 and 0 < 2 * int(largest.key[0] or 0) == sum(int(claim.key[0] or 0) for claim in parts)
    if _are_rivals(sections) or (is_total and not largest.place and not largest.specimen):
        return None
    return sum(map(number, parts))


def _is_among(later: Claim, earlier: Claim) -> bool:
    return later.sentence == earlier.sentence and later.place == earlier.place and later.key[1] == earlier.key[0]


def _is_twin(later: Claim, earlier: Claim) -> bool:
    is_alike = all(getattr(later, name) == getattr(earlier, name) for name in ("sentence", "place", "key", "rule"))
    # A rule that does not account for its clause may well match one count twice.
    return is_alike and bool(later.rule.knows) and (later.is_joined or earlier.end < later.begin)


def _is_sum(total: Claim, parts: list[Claim]) -> bool:
    others = [claim for claim in parts if claim.key != total.key]
    return len(others) > 1 and sum(map(whole_of, others)) == whole_of(total)


def _parts(claims: list[Claim]) -> list[Claim]:
    """Leaves out the statements that repeat another."""
    labelled = {claim.key for claim in claims if claim.specimen}
    parts: dict[tuple[str | None, str, tuple[str, ...]], Claim] = {}
    specimens: set[str | None] = set()
    seen: dict[tuple[str, ...], list[Claim]] = {}
    for claim in (claim for claim in claims if claim.specimen or claim.key not in labelled):
        earlier = seen.setdefault(claim.key, [])
        # Another section may have another name for the same place.
        is_elsewhere = claim.place and all(
            other.place not in ("", claim.place) and other.section == claim.section for other in earlier
        )
        # A summary that follows the last specimen seems to stand under it.
        if not earlier or is_elsewhere or claim.specimen not in specimens:
            parts[claim.specimen, claim.place, claim.key] = claim
            specimens.add(claim.specimen)
            earlier.append(claim)
    return list(parts.values())


def _are_rivals(sections: list[list[Claim]]) -> bool:
    """Whether no section has all of the counts, though they are not of different specimens."""
    sizes = [{whole_of(claim) for claim in section} for section in sections]
    if set().union(*sizes) in sizes:
        return False
    specimens = [specimen for section in sections for specimen in {claim.specimen for claim in section}]
    return None in specimens or len(specimens) > len(set(specimens))
