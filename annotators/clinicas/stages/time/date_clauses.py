"""Says which mention of its clause a date belongs to."""

import re
from collections.abc import Iterator

from clinicas.document.annotations import Mention, Time
from clinicas.stages.time.date_layout import DateLayout
from clinicas.terminology.groups import PROBLEMS

_REACH, _CONTEXT = 42, 160
# What parts a date from a mention: the end of a clause, another step of a history, or an encounter that it may date.
_BREAK = re.compile(
    r"(?i)[.;?!|](?!\d)|[\r\n\t]|  |->|[,:] |[()]| - |"
    r"\b(?:and|but|or|so|then|who|when|until|after|before|because|if|was|"
    r"admitted|discharged|seen|see|visit|appointment|clinic|follow|f/u|rtc|return|call|born|died|passed)\b"
)
_SOFT_BREAK = re.compile(
    r"(?i)\A,(?: (?:the )?last(?: dose| one)?(?: in| on)?| which \w+(?: \w+){0,3} (?:in|on|since))? \Z"
)
_PASSIVE = re.compile(r"(?i)\b(?:was|were)(?= (?:\w+ed|given|put|done|found|begun)\b)|\bwhen s?he was \Z")
_REASON = re.compile(
    r"(?i)\s(?:(?:shots?|injections?|given)\s)?(?:for|due to|2/2)\s"
    r"(?P<known>(?:his|her|known|chronic)\s)?(?:[a-z]+\s){0,2}"
)
_TO_DATE = re.compile(r"(?i),?\s(?:(?:in|on|since)\s)?(?:about\s)?(?:\[\*\*)?")
_COMPLICATED = re.compile(r"(?i),? (?:(?:was|has been) complicated|complicated [\w/ ]{1,20}) by (?:an? )?")
_OPENS_CLAUSE = re.compile(r"(?i)(?:\A|[.:\r\n]|\n[-*•])\s*(?:(?:on|in) )?(?:\[\*\*)?\Z")
_LEADS_ON = re.compile(
    r"(?i)(?:\*\*\])?(?<!\.)(?:,(?= with))? "
    r"(?:(?:with|w/?|by|for|of|s/p|(?:status )?post|out from) (?:an? |[a-z]+ ){0,2}|[lr] |left |right )?"
)


def clause_owners(text: str, layout: DateLayout, time: Time) -> Iterator[Mention]:
    """Yields the mention that a date ends the clause of or, failing that, the one that it leads up to."""
    earlier = layout.between(time.begin - _CONTEXT, time.begin)
    if earlier and _is_joined(text, _end_with_details(earlier[-1], time.begin), time.begin):
        yield from filter(_can_be_dated, meant_by(text, layout, time, earlier[-1]))
        return
    opens = _OPENS_CLAUSE.search(text, max(0, time.begin - _REACH), time.begin)
    for mention in layout.between(time.end, time.end + _REACH + 1)[:1]:
        is_led_to = _LEADS_ON.fullmatch(text, time.end, mention.begin)
        start = time.end + text.startswith(",", time.end)
        is_opened = opens and _is_joined(text, start, mention.begin) and " for " not in text[start : mention.begin]
        if (is_led_to or is_opened) and _can_be_dated(mention):
            yield mention


def _can_be_dated(mention: Mention) -> bool:
    return not (mention.negated or mention.conditional or mention.generic or mention.allergy)


def _end_with_details(mention: Mention, limit: int) -> int:
    """A drug's dose may stand between it and its date."""
    return max([mention.end, *(part.end for part in mention.attributes if part.end <= limit)])


def _is_joined(text: str, begin: int, end: int) -> bool:
    gap = text[begin:end]
    if _SOFT_BREAK.match(gap):
        return True
    return begin <= end <= begin + _REACH and not _BREAK.search(_PASSIVE.sub("", gap))


def meant_by(text: str, layout: DateLayout, time: Time, mention: Mention) -> list[Mention]:
    """Returns the mentions that a date is about, given one that it stands beside.

    In "a stent for angina in 2019" those are both, but in "a stent for her angina in 2019" only the stent, as the
    angina was known before. In "in 2019 her gout was complicated by tophi" it is the tophi.
    """
    if mention.group not in PROBLEMS:
        return [mention]
    last = max(mention.end, time.end)
    for later in layout.between(last, last + _REACH)[:1]:
        if _COMPLICATED.fullmatch(text, mention.end, later.begin):
            return [later]
    is_last = _TO_DATE.fullmatch(text, mention.end, time.begin)
    for treatment in layout.between(mention.begin - _CONTEXT, mention.begin)[-1:] if is_last else ():
        reason = _REASON.fullmatch(text, _end_with_details(treatment, mention.begin), mention.begin)
        if reason and treatment.group in ("drug", "procedure", "device") and _can_be_dated(treatment):
            return [treatment] if reason["known"] else [treatment, mention]
    return [mention]
