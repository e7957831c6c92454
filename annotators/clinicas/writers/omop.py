"""The NOTE_NLP table of the OMOP Common Data Model 5.4."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from itertools import count
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Concept, Mention
from clinicas.writers.codes import true_concepts
from clinicas.writers.csv_text import guarded, safe_csv
from clinicas.writers.format import Gathering, RunFormat
from clinicas.writers.omop_vocabulary import UNMAPPED, Code, map_codes, source_codes

_TERMS, _NOTES = "note_nlp.csv", "note_nlp_notes.csv"
_COLUMNS = (
    "note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id "
    "note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal term_modifiers"
).split()
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]*")
_MAX_INTEGER = 2**31 - 1
# The columns hold 250 bytes in some databases, and guarding a formula may lengthen a text.
_MAX_TEXT_BYTES = 165
_MAX_MODIFIERS_BYTES = 2000
_CONTEXT = 50
# term_exists says whether the patient has or had it. Neither answer is true of a normal finding.
_EXISTS = {"current": "Y", "past": "Y", "resolved": "Y", "stopped": "Y", "normal": None, "unassessed": None}
# These statuses hold of the very concept, and not of one above it.
_EXACT = ("negated", "resolved", "stopped", "allergy")
_SEPARATORS = re.compile(r"[\s,;=]+")


def _cut(text: str) -> str:
    return " ".join(text.split()).encode(errors="replace")[:_MAX_TEXT_BYTES].decode(errors="ignore")


def _status_modifiers(mention: Mention) -> dict[str, list[str]]:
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
    return {name: [str(value).lower()] for name, value in values.items()} if mention.polarity else {}


def _modifiers(mention: Mention, concepts: list[Concept]) -> str:
    """Returns `name=value` pairs, divided by commas. A pair that the column has no room for is left out whole."""
    values = _status_modifiers(mention) | {
        "group": [mention.group],
        "cui": list(dict.fromkeys(concept.cui for concept in concepts if concept.cui)),
        "status": [mention.status],
        "codes": list(dict.fromkeys(f"{concept.scheme}|{concept.code}" for concept in concepts if concept.code)),
        "coded_by": [mention.coded_by] if mention.coded_by and concepts else [],
    }
    for attribute in mention.attributes:
        is_result = attribute.kind == "value"
        values.setdefault(attribute.kind, []).append(attribute.value if is_result else attribute.normal)
        if is_result and attribute.unit:
            values.setdefault("unit", []).append(attribute.unit)
    pairs, room = [], _MAX_MODIFIERS_BYTES
    for name, parts in values.items():
        pair = f"{name}={';'.join(map(_modifier_value, parts))}"
        if parts and (size := len(guarded(pair).encode(errors="replace")) + 1) <= room:
            pairs.append(pair)
            room -= size
    return ",".join(pairs)


def _modifier_value(value: str) -> str:
    """Keeps the separators out of a value, without changing what a comparator means."""
    return _SEPARATORS.sub(" ", value.replace("<=", "≤").replace(">=", "≥")).strip()


def _temporal(mention: Mention) -> str | None:
    if not mention.polarity or mention.planned:
        return None
    return "past" if mention.history or mention.stopped or mention.resolved else "present"


def _term(document: Document, mention: Mention) -> list[Any]:
    concepts = true_concepts(document, mention, is_exact=mention.status in _EXACT)
    return [
        source_codes(concepts),
        _cut(document.text[max(0, mention.begin - _CONTEXT) : mention.end + _CONTEXT]),
        mention.begin,
        _cut(mention.text).strip("\x00") or "?",
        _EXISTS.get(mention.status, "N"),
        _temporal(mention),
        _modifiers(mention, concepts),
    ]


def _render(document: Document) -> list[bytes]:
    terms = [_term(document, mention) for mention in document.mentions]
    identity = [document.name, document.patient, document.iso_date]
    return [json.dumps([document.id, terms]).encode(), json.dumps([document.id, identity]).encode()]


def _is_number(note_id: str | None) -> bool:
    return bool(note_id and _WHOLE_NUMBER.fullmatch(note_id))


def _fits(note_id: str) -> bool:
    return len(note_id) <= len(str(_MAX_INTEGER)) and int(note_id) <= _MAX_INTEGER


def _repeated_ids(gathering: Gathering) -> set[int]:
    import numpy

    ids = (json.loads(part)[0] for part in gathering.parts())
    numbers = numpy.fromiter((int(own) for own in ids if _is_number(own) and _fits(own)), numpy.int32)
    distinct, counts = numpy.unique(numbers, return_counts=True)
    return set(distinct[counts > 1].tolist())


def _numbered(gathering: Gathering) -> Iterator[tuple[int, Any]]:
    """A note whose id repeats or does not fit counts down from -1, so that it is never joined to another's NOTE row."""
    spare, repeated = count(-1, -1), _repeated_ids(gathering)
    for note_id, content in map(json.loads, gathering.parts()):
        is_usable = _is_number(note_id) and _fits(note_id) and int(note_id) not in repeated
        yield int(note_id) if is_usable else next(spare), content


def _gather_notes(gathering: Gathering) -> None:
    gathering.file.write(safe_csv([["note_id", "document", "patient", "date"]]))
    gathering.file.writelines(safe_csv([[note_id, *identity]]) for note_id, identity in _numbered(gathering))
    ids = (json.loads(part)[0] for part in gathering.parts())
    if n_large := sum(_is_number(note_id) and not _fits(note_id) for note_id in ids):
        gathering.notices.append(
            f"OMOP's note_id holds at most {_MAX_INTEGER}, and the ids of {n_large:,} of the notes are larger. "
            f"They have negative ids in {_TERMS}; {_NOTES} gives the original of each."
        )
    if repeated := _repeated_ids(gathering):
        gathering.notices.append(
            f"OMOP's note_id is for one note, and several share {len(repeated):,} of the ids. "
            f"Those notes have negative ids in {_TERMS}; {_NOTES} gives the original of each."
        )


def _gather_terms(gathering: Gathering) -> None:
    concepts: dict[Code, tuple[int, int]] = {}
    if gathering.omop_vocabulary:
        used = {(name, code) for _, terms in _numbered(gathering) for term in terms for name, code in term[0]}
        concepts = map_codes(gathering.omop_vocabulary, used)
    provenance = (f"clinicas {version('clinicas')}", gathering.processed, None)
    n_rows = n_standard = 0
    gathering.file.write(safe_csv([_COLUMNS]))
    for note_id, terms in _numbered(gathering):
        rows = []
        for codes, snippet, offset, text, *status in terms:
            known = (concepts.get((name, code), UNMAPPED) for name, code in codes)
            concept_ids = max(known, key=lambda pair: (pair[0] > 0, pair[1] > 0), default=UNMAPPED)
            n_rows += 1
            n_standard += concept_ids[0] > 0
            rows.append([n_rows, note_id, 0, snippet, offset, text, *concept_ids, *provenance, *status])
        gathering.file.write(safe_csv(rows))
    if n_standard < n_rows:
        gathering.notices.append(_why_unmapped(gathering, n_rows - n_standard, n_rows))


def _why_unmapped(gathering: Gathering, n_unmapped: int, n_rows: int) -> str:
    if not gathering.omop_vocabulary:
        return (
            f"The concept ids in {_TERMS} are 0, as no OMOP vocabulary was given. The source codes are in "
            "term_modifiers; to map them, add --omop-vocabulary with a folder from Athena."
        )
    return (
        f"note_nlp_concept_id is 0 in {n_unmapped:,} of the {n_rows:,} rows of {_TERMS}, which have no code that "
        f"{gathering.omop_vocabulary} maps to one standard concept."
    )


def _gather(gathering: Gathering) -> None:
    if gathering.name == _NOTES:
        _gather_notes(gathering)
    else:
        _gather_terms(gathering)


FORMAT = RunFormat((_TERMS, _NOTES), _render, _gather)
