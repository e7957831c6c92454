"""Reads a note's date from a cell, without ever guessing between day and month."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from clinicas.errors import InputError

_TIME = re.compile(r"(?i)(?:[T:]|,?\s+)\d{1,2}:\d\d.*|(?<=^\d{8})T?\d{4,6}\b.*")
_SEPARATORS = re.compile(r"[-/.,\s]+")
_MAX_LENGTH = 60
_CLEAR_FORMS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%Y", "%d%b%y", "%Y %b %d"]
_ORDERED_FORMS = {"mdy": ["%m %d %Y", "%m %d %y"], "dmy": ["%d %m %Y", "%d %m %y"]}


class AmbiguousDateError(InputError):
    """The rest of the table is likely to have the same fault."""


def parse_date(value: Any, order: str | None) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    text = str(value).strip()
    found = _readings(_TIME.sub("", text), order) if len(text) <= _MAX_LENGTH else []
    if len(found) > 1:
        raise AmbiguousDateError("its date could be month-first or day-first; say which with --date-order mdy or dmy")
    if not found:
        raise InputError("its date cannot be read; write it as 2024-01-31, or ignore it with --date-column none")
    return found[0]


@lru_cache(maxsize=10_000)
def _readings(text: str, order: str | None) -> list[date]:
    with suppress(ValueError):
        return [date.fromisoformat(text)]
    words = _SEPARATORS.sub(" ", text)
    found = set()
    for form in _CLEAR_FORMS + [f for name, forms in _ORDERED_FORMS.items() if order in (None, name) for f in forms]:
        with suppress(ValueError):
            found.add(datetime.strptime(words, form).date())
    return list(found)
