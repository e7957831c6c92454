"""Finds the words that stand in a drug's order and are about something else. Both engines ask, whoever found them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.shared_orders import FLUID

_SHARED = ("frequency", "route", "duration")
_LETTER = re.compile(r"[A-Za-z]")
# Each opens a clause about something other than the drug: "and check sugars twice daily", "tolerating PO".
_OTHER_CLAUSE = re.compile(
    r"(?i)\b(?:(?:re)?check|monitor|weigh|soak(?!s)|exercis|walk|return|follow[ -]?up|seen|tolerat|encourag|eats?\b|"
    r"drinks?\b|wak|sleeps|smok|cost|admits? to|changing|"
    r"go home|titrate to)(?:e|es|ed|s|ing)?\b(?!.*\b(?:take|takes|it|this|use|uses|dose)\b)"
)
_REASON = re.compile(r"(?i)\b(?:for|prn|p\.r\.n|needed|required|treat|prevent|if|when|before|after|at|of|in|to)\b")
_NEW_SUBJECT = re.compile(r"(?i)(?:[,;]|\b(?:and|but|has|had|having|with)\b) ?(?:\w+ )?\Z")
_DENIED = re.compile(r"(?i)\b(?:no longer|not|rather than|instead of) \Z")
# What is added or taken away at each step, which is not what is taken.
_BY = re.compile(r"(?i)(?<!followed )(?<!preceded )(?<!replaced )\bby (?:another |about )?\Z")
# One row of a sliding scale, or a correction for each step of glucose.
_GLUCOSES = r"(?:[1-4]\d[01] ?- ?[1-4]\d[09]|(?<![-=])> ?[1-4][05]0)[ :=,]{1,3}(?:give )?"
_BAND, _BAND_BEFORE = re.compile(rf"{_GLUCOSES}\d\d? ?[uU]"), re.compile(rf"(?<![\d.]){_GLUCOSES}\Z")
# The first of "20 and 10 mg respectively" is not that of the name before it.
_RESPECTIVELY = re.compile(r"(?i) and [\d.]+(?: ?[a-z]+)?,? respectively")
_PER_BEFORE = re.compile(r"(?i)\d per \Z")
_RATIO_BEFORE = re.compile(r"\b1:\Z")
_RATIO_AFTER = re.compile(r"(?i) for (?:every|each) \d")
# A number that counts something else, or is part of one.
_COUNTS_OTHER = re.compile(r"(?i)[ -](?:years?|yrs?|months?|weeks?|wks?|days)\b|,\d(?!\d\d)| \(\d\d?\.\d%\)")
_DECIMAL_COMMA = re.compile(r"(?<![\w.,])\d\d?,\Z")
_IN_FLUID = re.compile(rf"(?i) in (?:[\d.]+ ?% )?(?:{FLUID}) (?:[\d.]+ ?% )?\Z")
_CONDITION = re.compile(r"(?i)\b(?:if|unless) (?!needed|req|nec)[^,;:.()\n]*\Z")
_SUPPLY = re.compile(r"(?i) (?:tab(?:let)?|cap(?:sule)?|pill)s\b")
_PILL = re.compile(r"(?i) (?:tab(?:let)?|cap(?:sule)?)\b")
_LEVEL_BEFORE = re.compile(
    r"(?i)\b(?:auc|day|(?-i:K|Na|Cr|INR) (?:to|of)|(?:days|at) (?:\d{1,4},? ){1,4}and|"
    r"level|trough|(?:prescription|script|rx) for) \Z"
)
_OTHER_THING = re.compile(
    r"(?i) (?:jar|tube(?! feed)|tub|bottle|box|(?<=ml )pre-?filled|"
    r"(?:of )?(?:water|juice)|(?<=[lc] )(?:out|removed)|needle|increments|decrements|intervals)\b"
)
# "Tacro 8.1 on 3 mg" gives a level, and "day 3/7" how far a course has got.
_ON_DOSE, _DAY_BEFORE = re.compile(r"(?i) on \d[\d./]* ?(?:mc?g|[bt]i?d|q)"), re.compile(r"(?i)\b(?:day|d) ?#?\Z")
# The verb has an object of its own, as in "..., bump chest PT to 4x/day".
_OTHER_CHANGED = re.compile(
    r"(?i)(?:[,;]|\band) (?:bump|(?:in|de)cr(?:ease)?|change|switch|move|reduce|cut|drop|advance|space|↑|↓) "
    r"(?!(?:it|this|that|the dose|dos(?:e|ing|age)|freq\w*|back|up|down|over|out|again|further|\w+ly|to|from|by)\b)"
    r"(?:[a-z]+ ){1,3}to \Z"
)
_AS_SOON_AS = re.compile(
    r"(?i)once (?:off|s?he|they|we|you|it|the|his|her|able|stable|home|eating|taking|tolerating|cleared|"
    r"[a-z]+ (?:is|are|[<>]))(?![a-z])"
)
# "Six tablets a day" says neither how many at a time nor how often.
_DAYS_TOTAL = re.compile(
    r"(?i)(?<![\w./])(?:[2-9]|1[0-6](?= [tcp])|two|three|four|five|six|eight|ten|twelve)"
    r"(?: (?:tab|cap|pill)\w*)? (?:a|per) day\b"
)
# A limit's period, or the length of a cycle that has several doses.
_NO_INTERVAL_BEFORE = re.compile(
    r"(?i)(?:\b(?:max(?:imum)?|exceed|more than):? \w+ (?:dose|tab|cap|pill|puff)\w*|"
    r"\bd(?:ays?)? ?1(?:(?:, ?|,? and | ?[-&+/] ?)\d\d?){1,4},?) \Z"
)
_IS_PERIOD = re.compile(r"(?i)(?:per|an?) |(?:q|every) ?\d+ ?[dw]")
# "Given at 0300 and 0900" tells when doses were taken, and not how often they are.
_CLOCK_TIMES = re.compile(r"(?i)(?:at |@ ?)?(?:\d[\d:]{0,4}+ ?(?:[ap]\.?m\.?)?(?:,? and |, | & )?){1,6}")
_WAS_TAKEN = re.compile(r"(?i)\b(?:given|gave|took|got|received|administered|last|was|iv|ivp|im)\b[^.;\n]{0,40}\Z")
_NOT_TAKEN_BEFORE = re.compile(r"(?i)\b(?:missed|skipped|refused|may repeat) \Z")
_OTHER_COUNTED = re.compile(r"(?i) (?:scripts?|visits?|labs?|weights?|glucoses|checks|levels|pick-?ups?|' ?worth)\b")
_ITEM_END, _STATEMENT_END = (
    re.compile(r"[A-Za-z]{2}([,;.])\s(?<!(?i:inj|tab|cap|syr)\.\s)"),
    re.compile(r"\. +[A-Z][A-Za-z]|\n *[-#*•]"),
)
_WEEKDAY_BEFORE = re.compile(r"(?i)\b(?:mon|tues?|wed|thur?s?|fri|sat|sun|on|until|from) \Z")
# One dose, at a time of day.
_ONE_TIME = re.compile(
    r"(?i)(?<=the night) before|(?<=the morning) (?:of|before)|(?<=ing) dose only|"
    r"(?:(?<= off )|(?<=starts )|(?<=stopped ))(?:at noon|in (?:the )?(?:am|morning))"
)
# In "Zoloft daily, and prn medications" it is said of other drugs.
_OTHER_DRUGS = re.compile(r"(?i)p\.?r\.?n\.? med(?:ications|icines|s)\b")
_RESTATED = re.compile(r" total| at \d\d/\d\d/")
_BLOOD = re.compile(r"(?i)\s(?:of )?(?:ffp|p?rbcs?|plts?|platelets|cryo|o[ -]?(?:neg|pos))\b")
_NEXT_DRUG = re.compile(r"(?i)\b(?:add|start|consider|switch|later|next)\b")
_STEP_JOINT = re.compile(r" (?:\w+ )?")
_MAX_LEAD, _LOOK_BACK = 12, 24


def without_strays(text: str, drug: Mention, parts: Sequence[Attribute], others: Sequence[Mention]) -> list[Attribute]:
    """Returns the parts that are the drug's own.

    Args:
        text: The note.
        drug: The drug.
        parts: Those that seem to be its own, in text order.
        others: The mentions around it, in text order.
    """
    return list(_own_parts(text, drug, parts, others))


def _own_parts(text: str, drug: Mention, parts: Sequence[Attribute], others: Sequence[Mention]) -> Iterator[Attribute]:
    reached, step_end, schedule_end = drug.end, -1, -1
    for part in parts:
        if _is_cut_off(text, drug, part, reached, others) or _is_outranked(text, drug, part, parts):
            continue
        if part.kind == "frequency":
            schedule_end = part.end
        is_hour = not part.unit and part.begin < schedule_end
        # After the schedule, an amount may be the day's total or the last that was given.
        is_restated = schedule_end >= 0 and _RESTATED.match(text, part.end)
        if part.kind in ("strength", "dose") and (is_hour or is_restated or _is_other_amount(text, drug, part)):
            step_end = part.end
            continue
        if part.begin > reached + 1 and _OTHER_CHANGED.search(text, max(reached, part.begin - 60), part.begin):
            return
        if _is_no_schedule(text, part) or _is_supply(text, part, is_first=reached == drug.end):
            continue
        if part.kind in _SHARED:
            # The schedule of "by 10 mg every 3 days" is that of the steps.
            if step_end >= 0 and _STEP_JOINT.fullmatch(text, step_end, part.begin) and part.kind == "frequency":
                continue
            if part.begin > reached + 1 and _is_about_other(text, reached, part, others):
                continue
        reached = max(reached, part.end)
        yield part


def _is_cut_off(text: str, drug: Mention, part: Attribute, reached: int, others: Sequence[Mention]) -> bool:
    """Whether a part lies in another item of a list, or in a later sentence that is about something else."""
    if part.end <= drug.begin:
        item_end = _ITEM_END.search(text, part.end - 3, drug.begin)
        return item_end is not None and (part.kind in ("strength", "dose") or item_end[1] == ".")
    if not (end := _STATEMENT_END.search(text, reached, max(reached, part.begin + 1))):
        return False
    index = bisect_left(others, end.start(), key=lambda mention: mention.begin)
    named = takewhile(lambda mention: mention.begin < part.begin, others[index : index + _MAX_LEAD])
    has_subject = any(mention.group in ("drug", "lab", "procedure") for mention in named)
    return has_subject or (part.kind == "duration" and part.begin < end.end() + 5)


def _is_outranked(text: str, drug: Mention, part: Attribute, parts: Sequence[Attribute]) -> bool:
    """Whether the rest of the order shows that a part is none of it."""
    if part.kind == "route" and part.end + _MAX_LEAD < drug.begin:
        return any(other.kind == "route" and other.begin > drug.end for other in parts)
    # "Add midodrine if needed" says whether it will be prescribed, and not how it is taken.
    if part.text[:3].lower() != "if " or any(other.kind in ("strength", "dose") for other in parts):
        return False
    return bool(_NEXT_DRUG.search(text, max(0, drug.begin - _MAX_LEAD), part.begin))


def _is_no_schedule(text: str, part: Attribute) -> bool:
    if part.kind not in ("duration", "frequency"):
        return False
    start = max(0, part.begin - 2 * _LOOK_BACK)
    if (part.unit == "dose" or part.value == "once") and _NOT_TAKEN_BEFORE.search(text, start, part.begin):
        return True
    if part.kind == "duration":
        is_date = "/" in part.text and _WEEKDAY_BEFORE.search(text, start, part.begin)
        return bool(is_date or _DAY_BEFORE.search(text, max(0, part.begin - 5), part.begin))
    if _ONE_TIME.search(text, part.begin, part.end + 10) or _OTHER_DRUGS.match(text, part.begin):
        return True
    if _CLOCK_TIMES.fullmatch(part.text) and _WAS_TAKEN.search(text, start, part.begin):
        return True
    if _NO_INTERVAL_BEFORE.search(text, start, part.begin) and _IS_PERIOD.match(part.text):
        return True
    total = _DAYS_TOTAL.search(text, max(0, part.begin - 16), part.end)
    return bool(_AS_SOON_AS.match(text, part.begin) or (total and total.end() == part.end))


def _is_supply(text: str, part: Attribute, *, is_first: bool) -> bool:
    """Whether an amount is what was dispensed ("454 g jar"), a drink, a needle, a step or a fluid balance."""
    if part.kind not in ("strength", "dose") or is_first:
        return False
    is_count = not part.unit and part.kind == "strength" and _PILL.match(text, part.end)
    is_signed = part.unit == "L" and text[part.begin - 1] in "+-" and text[part.begin - 2] == " "
    return bool(is_count or is_signed or _OTHER_THING.match(text, part.end))


def _is_other_amount(text: str, drug: Mention, amount: Attribute) -> bool:
    start = max(0, amount.begin - _LOOK_BACK)
    if text[amount.begin - 1 : amount.begin] == "," and _DECIMAL_COMMA.search(text, start, amount.begin):
        return True
    if _RESPECTIVELY.match(text, amount.end) or text.startswith("%) of ", amount.end - 1):
        return True
    if amount.unit == "mL" and _PER_BEFORE.search(text, start, amount.begin):
        return True
    if amount.unit in ("mL", "%") and _IN_FLUID.search(
        text, max(drug.end, amount.begin - 2 * _LOOK_BACK), amount.begin
    ):
        return True
    if text[amount.begin - 2 : amount.begin] in ("y ", "r ", "t ", "Y ") and _BY.search(text, start, amount.begin):
        return True
    if amount.begin - drug.end > _MAX_LEAD and _CONDITION.search(
        text, max(drug.end, amount.begin - 2 * _LOOK_BACK), amount.begin
    ):
        return True
    if amount.unit == "ng/mL" or (amount.begin > drug.end and _BLOOD.match(text, amount.end)):
        return True
    if not amount.unit:
        if _BAND.match(text, amount.begin) or _ON_DOSE.match(text, amount.end) or _DAYS_TOTAL.match(text, amount.begin):
            return True
        if _RATIO_BEFORE.search(text, start, amount.begin):
            return True
        is_supply = amount.kind == "strength" and amount.value.isdecimal() and _SUPPLY.match(text, amount.end)
        return bool(
            is_supply or _COUNTS_OTHER.match(text, amount.end) or _LEVEL_BEFORE.search(text, start, amount.begin)
        )
    return amount.unit.startswith("unit") and bool(
        _BAND_BEFORE.search(text, start, amount.begin) or _RATIO_AFTER.match(text, amount.end)
    )


def _is_about_other(text: str, reached: int, part: Attribute, others: Sequence[Mention]) -> bool:
    """Whether the words between the order so far and a part give the part another subject."""
    if _OTHER_COUNTED.match(text, part.end):
        return True
    if not _LETTER.search(text, reached, part.begin):
        return False
    start = max(reached, part.begin - 3 * _LOOK_BACK)
    if _OTHER_CLAUSE.search(text, start, part.begin) or _DENIED.search(text, start, part.begin):
        return True
    index = bisect_left(others, part.begin, key=lambda mention: mention.begin)
    other = others[index - 1] if index else None
    if not other or other.group in ("drug", "anatomy", "device") or other.begin < reached:
        return False
    is_subject = _NEW_SUBJECT.search(text, start, other.begin) and not _REASON.search(text, start, part.begin)
    return bool(is_subject) and part.begin - other.end <= _MAX_LEAD and "," not in text[other.end : part.begin]
