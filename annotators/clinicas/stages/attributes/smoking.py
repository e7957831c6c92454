"""Finds whether the patient smokes tobacco, and the pack-years.

It reads the text alone, so that every pipeline gives the same answer, and so does XMI, which has no place for it.
Each word about smoking gives at most one claim, and the claims of a note are then weighed together.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Evidence
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.pack_years import DAILY_AMOUNT, PACK_YEARS, read_pack_years
from clinicas.stages.attributes.smoking_claims import Claim, Context, claim_of, is_about_other, is_other_smoke
from clinicas.stages.text.layout import layout_of

_HINTS = ("smok", "tob", "cig", "ppd", "pack", "pk", "nicotine dep", "rollup", "roll up", "roll-up", "py")
_WORD = Pattern(
    r"(?<![a-z])(?:(?:non|ex|never)?smok(?:e[sd]?|ers?|ing)|tobacco(?:ism)?|tob|cigarettes?|cigs?|cigar(?:illo)?s?|"
    rf"nicotine(?= (?:depend|addict))|roll[- ]?ups|{PACK_YEARS}|{DAILY_AMOUNT})(?![a-z])"
)
_PATIENT = Pattern(r"\b(?:patient|pt)\b(?!'s)|\b(?:him|her)self\b")
# How far a word's context reaches, in characters.
_REACH = 200


@dataclass(frozen=True, slots=True)
class _Statement:
    claim: Claim
    begin: int
    end: int
    pack_years: float | None


def add_smoking(document: Document, _: Settings) -> None:
    """Sets the document's `smoking`, `smoking_evidence` and `pack_years`, unless it has them."""
    if document.smoking or document.pack_years is not None or not (hints := _find_hints(document.text)):
        return
    statements = list(_statements(document, hints))
    document.smoking, deciding = _status({statement.claim for statement in statements})
    amounts = [statement for statement in statements if statement.pack_years is not None]
    if amounts and document.smoking != "never":
        document.pack_years = max(statement.pack_years or 0 for statement in amounts)
    chosen = [statement for statement in statements if statement.claim is deciding][:1]
    if document.pack_years is not None:
        chosen.append(next(statement for statement in amounts if statement.pack_years == document.pack_years))
    document.smoking_evidence = tuple(
        Evidence(begin, end, document.text[begin:end], "smoking", "cue")
        for begin, end in sorted({(statement.begin, statement.end) for statement in chosen})
    )


def _status(claims: set[Claim]) -> tuple[str | None, Claim | None]:
    """Returns the status, and the claim that decides it. A claim with no status shows that the patient has smoked."""
    if Claim.SMOKES in claims:
        return "current", Claim.SMOKES
    if Claim.QUIT in claims:
        return "former", Claim.QUIT
    earlier = next((claim for claim in (Claim.SMOKED, Claim.HAS_SMOKED) if claim in claims), None)
    if earlier and claims & {Claim.DENIED, Claim.NOT_NOW}:
        return "former", earlier
    if claims >= {Claim.LISTED, Claim.NOT_NOW}:
        return "former", Claim.NOT_NOW
    if Claim.DENIED in claims:
        return "never", Claim.DENIED
    if Claim.LISTED in claims:
        return "current", Claim.LISTED
    return "former" if earlier is Claim.SMOKED else None, earlier


def _find_hints(text: str) -> list[int]:
    """Returns where the words that may be about smoking are. Looking for each is much quicker than one pattern."""
    lower, hints = text.replace("İ", "I").lower(), []
    for hint in _HINTS:
        start = -1
        while (start := lower.find(hint, start + 1)) >= 0:
            if hint != "py" or lower[max(0, start - 2) : start].rstrip()[-1:].isdigit():
                hints.append(start)
    return sorted(hints)


def _statements(document: Document, hints: list[int]) -> Iterator[_Statement]:
    text, layout = document.text, layout_of(document)

    def has_hint(begin: int, end: int) -> bool:
        return bisect_left(hints, begin) < bisect_left(hints, end)

    for section in layout.sections:
        if not has_hint(section.start, section.end):
            continue
        # A heading such as "Tobacco:" is part of what follows it.
        spans = layout.sentences(section.begin, section.end)
        if has_hint(section.start, section.begin):
            spans = [(section.start, spans[0][1] if spans else section.end), *spans[1:]]
        for number, (begin, end) in enumerate(spans):
            if not has_hint(begin, end):
                continue
            sentence = Excerpt(text, begin, end)
            if section.role == "family" and not _PATIENT.search(sentence.text):
                continue
            earlier = Excerpt(text, spans[number - 1][0], spans[number - 1][1]).text[:_REACH] if number else ""
            later = Excerpt(text, end, min(end + _REACH, section.end)).text
            yield from _in_sentence(sentence, earlier, later)


def _in_sentence(sentence: Excerpt, earlier: str, later: str) -> Iterator[_Statement]:
    text = sentence.text
    words = []
    for word in _WORD.finditer(text):
        start, stop = max(0, word.start() - _REACH), min(len(text), word.end() + _REACH)
        before, after = text[start : word.start()], text[word.end() : stop]
        context = Context(earlier, before, word[0], after, later if stop == len(text) else "")
        words.append((start, stop, context, is_about_other(context)))
    # Where two people smoke, an amount could be either's.
    has_other = any(is_other for *_, is_other in words)
    for start, stop, context, is_other in words:
        if is_other or is_other_smoke(context) or not (claim := claim_of(context)):
            continue
        years = None if claim is Claim.DENIED or has_other else read_pack_years(text[start:stop], context.later)
        yield _Statement(claim, sentence.offset(start), sentence.offset(stop), years)
