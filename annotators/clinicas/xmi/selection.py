"""Tells which layer a feature structure belongs to, where layers share a type."""

from clinicas.xmi import mapping
from clinicas.xmi.xmi_file import Row, XmiFile, parse_ids, type_of

_MENTION_TYPES = mapping.GENERAL_MENTION_TYPES | {name for name, _ in mapping.GROUPS.values()}


def _is_event(row: Row) -> bool:
    return row["type"] in mapping.GENERAL_MENTION_TYPES and bool(row["event"]) and not row["type_id"]


def select_mentions(file: XmiFile) -> list[Row]:
    """Leaves out modifiers, dates and the like, and the events of the temporal layer."""
    return [row for row in file.rows(mapping.MENTION, _MENTION_TYPES) if not _is_event(row)]


def select_events(file: XmiFile) -> list[Row]:
    return list(filter(_is_event, file.rows(mapping.EVENT, mapping.GENERAL_MENTION_TYPES)))


def lab_results(file: XmiFile) -> set[int]:
    """A `result_of` that gives a lab test its value is an attribute, and any other a relation."""
    feature = mapping.MENTION.features["value"]
    values = (file.elements[xmi_id].get(feature, "") for xmi_id in file.indexed(mapping.GROUPS["lab"][0]))
    return {int(value) for value in values if value.isdecimal() and len(value) <= 10}


def layer_ids(file: XmiFile, layer: str) -> list[int]:
    if layer == "entities":
        return [row["xmi_id"] for row in select_mentions(file)]
    ids = [xmi_id for type_name in mapping.LAYER_TYPES.get(layer, []) for xmi_id in file.indexed(type_name)]
    if layer in ("attributes", "relations"):
        results = lab_results(file)
        return [xmi_id for xmi_id in ids if (xmi_id in results) == (layer == "attributes")]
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
