"""A parsed XMI file, with typed access to the feature structures of the view that holds the note."""

from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar, cast

from lxml import etree

from clinicas.errors import InputError
from clinicas.xmi.mapping import CTAKES, Table
from clinicas.xmi.offsets import Offsets
from clinicas.xmi.safe_xml import parse_xml
from clinicas.xmi.typesystem import ANNOTATION, FS_ARRAY, FS_LIST, PRIMITIVES, SOFA, STRING_ARRAY, Feature, known_types

Element = etree._Element
Row = dict[str, Any]
Record = TypeVar("Record")
XMI_NAMESPACE = "http://www.omg.org/XMI"
XMI_ID = f"{{{XMI_NAMESPACE}}}id"
VIEW = "uima.cas.View"
DEFAULT_VIEW = "_InitialView"


def namespace_of(type_name: str) -> str:
    return f"http:///{type_name.rpartition('.')[0].replace('.', '/')}.ecore"


@cache
def _type_of_tag(tag: str) -> str:
    namespace, _, name = tag.rpartition("}")
    package = namespace.removeprefix("{http:///").removesuffix(".ecore").replace("/", ".")
    return name if package in ("", "uima.noNamespace") else f"{package}.{name}"


def type_of(element: Element) -> str:
    return _type_of_tag(str(element.tag))


def describe(element: Element) -> str:
    """Names an element for a message, without any value that could be note text."""
    xmi_id = element.get(XMI_ID, "")
    return f"{type_of(element).rpartition('.')[2]} {xmi_id if xmi_id.isdecimal() else ''}".rstrip()


def parse_xmi(data: bytes) -> Element:
    root = parse_xml(data)
    if root.tag != f"{{{XMI_NAMESPACE}}}XMI":
        raise InputError("it is XML but not XMI: the root element is not xmi:XMI")
    return root


def parse_boolean(value: str) -> bool:
    return value.lower() == "true"


def parse_ids(value: str) -> list[int]:
    """Leaves out 0, which is UIMA's null."""
    return [xmi_id for xmi_id in map(int, value.split()) if xmi_id]


def _parser(feature: Feature | None) -> tuple[Callable[[str], Any], Any]:
    """Returns the function that reads a feature, and the value of an unset one."""
    if feature is None:
        return str, None
    if feature.range in (FS_ARRAY, FS_LIST):
        return parse_ids, ()
    if feature.range == STRING_ARRAY:
        return str.split, ()
    kind = PRIMITIVES.get(feature.range, int)
    return parse_boolean if kind is bool else kind, None if kind is str else kind()


@cache
def _column_parsers(table: Table, tag: str) -> tuple[Row, list[tuple[str, str, Callable[[str], Any]]]]:
    """Returns a row in which nothing is set, and each column with its feature and how to read it."""
    type_name, types = _type_of_tag(tag), known_types()
    # A type we do not know, reached by a reference, is read as the type that the reference promises.
    features = types.features(type_name if table.type in types.ancestors(type_name) else table.type)
    unset: Row = {"type": type_name}
    parsers = []
    for column, name in table.features.items():
        parse, unset[column] = _parser(features.get(name))
        parsers.append((column, name, parse))
    return unset, parsers


@cache
def _field_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def record_of(kind: type[Record], row: Row, **values: Any) -> Record:
    """Fills a dataclass from the columns that are named like its fields."""
    return kind(**{name: row[name] for name in _field_names(cast(Any, kind)) if name in row} | values)


class XmiFile:
    """Raises InputError for a file whose ids, views or text cannot be trusted."""

    def __init__(self, data: bytes) -> None:
        self.root = parse_xmi(data)
        self.elements: dict[int, Element] = {}
        self.views = self._top_level(VIEW)
        for element in self.root:
            if (xmi_id := element.get(XMI_ID)) is None:
                continue
            if not xmi_id.isdecimal() or len(xmi_id) > 10:
                raise InputError(f"a {describe(element)} has an xmi:id that is not a UIMA id")
            if self.elements.setdefault(int(xmi_id), element) is not element:
                raise InputError(f"xmi:id {xmi_id} is used twice")
        self.sofa_id = self._find_sofa()
        self.text = self.elements[self.sofa_id].get("sofaString", "")
        self.offsets = Offsets(self.text)
        self.view = next((view for view in self.views if self._is_note_view(view)), None)
        self._indexed: dict[str, list[int]] = defaultdict(list)
        for member in self.members(self.view) if self.view is not None else []:
            self._indexed[type_of(self.element(member))].append(member)
        if self.offsets.has_wide:
            # cTAKES makes two symbol tokens of an emoji. Any other split means that offsets were counted wrongly.
            symbols = (self.elements[xmi_id] for xmi_id in self.indexed(f"{CTAKES}syntax.SymbolToken"))
            pairs = [(symbol.get("begin", ""), symbol.get("end", "")) for symbol in symbols]
            seams = {begin for begin, _ in pairs} & {end for _, end in pairs}
            self.offsets.halves = {int(seam) for seam in seams if seam.isdecimal() and len(seam) <= 10}

    def _top_level(self, type_name: str) -> list[Element]:
        named = self.root.iterchildren(f"{{*}}{type_name.rpartition('.')[2]}")
        return [element for element in named if type_of(element) == type_name]

    def _find_sofa(self) -> int:
        sofas = {int(e.attrib[XMI_ID]): e for e in self._top_level(SOFA) if {XMI_ID, "sofaString"} <= set(e.keys())}
        initial = [xmi_id for xmi_id, sofa in sofas.items() if sofa.get("sofaID") == DEFAULT_VIEW]
        if not sofas:
            raise InputError("it has no document text: no Sofa has a sofaString")
        if not initial and len(sofas) > 1:
            raise InputError(f"{DEFAULT_VIEW} has no text and {len(sofas)} other views do; put the note in that view")
        return (initial or list(sofas))[0]

    def _is_note_view(self, view: Element) -> bool:
        if "sofa" in view.attrib:
            return view.get("sofa") == str(self.sofa_id)
        return self.elements[self.sofa_id].get("sofaID") == DEFAULT_VIEW

    @staticmethod
    def members(view: Element) -> list[int]:
        try:
            return list(dict.fromkeys(parse_ids(view.get("members", ""))))
        except ValueError:
            raise InputError("a View's members are not all ids") from None

    def element(self, xmi_id: int) -> Element:
        if xmi_id not in self.elements:
            raise InputError(f"it refers to xmi:id {xmi_id}, which it does not contain")
        return self.elements[xmi_id]

    @staticmethod
    def reference(element: Element, feature: str) -> int:
        """Returns the id that a feature holds, or 0."""
        try:
            return int(element.get(feature) or 0)
        except ValueError:
            raise InputError(f"{describe(element)}: {feature} is not a number") from None

    def indexed(self, type_name: str, only: Container[str] | None = None) -> list[int]:
        """Returns the ids in the view's index that have the type or a subtype of it."""
        types = known_types()
        names = (name for name in self._indexed if type_name in types.ancestors(name))
        return [xmi_id for name in names if only is None or name in only for xmi_id in self._indexed[name]]

    def row(self, table: Table, xmi_id: int) -> dict[str, Any]:
        """Reads a feature structure's columns, with `xmi_id` and `type`. Offsets become code points."""
        element = self.element(xmi_id)
        unset, parsers = _column_parsers(table, str(element.tag))
        row = unset | {"xmi_id": xmi_id}
        for column, feature, parse in parsers:
            if (value := element.get(feature)) is not None:
                try:
                    row[column] = parse(value)
                except ValueError:
                    raise InputError(f"{describe(element)}: {feature} is not a number") from None
        if "begin" in row:
            try:
                row["begin"], row["end"] = self.offsets.span_from_utf16(row["begin"], row["end"])
            except ValueError as error:
                raise InputError(f"{describe(element)}: {error}") from None
        return row

    def covered(self, row: Row) -> str:
        return self.text[row["begin"] : row["end"]]

    def rows(self, table: Table, only: Container[str] | None = None) -> list[dict[str, Any]]:
        """Reads everything indexed in a table, or `only` these subtypes. Annotations come in UIMA's order."""
        rows = [self.row(table, xmi_id) for xmi_id in self.indexed(table.type, only)]
        if ANNOTATION in known_types().ancestors(table.type):
            rows.sort(key=lambda row: (row["begin"], -row["end"]))
        return rows
