"""Writes a document as one line of JSON, with what XMI has no place for."""

import json
from dataclasses import fields
from functools import cache
from typing import Any

from clinicas.cas.document import Document, Mention, Span

FORMAT_VERSION = 1
_TOKEN_COLUMNS = {
    "pos": "pos",
    "lemmas": "lemmas",
    "norms": "norms",
    "heads": "dependencies",
    "deprels": "dependencies",
}


def _record(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in _names(value.__class__)}


@cache
def _names(kind: type[Any]) -> list[str]:
    return [field.name for field in fields(kind) if field.name != "xmi_id"] + (["status"] if kind is Mention else [])


def write_json(document: Document) -> bytes:
    tokens = document.tokens

    def end(span: Span) -> dict[str, Any]:
        status = span.status if isinstance(span, Mention) else None
        return {"begin": span.begin, "end": span.end, "text": document.covered_text(span), "status": status}

    columns = ["begins", "ends", *(column for column, layer in _TOKEN_COLUMNS.items() if layer in document.layers)]
    content = {
        "format": FORMAT_VERSION,
        "document": document.name,
        "patient": document.patient,
        "date": document.iso_date,
        "text": document.text,
        "layers": sorted(document.layers),
        "sections": document.sections,
        "sentences": document.sentences,
        "tokens": {column: getattr(tokens, column) for column in columns},
        "chunks": document.chunks,
        "marks": document.marks,
        "mentions": document.mentions,
        "propositions": document.propositions,
        "relations": [
            {"category": r.category, "first": end(r.first), "second": end(r.second)} for r in document.relations
        ],
    }
    return json.dumps(content, default=_record, separators=(",", ":")).encode() + b"\n"
