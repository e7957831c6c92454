"""FHIR R4 resources, in one NDJSON file for each type, as a bulk import takes them."""

import json
from collections.abc import Callable, Iterator

from clinicas.document import Document
from clinicas.writers.fhir import conditions, observations, treatments
from clinicas.writers.fhir.datatypes import Json
from clinicas.writers.fhir.facts import NoteFact, find_facts
from clinicas.writers.fhir.note import Note
from clinicas.writers.format import RunFormat

_BUILDERS: dict[str, Callable[[NoteFact], Json | None]] = {
    "Condition": conditions.condition,
    "FamilyMemberHistory": conditions.family_history,
    "MedicationStatement": treatments.medication,
    "AllergyIntolerance": conditions.allergy,
    "Procedure": treatments.procedure,
    "Observation": observations.observation,
    "Immunization": treatments.immunization,
    "ServiceRequest": treatments.service_request,
}


def resources(document: Document) -> Iterator[Json]:
    """Yields a resource for each fact that a document states of its patient or of a relative."""
    note = Note(document)
    for fact in find_facts(note):
        if content := _BUILDERS[fact.resource_type](fact):
            yield note.resource(fact.resource_type, fact.key, fact.mentions, content)
    yield from observations.smoking_observations(note)


def _render(document: Document) -> list[bytes]:
    lines: dict[str, list[str]] = {resource_type: [] for resource_type in _BUILDERS}
    for resource in resources(document):
        lines[resource["resourceType"]].append(json.dumps(resource, separators=(",", ":")) + "\n")
    return ["".join(part).encode() for part in lines.values()]


FORMAT = RunFormat(tuple(f"fhir/{resource_type}.ndjson" for resource_type in _BUILDERS), _render)
