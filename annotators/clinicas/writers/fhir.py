"""FHIR R4 resources, one NDJSON file a type, as a bulk import takes them."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Mention, Span
from clinicas.writers.format import RunFormat

Json = dict[str, Any]
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_SYSTEMS = {
    "SNOMEDCT_US": "http://snomed.info/sct",
    "SNOMEDCT": "http://snomed.info/sct",
    "RXNORM": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "LNC": "http://loinc.org",
    "ICD10CM": "http://hl7.org/fhir/sid/icd-10-cm",
    "MSH": f"{_HL7}MSH",
    "HPO": "http://human-phenotype-ontology.org",
    "MONDO": "http://purl.obolibrary.org/obo/mondo.owl",
    "DOID": "http://purl.obolibrary.org/obo/doid.owl",
    "UBERON": "http://purl.obolibrary.org/obo/uberon.owl",
}
_CUI = re.compile(r"C\d{7}")
_PATIENT_REFERENCE = re.compile(r"(?:https?://\S+/)?Patient/[A-Za-z0-9.-]{1,64}")
_NOT_IN_STRINGS = re.compile("[\\s\x00-\x1f\ud800-\udfff]+")
_PROBLEMS = ("disorder", "finding")
_MEDICATION_STATUS = {"current": "active", "past": "completed", "stopped": "stopped", "negated": "not-taken"}
# A note may name a procedure that is only planned, so `completed` needs a cue.
_PROCEDURE_STATUS = {"current": "unknown", "past": "completed", "negated": "not-done"}


@dataclass(frozen=True)
class _Fact:
    mention: Mention
    patient: Json
    date: str | None
    # What its relations say of it, by category.
    related: dict[str, list[Span]]
    document: Document

    def concepts(self, category: str) -> list[Json]:
        return [_concept(self.document, span) for span in self.related.get(category, [])]


def _plain(text: str) -> str:
    return _NOT_IN_STRINGS.sub(" ", text).strip() or "?"


def _coded(system: str, code: str) -> Json:
    return {"coding": [{"system": _HL7 + system, "code": code}]}


def _concept(document: Document, span: Span) -> Json:
    concepts = span.concepts if isinstance(span, Mention) else ()
    pairs = [(f"{_HL7}umls", c.cui) for c in concepts if _CUI.fullmatch(c.cui or "")]
    pairs += [(system, c.code) for c in concepts if c.code and (system := _SYSTEMS.get((c.scheme or "").upper()))]
    codings = [{"system": system, "code": _plain(code or "")} for system, code in dict.fromkeys(pairs)]
    return ({"coding": codings} if codings else {}) | {"text": _plain(document.covered_text(span))}


def _is_patients(mention: Mention) -> bool:
    """Whether it is said, or denied, of the patient."""
    return mention.subject in (None, "", "patient") and not (mention.conditional or mention.generic)


def _condition(fact: _Fact) -> Json | None:
    mention = fact.mention
    clinical = {"current": "active", "past": "inactive"}.get(mention.status)
    verification = {"negated": "refuted", "uncertain": "unconfirmed"}.get(mention.status)
    if mention.group not in _PROBLEMS or not _is_patients(mention) or not (clinical or verification):
        return None
    return {
        "clinicalStatus": clinical and _coded("condition-clinical", clinical),
        "verificationStatus": verification and _coded("condition-ver-status", verification),
        "severity": next(iter(fact.concepts("degree_of")), None),
        "code": _concept(fact.document, mention),
        "bodySite": fact.concepts("location_of"),
        "subject": fact.patient,
        "recordedDate": fact.date,
    }


def _family_history(fact: _Fact) -> Json | None:
    mention = fact.mention
    is_stated = mention.status == "family" and mention.subject == "family_member"
    if mention.group not in _PROBLEMS or not is_stated or mention.uncertainty or mention.conditional or mention.generic:
        return None
    return {
        "status": "partial",
        "patient": fact.patient,
        "date": fact.date,
        "relationship": _coded("v3-RoleCode", "FAMMEMB"),
        "condition": [{"code": _concept(fact.document, mention)}],
    }


def _medication(fact: _Fact) -> Json | None:
    mention = fact.mention
    status = _MEDICATION_STATUS.get(mention.status)
    if mention.group != "drug" or mention.allergy or not _is_patients(mention) or not status:
        return None
    medication = _concept(fact.document, mention)
    dosage = " ".join(attribute.text for attribute in mention.attributes if attribute.kind != "change")
    return {
        "status": status,
        "medicationCodeableConcept": medication,
        "subject": fact.patient,
        "dateAsserted": fact.date,
        "dosage": dosage and [{"text": _plain(dosage)}],
    }


def _allergy(fact: _Fact) -> Json | None:
    mention = fact.mention
    if not (mention.allergy and mention.polarity and _is_patients(mention)):
        return None
    verification = {"negated": "refuted", "uncertain": "unconfirmed"}.get(mention.status)
    return {
        "clinicalStatus": _coded("allergyintolerance-clinical", "inactive" if mention.negated else "active"),
        "verificationStatus": verification and _coded("allergyintolerance-verification", verification),
        "category": ["medication"],
        "code": _concept(fact.document, mention),
        "patient": fact.patient,
        "recordedDate": fact.date,
    }


def _procedure(fact: _Fact) -> Json | None:
    mention = fact.mention
    status = _PROCEDURE_STATUS.get(mention.status)
    if mention.group != "procedure" or not _is_patients(mention) or not status:
        return None
    code = _concept(fact.document, mention)
    return {"status": status, "code": code, "subject": fact.patient, "bodySite": fact.concepts("location_of")}


_RESOURCES: dict[str, Callable[[_Fact], Json | None]] = {
    "Condition": _condition,
    "FamilyMemberHistory": _family_history,
    "MedicationStatement": _medication,
    "AllergyIntolerance": _allergy,
    "Procedure": _procedure,
}


def _patient(document: Document) -> Json:
    """A table's patient number is not a server's resource id, and could be another patient's."""
    if not document.patient:
        return {"type": "Patient", "display": f"The patient of {_plain(document.name)}"}
    if _PATIENT_REFERENCE.fullmatch(document.patient):
        return {"reference": document.patient}
    if qualified := re.fullmatch(r"((?:https?|urn):[^\s|]+)\|(.+)", document.patient):
        return {"type": "Patient", "identifier": {"system": qualified[1], "value": _plain(qualified[2])}}
    return {"type": "Patient", "identifier": {"value": _plain(document.patient)}}


def _render(document: Document) -> list[bytes]:
    related: dict[int, dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for relation in document.relations:
        related[id(relation.first)][relation.category].append(relation.second)
    patient, day = _patient(document), document.iso_date
    note = sha256(repr((document.name, document.patient, document.text)).encode(errors="replace")).hexdigest()[:32]
    lines: dict[str, list[str]] = {kind: [] for kind in _RESOURCES}
    for number, mention in enumerate(document.mentions):
        fact = _Fact(mention, patient, day, related.get(id(mention), {}), document)
        for kind, describe in _RESOURCES.items():
            if content := describe(fact):
                place = {"value": f"{_plain(document.name)}#char={mention.begin},{mention.end}"}
                resource = {"resourceType": kind, "id": f"{note}-{number}", "identifier": [place]}
                resource |= {name: value for name, value in content.items() if value}
                lines[kind].append(json.dumps(resource, separators=(",", ":")) + "\n")
    return ["".join(part).encode() for part in lines.values()]


FORMAT = RunFormat(tuple(f"fhir/{kind}.ndjson" for kind in _RESOURCES), _render)
