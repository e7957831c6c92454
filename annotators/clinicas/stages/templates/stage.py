"""The `template` stage: settles each field from what the report claims of it."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Evidence, Finding, Relation, Span
from clinicas.errors import UsageError
from clinicas.stages.templates.claims import Claim, Report
from clinicas.stages.templates.counts import summed
from clinicas.stages.templates.template import Field, Template, load_template
from clinicas.stages.templates.tumours import Claims, is_same_code, leading_tumour

_MAX_EVIDENCE = 10


def _template(settings: Settings) -> Template:
    if not settings.template:
        raise UsageError("the template stage needs --template")
    return load_template(settings.template)


def reload_template(settings: Settings) -> None:
    """Reads the template afresh. Raises UsageError if there is none, or it is faulty."""
    load_template.cache_clear()
    _template(settings)


def fill_template(document: Document, settings: Settings) -> None:
    """Sets `document.case`, which has a finding for each of the template's columns."""
    template = _template(settings)
    report = Report(document, template, settings)
    claims = {field.column: report.claims(field) for field in template.fields}
    settle = partial(_case, document, template)
    claims, unclear = leading_tumour(report, template, claims, settle)
    case = settle(claims)
    for column in unclear:
        case[column] = Finding(None, "contradictory", _evidence(document, claims[column]))
    document.case = {
        field.column: _prefixed(report, field, case[field.column]) for field in template.fields if not field.hidden
    }
    for finding in document.case.values():
        finding.relations = [relation for relation in document.relations if _is_behind(relation, finding.evidence)]


def _case(document: Document, template: Template, claims: Claims) -> dict[str, Finding]:
    stated = {field.column: _settled(document, field, claims.get(field.column, [])) for field in template.fields}
    for field in template.fields:
        own, limit = stated[field.column], stated.get(field.at_most or "", Finding())
        if own.value and limit.value and limit.value.isdecimal() and int(own.value) > int(limit.value):
            stated[field.column] = Finding(None, "contradictory", own.evidence + limit.evidence)
        elif field.choose == "sum" and (excepted := _excepted(own, field, stated)) is not own:
            stated[field.column] = excepted
            # The count left some things out, and so did a whole that was read from the same words.
            if field.at_most and {item.begin for item in limit.evidence} <= {item.begin for item in own.evidence}:
                stated[field.at_most] = excepted
    corrected = {column for column, own in claims.items() if any(claim.revision for claim in own)}
    return {field.column: _excepted(_derived(field, stated, corrected), field, stated) for field in template.fields}


def _prefixed(report: Report, field: Field, finding: Finding) -> Finding:
    if not (finding.value and field.prefix and (found := list(report.find(field.prefix, field.not_in)))):
        return finding
    own = [match for match in found if any(e.begin < match[1] and match[0] < e.end for e in finding.evidence)]
    begin, end, prefix = max(own or found, key=lambda match: len(match[2]))
    evidence = [] if own else [Evidence(begin, end, report.text[begin:end], prefix, "template")]
    return Finding(prefix + finding.value, finding.basis, finding.evidence[: _MAX_EVIDENCE - len(evidence)] + evidence)


def _settled(document: Document, field: Field, claims: list[Claim]) -> Finding:
    """Returns the finding that a field's claims add up to, with its evidence."""
    if not claims:
        return Finding()
    rank = min(claim.rule.rank for claim in claims)
    best = [claim for claim in claims if claim.rule.rank == rank]
    value = summed(claims) if field.choose == "sum" else _chosen(field, best)
    if value is None:
        basis, behind = "contradictory", best
    else:
        basis = "derived" if best[0].rule.is_derived else "stated"
        behind = [claim for claim in claims if field.choose == "sum" or value.startswith(claim.value)]
    return Finding(value, basis, _evidence(document, behind))


def _evidence(document: Document, claims: list[Claim]) -> list[Evidence]:
    spans = list(dict.fromkeys((claim.begin, claim.end, claim.value) for claim in claims))[:_MAX_EVIDENCE]
    return [Evidence(begin, end, document.text[begin:end], said, "template") for begin, end, said in spans]


def _chosen(field: Field, claims: list[Claim]) -> str | None:
    values = [claim.value for claim in claims]
    if field.choose == "first":
        return values[0]
    if field.choose in ("largest", "latest"):
        claims = _standing(field, claims)
        values = [claim.value for claim in claims]
        said = {(claim.specimen, claim.about, claim.value) for claim in claims if claim.about}
        if len(said) > len({key[:2] for key in said}):
            return None
        if field.values:
            return max(values, key=list(field.values).index)
        return max(values) if field.read == "text" else max(values, key=float)
    # "pT4" beside "pT4a" is no disagreement.
    is_code = field.read == "text"
    votes = Counter(
        max((v for v in set(values) if v == own or (is_code and v[:-1] == own)), key=lambda v: (len(v), v))
        for own in values
    )
    (winner, count), *rest = votes.most_common()
    if not rest or (field.choose == "vote" and count > rest[0][1]):
        return winner
    return _corrected(field, claims)


def _standing(field: Field, claims: list[Claim]) -> list[Claim]:
    """Leaves out what a correction overrules: any earlier claim under `latest`, or else one about the same thing."""
    if field.choose == "latest":
        return [claim for claim in claims if claim.revision == claims[-1].revision]
    last = {(claim.specimen, claim.about): claim.revision for claim in claims}
    return [claim for claim in claims if not claim.about or claim.revision == last[claim.specimen, claim.about]]


def _corrected(field: Field, claims: list[Claim]) -> str | None:
    revision = max(claim.revision for claim in claims)
    latest = [claim for claim in claims if claim.revision == revision]
    return _chosen(field, latest) if len(latest) < len(claims) else None


def _looked_up(value: str, table: dict[str, str]) -> str | None:
    for key, result in table.items():
        low, dash, high = key.partition("-")
        with suppress(ValueError):
            if key == value or (dash and float(low) <= float(value) <= float(high or "inf")):
                return result
    return None


def _derived(field: Field, stated: dict[str, Finding], corrected: set[str]) -> Finding:
    """Fills an empty field from its source, and checks a stated one against it. Addenda speak of `corrected`."""
    own, derivation = stated[field.column], field.derive
    if not derivation:
        return own
    source = stated[derivation.source]
    if not (value := source.value and _looked_up(source.value, derivation.table)):
        return own
    if own.basis == "missing":
        return Finding(value, "derived", source.evidence)
    if not own.value or not derivation.must_agree or (field.column in corrected and derivation.source not in corrected):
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
    if own.basis == "stated":
        return Finding(own.value, "disputed", own.evidence + source.evidence)
    return Finding(None, "contradictory", own.evidence + source.evidence)


def _agree(first: str, second: str, part: re.Pattern[str]) -> bool:
    own, other = part.search(first.lower()), part.search(second.lower())
    return not own or not other or is_same_code(own[0], other[0])


def _excepted(finding: Finding, field: Field, stated: dict[str, Finding]) -> Finding:
    exception = field.exception
    if not exception or finding.value not in exception.table or stated[exception.source].value != exception.when:
        return finding
    evidence = finding.evidence + stated[exception.source].evidence
    if finding.basis != "derived" or not exception.table[finding.value]:
        return Finding(None, "contradictory", evidence)
    return Finding(exception.table[finding.value], "derived", evidence)


def _is_behind(relation: Relation, evidence: list[Evidence]) -> bool:
    ends: tuple[Span, Span] = relation.first, relation.second
    return any(end.begin < item.end and item.begin < end.end for end in ends for item in evidence)
