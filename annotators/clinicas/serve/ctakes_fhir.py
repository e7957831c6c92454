"""tiny-rest's default reply: a FHIR DSTU3 bundle with a `Basic` for each section and mention."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Mention
from clinicas.serve.ctakes_json import as_json, status_words
from clinicas.writers.rows import locator
from clinicas.xmi.mapping import SECTION
from clinicas.xmi.offsets import Offsets
from clinicas.xmi.semantic_types import group_of_mention

Json = dict[str, Any]
_AUTHOR = {"reference": "Practitioner/clinicas"}


def _extension(name: str, **value: Any) -> Json:
    return {"url": f"http://org.apache.ctakes/fhir/{name}", **value}


def _subject(name: str | None) -> Json:
    return {"reference": f"Patient/{(name or 'patient').replace('_', '-')}"}


def _codings(mention: Mention) -> list[Json]:
    group = group_of_mention(mention)
    triples: list[tuple[str | None, ...]] = [("type-system", group.type, None), ("semantic-group", group.name, None)]
    triples += [("cui", c.cui, None) for c in mention.concepts] + [("tui", c.tui, None) for c in mention.concepts]
    triples += [(c.scheme, c.code, c.name) for c in mention.concepts]
    return [{"system": s, "code": c} | ({"display": d} if d else {}) for s, c, d in dict.fromkeys(triples) if c]


def _reference(name: str) -> Json:
    return {"reference": f"Basic/{name}"}


def _basic(name: str, edges: Sequence[int], code: Json, subject: str | None, extensions: list[Json]) -> Json:
    span = [_extension("span-begin", valueUnsignedInt=edges[0]), _extension("span-end", valueUnsignedInt=edges[1])]
    content = {"extension": span + extensions, "code": code, "subject": _subject(subject), "author": _AUTHOR}
    return {"resourceType": "Basic", "id": name, **content}


def _sections(document: Document, offsets: Offsets) -> Iterator[Json]:
    for number, section in enumerate(document.sections):
        code = {"coding": [{"system": "type-system", "code": SECTION.type}], "text": section.title}
        yield _basic(f"DocumentSection-{number}", offsets.to_utf16([section.begin, section.end]), code, None, [])


def _mentions(document: Document, offsets: Offsets) -> Iterator[Json]:
    section_of = locator(document.sections)
    names = {id(mention): f"IdentifiedAnnotation-{number}" for number, mention in enumerate(document.mentions)}
    links = defaultdict(list)
    for relation in document.relations:
        if target := names.get(id(relation.second)):
            link = _extension(f"relation-{relation.category}", valueReference=_reference(target))
            links[id(relation.first)].append(link)
    for mention in document.mentions:
        extensions = links[id(mention)]
        if (section := section_of(mention)) is not None:
            extensions.insert(
                0, _extension("document-section", valueReference=_reference(f"DocumentSection-{section}"))
            )
        code = {"coding": _codings(mention), "text": mention.text}
        edges = offsets.to_utf16([mention.begin, mention.end])
        resource = _basic(names[id(mention)], edges, code, mention.subject, extensions)
        words = status_words(mention)
        if mention.allergy:
            words.append("allergy")
        if words:
            resource["modifierExtension"] = [_extension(word, valueBoolean=True) for word in words]
        yield resource


def _people(document: Document) -> Iterator[Json]:
    subjects = [_subject(name) for name in (None, *(mention.subject for mention in document.mentions))]
    for reference in dict.fromkeys(person["reference"] for person in (_AUTHOR, *subjects)):
        kind, _, name = reference.partition("/")
        yield {"resourceType": kind, "id": name}


def write_bundle(document: Document) -> bytes:
    """Returns the bundle as JSON."""
    offsets = Offsets(document.text)
    narrative = f'<div xmlns="http://www.w3.org/1999/xhtml">{escape(document.text)}</div>'
    composition: Json = {"resourceType": "Composition", "id": "note", "text": {"status": "generated", "div": narrative}}
    composition |= {"status": "final", "subject": _subject(None), "author": [_AUTHOR]}
    resources = [composition, *_people(document), *_sections(document, offsets), *_mentions(document, offsets)]
    entries = [{"resource": resource} for resource in resources]
    return as_json({"resourceType": "Bundle", "type": "collection", "entry": entries})
