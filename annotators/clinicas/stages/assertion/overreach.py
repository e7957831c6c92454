"""Finds the mentions to which the clinical model has carried a neighbour's or a heading's status, or has failed to."""

import re
from collections.abc import Iterator, Sequence

from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.pronouns import belongs_to_patient
from clinicas.stages.assertion.section_effects import end_of_family_history
from clinicas.stages.assertion.vocabulary import PERSONS, PROBLEM_GROUPS
from clinicas.stages.text.layout import Layout

# The drugs that the patient is said to be on, up to a comma and a word or two more.
_TAKEN = re.compile(
    r"(?im)(?:(?:^|[.:;,-]|\b(?:is|are|remains|still|currently|now|continues))[ \t]*on|\bcontinues?|\bcont|\btakes)"
    r" (?P<list>(?:[^.;\n]|\.\d)+)[,;](?: [\w']+){0,2} \Z"
)
# A statement that is a problem's name, with at most a number, a side and a level before it.
_BARE_OPENING = re.compile(r"(?im)(?:^|[.:] )[ \t]*(?:\d+[.)] *)?(?:(?:left|right|bilateral|[ctls]\d\d?) ){0,2}\Z")
# A report's "HISTORY:", with a few words and no date up to the end of the line.
_HISTORY_LABEL = re.compile(r"(?im)^(?:clinical )?history:\s{0,4}(?:[a-z'-]++,? ){0,4}\Z")
_REST_OF_LINE = re.compile(r"(?i)(?:,? [a-z'-]++){0,4}\.?[ \t]*(?:[\r\n]|\Z)")
# The label of today's diagnosis, with at most a side after it.
_DIAGNOSIS_LABEL = re.compile(
    r"(?im)(?:^|\. )[ \t]*(?:dx|imp|impression|assessment): {0,3}(?:(?:[lr]|left|right|b/l|bilateral) )?\Z"
)
# An order that opens a statement of its own after a warning, as in "may cause nausea; take".
_ORDER = re.compile(r"(?i)(?:; |, so )(?:start|take|continue|cont|give|add|use) (?:an? |the |some )?\Z")
_SENTENCE_END = re.compile(r"\.\s|\n")
_CONDITION = re.compile(r"(?i)\b(?:if|unless|when|once|until|should|case|prn|needed|otherwise|or)\b")
_DOSE_AND_COMMA = re.compile(r" \d[\w ./]{0,30}[,;] ")
# Had another drug followed, the rules would have stopped this one.
_NEW_ROUTE = re.compile(
    r"(?i) (?:was |is )?(?:changed|switched|converted|weaned|spaced) to (?:po|oral|iv|q\d+h?|[bt]id|daily)\b"
)
_REACH = 120


def overreached(
    text: str,
    mentions: Sequence[Mention],
    by_rule: Sequence[list[Evidence]],
    by_model: Sequence[list[Evidence]],
    layout: Layout,
) -> Iterator[int]:
    """Yields the number of each mention that has no cue, and whose status by the model belongs to another."""
    run_on = [range(end_of_family_history(text, part), part.end) for part in layout.sections if part.role == "family"]
    for number, (mention, own, decided) in enumerate(zip(mentions, by_rule, by_model, strict=True)):
        if decided and not own:
            effect = decided[-1].effect
            if (
                (effect == "stopped" and _stays_on(text, mentions, number, by_rule))
                or (effect == "stopped" and _NEW_ROUTE.match(text, mention.end))
                or (effect in ("negated", "stopped") and _precedes_cue(text, mentions, number, by_rule, effect))
                or (effect == "uncertain" and _is_bare_impression(text, mention, layout))
                or (effect == "history" and (_is_reason_for_study(text, mention) or _is_diagnosis(text, mention)))
                or (effect in ("conditional", "generic") and _is_ordered(text, mention))
                or (effect == "family" and any(mention.begin in offsets for offsets in run_on))
                or (effect in PERSONS and belongs_to_patient(text, mention))
            ):
                yield number


def missed_orders(
    mentions: Sequence[Mention], by_rule: Sequence[list[Evidence]], by_model: Sequence[list[Evidence]]
) -> Iterator[int]:
    """Yields the number of each drug that the model takes for current, though its heading makes it a new order."""
    for number, (mention, own, decided) in enumerate(zip(mentions, by_rule, by_model, strict=True)):
        is_planned_by_heading = len(own) == 1 and own[0].effect == "planned" and own[0].source == "section"
        if mention.group == "drug" and is_planned_by_heading and not decided:
            yield number


def missed_owners(
    text: str, mentions: Sequence[Mention], by_rule: Sequence[list[Evidence]], by_model: Sequence[list[Evidence]]
) -> Iterator[int]:
    """Yields the number of each mention that the model gives the patient, though it is as in "her mother's A1c"."""
    for number, (mention, own, decided) in enumerate(zip(mentions, by_rule, by_model, strict=True)):
        if own and text.endswith(("'s ", "’s "), 0, mention.begin):
            is_owned = any(item.effect in PERSONS and item.end >= mention.begin - len("'s ") for item in own)
            if is_owned and not any(item.effect in PERSONS for item in decided):
                yield number


def _stays_on(text: str, mentions: Sequence[Mention], number: int, by_rule: Sequence[list[Evidence]]) -> bool:
    """Whether a drug is one of the first two in "on A and B, C held"."""
    begin = mentions[number].begin
    for later in range(number + 1, len(mentions)):
        if mentions[later].begin > begin + _REACH:
            break
        if any(item.effect == "stopped" for item in by_rule[later]):
            taken = _TAKEN.search(text, max(0, begin - _REACH), mentions[later].begin)
            return taken is not None and taken.start("list") <= begin < taken.end("list")
    return False


def _precedes_cue(
    text: str, mentions: Sequence[Mention], number: int, by_rule: Sequence[list[Evidence]], effect: str
) -> bool:
    """Whether a drug comes before the cue of the next one, as the first does in "A 5 mg, not taking B"."""
    if number + 1 == len(mentions) or not mentions[number].group == mentions[number + 1].group == "drug":
        return False
    end, begin = mentions[number].end, mentions[number + 1].begin
    return any(
        item.effect == effect and end < item.begin < begin and _DOSE_AND_COMMA.fullmatch(text, end, item.begin)
        for item in by_rule[number + 1]
    )


def _is_bare_impression(text: str, mention: Mention, layout: Layout) -> bool:
    """Whether a problem is a whole sentence of an impression, which is then stated as a fact."""
    return (
        text.startswith(".", mention.end)
        and bool(_BARE_OPENING.search(text, max(0, mention.begin - _REACH), mention.begin))
        and any(part.name == "Impression" and part.begin <= mention.begin < part.end for part in layout.sections)
    )


def _is_reason_for_study(text: str, mention: Mention) -> bool:
    """Whether a problem is what a report gives as its history, which is why the study was done."""
    return (
        mention.group in PROBLEM_GROUPS
        and bool(_REST_OF_LINE.match(text, mention.end))
        and bool(_HISTORY_LABEL.search(text, max(0, mention.begin - _REACH), mention.begin))
    )


def _is_diagnosis(text: str, mention: Mention) -> bool:
    """Whether a problem is the first thing that a label such as "Dx:" gives."""
    return mention.group in PROBLEM_GROUPS and bool(
        _DIAGNOSIS_LABEL.search(text, max(0, mention.begin - _REACH), mention.begin)
    )


def _is_ordered(text: str, mention: Mention) -> bool:
    """Whether a drug is ordered outright, in a sentence that sets no condition."""
    if mention.group != "drug":
        return False
    before = _SENTENCE_END.split(text[max(0, mention.begin - _REACH) : mention.begin])[-1]
    after = _SENTENCE_END.split(text[mention.end : mention.end + _REACH])[0]
    return bool(_ORDER.search(before)) and not _CONDITION.search(f"{before} {after}")
