"""Writes rows of feature structures as XMI, into a new file or beside the content of an existing one.

Each type is written from a string template, which is ten times faster than building XML elements.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import compress, islice
from operator import attrgetter
from typing import Any, TypeVar

from lxml import etree

from clinicas.document.annotations import Chain, Relation, Span
from clinicas.word_cache import word_cache
from clinicas.xmi.mapping import CTAKES, EXTENSION, Table
from clinicas.xmi.offsets import Offsets
from clinicas.xmi.typesystem import FS_ARRAY, FS_LIST, PRIMITIVES, SOFA, STRING_ARRAY, known_types
from clinicas.xmi.xmi_file import DEFAULT_VIEW, VIEW, XMI_NAMESPACE, XmiFile, namespace_of, type_of

Record = TypeVar("Record", bound=Span | Relation | Chain)
_PACKAGES = ["uima.cas", "uima.tcas"] + [
    CTAKES + name for name in ("structured", "textspan", "syntax", "textsem", "refsem", "relation")
]
_NAMESPACES = {"xmi": XMI_NAMESPACE} | {name.rpartition(".")[2]: namespace_of(f"{name}.") for name in _PACKAGES}
_EXTENSION_NAMESPACE = {EXTENSION.split(".")[-2]: namespace_of(EXTENSION)}
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
# Characters that XML 1.0 cannot hold. Each becomes a space, which keeps every offset.
_ILLEGAL = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_SPECIAL = re.compile(f"[{''.join(_ESCAPES)}{_ILLEGAL}]")
_DEFAULTS = {int: "0", float: "0.0", bool: "false"}
_NEW_SOFA_ID = 1
_ROWS_A_PIECE = 1000


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ESCAPES.get(match[0], " "), text)


def _lexical(value: Any) -> str:
    return "true" if value is True else "false" if value is False else str(value)


def _reference_writer(feature: str, holds_many: bool) -> Callable[[Any], str]:
    if holds_many:
        return lambda ids: "" if ids is None else f' {feature}="{" ".join(map(str, ids))}"'
    return lambda xmi_id: "" if xmi_id is None else f' {feature}="{xmi_id}"'


@cache
def _strings_writer(feature: str, tag: str) -> Callable[[Any], str]:
    """An array of strings is written as child elements, so this also closes the row."""

    @lru_cache(maxsize=1000)
    def ending(values: tuple[str, ...] | None) -> str:
        if not values:
            return "/>" if values is None else f' {feature}=""/>'
        return f">{''.join(f'<{feature}>{_escape(value)}</{feature}>' for value in values)}</{tag}>"

    return ending


@cache
def _string_writer(feature: str) -> Callable[[Any], str]:
    """Returns a function from a value to its attribute. Words and tags repeat, so results are cached."""

    @word_cache
    def attribute(value: str | None) -> str:
        return "" if value is None else f' {feature}="{_escape(value)}"'

    return attribute


@lru_cache(maxsize=1000)
def _template(
    table: Table, type_name: str, columns: tuple[str, ...], sofa_id: int
) -> tuple[list[str], list[tuple[str, Any]]]:
    """Returns a row's pieces, of which every second is a slot, and the column and function that fill each slot."""
    column_of = {table.features[column]: column for column in columns}
    prefix, name = type_name.split(".")[-2:]
    parts = [f'<{prefix}:{name} xmi:id="%s"']
    slots: list[tuple[str, Any]] = []
    ending: list[tuple[str, Any]] = []
    for key, feature in known_types().features(type_name).items():
        kind = PRIMITIVES.get(feature.range)
        if key == "sofa":
            parts.append(f' sofa="{sofa_id}"')
        elif key not in column_of:
            # Java writes every numeric and boolean feature, and some consumers rely on that.
            value = table.constants.get(key) or (kind and _DEFAULTS.get(kind))
            parts.append(f' {key}="{value}"' if value else "")
        elif feature.range == STRING_ARRAY:
            ending.append((column_of[key], _strings_writer(key, f"{prefix}:{name}")))
        elif kind in _DEFAULTS:
            parts.append(f' {key}="%s"')
            slots.append((column_of[key], _lexical if kind is bool else str))
        elif kind is str:
            parts.append("%s")
            slots.append((column_of[key], _string_writer(key)))
        else:
            parts.append("%s")
            is_inline = feature.range in (FS_ARRAY, FS_LIST) and not feature.is_shared
            slots.append((column_of[key], _reference_writer(key, is_inline)))
    return re.split("(%s)", "".join(parts) + ("%s\n" if ending else "/>\n")), slots + ending


def columns_of(records: Sequence[object], names: Iterable[str]) -> dict[str, Any]:
    return {name: list(map(attrgetter(name), records)) for name in names}


def new_only(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if not record.xmi_id]


def runs(ids: Iterable[int], lengths: Iterable[int]) -> list[list[int]]:
    remaining = iter(ids)
    return [list(islice(remaining, length)) for length in lengths]


class XmiBuilder:
    def __init__(self, text: str, source: bytes | None, *, has_extensions: bool = False) -> None:
        self._namespaces = _NAMESPACES | _EXTENSION_NAMESPACE if has_extensions else _NAMESPACES
        self.file = XmiFile(source) if source is not None else None
        self._text = text
        self._offsets = Offsets(text)
        self._sofa_id = self.file.sofa_id if self.file else _NEW_SOFA_ID
        self._next_id = max(self.file.elements) + 1 if self.file else _NEW_SOFA_ID + 1
        self._rows: list[bytes] = []
        self._members: list[Sequence[int]] = []

    def new_ids(self, count: int) -> range:
        self._next_id += count
        return range(self._next_id - count, self._next_id)

    def add(
        self,
        table: Table,
        ids: Sequence[int],
        *,
        types: Sequence[str] = (),
        is_indexed: bool = True,
        spans_of: Sequence[int] = (),
        **columns: Sequence[Any],
    ) -> None:
        """Adds a row for each id. `types` gives each row's subtype; a column it lacks is left out.

        `spans_of` are rows of the source with the same spans, which may end inside a character.
        """
        assert all(len(column) == len(ids) for column in columns.values())
        if not ids:
            return
        for edge in columns.keys() & {"begin", "end"}:
            if self.file and self.file.offsets.halves and spans_of:
                columns[edge] = [int(self.file.elements[xmi_id].get(edge, "0")) for xmi_id in spans_of]
            else:
                columns[edge] = self._offsets.to_utf16(columns[edge])
        for type_name in dict.fromkeys(types) or [table.type]:
            pieces, slots = _template(table, type_name, tuple(columns), self._sofa_id)
            values: list[Iterable[Any]] = [ids, *(columns[column] for column, _ in slots)]
            if types:
                is_chosen = list(map(type_name.__eq__, types))
                values = [compress(column, is_chosen) for column in values]
            fillings = list(map(map, [str, *(write for _, write in slots)], values))
            # One wide character widens a whole string, so a long note's rows are encoded a few at a time.
            for n_left in range(types.count(type_name) if types else len(ids), 0, -_ROWS_A_PIECE):
                text = pieces * min(n_left, _ROWS_A_PIECE)
                for slot, filling in enumerate(fillings):
                    text[2 * slot + 1 :: len(pieces)] = islice(filling, _ROWS_A_PIECE)
                self._rows.append("".join(text).encode())
        if is_indexed:
            self._members.append(ids)

    def fill(self, table: Table, ids: Sequence[int], **columns: Sequence[Any]) -> None:
        """Sets features of the source's own rows, but only those that it left unset or at their default."""
        assert self.file
        for column, values in columns.items():
            feature = table.features[column]
            # Only some subtypes have the others.
            is_common = feature in known_types().features(table.type)
            for xmi_id, value in zip(ids, values, strict=True):
                if xmi_id and value is not None:
                    element = self.file.elements[xmi_id]
                    is_unset = element.get(feature, "") in ("", *_DEFAULTS.values())
                    if is_unset and (is_common or feature in known_types().features(type_of(element))):
                        element.set(feature, _lexical(value))

    def add_records(
        self, table: Table, records: Sequence[object], ids: Sequence[int] | None = None, **given: Any
    ) -> Sequence[int]:
        """Takes each column that is not given from the records' attribute of that name."""
        ids = self.new_ids(len(records)) if ids is None else ids
        if records:
            names = [name for name in table.features if name not in given and hasattr(records[0], name)]
            self.add(table, ids, **columns_of(records, names), **given)
        return ids

    def finish(self) -> bytes:
        members = " ".join(" ".join(map(str, ids)) for ids in self._members if ids)
        head, tail = self._around_source(self.file, members) if self.file else self._around_new_text(members)
        return b"".join([f"{_DECLARATION}{head}".encode(), *self._rows, f"{tail}\n".encode()])

    def _around_new_text(self, members: str) -> tuple[str, str]:
        namespaces = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in self._namespaces.items())
        return (
            f'<xmi:XMI {namespaces} xmi:version="2.0">\n<cas:NULL xmi:id="0"/>\n',
            f'<cas:Sofa xmi:id="{self._sofa_id}" sofaNum="1" sofaID="{DEFAULT_VIEW}" mimeType="text" '
            f'sofaString="{_escape(self._text)}"/>\n'
            f'<cas:View sofa="{self._sofa_id}" members="{members}"/>\n</xmi:XMI>',
        )

    def _around_source(self, file: XmiFile, members: str) -> tuple[str, str]:
        # The templates need our prefixes, so the source's elements move under a root that declares them.
        theirs = {
            f"{prefix}_" if prefix in self._namespaces else prefix: uri
            for prefix, uri in file.root.nsmap.items()
            if prefix and uri not in self._namespaces.values()
        }
        root = file.root
        if root.nsmap != theirs | self._namespaces:
            root = etree.Element(root.tag, dict(root.attrib), theirs | self._namespaces)
            root.text = file.root.text
            root.extend(file.root)
        view = file.view
        if view is None:
            view = etree.SubElement(root, f"{{{namespace_of(VIEW)}}}View", sofa=str(self._sofa_id))
        view.set("members", f"{view.get('members', '')} {members}".strip())
        marker = etree.PI("rows")
        next(root.iterchildren(f"{{{namespace_of(SOFA)}}}Sofa")).addprevious(marker)
        head, _, tail = etree.tostring(root, encoding="unicode").partition(etree.tostring(marker, encoding="unicode"))
        return head, tail
