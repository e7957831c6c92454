"""The `time` layer: events, times and the links between them."""

import re
from bisect import bisect_left
from typing import Any

from clinicas.document.annotations import Event, Relation, Time
from clinicas.xmi.details import plan_elements
from clinicas.xmi.layers.contract import SPAN, Content, Input, Layer, Output, Removal, snapshot_of
from clinicas.xmi.layers.relations import LINK_SNAPSHOT, read_links, release_from_mentions, write_links
from clinicas.xmi.mapping import ASPECTS, CTAKES, EVENT_ELEMENT, EVENT_PROPERTIES, MENTION, Table, span_table, table
from clinicas.xmi.selection import event_ids, mention_ids
from clinicas.xmi.xmi_file import XmiFile, records_of

EVENT = span_table("textsem.EventMention", event="event", polarity="polarity", subject="subject")
TIME = span_table("textsem.TimeMention", kind="timeClass", time="time", date="date")
TIME_VALUE = table("refsem.Time", value="normalizedForm")
DATE_VALUE = table("refsem.Date", year="year", month="month", day="day")
_TIME_LINK, _ASPECT_LINK = (f"{CTAKES}relation.{name}TextRelation" for name in ("Temporal", "Aspectual"))
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?![\d/])")
_PROPERTIES = ("relative_to_note", "modality", "polarity")


def _follow(file: XmiFile, target: Table, ids: list[int], column: str) -> list[Any]:
    """Reads a column of each structure that is referred to, and None where the reference is unset."""
    values = iter(file.columns(target, list(filter(None, ids)), [column])[column])
    return [next(values) if xmi_id else None for xmi_id in ids]


def _read_events(source: Input) -> list[Event]:
    file = source.file
    rows = file.sorted_columns(EVENT, file.derived(event_ids))
    properties = _follow(file, EVENT_ELEMENT, rows["event"], "properties")
    when, modality = (_follow(file, EVENT_PROPERTIES, properties, name) for name in ("relative_to_note", "modality"))
    fields = (rows["begin"], rows["end"], file.texts(rows), when, rows["polarity"], modality, rows["subject"])
    return records_of(Event, rows["xmi_id"], *fields)


def _write_events(output: Output) -> None:
    changes = output.changes("events")
    for event, before in changes.edited:
        _update_event(output, event, before)
    if changes.deleted:
        elements = set(output.file.columns(EVENT, list(changes.deleted), ["event"])["event"])
        mentions = output.file.columns(MENTION, output.file.derived(mention_ids), ["event"])
        for xmi_id, element in zip(*mentions.values(), strict=True):
            if element in elements:
                output.update(MENTION, xmi_id, event=None)
    if not (events := changes.new):
        return
    element_ids = output.new_ids(len(events))
    properties = output.add_records(EVENT_PROPERTIES, events)
    output.add(EVENT_ELEMENT, element_ids, properties=properties, mentions=[[xmi_id] for xmi_id in changes.new_ids])
    output.add_records(EVENT, events, changes.new_ids, event=element_ids)
    # A mention shares the element of the event inside it. A general one would then be read back as an event.
    begins = [event.begin for event in events]
    for mention, xmi_id in output.changes("mentions").with_ids():
        last = bisect_left(begins, mention.end) - 1
        if mention.group != "other" and last >= 0 and begins[last] >= mention.begin:
            output.mention_links["event"][xmi_id] = element_ids[last]


def _update_event(output: Output, event: Event, before: dict[str, Any]) -> None:
    output.add_records(EVENT, [event], [event.xmi_id])
    if cells := {name: [getattr(event, name)] for name in _PROPERTIES if name in before}:
        element = output.file.row(EVENT, event.xmi_id)["event"]
        properties = output.file.row(EVENT_ELEMENT, element)["properties"] or output.new_ids(1)[0]
        output.add(EVENT_PROPERTIES, [properties], **dict[str, Any](cells))
        output.fill(EVENT_ELEMENT, [element], properties=[properties])


def _read_times(source: Input) -> list[Time]:
    file = source.file
    rows = file.sorted_columns(TIME, file.indexed(TIME.type))
    values = _follow(file, TIME_VALUE, rows["time"], "value")
    return records_of(Time, rows["xmi_id"], rows["begin"], rows["end"], file.texts(rows), rows["kind"], values)


def _write_times(output: Output) -> None:
    changes = output.changes("times")
    times, ids = list(changes.new), list(changes.new_ids)
    for time, before in changes.edited:
        if "value" in before:
            times.append(time)
            ids.append(time.xmi_id)
        else:
            output.add_records(TIME, [time], [time.xmi_id])
    valued = [time for time in times if time.value]
    values = dict(zip(map(id, valued), output.add_records(TIME_VALUE, valued, is_indexed=False), strict=True))
    parts = {id(time): match.groups() for time in valued if (match := _DATE.match(time.value))}
    dates = dict(zip(parts, output.new_ids(len(parts)), strict=True))
    if parts:
        year, month, day = zip(*parts.values(), strict=True)
        output.add(DATE_VALUE, list(dates.values()), is_indexed=False, year=year, month=month, day=day)
    keys = list(map(id, times))
    output.add_records(TIME, times, ids, time=list(map(values.get, keys)), date=list(map(dates.get, keys)))


def _link_ids(file: XmiFile) -> list[int]:
    return sorted(file.indexed(_TIME_LINK) + file.indexed(_ASPECT_LINK))


def _read_links(source: Input) -> list[Relation]:
    return read_links(source, dict.fromkeys(_link_ids(source.file)))


def _write_links(output: Output) -> None:
    def kind_of(category: str) -> tuple[str, str]:
        return _ASPECT_LINK if category in ASPECTS else _TIME_LINK, category

    write_links(output, "time_links", kind_of, ("Arg1", "Arg2"))


def _remove(removal: Removal) -> None:
    """A planned mention's own element is a part of its status, and stays."""
    file = removal.file
    removal.delete(file.derived(event_ids))
    removal.clear(MENTION, [i for i in file.derived(mention_ids) if i not in file.derived(plan_elements)], "event")
    release_from_mentions(removal, set(_link_ids(file)))


LAYERS = [
    Layer(
        "time",
        [TIME.type, _TIME_LINK, _ASPECT_LINK],
        {
            "events": Content(_read_events, _write_events, snapshot_of("subject", *_PROPERTIES, span=SPAN)),
            "times": Content(_read_times, _write_times, snapshot_of("kind", "value", span=SPAN)),
            "time_links": Content(_read_links, _write_links, LINK_SNAPSHOT),
        },
        lambda source: source.file.derived(event_ids) or source.file.indexed(TIME.type),
        _remove,
    )
]
