"""Statuses and attributes survive XMI, in cTAKES' own features where it has them."""

import json
import random

import pytest

from clinicas import Document, load
from clinicas.document.annotations import Attribute, Mention
from clinicas.xmi.reading import read_xmi
from clinicas.xmi.removal import without_layers
from clinicas.xmi.xmi_file import XmiFile
from tests.support import elements, load_strictly, select

GROUPS = ["drug", "disorder", "finding", "procedure", "anatomy", "device", "lab", "other"]
KINDS = (
    "strength dose form route frequency rate duration change indication reaction value flag range side size stage "
    "exposure relative date a_plugins_own"
).split()
VALUES = [("5", "mg"), ("stop", None), ("4 x 6", "cm"), ("<200", "mg/dL"), ("2 in all", None), ("half", "a tablet")]


def note(text, words, group, *attributes, **status):
    """Each attribute is (words, kind, value) or (words, kind, value, unit)."""

    def span(part):
        return text.index(part), text.index(part) + len(part), part

    details = tuple(Attribute(*span(part), *rest) for part, *rest in attributes)
    mention = Mention(*span(words), group, polarity=1, subject="patient", attributes=details, **status)
    return Document(text, "note", layers={"entities", "assertion", "attributes"}, mentions=[mention])


def only(document, type_name):
    (mention,) = select(load_strictly(document.to_xmi()), f"textsem.{type_name}")
    return mention


def taper():
    return note(
        "Prednisone 40 mg daily x 3 days, then 20 mg qd for 2 days for asthma",
        "Prednisone",
        "drug",
        ("40 mg", "strength", "40", "mg"),
        ("daily", "frequency", "1", "day"),
        ("3 days", "duration", "3", "day"),
        ("20 mg", "strength", "20", "mg"),
        ("qd", "frequency", "1", "day"),
        ("2 days", "duration", "2", "day"),
        ("asthma", "indication", "asthma"),
    )


def potassium():
    details = [("6.8", "value", "6.8", "mEq/L"), ("H", "flag", "high"), ("3.5-5", "range", "3.5-5")]
    return note("K 6.8 mEq/L H (3.5-5)", "K", "lab", *details)


def random_document(seed):
    generator = random.Random(seed)
    text = "😀 word" * 20
    mentions = []
    for begin in range(0, 100, 12):
        flags = {
            name: generator.random() < 0.3 for name in "conditional generic allergy stopped planned normal".split()
        }
        starts = sorted(generator.choices(range(110), k=generator.randint(0, 6)))
        kinds = generator.choices(generator.sample(KINDS, 4), k=len(starts))
        attributes = tuple(
            Attribute(start, start + 3, text[start : start + 3], kind, *generator.choice(VALUES))
            for start, kind in zip(starts, kinds, strict=True)
        )
        mention = Mention(begin, begin + 4, text[begin : begin + 4], generator.choice(GROUPS), polarity=1, **flags)
        mention.attributes, mention.resolved = attributes, generator.random() < 0.3
        mention.history = int(mention.resolved)
        mentions.append(mention)
    return Document(text, mentions=mentions)


@pytest.mark.parametrize("seed", range(20))
def test_any_status_and_attributes_come_back(seed):
    document = random_document(seed)
    load_strictly(xmi := document.to_xmi())
    again = read_xmi(xmi)
    assert again.mentions == document.mentions
    assert not again.layers & {"relations", "time"}
    assert len(elements(again.to_xmi(), "*")) == len(elements(xmi, "*"))


@pytest.mark.parametrize("seed", range(10))
def test_details_are_removed_and_added_again_with_their_layer(seed):
    document = random_document(seed)
    xmi = document.to_xmi()
    bare = read_xmi(without_layers(XmiFile(xmi), ["attributes", "time", "relations"]))
    assert [(m.status, m.attributes) for m in bare.mentions] == [(m.status, ()) for m in document.mentions]
    for mention, original in zip(bare.mentions, document.mentions, strict=True):
        mention.attributes = original.attributes
    assert read_xmi(bare.to_xmi()).mentions == document.mentions
    unassessed = without_layers(XmiFile(xmi), ["assertion", "attributes"])
    assert {m.status for m in read_xmi(unassessed).mentions} == {"unassessed"}
    assert len(elements(unassessed, "*")) == len(document.mentions) + 4
    assert len(elements(without_layers(XmiFile(xmi), ["entities"]), "*")) == 4


def test_a_plan_is_conditional_and_after_the_note_even_with_the_time_layer():
    document = note("Recommend biopsy.", "biopsy", "procedure", planned=True)
    timed = load(stages=["time"])(read_xmi(document.to_xmi()))
    again = load(stages=["time"], replace=["time"])(read_xmi(timed.to_xmi()))
    for each in (document, timed, again):
        biopsy = only(each, "ProcedureMention")
        assert (biopsy.polarity, biopsy.conditional, biopsy.event.properties.docTimeRel) == (1, True, "AFTER")
        assert read_xmi(each.to_xmi()).mentions[0].status == "planned"
    assert again.events


def test_a_resolved_problem_is_history_and_has_a_course():
    disorder = only(note("Pneumonia, resolved", "Pneumonia", "disorder", resolved=True), "DiseaseDisorderMention")
    assert (disorder.polarity, disorder.historyOf) == (1, 1)
    assert disorder.course.arg2.argument.normalizedForm.value == "resolved"


def test_a_normal_finding_is_generic_and_not_negated():
    finding = only(note("Bowel sounds present", "Bowel sounds", "finding", normal=True), "SignSymptomMention")
    assert (finding.polarity, finding.generic) == (1, True)


def test_a_drug_that_was_held_and_restarted_has_not_the_change_stop():
    changes = [("held", "change", "stop"), ("restarted", "change", "start")]
    drug = only(note("Lasix held, restarted", "Lasix", "drug", *changes), "MedicationMention")
    assert drug.medicationStatusChange.category == "start"


def test_results_and_sides_are_in_ctakes_features():
    lab = only(potassium(), "LabMention")
    assert lab.abnormalInterpretation.arg2.argument.get("value") == "high"
    assert lab.referenceRangeNarrative.normalizedForm.get("value") == "3.5-5"
    pain = only(note("left otalgia", "otalgia", "finding", ("left", "side", "left")), "SignSymptomMention")
    assert pain.bodySide.normalizedForm.get("value") == "left"


def test_a_taper_is_whole_in_the_table_and_in_json():
    (row,) = taper().to_dataframe().itertuples()
    assert row.schedule == "40 mg, 1 per day, 3 day; 20 mg, 1 per day, 2 day"
    assert (row.strength, row.indication, row.planned) == ("40 mg", "asthma", False)
    (mention,) = json.loads(taper().to_json())["mentions"]
    assert (len(mention["attributes"]), mention["planned"]) == (7, False)
    assert only(taper(), "MedicationMention").medicationStrength.category == "40 mg"


def test_how_a_mention_was_coded_is_in_the_table_and_in_json():
    document = taper()
    document.mentions[0].coded_by = "spelling"
    assert (
        document.to_dataframe().coded_by[0] == json.loads(document.to_json())["mentions"][0]["coded_by"] == "spelling"
    )


def test_a_result_has_its_unit_in_ucum_in_the_table():
    (row,) = potassium().to_dataframe().itertuples()
    assert (row.value, row.unit, row.ucum, row.flag, row.range) == ("6.8", "mEq/L", "meq/L", "high", "3.5-5")
