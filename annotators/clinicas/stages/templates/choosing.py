"""Settles a field's claims on one value, or says why they give none."""

from collections import Counter
from dataclasses import replace

from clinicas.stages.templates.claims import Claim
from clinicas.stages.templates.counts import RANK_OF_PARTS, summed, whole_of
from clinicas.stages.templates.template import Field
from clinicas.stages.templates.values import is_vaguer

# What a claim is about: its specimen, its place and its group `about`. Each is empty if it is not named.
Subject = tuple[str, str, str]


def choose(field: Field, claims: list[Claim]) -> tuple[str | None, str, list[Claim]]:
    """Returns a field's value, its basis, and the claims behind it. Failing clear claims, likely ones are tried."""
    value, basis, behind = _of_clear(field, claims)
    if basis == "unclear":
        # A count that is said again, less clearly, is most likely the same count.
        counted = {claim.key for claim in claims if claim.is_clear and whole_of(claim)}
        weighty = (claim for claim in claims if claim.is_clear or not (claim.rule.is_hint or claim.key in counted))
        trusted = [replace(claim, is_clear=True) if claim.is_likely else claim for claim in weighty]
        likely, _, evidence = _of_clear(field, trusted)
        if likely:
            return likely, "unconfirmed", evidence
    return value, basis, behind


def _of_clear(field: Field, claims: list[Claim]) -> tuple[str | None, str, list[Claim]]:
    """Only clear claims give a value. It stands if the unclear ones, taken at their word, would not change it."""
    clear = [claim for claim in claims if claim.is_clear]
    if not clear:
        weighty = [claim for claim in claims if not claim.rule.is_hint]
        return None, "unclear" if weighty else "missing", weighty
    value, standing = _corrected(field, clear)
    if value is None:
        return None, "contradictory", standing
    if unclear := [claim for claim in claims if not claim.is_clear]:
        revision = max(claim.revision for claim in clear)
        # A correction that was not understood may take back the very value that it names.
        amended = {claim.value for claim in unclear if claim.revision > revision and not claim.rule.is_derived}
        otherwise, _ = _corrected(field, claims)
        is_overruled = field.choose != "sum" and amended - {value}
        if otherwise is None or not is_vaguer(value, otherwise) or is_overruled:
            return None, "unclear", [*unclear, *standing]
        if amended:
            return value, "unconfirmed", [*unclear, *standing]
    best = _best(standing)[-1]
    # A correction may give another value in words that are too weak to overrule.
    if field.choose == "agree" and any(c.revision > best.revision and c.value != value for c in standing):
        return value, "unconfirmed", standing
    basis = "derived" if _best(standing)[0].rule.is_derived else "stated"
    return value, basis, [claim for claim in standing if field.choose == "sum" or is_vaguer(claim.value, value)]


def _corrected(field: Field, claims: list[Claim]) -> tuple[str | None, list[Claim]]:
    """Returns the value that corrections leave, and the claims that stand.

    A claim after a correction overrules the earlier ones about the same thing. Where it may or may not be about
    the same thing, both readings must give one value.
    """
    standing: list[Claim] = []
    # Those that may have been overruled.
    shaken: list[Claim] = []
    for revision in sorted({claim.revision for claim in claims}):
        new = [claim for claim in claims if claim.revision == revision]
        if overruling := [claim for claim in new if not (claim.is_addition or claim.rule.is_derived)]:
            standing, shaken = _overruled(field, standing + shaken, overruling)
        standing += new
    value = _chosen(field, standing)
    if shaken and _chosen(field, sorted(standing + shaken, key=lambda claim: claim.begin)) != value:
        return None, shaken + standing
    return value, standing


def _overruled(field: Field, earlier: list[Claim], later: list[Claim]) -> tuple[list[Claim], list[Claim]]:
    """Returns the earlier claims that still stand, and those that may."""
    if field.choose not in ("largest", "sum") or not earlier:
        return [], []
    subjects, new_subjects = ({_subject(claim) for claim in claims} for claims in (earlier, later))
    is_general = new_subjects == {("", "", "")}
    if field.choose == "sum" and (is_general or any(claim.rule.rank < RANK_OF_PARTS for claim in later)):
        # A count of at least as many things as before is the new total. A smaller one may be of other things.
        before, now = (summed(claims, whole_of) for claims in (earlier, later))
        if not now or (before is not None and now >= before):
            return [], []
    standing, shaken = [], []
    for claim in earlier:
        own = _subject(claim)
        meant = [new for new in new_subjects if _may_be_same(own, new)]
        # It is surely meant if a later claim names no more than it does, and could be of no other.
        is_sure = any(
            all(word in ("", named) for word, named in zip(new, own, strict=True))
            and sum(_may_be_same(new, other) for other in subjects) == 1
            and (any(new) or field.choose != "sum")
            for new in meant
        )
        if not meant:
            standing.append(claim)
        elif not is_sure:
            shaken.append(claim)
    return standing, shaken


def _may_be_same(first: Subject, second: Subject) -> bool:
    return all(not own or not other or own == other for own, other in zip(first, second, strict=True))


def _subject(claim: Claim) -> Subject:
    return claim.specimen or "", claim.place, claim.about


def _best(claims: list[Claim]) -> list[Claim]:
    rank = min(claim.rule.rank for claim in claims)
    return [claim for claim in claims if claim.rule.rank == rank]


def _chosen(field: Field, claims: list[Claim]) -> str | None:
    if field.choose == "sum":
        total = summed(claims)
        return None if total is None else str(total)
    best = _best(claims)
    values = [claim.value for claim in best]
    if field.choose == "first":
        return values[0]
    if field.choose == "largest":
        said = {(_subject(claim), claim.value) for claim in best if claim.about}
        if len(said) > len({subject for subject, _ in said}):
            return None
        if field.values:
            return max(values, key=list(field.values).index)
        return max(values) if field.read == "text" else max(values, key=float)
    distinct = set(values)
    votes = Counter(max((v for v in distinct if is_vaguer(own, v)), key=lambda v: (len(v), v)) for own in values)
    (winner, count), *rest = votes.most_common()
    return winner if not rest or (field.choose == "vote" and count > rest[0][1]) else None
