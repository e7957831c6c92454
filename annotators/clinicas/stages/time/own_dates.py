"""Reads a mention's own dates as points of a timeline: a day on which it happens, starts or ends."""

import re
from collections.abc import Iterator

from clinicas.document.annotations import Attribute, Mention

STARTS, ENDS = "starts", "ends"
_REACH, _VERB_REACH = 80, 25
_ENDING = (
    r"stop(?:ped|s)?|finish(?:e[ds])?|complet(?:ed?|es)|discontinued?|d/c'?d|dc'?d|quit|ends|ended|resolved|subsided|"
    r"cleared|healed|went away|remov(?:ed?|al)|pulled|out|(?<!and )off|none|sober|held|hold(?:ing)?|abandoned"
)
_STARTING = r"(?:re)?start(?:ed|s|ing)?|began|begun|begins?|resumed?|commenced?|initiated?|onset"
_CHANGE = re.compile(rf"(?i)\b(?:(?P<ends>{_ENDING})|{_STARTING})\b(?! (?:of|from) [a-z]|[- ]and[- ]on\b)")
# Only the last clause before a date says what happens on it.
_CLAUSE = re.compile(r"(?i)(?:(?![,;(]| and | but | then ).)*\Z", re.DOTALL)
_SHORT_CLAUSE_WORDS = 5
_BEFORE_MENTION = re.compile(rf"(?i)\b(?:(?P<ends>{_ENDING}|sober from)|{_STARTING})(?: (?:on|the|her|his))? \Z")
_UNTIL = re.compile(r"(?i)\b(?:until|till?|through|thru)\W+\Z")
_POSTPONED = re.compile(r"(?i)\b(?:hold|held|withheld|delay(?:ed)?|defer(?:red)?|not|no|wait)\b")
_COURSE = re.compile(r"(?i)improv|better|wors|unchanged|stable|increas|decreas")
_OPEN_RANGE = re.compile(r"(?i)(?:\*\*\])? ?(?:[-–]|to) ?(?:(?:present|current|now|ongoing)\b|\))")
_STAY = re.compile(r"(?i)\b(?:admitted|hospitali[sz]ed|admission|hospitali[sz]ation)(?: from)?\W+\Z")
_SINCE = re.compile(r"(?i)\bsince(?: (?:the|about|last))?\W+\Z")


def _aspect(text: str, mention: Mention, date: Attribute) -> str | None:
    """Returns whether a mention starts or ends on a date, by the words that lead up to the date or the mention."""
    if mention.group == "lab" or mention.negated:
        return None
    if _OPEN_RANGE.match(text, date.end):
        return STARTS
    gap = text[max(mention.end, date.begin - _REACH) : date.begin]
    opening = text[max(0, mention.begin - _VERB_REACH) : mention.begin]
    if _UNTIL.search(gap):
        return None if _POSTPONED.search(opening + gap) else ENDS
    clause = clause[0] if (clause := _CLAUSE.search(gap)) else ""
    is_short = len(clause.split()) <= _SHORT_CLAUSE_WORDS
    is_one_clause = clause == gap
    change = (_CHANGE.search(clause) if is_short else None) or (is_one_clause and _BEFORE_MENTION.search(opening))
    if change:
        return ENDS if change["ends"] else STARTS
    is_joined = is_one_clause and mention.begin <= date.end + 1 and not _COURSE.search(gap)
    return STARTS if is_joined and _SINCE.search(text, max(0, date.begin - _VERB_REACH), date.begin) else None


def own_dates(text: str, mention: Mention, whole_values: set[str | None]) -> Iterator[tuple[str, str | None]]:
    """Yields the value and aspect of each of a mention's dates. A range gives two, unless it is in `whole_values`."""
    for date in (part for part in mention.attributes if part.kind == "date"):
        first, _, last = date.value.partition("/")
        # In "admitted 1/5-1/9 with pneumonia", the ends are those of the stay.
        is_stay = _STAY.search(text, max(0, date.begin - _VERB_REACH), date.begin)
        if last and "/" not in last and date.value not in whole_values and not is_stay:
            yield from ((first, STARTS), (last, ENDS))
        else:
            yield date.value, _aspect(text, mention, date)
