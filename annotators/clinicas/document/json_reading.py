"""Reads back what searches need of a JSON line: a note's identity, sections, sentences, mentions and smoking."""

import datetime
import json
from collections.abc import Callable, Container
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Attribute, Concept, Evidence, Mention, Section, Span
from clinicas.document.json_writing import FORMAT_VERSION
from clinicas.errors import InputError, UsageError

JSON_FILE = "documents.jsonl"
ConceptTest = Callable[[tuple[Concept, ...]], object]
_STATUS_FIELDS = (
    "polarity uncertainty history conditional generic subject allergy stopped planned resolved normal".split()
)


def read_json_line(
    line: bytes, place: str, is_wanted: ConceptTest = lambda _: True, whole_sections: Container[str] = ()
) -> Document:
    """Returns the document in a line of `documents.jsonl`.

    Args:
        line: The line.
        place: Its file and number, for messages.
        is_wanted: Tells from a mention's concepts whether to keep it.
        whole_sections: The names of the sections in which every mention is kept.

    Raises:
        UsageError: The line has a later format.
        InputError: It is damaged.
    """
    try:
        record = json.loads(line)
        if record["format"] != FORMAT_VERSION:
            raise UsageError(f"{place}, has format {record['format']}; upgrade clinicas to read it")
        return _document(record, is_wanted, whole_sections)
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{place}, is damaged; annotate the notes again") from None


def _document(record: dict[str, Any], is_wanted: ConceptTest, whole_sections: Container[str]) -> Document:
    document = Document(
        record["text"],
        record["document"],
        patient=record["patient"],
        date=record["date"] and datetime.date.fromisoformat(record["date"]),
        sections=[Section(span["begin"], span["end"], span["name"]) for span in record["sections"]],
        sentences=[Span(span["begin"], span["end"]) for span in record["sentences"]],
        smoking=record.get("smoking"),
        pack_years=record.get("pack_years"),
        smoking_evidence=tuple(Evidence(**item) for item in record.get("smoking_evidence", ())),
    )
    whole = [section for section in document.sections if (section.name or "") in whole_sections]
    for found in record["mentions"]:
        concepts = tuple(Concept(**concept) for concept in found["concepts"])
        if is_wanted(concepts) or any(section.begin <= found["begin"] < section.end for section in whole):
            status = {name: found[name] for name in _STATUS_FIELDS if name in found}
            mention = Mention(found["begin"], found["end"], found["text"], found["group"], concepts, **status)
            mention.attributes = tuple(Attribute(**attribute) for attribute in found["attributes"])
            document.mentions.append(mention)
    return document
