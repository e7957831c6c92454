"""Says which mentions a date belongs to where the layout settles it, as in a row of results."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import date

from clinicas.document.annotations import Mention, Span, Time
from clinicas.stages.time.values import CLOSE_DAYS, near_day

# One giving of a drug: "C3 given", "last dose".
_GIVING = r",? (?:c\d\d?(?:d\d\d?)?|cycle \d\d?|last (?:dose|infusion|injection))(?: given)?(?: on)? "
_BARE_DAY = re.compile(rf"(?i)(?:{_GIVING}| from )(\d\d?/\d\d?)(?=[,;)\r\n]|\.\s|\.?\Z)")
# What can stand between a mention and its own date.
_ATTACHING = re.compile(
    r"(?i)(?: ?\d+(?:[./]\d+)*%?)?[ \t]{0,4}"
    r"(?:(?:was |is )?(?:done|performed|placed|collected|drawn|given|scheduled) )?"
    r"(?:(?:in|on|during|from|since) |, in |\()?(?:\[\*\*)?"
    rf"|{_GIVING}(?:\[\*\*)?"
)
# What can stand before a date that heads a row: a bullet, or a label such as "Outside labs".
_ROW_START = re.compile(
    r"(?i)(?:(?:\A|[\r\n])[-*• \t]*|\b(?:labs?|results?|bloods|data)[:.]?(?: (?:on|from|of|collected|drawn))? +)"
    r"(?:\[\*\*)?\Z"
)
_ROW_END = re.compile(r"[\r\n]|(?<![\d*\]])\.\s|(?<=\d)\. [A-Z]|\Z")
# A row goes on in the next line if it fills its own, or if that line has a blank or a ditto mark in the date's place.
_WRAP = re.compile(r"[ \t]*\r?\n(?P<ditto>[ \t]*(?:[\"〃”]|'')[ \t]*| *\t[ \t]*| {4,})?[ \t]*")
_FULL_LINE = 50
_ROW_GAP = re.compile(r"(?:\*\*\])?[-–: \t]+(?i:(?:left|right|[lr]) )?")
# What is joined like this was done, given or felt together.
_JOINING = {
    "procedure": re.compile(r"(?i)(?: ?[/+&] ?| (?:and|with|w/?) )(?:(?:[lr]|left|right|bilateral|b/l) (?:[a-z]+ )?)?"),
    "drug": re.compile(r" ?[/+] ?| plus "),
    "finding": re.compile(r" (?:and|[+&]) "),
}
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_BETWEEN_COLUMNS = re.compile(r"(?:\*\*\])?(?: \d\d:?\d\d)?(?:[ \t|]*[\t|][ \t|]*| {2,})(?:\[\*\*)?")
# A result in a table, or the dashes that stand for none.
_CELL = re.compile(r"(?<![^\s|])(?:[<>]?-?\d[\d.,/]*\S*|--+)")
# After a mention, these can only be dates: "CABG 2019," and "CXR 2/14:".
_BARE_DATE = re.compile(
    r" (?:(?:19|20)\d\d(?=[,;)\r\n]|\.\s|\.?\Z)|\d\d?/\d\d?(?=: [A-Za-z]| showed)|\d\d?\.\d\d?\.\d\d\b(?!\.\d))"
)
# No score is out of these numbers: "spotting 2/18", "Cr 0.9 (1/21)".
_PLAIN_DAY = re.compile(r" \(?((?:1[0-2]|0?[1-9])/(?:1[346-9]|2[1-9]|31))(?![\w/%-]|\.\d)")
_COUNTED = re.compile(r"(?i)nod[ea]|\blns?\b|cores?\b|positive|tit[er]{2}|score")
# After a drug, a procedure or a device: "heparin gtt 6/1-6/4", "Foley (6/1-present)".
_BARE_RANGE = re.compile(
    r"(?: [A-Za-z]{2,8})? \(?(\d\d?/\d\d? ?[-–] ?(?:\d\d?/\d\d?|present|(?=\))))(?=[,;)\r\n]|\.\s|\.?\Z)"
)
# A line of nothing but days, above a table.
_BARE_HEADINGS = re.compile(r"(?m)^[ \t]+((?:\d\d?/\d\d?(?:\t| {2})[ \t]*)+\d\d?/\d\d?)[ \t]*\r?$")
_LABEL_REACH, _ROW_LENGTH = 30, 400
# Above a table's first test: the rest of the dates' line, their hours, and a rule.
_MAX_OTHER_LINES = 3


def column_headings(text: str, dates: list[Time]) -> Iterator[list[Time]]:
    """Yields each run of dates that stand side by side, as they do above a table of results."""
    run: list[Time] = []
    for time in dates:
        if run and not _BETWEEN_COLUMNS.fullmatch(text, run[-1].end, time.begin):
            if len(run) > 1:
                yield run
            run = []
        run.append(time)
    if len(run) > 1:
        yield run


class DateLayout:
    """A note's mentions, for finding those of each date."""

    def __init__(self, text: str, mentions: list[Mention]) -> None:
        self._text = text
        events = (mention for mention in mentions if mention.group != "anatomy" and not mention.normal)
        self._mentions = sorted(events, key=lambda mention: mention.begin)
        self._begins = [mention.begin for mention in self._mentions]

    def bare_dates(self, note: date | None) -> Iterator[Span]:
        """Yields the years and days that directly follow a mention or its result, or that head a table."""
        yield from (Span(*line.span(1)) for line in _BARE_HEADINGS.finditer(self._text))
        for mention in self._mentions:
            can_have_one = mention.group in ("procedure", "device", "disorder")
            if can_have_one and (found := _BARE_DATE.match(self._text, mention.end)):
                yield Span(found.start() + 1, found.end())
            elif note and (day := self._recent_day(mention, note)):
                yield day
            elif mention.group in ("drug", "procedure", "device"):
                dates = (pattern.match(self._text, mention.end) for pattern in (_BARE_RANGE, _BARE_DAY))
                yield from (Span(*found.span(1)) for found in dates if found)

    def _recent_day(self, mention: Mention, note: date) -> Span | None:
        result = mention.attribute("value") if mention.group == "lab" else mention
        if not (result and (day := _PLAIN_DAY.match(self._text, result.end))) or _COUNTED.search(mention.text):
            return None
        month, number = map(int, day[1].split("/"))
        near = near_day(f"XXXX-{month:02}-{number:02}", note, CLOSE_DAYS)
        return Span(*day.span(1)) if near and near <= note.isoformat() else None

    def row(self, time: Time, limit: int) -> list[Mention]:
        """Returns the tests in the row that a date heads, or else its first mention. The row ends by `limit`."""
        text = self._text
        if not _ROW_START.search(text, max(0, time.begin - _LABEL_REACH), time.begin):
            return []
        stop = _ROW_END.search(text, time.end, min(limit, time.end + _ROW_LENGTH))
        end = stop.start() if stop else time.end
        row = self.between(time.end, end)
        if row and row[0].group == "lab":
            row += self._wrapped(end, limit)
            return [mention for mention in row if mention.group == "lab" and not mention.planned]
        return [mention for mention in row[:1] if _ROW_GAP.fullmatch(text, time.end, mention.begin)]

    def _wrapped(self, end: int, limit: int) -> Iterator[Mention]:
        """Yields the tests of the lines that carry on a row, each of which starts with a test and its result."""
        text = self._text
        while (wrap := _WRAP.match(text, end)) and (
            wrap["ditto"] or text.find("\n", max(0, end - _FULL_LINE), end) < 0
        ):
            stop = _ROW_END.search(text, wrap.end(), limit)
            row = self.between(wrap.end(), end := stop.start() if stop else limit)
            if not row or row[0].begin != wrap.end() or row[0].group != "lab" or not row[0].attribute("value"):
                return
            yield from row

    def columns(self, headings: list[Time]) -> Iterator[tuple[Time, Mention]]:
        """Yields each test in the table below some dates, with the date above its result, if its row is full."""
        n_other_lines = 0
        for line in _LINE.finditer(self._text, headings[-1].end):
            row = self.between(*line.span())
            if not row or row[0].group != "lab":
                n_other_lines += 1
                if n_other_lines > _MAX_OTHER_LINES or row:
                    return
                continue
            # The first line without a test ends the table.
            n_other_lines = _MAX_OTHER_LINES
            cells, result = list(_CELL.finditer(self._text, row[0].end, line.end())), row[0].attribute("value")
            if result and len(cells) == len(headings):
                pairs = zip(headings, cells, strict=True)
                yield from ((time, row[0]) for time, cell in pairs if cell.start() <= result.begin < cell.end())

    def between(self, begin: int, end: int) -> list[Mention]:
        """Returns the events whose mentions start in a range of offsets."""
        return self._mentions[bisect_left(self._begins, begin) : bisect_left(self._begins, end)]

    def attached(self, time: Time) -> list[Mention]:
        """Returns the mention that a date directly follows, as in "CABG 2019" or "K 3.1 on 3/9"."""
        place = bisect_left(self._begins, time.begin)
        before = self._mentions[max(0, place - 1) : place]
        return [mention for mention in before if _ATTACHING.fullmatch(self._text, mention.end, time.begin)]

    def done_with(self, first: Mention) -> Iterator[Mention]:
        """Yields the mentions of its group that are joined to one, as in "mastectomy with ALND" or "carbo + taxol"."""
        if not (joining := _JOINING.get(first.group)):
            return
        place = bisect_left(self._begins, first.begin)
        for step in (-1, 1):
            for index in range(place + step, len(self._mentions) if step > 0 else -1, step):
                other, neighbour = self._mentions[index], self._mentions[index - step]
                gap = min(other.end, neighbour.end), max(other.begin, neighbour.begin)
                is_alike = (other.group, other.planned, other.negated) == (first.group, first.planned, first.negated)
                if not is_alike or other.attribute("date") or not joining.fullmatch(self._text, *gap):
                    break
                yield other
