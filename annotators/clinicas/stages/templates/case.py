"""Settles all of a template's fields, deriving some from others and checking them against each other."""

import re
from contextlib import suppress
from dataclasses import replace

from clinicas.document import Document
from clinicas.document.annotations import Evidence, Finding
from clinicas.stages.templates.choosing import choose
from clinicas.stages.templates.claims import Claim, Claims
from clinicas.stages.templates.counts import has_only_parts
from clinicas.stages.templates.template import Field, Template
from clinicas.stages.templates.values import is_same_code

MAX_EVIDENCE = 10
# The bases of a field that the report speaks of, but that has no value.
UNSETTLED = ("unclear", "contradictory")


def settle_case(document: Document, template: Template, claims: Claims) -> dict[str, Finding]:
    """Returns the finding that some claims give each column, without its prefix."""
    stated, revisions = {}, {}
    for field in template.fields:
        value, basis, behind = choose(field, claims.get(field.column, []))
        stated[field.column] = Finding(value, basis, evidence_of(document, behind))
        revisions[field.column] = max((claim.revision for claim in behind), default=0)
    for field in template.fields:
        own, limit = stated[field.column], stated.get(field.at_most or "", Finding())
        if own.value and limit.value and limit.value.isdecimal() and int(own.value) > int(limit.value):
            stated[field.column] = Finding(None, "contradictory", own.evidence + limit.evidence)
        elif own.basis in UNSETTLED and limit.value and has_only_parts(claims.get(field.at_most or "", [])):
            # The parts left some things out, and so did a whole that was added up from the same words.
            stated[field.at_most or ""] = own
    for field in template.fields:
        _drop_outdated(field, stated, revisions)
        _confirm_source(document, field, template, stated, claims)
    return {field.column: _excepted(_derived(field, stated), field, stated) for field in template.fields}


def _confirm_source(
    document: Document, field: Field, template: Template, stated: dict[str, Finding], claims: Claims
) -> None:
    """Fills a field's unclear source if its claims, taken at their word, give just the value that the field states."""
    if not field.derive or stated[field.derive.source].basis != "unclear" or stated[field.column].basis == "derived":
        return
    if not (own := stated[field.column].value):
        return
    source = next(other for other in template.fields if other.column == field.derive.source)
    trusted = [replace(claim, is_clear=True) for claim in claims[source.column] if not claim.rule.is_doubt]
    value, _, behind = choose(source, trusted)
    if value and field.derive.table.get(value) == own and list(field.derive.table.values()).count(own) == 1:
        stated[source.column] = Finding(value, "unconfirmed", evidence_of(document, behind))


def _drop_outdated(field: Field, stated: dict[str, Finding], revisions: dict[str, int]) -> None:
    """Of a field and its source, empties the one that a later correction of the other no longer bears out."""
    if not field.derive or revisions[field.column] == revisions[field.derive.source]:
        return
    own, source = stated[field.column], stated[field.derive.source]
    is_source_later = revisions[field.column] < revisions[field.derive.source]
    later, outdated = (source, field.column) if is_source_later else (own, field.derive.source)
    if later.basis in UNSETTLED and stated[outdated].value:
        stated[outdated] = replace(stated[outdated], basis="unconfirmed")
    elif _derived(field, stated).basis == "disputed":
        stated[outdated] = (
            Finding() if is_source_later else Finding(None, "contradictory", source.evidence + own.evidence)
        )


def evidence_of(document: Document, claims: list[Claim]) -> list[Evidence]:
    """Returns the words of the first few claims."""
    spans = list(dict.fromkeys((claim.begin, claim.end, claim.value) for claim in claims))[:MAX_EVIDENCE]
    return [Evidence(begin, end, document.text[begin:end], said, "template") for begin, end, said in spans]


def _looked_up(value: str, table: dict[str, str]) -> str | None:
    for key, result in table.items():
        low, dash, high = key.partition("-")
        with suppress(ValueError):
            if key == value or (dash and float(low) <= float(value) <= float(high or "inf")):
                return result
    return None


def _derived(field: Field, stated: dict[str, Finding]) -> Finding:
    """Fills an empty field from its source, and checks a stated one against it."""
    own, derivation = stated[field.column], field.derive
    if not derivation:
        return own
    source = stated[derivation.source]
    if own.basis in ("missing", "derived") and source.basis in UNSETTLED:
        return Finding(None, source.basis, source.evidence)
    # The largest that is stated may not be the largest that the source would have given.
    if own.basis == "stated" and field.choose == "largest" and source.basis in ("unconfirmed", *UNSETTLED):
        return replace(own, basis="unconfirmed")
    if not (value := source.value and _looked_up(source.value, derivation.table)):
        return own
    # What was not read in full stands in no way if it names the same value.
    if own.basis == "missing" or (own.basis == "unclear" and all(is_same_code(e.effect, value) for e in own.evidence)):
        return Finding(value, "unconfirmed" if source.basis == "unconfirmed" else "derived", source.evidence)
    if not own.value or not derivation.must_agree:
        return own
    allowed = [value]
    if (exception := field.exception) and value in exception.table:
        # A stated pN1c is itself evidence of deposits, unless the report denies them.
        reason = stated[exception.source].value
        if reason == exception.when or (reason is None and own.value == exception.table[value]):
            allowed.append(exception.table[value])
    if any(_agree(own.value, other, derivation.must_agree) for other in allowed):
        return own
    # The pathologist's own stage is far more often right than our reading of the prose, so it stands, with a flag.
    if own.basis in ("stated", "unconfirmed"):
        return Finding(own.value, "disputed", own.evidence + source.evidence)
    return Finding(None, "contradictory", own.evidence + source.evidence)


def _agree(first: str, second: str, part: re.Pattern[str]) -> bool:
    own, other = part.search(first.lower()), part.search(second.lower())
    return not own or not other or is_same_code(own[0], other[0])


def _excepted(finding: Finding, field: Field, stated: dict[str, Finding]) -> Finding:
    exception = field.exception
    if not exception or finding.value not in exception.table:
        return finding
    reason = stated[exception.source]
    evidence = finding.evidence + reason.evidence
    if reason.basis in UNSETTLED and finding.basis == "derived":
        return Finding(finding.value, "unconfirmed", evidence)
    if reason.value != exception.when:
        return finding
    if finding.basis != "derived":
        return Finding(None, "contradictory", evidence)
    return Finding(exception.table[finding.value], "derived" if reason.basis == "stated" else reason.basis, evidence)
