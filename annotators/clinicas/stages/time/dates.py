"""Gives mentions their `date` attribute. The clinical model says which words are a date and whose; this reads them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Attribute, Mention, Span, Time
from clinicas.stages.time.anchoring import anchor_times, is_range, is_wait, note_anchors
from clinicas.stages.time.date_checks import dates_something_else, is_doubtful
from clinicas.stages.time.date_clauses import clause_owners, meant_by
from clinicas.stages.time.date_layout import DateLayout, column_headings
from clinicas.stages.time.expressions import find_times
from clinicas.stages.time.header import header_label
from clinicas.stages.time.values import NOTE, OPERATION, VAGUE
from clinicas.terminology.groups import PROBLEMS

_TIME_OF_DAY = re.compile(r"T(?:\d\d:\d\d|MO|AF|EV|NI)$")
_STATEMENT_END = re.compile(r"\n|\. +[A-Z]")
_RUNS_ON = re.compile(r"(?i).*?(?:,| and| after| following| for| with| s/p| due to| because of) ")
_YEAR = re.compile(r"\d{4}$")
_FROM = re.compile(r"(?: results?| report)? (?:from|of|dated) ")
_NOT_ONE_CLAUSE = re.compile(r"(?i)[-–,;.&/(\n]|\b(?:and|or|to|through|thru|until|till|repeat\w*|again|vs)\b")
# The mentions that each time dates, by the time's offset.
Owners = dict[int, list[Mention]]


def owners_of_times(times: list[Time], dated: Iterable[tuple[Span, Mention]]) -> Owners:
    """Gives each mention to the times that its words overlap. The times are in text order."""
    begins, ends = [time.begin for time in times], [time.end for time in times]
    owners: Owners = defaultdict(list)
    for span, mention in dated:
        for time in times[bisect_right(ends, span.begin) : bisect_left(begins, span.end)]:
            owners[time.begin].append(mention)
    return owners


def _drop_overreach(dates: list[Time], owners: Owners) -> None:
    """In "gout in 2016 and took colchicine from 2017 to 2019", the gout has its date, and the next is the drug's."""
    dated_at: dict[int, int] = {}
    for time in dates:
        own = owners.get(time.begin, [])
        nearest = max((mention.begin for mention in own if mention.begin < time.begin), default=0)
        own[:] = (mention for mention in own if dated_at.get(id(mention), nearest) >= nearest)
        dated_at |= {id(mention): time.begin for mention in own if id(mention) not in dated_at}


def _keep_identifying_dates(text: str, layout: DateLayout, dates: list[Time], owners: Owners) -> None:
    """In "reviewed the CT from 3/14 today" and "seen 3/15 for her 2019 fracture", the other date is only the verb's."""
    for first, second in pairwise(dates):
        for own, other in ((first, second), (second, first)):
            named = {id(m) for m in (*owners.get(own.begin, ()), *layout.attached(own)) if _is_named_by(text, m, own)}
            if named and other.begin in owners and not _NOT_ONE_CLAUSE.search(text, first.end, second.begin):
                owners[other.begin] = [m for m in owners[other.begin] if id(m) not in named]


def _is_named_by(text: str, mention: Mention, time: Time) -> bool:
    if time.end <= mention.begin:
        return mention.begin == time.end + 1 and text.endswith((" her ", " his ", " the "), 0, time.begin)
    return mention.group in ("procedure", "lab") and bool(_FROM.fullmatch(text, mention.end, time.begin))


def _drop_far_dates(text: str, layout: DateLayout, dates: list[Time], owners: Owners) -> None:
    """A mention takes no date from an earlier line or sentence if another directly follows it, or comes between.

    The same holds within a sentence, as in "admitted 3/2 after a fall on 3/1", but not in a list: "3/2 CT 3/4 MRI".
    """
    attached = {id(mention) for time in dates for mention in layout.attached(time)}
    for time, following in pairwise(dates):
        if (end := _STATEMENT_END.search(text, time.end, following.begin)) and (own := owners.get(time.begin)):
            own[:] = (m for m in own if m.begin < end.start() or (m.begin < following.begin and id(m) not in attached))
        elif (own := owners.get(time.begin)) and (words := _RUNS_ON.match(text, time.end, following.begin)):
            own[:] = (m for m in own if not (words.end() <= m.begin < following.begin and id(m) in attached))


def _add_owners_by_layout(document: Document, layout: DateLayout, times: list[Time], owners: Owners) -> None:
    """A table's columns are read by layout alone. Elsewhere it adds the mentions to which the model gave no date."""
    dates = [
        time
        for time in times
        if time.kind == "DATE" or (time.value or "").startswith(NOTE) or is_wait(document.text, time)
    ]
    # The note's own date is not that of whatever it tells first.
    settled = {time.begin for time in times if header_label(document.text, time) not in (None, OPERATION)}
    owners |= {begin: [] for begin in settled}
    for headings in column_headings(document.text, dates):
        # In a problem list, the first is when the problem was noted.
        if any(mention.group in PROBLEMS for mention in layout.attached(headings[0])):
            del headings[0]
        settled |= {time.begin for time in headings}
        owners |= {time.begin: [] for time in headings}
        for time, test in layout.columns(headings):
            owners[time.begin].append(test)
    for time in (time for time in dates if time.begin in owners):
        meant = {id(m): m for own in owners[time.begin] for m in meant_by(document.text, layout, time, own)}
        owners[time.begin] = [m for m in meant.values() if not dates_something_else(document.text, time, m)]
    _drop_far_dates(document.text, layout, dates, owners)
    _drop_overreach(dates, owners)
    _keep_identifying_dates(document.text, layout, dates, owners)
    taken = {id(mention) for own in owners.values() for mention in own}
    # A date in brackets, as of a peak, does not end a row.
    stops = [*(time.begin for time in dates if not document.text.startswith(")", time.end)), len(document.text)]
    for time in dates:
        limit = stops[bisect_right(stops, time.begin)]
        found = layout.row(time, limit)
        if not found and time.begin not in settled:
            found = [m for own in layout.attached(time) for m in meant_by(document.text, layout, time, own)]
            if not found and not owners.get(time.begin):
                found = list(clause_owners(document.text, layout, time))
        for mention in found:
            is_fitting = mention.planned or time.kind != "DURATION"
            if is_fitting and id(mention) not in taken and not dates_something_else(document.text, time, mention):
                taken.add(id(mention))
                owners[time.begin].append(mention)


def _value(time: Time) -> str:
    """Returns a time's value without the time of day. Of "03/04/2024" in an unknown order, only the year is known."""
    if time.kind not in ("DATE", "TIME"):
        return ""
    if time.value:
        return _TIME_OF_DAY.sub("", time.value)
    return year[0] if (year := _YEAR.search(time.text)) else ""


def _date_attributes(text: str, times: list[Time], owners: Owners) -> Iterable[tuple[Attribute, list[Mention]]]:
    """Yields each date or range that has owners, with them."""
    days = [time for time in times if _value(time)]
    while days:
        ends = [days.pop()]
        if days and is_range(text, days[-1], ends[0]):
            ends.insert(0, days.pop())
        begin, end = ends[0].begin, ends[-1].end
        if mentions := [mention for time in ends for mention in owners.get(time.begin, ())]:
            yield Attribute(begin, end, text[begin:end], "date", "/".join(map(_value, ends))), mentions


def _is_result(time: Time, mention: Mention) -> bool:
    """Whether what looks like a date holds the mention's own result, as in "Hb/Hct 9/27"."""
    result = mention.attribute("value")
    return bool(result and time.begin < result.end and result.begin < time.end)


def _add(mention: Mention, date: Attribute) -> None:
    if date not in mention.attributes:
        mention.attributes = tuple(sorted([*mention.attributes, date], key=lambda attribute: attribute.begin))


def read_dates(document: Document, settings: Settings, dated: Sequence[tuple[Span, Mention]]) -> dict[int, Attribute]:
    """Returns the `date` attribute of each span that can be read, by its offset. Each comes with what it dates."""
    if not dated:
        return {}
    marked = list({span.begin: span for span, _ in dated}.values())
    times = find_times(document.text, settings.date_order, marked, document.date, is_dates_only=True)
    anchor_times(document, times, owners_of_times(times, dated))
    return {
        time.begin: Attribute(time.begin, time.end, time.text, "date", value)
        for time in times
        if time.value not in VAGUE and (value := _value(time))
    }


def add_dates(
    document: Document, settings: Settings, marked: Sequence[Span], dated: Iterable[tuple[Span, Mention]]
) -> None:
    """Adds `date` attributes to the mentions that have none. Words that cannot be read as a date give none.

    Args:
        document: The note, whose mentions have their status and their results.
        settings: Gives the order of month and day.
        marked: All the words that are known to be dates.
        dated: Some of those, each with a mention that they date.
    """
    text, layout = document.text, DateLayout(document.text, document.mentions)
    given = {id(mention) for mention in document.mentions if mention.attribute("date")}
    marked = [*marked, *layout.bare_dates(document.date)]
    found = find_times(text, settings.date_order, marked, document.date, is_dates_only=True)
    times = [time for time in found if time.value not in VAGUE]
    owners = owners_of_times(times, dated)
    _add_owners_by_layout(document, layout, times, owners)
    note = note_anchors(document, times).get(NOTE)
    anchor_times(document, times, owners)
    for time in times:
        owners[time.begin] = [
            m for m in owners[time.begin] if not is_doubtful(text, time, m, note) and not _is_result(time, m)
        ]
    new = [(date, m) for date, own in _date_attributes(text, times, owners) for m in own if id(m) not in given]
    for date, mention in new:
        _add(mention, date)
    for date, mention in new:
        for other in list(layout.done_with(mention)):
            _add(other, date)
