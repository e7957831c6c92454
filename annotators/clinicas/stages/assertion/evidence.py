"""Gathers, for each mention, the cues and sections that bear on it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from itertools import chain, pairwise

from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.cues import LIMITS, Cue, CueIndex, Matches, Sentence
from clinicas.stages.assertion.goals import results_after_goals
from clinicas.stages.assertion.newborns import mother_and_baby
from clinicas.stages.assertion.pronouns import belongs_to_patient, relative_meant, same_person
from clinicas.stages.assertion.remarks import has_result, sensitivities, verdicts
from clinicas.stages.assertion.scope import LIST_OPENINGS, Scopes, Target
from clinicas.stages.assertion.section_effects import section_effects
from clinicas.stages.assertion.sequences import replaced_drugs
from clinicas.stages.assertion.vocabulary import CANCELS, PERSONS
from clinicas.stages.text.layout import Layout

_LIFT = "lift"
_REACH_NO_MENTION = frozenset([*LIMITS, "ignore"])
_MAY_BE_DROPPED = frozenset([*CANCELS, "planned", "negated"])
# A later remark on whether a drug is taken replaces these.
_ON_TAKING = ("affirmed", "stopped", "not-stopped")
_LIST_REACH = 1000
_PARAGRAPH_GAP = re.compile(r"\n\s*\n|\r[^\S\n]*\r")


def find_evidence(
    text: str,
    mentions: Sequence[Mention],
    index: CueIndex,
    layout: Layout | None = None,
) -> list[list[Evidence]]:
    """Returns, for each mention, the cues and headings that apply to it.

    Args:
        text: The note.
        mentions: Its mentions, in text order.
        index: The cues.
        layout: The text's layout, if it has been found already. A document's own sections and sentences are not
            used, as those of cTAKES are too coarse and too fine.
    """
    layout = layout or Layout(text)
    begins = [mention.begin for mention in mentions]
    found: list[list[Evidence]] = [[] for _ in mentions]
    for section in layout.sections:
        first, last = bisect_left(begins, section.begin), bisect_left(begins, section.end)
        if here := mentions[first:last]:
            from_heading = list(section_effects(text, section, here))
            implied = {evidence.effect for _, evidence in from_heading}
            from_cues = _in_sentences(text, layout.sentences(section.begin, section.end), here, index, implied)
            for number, evidence in chain(from_heading, from_cues):
                is_by_cue = evidence.effect in PERSONS and evidence.source == "cue"
                if not (is_by_cue and belongs_to_patient(text, here[number])):
                    found[first + number].append(evidence)
    for find in (sensitivities, results_after_goals, replaced_drugs, mother_and_baby):
        for number, evidence in find(text, mentions):
            found[number].append(evidence)
    for number, verdict in verdicts(text, mentions):
        found[number] = [*(item for item in found[number] if item.effect not in _ON_TAKING), verdict]
        # The remark is about this drug, and not about those that are listed after it.
        for later in range(number + 1, bisect_left(begins, verdict.end + _LIST_REACH)):
            found[later] = [item for item in found[later] if item.end <= verdict.begin or verdict.end <= item.begin]
    for number, evidence in same_person(text, mentions, found):
        found[number].append(evidence)
    pairs = zip(mentions, found, strict=True)
    return [_not_overruled(text, mention, evidence) if evidence else [] for mention, evidence in pairs]


def _not_overruled(text: str, mention: Mention, evidence: list[Evidence]) -> list[Evidence]:
    """Returns the evidence that stands. A sentence overrules its section, and `not-stopped` overrules `stopped`."""
    if len(evidence) == 1 and evidence[0].source != _LIFT and evidence[0].effect not in _MAY_BE_DROPPED:
        return evidence
    lifted = {item.effect for item in evidence if item.source == _LIFT}
    cancelled = {
        effect for item in evidence if item.effect in CANCELS for effect in (item.effect, CANCELS[item.effect])
    }
    if has_result(text, mention):
        cancelled.update(("planned", "negated"))
    # "Hold warfarin if INR > 3" speaks of a drug that is taken, and not of an option.
    if "stopped" in cancelled and any(item.effect == "stopped" for item in evidence):
        evidence = [item for item in evidence if item.effect != "conditional" or item.begin < mention.begin]
    if any(item.effect == "history" and item.source == "cue" for item in evidence):
        lifted.add("planned")
    return [
        item
        for item in evidence
        if item.effect not in cancelled and (item.source == "cue" or item.effect not in lifted)
    ]


def _in_sentences(
    text: str,
    spans: list[tuple[int, int]],
    mentions: Sequence[Mention],
    index: CueIndex,
    implied: Set[str],
) -> Iterator[tuple[int, Evidence]]:
    """Yields the evidence of a section's cues. `implied` holds the effects that its heading has."""
    begins = [mention.begin for mention in mentions]
    # The cues of a line such as "Denies:", which hold for the list below it.
    carried: list[tuple[Cue, Evidence]] = []
    # The sentence that named a relative, while those after it go on about them.
    subject: tuple[int, int] | None = None
    for previous, (begin, end) in pairwise([(0, 0), *spans]):
        if carried and not _continues_list(text, *previous, begin):
            carried = []
        first, last = bisect_left(begins, begin), bisect_left(begins, end)
        if meant := text[begin] in "HhSs" and relative_meant(text, subject or previous, begin, end):
            about = range(first, bisect_left(begins, meant[1]))
            yield from ((number, meant[0]) for number in about if mentions[number].group != "anatomy")
        subject = (subject or previous) if meant and meant[1] == end else None
        concerns_list = bool(carried) or text.endswith(LIST_OPENINGS, begin, end)
        if first == last and not concerns_list:
            continue
        sentence, here = Sentence(text, begin, end), mentions[first:last]
        matches = index.matches(sentence)
        inherited = implied | {cue.rule.effect for cue, _ in carried} if carried else implied
        effects = _effects_at_stake(matches, here, inherited) if matches else set()
        if not effects and not concerns_list:
            continue
        scopes = Scopes(sentence, [Target(*sentence.overlapping(m.begin, m.end), m.group) for m in here], matches)
        cues = [cue for cue in scopes.cues if cue.rule.effect in effects]
        for number, evidence in _in_sentence(sentence, scopes, cues):
            yield first + number, evidence
        if carried and not scopes.is_list_item():
            carried = []
        for cue, evidence in carried:
            yield from ((n, evidence) for n in range(first, last) if mentions[n].group in cue.rule.groups)
        carried = carried or [(cue, _evidence(sentence, cue)) for cue in scopes.list_openers()]


def _effects_at_stake(matches: Matches, mentions: Sequence[Mention], implied: Set[str]) -> set[str]:
    """Returns the effects whose cues could change anything. Most sentences have none, and need no scopes."""
    groups = {mention.group for mention in mentions}
    effects: set[str] = set()
    # The effects of cues that only take an effect away, each with that effect.
    removals: list[tuple[str, str]] = []
    for rules in matches.values():
        for rule in rules:
            if rule.reach not in _REACH_NO_MENTION and not groups.isdisjoint(rule.groups):
                if rule.reach == _LIFT or (rule.effect in CANCELS and not rule.is_sure):
                    removals.append((rule.effect, CANCELS.get(rule.effect, rule.effect)))
                else:
                    effects.add(rule.effect)
    for effect, removed in removals:
        if removed in implied or removed in effects:
            effects.add(effect)
    return effects


def _continues_list(text: str, previous_begin: int, previous_end: int, begin: int) -> bool:
    """Whether a sentence is a list's next item: on the next line, with a bullet if the one before had one."""
    if text.endswith(LIST_OPENINGS, previous_begin, previous_end):
        return True
    gap = text[previous_end:begin]
    loses_bullet = text[begin].isalpha() and not text[previous_begin].isalpha()
    return ("\n" in gap or "\r" in gap) and not _PARAGRAPH_GAP.search(gap) and not loses_bullet


def _evidence(sentence: Sentence, cue: Cue) -> Evidence:
    begin, end = sentence.span(cue.start, cue.stop)
    return Evidence(begin, end, sentence.text[begin:end], cue.rule.effect, _LIFT if cue.rule.reach == _LIFT else "cue")


def _in_sentence(sentence: Sentence, scopes: Scopes, cues: list[Cue]) -> Iterator[tuple[int, Evidence]]:
    seen: set[tuple[int, str]] = set()
    for cue in cues:
        rule = cue.rule
        # The first cue of an effect is reason enough, but the model must hear of a sure one.
        numbers = [number for number in scopes.reached(cue) if rule.is_sure or (number, rule.effect) not in seen]
        if not numbers:
            continue
        evidence = _evidence(sentence, cue)
        for number in numbers:
            if rule.reach != _LIFT:
                seen.add((number, rule.effect))
            yield number, evidence
            # What cancels is dropped with what it cancels, so this is how the model hears of it.
            if rule.is_veto:
                yield number, Evidence(evidence.begin, evidence.end, evidence.text, "affirmed", "cue")
