"""Condition, FamilyMemberHistory and AllergyIntolerance."""

import re

from clinicas.terminology.hierarchy import concept_keys
from clinicas.writers.fhir.datatypes import HL7, SNOMED, Json, coded, plain, without_empty
from clinicas.writers.fhir.facts import NoteFact
from clinicas.writers.fhir.selection import is_any_allergy

_AFFIRMED = ("current", "past", "resolved", "stopped")
_RELATIVES = {
    **{"mother": "MTH", "father": "FTH", "parent": "PRN", "sister": "SIS", "brother": "BRO", "sibling": "SIB"},
    **{"half-sister": "HSIS", "half-brother": "HBRO", "twin": "TWIN", "twin sister": "TWINSIS"},
    **{"twin brother": "TWINBRO", "son": "SONC", "daughter": "DAUC", "child": "CHILD", "niece": "NIECE"},
    **{"nephew": "NEPHEW", "grandson": "GRNDSON", "granddaughter": "GRNDDAU", "grandchild": "GRNDCHILD"},
    **{"great-grandmother": "GGRMTH", "great-grandfather": "GGRFTH"},
    **{
        f"{side}{relative}": side[:1].upper() + code
        for side in ("", "maternal ", "paternal ")
        for relative, code in {
            "grandmother": "GRMTH",
            "grandfather": "GRFTH",
            "grandparent": "GRPRN",
            "aunt": "AUNT",
            "uncle": "UNCLE",
            "cousin": "COUSN",
        }.items()
    },
}
_ALLERGEN_CATEGORIES = {
    "food": re.compile(
        r"(?i)\b(?:food|(?:pea|wal|hazel|tree ?)?nut|almond|cashew|pecan|(?:shell)?fish|seafood|shrimp|crab|lobster|"
        r"egg|milk|dairy|lactose|soy|wheat|gluten|sesame|strawberr(?:y|ie)|banana|kiwi|tomato(?:e)?|chocolate)s?\b"
    ),
    "environment": re.compile(
        r"(?i)\b(?:environmental|seasonal|latex|tape|adhesive|nickel|pollen|grass|ragweed|dust|mou?ld|dander|cat|dog|"
        r"bee|wasp)s?\b"
    ),
}
_SEVERITIES = {"mild": "255604002", "moderate": "6736007", "severe": "24484000"}
_DRUG_SCHEMES = ("RXNORM", "DRUGBANK", "CVX")
_NO_KNOWN_ALLERGY = ("716186003", "No known allergy")
_NO_KNOWN_DRUG_ALLERGY = ("409137002", "No known drug allergy")


def condition(fact: NoteFact) -> Json | None:
    """Returns a Condition's elements, or None for a denial that has no code or that the note contradicts."""
    clinical, verification = _condition_status(fact.statuses)
    code = fact.code(is_exact=clinical == "resolved" or verification == "refuted")
    if verification == "refuted" and ("coding" not in code or _is_contradicted(fact)):
        return None
    if clinical == "active" and all(fact.note.is_in_past_tense(m) for m in fact.mentions if m.status == "current"):
        clinical = None
    return {
        "clinicalStatus": clinical and coded(f"{HL7}condition-clinical", clinical),
        "verificationStatus": verification and coded(f"{HL7}condition-ver-status", verification),
        "severity": _severity(fact),
        "code": code,
        "bodySite": fact.body_sites(),
        "subject": fact.note.patient,
        "recordedDate": fact.note.date,
        "stage": [{"summary": {"text": plain(stage)}} for stage in fact.values("stage")],
    }


def _is_contradicted(denial: NoteFact) -> bool:
    """Whether the patient has a kind of what is denied: "no malignancy" in one specimen, and a carcinoma in another."""
    keys = concept_keys(denial.mentions[0].concepts[:1])
    return not denial.body_sites() and not denial.note.affirmed_keys.isdisjoint(keys)


def _severity(fact: NoteFact) -> Json | None:
    note = fact.note
    degrees = (span for mention in fact.mentions if not mention.negated for span in note.related(mention, "degree_of"))
    words = {note.document.covered_text(span).lower().removesuffix("ly") for span in degrees}
    word = words.pop() if len(words) == 1 else ""
    return coded(SNOMED, _SEVERITIES[word], word) if word in _SEVERITIES else None


def _condition_status(statuses: list[str]) -> tuple[str | None, str | None]:
    """Returns the clinical and the verification status that a problem's mentions give it, in their order."""
    if not any(status in _AFFIRMED for status in statuses):
        return None, "refuted" if statuses[-1] == "negated" else "unconfirmed"
    if statuses[-1] == "uncertain" and "past" not in statuses:
        return None, "unconfirmed"
    present = [status for status in statuses if status in ("current", "resolved")]
    if present[-1:] == ["resolved"]:
        return "resolved", None
    # A problem that is both stated and denied may come and go. One that is mostly told as history may have ended.
    is_steady = "resolved" not in present and "negated" not in statuses
    is_active = is_steady and len(present) >= max(1, statuses.count("past"))
    return "active" if is_active else None, None


def family_history(fact: NoteFact) -> Json:
    """Returns a FamilyMemberHistory's elements."""
    relatives = [plain(relative) for relative in fact.values("relative") if relative != "family"]
    code = _RELATIVES.get(relatives[0]) if len(relatives) == 1 else None
    return {
        "status": "partial",
        "patient": fact.note.patient,
        "date": fact.note.date,
        "relationship": coded(f"{HL7}v3-RoleCode", code or "FAMMEMB", ", ".join(relatives)),
        "condition": [{"code": fact.code()}],
    }


def allergy(fact: NoteFact) -> Json | None:
    """Returns an AllergyIntolerance's elements, or None if the note both states and denies it."""
    mentions, note = fact.mentions, fact.note
    shared = {"patient": note.patient, "recordedDate": note.date}
    if is_any_allergy(mentions[0]):
        is_of_drugs = re.search(r"(?i)nkda|drug|medic", note.sentence(mentions[0]))
        code, text = _NO_KNOWN_DRUG_ALLERGY if is_of_drugs else _NO_KNOWN_ALLERGY
        return {"clinicalStatus": _allergy_status("active"), "code": coded(SNOMED, code, text), **shared}
    if len({mention.negated for mention in mentions}) > 1:
        return None
    clinical, verification = "active", None
    if mentions[0].negated:
        clinical, verification = "inactive", "refuted"
    elif all(mention.uncertainty for mention in mentions):
        verification = "unconfirmed"
    elif mentions[-1].resolved:
        clinical = "resolved"
    reactions = {a.value.lower(): a for mention in mentions for a in mention.attributes if a.kind == "reaction"}
    manifestations = [note.concept(reaction) for reaction in reactions.values() if verification != "refuted"]
    content = {
        "clinicalStatus": _allergy_status(clinical),
        "verificationStatus": verification and coded(f"{HL7}allergyintolerance-verification", verification),
        "category": _allergen_category(fact),
        "code": fact.code(is_exact=True),
        **shared,
        "reaction": [{"manifestation": manifestations}] if manifestations else None,
    }
    return without_empty(content)


def _allergy_status(code: str) -> Json:
    return coded(f"{HL7}allergyintolerance-clinical", code)


def _allergen_category(fact: NoteFact) -> list[str]:
    """Foods come first, since RxNorm has codes for their extracts."""
    mention = fact.mentions[0]
    named = [category for category, words in _ALLERGEN_CATEGORIES.items() if words.search(mention.text)]
    is_drug = any(concept.scheme in _DRUG_SCHEMES for concept in mention.concepts)
    return named or (["medication"] if is_drug else [])
