"""Orders the dates that stand beside results. They are only compared, so a year or a time may be missing."""

import re
from collections.abc import Sequence

from clinicas.stages.time.readings import MONTHS

DATE = r"\d{4}-\d\d?-\d\d?|\d\d?/(?:19|20)\d\d|\d\d?/[0-3]?\d(?:/(?:\d\d){1,2})?"
_MONTH = rf"\b(?:{'|'.join(MONTHS)})[a-z]{{0,6}}+"
# "14-Mar-24", "14 Mar", "Mar 14, 2024", "Mar 2024" and "14.03.2024".
WORDED_DATE = (
    rf"(?i:\d\d?-{_MONTH}(?:-(?:\d\d){{1,2}})?|\d\d? {_MONTH}(?: 20\d\d)?|{_MONTH} (?:20\d\d|\d\d?(?:, 20\d\d)?))|"
    r"\d\d?\.\d\d\.(?:\d\d){1,2}"
)
_NUMBERS = re.compile(r"\d+")
_MONTHS_A_YEAR, _HALF_YEAR = 12, 6


def in_numbers(date: str) -> str:
    """Returns a `WORDED_DATE` as a `DATE`, with its month first, and any other as it is."""
    numbers = _NUMBERS.findall(date)
    if name := re.search("[a-z]{3}", date.lower()):
        return "/".join([str(MONTHS.index(name[0]) + 1), *numbers])
    return f"{numbers[1]}/{numbers[0]}/{numbers[2]}" if "." in date else date


def latest_of(stamps: Sequence[str]) -> int | None:
    """Returns the index of the latest date, or None if they run neither forwards nor backwards."""
    if len(stamps) == 1:
        return 0
    days = [_NUMBERS.findall(stamp.split()[0]) for stamp in stamps]
    is_day_first = any(len(day[0]) <= 2 and int(day[0]) > _MONTHS_A_YEAR for day in days)
    keys = [
        (*_year_month_day(day, is_day_first=is_day_first), "".join(stamp.split()[1:]).replace(":", ""))
        for day, stamp in zip(days, stamps, strict=True)
    ]
    # Without years, "12/30" and "1/2" would seem to run backwards. With one day in common, they may be day first.
    months = {key[1] for key in keys}
    if keys and not keys[0][0] and months <= {11, 12, 1, 2} and len({key[2] for key in keys}) > 1:
        keys = [(year, month + _MONTHS_A_YEAR * (month < _HALF_YEAR), day, time) for year, month, day, time in keys]
    runs_forwards, runs_backwards = keys == sorted(keys), keys == sorted(keys, reverse=True)
    spans_new_year = bool(keys) and not keys[0][0] and abs(keys[0][1] - keys[-1][1]) > _HALF_YEAR
    if runs_forwards == runs_backwards or spans_new_year or len({bool(key[0]) for key in keys}) > 1:
        return None
    return len(keys) - 1 if runs_forwards else 0


def _year_month_day(parts: list[str], *, is_day_first: bool) -> tuple[int, int, int]:
    numbers = [*map(int, parts), 0, 0]
    if len(parts[0]) == 4:
        return numbers[0], numbers[1], numbers[2]
    if len(parts[-1]) == 4 and len(parts) == 2:
        return numbers[1], numbers[0], 0
    year = numbers[2] + 2000 if len(parts) > 2 and len(parts[2]) == 2 else numbers[2]
    return (year, numbers[1], numbers[0]) if is_day_first else (year, numbers[0], numbers[1])
