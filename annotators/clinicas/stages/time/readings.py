"""Turns what a pattern of `time-patterns.tsv` matched into a value. Each takes the pattern's groups, in lower case."""

import calendar
import re
from collections.abc import Callable

from clinicas.stages.text.numbers import NUMBERS, TENS
from clinicas.stages.time.values import (
    ADMISSION,
    BIRTH,
    DAY_ZERO,
    DISCHARGE,
    NOTE,
    OPERATION,
    PRESENTATION,
    REFERENCE,
    START,
    UNKNOWN_DAY,
    WHOLE_WEEK,
)

Groups = dict[str, str]
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
COUNTS = (
    NUMBERS
    | {word: n for n, word in enumerate(ORDINALS, 1)}
    | {"a": 1, "an": 1, "once": 1, "twice": 2, "thrice": 3, "other": 2}
)
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_UNITS = {"s": "TS", "mi": "TM", "h": "TH", "d": "D", "n": "D", "w": "W", "mo": "M", "mt": "M", "y": "Y", "a": "Y"}
_DAY_PARTS = {
    "morning": "TMO",
    "afternoon": "TAF",
    "evening": "TEV",
    "night": "TNI",
    "nite": "TNI",
    "noc": "TNI",
    "a": "TMO",
    "p": "TEV",
}
_NEAR_DAYS = {
    **dict.fromkeys(("yesterday", "yest", "yday", "last"), -1),
    **dict.fromkeys(("tomorrow", "tmrw", "mane"), 1),
    "before yesterday": -2,
    "after tomorrow": 2,
}
_LATIN_TIMES = {"b": "2", "bi": "2", "semi": "2", "t": "3", "q": "4"}
# British notes write three days as 3/7, three weeks as 3/52 and three months as 3/12.
_FRACTION_UNITS = {"7": "D", "52": "W", "12": "M"}
_HOLIDAYS = {"christmas": "XXXX-12-25", "xmas": "XXXX-12-25", "boxing day": "XXXX-12-26", "new year": "XXXX-01-01"}
_EVES = {"christmas": "XXXX-12-24", "xmas": "XXXX-12-24", "new year": "XXXX-12-31"}
# "PTA" is "prior to admission".
_ANCHORS = {"admission": ADMISSION, "ta": ADMISSION, "presentation": PRESENTATION, "discharge": DISCHARGE}
_MAX_YEARS = 60
_EARLIER = ("ago", "back", "earlier", "before", "prior", "previously", "last", "previous", "past")


def _number(words: str) -> str:
    """Returns a number in digits. A range or a vague amount is X."""
    cardinal = re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", words.replace("-and-a-", " and a "))
    whole, half, _ = cardinal.partition(" and a half")
    parts = re.split("[- ]+", whole)
    extra = 0.5 if half else 0
    if re.fullmatch(r"[\d.]+", whole):
        return f"{float(whole) + extra:g}"
    is_one = all(part in COUNTS for part in parts) and (len(parts) == 1 or (len(parts) == 2 and parts[0] in TENS))
    return f"{sum(map(COUNTS.__getitem__, parts)) + extra:g}" if is_one else "X"


def _period(groups: Groups) -> str:
    name = groups.get("u", "day")
    unit = _UNITS.get(name[:2]) or _UNITS[name[0]]
    return f"P{unit[:-1]}{_number(groups.get('n', '1') + groups.get('half', ''))}{unit[-1]}"


def _shift(anchor: str, days: int) -> str:
    return f"{anchor}{'+' if days > 0 else '-'}P{abs(days)}D" if days else anchor


def _part(groups: Groups) -> str:
    return _DAY_PARTS.get(groups.get("part", ""), "")


def calendar_date(groups: Groups) -> str | None:
    """Returns a date's value, with X for an unknown year, or None for a day that no month has."""
    year, name, day = groups.get("year", ""), groups.get("month", ""), groups.get("day", "")
    if not name:
        return f"{year:X>4}"
    month = int(name) if name.isdecimal() else MONTHS.index(name[:3]) + 1
    if not 1 <= month <= 12:
        return None
    # An unknown year may be a leap year, as 2000 was.
    _, n_days = calendar.monthrange(int(year) if len(year) == 4 else 2000, month)
    if not 1 <= int(day or 1) <= n_days:
        return None
    return f"{year:X>4}-{month:02}" + (f"-{int(day):02}" if day else "")


def _years(groups: Groups) -> str | None:
    """Returns a range of years. "2011-12" is one, but "2011-03" is a month and "2005-08" could be either."""
    first, end = int(groups["year"]), groups["end"]
    length = int(end) - first if len(end) == 4 else (int(end) - first) % 100
    could_be_month = len(end) == 2 and 1 <= int(end) <= 12
    return f"{first}/{first + length}" if 0 < length <= (1 if could_be_month else _MAX_YEARS) else None


def _weekday(groups: Groups) -> str:
    number = [name[:3] for name in WEEKDAYS].index(groups["weekday"][:3]) + 1
    return f"XXXX-WXX-{number}{_part(groups)}"


def _fraction(groups: Groups) -> str:
    return f"{NOTE}{'-' if 'way' in groups else '+'}P{groups['n']}{_FRACTION_UNITS[groups['per']]}"


def _season(groups: Groups) -> str:
    name = groups["season"].replace("autumn", "fall")
    return f"{groups.get('year', 'XXXX')}-{name[:2].upper()}"


def _decade(groups: Groups) -> str:
    digits = groups["decade"] if len(groups["decade"]) > 1 else f"19{groups['decade']}"
    return f"{digits}0/{digits}9"


def _clock(groups: Groups) -> str:
    hour = int(groups["hour"])
    if "half" in groups:
        hour = hour % 12 + (12 if groups["half"] == "p" else 0)
    return f"T{hour:02}:{groups.get('minute', '00')}"


def _counted(groups: Groups) -> str:
    """The day of an operation is its day 0, and that of an admission or a course its day 1."""
    anchor = {"p": OPERATION, "h": ADMISSION}.get(groups.get("kind", "")[:1], START)
    first_day = 0 if anchor == OPERATION else 1
    return _shift(anchor, int(_number(groups["n"])) - first_day)


def _relative(groups: Groups) -> str:
    way = groups["way"]
    anchor = NOTE if way.startswith(("ago", "back", "from")) else OPERATION if way.startswith("post") else REFERENCE
    return f"{anchor}{'-' if way in _EARLIER else '+'}{_period(groups)}"


def _anchored(groups: Groups) -> str:
    anchor, way = _ANCHORS.get(groups["anchor"], OPERATION), groups["way"]
    return anchor if way == "of" else f"{anchor}{'+' if way in ('after', 'following') else '-'}{_period(groups)}"


def _neighbour(groups: Groups) -> str:
    way = groups["way"]
    anchor = REFERENCE if "the" in groups or way in ("following", "previous", "same", "that") else NOTE
    # "Last week" is a whole week, where "a week ago" is a day.
    period = _period(groups | {"n": "0" if way in ("this", "same", "that") else "1"}).replace("W", WHOLE_WEEK)
    return f"{anchor}{'-' if way in _EARLIER else '+'}{period}{_part(groups)}"


def _in_neighbour(groups: Groups) -> str | None:
    """Returns a month or a day of a year that is itself relative, as in "June of last year"."""
    day = calendar_date(groups)
    return day and _neighbour(groups | {"u": "year"}) + day.removeprefix("XXXX")


READINGS: dict[str, Callable[[Groups], str | None]] = {
    "calendar": calendar_date,
    "year": calendar_date,
    "years": _years,
    "near": lambda groups: _shift(NOTE, _NEAR_DAYS.get(groups["near"], 0)) + _part(groups),
    "weekday": _weekday,
    "decade": _decade,
    "fortnight": lambda groups: _shift(NOTE, -14 if "way" in groups else 14),
    "fraction": _fraction,
    "season": _season,
    "holiday": lambda groups: (_EVES if "eve" in groups else _HOLIDAYS).get(groups["name"]),
    "counted": _counted,
    "signed": lambda groups: _shift(DAY_ZERO, int(groups["days"])),
    "anchored": _anchored,
    "relative": _relative,
    "bound": lambda groups: _relative(groups | {"n": "several"}),
    "neighbour": _neighbour,
    "in-neighbour": _in_neighbour,
    "age": lambda groups: f"{BIRTH}+{_period({'u': 'years'} | groups)}",
    "every": lambda groups: f"R/{_period(groups)}",
    "times": lambda groups: f"{_LATIN_TIMES.get(groups['times']) or _number(groups['times'])}/{_period(groups)}",
    "weekdays": lambda groups: f"{groups['days'].count('day')}/P1W",
    "some-weekdays": lambda _: "X/P1W",
    "since": lambda groups: _relative(groups | {"way": "ago"}),
    "weekly": lambda _: "R/P1W",
    "fortnightly": lambda _: "R/P2W",
    "alternate": lambda _: "R/P2D",
    "period": _period,
    "half-hour": lambda _: "PT30M",
    "noon": lambda groups: "T12:00" if groups["word"] == "noon" else "T00:00",
    "part-of-day": lambda groups: _part(groups) or "TDT",
    "clock": _clock,
    "logged": _clock,
    "weeks": lambda groups: f"P{groups['n']}W",
    "count": lambda groups: _number(groups["n"]),
    "operative": lambda groups: {"pre": "<", "post": ">"}.get(groups["when"], "") + OPERATION,
    "overnight": lambda _: "PTXH",
    "unknown-length": lambda _: "PXX",
    "present": lambda _: "PRESENT_REF",
    "past": lambda _: "PAST_REF",
    "future": lambda _: "FUTURE_REF",
    "vague": lambda _: UNKNOWN_DAY,
}
