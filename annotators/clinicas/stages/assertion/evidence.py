"""Gathers, for each mention, the cues and sections that bear on it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set

from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.cues import Cue, CueIndex, Sentence
from clinicas.stages.assertion.parse_scope import ParseScope
from clinicas.stages.assertion.scope import Scopes, Target
from clinicas.stages.assertion.vocabulary import PROBLEMS
from clinicas.stages.text.sectionizer import FoundSection, find_sections
from clinicas.stages.text.splitter import sentence_spans

# What a section's role implies, and for which groups.
_SECTION_EFFECTS: dict[str, list[tuple[str, Set[str] | None]]] = {
    "family": [("family", None)],
    "history": [("history", PROBLEMS | {"procedure", "device"})],
    # A finding among allergies is a past reaction.
    "allergies": [("allergy", {"drug"}), ("history", {"finding"})],
    "stopped": [("stopped", {"drug"})],
    "differential": [("uncertain", PROBLEMS)],
}
_LIFT = "lift"
_PARAGRAPH_GAP = re.compile(r"\n\s*\n|\r[^\S\n]*\r")
_MAX_SUBJECT_DISTANCE = 200


def find_evidence(
    text: str, mentions: Sequence[Mention], index: CueIndex, parse: ParseScope | None
) -> list[list[Evidence]]:
    """Takes mentions in text order. It finds its own sections and sentences, as cTAKES' are too coarse and too fine."""
    begins = [mention.begin for mention in mentions]
    found: list[list[Evidence]] = [[] for _ in mentions]
    for section in find_sections(text):
        first, last = bisect_left(begins, section.begin), bisect_left(begins, section.end)
        for number, evidence in _in_section(text, section, mentions[first:last], index, parse):
            found[first + number].append(evidence)
    return list(map(_without_lifted, found))


def _without_lifted(evidence: list[Evidence]) -> list[Evidence]:
    """What a sentence says outright overrules its section: "FAMILY HISTORY: ... The patient has asthma"."""
    lifted = {item.effect for item in evidence if item.source == _LIFT}
    return [item for item in evidence if item.source == "cue" or item.effect not in lifted]


def _in_section(
    text: str, section: FoundSection, mentions: Sequence[Mention], index: CueIndex, parse: ParseScope | None
) -> Iterator[tuple[int, Evidence]]:
    for effect, groups in _SECTION_EFFECTS.get(section.role, []):
        heading = text[section.start : section.begin]
        begin = section.begin - len(heading.lstrip())
        evidence = Evidence(begin, begin + len(heading.strip()), heading.strip(), effect, "section")
        yield from ((n, evidence) for n, mention in enumerate(mentions) if not groups or mention.group in groups)
    begins = [mention.begin for mention in mentions]
    # The cues of a line such as "Denies:", which hold for the list below it.
    carried: list[tuple[Cue, Evidence]] = []
    previous = (section.begin, section.begin)
    for begin, end in sentence_spans(text, section.begin, section.end) if mentions else []:
        if carried and not _continues_list(text, *previous, begin):
            carried = []
        previous = begin, end
        first, last = bisect_left(begins, begin), bisect_left(begins, end)
        if first == last and not carried and text[end - 1] != ":":
            continue
        sentence, here = Sentence(text, begin, end), mentions[first:last]
        scopes = Scopes(sentence, [Target(*sentence.overlapping(m.begin, m.end), m.group) for m in here], index)
        yield from ((first + number, evidence) for number, evidence in _in_sentence(sentence, scopes, here, parse))
        if not scopes.is_list_item():
            carried = []
        for cue, evidence in carried:
            yield from ((n, evidence) for n in range(first, last) if mentions[n].group in cue.rule.groups)
        carried = carried or [(cue, _evidence(sentence, cue)) for cue in scopes.list_openers()]


def _continues_list(text: str, previous_begin: int, previous_end: int, begin: int) -> bool:
    """The next item stands on the next line, with a bullet if the one before had one."""
    if text[previous_end - 1] == ":":
        return True
    gap = text[previous_end:begin]
    loses_bullet = text[begin].isalpha() and not text[previous_begin].isalpha()
    return ("\n" in gap or "\r" in gap) and not _PARAGRAPH_GAP.search(gap) and not loses_bullet


def _evidence(sentence: Sentence, cue: Cue) -> Evidence:
    begin, end = sentence.begins[cue.start], sentence.ends[cue.stop - 1]
    return Evidence(begin, end, sentence.text[begin:end], cue.rule.effect, _LIFT if cue.rule.reach == _LIFT else "cue")


def _in_sentence(
    sentence: Sentence, scopes: Scopes, mentions: Sequence[Mention], parse: ParseScope | None
) -> Iterator[tuple[int, Evidence]]:
    begins = [mention.begin for mention in mentions]
    seen: set[tuple[int, str]] = set()
    for cue in scopes.cues:
        evidence, rule = _evidence(sentence, cue), cue.rule
        # The first cue of an effect is reason enough.
        numbers = [number for number in scopes.reached(cue) if (number, rule.effect) not in seen]
        if parse and rule.reach == "forward" and rule.effect in ("negated", "uncertain", "history"):
            numbers = [number for number in numbers if not parse.separates(evidence, mentions[number])]
        elif parse and rule.reach == "backward" and not numbers and rule.effect in ("negated", "uncertain"):
            earlier = range(*(bisect_left(begins, evidence.begin - back) for back in (_MAX_SUBJECT_DISTANCE, 0)))
            candidates = (n for n in earlier if mentions[n].group in rule.groups and (n, rule.effect) not in seen)
            numbers = [number for number in candidates if parse.is_subject_of(evidence, mentions[number])]
        seen.update((number, rule.effect) for number in numbers if rule.reach != _LIFT)
        yield from ((number, evidence) for number in numbers)
