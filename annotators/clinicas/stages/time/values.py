"""The values of times, and the arithmetic on them.

A value is ISO 8601, with X for what is unknown, or an anchor and a shift, as in `DOC-P1D`.
"""

import calendar
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta

# The note's date, the operation, the admission, birth, the start of a course, and the last time mentioned.
NOTE, OPERATION, ADMISSION, BIRTH, START, REFERENCE = "DOC", "OP", "ADM", "BIRTH", "START", "REF"
# The first contact for an illness, and what "day +30" counts from, such as a transplant.
PRESENTATION, DAY_ZERO = "PRES", "ZERO"
DISCHARGE = "DIS"
WHOLE_WEEK = "WK"
# The directions in which a weekday, or a date with no year, is looked for from the note.
PAST, FUTURE = -1, 1
UNKNOWN_DAY = "XXXX-XX-XX"
# The values of words such as "recently" and "at that time", which date nothing.
VAGUE = frozenset(["PAST_REF", "PRESENT_REF", "FUTURE_REF", UNKNOWN_DAY])
# A shifted day may go on with a time of day, and a shifted year with a month and a day.
_SHIFTED = re.compile(r"([A-Z]+?)(?:([-+])P(\d+)([DWMY]|WK))?(T(?:\d.*|MO|AF|EV|NI)|(?<=Y)-\d\d(?:-\d\d)?)?")
_MONTH_OR_YEAR = re.compile(r"[1-9]\d{3}(-\d\d)?")
_DAYS = {"D": 1, "W": 7}
CLOSE_DAYS = 60
# The first month of each season, in the northern hemisphere. A winter has the year in which it starts.
_SEASONS = {"SP": 3, "SU": 6, "FA": 9, "WI": 12}
_SEASON = re.compile(r"([1-9]\d{3}|XXXX)-(SP|SU|FA|WI)")
_SEASON_DAYS = 91
_WEEKDAY = re.compile(r"XXXX-WXX-(\d)")
_MONTH = re.compile(r"XXXX-\d\d")
# A length of time in days, weeks, months or years.
WHOLE_DAYS = re.compile(r"P\d+[DWMY]")
_CLOCK = re.compile(r"T(\d\d:\d\d)$")
_SHORT_YEAR = re.compile(r"XX\d\d")
# Two-digit years are compared as those from 1940 to 2039.
_FIRST_SHORT_YEAR = "40"
_FULL_DATE = re.compile(r"\d{4}-\d\d-\d\d(?!/)")


def exact_date(value: str | None) -> date | None:
    """Returns the day that a value names, or None if it is less exact or a range."""
    with suppress(ValueError):
        return date.fromisoformat(match[0]) if (match := _FULL_DATE.match(value or "")) else None
    return None


def clock_time(value: str | None) -> str | None:
    """Returns the hour and minute that a value ends with, such as `03:00`, or None."""
    return match[1] if (match := _CLOCK.search(value or "")) else None


def comparable(value: str | None) -> str | None:
    """Returns a value whose year has two digits with a century, which is good only for ordering and counting."""
    if not (value and _SHORT_YEAR.match(value)):
        return value
    return ("19" if value[2:4] >= _FIRST_SHORT_YEAR else "20") + value[2:]


def earliest_date(value: str | None) -> date | None:
    """Returns the first day of a day, week, month, season or year, or of a range of them."""
    if not value:
        return None
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-W\d\d", value):
            return date.fromisoformat(value)
        if season := _SEASON.fullmatch(value):
            return date(int(season[1]), _SEASONS[season[2]], 1)
    match = re.match(r"([1-9]\d{3})(?:-(0[1-9]|1[0-2]))?(?!\d)", value)
    first_of_month = date(int(match[1]), int(match[2] or 1), 1) if match else None
    return exact_date(value.partition("/")[0]) or first_of_month


def latest_date(value: str | None) -> date | None:
    """Returns the last day of a day, week, month or year, or of a range of them."""
    last = (value or "").rpartition("/")[2]
    if not (start := earliest_date(last)) or exact_date(last):
        return start
    if _SEASON.fullmatch(last):
        return start + timedelta(_SEASON_DAYS - 1)
    if "W" in last:
        return start + timedelta(6)
    month = start.month if len(last) > len("2024") else 12
    return date(start.year, month, calendar.monthrange(start.year, month)[1])


def days_after_note(value: str | None, note: date | None, *, is_rough: bool = False) -> int | None:
    """Returns how many days after the note a value lies, or None if that is unknown.

    With `is_rough`, a month or a year gets a number too, which is good only for ordering.
    """
    if not value:
        return None
    if note and (day := earliest_date(value) if is_rough else exact_date(value)):
        return (day - note).days
    sizes = _DAYS | {"M": 30, "Y": 365, WHOLE_WEEK: 7} if is_rough else _DAYS
    if (match := _SHIFTED.fullmatch(value or "")) and match[1] == NOTE and (match[4] or "D") in sizes:
        return int(f"{match[2] or ''}{match[3] or 0}") * sizes[match[4] or "D"]
    return None


def _shifted(day: date, count: int, unit: str) -> str:
    """The result is as exact as the unit: two years ago is a year."""
    if unit in _DAYS:
        return (day + timedelta(count * _DAYS[unit])).isoformat()
    if unit == WHOLE_WEEK:
        return (day + timedelta(weeks=count)).strftime("%G-W%V")
    year, month = divmod(12 * day.year + day.month - 1 + count * (12 if unit == "Y" else 1), 12)
    return date(year, month + 1, 1).isoformat()[: 4 if unit == "Y" else 7]


def counted_from(origin: str | None, value: str) -> str | None:
    """Returns the calendar value of a shift such as `REF+P2M` from `origin`, or None if that is too vague for it."""
    if (whole := comparable(origin)) != origin:
        return (found := counted_from(whole, value)) and f"XX{found[2:]}"
    match, start = _SHIFTED.fullmatch(value), earliest_date(origin)
    if not (match and start and origin):
        return None
    unit, rough = match[4] or "D", _MONTH_OR_YEAR.fullmatch(origin)
    if not exact_date(origin) and not (rough and (unit == "Y" or (unit == "M" and rough[1]))):
        return None
    with suppress(ValueError, OverflowError):
        return _shifted(start, int(f"{match[2] or ''}{match[3] or 0}"), unit) + (match[5] or "")
    return None


def near_day(value: str, near: date, max_days: int) -> str | None:
    """Returns a day's value with its whole year, if some year that it allows puts it within `max_days` of `near`."""
    for year in map(str, (near.year, near.year - 1, near.year + 1)):
        day = exact_date(year + value[4:]) if year.endswith(value[:4].lstrip("X")) else None
        if day and abs((day - near).days) <= max_days:
            return year + value[4:]
    return None


def _nearest(value: str, note: date, direction: int) -> str:
    """Returns the last or next weekday, season, month or day that fits a value with no year."""
    if match := _WEEKDAY.match(value):
        days = (direction * (int(match[1]) - note.isoweekday())) % 7 or 7
        return (note + timedelta(direction * days)).isoformat() + value[match.end() :]
    if match := _SEASON.fullmatch(value):
        # "Last summer" is one that is nearly over, at least.
        start = note - timedelta(CLOSE_DAYS if direction == PAST else 0)
        return _nearest(f"XXXX-{_SEASONS[match[2]]:02}", start, direction)[:4] + value[4:]
    own, today = value[5:10], note.isoformat()[5 : 5 + len(value[5:10])]
    is_in_other_year = own < today if direction == FUTURE else own > today
    year = note.year + direction if is_in_other_year else note.year
    return value if own == "02-29" and not calendar.isleap(year) else f"{year}{value[4:]}"


def last_or_next(value: str, note: date, direction: int) -> str:
    """Resolves a month or a weekday that has "last" or "next" before it, and returns any other value as it is.

    Nobody calls last month "last March", or tomorrow "next Tuesday", so the nearest ones are passed over.
    """
    if _MONTH.fullmatch(value):
        return _nearest(value, date.fromisoformat(_shifted(note, 3 * direction, "M") + "-01"), direction)
    return _nearest(value, note + timedelta(direction), direction) if _WEEKDAY.match(value) else value


def resolved(value: str, anchors: Mapping[str, date], direction: int) -> str:
    """Fills in what the anchors' dates settle. `direction` is `PAST`, `FUTURE`, or 0 if unknown."""
    note = anchors.get(NOTE)
    with suppress(ValueError, OverflowError):
        if (match := _SHIFTED.fullmatch(value)) and match[1] in anchors:
            return counted_from(anchors[match[1]].isoformat(), value) or value
        if value.startswith("XXXX-"):
            if note and direction:
                return _nearest(value, note, direction)
            near = note or anchors.get(ADMISSION)
            return (near and near_day(value, near, CLOSE_DAYS)) or value
        if note and value.startswith("XX") and value[2].isdigit():
            # Nothing is planned more than ten years ahead, and a date with no tense is seldom over one.
            latest = note.year + {PAST: 0, 0: 1, FUTURE: 10}[direction]
            return f"{latest - (latest - int(value[2:4])) % 100}{value[4:]}"
    return value
