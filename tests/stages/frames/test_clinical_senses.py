"""The rules that correct the parser in notes, on targets and mentions that are given by hand."""

import pytest

import clinicas
from clinicas import Document
from clinicas.document.annotations import Mention
from clinicas.stages.frames.clinical import clinical_targets, senses
from clinicas.stages.frames.parser import Target


def corrected(text, mentions, frames):
    words = text.split()
    document = Document.of_words([words])
    document.mentions = [Mention(text.index(m), text.index(m) + len(m), m, group) for m, group in mentions.items()]
    targets = [Target(range(words.index(word), words.index(word) + 1), frame) for word, frame in frames.items()]
    return {words[span.start]: frame for span, frame in clinical_targets(document, targets)}


@pytest.mark.parametrize(
    ("text", "mentions", "frames", "expected"),
    [
        ("packed red cells", {"packed red cells": "drug"}, {"packed": "Placing", "red": "Color"}, {}),
        ("blood pressure", {"blood pressure": "lab"}, {"pressure": "Attempt_suasion"}, {}),
        ("a snare", {"snare": "device"}, {"snare": "Trap"}, {}),
        ("asthma on room air", {"asthma": "disorder"}, {"room": "Building_subparts"}, {}),
        ("knee pain", {"knee pain": "finding"}, {"pain": "Perception_body"}, {"pain": "Perception_body"}),
        ("take two aspirin", {"aspirin": "drug"}, {"take": "Bringing"}, {"take": "Ingest_substance"}),
        ("take him to dialysis", {"dialysis": "procedure"}, {"take": "Bringing"}, {"take": "Bringing"}),
        ("admit for sepsis", {"sepsis": "disorder"}, {"admit": "Reveal_secret"}, {"admit": "Institutionalization"}),
        ("discharge after sepsis", {"sepsis": "disorder"}, {"discharge": "Use_firearm"}, {}),
        ("admit the theft", {}, {"admit": "Reveal_secret"}, {"admit": "Reveal_secret"}),
    ],
)
def test_targets_in_a_note(text, mentions, frames, expected):
    assert corrected(text, mentions, frames) == expected


def test_every_listed_frame_is_framenets():
    listed = {frame for rows in senses().values() for sense in rows for frame in sense.frames}
    assert listed - clinicas.frame_parser().inventory.elements.keys() == set()


def test_the_stage_applies_the_rules():
    document = clinicas.load(stages=["frames"])("She was admitted with pneumonia, and her blood pressure was low.")
    frames = {frame.text: frame.name for frame in document.frames}
    assert "pressure" not in frames
    assert frames.get("admitted", "Institutionalization") == "Institutionalization"


def test_admitting_to_a_symptom_is_no_admission():
    document = clinicas.load(stages=["frames"])("She admits to pain.")
    assert {frame.text: frame.name for frame in document.frames}["admits"] == "Statement"
