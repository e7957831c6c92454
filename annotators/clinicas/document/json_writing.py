"""Writes a document as one line of JSON, with what XMI has no place for."""

import datetime
import json
from dataclasses import fields
from functools import cache
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Fact, Mention, Proposition, Relation, Span
from clinicas.document.tree import Tree

FORMAT_VERSION = 1
_TOKEN_COLUMNS = {
    "pos": "pos",
    "lemmas": "lemmas",
    "norms": "norms",
    "heads": "dependencies",
    "deprels": "dependencies",
}
_RESULTS = [field.name for field in fields(Document) if field.metadata.get("is_result")]
_PROPERTIES = {Mention: ["status"], Proposition: ["negated", "formula"], Relation: ["status"]}


@cache
def _names(kind: type[Any]) -> list[str]:
    return [field.name for field in fields(kind) if field.name != "xmi_id"] + _PROPERTIES.get(kind, [])


def _reference(span: Span) -> dict[str, Any]:
    status = span.status if isinstance(span, Mention) else None
    return {"begin": span.begin, "end": span.end, "text": getattr(span, "text", ""), "status": status}


def _record(value: Any) -> Any:
    kind = value.__class__
    if kind is Tree:
        return {"begin": value.begin, "end": value.end, "brackets": value.bracketed()}
    if kind is datetime.date:
        return value.isoformat()
    record = {name: getattr(value, name) for name in _names(kind)}
    if kind is Relation:
        record.update(first=_reference(value.first), second=_reference(value.second))
    elif kind is Fact:
        record.update(mention=_reference(value.mention), concepts=value.mention.concepts)
    return record


def json_line(content: dict[str, Any]) -> bytes:
    """Returns one line of JSON, which starts with the format's version. The values may include any of our records."""
    return json.dumps({"format": FORMAT_VERSION} | content, default=_record, separators=(",", ":")).encode() + b"\n"


def identity(document: Document) -> dict[str, Any]:
    """Returns the keys that say which note a line is about."""
    return {"document": document.name, "patient": document.patient, "date": document.iso_date}


def write_json(document: Document) -> bytes:
    """Returns the document's text and layers as one line of JSON."""
    columns = ["begins", "ends", *(column for column, layer in _TOKEN_COLUMNS.items() if layer in document.layers)]
    content = {
        "text": document.text,
        "layers": sorted(document.layers),
        "tokens": {column: getattr(document.tokens, column) for column in columns},
    }
    return json_line(identity(document) | content | {name: getattr(document, name) for name in _RESULTS})
