"""Finds what a report claims of a template's fields, and which of those claims were read in full."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from clinicas.document import Document
from clinicas.stages.templates.accounting import Accounts
from clinicas.stages.templates.clauses import Range, Ranges, hull
from clinicas.stages.templates.matches import Match, find_matches
from clinicas.stages.templates.report import CONTEXT, Report
from clinicas.stages.templates.template import Field, Rule, Template

_DEFINITE = re.compile(r"\b(?:the|this) (?:[a-z]+ )?\Z")


@dataclass(frozen=True, slots=True)
class Claim:
    """A value that a span of the report gives a field, by one rule."""

    begin: int
    end: int
    value: str
    rule: Rule
    # Every word of its clause is accounted for. A claim that is not clear fills nothing, but can empty its field.
    is_clear: bool = True
    # It is not clear, but may fill its field with a flag.
    is_likely: bool = False
    # The groups `part` and `whole` of a count, as in "2 of 15", by which a repeated statement is known.
    key: tuple[str, ...] = ()
    # The letter or number of the specimen that it stands under, and the place in it.
    specimen: str | None = None
    place: str = ""
    # The group `about`. Two claims about the same thing in one specimen must agree.
    about: str = ""
    # How many corrections, headings and ends of sentences come before it.
    revision: int = 0
    section: int = 0
    sentence: int = 0
    # It follows "the" or "this", and so goes on about something that was named before.
    is_definite: bool = False
    # It follows "and", and so is a further item.
    is_joined: bool = False
    # It adds to a count, as "5 more nodes" does.
    is_addition: bool = False


# By column.
Claims = dict[str, list[Claim]]


def find_claims(document: Document, report: Report, template: Template) -> Claims:
    """Returns what the report claims of each column, in text order."""
    matches = {own.column: list(find_matches(document, report, own)) for own in template.fields}
    accounts = Accounts(document, report, template, (match for found in matches.values() for match in found))
    claims: Claims = {}
    understood: list[Range] = []
    for own in template.fields:
        clear, unclear = _sorted_out(own, matches[own.column], accounts)
        understood += (accounts.statement(own, match) for match in clear)
        found = []
        for match, is_clear in _distinct(own, clear, unclear):
            claim = _claim(report, template, match)
            if not is_clear or accounts.is_continued(own, match) or accounts.has_unknown_label(match):
                claim = replace(claim, is_clear=False, is_likely=is_clear or accounts.is_likely(match))
            found.append(claim)
        claims[own.column] = sorted(found, key=lambda claim: claim.begin)
    return _weakened(claims, template, accounts.last_unread_correction(Ranges(understood)))


def _sorted_out(own: Field, matches: list[Match], accounts: Accounts) -> tuple[list[Match], list[Match]]:
    """Returns the clear matches and the unclear ones. A doubt whose clause is harmless is neither."""
    clear, unclear = [], []
    for match in matches:
        if not accounts.is_clear(own, match):
            unclear.append(match)
        elif not match.rule.is_doubt:
            clear.append(match)
    # Words that one rule has read in full cast no doubt because another rule half read them.
    read = Ranges(piece for match in clear if not match.rule.reads_mentions for piece in match.pieces)
    return clear, [match for match in unclear if not read.overlaps(match.span[1] - 1, match.span[1])]


def _distinct(own: Field, clear: list[Match], unclear: list[Match]) -> Iterator[tuple[Match, bool]]:
    """Yields each match that has a value, and whether it is clear. In a sum, no words count twice."""
    counted: set[int] = set()
    for is_clear, matches in ((True, clear), (False, unclear)):
        for match in matches:
            if match.value and (own.choose != "sum" or counted.isdisjoint(range(*match.span))):
                counted.update(range(*match.span))
                yield match, is_clear


def _weakened(claims: Claims, template: Template, correction: int) -> Claims:
    """Makes merely likely the clear claims that something further off puts in question.

    A `correction` that was not understood could be of anything before it. And a sentence that does not clearly name
    the kind of its tumour could be about another one.
    """
    kinds = claims.get(template.tumours.kind or "", []) if template.tumours else []
    unnamed = {claim.sentence: claim.end for claim in reversed(kinds) if not claim.is_clear}

    def weakened(claim: Claim) -> Claim:
        is_in_question = claim.revision < correction or claim.end > unnamed.get(claim.sentence, claim.end)
        return replace(claim, is_clear=False, is_likely=True) if claim.is_clear and is_in_question else claim

    return {column: list(map(weakened, own)) for column, own in claims.items()}


def _claim(report: Report, template: Template, match: Match) -> Claim:
    text, (first, last) = report.clean.text, match.span
    earliest = max(0, first - CONTEXT)
    clause, _ = report.clauses.sentence(first, last)
    places = list(template.place.finditer(text, clause, last)) if template.place else []
    # Where the value is, and not the tumour that it belongs to.
    offset = report.clean.original(first, last)[1] - 1
    return Claim(
        *report.clean.original(*hull(match.pieces)),
        match.value or "",
        match.rule,
        key=match.key,
        specimen=report.specimen(offset),
        place=places[-1][0] if places else "",
        about=match.groups.get("about", ""),
        revision=bisect_right(report.corrections, offset),
        section=bisect_right(report.headings, offset),
        sentence=bisect_right(report.sentence_ends, offset),
        is_definite=bool(_DEFINITE.search(text, earliest, first)),
        is_joined=text.endswith(" and ", 0, first),
        is_addition=bool(template.addition and template.addition.search(text, clause, match.reach[1])),
    )
