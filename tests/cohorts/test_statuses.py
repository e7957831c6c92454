"""A cohort counts a drug only if the whole note leaves the patient taking it. The patients are invented."""

import re

import pytest

from clinicas.cohorts.records import MentionRow, Records
from clinicas.cohorts.statuses import ANTIPLATELET, LOCAL_USE, settle_statuses
from clinicas.config.settings import EMBEDDED
from clinicas.terminology.hierarchy import open_hierarchy
from clinicas.terminology.lookup import meaning_in_group
from clinicas.terminology.opening import open_dictionaries


def settled(*notes, group="drug", section=None):
    """Takes notes with mentions marked as [name] if current, or [name|status]. Returns the statuses afterwards."""
    records = Records()
    for document, marked in enumerate(notes):
        text = ""
        for number, sentence in enumerate(marked.split("\n")):
            start = len(text)
            for before, name, status in re.findall(r"([^\[]*)(?:\[([^\]|]+)\|?(\w*)\])?", sentence):
                text += before
                if name:
                    concepts = meaning_in_group(open_dictionaries((EMBEDDED,)), name, group).concepts
                    codes = ";".join(f"{concept.scheme}|{concept.code}" for concept in concepts if concept.code)
                    row = (str(document), len(text), name, group, status or "current", None, codes, None, None, number)
                    records.mentions.append(MentionRow(*row, section))
                text += name
            records.sentences[str(document), number] = start, text[start:]
    settle_statuses(records, open_hierarchy())
    return [mention.status for mention in records.mentions]


@pytest.mark.parametrize(
    ("note", "status"),
    [
        ("Meds: [Coumadin] 5 mg.\nStop [warfarin|stopped].", "stopped"),
        ("Meds: [Coumadin] 5 mg.\nHold [warfarin|stopped] for two days.", "current"),
        ("AF on [Pradaxa].\nThe morning [dabigatran|stopped] was withheld.", "current"),
        ("Meds: [warfarin].\nHold [warfarin|stopped] indefinitely.", "stopped"),
        ("Meds: [warfarin].\nHold aspirin and stop [warfarin|stopped].", "stopped"),
        ("Meds: [warfarin].\n[Warfarin|stopped] was stopped and aspirin held.", "stopped"),
        ("Takes [Lipitor].\nDiscontinue [Lipitor|stopped] and hold lisinopril.", "stopped"),
        ("Takes [Eliquis].\nStop [Eliquis|stopped] tonight.", "stopped"),
        ("[Warfarin|stopped] is on hold.", "stopped"),
        ("Meds: [Lipitor].\nStop the [statin|stopped].", "stopped"),
        ("On [anticoagulation].\nStop [Eliquis|stopped].", "stopped"),
        ("Meds: [warfarin].\nHeld [warfarin|stopped].\nResumed [warfarin].", "current"),
        ("Meds: [atorvastatin].\nStop [simvastatin|stopped].", "current"),
        ("Meds: [heparin].\nNo [heparin|negated] bolus.", "current"),
        ("She takes aspirin 81 mg for [anticoagulation].", ANTIPLATELET),
        ("He is on [anticoagulation] with Plavix.", ANTIPLATELET),
        ("He is on aspirin and [anticoagulation].", "current"),
        ("I recommend [Lovenox] 40 mg daily.", "planned"),
        ("He would benefit from a [statin].", "planned"),
        ("We will likely start [apixaban] next week.", "planned"),
        ("I recommend that he continue [warfarin].", "current"),
        ("Cardiology recommended a stent and he takes [apixaban].", "current"),
        ("Recommend increasing [Lipitor] to 40 mg.", "current"),
        ("He bled on [Coumadin] in 2011.", "past"),
        ("A rash from [Zocor], which she no longer takes.", "stopped"),
        ("[Eliquis] may be restarted on Monday.", "stopped"),
        ("The port was flushed with dilute [heparin].", LOCAL_USE),
        ("A [heparin]-coated catheter was used.", LOCAL_USE),
        ("The bladder was instilled with lidocaine, triamcinolone and [heparin].", LOCAL_USE),
        ("The vein lay in [heparinized] lactated Ringer's.", LOCAL_USE),
        ("The wound was packed with gauze and [heparin] was given.", "current"),
        ("The sheath was flushed with saline and he was given [heparin].", "current"),
        ("DVT two years ago, when she was placed on [warfarin].", "past"),
        ("DVT two years ago, when she was placed on [warfarin], which she still takes.", "current"),
        ("DVT two weeks ago, when she was placed on [warfarin].", "current"),
        ("We discussed the risks and benefits of [warfarin].", "planned"),
        ("We discussed her [warfarin] dose.", "current"),
        ("He will be discharged home on [apixaban|planned].", "current"),
        ("[Heparin] was given.\nThe [heparin|stopped] was reversed with protamine.", "current"),
        ("We gave [Angiomax].\nAt the end of the case we stopped [Angiomax|stopped].", "current"),
        ("The sheath was flushed, and [heparin] 5000 units was given.", "current"),
        ("A strong [heparin] solution went into both lumens.", LOCAL_USE),
        ("The port was accessed and [heparinized].", LOCAL_USE),
        ("The graft was soaked in [heparin].", LOCAL_USE),
        ("Marrow was drawn into a [heparin] syringe.", LOCAL_USE),
        ("The patient was [heparinized] and the graft was flushed.", "current"),
        ("She is on a [heparin] drip through her port.", "current"),
        ("He has a history of being on [warfarin].", "past"),
        ("Admitted after an overdose of [warfarin].", "past"),
        ("[Statin]-induced myopathy.", "past"),
        ("Seen regarding [anticoagulation].\nHe is no candidate for [warfarin|negated].", "negated"),
        ("Seen regarding [anticoagulation].\nHe takes [warfarin].", "current"),
        ("He is on [anticoagulation].\nHe needs no [heparin|negated].", "current"),
        ("Meds: aspirin, [statin].\nAllergies: [Lipitor|allergy].", "current"),
        ("Meds: [warfarin].\nStop [warfarin|stopped].\n[Anticoagulation] is too dangerous.", "stopped"),
        ("Takes [Zocor].\nStop [Zocor|stopped].\nThe side effects of [Zocor] were reviewed.", "stopped"),
        ("Takes [Zocor].\nHeld [Zocor|stopped].\n[Zocor] was restarted.", "current"),
        ("Takes [warfarin].\nNo further [anticoagulation|negated].", "stopped"),
        ("She had [heparin] and was then switched to aspirin.", "stopped"),
        ("He was put on [warfarin], which he took for a year.", "past"),
        ("An echocardiogram prior to [anticoagulation].", "planned"),
        ("Considering his age, he came here on [warfarin].", "current"),
        ("[Heparin] 100 units/mL was then injected.", LOCAL_USE),
    ],
)
def test_the_status_of_a_notes_first_drug(note, status):
    assert settled(note)[0] == status


@pytest.mark.parametrize(
    ("note", "status"),
    [
        ("[Heparin] was then infused.", "current"),
        ("The vein was dilated with [heparin].", LOCAL_USE),
        ("[Heparin] 3000 units was injected through the sheath.", "current"),
        ("The patient was fully [heparinized].", "current"),
        ("[Bivalirudin] was given.\nThe [bivalirudin|stopped] was turned off.", "current"),
    ],
)
def test_the_status_of_a_drug_in_an_operation(note, status):
    assert settled(note, section="Technique")[0] == status


def test_a_drug_that_is_stopped_before_it_is_started_counts():
    assert settled("Stopped [warfarin|stopped] in May.\nNow back on [warfarin].") == ["stopped", "current"]


def test_another_note_does_not_stop_a_drug():
    assert settled("Takes [warfarin].", "Stop [warfarin|stopped].") == ["current", "stopped"]


@pytest.mark.parametrize(
    ("note", "status"),
    [
        ("Due for [colon cancer] screening.", "hypothetical"),
        ("She came in to be screened for [diabetes].", "hypothetical"),
        ("Her [depression] screen was positive.", "current"),
        ("She has [colon cancer], found at screening.", "current"),
    ],
)
def test_a_problem_that_is_only_screened_for_does_not_count(note, status):
    assert settled(note, group="disorder") == [status]


@pytest.mark.parametrize(
    ("note", "status"),
    [
        ("There is no recurrence of her [lymphoma|negated].", "past"),
        ("There is no evidence of residual [lymphoma|negated].", "past"),
        ("There is no sign of [lymphoma|negated].", "negated"),
    ],
)
def test_a_problem_that_has_not_recurred_is_one_that_the_patient_had(note, status):
    assert settled(note, group="disorder") == [status]
