"""Finds by rule the details that concern problems: side, size, stage, exposure, relative, reaction and indication."""

import re
from collections.abc import Iterator, Sequence

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.excerpt import Excerpt
from clinicas.stages.attributes.normal_forms import read_attributes
from clinicas.stages.attributes.phrases import find_phrases
from clinicas.terminology.groups import PROBLEMS
from clinicas.word_cache import word_cache

_PLACED = (*PROBLEMS, "procedure", "device")
_LOOK_BACK = 40
_DETAIL_BEFORE = re.compile(
    r"(?i)(?<![\w/.-])(?<!\d )(?:(?P<side>left|right|bilateral|bilat|b/l|(?-i:[LR]))(?:[ -]sided)? "
    r"|(?P<size>[\d.]++(?: ?x ?[\d.]++){0,2}[ -]?[cm]m) "
    r"|(?P<stage>(?:stage|grade) (?:[0-5]|iv|i{1,3})[a-c]?) )"
)
_ALTERNATIVES = (" or ", " and ", " than ", " to ", ">")
# Their last words, which are quicker to test for.
_LAST_WORD = re.compile(
    r"(?i)(?<=eft |ght |ral |lat |b/l |ded |.[cm]m |.\W[lr] |..[0-5] |.[\si][iv] |.[\div][abc] )|(?<=^[lr] )"
)
_STAGE_AFTER = re.compile(r"(?i),? \(?(?P<stage>(?:stage|grade) (?:[0-5]|iv|i{1,3})[a-c]?)\b(?! [a-z]{4})")
_PERSON_AFTER = re.compile(
    r"(?i)(?: in (?:his |her |the |a )?| ?\(| ?- |\t+| {2,})(?P<person>(?:[mp]aternal )?[a-z]+)(?![a-z]|['’]s|:)"
)
_MAX_CLAUSE = 120
_HABIT = re.compile(r"(?i)smok|tobacco|cigar|nicotine|alcohol|etoh|ethanol|drink")
_EXPOSURE = re.compile(
    r"(?i)(?<![\w./])(?:[\d.½]++(?:[-/][\d.]++)?\+?|(?:one|two|three|half)(?: an?)?|a)[ -]?"
    r"(?:(?P<smoked>(?:pack|pk)s?[ -]?y(?:ea)?rs?|ppd|(?:packs?|cig(?:arette)?s?)(?: ?/ ?| (?:a|per) )d(?:ay)?)|"
    r"(?:drinks?|beers?|units|glass(?:es)?(?: of wine)?)(?: ?/ ?| (?:a|per) )(?:day|night|w(?:ee)?k|month))\b"
    r"(?: (?:for|x) ?\d+ y(?:ea)?rs\b)?"
)
_SMOKING = re.compile(r"(?i)smok|tobacco|cigar|nicotine")
_MAX_HABIT_GAP = 120
_REACTION_GAP = re.compile(
    r"(?i)(?:[ \t]++|[(\[:,/&+=>→–—-]|\s*+reactions?(?:\(s\))?:|(?:allergy|which|it|causes?|caused|gives|gave|her|him|"
    r"with|a|an|and|severe|mild)\b){1,8}+"
)
_INDICATION_GAP = re.compile(
    r"(?i)(?:\bfor|\bprn|\bp\.r\.n\.?|\bneeded):?\s(?:(?:her|his|the|mild|moderate|severe|acute|chronic|"
    r"oral|breakthrough) ){0,2}\Z"
)
_LIST_GAP = re.compile(r"(?i) (?:or|and) |/")
_OTHER_CLAUSE = re.compile(
    r"(?i)[;]|\b(?:but|and (?:he|she|was|is)|admitted|seen|evaluat\w+|risk|monitor\w*|watch|"
    r"held|hold|stopped|(?:reduced|lowered) for|call|return|positive|negative|test\w*|check\w*|consult\w*|referr\w+)\b"
)
_MAX_INDICATION_GAP = 90


def find_problem_details(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[Mention, list[Attribute]]]:
    """Yields each mention that has details beside it, with those details. The mentions are in text order."""
    habits = []
    for mention in mentions:
        if mention.subject not in (None, "patient") and mention.group != "anatomy":
            yield mention, _relative(text, mention)
        if mention.group in _PLACED and (details := _details_beside(text, mention)):
            yield mention, details
        if mention.group in PROBLEMS and _is_habit(mention.text):
            habits.append(mention)
    yield from _exposures(text, habits)


@word_cache
def _is_habit(words: str) -> bool:
    return bool(_HABIT.search(words))


def _relative(text: str, mention: Mention) -> list[Attribute]:
    """Returns the person who is named right after a mention, as in "gout (mother)", or else last before it."""
    if after := _PERSON_AFTER.match(text, mention.end):
        named = read_attributes(text, *after.span("person"), "relative")
        if named and len(named[0].text) > 2:
            return named[:1]
    start = max(
        text.rfind(mark, max(0, mention.begin - _MAX_CLAUSE), mention.begin) for mark in (". ", "\n", "\r", ";")
    )
    people = list(find_phrases(Excerpt(text, max(start, mention.begin - _MAX_CLAUSE), mention.begin), "relative"))
    if not people or people[-1].value == "family" or text[people[-1].end : people[-1].end + 1] == ")":
        return []
    # A "mother's sister" is not the patient's sister.
    if text.endswith(("'s ", "’s "), 0, people[-1].begin) and not text.endswith("t's ", 0, people[-1].begin):
        return []
    return read_attributes(text, people[-1].begin, people[-1].end, "relative")


def _details_beside(text: str, mention: Mention) -> list[Attribute]:
    spans = []
    edge = mention.begin
    if _LAST_WORD.match(text, edge):
        for match in reversed(list(_DETAIL_BEFORE.finditer(text, max(0, edge - _LOOK_BACK), edge))):
            if match.end() != edge or text.endswith(_ALTERNATIVES, 0, match.start()):
                break
            spans.append((*match.span(match.lastgroup or 0), match.lastgroup or ""))
            edge = match.start()
    if stage := _STAGE_AFTER.match(text, mention.end):
        spans.append((*stage.span("stage"), "stage"))
    return [found for span in spans for found in read_attributes(text, *span)] if spans else []


def _exposures(text: str, habits: list[Mention]) -> Iterator[tuple[Mention, list[Attribute]]]:
    """Yields each amount of tobacco or alcohol with the nearest mention of its habit."""
    owners: dict[tuple[int, int], tuple[int, Mention]] = {}
    for habit in habits:
        is_smoking = bool(_SMOKING.search(habit.text))
        for match in _EXPOSURE.finditer(text, max(0, habit.begin - _LOOK_BACK), habit.end + _MAX_HABIT_GAP):
            distance = habit.begin - match.end() if match.start() < habit.begin else match.start() - habit.end
            is_nearest = match.span() not in owners or distance < owners[match.span()][0]
            if is_smoking == bool(match["smoked"]) and is_nearest:
                owners[match.span()] = distance, habit
    return ((habit, read_attributes(text, *span, "exposure")) for span, (_, habit) in owners.items())


def find_reasons(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[Mention, list[Attribute]]]:
    """Takes one sentence's mentions in order, and yields each allergen's reactions and each drug's indications."""
    drug, reached, is_listing = None, 0, False
    for mention in mentions:
        if mention.group == "drug":
            drug, reached, is_listing = mention, mention.end, False
        elif drug and mention.group in PROBLEMS and mention.begin >= reached and not mention.negated:
            kind = "reaction" if drug.allergy else "indication"
            if mention.text.lower().startswith("allerg") and drug.allergy:
                continue
            if not _leads_to_reason(text, drug, reached, mention.begin, is_listing=is_listing):
                drug = None
                continue
            yield drug, [Attribute(mention.begin, mention.end, mention.text, kind, " ".join(mention.text.split()))]
            reached, is_listing = mention.end, True


def _leads_to_reason(text: str, drug: Mention, begin: int, end: int, *, is_listing: bool) -> bool:
    if drug.allergy:
        # "Penicillin, hay fever" are two entries.
        is_next_entry = not is_listing and text.startswith((",", " allergy,"), begin)
        return bool(_REACTION_GAP.fullmatch(text, begin, end)) and not is_next_entry
    if is_listing:
        return bool(_LIST_GAP.fullmatch(text, begin, end))
    if drug.stopped or drug.negated or end - begin > _MAX_INDICATION_GAP:
        return False
    return bool(_INDICATION_GAP.search(text, begin, end)) and not _OTHER_CLAUSE.search(text, begin, end)
