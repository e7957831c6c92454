"""Turns an age, as in "at age 12", into years, where the note gives the patient's date of birth or present age."""

import re
from datetime import date

from clinicas.document.annotations import Time
from clinicas.stages.coreference.people import OTHERS
from clinicas.stages.time.values import BIRTH, NOTE, PAST, earliest_date, latest_date, resolved

_OPENING, _REACH = 1500, 30
_AGE = re.compile(rf"{BIRTH}\+P(\d+)([YM])")
_BIRTH_LABEL = re.compile(r"(?i)\b(?:d\.?o\.?b|date of birth|birth ?date)\W+\Z")
_PRESENT_AGE = re.compile(
    r"(?<![\w./-])(?:(\d{1,3})(?i:[- ]?(?:(?:years?|yrs?)[- ]old|y[/.]?o\.?)(?: ?[mf])?)|"
    r"(?:(?<![^\n])|(?<=[.:] )|(?<=\ba ))(\d\d) ?[MF](?=,| (?:with|w/|h/o|hx|s/p|p/w|PMH))|(?i:age): ?(\d\d))(?!\w)"
)
_OTHER_PERSON = re.compile(rf"(?i)\b(?:{'|'.join(OTHERS)}|mom|mum|dad|maternal|child|(?:born|delivered) to|when)\b")
# The first and last month in which the patient can have been born, counted from the year 0.
Birth = tuple[int, int]


def _months(day: date) -> int:
    return 12 * day.year + day.month - 1


def _by_date_of_birth(text: str, times: list[Time], note: date | None) -> Birth | None:
    values = {
        resolved(time.value or time.text[-4:], {NOTE: note} if note else {}, PAST)
        for time in times
        if time.begin < _OPENING
        and (label := _BIRTH_LABEL.search(text, max(0, time.begin - _REACH), time.begin))
        and not _OTHER_PERSON.search(text, max(0, label.start() - _REACH // 2), label.start())
    }
    value = values.pop() if len(values) == 1 else None
    first, last = earliest_date(value), latest_date(value)
    return (_months(first), _months(last)) if first and last else None


def _by_present_age(text: str, note: date | None) -> Birth | None:
    """The first age in a note is the patient's, unless another person is named beside it."""
    age = _PRESENT_AGE.search(text, 0, _OPENING)
    if not (age and note) or _OTHER_PERSON.search(text, max(0, age.start() - _REACH), age.end() + _REACH // 2):
        return None
    last = _months(note) - 12 * int(age[1] or age[2] or age[3])
    return last - 12, last


def birth_of(text: str, times: list[Time], note: date | None) -> Birth | None:
    """Returns when the patient was born, or None if the note does not say. The times are not yet anchored."""
    return _by_date_of_birth(text, times, note) or _by_present_age(text, note)


def years_of_age(value: str, birth: Birth | None, note: date | None) -> str:
    """Returns the years in which the patient was of an age, such as `1963/1964`. Any other value stays as it is."""
    if not (birth and (age := _AGE.fullmatch(value))):
        return value
    size = 12 if age[2] == "Y" else 1
    first, last = birth[0] + size * int(age[1]), birth[1] + size * (int(age[1]) + 1)
    if note and first <= _months(note):
        last = min(last, _months(note))
    return str(first // 12) if first // 12 == last // 12 else f"{first // 12}/{last // 12}"
