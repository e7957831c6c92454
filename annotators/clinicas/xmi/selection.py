"""Tells which layer a feature structure belongs to, where layers share a type."""

from clinicas.xmi import mapping
from clinicas.xmi.details import Detail, find_details
from clinicas.xmi.xmi_file import Row, XmiFile, parse_ids, type_of

_MENTION_TYPES = mapping.GENERAL_MENTION_TYPES | {name for name, _ in mapping.GROUPS.values()}


def _is_event(row: Row) -> bool:
    return row["type"] in mapping.GENERAL_MENTION_TYPES and bool(row["event"]) and not row["type_id"]


def select_mentions(file: XmiFile) -> list[Row]:
    """Leaves out modifiers, dates and the like, and the events of the temporal layer."""
    return [row for row in file.rows(mapping.MENTION, _MENTION_TYPES) if not _is_event(row)]


def select_events(file: XmiFile) -> list[Row]:
    return list(filter(_is_event, file.rows(mapping.EVENT, mapping.GENERAL_MENTION_TYPES)))


def mention_details(file: XmiFile) -> dict[int, list[Detail]]:
    return find_details(file, [row["xmi_id"] for row in select_mentions(file)])


def detail_relations(file: XmiFile) -> set[int]:
    """A relation that gives a mention its value, flag or course is no part of the `relations` layer."""
    return {detail.relation for details in mention_details(file).values() for detail in details}


def layer_ids(file: XmiFile, layer: str) -> list[int]:
    if layer == "entities":
        return [row["xmi_id"] for row in select_mentions(file)]
    ids = [xmi_id for type_name in mapping.LAYER_TYPES.get(layer, []) for xmi_id in file.indexed(type_name)]
    if layer == "relations":
        others = detail_relations(file)
        return [xmi_id for xmi_id in ids if xmi_id not in others]
    if layer == "time":
        ids += (row["xmi_id"] for row in select_events(file))
    if layer == "coreference":
        ids += _elements_of(file, set(ids))
    return ids


def _elements_of(file: XmiFile, markables: set[int]) -> list[int]:
    """cTAKES gives each cluster of markables an element, such as a `refsem.Event`."""
    return [
        xmi_id
        for xmi_id, element in file.elements.items()
        if ".refsem." in type_of(element)
        and (members := element.get("mentions", "")).replace(" ", "").isdecimal()
        and markables.issuperset(parse_ids(members))
    ]
