"""Takes layers out of XMI so that they can be computed again."""

from collections.abc import Iterable, Iterator

from lxml import etree

from clinicas.errors import InputError
from clinicas.xmi import mapping
from clinicas.xmi.selection import layer_ids, mention_details, select_mentions
from clinicas.xmi.typesystem import FS_ARRAY, FS_LIST, SOFA, known_types
from clinicas.xmi.xmi_file import Element, XmiFile, describe, type_of


def without_layers(data: bytes, layers: Iterable[str]) -> bytes:
    """Raises InputError rather than delete gold annotations, or leave other annotations pointing at nothing."""
    file = XmiFile(data)
    mentions = [row["xmi_id"] for row in select_mentions(file)]
    doomed: set[int] = set()
    released: set[int] = set()
    layers = list(layers)
    found = {layer: layer_ids(file, layer) for layer in layers}
    _detach_details(file, layers, doomed, released)
    for layer in layers:
        for xmi_id in found[layer]:
            _refuse_gold(file.elements[xmi_id], layer)
            doomed.add(xmi_id)
        for table, column in mapping.LAYER_COLUMNS.get(layer, []):
            for xmi_id in mentions if table is mapping.MENTION else file.indexed(table.type):
                element = file.elements[xmi_id]
                if (value := element.get(table.features[column], "")) not in ("", "0", "false"):
                    _refuse_gold(element, layer)
                    released.update(i for name, i in _references(element) if name == table.features[column])
                if value:
                    del element.attrib[table.features[column]]
    doomed |= _parts(file, doomed, released)
    for xmi_id, element in file.elements.items():
        if xmi_id not in doomed and (lost := [i for _, i in _references(element) if i in doomed]):
            raise InputError(
                f"--replace would delete {describe(file.elements[lost[0]])}, which {describe(element)} refers to"
            )
    for xmi_id in doomed:
        file.root.remove(file.elements[xmi_id])
    for view in file.views:
        view.set("members", " ".join(str(xmi_id) for xmi_id in file.members(view) if xmi_id not in doomed))
    return etree.tostring(file.root, encoding="UTF-8")


def _detach_details(file: XmiFile, layers: list[str], doomed: set[int], released: set[int]) -> None:
    details = mention_details(file)
    for row in select_mentions(file):
        element, own = file.elements[row["xmi_id"]], details.get(row["xmi_id"], [])
        for detail in own:
            is_stop = any(other.kind == "stopped" and other.modifier is detail.modifier for other in own)
            if "entities" in layers or ("assertion" if is_stop else detail.layer) in layers:
                _refuse_gold(element, detail.layer)
                element.attrib.pop(detail.feature or "none", "")
                released.add(detail.modifier["xmi_id"])
                doomed.update({detail.relation} - {0})
        if row["event"]:
            is_planned = any(detail.kind == "planned" for detail in own)
            is_plan = is_planned and file.row(mapping.EVENT_ELEMENT, row["event"])["mentions"] == [row["xmi_id"]]
            if (layer := "assertion" if is_plan else "time") in layers:
                _refuse_gold(element, layer)
                released.add(row["event"])
                del element.attrib["event"]


def _refuse_gold(element: Element, layer: str) -> None:
    if element.get("discoveryTechnique") == str(mapping.GOLD_DISCOVERY):
        raise InputError(f"--replace would recompute {layer}, but {describe(element)} is a gold annotation")


def _references(element: Element) -> Iterator[tuple[str, int]]:
    """Yields features and the ids they hold. A number in a feature we do not know might be one."""
    types = known_types()
    features = types.features(type_of(element))
    for name, value in element.items():
        is_unknown = name not in features and name not in ("begin", "end", "sofa") and "}" not in name
        is_reference = is_unknown or (name in features and types.target_type(features[name]))
        if is_reference and all(part.isdecimal() and len(part) <= 10 for part in value.split()):
            yield from ((name, int(part)) for part in value.split() if int(part))


def _parts(file: XmiFile, doomed: set[int], released: set[int]) -> set[int]:
    """Finds what exists only for the doomed: their concepts, relation arguments and list nodes."""
    types = known_types()
    indexed = {xmi_id for view in file.views for xmi_id in file.members(view)}
    references = {xmi_id: {i for _, i in _references(element)} for xmi_id, element in file.elements.items()}
    list_nodes = {i for i, element in file.elements.items() if FS_LIST in types.ancestors(type_of(element))}
    possible = list_nodes | {
        xmi_id
        for xmi_id, name in ((i, type_of(element)) for i, element in file.elements.items())
        if name in mapping.PART_TYPES or name == FS_ARRAY or (xmi_id not in indexed and name in types and name != SOFA)
    }

    def reachable(starts: Iterable[int], within: set[int]) -> set[int]:
        found: set[int] = set()
        frontier = within.intersection(starts)
        while frontier:
            found |= frontier
            frontier = {i for xmi_id in frontier for i in references[xmi_id] if i in within} - found
        return found

    # cTAKES writes the nodes of an inline list, and a tree's array of leaves, a second time, loose.
    holders = {i for i, element in file.elements.items() if type_of(element) == FS_ARRAY} | list_nodes
    loose = {xmi_id for xmi_id in holders if references[xmi_id] & doomed}
    parts = reachable({i for xmi_id in doomed for i in references[xmi_id]} | released | loose, possible)
    survivors = references.keys() - doomed - parts
    return parts - reachable((i for xmi_id in survivors for i in references[xmi_id]), parts)
