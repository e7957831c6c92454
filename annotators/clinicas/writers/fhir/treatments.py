"""MedicationStatement, Immunization, Procedure and ServiceRequest."""

import re

from clinicas.document.annotations import Mention
from clinicas.writers.fhir.datatypes import Json
from clinicas.writers.fhir.dosage import dosages
from clinicas.writers.fhir.facts import NoteFact
from clinicas.writers.fhir.note import Note

_MEDICATION_STATUS = {"past": "completed", "resolved": "completed", "planned": "intended", "negated": "not-taken"}
_ENDED = ("stopped", "on-hold", "not-taken")
_HELD = re.compile(r"(?i)hold|held|paus|suspend")
_ORDER_TO_START = re.compile(r"(?i)(?:re-?)?start|begin|initiate|commence|add|resume")
# Such a drug was given, and the note does not say whether it still is.
_GIVEN = re.compile(
    r"(?i)\b(?:given|gave|received|administered|injected|infiltrated|instilled|infused|induced|applied|irrigated|"
    r"anesthetized|prepped|treated|tried|took|(?:was|were) (?:\w+ )?(?:on|used|taking))\b"
)
_COURSES = ("Technique", "Principal Procedures", "Operative Findings", "Hospital Course", "Emergency Department Course")
_DONE = re.compile(
    r"(?i)\b(?:underwent|undergone|performed|done|completed|obtained|showed|shows|revealed|reveals|demonstrat\w+|"
    r"s/p|status post)\b"
)


def medication(fact: NoteFact) -> Json:
    """Returns a MedicationStatement's elements."""
    note = fact.note
    statuses = [_status_of_drug(note, mention) for mention in fact.mentions]
    status = _overall_status(statuses)
    agreeing = [mention for mention, own in zip(fact.mentions, statuses, strict=True) if own == status]
    # The last order is the newest. One with no amount or schedule, as in "continue X", leaves the one before in force.
    orders = [order for mention in agreeing if (order := dosages(note, mention))]
    full_orders = [steps for steps in orders if "doseAndRate" in steps[0] or "timing" in steps[0]]
    order = (full_orders or orders or [[]])[-1]
    reasons = {a.value.lower(): note.mention_at(a) for m in agreeing for a in m.attributes if a.kind == "indication"}
    is_as_needed = any(name.startswith("asNeeded") for step in order for name in step)
    return {
        "status": status,
        "medicationCodeableConcept": fact.code(is_exact=status in _ENDED),
        "subject": note.patient,
        "dateAsserted": note.date,
        # What a drug is to prevent is no condition of the patient's.
        "reasonCode": [
            note.concept(problem)
            for problem in reasons.values()
            if problem and problem.status in ("current", "past", "resolved") and not is_as_needed
        ],
        "dosage": order,
    }


def _status_of_drug(note: Note, mention: Mention) -> str:
    changes = [attribute.text for attribute in mention.attributes if attribute.kind == "change"]
    if mention.status == "stopped":
        cues = [item.text for item in mention.evidence if item.effect == "stopped"]
        return "on-hold" if _HELD.search(" ".join(changes + cues)) else "stopped"
    if mention.status != "current":
        return _MEDICATION_STATUS[mention.status]
    if any(map(_ORDER_TO_START.fullmatch, changes)):
        return "intended"
    frequencies = {attribute.value for attribute in mention.attributes if attribute.kind == "frequency"}
    if frequencies == {"once"} or note.section(mention) in _COURSES:
        return "unknown"
    return "unknown" if not frequencies and _GIVEN.search(note.sentence(mention)) else "active"


def _overall_status(statuses: list[str]) -> str:
    """Takes the statuses of a drug's mentions in text order. Where they disagree, it is `unknown`."""
    definite = [status for status in statuses if status not in ("unknown", "completed")]
    if not definite:
        return "unknown" if "unknown" in statuses else "completed"
    if len(set(definite)) == 1:
        return "unknown" if definite[0] == "not-taken" and "unknown" in statuses else definite[0]
    if set(definite) == {"active", "intended"}:
        return "active"
    if definite[-1] in ("stopped", "on-hold"):
        return definite[-1]
    if "active" in definite:
        return "unknown"
    # It is held and will be resumed, is not taken and will be started, or was stopped and is not taken.
    return next(status for status in ("on-hold", "intended", "stopped") if status in definite)


def immunization(fact: NoteFact) -> Json | None:
    """Returns an Immunization's elements, or None if the note says both that it was and was not given."""
    if len({mention.negated for mention in fact.mentions}) > 1:
        return None
    is_refused = fact.mentions[0].negated
    return {
        "status": "not-done" if is_refused else "completed",
        "vaccineCode": fact.code(is_exact=is_refused),
        "patient": fact.note.patient,
        **({"occurrenceDateTime": fact.date} if fact.date else {"occurrenceString": "unknown"}),
        "recorded": fact.note.date,
        "primarySource": False,
    }


def procedure(fact: NoteFact) -> Json:
    """Returns a Procedure's elements. A current one may be going on, so `completed` needs words that say so."""
    statuses = set(fact.statuses)
    status = "unknown"
    if statuses == {"negated"}:
        status = "not-done"
    elif any(m.history or _DONE.search(fact.note.sentence(m)) for m in fact.mentions if not m.negated):
        status = "completed"
    return {
        "status": status,
        "code": fact.code(is_exact=status == "not-done"),
        "subject": fact.note.patient,
        "performedDateTime": None if status == "not-done" else fact.date,
        "bodySite": fact.body_sites(),
    }


def service_request(fact: NoteFact) -> Json:
    """Returns a ServiceRequest's elements. It is a plan, since a note authorises nothing."""
    return {
        "status": "unknown",
        "intent": "plan",
        "code": fact.code(),
        "subject": fact.note.patient,
        "occurrenceDateTime": fact.date,
        "authoredOn": fact.note.date,
        "bodySite": fact.body_sites(),
    }
