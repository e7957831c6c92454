"""The `time` stage."""

from datetime import date
from functools import partial

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Event, Time
from clinicas.models.shared import encode
from clinicas.stages.assertion.predicates import PredicateCues
from clinicas.stages.time.anchoring import anchor_times, note_anchors
from clinicas.stages.time.clock import date_hours
from clinicas.stages.time.dates import owners_of_times
from clinicas.stages.time.events import AFTER, BEFORE, OVERLAP, event_heads, make_event, tense
from clinicas.stages.time.expressions import find_times
from clinicas.stages.time.links import find_links
from clinicas.stages.time.markup import skipped_tokens
from clinicas.stages.time.parse import Parse
from clinicas.stages.time.timeline import note_timeline
from clinicas.stages.time.values import BIRTH, FUTURE, NOTE, PAST, days_after_note

_AMOUNTS = ("strength", "dose", "rate", "value")


def add_time(document: Document, settings: Settings) -> None:
    """Sets a note's times, events, temporal links and timeline, and its date if only its header gives one."""
    parse = Parse(document)
    skipped = skipped_tokens(document)
    times = _anchored_times(parse, settings)
    document.times = [time for time in times if skipped.isdisjoint(document.tokens.overlapping(time))]
    skipped |= {index for time in times for index in document.tokens.overlapping(time)}
    heads = event_heads(parse, encode(document, settings))
    cues = PredicateCues(document, settings)
    document.events = [make_event(parse, index, cues) for index in heads if index not in skipped]
    document.time_links = find_links(parse, document.events, document.times)
    for link in document.time_links:
        if link.category in ("CONTAINS", "OVERLAP") and isinstance(link.first, Time) and isinstance(link.second, Event):
            _relate_to_note(link.second, link.first.value or "", document.date)
    document.timeline = note_timeline(parse)


def complete_time(document: Document, settings: Settings) -> None:
    """Gives values to cTAKES' times, which have none, and makes the timeline."""
    parse = Parse(document)
    ours = _anchored_times(parse, settings)
    at_token = {index: time for time in ours for index in document.tokens.overlapping(time)}
    for time in document.times:
        twins = (at_token[index].value for index in document.tokens.overlapping(time) if index in at_token)
        time.value = time.value or next(twins, None)
    document.timeline = note_timeline(parse)


def _anchored_times(parse: Parse, settings: Settings) -> list[Time]:
    """Finds the note's times, among them those that only a mention's `date` shows to be one."""
    document = parse.document
    dated = [(part, mention) for mention in document.mentions for part in mention.attributes if part.kind == "date"]
    times = find_times(document.text, settings.date_order, [part for part, _ in dated], document.date)
    # "Preoperative diagnosis" is the name of a section.
    times = [time for time in times if time.kind != "PREPOSTEXP" or not _is_in_heading(parse, time)]
    # "Heparin at 1200" may be a rate.
    amounts = {part.begin for mention in document.mentions for part in mention.attributes if part.kind in _AMOUNTS}
    times = [time for time in times if not (time.text.isdecimal() and time.kind == "TIME" and time.begin in amounts)]
    owners = owners_of_times(times, dated)
    # An age describes a person, unless it says when something happened.
    times = [time for time in times if time.begin in owners or not (time.value or "").startswith(BIRTH)]
    document.date = note_anchors(document, times).get(NOTE)
    anchor_times(document, times, owners, partial(_direction_by_tense, parse))
    date_hours(document, times)
    return times


def _is_in_heading(parse: Parse, time: Time) -> bool:
    return any(map(parse.is_in_heading, parse.tokens.overlapping(time)))


def _direction_by_tense(parse: Parse, time: Time) -> int:
    indices = parse.tokens.overlapping(time)
    when = tense(parse, parse.tokens.head_of(indices)) if indices else None
    # "RTC in 2 weeks" has no verb.
    if when == AFTER or (when is None and time.kind == "DURATION"):
        return FUTURE
    return PAST if when == BEFORE else 0


def _relate_to_note(event: Event, value: str, note: date | None) -> None:
    """A day outweighs a tense, but "today" leaves it to the tense whether it has happened yet."""
    day = -1 if value.startswith(BIRTH) and event.modality == "ACTUAL" else days_after_note(value, note)
    if day:
        event.relative_to_note = BEFORE if day < 0 else AFTER
    elif day == 0 and event.relative_to_note not in (BEFORE, AFTER):
        event.relative_to_note = OVERLAP
