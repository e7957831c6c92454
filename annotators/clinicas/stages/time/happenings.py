"""Describes the events that belong on a timeline: mentions, and encounters."""

import re

from clinicas.document import Document
from clinicas.document.annotations import Event, Happening, Mention, Span
from clinicas.stages.time.encounters import encounter_name
from clinicas.stages.time.events import AFTER, PATIENT
from clinicas.stages.time.header import is_in_section
from clinicas.stages.time.parse import Parse, words_of
from clinicas.terminology.groups import PROBLEMS

_AS_NEEDED = "as needed"
_CHECKLISTS = ("Review of Systems", "General Exam", "Objective", "Vital Signs")
_PUT_IN_OR_OUT = re.compile(r"(?i) (?:(?:was|were|has been) )?(?:placed|inserted|implanted|removed|pulled)\b")
_COMBINATION = re.compile(r"(?i)[a-z]{3}[-/][a-z]{3}")
_PERIOD = re.compile(r"(?:([\d.]+)(-[\d.]+)? )?(minute|hour|day|week|month|year)s?")


def purpose_of(parse: Parse, index: int) -> Span | None:
    """Returns the words that say what an event is for."""
    if (proposition := parse.propositions.get(index)) and (role := proposition.role("purpose")):
        return role
    # After a verb of coming, "for" gives the purpose, whatever PropBank numbers it.
    if parse.lemmas[index] not in words_of("visiting"):
        return None
    for preposition in parse.below(index, "prep"):
        objects = parse.below(preposition, "pobj") if parse.lemmas[preposition] == "for" else []
        if objects and not parse.below(objects[0], "num"):
            return parse.tokens.span(preposition, parse.with_conjuncts(objects)[-1] + 1)
    return None


def schedule_of(drug: Mention) -> str | None:
    """Returns a drug's own frequency as a time's value, such as `2/P1D` or `R/PT6H as needed`."""
    if not (frequency := drug.attribute("frequency")):
        return None
    unit = frequency.unit or ""
    if not (period := _PERIOD.match(unit)):
        return frequency.normal or None
    times = frequency.value if frequency.value.isdecimal() else "X"
    if times == "1":
        times = "R"
    clock = "T" if period[3] in ("minute", "hour") else ""
    length = "X" if period[2] else period[1] or "1"
    return f"{times}/P{clock}{length}{period[3][0].upper()}{unit[period.end() :]}"


def asides(mentions: list[Mention]) -> list[Span]:
    """Returns the reactions of allergies, and what drugs are taken as needed for. Neither is said to happen."""
    found: list[Span] = []
    for mention in mentions:
        is_as_needed = any(part.kind == "frequency" and _AS_NEEDED in part.normal for part in mention.attributes)
        kinds = ("reaction", "indication") if is_as_needed else ("reaction",)
        found += (part for part in mention.attributes if part.kind in kinds)
    return found


def is_background(document: Document, mention: Mention) -> bool:
    """Whether a mention is no event without a date: a device in use, or what a review or examination did not find."""
    if mention.group == "device":
        return not _PUT_IN_OR_OUT.match(document.text, mention.end)
    return mention.negated and mention.group in PROBLEMS and is_in_section(document, mention.begin, *_CHECKLISTS)


def _status(event: Event, mention: Mention | None) -> str:
    if event.polarity < 0:
        return "negated"
    if event.modality and event.modality != "ACTUAL":
        return event.modality.lower()
    if not mention:
        return "planned" if event.relative_to_note == AFTER else "actual"
    states = {"stopped": mention.stopped, "planned": mention.planned, "resolved": mention.resolved}
    return next((name for name, holds in states.items() if holds), "actual")


def _name(mention: Mention) -> str:
    names = [concept.name for concept in mention.concepts if concept.name]
    if mention.group == "drug" and _COMBINATION.search(mention.text):
        # It has a concept for each part, and may have one for the whole.
        parts = {name.lower(): name for name in names}
        names = [name for name in names if "/" in name] or ([" / ".join(parts.values())] if parts else [])
    elif mention.group == "drug" and len({concept.cui for concept in mention.concepts if concept.cui}) > 2:
        # A regimen is not its first drug.
        names = []
    return names[0] if names else " ".join(mention.text.split())


def _denies_allergy(mention: Mention) -> bool:
    return mention.negated and "allerg" in _name(mention).lower()


def make_happening(parse: Parse, event: Event, index: int) -> Happening:
    """Returns the happening of the event that a token heads. Its `what` is empty if it is no clinical event."""
    mention, purpose = parse.mention_of(index), purpose_of(parse, index)
    words = parse.document.covered_text(purpose).split() if purpose else []
    wanted = words[1:] if words and words[0].lower() == "for" else words
    happening = Happening(
        event.begin,
        event.end,
        document=parse.document.name,
        what="",
        subject=event.subject or PATIENT,
        status=_status(event, mention),
        relative_to_note=event.relative_to_note,
        purpose=" ".join(wanted) if words else None,
    )
    if not mention:
        happening.what = encounter_name(parse, index) or ""
    elif not (mention.allergy or mention.normal or mention.generic or _denies_allergy(mention)):
        happening.what = _name(mention)
        happening.begin, happening.end = mention.begin, mention.end
        happening.cui = next((concept.cui for concept in mention.concepts if concept.cui), None)
    return happening
