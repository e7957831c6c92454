"""FHIR's data types, and the URIs of the code systems."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

from clinicas.document.annotations import Concept
from clinicas.terminology.units import ucum

Json = dict[str, Any]

HL7 = "http://terminology.hl7.org/CodeSystem/"
SNOMED = "http://snomed.info/sct"
LOINC = "http://loinc.org"
NCI = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl"
UCUM = "http://unitsofmeasure.org"
# The preferred URIs of HL7 Terminology 7.0.1. It does not list DOID and Uberon, which have their OBO addresses.
_SYSTEMS = {
    "SNOMEDCT_US": SNOMED,
    "SNOMEDCT": SNOMED,
    "CVX": "http://hl7.org/fhir/sid/cvx",
    "RXNORM": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "LNC": LOINC,
    "ICD10CM": "http://hl7.org/fhir/sid/icd-10-cm",
    "ICD9CM": "http://hl7.org/fhir/sid/icd-9-cm",
    "CPT": "http://www.ama-assn.org/go/cpt",
    "NCI": NCI,
    "MSH": "https://www.nlm.nih.gov/mesh",
    "HPO": "http://human-phenotype-ontology.org",
    "MONDO": "http://purl.obolibrary.org/obo/mondo.owl",
    "DOID": "http://purl.obolibrary.org/obo/doid.owl",
    "UBERON": "http://purl.obolibrary.org/obo/uberon.owl",
}
_UMLS = f"{HL7}umls"
_CUI = re.compile(r"C\d{7}")
_NOT_IN_STRINGS = re.compile("[\\s\x00-\x1f\ud800-\udfff]+")
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
NUMBER = r"[-+]?[0-9]{1,12}(?:\.[0-9]{1,9})?"
_NUMBER_OR_RANGE = re.compile(rf"({NUMBER})(?:-({NUMBER}))?")


def plain(text: str) -> str:
    """Returns the text on one line, as a string that FHIR allows."""
    return _NOT_IN_STRINGS.sub(" ", text).strip() or "?"


def without_empty(content: Json) -> Json:
    """FHIR allows no null, and no empty string, list or object."""
    return {name: value for name, value in content.items() if value not in (None, "", [], {})}


def coded(system: str, code: str, text: str | None = None) -> Json:
    """Returns a CodeableConcept of one code."""
    return without_empty({"coding": [{"system": system, "code": code}], "text": text})


def codeable_concept(concepts: Iterable[Concept], text: str) -> Json:
    """Returns a CodeableConcept with the codes that have a system, the most widely used first."""
    codes = [((concept.scheme or "").upper(), concept.code, concept.cui) for concept in concepts]
    pairs = [
        (system, code) for name, system in _SYSTEMS.items() for scheme, code, _ in codes if code and scheme == name
    ]
    pairs += [(_UMLS, cui) for _, _, cui in codes if cui and _CUI.fullmatch(cui)]
    codings = [{"system": system, "code": plain(code)} for system, code in dict.fromkeys(pairs)]
    return without_empty({"coding": codings, "text": plain(text)})


def decimal(number: str) -> int | float:
    """Converts a string that matches NUMBER."""
    return float(number) if "." in number else int(number)


def bounds(value: str) -> tuple[int | float, ...]:
    """Returns the number of "5", the ends of "1-2", and nothing for any other value."""
    match = _NUMBER_OR_RANGE.fullmatch(value)
    numbers = tuple(decimal(number) for number in match.groups() if number) if match else ()
    return () if len(numbers) == 2 and numbers[0] >= numbers[1] else numbers


def quantity(value: float, unit: str | None, code: str | None = None) -> Json:
    """Returns a Quantity. Unless a UCUM code is given, it has that of the unit, if that is known."""
    code = code or (ucum(unit) if unit else None)
    return without_empty({"value": value, "unit": unit and plain(unit), "system": code and UCUM, "code": code})


def quantity_or_range(name: str, numbers: tuple[float, ...], unit: str | None) -> Json:
    """Returns the element `name[x]`, such as `doseQuantity` for one number and `doseRange` for two."""
    ends = [quantity(number, unit) for number in numbers]
    if len(ends) == 2:
        return {f"{name}Range": {"low": ends[0], "high": ends[1]}}
    return {f"{name}Quantity": ends[0]} if ends else {}


def date_time(value: str | None) -> str | None:
    """Returns the value if it is a year, month or day of the calendar in ISO 8601, and otherwise None."""
    if not (match := _DATE.fullmatch(value or "")):
        return None
    try:
        datetime.date(*(int(part or 1) for part in match.groups()))
    except ValueError:
        return None
    return value
