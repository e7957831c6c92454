"""Dates the mentions that have no date of their own, by the clause, report or section that they stand in."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from clinicas.document import Document
from clinicas.document.annotations import Mention, Span
from clinicas.stages.time.anchoring import is_range
from clinicas.stages.time.date_checks import dates_something_else
from clinicas.stages.time.date_clauses import clause_owners
from clinicas.stages.time.date_layout import DateLayout
from clinicas.stages.time.header import header_dates, tells_of_stay
from clinicas.stages.time.values import OPERATION, VAGUE, clock_time
from clinicas.terminology.groups import PROBLEMS

_REACH, _ENTRY_LENGTH, _REPORT_LENGTH = 60, 200, 600
_ENTRY_START = re.compile(r"(?:\A|\n)[-*• \t]*\Z")
_ENDS_HEADING = re.compile(r"(?:\*\*\])?:[ \t]*\r?\n")
_ENDS_LABEL = re.compile(r"(?:\*\*\])?(?::|\t|  | [-–] | [A-Z])")
_BLOCK_END, _ENTRY_END = re.compile(r"\n[ \t\r]*\n|\n\d\d?/\d"), re.compile(r"\n")
_CLAUSE_END = re.compile(r"[\n;]|\.\s")
_LATER_STEP = re.compile(r"(?i)->|→|=>|\b(?:then|later|subsequent(?:ly)?|followed|eventually|now|currently)\b")
_ASIDE = re.compile(
    r"(?i)\b(?:(?:after|since|before|prior|s/p|c/b|complicated|for|h/o|hx|history|known|home|due to|2/2|until)\b)"
    r"(?:[^.;\n]|\.\d)*"
)
_OPENS_STATEMENT = re.compile(
    r"(?i)(?:\A|\n[-*• \t]*|[.:;]\s+)(?:(?:yesterday|today|last night|on \S+),? )?(?:(?:at|around|about|@) ?){0,2}\Z"
)
_ENCOUNTER = re.compile(r"(?i)\b(?:on|at|upon) (?:the (?:day|time) of )?(admission|discharge)\b")
_PART_END = re.compile(r"(?i)[.;]\s|\n|\b(?:then|later|now|but|after|to|by|subsequently)\b|\Z")
_REPORT_START = re.compile(
    r"(?:\*\*\])?\)?(?::(?P<block>[ \t]*\r?\n)?|"
    r"(?P<told>\.\s+(?:It|This|The (?:study|scan)|(?:The p|Final p|P)athology) (?:show|reveal|demonstrat|confirm)\w+|"
    r"(?: (?:on|at) admission)?,? (?:(?:which|that) )?(?:showed|revealed|demonstrated|confirmed|showing)\b))"
)
_SENTENCE_END = re.compile(r"[.;]\s|\bbut\b|\band (?:s?he|the patient)\b|, and (?!an? |no |\d)|\n\s*\n|\Z")
_LABEL = r"[A-Z][\w/& ]{0,30}:"
# A report that starts on its heading's line ends with that line, unless the line was only wrapped.
_LINE_REPORT_END = re.compile(rf"\n(?![a-z])|(?<=\.) +{_LABEL}|\Z")
_BLOCK_REPORT_END = re.compile(rf"\n\s*\n|\n{_LABEL}|\n#|\Z")
_OTHER_DAY = re.compile(
    r"(?i)\b(?:(?<!examination there )(?:was|were)|had|prior|previous(?:ly)?|last|home|baseline|admission|arrival|"
    r"initial(?:ly)?|overnight|max|tmax|encounters?|readings|24 ?h\w*)\b"
)
# Results and comments often follow an examination with no heading that the sections know.
_EXAMINATION_END = re.compile(r"\S[ \t\r]*\n\s*\n|\n(?i:comments?|results?|imp|a/?p)\b")
_VITAL_SIGN = re.compile(r"(?i)temperature|(?:heart|respiratory) rate|pressure|saturation|^body (?:weight|height|mass)")
_STATEMENT_END = re.compile(r"\n|\.\s|\Z")
_EXAMINATION = ("Vital Signs", "General Exam")
# A line that gives an examination, in a note whose sections do not.
_EXAMINATION_LINE = re.compile(r"(?m)^[ \t]*(?:O:|On examination\b|(?:BP|HR|Temp|Wt|Weight):? \d)[^\n]*")


class Implied(NamedTuple):
    """Some mentions, and the value of the time that they are all of."""

    mentions: list[Mention]
    value: str


class Entry(NamedTuple):
    """The mentions that a date heads, its value, and whether it has a line to itself."""

    mentions: list[Mention]
    value: str
    is_block: bool


def _is_of_that_day(mention: Mention) -> bool:
    """Whether a mention can be of the day that its clause is about, and not of the past or the future."""
    is_old_problem = mention.history and mention.group in PROBLEMS
    return not (
        is_old_problem or mention.planned or mention.conditional or mention.subject not in (None, "", "patient")
    )


def _told_in(text: str, layout: DateLayout, begin: int, end: int) -> list[Mention]:
    """Returns the mentions of an entry, up to a later step, and without the reasons and history that it gives."""
    stop = _LATER_STEP.search(text, begin, end)
    end = stop.start() if stop else end
    asides = [aside.span() for aside in _ASIDE.finditer(text, begin, end)]
    told = [m for m in layout.between(begin, end) if not any(first <= m.begin < last for first, last in asides)]
    return [m for m in told if (m.planned, m.subject) == (told[0].planned, told[0].subject) and not m.conditional]


def log_entries(document: Document, layout: DateLayout) -> Iterator[Entry]:
    """Yields what a date heads: the rest of its line or, if it stands alone, the lines below it."""
    text, dates = document.text, [time for time in document.times if time.kind == "DATE" and time.value not in VAGUE]
    for place, time in enumerate(dates):
        if not (time.value and _ENTRY_START.search(text, max(0, time.begin - _REACH), time.begin)):
            continue
        last, *later = dates[place : place + 3]
        if later and is_range(text, time, later[0]):
            last = later.pop(0)
        is_block = _ENDS_HEADING.match(text, last.end)
        # A line of prose may start with a date too.
        pattern = _BLOCK_END if is_block else _ENTRY_END if _ENDS_LABEL.match(text, last.end) else _CLAUSE_END
        limit = min(later[0].begin if later else len(text), last.end + _REPORT_LENGTH)
        end = pattern.search(text, last.end, limit)
        told = _told_in(text, layout, last.end, end.start() if end else limit)
        told = [mention for mention in told if not dates_something_else(text, last, mention)]
        value = time.value if last is time else f"{time.value}/{last.value}"
        yield Entry([m for m in told if not is_block or _is_of_that_day(m)], value, bool(is_block))


def hours(document: Document, layout: DateLayout) -> Iterator[Implied]:
    """Yields what is told of each dated time of the clock: the statement that it opens, or the mention beside it."""
    text = document.text
    for time, following in zip(document.times, [*document.times[1:], None], strict=False):
        if not (time.value and clock_time(time.value)) or time.value.startswith("T"):
            continue
        if _OPENS_STATEMENT.search(text, max(0, time.begin - _REACH), time.begin):
            limit = min(following.begin if following else len(text), time.end + _ENTRY_LENGTH)
            end = _CLAUSE_END.search(text, time.end + 1, limit)
            told = _told_in(text, layout, time.end, end.start() if end else limit)
        else:
            told = [mention for mention in clause_owners(text, layout, time) if mention.begin < time.begin]
        yield Implied(told, time.value)


def encounter_clauses(text: str, layout: DateLayout, days: dict[str, str]) -> Iterator[Implied]:
    """Yields what is told as it stood "on admission" or "at discharge". `days` has their values, by those names."""
    for words in _ENCOUNTER.finditer(text):
        if not (value := days.get(words[1].lower())):
            continue
        start = max(0, words.start() - _REACH)
        begin = max((mark.end() for mark in _PART_END.finditer(text, start, words.start()) if mark[0]), default=start)
        is_opening = not text[begin : words.start()].strip()
        end = _PART_END.search(text, words.end(), words.end() + _ENTRY_LENGTH) if is_opening else None
        yield Implied(list(filter(_is_of_that_day, layout.between(begin, end.start() if end else words.end()))), value)


def _dated_tests(document: Document, layout: DateLayout, dated: dict[int, str]) -> Iterator[tuple[int, str]]:
    """Yields where each dated test and its date end, with the date's value."""
    for test in document.mentions:
        if test.group == "procedure" and not test.planned and (value := dated.get(id(test))):
            ends = [part.end for part in test.attributes if part.kind == "date" and part.begin < test.end + _REACH]
            is_own = not layout.between(test.end, max(ends, default=0))
            yield max([test.end, *ends]) if is_own else test.end, value


def reports(document: Document, layout: DateLayout, dated: dict[int, str]) -> Iterator[Implied]:
    """Yields the findings after a heading such as "CT 3/18:" or after "It showed", as far as the next test or date.

    `dated` has the values of the mentions that are already dated, by their `id`.
    """
    text = document.text
    for offset, value in _dated_tests(document, layout, dated):
        if not (start := _REPORT_START.match(text, offset)):
            continue
        pattern = _BLOCK_REPORT_END if start["block"] else _SENTENCE_END if start["told"] else _LINE_REPORT_END
        end = pattern.search(text, start.end(), start.end() + _REPORT_LENGTH)
        findings = []
        for mention in layout.between(start.end(), end.start() if end else start.end()):
            # In "MRI 7/11: no abscess. Na 131", the sodium is no finding of the scan.
            is_other = mention.group == "lab" and not start["block"] and ". " in text[start.end() : mention.begin]
            if is_other or mention.group in ("procedure", "drug") or dated.get(id(mention), value) != value:
                break
            findings.append(mention)
        # What a test "showed" is often told as history.
        yield Implied([m for m in findings if _is_of_that_day(m) or (start["told"] and m.history)], value)


def operations(document: Document, layout: DateLayout) -> Iterator[Implied]:
    """Yields the procedures that an operative note is about, with the date of the operation in its header."""
    day = header_dates(document.text, document.times).get(OPERATION)
    if day and not tells_of_stay(document, document.times):
        for section in (section for section in document.sections if section.name == "Principal Procedures"):
            done = (m for m in layout.between(section.begin, section.end) if m.group == "procedure" and not m.history)
            yield Implied(list(filter(_is_of_that_day, done)), day.isoformat())


def _statements(text: str, span: Span, limit: int) -> Iterator[tuple[int, int]]:
    """Yields the lines and sentences that lie wholly in a span. The text that holds it ends at `limit`."""
    begin = span.begin
    for end in _STATEMENT_END.finditer(text, span.begin, limit):
        if end.start() > span.end:
            return
        yield begin, end.start()
        begin = end.end()


def _is_examined(mention: Mention) -> bool:
    """Whether a mention is of a kind that an examination finds."""
    if mention.group == "lab":
        return any(_VITAL_SIGN.search(concept.name or "") for concept in mention.concepts)
    return mention.group in PROBLEMS


def _examination(document: Document, layout: DateLayout, section: Span, today: str) -> Span:
    """Returns a section as far as its first other date, test or treatment, since what follows may be of that."""
    end = _EXAMINATION_END.search(document.text, section.begin, section.end)
    stops = [end.end() if end else section.end]
    first, last = (bisect_left(document.times, edge, key=attrgetter("begin")) for edge in (section.begin, section.end))
    stops += (time.begin for time in document.times[first:last] if time.kind == "DATE" and time.value != today)
    stops += (m.begin for m in layout.between(section.begin, section.end) if m.group in ("procedure", "drug"))
    return Span(section.begin, min(stops))


def examinations(document: Document, layout: DateLayout) -> Iterator[Implied]:
    """Yields the vital signs and the abnormal findings of a visit's examination, which are of the note's day."""
    if not document.date or tells_of_stay(document, document.times):
        return
    text, today = document.text, document.date.isoformat()
    headed = [section for section in document.sections if section.name in _EXAMINATION]
    lines = [Span(*line.span()) for line in _EXAMINATION_LINE.finditer(text)][:1] if not headed else []
    for section in [*(section for section in headed if not _OTHER_DAY.search(section.heading or "")), *lines]:
        for begin, end in _statements(text, _examination(document, layout, section, today), section.end):
            if not _OTHER_DAY.search(text, begin, end):
                seen = filter(_is_examined, layout.between(begin, end))
                yield Implied([m for m in seen if _is_of_that_day(m) and not m.negated], today)
