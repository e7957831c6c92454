"""The events and times of the `time` layer."""

import re
from bisect import bisect_left

from clinicas.document import Document
from clinicas.document.annotations import Event, Time
from clinicas.xmi import mapping
from clinicas.xmi.selection import select_events
from clinicas.xmi.xmi_builder import XmiBuilder, new_only
from clinicas.xmi.xmi_file import XmiFile, record_of

_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?![\d/])")


def write_events(builder: XmiBuilder, document: Document) -> tuple[dict[int, int], dict[int, int]]:
    """Returns each event's xmi:id, and the element that each mention shares with the event inside it."""
    if not (events := new_only(document.events)):
        return {}, {}
    ids, elements = builder.new_ids(len(events)), builder.new_ids(len(events))
    properties = builder.add_records(mapping.EVENT_PROPERTIES, events)
    builder.add(mapping.EVENT_ELEMENT, elements, properties=properties, mentions=[[xmi_id] for xmi_id in ids])
    builder.add_records(mapping.EVENT, events, ids, event=elements)
    begins = [event.begin for event in events]
    # A general mention with an element would be read back as an event.
    typed = (mention for mention in document.mentions if mention.group != "other")
    inside = ((mention, bisect_left(begins, mention.end) - 1) for mention in typed)
    shared = {id(mention): elements[last] for mention, last in inside if last >= 0 and begins[last] >= mention.begin}
    return dict(zip(map(id, events), ids, strict=True)), shared


def write_times(builder: XmiBuilder, times: list[Time]) -> dict[int, int]:
    valued = [time for time in times if time.value]
    values = dict(zip(map(id, valued), builder.add_records(mapping.TIME_VALUE, valued, is_indexed=False), strict=True))
    parts = {id(time): match.groups() for time in valued if (match := _DATE.match(time.value or ""))}
    dates = dict(zip(parts, builder.new_ids(len(parts)), strict=True))
    if parts:
        year, month, day = zip(*parts.values(), strict=True)
        builder.add(mapping.DATE_VALUE, list(dates.values()), is_indexed=False, year=year, month=month, day=day)
    keys = list(map(id, times))
    ids = builder.add_records(mapping.TIME, times, time=list(map(values.get, keys)), date=list(map(dates.get, keys)))
    return dict(zip(keys, ids, strict=True))


def read_events(file: XmiFile) -> list[Event]:
    events = []
    for row in select_events(file):
        properties = file.row(mapping.EVENT_ELEMENT, row["event"])["properties"]
        known = file.row(mapping.EVENT_PROPERTIES, properties) if properties else {}
        described = {name: known.get(name) for name in ("relative_to_note", "modality")}
        events.append(record_of(Event, row, text=file.covered(row), **described))
    return events


def read_times(file: XmiFile) -> list[Time]:
    return [
        record_of(
            Time,
            row,
            text=file.covered(row),
            value=file.row(mapping.TIME_VALUE, row["time"])["value"] if row["time"] else None,
        )
        for row in file.rows(mapping.TIME)
    ]
