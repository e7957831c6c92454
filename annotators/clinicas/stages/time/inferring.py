"""Dates the happenings that have no date of their own, from other happenings and from where they are told."""

from collections import defaultdict
from datetime import date

from clinicas.document import Document
from clinicas.document.annotations import Happening, Mention, Relation, Time
from clinicas.stages.time.date_layout import DateLayout
from clinicas.stages.time.header import header_dates, tells_of_stay
from clinicas.stages.time.implied_dates import (
    Implied,
    encounter_clauses,
    examinations,
    hours,
    log_entries,
    operations,
    reports,
)
from clinicas.stages.time.lengths import Operations, course_start, onset, shifts, since_procedures
from clinicas.stages.time.own_dates import ENDS, STARTS
from clinicas.stages.time.parse import Parse
from clinicas.stages.time.values import (
    NOTE,
    OPERATION,
    PAST,
    clock_time,
    counted_from,
    days_after_note,
    exact_date,
    resolved,
)

# By the `id` of its event.
Found = dict[int, Happening]
# The value and aspect of each date of a happening.
Points = dict[int, list[tuple[str, str | None]]]


def set_time(happening: Happening, value: str, note: date | None) -> None:
    """Gives a happening the value of a time, and the day that follows from it."""
    happening.when, happening.day, happening.date = value, days_after_note(value, note), exact_date(value)


class _Origins:
    """The date of each thing that others are counted from, which the note may give only where it first names it."""

    def __init__(self, found: Found, mentions: dict[int, Mention]) -> None:
        self.happenings = {id(mention): found[key] for key, mention in mentions.items()}
        self._dates: dict[str, set[str]] = defaultdict(set)
        for key, mention in mentions.items():
            h = found[key]
            if h.when and h.status == "actual" and h.aspect != ENDS:
                for name in {h.what.lower(), h.what.lower().rpartition(" ")[2], *mention.text.lower().split()}:
                    self._dates[name].add(h.when.partition("T")[0] if h.date else h.when)

    def date_of(self, mention: Mention | None) -> str | None:
        """Returns a mention's date or, failing that, the only one that the note gives for its name."""
        if not (mention and (origin := self.happenings.get(id(mention)))):
            return None
        known = {origin.when} if origin.when else self._dates[origin.what.lower()] or self._dates[mention.text.lower()]
        return next(iter(known)) if len(known) == 1 else None


def date_by_shift(parse: Parse, found: Found, mentions: dict[int, Mention]) -> None:
    """Dates what is counted from another happening, as in "six weeks after the mastectomy"."""
    origins = _Origins(found, mentions)
    for event, mention, shift in shifts(parse):
        happening = found.get(id(event))
        is_open = happening and happening is not origins.happenings.get(id(mention)) and not happening.when
        if happening and is_open and (value := counted_from(origins.date_of(mention), shift)):
            set_time(happening, value, parse.document.date)


def date_onsets(parse: Parse, found: Found, mentions: dict[int, Mention], links: list[Relation]) -> None:
    """A complaint of three days, or a drug that is on its fourth day, started three days before the note."""
    document, note = parse.document, parse.document.date
    if not note:
        return
    is_stay = tells_of_stay(document, document.times)
    anchors = header_dates(document.text, document.times) | {NOTE: note}
    for link in links:
        event, length = (link.second, link.first) if isinstance(link.first, Time) else (link.first, link.second)
        if isinstance(length, Time) and (mention := mentions.get(id(event))):
            happening = found[id(event)]
            value = onset(parse, mention, length, is_stay=is_stay)
            value = value or (None if is_stay else course_start(parse, mention, length))
            if value and (happening.when in (None, length.value) or happening.day == 0):
                set_time(happening, resolved(value, anchors, PAST), note)
                happening.aspect = STARTS


def _date_since_procedures(document: Document, layout: DateLayout, origins: _Origins) -> None:
    in_header = header_dates(document.text, document.times).get(OPERATION)
    since = list(since_procedures(document.text, layout))
    if not since:
        return
    earlier = Operations(document)
    for problem, named, offset in since:
        procedure = named or earlier.last_before(offset)
        value = origins.date_of(procedure) or (in_header.isoformat() if in_header and not named else None)
        if value and (happening := origins.happenings.get(id(problem))) and not happening.when:
            set_time(happening, value, document.date)
            happening.aspect = STARTS


def date_by_context(document: Document, found: Found, mentions: dict[int, Mention], points: Points) -> None:
    """Dates what is told at an hour, in a log or a dated report, at the ends of a stay, or in the examination."""
    layout = DateLayout(document.text, document.mentions)
    keys = {id(mention): key for key, mention in mentions.items()}

    def apply(implied: Implied) -> None:
        for happening in (found[keys[id(mention)]] for mention in implied.mentions if id(mention) in keys):
            known = happening.when or ""
            is_same_day = happening.day is not None and happening.day == days_after_note(implied.value, document.date)
            is_same_day = is_same_day or known.endswith("TNI")
            if (
                not known
                or known.startswith("T")
                or (is_same_day and clock_time(implied.value) and not clock_time(known))
            ):
                set_time(happening, implied.value, document.date)

    for implied in hours(document, layout):
        apply(implied)
    for own, value, is_block in log_entries(document, layout):
        first = keys.get(id(own[0]), 0) if own else 0
        # An entry's date must be that of its first mention, since it could be a score.
        if is_block or (first in found and (found[first].when or "").startswith(value)):
            apply(Implied(own, value))
        elif len(points.get(first, ())) > 1:
            # What was given together starts and ends together.
            for key in (keys[id(m)] for m in own if m.group == own[0].group and id(m) in keys):
                set_time(found[key], points.setdefault(key, points[first])[0][0], document.date)
    days = {name: {h.when for h in found.values() if h.what == name and h.date} for name in ("admission", "discharge")}
    only_days = {name: own.pop() or "" for name, own in days.items() if len(own) == 1}
    for implied in (*operations(document, layout), *encounter_clauses(document.text, layout, only_days)):
        apply(implied)
    dated = {own: when for own, key in keys.items() if (when := found[key].when)}
    for implied in (*reports(document, layout, dated), *examinations(document, layout)):
        apply(implied)
    _date_since_procedures(document, layout, _Origins(found, mentions))
