"""Finds time expressions, with their classes and their values as far as the words alone give them."""

import re
from collections.abc import Iterator
from functools import cache

from clinicas.config.settings import RESOURCES
from clinicas.document.annotations import Time
from clinicas.stages.text.numbers import NUMBER_IN_WORDS
from clinicas.stages.time.readings import COUNTS, MONTHS, ORDINALS, READINGS, WEEKDAYS, Groups, calendar_date
from clinicas.text_files import read_rules

# Unicode has letters that match ours when case is ignored, and these could not then be read.
_FLAGS = re.IGNORECASE | re.ASCII
_FIRST_WORDS = (
    r"the this last next past previous following same every each few couple several many today tonight yesterday "
    r"tomorrow half noon midnight q\.?o\.?d days? "
    r"hospital pod hd aged? hour(?:s|ly) daily nightly week(?:s|ly) month(?:s|ly) year(?:s|ly) "
    r"annually [btq]\.?i\.?d (?:pre|post|intra|peri)(?:-?op\w*)? q\.?(?:[hd]|hs|[ap]m)?"
).split()
_DAYS = [f"{name}s?" for name in WEEKDAYS]
# Where any pattern could start. Trying them only here is many times quicker than searching with each.
_OPENING = re.compile(
    rf"(?<![\w/.:])(?:\d|[xq×]\.? ?\d|pod\d|{'|'.join(MONTHS)}|(?:{'|'.join([*_FIRST_WORDS, *COUNTS, *_DAYS])})\b)",
    _FLAGS,
)
# Each pattern needs one of these within a few words.
_SIGN = re.compile(
    r"\d[-/.:*][\d*/]|(?:19|20)\d\d|day|night|morn|noon|evening|week|wk|month|mos?\b|mth|year|yr|hour|hr|min|sec|daily|"
    rf"annual|\d ?[hd]\b|[ap]\.?m\b|pod|hd|age|times|twice|thrice|i\.?d\b|\bq|op|tomorrow|{'|'.join(MONTHS)}",
    _FLAGS,
)
_REACH = 40
_LINE_START = re.compile(r"(?:\A|[\r\n])[-*• \t]*\Z")
_BLANKS = str.maketrans("\t\r\n\xa0", "    ")


@cache
def _patterns() -> list[tuple[str, str, re.Pattern[str]]]:
    parts, patterns = {"IN_WORDS": NUMBER_IN_WORDS, "ORDINAL": "|".join(ORDINALS)}, []
    for kind, name, pattern in read_rules(RESOURCES / "rules/time-patterns.tsv"):
        whole = re.sub(r"\{([A-Z_]+)\}", lambda match: parts[match[1]], pattern)
        if kind == "part":
            parts[name] = whole
        else:
            patterns.append((kind, name, re.compile(rf"(?:{whole})(?![a-z]|(?<=\d)\d)", _FLAGS)))
    return patterns


def _numeric_dates(groups: Groups) -> dict[str, str]:
    """Returns the date that each order of month and day gives, if it gives one."""
    readings = {"mdy": {"month": groups["a"], "day": groups["b"]}, "dmy": {"month": groups["b"], "day": groups["a"]}}
    return {order: value for order, parts in readings.items() if (value := calendar_date(groups | parts))}


def find_times(text: str, date_order: str | None) -> Iterator[Time]:
    """Yields them in order. No two overlap. A date that could be either way round has no value without `date_order`."""
    flat, done = text.translate(_BLANKS), 0
    for opening in _OPENING.finditer(flat):
        if (begin := opening.start()) < done or not _SIGN.search(flat, begin, begin + _REACH):
            continue
        for kind, reading, match in ((k, r, m) for k, r, pattern in _patterns() if (m := pattern.match(flat, begin))):
            groups = {name: words.lower() for name, words in match.groupdict().items() if words is not None}
            if kind == "none":
                done = match.end()
                break
            if reading == "row" and not _LINE_START.search(text, max(0, begin - _REACH), begin):
                continue
            is_numeric = reading in ("numeric", "row")
            values = _numeric_dates(groups) if is_numeric else {"": READINGS[reading](groups) or ""}
            if any(values.values()):
                done, only = match.end(), set(values.values())
                yield Time(
                    begin, done, text[begin:done], kind, only.pop() if len(only) == 1 else values.get(date_order or "")
                )
                break
