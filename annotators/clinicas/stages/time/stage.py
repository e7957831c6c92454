"""The `time` stage."""

import re
from datetime import date
from itertools import pairwise

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Event, Time
from clinicas.models.shared import encode
from clinicas.stages.time.events import AFTER, BEFORE, OVERLAP, event_heads, make_event, tense
from clinicas.stages.time.expressions import find_times
from clinicas.stages.time.header import header_dates
from clinicas.stages.time.links import Linker
from clinicas.stages.time.parse import Parse
from clinicas.stages.time.timeline import note_timeline
from clinicas.stages.time.values import (
    ADMISSION,
    BIRTH,
    NOTE,
    OPERATION,
    REFERENCE,
    days_after_note,
    exact_date,
    resolved,
)

_DIRECTIONS = {BEFORE: -1, AFTER: 1, "last": -1, "next": 1, "since": -1}
_BIRTH_WORDS = frozenset(["dob", "birth", "bear", "born"])
# "Two days later" counts from a date no further back than this many sentences.
_REFERENCE_REACH = 2
_OPERATIONS = ("ectomy", "otomy", "ostomy", "plasty", "surgery", "operation", "repair", "resection", "replacement")
_OPERATION_REACH = 5
_YEARLESS = re.compile(r"XXXX-\d\d-\d\d")
_RANGE_WORDS = ("to", "through", "until", "-", "–")


def add_time(document: Document, settings: Settings) -> None:
    parse = Parse(document)
    document.times = list(find_times(document.text, settings.date_order))
    _anchor(parse, document.times, _anchors(document, document.times))
    in_times = {index for time in document.times for index in document.tokens.overlapping(time)}
    names = {
        member.begin: chain.name for chain in document.chains for member in chain.members if " " not in member.text
    }
    heads = event_heads(parse, encode(document, settings))
    document.events = [make_event(parse, index, names) for index in heads if index not in in_times]
    document.time_links = list(Linker(parse, document.events, document.times).links())
    for link in document.time_links:
        if link.category == "CONTAINS" and isinstance(link.first, Time) and isinstance(link.second, Event):
            _relate_to_note(link.second, link.first.value or "", document.date)
    document.timeline = note_timeline(parse)


def complete_time(document: Document, settings: Settings) -> None:
    """Gives values to cTAKES' times, which have none, and makes the timeline."""
    parse, ours = Parse(document), list(find_times(document.text, settings.date_order))
    _anchor(parse, ours, _anchors(document, ours))
    at_token = {index: time for time in ours for index in document.tokens.overlapping(time)}
    for time in document.times:
        twins = (at_token[index].value for index in document.tokens.overlapping(time) if index in at_token)
        time.value = time.value or next(twins, None)
    document.timeline = note_timeline(parse)


def _anchors(document: Document, times: list[Time]) -> dict[str, date]:
    anchors = header_dates(document.text, times)
    document.date = document.date or anchors.get(NOTE)
    return anchors | ({NOTE: document.date} if document.date else {})


def _share_years(text: str, times: list[Time]) -> None:
    """In "from May 1 to May 4, 2020", the year is that of both."""
    for first, second in pairwise(times):
        value, end = first.value or "", exact_date(second.value)
        if end and _YEARLESS.fullmatch(value) and text[first.end : second.begin].strip() in _RANGE_WORDS:
            first.value = f"{end.year - (value[5:] > end.isoformat()[5:])}{value[4:]}"


def _anchor(parse: Parse, times: list[Time], anchors: dict[str, date]) -> None:
    """Turns relative values into dates, where the note's date or an earlier one allows."""
    reference: tuple[int, date] | None = None
    _share_years(parse.document.text, times)
    for time in times:
        if not time.value or not (indices := parse.tokens.overlapping(time)):
            continue
        head, before = parse.tokens.head_of(indices), parse.word_before(indices.start)
        when, sentence = tense(parse, head), parse.sentence_of(head)
        direction = (
            _DIRECTIONS.get(parse.lemmas[indices.start]) or _DIRECTIONS.get(before) or _DIRECTIONS.get(when or "", 0)
        )
        if not _BIRTH_WORDS.isdisjoint(parse.lemmas[max(0, indices.start - 2) : indices.start]):
            direction = -1
        if time.kind == "DURATION" and before == "in" and when in (AFTER, None) and time.text[:3].lower() != "the":
            time.kind, time.value = "DATE", f"{NOTE}+{time.value}"
        is_stated = not time.value.startswith((OPERATION, REFERENCE))
        is_near = reference and sentence - reference[0] <= _REFERENCE_REACH
        time.value = resolved(
            time.value, anchors | ({REFERENCE: reference[1]} if reference and is_near else {}), direction
        )
        if time.kind == "DATE":
            reference = (sentence, day) if (day := exact_date(time.value)) else None
            # Days after an operation count from the last one that the text dates.
            near = parse.lemmas[max(parse.sentences[sentence].start, indices.start - _OPERATION_REACH) : indices.start]
            if day and is_stated and any(word.endswith(_OPERATIONS) for word in near):
                anchors = anchors | {OPERATION: day}
            elif day and ADMISSION not in anchors and near[-2:] == ["admit", "on"]:
                anchors = anchors | {ADMISSION: day}


def _relate_to_note(event: Event, value: str, note: date | None) -> None:
    """A day outweighs a tense, but "today" leaves it to the tense whether it has happened yet."""
    day = -1 if value.startswith(BIRTH) and event.modality == "ACTUAL" else days_after_note(value, note)
    if day:
        event.relative_to_note = BEFORE if day < 0 else AFTER
    elif day == 0 and event.relative_to_note not in (BEFORE, AFTER):
        event.relative_to_note = OVERLAP
