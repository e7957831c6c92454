"""tiny-rest's default reply: a FHIR DSTU3 bundle with a `Basic` for each section and mention."""

from collections import defaultdict
from html import escape
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Mention, Span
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


def write_bundle(document: Document) -> bytes:
    offsets, section_of = Offsets(document.text), locator(document.sections)

    def basic(name: str, span: Span, code: Json, subject: str | None, extensions: list[Json]) -> Json:
        edges = zip(("span-begin", "span-end"), offsets.to_utf16([span.begin, span.end]), strict=True)
        extensions = [*(_extension(edge, valueUnsignedInt=offset) for edge, offset in edges), *extensions]
        content = {"extension": extensions, "code": code, "subject": _subject(subject), "author": _AUTHOR}
        return {"resourceType": "Basic", "id": name, **content}

    names = {id(mention): f"IdentifiedAnnotation-{number}" for number, mention in enumerate(document.mentions)}
    links = defaultdict(list)
    for relation in (relation for relation in document.relations if id(relation.second) in names):
        target = {"reference": f"Basic/{names[id(relation.second)]}"}
        links[id(relation.first)].append(_extension(f"relation-{relation.category}", valueReference=target))
    basics = [
        basic(
            f"DocumentSection-{n}",
            section,
            {"coding": [{"system": "type-system", "code": SECTION.type}], "text": section.title},
            None,
            [],
        )
        for n, section in enumerate(document.sections)
    ]
    for mention in document.mentions:
        section = section_of(mention)
        place = (
            []
            if section is None
            else [_extension("document-section", valueReference={"reference": f"Basic/DocumentSection-{section}"})]
        )
        code = {"coding": _codings(mention), "text": mention.text}
        basics.append(basic(names[id(mention)], mention, code, mention.subject, place + links[id(mention)]))
        if words := status_words(mention) + ["allergy"] * mention.allergy:
            basics[-1]["modifierExtension"] = [_extension(word, valueBoolean=True) for word in words]
    narrative = f'<div xmlns="http://www.w3.org/1999/xhtml">{escape(document.text)}</div>'
    composition: Json = {"resourceType": "Composition", "id": "note", "text": {"status": "generated", "div": narrative}}
    composition |= {"status": "final", "subject": _subject(None), "author": [_AUTHOR]}
    subjects = dict.fromkeys(_subject(name)["reference"] for name in [None, *(m.subject for m in document.mentions)])
    people = [
        dict(zip(("resourceType", "id"), r.split("/", 1), strict=True)) for r in [_AUTHOR["reference"], *subjects]
    ]
    entries = [{"resource": resource} for resource in [composition, *people, *basics]]
    return as_json({"resourceType": "Bundle", "type": "collection", "entry": entries})
