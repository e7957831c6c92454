"""Finds time expressions, with their classes and their values as far as the words alone give them."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from math import log
from typing import NamedTuple

from clinicas.config.settings import RESOURCES
from clinicas.document.annotations import Span, Time
from clinicas.stages.text.numbers import NUMBER_IN_WORDS
from clinicas.stages.time.header import header_dates
from clinicas.stages.time.readings import COUNTS, MONTHS, ORDINALS, READINGS, WEEKDAYS, Groups, calendar_date
from clinicas.stages.time.values import NOTE, REFERENCE, days_after_note, near_day
from clinicas.text_files import read_rules

# Unicode has letters that match ours when case is ignored, and these could not then be read.
_FLAGS = re.IGNORECASE | re.ASCII
_FIRST_WORDS = (
    r"the this last next past previous following same every each few couple several many today tonight yesterday "
    r"right now currently presently present recently lately date which multiple numerous annual "
    r"fortnightly (?:semi|bi)-?annual(?:ly)? "
    r"(?:christ|x)mas mon tues? weds? thu(?:rs?)? fri sat sun soon shortly that alternate bedtime night overnight "
    r"(?:pre|post)\w* per daytime recent coming weeks? months? years? all lifelong quite some "
    r"spring summer autumn fall winter yest yday tmrw tomorrow half noon midnight q\.?o\.?d days? "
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
    rf"annual|\d ?[hd]\b|[ap]\.?m\b|pod|hd|age|times|twice|thrice|i\.?d\b|\bq|op|yest|tmrw|tomorrow|"
    r"occasion|[x×] ?\d|\b[0-2]\d[0-5]\d\b|(?<=he was )\d|"
    r"pre|post|while|late|date|period|lifelong|now|current|present|recent|soon|shortly|time|point|moment|past|future|surg|"
    rf"mas\b|spring|summer|autumn|winter|{'|'.join(MONTHS)}",
    _FLAGS,
)
_REACH = 40
_DATE_SIGN = re.compile(
    r"\b(?:\d\d?(?:/\d|-\d\d?[-*]|\.\d\d?\.\d)|(?:19|2[01])\d\d\b|"
    r"to(?:day|night|morrow)|tmrw|yest|yday|ago|last|next|out from|"
    r"(?:day|week|month|year)s? (?:s/p|post|status)|later|(?:that|same|following) (?:day|month|year)|"
    r"aged? (?:of )?\d|s?he was \d|(?:years|months) of age|"
    r"in (?:\d|one|two|three|four|six)|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|since|this [am]|pod|"
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day)",
    _FLAGS,
)
_NUMBER_BEFORE = re.compile(r"\d[\d/]*\Z")
_RANGE_END = re.compile(r"-\d\d?/\d")
_DATE_REACH = 16
_LINE_START = re.compile(r"(?:\A|[\r\n])[-*• \t]*\Z")
# Near a line that starts with "0730", one that starts with "1930" gives the hour too.
_TIMED_LINE = re.compile(r"(?m)^[-*• \t]*(?:0\d|1[0-8]|2[1-3])[0-5]\d\b")
_LOG_REACH = 2000
# Journals and word processors put thin spaces and unbreakable hyphens between a number and its unit.
_BLANKS = str.maketrans(
    dict.fromkeys("\t\r\n\xa0\u2002\u2003\u2005\u2009\u200a\u202f", " ") | {"\u2010": "-", "\u2011": "-"}
)
_WORD_START = re.compile(r"(?<![\w/'’])['’]?\w")
# Two classes of pattern: words that only look like a time, and dates that are read only where they are known to be.
_NO_TIME, _MARKED = "none", "marked"
# A date within a month of the note votes for that order of month and day, by how much further off the other puts it.
# Days within a week are about as likely, and so are all beyond a season. Notes tell more of the past.
_WEEK, _MONTH, _SEASON, _FUTURE_FACTOR = 7, 31, 100, 1.5
# In log odds: the vote of a date that can be read only one way, and the least that decides.
_PLAIN_VOTE, _LEAST_VOTES = 2.0, 0.85


class _Match(NamedTuple):
    begin: int
    end: int
    kind: str
    # The value under the key "" or, for a date in numbers, under each order that can give one.
    values: dict[str, str]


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


def _match_at(text: str, flat: str, begin: int, is_marked: bool) -> _Match | None:
    """Applies the first pattern that fits at an offset, and gives a possible value."""
    for kind, reading, pattern in _patterns():
        if (kind == _MARKED and not is_marked) or not (match := pattern.match(flat, begin)):
            continue
        if kind == _NO_TIME:
            return _Match(begin, match.end(), kind, {})
        heads_line = reading in ("row", "year", "logged") and _LINE_START.search(text, max(0, begin - _REACH), begin)
        if reading in ("row", "logged") and not heads_line:
            continue
        could_be_hour = reading == "year" and heads_line
        if could_be_hour and _TIMED_LINE.search(text, max(0, begin - _LOG_REACH), begin + _LOG_REACH):
            continue
        groups = {name: words.lower() for name, words in match.groupdict().items() if words is not None}
        values = _numeric_dates(groups) if reading in ("numeric", "row") else {"": READINGS[reading](groups) or ""}
        if any(values.values()):
            return _Match(begin, match.end(), "DATE" if kind == _MARKED else kind, values)
    return None


def _openings(flat: str, marked: Sequence[Span], is_dates_only: bool) -> set[int]:
    """Returns the offsets at which a pattern is likely to fit."""
    regions = [(0, len(flat))]
    if is_dates_only:
        places = [*(match.start() for match in _DATE_SIGN.finditer(flat)), *(span.begin for span in marked)]
        regions = [(max(0, place - _DATE_REACH), place + _DATE_REACH) for place in places]
    found = {opening.start() for region in regions for opening in _OPENING.finditer(flat, *region)}
    return {begin for begin in found if _SIGN.search(flat, begin, begin + _REACH)}


def _whole(flat: str, span: Span) -> tuple[int, int]:
    """Returns a marked span's edges, moved back to the start of a date in numbers of which it is only a part."""
    start = _NUMBER_BEFORE.search(flat, max(0, span.begin - _DATE_REACH), span.begin)
    return start.start() if start else span.begin, span.end


def _matches(text: str, marked: Sequence[Span], is_dates_only: bool) -> Iterator[_Match]:
    flat, done = text.translate(_BLANKS), 0
    in_marked = {word.start() for span in marked for word in _WORD_START.finditer(flat, *_whole(flat, span))}
    for begin in sorted(_openings(flat, marked, is_dates_only) | in_marked):
        if begin >= done and (match := _match_at(text, flat, begin, begin in in_marked)):
            done = match.end
            # What ends a range of days is a day.
            if "" not in match.values and match.kind == "DATE" and _RANGE_END.match(flat, done):
                in_marked.add(done + 1)
            if match.kind != _NO_TIME:
                yield match


def _remoteness(value: str, note: date) -> float:
    days = days_after_note(near_day(value, note, _SEASON), note)
    return _WEEK + (_SEASON if days is None else min(_SEASON, max(-days, days * _FUTURE_FACTOR)))


def _order_shown(matches: list[_Match], note: date | None) -> str | None:
    """Returns the order of month and day that a note's own dates show, or None if they show neither or both.

    A date with a year shows it if it can be read only one way. One without may be a score, such as "7/20", so it only
    has a vote, as does a date that one order puts nearer to the note.
    """
    numeric = [match.values for match in matches if "" not in match.values]
    plain = [item for values in numeric if len(values) == 1 for item in values.items()]
    if certain := {order for order, value in plain if not value.startswith("XXXX")}:
        return certain.pop() if len(certain) == 1 else None
    votes = {"mdy": 0.0, "dmy": 0.0}
    for order, _ in plain:
        votes[order] += _PLAIN_VOTE
    for values in numeric:
        if note and len(values) > 1 and any(near_day(value, note, _MONTH) for value in values.values()):
            (near, order), (far, _) = sorted((_remoteness(value, note), order) for order, value in values.items())
            votes[order] += log(far / near)
    against, most = sorted(votes.values())
    return max(votes, key=votes.__getitem__) if most - against >= _LEAST_VOTES and most > 2 * against else None


def _times(text: str, matches: list[_Match], order: str) -> list[Time]:
    times = []
    for begin, end, kind, values in matches:
        distinct = set(values.values())
        value = distinct.pop() if len(distinct) == 1 else values.get(order)
        times.append(Time(begin, end, text[begin:end], kind, value))
    return times


def find_times(
    text: str,
    date_order: str | None,
    marked: Sequence[Span] = (),
    note: date | None = None,
    *,
    is_dates_only: bool = False,
) -> list[Time]:
    """Finds a note's time expressions.

    Args:
        text: The note.
        date_order: `mdy` or `dmy`. Without it, a date that could be either way round has a value only if the note's
            other dates show the order.
        marked: Words that are known to be dates. Forms such as "3/9" and "Sat" are read only there.
        note: The note's date, if it is known. Otherwise its header may give it.
        is_dates_only: Looks only around the marked words and the plainest dates, which is several times quicker.

    Returns:
        The times in text order, with values that are not yet anchored. No two overlap.
    """
    matches = list(_matches(text, marked, is_dates_only))
    if is_dates_only and any(match.values.get("", "").startswith(REFERENCE) for match in matches):
        # "Two days later" counts from the time before it, however that is worded.
        matches = list(_matches(text, marked, is_dates_only=False))
    if not (date_order or note):
        note = header_dates(text, _times(text, matches, "")).get(NOTE)
    return _times(text, matches, date_order or _order_shown(matches, note) or "")
