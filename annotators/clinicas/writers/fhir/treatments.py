"""MedicationStatement, Immunization, Procedure and ServiceRequest."""

import re

from clinicas.document.annotations import Mention
from clinicas.writers.fhir.datatypes import Json
from clinicas.writers.fhir.dosage import dosages
from clinicas.writers.fhir.facts import NoteFact, is_sure
from clinicas.writers.fhir.note import Note

_MEDICATION_STATUS = {"past": "completed", "resolved": "completed", "planned": "intended", "negated": "not-taken"}
_NEAR = 30
_ENDED = ("stopped", "on-hold", "not-taken")
_HELD = re.compile(r"(?i)hold|held|paus|suspend")
_ORDER_TO_START = re.compile(r"(?i)(?:re-?)?start|begin|initiate|commence|add|resume")
_IN_USE = re.compile(r"(?i)\b(?:takes?|taking|uses?|using|on|cont(?:inue[sd]?)?|remains?|current(?:ly)?|meds?)\b")
_GIVEN = re.compile(r"(?i)\b(?:given|administered|received|during|throughout)\b")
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
    # In "hold for 5 days", the duration is not that of taking it.
    order = _order_in_force(note, [m for m in agreeing if status != "on-hold" or not m.attribute("duration")])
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
            if problem and problem.concepts and problem.status in ("current", "past", "resolved") and not is_as_needed
        ],
        "dosage": order,
    }


def _order_in_force(note: Note, mentions: list[Mention]) -> list[Json]:
    """Returns the last order with an amount or a schedule. If others differ, it must be a change or in a list."""
    orders = [(mention, steps) for mention in mentions if (steps := dosages(note, mention))]
    full = [(mention, steps) for mention, steps in orders if "doseAndRate" in steps[0] or "timing" in steps[0]]
    if not full:
        return orders[-1][1] if orders else []
    last, order = full[-1]
    others = (steps[0] for _, steps in full[:-1])
    differs = any(step.get(name, value) != value for step in others for name, value in _essentials(order[0]).items())
    return [] if differs and not last.attribute("change") and note.section(last) != "Medications" else order


def _essentials(step: Json) -> Json:
    return {name: step[name] for name in ("doseAndRate", "timing") if name in step}


def _status_of_drug(note: Note, mention: Mention) -> str:
    changes = [attribute.text for attribute in mention.attributes if attribute.kind == "change"]
    if mention.status == "stopped":
        cues = [item.text for item in mention.evidence if item.effect == "stopped"]
        return "on-hold" if _HELD.search(" ".join(changes + cues)) else "stopped"
    if mention.status in ("current", "planned") and any(map(_ORDER_TO_START.fullmatch, changes)):
        return "intended"
    if not is_sure(mention):
        return "unknown"
    if mention.status != "current":
        return _MEDICATION_STATUS[mention.status]
    return "active" if _is_in_use(note, mention) else "unknown"


def _is_in_use(note: Note, mention: Mention) -> bool:
    """A current drug may have been given just once, so `active` needs a schedule, a list or words that say so."""
    frequencies = {attribute.value for attribute in mention.attributes if attribute.kind == "frequency"}
    if frequencies == {"once"}:
        return False
    if note.section(mention) == "Medications":
        return bool(frequencies) or not (note.is_operative or _GIVEN.search(note.sentence(mention)))
    if note.is_in_past_tense(mention):
        return False
    is_ordered = frequencies or mention.attribute("change") or mention.attribute("rate")
    return bool(is_ordered or _IN_USE.search(note.words_before(mention)))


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


def service_request(fact: NoteFact) -> Json | None:
    """Returns a ServiceRequest's elements, or None if it has been done. It is a plan, as a note authorises nothing."""
    if any(_DONE.search(fact.note.words_before(mention)[-_NEAR:]) for mention in fact.mentions):
        return None
    return {
        "status": "unknown",
        "intent": "plan",
        "code": fact.code(),
        "subject": fact.note.patient,
        "occurrenceDateTime": fact.date,
        "authoredOn": fact.note.date,
        "bodySite": fact.body_sites(),
    }
