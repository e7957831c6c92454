"""Says when words that look like a date are none, or are not the date of a mention. A wrong date is worse than none."""

import re
from datetime import date

from clinicas.document.annotations import Mention, Time
from clinicas.stages.time.anchoring import is_old_booking, words_before
from clinicas.stages.time.values import earliest_date
from clinicas.terminology.groups import PROBLEMS

_REACH, _NAME_REACH = 400, 30
_TWO_NUMBERS = re.compile(r"(\d\d?)[-/](\d\d?)")
_SHORT_YEAR = re.compile(r"(?:\d\d?[-/.]){1,2}\d\d")
_PREPOSITION = re.compile(
    r"(?i)\b(?:on|in|since|from|until|till|by|for|of|due|dated|through|thru|born|dob|last|next|mid|early|late)\W+\Z"
)
# What was "before 2015" was not in 2015.
_BOUND = re.compile(r"(?i)\b(?<!or )(?<!not )(?:before|prior to|after|earlier than|later than) (?:\[\*\*)?\Z")
_SETTING = re.compile(r"(?i)\b(?:bi-?pap|cpap|niv|nippv|psv?|vent|apgars?|plates|ishihara|day|goal(?: \w+)?)\W+\Z")
_COUNTED = re.compile(
    r"(?i)(?:\*\*\])? (?:systolic|diastolic|holosystolic|murmur|sem|pain|strength|bottles|sets|(?:lymph )?nodes|lns?)\b"
)
# As words, these are "augment", "decrease" and so on.
_ALSO_WORDS = frozenset("mar may aug sep dec".split())
_HOUR = re.compile(r"(?:19|20)[0-5]\d")
_OTHER_HOUR = re.compile(r"(?i)(?:@ ?|\b(?:at|by|till?|until) )(?:0\d|1[0-8]|2[1-3])[0-5]\d\b|\b0\d[0-5]\d\b")
# Notes give the year of a day that is further off than this, and all of a year that is.
_FAR_DAYS, _FAR_YEARS = 100, 70

_OWN_RESULT = re.compile(r"[ :]+(?:was )?[<>]?\d[\d.]*(?![\d:]| ?[ap]\.?m)")
_EARLIER_RESULT = re.compile(
    r"(?i)(?:\b(?:was|from|against|vs\.?|than|compared (?:to|with)) |\([a-z ]{0,12})[<>]?\d[\d.,/]*\D{0,25}\Z"
)
_FIRST_RESULT = re.compile(r"\bfrom \d[\d.,/]*\D{0,25}\Z")
_COMPARISON = re.compile(
    r"(?i)\b(?:than|compared (?:to|with)|vs\.?|unlike|similar to|same as|unchanged from)"
    r"(?: (?:that|(?:the|his|her) (?:last |prior |previous )?(?:one|study|scan|exam)))?(?: (?:on|in|of|from))? \Z"
)
_ENCOUNTER = re.compile(
    r"(?i)\.\s[^.]*\b(?:died|expired|passed away|admitted|discharged|transferred|born|seen|returns?)(?: on| in)? \W*\Z"
)
_NEXT_VISIT = re.compile(r"(?i)(?:\band|,) (?:(?:I|we) )?(?:(?:will|shall) )?(?:see|review) (?:him|her|you)\b")
_NEXT_ITEM = re.compile(r"\n[ \t]*(?:[-*•]|\d\d?[.)]) ")
_NEXT_STEP = re.compile(rf"(?:->|→|=>) ?(?:[A-Za-z]|\Z)|{_NEXT_ITEM.pattern}")
# A last clause with a subject of its own: ", pump placed 2018", ", last drink in May".
_OTHER_SUBJECT = re.compile(
    r"(?i)[,.] (?:(?!(?:and|which|that|this|it|was|is|last|first|then|re|now|he|she|they|both|all)\b)(?:[a-z]+ ){1,2}"
    r"(?:placed|booked|inserted|implanted)|last (?:drink|period|meal|bm|visit|seen))(?: (?:on|in|for))? \W*\Z"
)
# "Gout and in 2019 a stroke": the date opens a clause of its own, unless it follows another.
_OPENS_NEXT = re.compile(r"(?i)\A(?:(?!\b(?:in|on|since|last|ago)\b)\D)* (?:and|but) (?:in|on|since)(?: last)? \Z")
# "Moved here in 2012 and has asthma."
_NOW_HAS = re.compile(r"(?i)(?:,? and(?: s?he)?|,) (?:now |also |still )?(?:has|takes|is on) (?:an? )?")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_COUNTS_FROM = re.compile(r"(?i)\b(?:days?|weeks?|months?|years?) (?:before|after|prior to|following) [^.,;\n]*\Z")
_POSTOPERATIVE_DAY = r"(?:pod|post[- ]?op\w* day) ?#? ?\d\d?,? (?:s/p|status[- ]post|from|after) "
_SINCE_OPERATION = re.compile(rf"(?i){_POSTOPERATIVE_DAY}")
# What directly follows a date that is not that of a later mention: "HD 5, POD 3 s/p", "called 3/18 about", "in 2012;".
_LEADS_AWAY = re.compile(rf"(?i)[,/ ]+{_POSTOPERATIVE_DAY}| (?:about (?:his|her|the)|regarding) |(?<=in \d{{4}});")
_LATER = re.compile(r"(?i)(?: (?:years|months|some ?time))? (?:later|afterwards?|thereafter)\b(?! (?:that|in|the|to))")
# "It was done in 1998 for fibroids."
_POINTS_BACK = re.compile(r"\. (?:It|This|That) was (?:(?:done|performed|back) )?(?:in|on) \Z")
_FOR = re.compile(r",? (?:for|because of|due to) ")
_ADVISED = re.compile(r"(?i),? (?:[a-z]+ ){0,3}(?:discuss|talk|told|advise|recommend|offer|consent)")
_SINCE_PROCEDURE = re.compile(r"(?i)(?<=[a-z]) (?:out from|s/p|(?:status )?post) ")
# After a relative's illness: "..., and she had one in 2021".
_PATIENTS_OWN = re.compile(r"(?i)\b(?:s?he|patient|pt) had (?:one|his|hers|the same)\b")
_TREATED = re.compile(r"(?i) (?:was|were) (?:repaired|fixed|reduced|biopsied|drained) ")
_REPEAT = re.compile(r"(?i)[,.;] (?:will |to )?(?:repeat|recheck|rpt)\b[^,.;]*\Z")
_HEADS_ENTRY = re.compile(r"(?:\*\*\])?(?::|\t|  | [A-Z]| [-–] [A-Za-z]| ?[-–] ?\d[\d/]+(?::|\t|  | [A-Z][a-z]))")
_LINE_START = re.compile(r"\n(?:\d[\d/]+ ?[-–] ?)?\Z")
_IN_LOG = re.compile(r"\n\d\d?/\d[^\n]*\n\Z")
_ENDS_OPEN = re.compile(r"(?i)\b(?:on|in|since|from|until|of|to|by|for)\s*\n[-–\d/ ]*\Z")


def _leads_in_line(text: str, time: Time, mention: Mention) -> bool:
    return text[time.end : mention.begin] in (" ", "**] ") and not text.endswith("\n", 0, time.begin)


def is_doubtful(text: str, time: Time, mention: Mention, note: date | None) -> bool:
    """Whether an anchored date is as likely to be something else, such as a score, an hour or a mere bound."""
    day = earliest_date(time.value)
    if _TWO_NUMBERS.fullmatch(time.text) and (words_before(text, time, _SETTING) or _COUNTED.match(text, time.end)):
        return True
    # No result is of a day to come. "10/21" above one is a month and a year.
    if note and day and day > note and mention.attribute("value") and not mention.planned:
        return True
    if words_before(text, time, _BOUND) or is_old_booking(text, time):
        return True
    if words_before(text, time, _PREPOSITION):
        return False
    if _HOUR.fullmatch(time.text):
        is_of_now = not mention.history and mention.group == "procedure" and text[mention.end - 2 : mention.end] == "ed"
        return is_of_now and bool(_OTHER_HOUR.search(text, max(0, time.begin - _REACH), time.end + _REACH))
    if not (note and day):
        return time.text in _ALSO_WORDS
    if _SHORT_YEAR.fullmatch(time.text) and note.year - day.year > _FAR_YEARS:
        return True
    if numbers := _TWO_NUMBERS.fullmatch(time.text):
        # "CABG 6/19" may be of 2019. "4/4 cultures grew" is not of next month.
        could_be_year = len(numbers[2]) == 2 and int(numbers[2]) <= note.year % 100 and int(numbers[1]) <= 12
        is_count = day > note and _leads_in_line(text, time, mention) and not mention.planned
        return is_count or (could_be_year and (note - day).days > _FAR_DAYS)
    return time.text in _ALSO_WORDS


def _heads_entry(text: str, time: Time) -> bool:
    """Whether a date starts a line of a log, as in "6/14: sodium 135", and so dates nothing above it."""
    is_first = words_before(text, time, _LINE_START) and not words_before(text, time, _ENDS_OPEN)
    follows_entry = is_first and _IN_LOG.search(text, max(0, time.begin - _REACH), time.begin)
    return is_first and bool(follows_entry or _HEADS_ENTRY.match(text, time.end))


def is_counted_from(text: str, time: Time) -> bool:
    """Whether a date is only what the rest of its sentence counts from, as in "two days before the scan on 3/15"."""
    return words_before(text, time, _COUNTS_FROM)


def _stops_short(text: str, time: Time, mention: Mention) -> bool:
    """Whether a date is plainly not that of a mention that comes after it."""
    if _SINCE_PROCEDURE.match(text, time.end):
        return mention.begin - time.end > _NAME_REACH
    if _SINCE_OPERATION.match(text, time.begin) and not words_before(text, time, _PREPOSITION):
        return mention.group not in ("procedure", "device")
    # Only a heading dates the items of a list below it.
    is_above = text.startswith(".", time.end) and _NEXT_ITEM.search(text, time.end, mention.begin)
    if is_above or is_counted_from(text, time) or _NOW_HAS.fullmatch(text, time.end, mention.begin):
        return True
    if _LEADS_AWAY.match(text, time.end) or _LATER.match(text, mention.end):
        return True
    if words_before(text, time, _POINTS_BACK) and _FOR.match(text, time.end):
        return True
    is_only_talked_of = (mention.planned or mention.conditional) and _ADVISED.match(text, time.end, mention.begin)
    return bool(is_only_talked_of or (mention.planned and text.startswith(". ", time.end)))


def dates_something_else(text: str, time: Time, mention: Mention) -> bool:
    """Whether a date is plainly not that of a mention.

    It may be that of another result, as in "FEV1 1.4 (last year 1.9)", of an encounter in a later sentence, as in
    "She had cancer. She died in 1998", of the plan before, as in "Clinic on 2/4. Repeat CBC", or of a later step, as in
    "XRT -> tamoxifen 2019".
    """
    if time.end <= mention.begin:
        return _stops_short(text, time, mention)
    gap = text[max(mention.end, time.begin - _REACH) : time.begin]
    result = mention.attribute("value")
    after_result = text[result.end : time.begin][-_REACH:] if result else ""
    if after_result and (_OWN_RESULT.match(text, time.end) or _EARLIER_RESULT.search(after_result)):
        return True
    if result and result.begin > time.end and _FIRST_RESULT.search(gap):
        return True
    if (mention.group in PROBLEMS and _TREATED.match(gap)) or (not mention.planned and _REPEAT.search(gap)):
        return True
    if mention.subject not in (None, "patient") and _PATIENTS_OWN.search(gap):
        return True
    # "More than a year ago" compares nothing.
    if _COMPARISON.search(gap) and "PX" not in (time.value or ""):
        return True
    breaks = _NEXT_STEP, _ENCOUNTER, _NEXT_VISIT, _OTHER_SUBJECT, _OPENS_NEXT, _BLANK_LINE, _COUNTS_FROM
    return _heads_entry(text, time) or any(pattern.search(gap) for pattern in breaks)
