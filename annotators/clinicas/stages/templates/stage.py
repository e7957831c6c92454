"""The `template` stage: fills each field from what the report claims of it."""

from functools import partial

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Evidence, Finding, Relation, Span
from clinicas.errors import UsageError
from clinicas.stages.templates.case import MAX_EVIDENCE, UNSETTLED, evidence_of, settle_case
from clinicas.stages.templates.claims import find_claims
from clinicas.stages.templates.clauses import Ranges
from clinicas.stages.templates.report import Report
from clinicas.stages.templates.template import Field, Template
from clinicas.stages.templates.template_files import load_template
from clinicas.stages.templates.tumours import leading_tumour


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
    report = Report(document.text, template, settings)
    claims = find_claims(document, report, template)
    settle = partial(settle_case, document, template)
    claims, unclear = leading_tumour(report, template, claims, settle)
    case = settle(claims)
    for column in unclear:
        case[column] = Finding(None, "contradictory", evidence_of(document, claims[column]))
    stages = (claim for field in template.fields if field.prefix for claim in claims[field.column])
    unread = Ranges((claim.begin, claim.end) for claim in stages if not (claim.is_clear or claim.is_likely))
    shown = (field for field in template.fields if not field.hidden)
    document.case = {field.column: _prefixed(report, field, case, unread) for field in shown}
    for finding in document.case.values():
        finding.relations = [relation for relation in document.relations if _is_behind(relation, finding.evidence)]


def _prefixed(report: Report, field: Field, case: dict[str, Finding], unread: Ranges) -> Finding:
    """Returns a field's finding with its prefix. One that lies in `unread`, the unclear claims, does not count."""
    finding = case[field.column]
    if not finding.value:
        return finding
    prefix, basis, evidence = "", finding.basis, []
    written = list(report.find(field.prefix, field.not_in))
    if found := [match for match in written if not unread.overlaps(match[0], match[1])]:
        own = [match for match in found if any(e.begin < match[1] and match[0] < e.end for e in finding.evidence)]
        begin, end, prefix = max(own or found, key=lambda match: len(match[2]))
        evidence = [] if own else [Evidence(begin, end, report.text[begin:end], prefix, "template")]
        # A correction that leaves the prefix out may mean to take it back.
        if basis == "stated" and any(end <= start <= finding.evidence[0].begin for start in report.corrections):
            basis = "unconfirmed"
    elif basis in ("derived", "unconfirmed"):
        sources = [case[column] for column in field.prefix_from]
        prefix = "".join(source.value or "" for source in sources)
        evidence = [item for source in sources for item in source.evidence[:1]]
        if written or any(source.basis in ("unconfirmed", *UNSETTLED) for source in sources):
            basis = "unconfirmed"
    return Finding(prefix + finding.value, basis, finding.evidence[: MAX_EVIDENCE - len(evidence)] + evidence)


def _is_behind(relation: Relation, evidence: list[Evidence]) -> bool:
    ends: tuple[Span, Span] = relation.first, relation.second
    return any(end.begin < item.end and item.begin < end.end for end in ends for item in evidence)
