"""Gives a time of the clock, as in "at 0300", its day."""

import re
from bisect import bisect_right
from datetime import timedelta

from clinicas.document import Document
from clinicas.document.annotations import Time
from clinicas.stages.time.header import header_label, is_in_section, tells_of_stay
from clinicas.stages.time.values import NOTE, VAGUE, clock_time, days_after_note, exact_date

_STATEMENT_END = re.compile(r"\n(?![a-z])|(?<![ap]\.m)[.;]\s|(?<=[ap]\.m)\.\s+[A-Z]")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")
_BESIDE = re.compile(r"(?i)(?:\*\*\])?,? +(?:(?:at|on|around|about|@) ?){0,2}(?:\[\*\*)?")
_HABIT = re.compile(
    r"(?i)\b(?:usual|typical|normal)ly\b|\b(?:always|often|sometimes|every|each|episodes|takes|wakes|goes|eats)\b"
)
# "Wakes at 4 am" is a habit, so an hour in that form needs a verb in the past unless it opens its statement.
_ONCE = re.compile(r"(?i)\w{2}ed\b|\b(?:was|were|had|a?woke|took|gave|given|began|came|went|got|fell|sent|done)\b")
_OF_24_HOURS = re.compile(r"\d\d:?\d\d(?! ?[AaPp])")
# "A mass at 2:00" is a place.
_ON_DIAL = re.compile(r"(?i)\b(?:mass|lesion|nodule|cyst|tear|breast|cm|mm)\b[^.;]{0,30} at (?:\d|1[0-2]):[03]0\Z")
_OVERNIGHT = re.compile(r"(?i)\b(?:overnight|o/n|night (?:events|shift))\b")
# In these, an hour is that of a routine, or of some day in the past.
_OF_OTHER_DAYS = ("Medications", "Instructions", "Past Medical History", "Past Surgical History", "Patient History")
_EVENING, _MORNING, _NOON = "18:00", "07:00", "12:00"
_NEAR, _REACH = 50, 400


def _day_of(time: Time) -> str:
    """Returns the day that a time names, which may be counted from the note, or nothing if it is less exact."""
    day = (time.value or "").removesuffix("TNI").removesuffix("TEV").removesuffix("TMO").removesuffix("TAF")
    return day[:10] if exact_date(day) else day if days_after_note(day, None) is not None else ""


def _later(day: str, count: int) -> str:
    if exact := exact_date(day):
        return (exact + timedelta(count)).isoformat()
    count += days_after_note(day, None) or 0
    return f"{NOTE}{'+' if count > 0 else '-'}P{abs(count)}D" if count else NOTE


class _Clock:
    """What a note says of the days on which its hours fall."""

    def __init__(self, document: Document, times: list[Time], hours: list[Time]) -> None:
        text = self._text = document.text
        self._document = document
        self._today = document.date.isoformat() if document.date else NOTE
        self._is_of_today = not tells_of_stay(document, times)
        self._dates = [t for t in times if t.kind in ("DATE", "TIME") and t.value not in VAGUE]
        self._dates = [t for t in self._dates if not (t.value or "").startswith("T")]
        self._begins = [time.begin for time in self._dates]
        self._routines = {time.begin for time in times if time.kind == "SET"}
        self._statements = [0, *(end.end() for end in _STATEMENT_END.finditer(text)), len(text) + 1]
        self._paragraphs = [0, *(end.end() for end in _PARAGRAPH_END.finditer(text))]
        stamps = (hour for hour in hours if (day := self._beside(hour)) and header_label(text, day) == NOTE)
        # The hour at which the note was written.
        self._now = next((clock_time(hour.value) for hour in stamps), None)
        told = "".join(
            "E" if c >= _EVENING else "M" if c < _MORNING else "" for h in hours if (c := clock_time(h.value))
        )
        self._passes_midnight = "EM" in told

    def _beside(self, hour: Time) -> Time | None:
        place = bisect_right(self._begins, hour.begin)
        for time in self._dates[max(0, place - 1) : place + 1]:
            gap = min(time.end, hour.end), max(time.begin, hour.begin)
            if _BESIDE.fullmatch(self._text, *gap):
                return time
        return None

    def day(self, hour: Time) -> str:
        """Returns the day of the date beside or before an hour, or else the note's. Nothing if it is in doubt."""
        text, clock = self._text, clock_time(hour.value) or ""
        if _ON_DIAL.search(text, max(0, hour.begin - _NEAR), hour.end):
            return ""
        count = bisect_right(self._statements, hour.begin)
        begin, end = max(self._statements[count - 1], hour.begin - _REACH), self._statements[count]
        end = min(end, hour.end + _REACH)
        paragraph = self._paragraphs[bisect_right(self._paragraphs, hour.begin) - 1]
        place = bisect_right(self._begins, hour.begin)
        last = self._dates[place - 1] if place else None
        if not (date := self._beside(hour)):
            is_routine = _HABIT.search(text, begin, end) or not self._routines.isdisjoint(range(begin, end))
            if not _OF_24_HOURS.match(hour.text) and hour.begin - begin > len("At "):
                is_routine = is_routine or not _ONCE.search(text, begin, end)
            date = last if last and last.begin >= paragraph and header_label(text, last) != NOTE else None
            # A date that follows in the sentence may be its own, or that of the next thing.
            if is_routine or (bisect_right(self._begins, end - 1) > place and not (date and date.begin >= begin)):
                return ""
            if date and date.begin < begin and not self._goes_on(date):
                return ""
        if date and (day := _day_of(date)):
            return _later(day, 1) if (date.value or "").endswith("TNI") and clock < _NOON else day
        return "" if date else self._day_of_note(hour, clock, max(paragraph, hour.begin - _REACH), end)

    def _goes_on(self, date: Time) -> bool:
        """Whether later sentences are still of a date's day, as they are after "today" or a date that heads a line."""
        is_heading = date.text[0].isdigit() and self._text.endswith("\n", 0, date.begin)
        is_last_night = date.value == f"{_later(self._today, -1)}TNI"
        return is_last_night or _day_of(date) == self._today or is_heading

    def _day_of_note(self, hour: Time, clock: str, begin: int, end: int) -> str:
        if not self._is_of_today or is_in_section(self._document, hour.begin, *_OF_OTHER_DAYS):
            return ""
        is_written_early = self._now is not None and self._now < _NOON
        if _OVERNIGHT.search(self._text, begin, end) or (self._passes_midnight and is_written_early):
            return _later(self._today, -1) if clock >= _EVENING else self._today
        is_after_note = self._now is not None and clock > self._now and clock >= _EVENING
        return "" if is_after_note or self._passes_midnight else self._today


def date_hours(document: Document, times: list[Time]) -> None:
    """Puts the day before the value of each time of the clock, in place. The other times are already anchored."""
    if hours := [time for time in times if (time.value or "").startswith("T") and clock_time(time.value)]:
        clock = _Clock(document, times, hours)
        for hour, day in [(hour, clock.day(hour)) for hour in hours]:
            hour.value = f"{day}{hour.value}"
