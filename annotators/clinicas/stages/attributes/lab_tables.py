"""Reads tables of results: rows with a range or several dates, names over values, and runs of dated readings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from clinicas.document.annotations import Attribute, Mention, Span
from clinicas.stages.attributes.normal_forms import read_attributes
from clinicas.stages.attributes.stamps import DATE, WORDED_DATE, in_numbers, latest_of

_NUMBER = r"(?:[<>]=?|(?<=\s)-)?(?:\d{1,3},(?=\d{3})){0,2}\d*\.?\d++"
_UNIT = r"(?: ?(?:%|°[CF]|kg|f[Ll]\b|pg\b(?!/)|lbs?\b|(?:[A-Za-z]{0,4}|x?10[\^*]\d\d?)/[A-Za-z][A-Za-z\d./]{0,9}+))"
_FLAG = r"\*#?|\([HL!*]{1,2}\)|[HL]\b"
_WORDS = r"(?i:neg(?:ative)?|pos(?:itive)?|tr(?:ace)?)"
_RESULT = rf"(?P<value>{_NUMBER}(?:/\d{{2,3}}(?![/\d])|\+)?+{_UNIT}?+|{_WORDS})"
_CELL = (
    rf"(?:\(!\) )?{_RESULT}"
    rf"(?: \([\d.]++ ?[^\d()\n][^()\n]{{0,12}}\))?+(?: ?(?P<flag>{_FLAG}))?+|--?|(?i:pending|n/a)"
)
_CELLS = re.compile(rf"[ \t]*+(?:{_CELL})(?=[\s,;]|\.?\Z|\.\s)")
# The least and greatest of a day, as in "[68-102] 84", or a reference range in the column before the results.
_SPREAD = r"\[[^][\n]{3,60}\]|\(\d+-\d+\)/\(\d+-\d+\)"
_LIMITS = (
    rf"[\d.]++(?:,\d{{3}})? ?- ?[\d.]++(?:,\d{{3}})?{_UNIT}?+|"
    rf"[<>]=?[\d.]++{_UNIT}(?=[ \t]++[\d.,]++\s)"
)
_ROW_START = re.compile(
    rf"(?: \(?(?P<unit>{_UNIT})\)?(?=[:\t]| [ \d<>(]))?+:?[ \t]*+"
    rf"(?P<opening>{_SPREAD}|\((?P<bracketed>{_LIMITS})\):?|"
    rf"(?P<range>{_LIMITS})(?=\t|  |(?<=[A-Za-z%]) [\d<>]| {_NUMBER}(?: (?:{_FLAG}))? *(?:[\r\n]|\Z)))?+"
    rf"(?=[ \t]*+(?:[\d<>(-]|{_WORDS}))"
)
_REST_OF_NAME = re.compile(r"(?:(?:,? |/)\(?[A-Za-z][A-Za-z/]{0,11}+\)?){1,3}?(?=[ \t]++[\d<>-]\S{0,9}+[ \t])")
_RANGES_FIRST = re.compile(r"(?i)\b(?:ref|range|rng)\b[^\d\r\n]{1,24}\Z")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")
# A column of ranges, units or remarks may follow the results.
_LAST_COLUMN = re.compile(rf"(?:\t| {{2}})[ \t]*+(?:\(?(?P<range>{_LIMITS})|[(A-Za-z%])| (?i:below|above|high|low)\b")
_DATES = re.compile(
    rf"(?<![\d/.-])(?P<day>{DATE}|{WORDED_DATE}|(?<=\[\*\*)\d\d?-\d\d?)(?![\d/])"
    r"(?P<time>\s{1,3}(?:[01]\d|2[0-3]):?[0-5]\d(?![\d/-]))?"
)
_TIMES = re.compile(r"(?<![\d/.:])(?:[01]\d|2[0-3]):?[0-5]\d(?![\d/])")
_READINGS = re.compile(r"(?i)(?:(?: readings|(?<=readings))[^\r\n]{0,40}+|:)?[ \t]*+(?=[\r\n])")
_DATED_ROW = re.compile(rf"\r?\n[ \t]*+{_DATES.pattern}:?(?=[ \t])")
_SERIES_START = re.compile(r"(?::| was| were| of| trend:?| \w+ from)? (?=[\d<>(A-Z])")
# From the latest. Beside one of these, any other day is earlier.
_LAST_DAYS = ("today", "this morning", "this am", "yesterday")
_NAMED_DAY = rf"(?i:{'|'.join(_LAST_DAYS)}|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
# Cerner puts the flag first.
_FLAGGED = rf"(?:[HL] )?{_RESULT}(?: ?(?P<flag>{_FLAG}))?+"
_NEXT_ITEM = r"(?:,? (?:and |then |(?:up |down )?to )|[,;] | ?(?:-*>|→) ?|(?<=\)) +(?=(?:[HL] )?\d))?"
# A result and its date, in either order.
_DATED_ITEMS = (
    re.compile(
        rf"{_FLAGGED}(?: ?\(| in | on | (?={_NAMED_DAY}|\d\d?/\d\d?/\d))"
        rf"(?P<day>{DATE}|{WORDED_DATE}|(?:19|20)\d\d|{_NAMED_DAY})(?![\d/]|[.-]\d)\)?{_NEXT_ITEM}"
    ),
    re.compile(rf"\(?(?P<day>{DATE}|{WORDED_DATE}|(?:19|20)\d\d(?=:))\)?(?::| -| =)? {_FLAGGED}(?![\d/]){_NEXT_ITEM}"),
)
_UNDATED_ITEM = re.compile(
    rf"(?P<now>(?i:now|today|most recently|currently) )?{_RESULT}(?P<flag>)(?(now)| (?i:today|now))"
)
_COLUMN_GAP, _WIDE_GAP = re.compile(r" ?\t|  "), re.compile(r"\t *\t| {4}")
_PROSE, _BLANK_LINE = re.compile(r"[a-z]{2} [a-z]|, | (?:and|to) "), re.compile(r"\n[ \t\r]*+\n")
_SENTENCE = re.compile(r"[a-z] [a-z]++ [a-z]|[a-z\d]\. ")
_LINE = re.compile(r"(?:\r\n|\r|\n)?([^\r\n]{1,300}+)")
_COLUMN, _WORD = re.compile(r"\S++(?: \S++)*+"), re.compile(r"\S++")
# The rest of a line of names whose tabs have become spaces, above a line of numbers.
_PLAIN_HEADER = re.compile(r"(?: [A-Za-z][\w/]{0,9}+){0,12}+ ?\r?\n(?:[\d./]{1,10}+[%*]? ){2}\d")
# A vital sign that only its place in a run names is its own result.
_BARE_VITAL = re.compile(r"[\d./]+(?:RA)?")
_RULE = re.compile(r"\r?\n[ \t:+]*+[-=_]{3}[-=_ \t:+]*+(?=[\r\n])")
_HAS_NUMBER = re.compile(r"(?<![A-Za-z\d])(?<![A-Z]-)\d(?!\d?h )")
_MAX_TABLE, _MAX_CELLS, _MAX_LINE = 1500, 30, 200


class TableResults(NamedTuple):
    """What a table gives for one test."""

    # The latest result, with its flag and range. There are none if the order of the dates is not certain.
    latest: list[Attribute]
    # Every result that stands under or beside a date, with that date.
    dated: Sequence[tuple[Span, list[Attribute]]] = ()


class _Stamp(NamedTuple):
    """The date of a column or row. `text` and `end` take in any time of day."""

    text: str
    day: Span
    end: int


def results_in_tables(text: str, labs: Sequence[Mention]) -> dict[int, TableResults]:
    """Maps the index of each test that is in a table to its results."""
    text = text.replace("|", "\t") if labs else text
    found = dict(_columns(text, labs))
    for index, lab in enumerate(labs):
        if index in found:
            continue
        if lab.text[:1].isdigit() and _BARE_VITAL.fullmatch(lab.text):
            found[index] = TableResults(read_attributes(text, lab.begin, lab.end, "value"))
        elif result := _dated_series(text, lab.end) or _row(text, lab.end):
            found[index] = result
        elif rest := _REST_OF_NAME.match(text, lab.end):
            # Only the dates above show that more words, as in "HCG Quant", are the rest of a row's name.
            is_last = index + 1 == len(labs) or labs[index + 1].begin > rest.end()
            if (result := _row(text, rest.end())) and result.latest:
                found[index] = result if result.dated and is_last else TableResults([])
    return found


def _stamp(date: re.Match[str], time: str = "") -> _Stamp:
    return _Stamp(f"{in_numbers(date['day'])} {time or date['time'] or ''}", Span(*date.span("day")), date.end())


def _by_date(stamps: Sequence[_Stamp], results: Sequence[list[Attribute]]) -> TableResults:
    """Takes a test's cells, some of which may be empty, and the date of each."""
    filled = [(stamp, result) for stamp, result in zip(stamps, results, strict=True) if result]
    latest = latest_of([stamp.text for stamp, _ in filled])
    if latest is None:
        return TableResults([])
    return TableResults(filled[latest][1], [(stamp.day, result) for stamp, result in filled])


def _columns(text: str, labs: Sequence[Mention]) -> Iterator[tuple[int, TableResults]]:
    """Yields the index of each test that heads a column, with the results below it."""
    done = 0
    for index, lab in enumerate(labs):
        if lab.begin < done or not (_COLUMN_GAP.match(text, lab.end) or _PLAIN_HEADER.match(text, lab.end)):
            continue
        start = max(text.rfind(end, max(0, lab.begin - _MAX_LINE), lab.begin) for end in "\r\n") + 1
        if not (header := _LINE.match(text, start)) or header.end() < lab.end:
            continue
        done = header.end()
        column = _COLUMN if _COLUMN_GAP.search(text, lab.begin, done) else _WORD
        names = [name.start() for name in column.finditer(text, start, done)]
        if len(names) < 3 or _HAS_NUMBER.search(header[0]) or not (rows := _rows_below(text, done, len(names))):
            continue
        stamps = [_stamp(date) for row in rows if (date := _DATES.match(text, row[0].start()))]
        for number in range(index, min(len(labs), index + len(names))):
            own = [
                place - len(names) for place, name in enumerate(names) if labs[number].begin <= name < labs[number].end
            ]
            if own:
                results = [_result_in(text, row[own[0]]) if len(own) == 1 else [] for row in rows]
                yield number, _by_date(stamps, results) if stamps else TableResults(results[0])


def _result_in(text: str, cell: re.Match[str]) -> list[Attribute]:
    plain = _CELLS.match(text, cell.start())
    return _result(text, plain) if plain and plain.end() == cell.end() else read_attributes(text, *cell.span(), "value")


def _rows_below(text: str, start: int, n_columns: int) -> list[list[re.Match[str]]]:
    """Returns the cells of the next line and, if each starts with a date, of those after it."""
    rows: list[list[re.Match[str]]] = []
    if rule := _RULE.match(text, start):
        start = rule.end()
    while len(rows) < _MAX_CELLS and (line := _LINE.match(text, start)):
        cells = list(_COLUMN.finditer(text, *line.span(1)))
        if len(cells) < n_columns and not any(map(str.isalpha, line[1])):
            cells = list(_WORD.finditer(text, *line.span(1)))
        # The column of dates may have no name.
        n_cells = len(cells) - (len(cells) == n_columns + 1 and bool(_DATES.fullmatch(cells[0][0])))
        is_results = any(_CELLS.fullmatch(cell[0]) or _is_word_result(text, cell) for cell in cells)
        if (
            n_cells != n_columns
            or not is_results
            or (rows and not (_DATES.match(cells[0][0]) and _DATES.match(rows[0][0][0])))
        ):
            break
        rows.append(cells)
        start = line.end()
    return rows


def _is_word_result(text: str, cell: re.Match[str]) -> bool:
    return any(found.text == cell[0] for found in read_attributes(text, *cell.span(), "value"))


def _row(text: str, start: int) -> TableResults | None:
    """Returns the results of a row whose name ends at `start`, or None if it is no row of a table."""
    if not (opening := _ROW_START.match(text, start)):
        return _dated_readings(text, start)
    cells: list[re.Match[str]] = []
    end = opening.end()
    while len(cells) < _MAX_CELLS and (cell := _CELLS.match(text, end)):
        cells.append(cell)
        end = cell.end()
    has_range = bool(opening["opening"])
    limits = [
        found
        for name in ("bracketed", "range")
        if opening[name]
        for found in read_attributes(text, *opening.span(name), "range")
    ]
    unit = opening["unit"] or (limits[0].unit if limits else None)
    last, ends_line = _LAST_COLUMN.match(text, end), _LINE_END.match(text, end)
    # One result is in a column only if blanks keep the places of the others.
    is_row = len(cells) > 1 or bool(cells and ends_line and _WIDE_GAP.search(text, start, ends_line.end()))
    # "4.1  3.5 - 5.1" is one result and its range.
    is_row &= bool(last or ends_line) and not any(cell[0].strip() == "-" for cell in cells[2:3])
    stamps = _heads_in_line(text, start) if len(cells) > 1 else []
    is_row |= bool(stamps)
    stamps = stamps or (_heads_of_columns(text, start, len(cells)) if is_row else [])
    if last and last["range"]:
        limits = read_attributes(text, *last.span("range"), "range")
    elif stamps and len(stamps) == len(cells) - 1 and cells[-1][0].lstrip()[0] in "<>":
        limits = read_attributes(text, *cells.pop().span("value"), "range")
    elif stamps and not has_range and _opens_with_range(text, stamps, cells):
        limits = read_attributes(text, *cells.pop(0).span("value"), "range")
    if cells and len(stamps) >= len(cells):
        table = _under_dates(text, stamps, cells, unit, limits)
        # A short row may be no row of this table.
        if len(stamps) == len(cells) or table.dated or (len(cells) > 1 and not _is_apart(text, stamps, cells)):
            return table
    if len(cells) == 1 and has_range:
        return TableResults([*_result(text, cells[0], unit), *limits])
    # Without dates, they may be a mere list.
    return TableResults([]) if is_row and len(cells) > 1 and not last and (stamps or has_range) else None


def _opens_with_range(text: str, stamps: list[_Stamp], cells: list[re.Match[str]]) -> bool:
    """Whether the first cell, such as "<0.2", lies under a heading such as "Ref Range"."""
    is_spare = len(cells) > len(stamps) or cells[0][0].lstrip()[0] in "<>"
    return is_spare and bool(_RANGES_FIRST.search(text, max(0, stamps[0].day.begin - _MAX_CELLS), stamps[0].day.begin))


def _under_dates(
    text: str, stamps: list[_Stamp], cells: list[re.Match[str]], unit: str | None, limits: list[Attribute]
) -> TableResults:
    """Takes a row's cells, and as many dates or more. The row's unit may stand only after its last result."""
    unit = unit or next((part.unit for part in _result(text, cells[-1])), None)
    results = [result and [*result, *limits] for result in (_result(text, cell, unit) for cell in cells)]
    if above := stamps if len(stamps) == len(cells) else _stamps_above(text, stamps, cells):
        return _by_date(above, results)
    # With a cell left out, no result has a known date, but their order is that of the dates.
    latest = latest_of([stamp.text for stamp in stamps])
    in_order = [] if latest is None else results[::-1] if latest else results
    return TableResults(next(filter(None, in_order), []))


def _heads_in_line(text: str, end: int) -> list[_Stamp]:
    """Returns the last run of dates before a row and on its line, where an export has lost a table's line breaks."""
    start = max(0, end - _MAX_TABLE)
    dates = list(_DATES.finditer(text, max(start, text.rfind("\n", start, end)), end))
    first = len(dates) - 1
    while first > 0 and text[dates[first - 1].end() : dates[first].start()].isspace():
        first -= 1
    is_heading = len(dates) - first > 1 and dates and not _SENTENCE.search(text, dates[-1].end(), end)
    return list(map(_stamp, dates[first:])) if is_heading else []


def _heads_of_columns(text: str, end: int, n_columns: int) -> list[_Stamp]:
    """Returns the nearest dates above a row. They may be wrapped over several lines, or be the times of one day."""
    lines = [line.span(1) for line in _LINE.finditer(text, max(0, end - _MAX_TABLE), end)][:-1]
    last = next((number for number in reversed(range(len(lines))) if _DATES.search(text, *lines[number])), None)
    if last is None:
        return []
    first = last
    while first and all(len(_DATES.findall(text, *line)) == 1 for line in lines[first - 1 : first + 1]):
        first -= 1
    below = lines[last + 1] if last + 1 < len(lines) else (lines[last][1],) * 2
    dates = list(_DATES.finditer(text, lines[first][0], below[1]))
    if len(times := _TIMES.findall(text, *below)) == n_columns and len(dates) in (1, n_columns):
        days = dates * (n_columns // len(dates))
        return list(map(_stamp, days, times))
    # The dates of a sentence head nothing.
    is_heading = len(dates) > 1 and not any(_PROSE.search(text, a.end(), b.start()) for a, b in pairwise(dates))
    return list(map(_stamp, dates)) if is_heading else []


def _is_apart(text: str, stamps: list[_Stamp], cells: list[re.Match[str]]) -> bool:
    return bool(_BLANK_LINE.search(text, stamps[-1].end, cells[0].start()))


def _stamps_above(text: str, stamps: list[_Stamp], cells: list[re.Match[str]]) -> list[_Stamp]:
    """Returns the date that stands above each cell of a row with blanks in it, or none if they do not line up."""
    heading, row = (text.rfind("\n", 0, offset) + 1 for offset in (stamps[0].day.begin, cells[0].start()))
    is_spaced = _COLUMN_GAP.match(text, stamps[0].end) and "\n" not in text[heading : stamps[-1].day.begin]
    if not is_spaced or _is_apart(text, stamps, cells):
        return []

    def edges(line: int, begin: int, end: int) -> set[tuple[str, int]]:
        n_tabs = text.count("\t", line, begin)
        return {("tabs", n_tabs)} if n_tabs else {("left", begin - line), ("right", end - line)}

    places = [edges(row, cell.end() - len(cell[0].lstrip()), max(cell.end("value"), 0)) for cell in cells]
    found = [stamp for stamp in stamps if any(own & edges(heading, stamp.day.begin, stamp.end) for own in places)]
    return found if len(found) == len(cells) else []


def _dated_readings(text: str, start: int) -> TableResults | None:
    """Returns the lines below a name that each give a date and a result."""
    if not (heading := _READINGS.match(text, start)):
        return None
    stamps, end = [], heading.end()
    cells: list[re.Match[str]] = []
    while len(cells) < _MAX_CELLS and (row := _DATED_ROW.match(text, end)) and (cell := _CELLS.match(text, row.end())):
        if not (cell["value"] and _LINE_END.match(text, cell.end())):
            break
        stamps.append(_stamp(row))
        cells.append(cell)
        end = cell.end() + len(text[cell.end() : cell.end() + _MAX_LINE].partition("\n")[0].rstrip("\r"))
    return _by_date(stamps, [_result(text, cell) for cell in cells]) if cells else None


def _dated_series(text: str, start: int) -> TableResults | None:
    """Returns the results of a sentence that dates each, as in "4.1 in 2019, 5.6 (6/2021) and 8.9 in 2023"."""
    if not (opening := _SERIES_START.match(text, start)):
        return None
    items: list[re.Match[str]] = []
    end = opening.end()
    pattern = next((pattern for pattern in _DATED_ITEMS if pattern.match(text, end)), None)
    while pattern and len(items) < _MAX_CELLS and (item := pattern.match(text, end)):
        items.append(item)
        end = item.end()
    dated = [(Span(*item.span("day")), _result(text, item)) for item in items]
    if items and (now := _UNDATED_ITEM.match(text, end)):
        return TableResults(_result(text, now), dated)
    # A further result that has no date may be the latest.
    if len(items) < 2 or text[end : end + 1].isdigit():
        return None
    days = [item["day"].lower() for item in items]
    if any(re.fullmatch(_NAMED_DAY, day) for day in days):
        latest = next((days.index(day) for day in _LAST_DAYS if day in days), None)
    else:
        latest = latest_of([in_numbers(day) for day in days])
    return None if latest is None or not dated[latest][1] else TableResults(dated[latest][1], dated)


def _result(text: str, cell: re.Match[str], unit: str | None = None) -> list[Attribute]:
    if not cell["value"] or not (found := read_attributes(text, *cell.span("value"), "value")):
        return []
    flags = read_attributes(text, *cell.span("flag"), "flag") if cell["flag"] else []
    return [replace(found[0], unit=found[0].unit or unit), *flags]
