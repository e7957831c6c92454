"""What a section's heading implies for the mentions below it."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import partial

from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.vocabulary import PROBLEM_GROUPS
from clinicas.stages.text.sectionizer import FoundSection

# The effects of each role, and the groups that they apply to.
_EFFECTS: dict[str, list[tuple[str, Set[str] | None]]] = {
    "family": [("family", None)],
    "history": [("history", PROBLEM_GROUPS | {"procedure", "device"})],
    # A problem among allergies is a past reaction.
    "allergies": [("allergy", {"drug"}), ("history", PROBLEM_GROUPS)],
    "stopped": [("stopped", {"drug"})],
    "past_drugs": [("history", {"drug"})],
    "resolved": [("resolved", PROBLEM_GROUPS)],
    "differential": [("uncertain", PROBLEM_GROUPS)],
    "plan": [("planned", {"lab", "procedure"})],
    "warnings": [("conditional", PROBLEM_GROUPS | {"lab"})],
}
# Under "Plan" a drug is as often one that goes on, but under these headings it is yet to be given.
_NEW_ORDERS = re.compile(r"(?i)\s*(?:rec|suggest|(?:new )?orders)")
_ITEM_OPENING = re.compile(r"[\n.)*•-] *\Z")
_LOOK_BACK = 3000
_NO_ALLERGIES = re.compile(r"(?i)\s*(?:nkd?a|nkma|none|nil|no known[a-z ]{0,30})(?: known)?\.?[ \t]*(?=[\r\n])")
# A line that no list of allergies has: one with another label, a time of day, a prescription, or a sentence of prose.
_OTHER_LINE = re.compile(
    r"(?m)(?:^|(?<=\r))[ \t]*+(?:"
    r"(?!(?i:name|allerg|substance|agent|drug|med|food|environ|react|severity|type|intoler|adr|adverse|comment|onset|"
    r"status|critical|noted|other|active))(?P<label>[A-Za-z][\w/& ]{0,30}):"
    r"|\d{4} [A-Z]"
    r"|[^\r\n]{0,80}?\d ?(?i:(?:m?c?g|units?|ml)\b[^\r\n]{0,40}?\b(?:daily|nightly|[bt]id|po|iv|prn|q\d+h|"
    r"every|by mouth)\b)"
    r"|(?![^\r\n]{0,300}(?i:allerg|react|intoler|rash|hives|caus|g[ai]ve|ma[dk]e))(?:[A-Za-z']++[,.]? ){14}"
    r")"
    # Where line breaks are lost, a prescription is a sentence of its own.
    r"|(?<=\. )(?:On|Given|Gave|Started) [A-Za-z]++ \d"
    r"|(?<=\. )[A-Z][a-z]++ (?i:(?:[\d.]++ ?(?:m?c?g|units?) (?:po |iv )?)?(?:daily|nightly|[bt]id|qhs|q\d+h|prn)[.,]|"
    r"[\d.]++ ?m?c?g (?:po |iv )?given\b)"
)
_NO_FAMILY_HISTORY = re.compile(
    r"(?i)\s*+(?:none|nil|negative|unknown|unremarkable|non-?contributory)\.?[ \t]*(?=[\r\n])"
)
_RELATIVE = re.compile(
    r"(?i)\b(?:(?:grand)?(?:mother|father|parent|son|daughter|child)|mom|mum|dad|sister|brother|sib(?:ling)?|aunt|uncle|"
    r"cousin|niece|nephew|twin|children|wife|husband|relative|family|[mp]aternal|[mp]g[mf]|side)s?\b"
)
_LINE = re.compile(r"[^\r\n]+")
# Words that tell of today's illness, which no family history does.
_PRESENT_ILLNESS = re.compile(
    r"(?i)\b(?:today|yesterday|overnight|last night|this morning|since (?:mon|tues|wednes|thurs|fri|satur|sun)day|c/o|"
    r"complains of|presents with|on exam(?:ination)?|o/e|(?:for|x) ?(?:\d\d?|two|three|four|five) (?:days|hours))\b"
)


def section_effects(text: str, section: FoundSection, mentions: Sequence[Mention]) -> Iterator[tuple[int, Evidence]]:
    """Takes a section's mentions, and yields the number of each that its heading applies to, with the evidence."""
    if section.role not in _EFFECTS:
        return
    heading = text[section.start : section.begin]
    begin = section.begin - len(heading.lstrip())
    heading_evidence = partial(Evidence, begin, begin + len(heading.strip()), heading.strip(), source="section")
    if _NEW_ORDERS.match(heading):
        evidence = heading_evidence("planned")
        yield from ((number, evidence) for number, mention in enumerate(mentions) if _is_new_order(text, mention))
    end = _end_of_allergies(text, section, mentions) if section.role == "allergies" else section.end
    if section.role == "family":
        end = end_of_family_history(text, section)
    for effect, groups in _EFFECTS[section.role]:
        evidence = heading_evidence(effect)
        for number, mention in enumerate(mentions):
            if mention.begin < end and (not groups or mention.group in groups):
                yield number, evidence


def _is_new_order(text: str, mention: Mention) -> bool:
    """Whether a drug opens an item, has a dose, and is not named shortly before, as one that is taken would be."""
    return (
        mention.group == "drug"
        and text[mention.end : mention.end + 2].strip().isdigit()
        and bool(_ITEM_OPENING.search(text, max(0, mention.begin - 8), mention.begin))
        and mention.text.lower() not in text[max(0, mention.begin - _LOOK_BACK) : mention.begin].lower()
    )


def _end_of_allergies(text: str, section: FoundSection, mentions: Sequence[Mention]) -> int:
    """Returns where a list of allergies ends. Typed notes often go on after it without a new heading."""
    if none := _NO_ALLERGIES.match(text, section.begin, section.end):
        return none.end()
    allergens = {mention.begin for mention in mentions if mention.group == "drug"}
    for line in _OTHER_LINE.finditer(text, section.begin + 1, section.end):
        if line.start("label") not in allergens:
            return line.start()
    return section.end


def end_of_family_history(text: str, section: FoundSection) -> int:
    """Returns where a family history ends: past its last relative, after "none" or at a line on today's illness."""
    if none := _NO_FAMILY_HISTORY.match(text, section.begin, section.end):
        return section.end if _RELATIVE.search(text, none.end(), section.end) else none.end()
    for line in list(_LINE.finditer(text, section.begin, section.end))[1:]:
        if _PRESENT_ILLNESS.search(line[0]) and not _RELATIVE.search(line[0]):
            return section.end if _RELATIVE.search(text, line.end(), section.end) else line.start()
    return section.end
