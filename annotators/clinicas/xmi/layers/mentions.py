"""The layers `entities`, `assertion` and `attributes`, which are mentions and their features."""

from collections.abc import Sequence
from typing import Any

from clinicas.document.annotations import Concept, Mention
from clinicas.xmi import mapping
from clinicas.xmi.details import Detail, find_details
from clinicas.xmi.layers.contract import SPAN, Content, Input, Layer, Output, Removal, snapshot_of
from clinicas.xmi.mapping import CONCEPT, FLAGS, MENTION, STATUS
from clinicas.xmi.modifiers import Owner, add_details, apply_details, detach, status_columns
from clinicas.xmi.selection import mention_ids
from clinicas.xmi.semantic_types import group_of_mention
from clinicas.xmi.xmi_builder import runs
from clinicas.xmi.xmi_file import XmiFile, records_of, type_of

_GROUP_OF_TYPE = {name: group for group, (name, _) in mapping.GROUPS.items()}
_GROUP_OF_TYPE_ID = {type_id: group for group, (_, type_id) in mapping.GROUPS.items()}
_STATUS_FIELDS = ("polarity", "uncertainty", "history", "conditional", "generic", "subject")


def _group(file: XmiFile, xmi_id: int, type_id: int) -> str:
    name = type_of(file.elements[xmi_id])
    return _GROUP_OF_TYPE_ID.get(type_id, "other") if name in mapping.GENERAL_MENTION_TYPES else _GROUP_OF_TYPE[name]


def _read(source: Input) -> list[Mention]:
    file = source.file
    names = ("begin", "end", "type_id", "concepts", "discovery", *_STATUS_FIELDS)
    rows = file.sorted_columns(MENTION, file.derived(mention_ids), names)
    coded = file.columns(CONCEPT, [xmi_id for ids in rows["concepts"] for xmi_id in ids])
    cuis = (cui or None for cui in coded["cui"])
    concepts = map(Concept, coded["name"], coded["scheme"], coded["code"], cuis, coded["tui"])
    mentions = records_of(
        Mention,
        rows["xmi_id"],
        rows["begin"],
        rows["end"],
        file.texts(rows),
        (_group(file, *pair) for pair in zip(rows["xmi_id"], rows["type_id"], strict=True)),
        map(tuple, runs(concepts, map(len, rows["concepts"]))),
        *(rows[name] for name in ("discovery", *_STATUS_FIELDS)),
    )
    details = file.derived(find_details)
    for mention in mentions:
        if mention.xmi_id in details:
            apply_details(file, mention, details[mention.xmi_id])
    return mentions


def _attributes(mention: Mention) -> Sequence[tuple[Any, ...]]:
    return [(a.kind, a.begin, a.end, a.value, a.unit) for a in mention.attributes] if mention.attributes else ()


def _concepts(mention: Mention) -> tuple[Concept, ...]:
    return tuple(mention.concepts)


def _write(output: Output) -> None:
    changes = output.changes("mentions")
    for xmi_id in changes.deleted:
        detach(output, xmi_id, output.file.derived(find_details).get(xmi_id, []))
    kinds = list(map(group_of_mention, changes.new))
    owners = [Owner(m, xmi_id, kind.type) for m, xmi_id, kind in zip(changes.new, changes.new_ids, kinds, strict=True)]
    owners += [_update(output, *edit) for edit in changes.edited]
    links = output.mention_links
    for column, targets in add_details(output, owners).items():
        links[column] |= targets
    for column, targets in links.items():
        given = {xmi_id: target for xmi_id, target in targets.items() if not output.is_new(xmi_id)}
        output.fill(MENTION, list(given), **{column: list(given.values())})
    output.add_records(
        MENTION,
        changes.new,
        changes.new_ids,
        types=[kind.type for kind in kinds],
        type_id=[kind.type_id for kind in kinds],
        concepts=_add_concepts(output, changes.new),
        **status_columns(changes.new),
        **{column: list(map(links[column].get, changes.new_ids)) for column in sorted(links) if links[column]},
    )


def _add_concepts(output: Output, mentions: list[Mention]) -> list[list[int] | None]:
    concepts = [concept for mention in mentions for concept in mention.concepts]
    # cTAKES' pretty-text writer fails on a concept whose CUI is unset.
    ids = output.add_records(CONCEPT, concepts, is_indexed=False, cui=[concept.cui or "" for concept in concepts])
    return [own or None for own in runs(ids, (len(mention.concepts) for mention in mentions))]


def _update(output: Output, mention: Mention, before: dict[str, Any]) -> Owner:
    """Sets the features that changed, and takes out the modifiers that are to be written again."""
    xmi_id, element = mention.xmi_id, output.file.elements[mention.xmi_id]
    details = output.file.derived(find_details).get(xmi_id, [])
    stale = _stale_kinds(mention, before, details)
    detach(output, xmi_id, [detail for detail in details if detail.kind in stale])
    cells: dict[str, Any] = {"discovery": mention.discovery}
    if "span" in before:
        cells |= {"begin": mention.begin, "end": mention.end}
    if "group" in before:
        kind = group_of_mention(mention)
        output.set_type(xmi_id, kind.type)
        cells["type_id"] = kind.type_id
    if "concepts" in before:
        cells["concepts"] = _kept_and_new_concepts(output, mention, before["concepts"]) or None
    if before.keys() & {*STATUS, *FLAGS}:
        cells |= {name: column[0] for name, column in status_columns([mention]).items()}
    output.update(MENTION, xmi_id, **cells)
    taken = frozenset(name for name, value in element.items() if value != "0")
    return Owner(mention, xmi_id, type_of(element), stale, taken)


def _stale_kinds(mention: Mention, before: dict[str, Any], details: list[Detail]) -> set[str]:
    """Returns the flags and the kinds of attribute whose modifiers no longer say what the mention does."""
    now = _attributes(mention)
    if "group" in before:
        return {*FLAGS, *(detail.kind for detail in details), *(attribute[0] for attribute in now)}
    stale = {attribute[0] for attribute in set(now).symmetric_difference(before.get("attributes", now))}
    stale.update(flag for flag in FLAGS if flag in before or ("span" in before and getattr(mention, flag)))
    if before.keys() & {"conditional", "generic"}:
        stale |= {"planned", "normal"}
    # These two share a feature and, in cTAKES' own files, a modifier.
    shares_modifier = any(detail.kind == "change" and detail.layer == "assertion" for detail in details)
    if "stopped" in stale or ("change" in stale and shares_modifier):
        stale |= {"stopped", "change"}
    return stale


def _kept_and_new_concepts(output: Output, mention: Mention, old: tuple[Concept, ...]) -> list[int]:
    """A concept that stays keeps its structure, which may have a score and other features that we do not read."""
    given = dict(zip(old, output.file.row(MENTION, mention.xmi_id)["concepts"], strict=True))
    ids = []
    for concept in mention.concepts:
        if concept not in given:
            (given[concept],) = output.add_records(CONCEPT, [concept], is_indexed=False, cui=[concept.cui or ""])
        ids.append(given[concept])
    return ids


def _mentions(source: Input) -> list[Mention]:
    mentions: list[Mention] = source.original("mentions").value
    return mentions


def _is_assessed(source: Input) -> bool:
    return bool(_mentions(source)) and all(mention.polarity for mention in _mentions(source))


def _has_attributes(source: Input) -> bool:
    """A change or a relative may have come from the `assertion` stage."""
    return any(a.kind not in ("change", "relative") for mention in _mentions(source) for a in mention.attributes)


def _remove_details(removal: Removal) -> None:
    for xmi_id, details in removal.file.derived(find_details).items():
        if own := [detail for detail in details if removal.layer in ("entities", detail.layer)]:
            removal.refuse_gold(xmi_id)
            detach(removal, xmi_id, own)


def _remove_entities(removal: Removal) -> None:
    removal.delete(removal.file.derived(mention_ids))
    _remove_details(removal)


def _remove_assertion(removal: Removal) -> None:
    _remove_details(removal)
    removal.clear(MENTION, removal.file.derived(mention_ids), *STATUS)


_SNAPSHOT = snapshot_of("group", "discovery", *STATUS, *FLAGS, span=SPAN, concepts=_concepts, attributes=_attributes)
LAYERS = [
    Layer("entities", (), {"mentions": Content(_read, _write, _SNAPSHOT)}, _mentions, _remove_entities),
    Layer("assertion", is_present=_is_assessed, remove=_remove_assertion),
    Layer("attributes", is_present=_has_attributes, remove=_remove_details),
]
