"""The `assertion` stage: each mention's polarity, uncertainty, history, subject and so on."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from clinicas.assertion.cues import Cue, find_words, fold
from clinicas.assertion.scope import Clause, Target
from clinicas.cas.document import Document, Mention
from clinicas.stage import Settings
from clinicas.text.sectionizer import FoundSection, find_sections
from clinicas.text.splitter import sentence_spans

# What a section's role implies, and for which groups.
_SECTION_EFFECTS = {
    "family": ("family", None),
    "history": ("history", {"disorder", "finding", "procedure", "device", "other"}),
    "allergies": ("allergy", {"drug"}),
    "differential": ("uncertain", {"disorder", "finding", "other"}),
}
_NEGATING_PREFIX = re.compile(r"non-? ?(?:tender|distended|erythematous|icteric|edematous|painful)", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n\s*\n|\r\s*\r")


def add_assertion(document: Document, _: Settings) -> None:
    """Works from the text alone, since cTAKES' own sections and sentences are often too coarse or too fine."""
    mentions = sorted(document.mentions, key=lambda mention: (mention.begin, -mention.end))
    begins = [mention.begin for mention in mentions]
    effects: list[set[str]] = [set() for _ in mentions]
    for section in find_sections(document.text):
        for number, found in _section_effects(document.text, section, mentions, begins):
            effects[number] = found
    for mention, found in zip(mentions, effects, strict=True):
        if not mention.polarity:
            _record(mention, found)


def _section_effects(
    text: str, section: FoundSection, mentions: list[Mention], begins: list[int]
) -> Iterator[tuple[int, set[str]]]:
    implied, implied_groups = _SECTION_EFFECTS.get(section.role, (None, None))
    carried: list[Cue] = []
    previous_end, is_first_item = section.begin, False
    for begin, end in sentence_spans(text, section.begin, section.end):
        gap = text[previous_end:begin]
        is_new_line = "\n" in gap or "\r" in gap
        if not is_first_item and (_BLANK_LINE.search(gap) or not is_new_line):
            carried = []
        previous_end, is_first_item = end, text[end - 1] == ":"
        numbers = range(bisect_left(begins, begin), bisect_left(begins, end))
        if not numbers and not is_first_item:
            continue
        matches = find_words(text, begin, end)
        words = [fold(match[0]) for match in matches]
        starts, ends = [match.start() for match in matches], [match.end() for match in matches]
        targets = [
            Target(bisect_right(ends, mention.begin), bisect_left(starts, mention.end), mention.group)
            for mention in mentions[numbers.start : numbers.stop]
        ]
        clause = Clause(words, targets)
        if ":" in words or clause.states_something():
            carried = []
        for number, found in zip(numbers, clause.effects(), strict=True):
            group = mentions[number].group
            found.update(cue.rule.effect for cue in carried if group in cue.rule.groups)
            if implied and (implied_groups is None or group in implied_groups):
                found.add(implied)
            yield number, found
        carried = carried or clause.open_cues()


def _record(mention: Mention, effects: set[str]) -> None:
    """Adds to whatever status the mention came with."""
    is_negated = ("negated" in effects and "affirmed" not in effects) or _NEGATING_PREFIX.fullmatch(mention.text)
    mention.polarity = -1 if is_negated else 1
    mention.uncertainty = mention.uncertainty or int("uncertain" in effects and not is_negated)
    mention.history = mention.history or int("history" in effects)
    mention.conditional |= "conditional" in effects
    mention.generic |= "generic" in effects
    mention.allergy |= "allergy" in effects
    subject = "family_member" if "family" in effects else "other" if "other" in effects else "patient"
    mention.subject = mention.subject or subject
