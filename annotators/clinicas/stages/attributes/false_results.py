"""Tells a test's result from the other numbers beside its name. Both engines ask, whoever found the number."""

import re

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.numerals import ends_in_list_number

# "Dropped 2 points" and "up by 0.4" say how far it moved, but "down 7.1 from 8" is a result.
_MOVED_BY = re.compile(
    r"(?i)(?:\b(?:(?<!followed )by|up|down|dropp(?:ed|ing)|fell|fallen|rose|risen|(?:in|de)creased|gain(?:ed)?|"
    r"los[st]|delta|(?:drop|rise|fall|gain|loss|increase|decrease|change) of)|Δ)"
    r"(?: (?:about|almost|nearly|only|just|over|another))? ~?\Z"
)
# These are worked out from a test's results, and are not among them.
_OTHER_QUANTITY = re.compile(r"(?i)doubling time|half-life")
_FROM = re.compile(r" \(?from \d")
# A multiple, a percentile, or part of a number: "38,5" and "150 000" could each be two.
_OTHER_MEASURE = re.compile(
    r"(?i) ?(?:x|times|-?fold)(?: the| that)? ?(?:uln|upper|normal|nl\b|baseline)|(?:st|nd|rd|th)\b|"
    r" points? (?:low|high)er| or (?:more|less|high|low|great|above|below|over)|"
    r" hol\b| ?u(?:nits?)? (?:p?rbc|ffp|plt)|-?ile\b| ?(?:per)?centile|,\d(?![\d.,])|,X[XY]|"
    r"\.(?:\d\d){1,2}\b| [05]00(?![\d.]| ?[a-z%])"
)
_PART_BEFORE = re.compile(r"(?<![\d.,])\d{1,3},\Z")
_LIMIT_BEFORE = re.compile(r"(?i)\b(?:limits? of|times|twice|\dx|(?:above|below|than)(?: the)?) \Z")
_CLOCK = re.compile(r"0\d[0-5]\d|(?!1:)[0-2]?\d:[0-5]\d")
_HOUR = re.compile(r"[12]\d[03]0")
_AT = (" at ", " @", " @ ")
# A panel has no one number. What follows its name is the result of one of its tests.
_PANEL = re.compile(
    r"(?i)urinalysis|(?:urine )?dip(?:stick)?|[cf]bc|(?:complete|full) blood count|[bc]mp|chem ?-?\d{0,2}|"
    r"[lt]fts?|[av]bg|(?:arterial |venous )?(?:blood )?gas|lipids|diff(?:erential)?|(?:electro)?lytes|coags|u&es?|"
    r".* (?:panel|profile)"
)
# "2/2" counts a culture's bottles.
_CULTURE, _BOTTLES = re.compile(r"(?i).*(?:cultures?|cxs?)"), re.compile(r"(?<![\d/])[0-4]/[1-6](?![\d/])")
_THRESHOLD_BEFORE = re.compile(
    r"(?i)\b(?:for|prn|if|when|once|unless|until|keep|maintain|replete|goal|target) (?:an? )?\Z"
)
_GOAL_AFTER = re.compile(r"(?i) \(?(?:goal|target)[,.;)]")
_AWAITED = re.compile(r"(?i)\b(?:until|unless|needs?|requires?) (?:an? |the |his |her )?\Z")
# Its number is part of its name.
_ANTIBODY = re.compile(r"BP(?:180|230)(?!/)")
_HALF_OF_PAIR = re.compile(r"\d/\Z")
# A normal range that stands before the results.
_RANGE_GOES_ON = re.compile(r" - [\d.]+ (?:%|[\w*]{1,6}/\w{1,4})[ \t]+[\d<>]")
_FISHBONE = re.compile(r"[<>|/\\]\d")
_VITAL_SIGN = re.compile(r"(?i)hr|p|pulse|n?i?bp|map|rr|t|temp|sp[o0]2|sats?")
_DAY = re.compile(r"(?:1[0-2]|0?[1-9])/(?:3[01]|[12]\d|0?[1-9])")
_OF_SPECIMEN = re.compile(r" in (?:Serum|Blood|Plasma|Urine|Platelet)")
_ENDS_PLACEHOLDER = re.compile(r"<[A-Za-z_]{2,24}\Z")
_NOT_NORMAL = re.compile(r"(?i)\b(?:baseline|b/?l|goal|target|usual(?:ly)?|was|prev\w*)[ :]{1,2}\Z")
# In "Yeast-NONE Epi-0-2" each name has its own.
_NEXT_PAIR = re.compile(r"-\S{1,12}+ [A-Za-z]{2,12}+-")
# In "sodium corrected for glucose is 138" the result is not the second test's.
_NOT_MEASURED = re.compile(r"(?i)\b(?:correct|adjust)\w* for (?:\w+ )?\Z")
_LOOK_BACK = 26


def is_false_result(text: str, lab: Mention, result: Attribute) -> bool:
    """Whether a number or word that seems to be a test's result is something else, or only part of it."""
    begin, end, start = result.begin, result.end, max(0, result.begin - _LOOK_BACK)
    if _NEXT_PAIR.fullmatch(text, lab.end, begin) or _NOT_MEASURED.search(
        text, max(0, lab.begin - _LOOK_BACK), lab.begin
    ):
        return True
    if not any(map(str.isdigit, result.value)):
        is_awaited = _AWAITED.search(text, max(0, min(begin, lab.begin) - _LOOK_BACK), min(begin, lab.begin))
        return bool(is_awaited or _LIMIT_BEFORE.search(text, start, begin)) or text[begin : end + 2].lower() == "n/a"
    # With one decimal, "UA" is uric acid.
    if _PANEL.fullmatch(lab.text) or (lab.text.upper() in ("UA", "U/A") and result.value[-2:-1] != "."):
        is_cut = text[begin - 1 : begin] in "<>|\\" or _FISHBONE.match(text, end)
        return "/" not in result.value or bool(is_cut)
    if _is_no_measurement(text, lab, result) or _OTHER_QUANTITY.search(text, lab.end, begin):
        return True
    is_digit = len(result.value) == 1
    if _RANGE_GOES_ON.match(text, end) or (len(result.text) > 1 and ends_in_list_number(text, end)):
        return True
    if _OTHER_MEASURE.match(text, end) or (is_digit and _PART_BEFORE.search(text, start, begin)):
        return True
    if not result.unit and (_CLOCK.fullmatch(result.value) or _is_hour(text, lab, result)):
        return True
    return bool(_MOVED_BY.search(text, max(start, lab.end), begin)) and not _FROM.match(text, end)


def without_false_range(text: str, lab: Mention, parts: list[Attribute]) -> list[Attribute]:
    """Returns a test's attributes, less a range that is a goal, a baseline or a vital sign's readings of the day.

    The "normal" of "3x normal" is left out too.
    """

    def is_false(part: Attribute) -> bool:
        start = max(0, part.begin - 12)
        if part.kind == "range":
            return bool(_VITAL_SIGN.fullmatch(lab.text) or _NOT_NORMAL.search(text, start, part.begin))
        return (part.kind, part.value) == ("flag", "normal") and bool(_LIMIT_BEFORE.search(text, start, part.begin))

    return [part for part in parts if not is_false(part)]


def _is_no_measurement(text: str, lab: Mention, result: Attribute) -> bool:
    if result.value[0] in "<>":
        in_placeholder = _ENDS_PLACEHOLDER.search(text, max(0, result.begin - _LOOK_BACK), result.begin)
        return bool(in_placeholder or _THRESHOLD_BEFORE.search(text, max(0, lab.begin - _LOOK_BACK), lab.begin))
    if "-" in result.value[1:] and _GOAL_AFTER.match(text, result.end):
        return True
    # "Pulse 2+" is how it feels, and "TSH 6/10" is when it was drawn.
    if result.value[-1] == "+" and _VITAL_SIGN.fullmatch(lab.text):
        return True
    if _DAY.fullmatch(result.text) and _has_no_score(lab):
        return True
    if (antibody := _ANTIBODY.match(text, lab.begin)) and result.end == antibody.end():
        return True
    is_half = "/" not in result.value and _HALF_OF_PAIR.search(text, max(0, result.begin - 2), result.begin)
    if is_half and "/" in lab.text:
        return True
    bottles = _CULTURE.fullmatch(lab.text) and _BOTTLES.search(text, max(0, result.begin - 2), result.end + 3)
    return bool(bottles)


def _has_no_score(lab: Mention) -> bool:
    is_of_specimen = any(_OF_SPECIMEN.search(concept.name or "") for concept in lab.concepts)
    return is_of_specimen or lab.planned or lab.text in ("Pap", "pap")


def _is_hour(text: str, lab: Mention, result: Attribute) -> bool:
    return text[lab.end : result.begin] in _AT and bool(_HOUR.fullmatch(result.text))
