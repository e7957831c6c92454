"""Reads a note's date as databases and spreadsheets write it, without ever guessing between day and month."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from clinicas.errors import InputError

_MAX_LENGTH = 80
_EARLIEST_SHORT_YEAR = 1950
_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES, 1) for size in (3, 4, 9)}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
# Java and Unix print the year after the time.
_YEAR_LAST = re.compile(r"^([a-z]+ +\d+) \d+:\d\d\S*(?: [a-z]+)? (\d{4})$")
_PART = r"(\d++|[a-z]{3,9}+)(?:(?<=\d)(?:st|nd|rd|th)\b)?+"
_BETWEEN = r"(?:[-/.,\s]++(?:of\s)?)?+"
# A zone, or a time in any form. It is dropped.
_TIME = r"z|[+-]\d\d:?\d\d|(?:[t:_-]|,?\s+(?:at |@ ?|- )?)\d.*"
_DATE = re.compile(rf"{_PART}{_BETWEEN}{_PART}{_BETWEEN}{_PART}(?:{_TIME})?")
_COMPACT = re.compile(r"((?:18|19|20|21)\d\d|0001|9999)(\d\d)(\d\d)(?:[t _-]?\d\d[\d:.]*|\.0+)?(?:z|[+-][\d:]{4,5})?")
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
_EXCEL_START, _SAS_START, _UNIX_START = date(1899, 12, 30), date(1960, 1, 1), date(1970, 1, 1)
_SECONDS_A_DAY = 86_400
# What databases and spreadsheets write for a date that was never filled in.
_PLACEHOLDERS = {
    *(date.min, date(1753, 1, 1), date(1840, 12, 31), _EXCEL_START, date(1899, 12, 31), date(1900, 1, 1), date.max),
}
_ZEROS = re.compile(r"0+(?:[-/.]0+){0,2}(?:[ t][0:.]+)?|1/0/1900.*")
# The reading of a date that is the same in either order of day and month.
_EITHER = "either"

Readings = dict[str, date]


class AmbiguousDateError(InputError):
    """The rest of the table is likely to have the same fault."""


def parse_date(value: Any, order: str | None) -> date | None:
    """Returns a cell's date, or None if it is a database's placeholder for no date, such as 1900-01-01.

    Args:
        value: A date, a number or text. Any time of day is dropped.
        order: `mdy` or `dmy`, or None if that is not known.

    Raises:
        AmbiguousDateError: It could be month-first or day-first, and `order` is None.
        InputError: It is not a date, or not one in that order.
    """
    found = _readings(value)
    days = {day for own, day in found.items() if order is None or own in (order, _EITHER)}
    if len(days) > 1:
        raise AmbiguousDateError("its date could be month-first or day-first; say which with --date-order mdy or dmy")
    if not days:
        raise InputError("its date cannot be read; write it as 2024-01-31, or ignore it with --date-column none")
    day = days.pop()
    return None if day in _PLACEHOLDERS else day


def possible_orders(value: Any) -> set[str]:
    """Returns `mdy` for 1/31/2024, both orders for 1/2/2024, and none for a date that needs no order."""
    return _readings(value).keys() - {_EITHER}


def _readings(value: Any) -> Readings:
    if isinstance(value, date):
        return {_EITHER: value.date() if isinstance(value, datetime) else value}
    text = str(value).strip().lower()
    return _text_readings(text) if len(text) <= _MAX_LENGTH else {}


@lru_cache(maxsize=10_000)
def _text_readings(text: str) -> Readings:
    if _ZEROS.fullmatch(text):
        return {_EITHER: date.min}
    if (compact := _COMPACT.fullmatch(text)) and (day := _date(*compact.groups())):
        return {_EITHER: day}
    if number := _NUMBER.fullmatch(text):
        day = _counted_date(number[1])
        return {_EITHER: day} if day else {}
    match = _DATE.fullmatch(_YEAR_LAST.sub(r"\1 \2", _WEEKDAY.sub("", text)))
    if not match:
        return {}
    first, second, third = match.groups()
    if len(first) == 4 and first.isdecimal():
        options = {_EITHER: _date(first, second, third)}
    elif first.isalpha():
        options = {_EITHER: _date(third, first, second)}
    elif second.isalpha() or first.lstrip("0") == second.lstrip("0"):
        options = {_EITHER: _date(third, second, first)}
    else:
        options = {"mdy": _date(third, first, second), "dmy": _date(third, second, first)}
    return {order: day for order, day in options.items() if day}


def _latest_year() -> int:
    """No note is from further ahead than this."""
    return date.today().year + 1


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        number = int(year)
        if len(year) == 2:
            number = _latest_year() - (_latest_year() - number) % 100
            # It is more likely the day of a date that starts with its year, as in 24-01-31.
            if number < _EARLIEST_SHORT_YEAR:
                return None
        return date(number, _MONTHS.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None


def _counted_date(digits: str) -> date | None:
    """Reads Excel's count of days, or Unix's of seconds or milliseconds."""
    count = int(digits)
    if len(digits) == 5:
        # SAS counts days too, from 1960. A count that could be SAS's is not read.
        if (_SAS_START + timedelta(count)).year <= _latest_year():
            return None
        day = _EXCEL_START + timedelta(count)
    elif len(digits) in (10, 13) and digits[0] != "0":
        day = _UNIX_START + timedelta(int(digits[:10]) // _SECONDS_A_DAY)
    else:
        return None
    return day if day.year <= _latest_year() else None
