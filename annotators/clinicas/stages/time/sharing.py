"""Says which undated events of a timeline may take the date of a time or of another event."""

import re

from clinicas.document import Document
from clinicas.document.annotations import Mention, Relation, Time
from clinicas.stages.time.date_checks import dates_something_else, is_counted_from, is_doubtful
from clinicas.stages.time.values import days_after_note
from clinicas.terminology.groups import PROBLEMS
from clinicas.xmi.mapping import ASPECTS

# Without a `date` attribute, a mention takes a date only from this many characters away, and within its clause.
_NEAR = 60
_NEW_ITEM = r"\n\s*(?:\n|[-*•#A-Z\d])|\n[ \t]+\Z|->|→"
_CLAUSE_END = re.compile(rf"[.;,]\s|{_NEW_ITEM}")
_LIST_BREAK = re.compile(rf"[.;,]\s|{_NEW_ITEM}| - |(?i: (?:for|because|c/b|on|and since|admitted) )")
_LAST_WORD = re.compile(r"(?i) (?:for|on)\W+\Z")
_END_OF_RANGE = re.compile(r"\A [-–] \d[\d/]+")
_REASON = re.compile(r"(?i)\b(?:for|history|because|due to)\b|\A (?:was|were) \Z")
# "Two days before admission" is not the day of the admission.
_COUNTS_FROM = re.compile(r" out from | (?:prior to|before|after|following) (?:(?:the|this|his|her) )?\Z")
_POINTING = re.compile(r"\.\s+(?:It|This|That|(?:The l|L)atter) [^.]*\Z")


def _time_can_date(document: Document, time: Time, mention: Mention, between: str) -> bool:
    dates = [part for part in mention.attributes if part.kind == "date"]
    if dates:
        return any(date.begin < time.end and time.begin < date.end for date in dates)
    # In "TSH 11, up from 6 in May" the date is that of another result. "In the morning" is no day.
    if mention.attribute("value") or mention.conditional or (time.value or "T").startswith("T"):
        return False
    if dates_something_else(document.text, time, mention) or is_doubtful(document.text, time, mention, document.date):
        return False
    if mention.group in PROBLEMS and (days_after_note(time.value, document.date) or 0) > 0:
        return False
    between = (_LAST_WORD if mention.end <= time.begin else _END_OF_RANGE).sub("", between)
    return bool(_POINTING.search(between)) or (len(between) <= _NEAR and not _LIST_BREAK.search(between))


def can_date(document: Document, link: Relation, mentions: list[Mention]) -> bool:
    """Whether a link is sure enough to pass a date on, given its ends' mentions. The parse of clipped notes is poor."""
    ends = link.first, link.second
    time = next((end for end in ends if isinstance(end, Time)), None)
    if time and time.kind not in ("DATE", "TIME"):
        return True
    between = document.text[min(end.end for end in ends) : max(end.begin for end in ends)]
    if link.category in ASPECTS:
        # "Radiation completed in May, on tamoxifen."
        return ", on " not in between
    if not mentions:
        if time and is_counted_from(document.text, time):
            return False
        if time and time.begin == max(end.begin for end in ends):
            return not _CLAUSE_END.search(between)
        return not _COUNTS_FROM.match(between)
    if time:
        return _time_can_date(document, time, mentions[0], between)
    # What a treatment is for may be much older than the treatment.
    is_reason = _REASON.search(between) and (len(mentions) > 1 or " for " in between)
    is_heading = between.startswith(":") and min(mentions, key=lambda mention: mention.begin).group in PROBLEMS
    is_in_doubt = any(mention.conditional for mention in mentions)
    return len(between) <= _NEAR and not (is_reason or is_heading or is_in_doubt or _CLAUSE_END.search(between))
