"""The `relations` layer, and the links of the `time` layer."""

from collections.abc import Iterable, Mapping, Sequence

from clinicas.document.annotations import Modifier, Relation, Span
from clinicas.xmi import mapping
from clinicas.xmi.selection import detail_relations
from clinicas.xmi.xmi_builder import XmiBuilder, new_only
from clinicas.xmi.xmi_file import XmiFile, record_of


def owned(relations: list[Relation], ids: range) -> dict[str, dict[int, int]]:
    """Returns, for each category that a mention refers to, the first such relation of each mention."""
    found: dict[str, dict[int, int]] = {category: {} for category in mapping.OWNED_RELATIONS}
    for relation, xmi_id in zip(relations, ids, strict=True):
        if relation.category in found:
            found[relation.category].setdefault(id(relation.first), xmi_id)
    return found


def write_umls(builder: XmiBuilder, relations: list[Relation], ids: range, new_ids: dict[int, int]) -> None:
    ends = (end for relation in relations for end in (relation.first, relation.second))
    modifiers = list({id(end): end for end in new_only(ends) if isinstance(end, Modifier)}.values())
    new_ids = new_ids | dict(zip(map(id, modifiers), builder.add_records(mapping.MODIFIER, modifiers), strict=True))
    types = [mapping.RELATION_TYPES[relation.category] for relation in relations]
    _write(builder, relations, ids, types, mapping.RELATION_ROLES, new_ids)


def write_temporal(builder: XmiBuilder, links: list[Relation], new_ids: dict[int, int]) -> None:
    types = [mapping.ASPECT_LINK if link.category in mapping.ASPECTS else mapping.TIME_LINK for link in links]
    _write(builder, links, builder.new_ids(len(links)), types, mapping.TIME_LINK_ROLES, new_ids)


def _write(
    builder: XmiBuilder,
    relations: list[Relation],
    ids: range,
    types: list[str],
    roles: Sequence[str],
    new_ids: dict[int, int],
) -> None:
    if not relations:
        return
    targets = [end.xmi_id or new_ids[id(end)] for relation in relations for end in (relation.first, relation.second)]
    end_ids = builder.new_ids(len(targets))
    builder.add(mapping.RELATION_END, end_ids, target=targets, role=[*roles] * len(relations))
    builder.add_records(
        mapping.RELATION,
        relations,
        ids,
        types=types,
        first=end_ids[::2],
        second=end_ids[1::2],
        # cTAKES leaves an affirmed relation at 0.
        polarity=[-relation.negated for relation in relations],
        uncertainty=[int(relation.uncertain) for relation in relations],
    )


def read_umls(file: XmiFile, targets: Mapping[int, Span]) -> list[Relation]:
    results = detail_relations(file)
    kinds = mapping.RELATION_TYPES.items()
    return _read(file, ((i, name) for name, kind in kinds for i in file.indexed(kind) if i not in results), targets)


def read_temporal(file: XmiFile, targets: Mapping[int, Span]) -> list[Relation]:
    ids = sorted(xmi_id for kind in (mapping.TIME_LINK, mapping.ASPECT_LINK) for xmi_id in file.indexed(kind))
    return _read(file, ((xmi_id, "") for xmi_id in ids), targets)


def _read(file: XmiFile, categories: Iterable[tuple[int, str]], targets: Mapping[int, Span]) -> list[Relation]:
    def end(xmi_id: int) -> Span:
        target = file.row(mapping.RELATION_END, xmi_id)["target"] if xmi_id else 0
        if not target or target in targets:
            return targets.get(target, Span(0, 0))
        row = file.row(mapping.MODIFIER, target)
        return record_of(Modifier, row, text=file.covered(row))

    return [
        Relation(
            category or row["category"] or "",
            *(end(row["first"]), end(row["second"])),
            *(row["polarity"] == -1, bool(row["uncertainty"]), row["conditional"]),
            xmi_id=row["xmi_id"],
        )
        for row, category in ((file.row(mapping.RELATION, xmi_id), category) for xmi_id, category in categories)
    ]
