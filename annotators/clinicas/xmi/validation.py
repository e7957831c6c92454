"""Checks XMI against a type system, and for the faults that UIMA's own loader lets through."""

from collections.abc import Iterator

from clinicas.errors import InputError
from clinicas.xmi.offsets import Offsets
from clinicas.xmi.typesystem import ANNOTATION, FS_ARRAY, FS_LIST, PRIMITIVES, SOFA, TOP, Feature, TypeSystem
from clinicas.xmi.xmi_file import VIEW, XMI_ID, Element, describe, parse_xmi, type_of

_VIEW_FEATURES = {"sofa": Feature(SOFA), "members": Feature(FS_ARRAY)}


def find_problems(data: bytes, types: TypeSystem) -> list[str]:
    """Returns a line for each problem. None quotes the note."""
    try:
        root = parse_xmi(data)
    except InputError as error:
        return [str(error)]
    return list(dict.fromkeys(_Checker(root, types).problems()))


class _Checker:
    def __init__(self, root: Element, types: TypeSystem) -> None:
        self._root = root
        self._types = types
        self._elements = {element.get(XMI_ID): element for element in reversed(root)}
        self._offsets = {
            xmi_id: Offsets(text)
            for xmi_id, element in self._elements.items()
            if type_of(element) == SOFA and (text := element.get("sofaString")) is not None
        }

    def problems(self) -> Iterator[str]:
        if not any(type_of(element) == SOFA for element in self._root):
            yield "there is no Sofa"
        for element in self._root:
            name = type_of(element)
            if name == VIEW:
                yield from self._check_features(element, _VIEW_FEATURES)
                yield from self._check_members(element)
                continue
            if not (xmi_id := element.get(XMI_ID, "")).isdecimal():
                yield f"{describe(element)} has no numeric xmi:id"
            elif self._elements[xmi_id] is not element:
                yield f"xmi:id {xmi_id} is used twice"
            if name not in self._types:
                yield f"unknown type {name}; give its descriptor with --typesystem"
                continue
            yield from self._check_features(element, self._types.features(name))
            if ANNOTATION in self._types.ancestors(name):
                yield from self._check_span(element)

    def _check_features(self, element: Element, features: dict[str, Feature]) -> Iterator[str]:
        children = [(str(child.tag), None) for child in element]
        for name, value in [*element.items(), *children]:
            if name.startswith("{"):
                continue
            if name not in features:
                yield f"unknown feature {name} of {type_of(element)}"
            elif value is not None:
                yield from (f"{describe(element)}: {name} {fault}" for fault in self._faults(features[name], value))

    def _faults(self, feature: Feature, value: str) -> Iterator[str]:
        kind = PRIMITIVES.get(feature.range)
        if kind is bool and value.lower() not in ("true", "false"):
            yield "is not true or false"
        elif kind in (int, float) and not _parses(kind, value):
            yield f"is not a valid {feature.range.rpartition('.')[2]}"
        elif expected := self._types.target_type(feature):
            ids = value.split()
            if len(ids) > 1 and (feature.is_shared or feature.range not in (FS_ARRAY, FS_LIST)):
                yield "holds several ids, where one belongs"
            for xmi_id in ids:
                if not xmi_id.isdecimal():
                    yield "is not an xmi:id"
                elif xmi_id not in self._elements and xmi_id != "0":
                    yield f"refers to xmi:id {xmi_id}, which does not exist"
                elif xmi_id != "0" and not self._fits(self._elements[xmi_id], expected, feature):
                    yield f"refers to {describe(self._elements[xmi_id])}, not to a {expected.rpartition('.')[2]}"

    def _fits(self, target: Element, expected: str, feature: Feature) -> bool:
        name = type_of(target)
        if expected == TOP or name not in self._types:
            return True
        # cTAKES puts markables straight into a chain's members, against its own declaration.
        is_chain_member = feature.range == FS_LIST and expected.endswith(".RelationArgument")
        return expected in self._types.ancestors(name) or (is_chain_member and name.endswith(".Markable"))

    def _check_span(self, element: Element) -> Iterator[str]:
        begin, end = element.get("begin", "0"), element.get("end", "0")
        if "sofa" not in element.attrib:
            yield f"{describe(element)} has no sofa"
        elif (offsets := self._offsets.get(element.get("sofa"))) and _parses(int, begin) and _parses(int, end):
            try:
                offsets.span_from_utf16(int(begin), int(end))
            except ValueError as error:
                yield f"{describe(element)}: {error}"

    def _check_members(self, view: Element) -> Iterator[str]:
        for xmi_id in view.get("members", "").split():
            member = self._elements.get(xmi_id)
            if member is not None and len({member.get("sofa"), view.get("sofa")} - {None}) > 1:
                yield f"{describe(member)} is indexed in the view of another sofa"


def _parses(kind: type, value: str) -> bool:
    try:
        kind(value)
    except ValueError:
        return False
    return True
