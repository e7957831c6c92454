"""Reads and writes the modifiers that a mention refers to: an allergy, a drug's attributes and a lab's value."""

from collections.abc import Iterator, Sequence
from typing import Any

from clinicas.document.annotations import Attribute, Mention
from clinicas.xmi import mapping
from clinicas.xmi.xmi_builder import XmiBuilder
from clinicas.xmi.xmi_file import Row, XmiFile, type_of

_OWNERS = dict.fromkeys(["allergy", *mapping.ATTRIBUTE_MODIFIERS], "drug") | {"value": "lab"}


def add_modifiers(
    builder: XmiBuilder, ids: Sequence[int], mentions: Sequence[Mention], rows: Sequence[Row | None]
) -> dict[str, list[int | None]]:
    """Returns, for each feature, what each mention is to refer to. A mention from XMI comes with its row."""
    links: dict[str, list[int | None]] = {column: [None] * len(mentions) for column in _OWNERS}
    wanted: dict[str, dict[int, Attribute]] = {column: {} for column in _OWNERS}
    for number, (mention, row) in enumerate(zip(mentions, rows, strict=True)):
        if mention.attributes or mention.allergy or mention.stopped:
            for attribute in _with_flags(mention):
                kind = attribute.kind
                is_free = row is None or (row["type"] == mapping.GROUPS[_OWNERS[kind]][0] and not row[kind])
                if is_free and mention.group == _OWNERS[kind]:
                    wanted[kind][number] = attribute
    for kind, attributes in wanted.items():
        if attributes:
            targets = _add_attributes(builder, kind, list(attributes.values()))
            if kind == "value":
                targets = _add_results(builder, [ids[number] for number in attributes], targets)
            for number, target in zip(attributes, targets, strict=True):
                links[kind][number] = target
    return links


def _with_flags(mention: Mention) -> Iterator[Attribute]:
    """A flag has no words of its own, so its modifier covers the mention."""
    if mention.allergy:
        yield Attribute(mention.begin, mention.end, mention.text, "allergy", "")
    if mention.stopped:
        yield Attribute(mention.begin, mention.end, mention.text, "change", mapping.STOP)
    yield from mention.attributes


def _add_attributes(builder: XmiBuilder, kind: str, attributes: list[Attribute]) -> range:
    ids = builder.new_ids(len(attributes))
    spans: Row = {"begin": [a.begin for a in attributes], "end": [a.end for a in attributes]}
    if kind == "allergy":
        builder.add(mapping.ALLERGY, ids, **spans)
        return ids
    whole = [attribute.normal for attribute in attributes]
    table, normal = mapping.NORMAL_FORMS[kind], builder.new_ids(len(attributes))
    apart: Row = {"value": [a.value for a in attributes], "unit": [a.unit for a in attributes]}
    builder.add(table, normal, is_indexed=False, **(apart if "unit" in table.features else {"value": whole}))
    builder.add(mapping.ATTRIBUTE_MODIFIERS[kind], ids, category=whole, normal=normal, **spans)
    return ids


def _add_results(builder: XmiBuilder, labs: list[int], values: range) -> range:
    ends, ids = builder.new_ids(2 * len(labs)), builder.new_ids(len(labs))
    targets = [xmi_id for pair in zip(labs, values, strict=True) for xmi_id in pair]
    builder.add(mapping.RELATION_END, ends, target=targets, role=mapping.RELATION_ROLES * len(labs))
    builder.add(mapping.RESULT, ids, first=ends[::2], second=ends[1::2])
    return ids


def _refers_to(file: XmiFile, reference: Any, table: mapping.Table) -> bool:
    """Another kind of mention may have a feature of the same name and another type."""
    return bool(isinstance(reference, int) and reference and type_of(file.element(reference)) == table.type)


def read_modifiers(file: XmiFile, row: Row) -> Row:
    """Returns the mention's fields that come from its modifiers."""
    attributes = [
        found for kind in mapping.ATTRIBUTE_MODIFIERS if row[kind] and (found := _attribute(file, kind, row[kind]))
    ]
    is_allergy = _refers_to(file, row["allergy"], mapping.ALLERGY) and file.element(row["allergy"]).get("indicated")
    return {
        "allergy": str(is_allergy).lower() == "true",
        "stopped": any(a.kind == "change" and a.value.lower() == mapping.STOP for a in attributes),
        "attributes": tuple(
            sorted((a for a in attributes if (a.begin, a.end) != (row["begin"], row["end"])), key=lambda a: a.begin)
        ),
    }


def _attribute(file: XmiFile, kind: str, reference: Any) -> Attribute | None:
    if kind == "value":
        end = _refers_to(file, reference, mapping.RESULT) and file.row(mapping.RESULT, reference)["second"]
        if not (reference := end and file.row(mapping.RELATION_END, end)["target"]):
            return None
    elif not _refers_to(file, reference, mapping.ATTRIBUTE_MODIFIERS[kind]):
        return None
    modifier = file.row(mapping.ATTRIBUTE_MODIFIERS[kind], reference)
    text, table = file.text[modifier["begin"] : modifier["end"]], mapping.NORMAL_FORMS[kind]
    normal = file.row(table, modifier["normal"]) if _refers_to(file, modifier["normal"], table) else {}
    value, unit = normal.get("value") or modifier["category"] or text, normal.get("unit")
    if "unit" not in table.features and value[:1].isdigit():
        value, _, unit = value.partition(" ")
    return Attribute(modifier["begin"], modifier["end"], text, kind, value, unit or None, xmi_id=reference)
