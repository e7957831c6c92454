"""The NOTE_NLP table of the OMOP Common Data Model 5.4."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from itertools import count
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Mention
from clinicas.writers.csv_text import safe_csv
from clinicas.writers.format import Gathering, RunFormat
from clinicas.writers.omop_vocabulary import UNMAPPED, Code, map_codes, source_codes
from clinicas.writers.rows import cuis

_TERMS, _NOTES = "note_nlp.csv", "note_nlp_notes.csv"
_COLUMNS = (
    "note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id "
    "note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal term_modifiers"
).split()
_NOTE_ID = re.compile(r"0|[1-9][0-9]{0,17}")
# The columns hold 250 bytes in some databases, and guarding a formula may lengthen a text.
_MAX_TEXT_BYTES = 165
_CONTEXT = 50
_MAX_CUIS_LENGTH = 1000
# term_exists says whether the patient has or had it.
_EXISTS = {"current": "Y", "past": "Y", "stopped": "Y", "unassessed": None}


def _cut(text: str) -> str:
    return " ".join(text.split()).encode(errors="replace")[:_MAX_TEXT_BYTES].decode(errors="ignore")


def _modifiers(mention: Mention) -> str:
    values = {
        "negation": mention.negated,
        "subject": mention.subject or "patient",
        "conditional": mention.conditional,
        "uncertain": bool(mention.uncertainty),
        "history": bool(mention.history),
        "generic": mention.generic,
        "allergy": mention.allergy,
        "stopped": mention.stopped,
    }
    pairs = [f"{name}={str(value).lower()[:50]}" for name, value in values.items()] if mention.polarity else []
    pairs += [f"group={mention.group}", *([f"cui={codes[:_MAX_CUIS_LENGTH]}"] if (codes := cuis(mention)) else [])]
    return ",".join(pairs)


def _render(document: Document) -> list[bytes]:
    terms = [
        [
            source_codes(mention),
            _cut(document.text[max(0, mention.begin - _CONTEXT) : mention.end + _CONTEXT]),
            mention.begin,
            _cut(mention.text),
            _EXISTS.get(mention.status, "N"),
            ("past" if mention.history or mention.stopped else "present") if mention.polarity else None,
            _modifiers(mention),
        ]
        for mention in document.mentions
    ]
    identity = [document.name, document.patient, document.iso_date]
    return [json.dumps([document.id, terms]).encode(), json.dumps([document.id, identity]).encode()]


def _numbered(gathering: Gathering) -> Iterator[tuple[int, Any]]:
    """A note without a numeric id counts down from -1, so that it is never joined to another's NOTE row."""
    spare = count(-1, -1)
    for note_id, content in map(json.loads, gathering.parts()):
        yield int(note_id) if note_id and _NOTE_ID.fullmatch(note_id) else next(spare), content


def _gather(gathering: Gathering) -> None:
    write = gathering.file.write
    if gathering.name == _NOTES:
        write(safe_csv([["note_id", "document", "patient", "date"]]))
        for note_id, identity in _numbered(gathering):
            write(safe_csv([[note_id, *identity]]))
        return
    concepts: dict[Code, tuple[int, int]] = {}
    if gathering.omop_vocabulary:
        used = {(name, code) for _, terms in _numbered(gathering) for term in terms for name, code in term[0]}
        concepts = map_codes(gathering.omop_vocabulary, used)
    provenance = (f"clinicas {version('clinicas')}", gathering.processed, None)
    ids = count(1)
    write(safe_csv([_COLUMNS]))
    for note_id, terms in _numbered(gathering):
        rows = []
        for codes, snippet, offset, text, *status in terms:
            known = (concepts.get((name, code), UNMAPPED) for name, code in codes)
            concept_ids = max(known, key=lambda pair: (pair[0] > 0, pair[1] > 0), default=UNMAPPED)
            rows.append([next(ids), note_id, 0, snippet, offset, text, *concept_ids, *provenance, *status])
        write(safe_csv(rows))


FORMAT = RunFormat((_TERMS, _NOTES), _render, _gather)
