"""Keeps a general English parser from reading a note's words in their everyday senses."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from clinicas.config.settings import RESOURCES
from clinicas.document import Document
from clinicas.document.annotations import Span
from clinicas.stages.frames.parser import Target
from clinicas.text_files import read_rules

_OF_PROBLEMS = frozenset(
    "Medical_conditions Perception_body Biological_urge Breathing Excreting Experience_bodily_harm Health_response "
    "Body_mark Intoxication Death".split()
)
# The frames that a word can evoke inside a mention of each group.
_INSIDE = {
    "anatomy": frozenset(["Body_parts"]),
    "disorder": _OF_PROBLEMS,
    # The use of tobacco or alcohol is a finding.
    "finding": _OF_PROBLEMS | {"Intoxicants"},
    "procedure": frozenset(["Cure", "Medical_intervention"]),
    "device": frozenset(["Medical_instruments"]),
    "drug": frozenset(["Cure"]),
}
# In a note these are nearly always a wrong sense, as of "shot", "film", "case" or "administer".
_FOREIGN = frozenset(
    "Killing Use_firearm Setting_fire Catching_fire Conquering Military Theft Trial Bail_decision Legal_rulings "
    "Leadership Political_locales People_along_political_spectrum Taking_sides Rite Behind_the_scenes Businesses "
    "Performers_and_roles Physical_artworks Roadways Natural_features Foreign_or_domestic_country Manufacturing "
    "Commerce_buy Commerce_sell Earnings_and_losses Reveal_secret Secrecy_status Trap Weapon Hostile_encounter "
    "Attack Fields Growing_food Morality_evaluation Clothing_parts Accoutrements Vehicle_subpart".split()
)
# Stands for the group of a clinical term that is no mention.
_TERM = "term"
# "Takes her usual two aspirin" is still the taking of a drug.
_OBJECT_REACH = 5


class _Sense(NamedTuple):
    # Empty if the row applies whatever follows the word.
    groups: frozenset[str]
    frames: list[str]


@cache
def senses() -> dict[str, list[_Sense]]:
    """Returns the rows of `frame-senses.tsv` for each lemma."""
    found = defaultdict(list)
    for lemmas, groups, frames in read_rules(RESOURCES / "rules/frame-senses.tsv"):
        sense = _Sense(frozenset(groups.split()) - {"any"}, [] if frames == "none" else frames.split())
        for lemma in lemmas.split():
            found[lemma.replace("_", " ")].append(sense)
    return dict(found)


@cache
def _terms() -> re.Pattern[str]:
    terms = (term for (row,) in read_rules(RESOURCES / "rules/frameless-terms.tsv") for term in row.split(", "))
    return re.compile(rf"(?i)\b(?:{'|'.join(terms)})s?\b".replace(" ", r"\s"))


def _clinical_frame(lemma: str, chosen: str, following: set[str]) -> str | None:
    """Returns a word's frame in a note, given the parser's choice and the groups of the mentions that follow it."""
    for sense in senses().get(lemma, ()):
        if not sense.groups or sense.groups & following:
            return chosen if chosen in sense.frames else next(iter(sense.frames), None)
    return None if chosen in _FOREIGN else chosen


def clinical_targets(document: Document, targets: list[Target]) -> list[Target]:
    """Drops the targets that evoke no frame in a note, and gives others their clinical sense.

    A word inside a mention keeps only a medical frame that fits the mention's group, and one inside another
    clinical term keeps none. A text with no mention but body sites is taken for general English, and its
    targets are returned as they are.
    """
    if all(mention.group == "anatomy" for mention in document.mentions):
        return targets
    tokens, groups = document.tokens, defaultdict(set)
    for mention in document.mentions:
        for index in tokens.overlapping(mention):
            groups[index].add(mention.group)
    for term in _terms().finditer(document.text):
        for index in tokens.overlapping(Span(*term.span())):
            groups[index].add(_TERM)
    sentence_ends = [sentence.stop for sentence in document.sentence_ranges() for _ in sentence]
    kept = []
    for span, chosen in targets:
        if inside := {group for index in span for group in groups.get(index, ())}:
            frame = chosen if any(chosen in _INSIDE.get(group, ()) for group in inside) else None
        else:
            after = range(span.stop, min(span.stop + _OBJECT_REACH, sentence_ends[span.start]))
            following = {group for index in after for group in groups.get(index, ())}
            form = " ".join(tokens.words[span.start : span.stop]).lower()
            frame = _clinical_frame(form if form in senses() else " ".join(map(tokens.lemma, span)), chosen, following)
        if frame:
            kept.append(Target(span, frame))
    return kept
