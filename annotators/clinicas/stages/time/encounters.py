"""Finds the events of care that are no mentions, such as an admission or an appointment."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from clinicas.document import Document
from clinicas.document.annotations import Happening, Time
from clinicas.stages.coreference.people import person_word
from clinicas.stages.time.events import AFTER, BEFORE, OVERLAP, PATIENT
from clinicas.stages.time.header import header_label
from clinicas.stages.time.parse import SUBJECTS, Parse, words_of
from clinicas.stages.time.values import ADMISSION, DISCHARGE, FUTURE, NOTE, days_after_note, resolved

_ENCOUNTERS = ("admission", "discharge", "transfer", "visit", "operation", "death")
# "She admits to pain" and "she sees well" are no encounters.
_PASSIVE_ONLY = ("admit", "see", "discharge", "transfer")
_PEOPLE = frozenset("he she who man woman gentleman lady male female boy girl child infant".split())
_HEADER_ENCOUNTERS = {ADMISSION: "admission", DISCHARGE: "discharge"}
# The words of a plan that lead up to its time, as in "RTC 2 weeks" and "follow up with cardiology in 3 months".
_APPOINTMENT = re.compile(
    r"(?i)(?:\A|[.:;,>\n]\s*|- |\b(?:will|to|please|should|and) )"
    r"(?:(?P<discharge>(?:anticipate|expect|plan(?: for)?|likely) (?:discharge|d/c)(?: home)?)|"
    r"(?:rtc|rto|f/u|follow[- ]?up|return|come back|see (?:him|her|you)(?: back| again)?)"
    r"(?: to (?:the )?(?:clinic|office)|(?P<with>[^.;,\n]{0,40}? (?=in |on )))?):? ?(?:(?:in|on) (?:about )?)?\Z"
)
# A line of a list of appointments, up to its date.
_BOOKING = re.compile(
    r"(?i)(?:\A|\n)[-*•\d.) ]*(?:dr\b\.?|[\w ]{0,30}\b(?:clinic|appointment|appt|(?:wound|post-?op) check))"
    r"(?:(?!\d[-/]\d)[^.;\n])*\Z"
)
_EMERGENCY = r"(?:(?:the|an?|our|his|her) )?(?:e[dr]|a&e|emergency (?:room|department)|urgent care|clinic|hospital)"
_CLINICIAN = r"(?:(?:the|an?|his|her) )?(?:pcp|gp|doctor|physician|surgeon|dentist|\w+(?:olog|iatr)(?:y|ist)|dr\.? \w+)"
_PAST_VISIT = re.compile(
    rf"(?i)\b(?:(?:went|came|brought|taken|sent|ended up|was) (?:to|in|at) {_EMERGENCY}|saw {_CLINICIAN})"
    r" (?:(?:on|in) )?(?:\[\*\*)?\Z"
)
_NOT_BOOKED = re.compile(r"(?i)\b(?:if|was|were|had|showed|work|school|sports?|play|normal)\b")
_ENDS_APPOINTMENT = re.compile(r"(?i)\s*(?:[.,;(\n]|\Z|(?:with|w/|for|or|and|to|at|in)\b)")
_WAIT = re.compile(r"P\d+[DWMY]")
_REACH = 80


def _has_person(parse: Parse, verb: int, name: str) -> bool:
    """Whether a verb is said of a person. "The pain returned" is no visit."""
    subjects = parse.below(verb, *SUBJECTS)
    if parse.tokens.deprels[verb] == "conj":
        subjects = subjects or parse.below(parse.tokens.heads[verb], *SUBJECTS)
    if not subjects:
        return name != "visit" or parse.tokens.deprels[verb] == "root"
    word = parse.tokens.words[subjects[0]].lower()
    is_name = parse.tags[subjects[0]] == "NNP" and subjects[0] not in parse.mentions
    return word in _PEOPLE or bool(person_word(word)) or is_name


def _is_order(parse: Parse, verb: int) -> bool:
    """Whether a verb is an order, as in "Admit to medicine"."""
    return parse.tags[verb] == "VB" and not parse.below(verb, *SUBJECTS)


def encounter_name(parse: Parse, index: int) -> str | None:
    """Returns the kind of encounter that a word tells of, if any."""
    lemma = parse.lemmas[index]
    name = next((name for name in _ENCOUNTERS if lemma in words_of(name)), None)
    if not name or not parse.is_verb(index):
        return name if lemma not in ("return", "present", "discharge") else None
    following = parse.lemmas[index + 1] if index + 1 < len(parse.lemmas) else ""
    # Notes drop the "was": "admitted 6/13 with dyspnea".
    if name in ("admission", "discharge") and (following in ("on", "with", "for", "home") or following[:1].isdigit()):
        return name
    if name in ("admission", "transfer") and following == "to" and _is_order(parse, index):
        return name
    if lemma in _PASSIVE_ONLY and parse.tags[index] != "VBN":
        return None
    if name == "visit" and not {"work", "school", "home", "off"}.isdisjoint(parse.lemmas[index : index + 3]):
        return None
    return name if _has_person(parse, index, name) else None


def stands_undated(parse: Parse, index: int, name: str) -> bool:
    """Whether an encounter is worth a row without a time.

    A visit is not, as each note is one. Nor is a bare noun, which may be a title or a service: "Surgery aware".
    """
    if parse.is_verb(index):
        return name != "visit" and (name != "death" or parse.tags[index] in ("VBD", "VBN"))
    head = parse.tokens.heads[index]
    is_undergone = parse.tokens.deprels[index] == "dobj" and parse.lemmas[head] in ("have", "undergo", "require")
    return name != "visit" and (is_undergone or parse.lemmas[max(0, index - 2) : index + 1] == ["time", "of", "death"])


def _encounter(document: Document, time: Time, what: str, day: int) -> Happening:
    return Happening(
        time.begin,
        time.end,
        document=document.name,
        what=what,
        subject=PATIENT,
        status="planned" if day > 0 else "actual",
        relative_to_note=AFTER if day > 0 else BEFORE if day < 0 else OVERLAP,
    )


def _has_mention(document: Document, begin: int, end: int) -> bool:
    first, last = (bisect_left(document.mentions, edge, key=attrgetter("begin")) for edge in (begin, end))
    return first < last


def _appointment(document: Document, time: Time) -> tuple[Happening, str] | None:
    text, value = document.text, time.value or ""
    plan = _APPOINTMENT.search(text, max(0, time.begin - _REACH), time.begin) if value else None
    if not plan or _NOT_BOOKED.search(plan[0]) or not _ENDS_APPOINTMENT.match(text, time.end):
        return None
    # In "follow-up CT in 3 months" it is the scan that is planned.
    if _has_mention(document, plan.start(), time.begin):
        return None
    value = resolved(
        f"{NOTE}+{value}" if _WAIT.fullmatch(value) else value, {NOTE: document.date} if document.date else {}, FUTURE
    )
    is_to_come = (days_after_note(value, document.date, is_rough=True) or 0) > 0
    return (_encounter(document, time, "discharge" if plan["discharge"] else "visit", 1), value) if is_to_come else None


def _dated_visit(document: Document, time: Time) -> Happening | None:
    """Returns the visit that a date follows, as in "saw her PCP on Monday" or in a list of appointments."""
    start, day = max(0, time.begin - _REACH), days_after_note(time.value, document.date, is_rough=True) or 0
    words = (_BOOKING if day > 0 else _PAST_VISIT).search(document.text, start, time.begin) if day else None
    if not words or _has_mention(document, words.start(), time.begin):
        return None
    return _encounter(document, time, "visit", day)


def timed_encounters(document: Document) -> Iterator[tuple[Happening, str]]:
    """Yields the encounters that a header or a plan gives a time, each with its value. Their offsets are the time's."""
    for time in document.times:
        what = _HEADER_ENCOUNTERS.get(header_label(document.text, time) or "")
        if what and time.value:
            yield _encounter(document, time, what, days_after_note(time.value, document.date) or 0), time.value
        elif time.kind in ("DATE", "DURATION") and (appointment := _appointment(document, time)):
            yield appointment
        elif time.kind == "DATE" and time.value and (visit := _dated_visit(document, time)):
            yield visit, time.value
