"""Follows a result through the later ones that its sentence gives: "4.2, down to 1.9", "18 on admission, 11 today"."""

from collections.abc import Iterator
from typing import NamedTuple

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.results import result_at
from clinicas.stages.attributes.stamps import DATE, latest_of
from clinicas.stages.time.readings import MONTHS

_NOW = (
    r"now|today|currently|most recently|this (?:am|morning|afternoon|evening)|"
    r"(?:on|at|by) (?:(?:the )?day of )?discharge"
)
_AGAIN = (
    r"repeat(?:ed)?|rpt|re-?check(?:ed)?|retaken|redraw|followed by|"
    r"post[ -]?(?:transfusion|tx|op|hd|dialysis|repletion)"
)
_MOVED = (
    r"(?:improv|fell|fall|ros|ris|drop|declin|decreas|increas|down|up|trend|came|normali[sz]|peak|settl|recover|return|"
    r"clear|climb|bump|correct|drift|nadir|come|crept|jump|went|recheck)[a-z]*(?: down| up| back)? (?:to|at)"
)
_FILLER = (
    r"(?:[ :]|(?:has|had|is|was|since|it|of|at|on|a|the|manual(?:ly)?|level|value|"
    r"(?:in|after) \d\d? (?:min|h)[a-z]*)\b)*+"
)
# The words that end the gap before a later result. No other subject may stand between the joint and the number.
_LATER = Pattern(
    rf"(?:^(?: [a-z]{{1,4}}(?= )| ?> ?\d ?u(?:nits?)?(?: [a-z]{{3,5}})?)?(?: \(.{{1,12}}\))? ?>|[-=]>|→|"
    rf"(?:[,;]|\b(?:and|but|before|which|with)\b|(?=\b(?:then|now|{_AGAIN})\b|improv)){_FILLER}"
    rf"(?:(?:then|nadir|{_NOW}|{_AGAIN}|{_MOVED})\b{_FILLER}){{1,3}}|\band is) ?$"
)
# In "HDL 27 L >39", "eGFR 44 (L) >60" and "eGFR 104 >59 mL/min" the second number is the limit of the normal range.
_LIMIT_LEAD = Pattern(r"( h| ?[(\[]?(?:ll?|low?|a|abn|abnormal|[!*↓]{1,2})[)\]]?)? >(?(1) ?)")
_LIMIT_TAIL = Pattern(r" - [a-z]+/")
# After a result, "2 gm" is what was given for it.
_REPLACEMENT = Pattern(r"\d ?(?:gm|grams)")
_CLOCK = r" ?(?:at|@) ?\d\d?:?[0-5]\d\b"
_HOUR = Pattern(_CLOCK)
_TIME_OF_DAY = Pattern(
    rf"{_CLOCK}| (?:at|@|before|after|with|pre-?) ?"
    r"(?:breakfast|lunch|noon|dinner|supper|bed(?:time)?|hs|\d\d? ?[ap]m)\b"
)
_MONTH = Pattern(rf" in ({'|'.join(MONTHS)})[a-z]*\b(?! \d)")
_WEEKDAY = Pattern(r" (?:on )?(?:mon|tues?|wed(?:nes)?|thur?s?|fri|satur|sun)(?:day)?\b")
_JOINED = Pattern(rf"(?:[,;]|\b(?:and|but)\b){_FILLER}$")
_LATER_TAIL = Pattern(
    rf" \(?(?:{_NOW}|(?:on |when )?(?:{_AGAIN})|at \d+ ?(?:h(?:(?:ou)?rs?)?|min(?:utes)?)|"
    r"\d+ \w+ later|after|post|here)\b"
)
_IS_NOW = Pattern(rf"\b(?:{_NOW})\b")
_EARLIER_TAIL = Pattern(r" \(?(?:yesterday|last|prior|prev|at baseline|on admission|\d+ \w+ ago)")
_END_OF_LIST = Pattern(r"[,.;\n)]|$| (?:over|overnight|today)\b| and \d")
_OWN_DATE = Pattern(rf" (?:\(|on |in )(?P<date>{DATE}|(?:19|20)\d\d)(?![\d/.-]\d)")
_DATE_BEFORE = Pattern(rf" (?P<date>{DATE}):? $")
_TO_NUMBER = Pattern(r"(?:[^\d.\n]|\.(?=[a-z])|\n(?=-+>))*?(?=<?\.?\d)")
_PAST_NUMBER = Pattern(r"<?[\d.]*\d(?:[/:-]\d+)*")
_MAX_GAP, _MAX_RATIO = 40, 4


class _Reading(NamedTuple):
    result: Attribute
    # The words since the result before it, and the index after it.
    lead: str
    end: int


def latest_result(excerpt: Excerpt, first: Attribute, start: int, end: int) -> tuple[Attribute, int]:
    """Returns the latest result of a test, and the index after it.

    Args:
        excerpt: The words between the test's name and the next test's.
        first: The first result in them.
        start: The index of that.
        end: The index after it.
    """
    text, readings = excerpt.text, [_Reading(first, excerpt.text[:start], end)]
    readings += _alike(excerpt, first, end)
    if len(readings) == 1:
        return first, end
    after = [_OWN_DATE.match(text, reading.end) for reading in readings]
    for dates in (after, [_DATE_BEFORE.search(reading.lead) for reading in readings]):
        if all(dates) and (index := latest_of([date["date"] for date in dates if date])) is not None:
            return readings[index].result, readings[index].end
    latest = readings[0]
    for reading in readings[1:]:
        if not _is_later(text, latest, reading):
            break
        latest = reading
    return latest.result, latest.end


def _alike(excerpt: Excerpt, first: Attribute, end: int) -> Iterator[_Reading]:
    """Yields the sentence's further numbers that have the form of its first result."""
    text, done = excerpt.text, end
    while (gap := _TO_NUMBER.match(text, done)) and gap.end() - end <= _MAX_GAP:
        date = _OWN_DATE.match(text, end)
        is_in_date_or_name = (date and gap.end() < date.end()) or text[gap.end() - 1].isalpha()
        found = None if is_in_date_or_name else result_at(excerpt, gap.end())
        if found and _has_form_of(found[0], first) and not _is_timing(text, gap.end()):
            yield _Reading(found[0], text[end : gap.end()], found[1])
            done = end = found[1]
        elif number := _PAST_NUMBER.match(text, gap.end()):
            done = number.end()
        else:
            return


def _is_timing(text: str, start: int) -> bool:
    return bool(_HOUR.match(text, max(0, start - 4)) or _HOUR.match(text, max(0, start - 2)))


def _has_form_of(result: Attribute, first: Attribute) -> bool:
    if not first.unit and _REPLACEMENT.fullmatch(result.text.lower()):
        return False
    has_unit = not (result.unit and first.unit) or result.unit.lower() == first.unit.lower()
    return has_unit and result.value.count("/") == first.value.count("/")


def _is_later(text: str, previous: _Reading, reading: _Reading) -> bool:
    if _EARLIER_TAIL.match(text, reading.end):
        return reading.lead.rstrip().endswith((">", "→")) or reading.lead.startswith(" at baseline")
    if limit := _LIMIT_LEAD.fullmatch(reading.lead):
        has_own_unit = _LIMIT_TAIL.match(text, reading.end) or (reading.result.unit and not previous.result.unit)
        return not (limit[1] or has_own_unit)
    if _LATER.search(reading.lead):
        return True
    if not _JOINED.search(reading.lead) or _IS_NOW.search(previous.lead + reading.lead):
        return False
    goes_on = reading.lead == ", " and _END_OF_LIST.match(text, reading.end) and _is_near(previous, reading)
    is_listed = goes_on or (previous.lead == ", " and reading.lead in (", ", " and ", ", and "))
    return bool(is_listed or _LATER_TAIL.match(text, reading.end) or _has_later_stamp(text, previous, reading))


def _has_later_stamp(text: str, previous: _Reading, reading: _Reading) -> bool:
    """Whether both have a time or a weekday, which a note gives in order, or a month of which this one's is later."""
    if any(stamp.match(text, previous.end) and stamp.match(text, reading.end) for stamp in (_TIME_OF_DAY, _WEEKDAY)):
        return True
    first, second = _MONTH.match(text, previous.end), _MONTH.match(text, reading.end)
    return bool(first and second and 0 < MONTHS.index(second[1]) - MONTHS.index(first[1]) < len(MONTHS) / 2)


def _is_near(previous: _Reading, reading: _Reading) -> bool:
    """Whether two numbers, or two blood pressures, are alike enough to be results of one test."""
    numbers = [own.result.value.partition("/")[0] for own in (previous, reading)]
    # In "RR 18, 36.5 C" the unit shows that the second is another test's.
    if reading.result.unit and not previous.result.unit:
        return False
    if not all(number.replace(".", "", 1).isdecimal() for number in numbers):
        return False
    low, high = sorted(map(float, numbers))
    return high <= _MAX_RATIO * low
