"""Applies a field's rules to a report's text and to its mentions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from clinicas.document import Document
from clinicas.document.annotations import Mention, Span
from clinicas.stages.templates.clauses import Range, hull
from clinicas.stages.templates.report import Report
from clinicas.stages.templates.template import Field, Rule
from clinicas.stages.templates.values import read_number, read_value, value_in_context

_LIST_WORD = re.compile(r"\bn?or\b")
_NOT_FOUND_HERE = frozenset("history conditional family other".split())


@dataclass(slots=True)
class Match:
    """A rule's match, with offsets in the clean text."""

    rule: Rule
    span: Range
    # None if the report denies it, or only supposes it.
    value: str | None
    # The spans that the rule has read: its match without the gaps, what it needs beside it, and a cue that denies it.
    pieces: list[Range]
    groups: dict[str, str] = field(default_factory=dict)
    is_uncertain: bool = False

    @property
    def key(self) -> tuple[str, ...]:
        """The groups `part` and `whole` of a count, in digits."""
        return tuple(read_number(self.groups.get(name) or "0") or "" for name in ("part", "whole"))

    @property
    def reach(self) -> Range:
        """The span from its first piece to its last."""
        return hull([self.span, *self.pieces])


def find_matches(document: Document, report: Report, own: Field) -> Iterator[Match]:
    """Yields the matches of each of a field's rules in turn."""
    if own.requires and not report.affirms(own.requires):
        return
    for rule in own.rules:
        yield from _in_mentions(document, report, own, rule) if rule.reads_mentions else _in_text(report, own, rule)


def _in_text(report: Report, own: Field, rule: Rule) -> Iterator[Match]:
    for match in report.matches(rule):
        groups = rule.implies | {name: (text or "").strip() for name, text in match.groupdict().items()}
        text = groups.get(own.group, "") if rule.value is None else _filled(rule.value, groups)
        value = read_value(own, text) or value_in_context(own, text, match)
        if not (value or rule.negated) or (companions := _companions(report, rule, match.span())) is None:
            continue
        found = Match(rule, match.span(), value, _pieces(match), groups)
        # A part that is larger than its whole shows that the numbers were misread.
        part, whole = (int(number or 0) for number in found.key)
        found.is_uncertain = part > whole > 0
        if not rule.is_doubt:
            found.pieces += companions
            if rule.is_assessed:
                _assess(report, found)
        yield found


def _filled(value: str, groups: dict[str, str]) -> str:
    """Replaces each `<name>` in a rule's value by that group's text."""
    return re.sub(r"<(\w+)>", lambda name: groups[name[1]], value)


def _pieces(match: re.Match[str]) -> list[Range]:
    """Returns the spans of a match that lie outside its gaps."""
    gaps = sorted(match.span(name) for name, text in match.groupdict().items() if text and name.startswith("_gap"))
    edges = [match.start(), *(edge for gap in gaps for edge in gap), match.end()]
    return [(begin, end) for begin, end in zip(edges[::2], edges[1::2], strict=True) if begin < end]


def _companions(report: Report, rule: Rule, span: Range) -> list[Range] | None:
    """Returns the nearest match in the sentence of each of `after` and `beside`, or None if one has none."""
    first, last = report.clauses.sentence(*span)
    pieces = []
    for patterns, end in ((rule.after, span[0]), (rule.beside, last)):
        for pattern in patterns:
            matches = [match for match in pattern.finditer(report.clean.text, first, last) if match.start() < end]
            if not matches:
                return None
            pieces += _pieces(
                min(reversed(matches), key=lambda match: max(match.start() - span[1], span[0] - match.end()))
            )
    return pieces


def _assess(report: Report, match: Match) -> None:
    """Lets the assertion cues deny a match, or put it in doubt."""
    cues = report.cues(*match.span)
    effects = {cue.effect for cue in cues}
    # Where clauses are accounted for, what is uncertain stays in the way of another value.
    if not effects.isdisjoint(_NOT_FOUND_HERE) or ("uncertain" in effects and not match.rule.knows):
        match.value = None
    elif "uncertain" in effects:
        match.is_uncertain = True
    elif "negated" in effects:
        match.value = match.rule.negated
        # In "no budding, venous invasion", the denial may or may not reach past the comma.
        text, (_, last) = report.clean.text, report.clauses.sentence(*match.span)
        for cue in (cue for cue in cues if cue.effect == "negated"):
            between = text[min(cue.end, match.span[1]) : max(cue.begin, match.span[0])]
            if "," not in between or _LIST_WORD.search(text, cue.end, last):
                match.pieces.append((cue.begin, cue.end))


def _in_mentions(document: Document, report: Report, own: Field, rule: Rule) -> Iterator[Match]:
    """Yields what the learned layers say of the current mentions that a rule's pattern matches."""
    for mention, detail, words in _details(document, rule):
        names = [mention.text.lower(), *((concept.name or "").lower() for concept in mention.concepts)]
        is_wanted = mention.status == "current" and any(map(rule.pattern.search, names))
        if is_wanted and (value := read_value(own, words.lower())):
            pieces = [report.clean.cleaned(span.begin, span.end) for span in (mention, detail)]
            if not report.is_barred(rule, *pieces[1]):
                # The rest of a mention could make it something else, as in "inflammatory mass".
                (begin, end), detail_span = pieces
                head = max(begin, report.clean.text.rfind(" ", begin, end) + 1), end
                yield Match(rule, hull(pieces), value, [head, detail_span])


def _details(document: Document, rule: Rule) -> Iterator[tuple[Mention, Span, str]]:
    """Yields each mention with the span and the words of the detail that a rule asks for."""
    if rule.located:
        for relation in document.relations:
            if relation.category == "location_of" and isinstance(relation.first, Mention):
                yield relation.first, relation.second, document.covered_text(relation.second)
    for mention in document.mentions:
        if rule.named:
            yield from ((mention, mention, concept.name) for concept in mention.concepts[:1] if concept.name)
        yield from ((mention, part, part.text) for part in mention.attributes if part.kind == rule.attribute)
