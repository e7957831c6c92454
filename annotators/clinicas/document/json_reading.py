"""Reads back the part of a JSON line that searches need: a note's identity, sentences, mentions and smoking status."""

import datetime
import json
from collections.abc import Callable
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Attribute, Concept, Evidence, Mention, Span
from clinicas.document.json_writing import FORMAT_VERSION
from clinicas.errors import InputError, UsageError

JSON_FILE = "documents.jsonl"
ConceptTest = Callable[[tuple[Concept, ...]], object]
_STATUS_FIELDS = (
    "polarity uncertainty history conditional generic subject allergy stopped planned resolved normal".split()
)


def read_json_line(line: bytes, place: str, is_wanted: ConceptTest = lambda _: True) -> Document:
    """Returns the document in a line of `documents.jsonl`.

    Args:
        line: The line.
        place: Its file and number, for messages.
        is_wanted: Tells from a mention's concepts whether to keep it.

    Raises:
        UsageError: The line has a later format.
        InputError: It is damaged.
    """
    try:
        record = json.loads(line)
        if record["format"] != FORMAT_VERSION:
            raise UsageError(f"{place}, has format {record['format']}; upgrade clinicas to read it")
        return _document(record, is_wanted)
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{place}, is damaged; annotate the notes again") from None


def _document(record: dict[str, Any], is_wanted: ConceptTest) -> Document:
    document = Document(
        record["text"],
        record["document"],
        patient=record["patient"],
        date=record["date"] and datetime.date.fromisoformat(record["date"]),
        sentences=[Span(span["begin"], span["end"]) for span in record["sentences"]],
        smoking=record.get("smoking"),
        pack_years=record.get("pack_years"),
        smoking_evidence=tuple(Evidence(**item) for item in record.get("smoking_evidence", ())),
    )
    for found in record["mentions"]:
        concepts = tuple(Concept(**concept) for concept in found["concepts"])
        if is_wanted(concepts):
            status = {name: found[name] for name in _STATUS_FIELDS if name in found}
            mention = Mention(found["begin"], found["end"], found["text"], found["group"], concepts, **status)
            mention.attributes = tuple(Attribute(**attribute) for attribute in found["attributes"])
            document.mentions.append(mention)
    return document
