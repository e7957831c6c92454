"""Turns the relative and incomplete values of a note's times into dates, as far as the note allows."""

import re
from collections.abc import Callable, Container
from datetime import date
from itertools import pairwise

from clinicas.document import Document
from clinicas.document.annotations import Mention, Time
from clinicas.stages.coreference.things import is_surgery
from clinicas.stages.time.ages import birth_of, years_of_age
from clinicas.stages.time.header import header_dates, header_label, is_in_section
from clinicas.stages.time.values import (
    ADMISSION,
    BIRTH,
    CLOSE_DAYS,
    DISCHARGE,
    FUTURE,
    NOTE,
    OPERATION,
    PAST,
    REFERENCE,
    VAGUE,
    WHOLE_DAYS,
    counted_from,
    earliest_date,
    exact_date,
    last_or_next,
    near_day,
    resolved,
)

_WORDS_REACH = 60
_HISTORY = "History of Present Illness"
_BACKWARD = re.compile(
    r"(?i)\b(?:last|past|since|dob|born(?: on| in)?|birth|(?:was due|overdue|last(?: one)? was)(?: in| on)?)"
    r"\W*(?:(?:early|late|mid)\W)?\Z"
)
_FORWARD = re.compile(r"(?i)\b(?:next|coming)\W*\Z")
_TO_COME = re.compile(
    r"(?i)(?:\b(?:will|due|scheduled|booked|planned|to be|rtc|f/u|recheck|repeat|starts?|begins?|resume|restart)\b"
    r"[^.;\n]*|\b(?:until|till|through|thru|ends?|by|is on)\W*)\Z"
)
_WAS_UNTIL = re.compile(r"(?i)\b(?:was|were|had)\b[^.;]* (?:until|till)\W*\Z")
_TENSELESS_ITEM = re.compile(r"(?i)\n *[-*•] (?:(?!ed\b|\b(?:was|were|had|got|s/p|done|from)\b)[^\n])*\Z")
_LAST_OR_NEXT = re.compile(r"(?i)\b(?:last|next) \Z")
_PAST_TENSE = re.compile(r"(?i)(?:ed|\b(?:was|were|had|got|s/p|done|from|last|prior|w/|with))\b[^.\n]*\Z")
_REPORTED = re.compile(r"\)?:|\)? (?:\w+ed|was|were|with|w/)(?!\w)")
_OF_LATE = re.compile(r"(?i)[.;\n]|\b(?:again|last|this|now|recent(?:ly)?|since|until|is|has)\b")
_SEASON_DAYS = 100
# The same day in another year would be over ten months off.
_CERTAINLY_CLOSE_DAYS = 45
_DAYS_AFTER_OPERATION = re.compile(r"OP\+P\d+[DWMY]")
_PREPOSITION = re.compile(r"(?i)\b(?:on|by|until|till|through|since|from|due|after|of)\W+\Z")
_TO_OPERATION = re.compile(
    r"(?i)[ ,]*(?:(?P<link>s/p|status[- ]post|from|after|following)\b|(?:(?:[lr]|left|right|b/l|open|lap) )*)"
)
_IS_NOW = re.compile(r"(?i)\b(?:is|are|now|today|here|seen|presents|returns),? (?:(?:about|almost|nearly) )?\Z")
_TO_ORIGIN = re.compile(r"(?i) (?:(?P<after>after|following)|before|prior to) (?:\[\*\*)?")
_BOUNDED = re.compile(r"(?i)\b(?:for|within|than|least|up to|over) \Z")
_WAIT = re.compile(r"(?i)\bin (?:about |~ ?)?\Z")
OPERATION_WORD = re.compile(r"(?i:ectomy|otomy|ostomy|plasty|surgery|operation|repair(?:ed)?|resection|replacement)")
_OPERATION_BEFORE = re.compile(rf"(?:{OPERATION_WORD.pattern}|operating room|to the OR)(?:[^\w.]+\w+){{0,4}}[^\w.]+\Z")
_ADMISSION_BEFORE = re.compile(r"(?i)\badmitted(?: on)?[ \[*]+\Z")
# "Two days later" counts from a date no further back than this many sentences, and characters.
_REFERENCE_SENTENCES, _REFERENCE_LENGTH = 2, 1000
_SENTENCE_END = re.compile(r"[.!?]\s+[A-Z]|\n\s*\n")
_OR = re.compile(r"(?i)(?:\*\*\])?,? \(?or(?: (?:maybe|perhaps|possibly|early|in|on)){0,3} (?:\[\*\*)?")
_SOMETIME = re.compile(r"(?i)\b(?:some ?time|somewhere|at some point)(?: (?:between|from|in|around))? (?:\[\*\*)?\Z")
_MOVED_FROM = re.compile(
    r"(?i)\b(?:moved?|re-?(?:scheduled?|booked)|postponed?|pushed|delayed|brought)(?: [a-z]+){0,3} from (?:\[\*\*)?\Z|"
    r"\boriginally (?:(?:scheduled|planned|booked|set) )?(?:for )?\Z"
)
# A dash that opens a line is a bullet.
_RANGE_GAP = re.compile(r"(?:\*\*\])?(?:\s*(?:to|through|thru|until)|[ \t]*[-–—])\s*(?:\[\*\*)?")


def words_before(text: str, time: Time, pattern: re.Pattern[str]) -> bool:
    """Whether the pattern, which ends in `\\Z`, matches the words that lead up to a time."""
    return bool(pattern.search(text, max(0, time.begin - _WORDS_REACH), time.begin))


def is_old_booking(text: str, time: Time) -> bool:
    """Whether a date no longer holds, as the first in "moved from 3/25 to 4/2"."""
    return words_before(text, time, _MOVED_FROM)


def is_range(text: str, first: Time, second: Time) -> bool:
    """Whether two times are the ends of a range, as in "May 1 to May 4"."""
    if not first.kind == second.kind == "DATE" or is_old_booking(text, first):
        return False
    is_between = text[first.end : second.begin] == " and " and text.endswith("etween ", 0, first.begin)
    return is_between or bool(_RANGE_GAP.fullmatch(text, first.end, second.begin))


def is_wait(text: str, time: Time) -> bool:
    """Whether a duration could say when something is to happen, as in "in 2 weeks"."""
    return time.kind == "DURATION" and words_before(text, time, _WAIT) and time.text[:3].lower() != "the"


def _share_years(text: str, times: list[Time]) -> None:
    """In "from May 1 to May 4, 2020" and "in May and June 2020", the year is that of both."""
    for first, second in pairwise(times):
        value, end = first.value or "", earliest_date(second.value)
        is_listed = text[first.end : second.begin] in (" and ", " or ") and len(value) == len(second.value or "")
        if end and re.fullmatch(r"XXXX-\d\d(-\d\d)?", value) and (is_listed or is_range(text, first, second)):
            spans_new_year = value[5:] > end.isoformat()[5:]
            first.value = f"{end.year - 1 if spans_new_year else end.year}{value[4:]}"


def _stated_direction(text: str, time: Time) -> int:
    first_word = time.text[:5].lower()
    if first_word == "last " or words_before(text, time, _BACKWARD):
        return PAST
    return FUTURE if first_word == "next " or words_before(text, time, _FORWARD) else 0


def _is_within_reach(text: str, reference: Time, time: Time) -> bool:
    if time.begin - reference.end > _REFERENCE_LENGTH:
        return False
    return len(_SENTENCE_END.findall(text, reference.end, time.begin + 1)) <= _REFERENCE_SENTENCES


def note_anchors(document: Document, times: list[Time]) -> dict[str, date]:
    """Returns the dates of the note, its admission and its operation. The note's own date outranks its header's."""
    anchors = header_dates(document.text, times)
    if document.date:
        anchors[NOTE] = document.date
    return anchors


def _is_soon(value: str, note: date) -> bool:
    """Whether a day or month without a year comes round so soon after the note that last year's is no likelier."""
    return value.startswith("XXXX-") and (near_day(f"{value}-01"[:10], note, _SEASON_DAYS) or "") > note.isoformat()


def _may_share_year(text: str, reference: Time, time: Time) -> bool:
    """In "diagnosed in May 2020 and treated in August", the month may be of that year or of the note's."""
    month, earlier = time.value or "", reference.value or ""
    is_later_month = bool(re.fullmatch(r"XXXX-\d\d", month)) and "01" <= earlier[5:7] < month[5:]
    is_near = time.begin - reference.end <= 2 * _WORDS_REACH and earlier[:4] in reference.text
    return is_later_month and is_near and not _OF_LATE.search(text, reference.end, time.begin)


def _direction_by_status(text: str, time: Time, owners: list[Mention], note: date | None) -> int:
    """Returns the direction of a time that dates some mentions. A day that is close to the note needs none."""
    if note and (time.value or "").startswith("XXXX-") and near_day(time.value or "", note, _CERTAINLY_CLOSE_DAYS):
        return 0
    if time.kind == "DURATION" or any(mention.planned for mention in owners):
        return FUTURE
    if any(mention.history for mention in owners):
        return PAST
    if text.startswith(" if ", time.end) or (
        words_before(text, time, _TO_COME) and not words_before(text, time, _WAS_UNTIL)
    ):
        return FUTURE
    is_told = words_before(text, time, _PAST_TENSE) or _REPORTED.match(text, time.end)
    if note and _is_soon(time.value or "", note) and not is_told:
        return 0
    # An item of a plan may be done or to come: "- iron infusion Thursday".
    return 0 if (time.value or "").startswith("XXXX-W") and words_before(text, time, _TENSELESS_ITEM) else PAST


def _counts_from_operation(text: str, time: Time, procedures: set[int]) -> bool:
    """In "POD 2 s/p colectomy" it is the note that is on day 2, and not some event. `procedures` are their offsets."""
    if not _DAYS_AFTER_OPERATION.fullmatch(time.value or "") or words_before(text, time, _PREPOSITION):
        return False
    # "Two weeks after the operation he fell."
    if text.startswith((" after ", " following "), time.end) and time.text[-1].isalpha():
        return words_before(text, time, _IS_NOW)
    gap = _TO_OPERATION.match(text, time.end)
    return bool(gap and (gap["link"] or not procedures.isdisjoint(range(time.end, gap.end() + 1))))


def _dates_operation(text: str, time: Time, owners: list[Mention]) -> bool:
    is_done = any(is_surgery(mention) and not (mention.planned or mention.negated) for mention in owners)
    return is_done or words_before(text, time, _OPERATION_BEFORE)


class _Anchors:
    """What the times count from, at some place in a note."""

    def __init__(self, text: str, days: dict[str, date]) -> None:
        self.days, self._text = days, text
        self._reference: Time | None = None
        # One of long ago, which "POD 2" means only in the next sentences.
        self._old_operation: Time | None = None

    def resolve(self, time: Time, direction: int) -> str:
        """Returns a time's value, with what the anchors settle filled in."""
        value = time.value or ""
        origin = self._old_operation if value.startswith(OPERATION) else self._reference
        # "After the operation" means the last one, however far back it was named.
        is_named = value.startswith(OPERATION) and time.text.lower().endswith(("weeks", "months", "years"))
        if origin and (is_named or _is_within_reach(self._text, origin, time)):
            if value.startswith((OPERATION, REFERENCE)):
                return counted_from(origin.value, value) or value
            own = resolved(value, self.days, direction)
            return value if own[:4] != (origin.value or "")[:4] and _may_share_year(self._text, origin, time) else own
        return resolved(value, self.days, direction)

    def add(self, time: Time, owners: list[Mention], *, is_stated: bool) -> None:
        """Days count from the last date, from the last operation that the text dates, and from the first admission."""
        self._reference = None if header_label(self._text, time) else time
        if not is_stated or not (day := exact_date(time.value)):
            return
        if _dates_operation(self._text, time, owners):
            is_old = ((self.days.get(ADMISSION) or self.days.get(NOTE) or day) - day).days > CLOSE_DAYS
            self._old_operation = time if is_old else None
            if not is_old:
                self.days[OPERATION] = day
        elif words_before(self._text, time, _ADMISSION_BEFORE):
            self.days.setdefault(ADMISSION, day)


def _count_from_admission(document: Document, times: list[Time]) -> None:
    """The summary of a stay repeats the history as it was taken, so its "yesterday" is the day before the admission."""
    names = {section.name for section in document.sections}
    is_over = {"Hospital Course", "Discharge Instructions"} <= names
    if _HISTORY in names and (is_over or any(header_label(document.text, time) == DISCHARGE for time in times)):
        for time in times:
            if (time.value or "").startswith(NOTE) and is_in_section(document, time.begin, _HISTORY):
                time.value = ADMISSION + (time.value or "").removeprefix(NOTE)


def _count_from_dates(text: str, times: list[Time], owners: dict[int, list[Mention]]) -> None:
    """In "5 days before 5/28/96" the days are a date, and take over the mentions of the one that they count from."""
    for length, origin in pairwise(times):
        words = _TO_ORIGIN.fullmatch(text, length.end, origin.begin)
        if words and WHOLE_DAYS.fullmatch(length.value or "") and origin.kind == "DATE":
            own = owners.pop(origin.begin, [])
            value = counted_from(origin.value, f"{REFERENCE}{'+' if words['after'] else '-'}{length.value}")
            if value and not words_before(text, length, _BOUNDED):
                length.kind, length.value = "DATE", value
                owners.setdefault(length.begin, []).extend(own)


def _are_alternatives(text: str, first: Time, second: Time) -> bool:
    """Whether two dates are guesses at one, as in "2017 or 2018" and "sometime between 2010 and 2012"."""
    if not all(time.kind == "DATE" and time.value and time.value not in VAGUE for time in (first, second)):
        return False
    is_either = _OR.fullmatch(text, first.end, second.begin)
    return bool(is_either) or (is_range(text, first, second) and words_before(text, first, _SOMETIME))


def _join_alternatives(text: str, times: list[Time], later: Container[int]) -> None:
    """Makes each run of alternatives one time, with their range. `later` has the offsets of all but each first."""
    joined: list[Time] = []
    for time in times:
        if time.begin not in later:
            joined.append(time)
            continue
        first = joined[-1]
        values = f"{first.value}/{time.value}".split("/")
        values = sorted(values) if all(map(earliest_date, values)) else values
        first.end, first.text = time.end, text[first.begin : time.end]
        first.value = "/".join(dict.fromkeys((values[0], values[-1])))
    times[:] = joined


def anchor_times(
    document: Document,
    times: list[Time],
    owners: dict[int, list[Mention]],
    direction_of: Callable[[Time], int] = lambda _: 0,
) -> None:
    """Fills in the values of times, and joins alternatives such as "2017 or 2018", in place.

    Args:
        document: The note.
        times: Its times in text order, from `find_times`.
        owners: The mentions that a time dates, by the time's offset. Their status says whether it is past or to come.
        direction_of: Says that of any other time, as `PAST`, `FUTURE` or 0. Words such as "last" outrank both.
    """
    text = document.text
    anchors = _Anchors(text, note_anchors(document, times))
    note = anchors.days.get(NOTE)
    procedures = {mention.begin for mention in document.mentions if mention.group == "procedure"}
    birth = birth_of(text, times, note) if any((time.value or "").startswith(BIRTH) for time in times) else None
    _share_years(text, times)
    _count_from_admission(document, times)
    alternatives = {later.begin: time.begin for time, later in pairwise(times) if _are_alternatives(text, time, later)}
    for begin, earlier in reversed(alternatives.items()):
        owners.setdefault(earlier, []).extend(owners.pop(begin, ()))
    direction = 0
    for time in times:
        if not time.value or time.value in VAGUE:
            continue
        own = owners.get(time.begin, [])
        if own and all(mention.subject in (None, "", "patient") for mention in own):
            time.value = years_of_age(time.value, birth, note)
        if time.begin not in alternatives:
            direction = _stated_direction(text, time) or (
                _direction_by_status(text, time, own, note) if own else direction_of(time)
            )
        if direction == FUTURE and is_wait(text, time):
            time.kind, time.value = "DATE", f"{NOTE}+{time.value}"
        if note and (words_before(text, time, _LAST_OR_NEXT) or _LAST_OR_NEXT.match(time.text[:5])):
            time.value = last_or_next(time.value, note, direction)
        if _counts_from_operation(text, time, procedures):
            time.value = time.value.replace(f"{OPERATION}+", f"{NOTE}-")
            if day := exact_date(resolved(time.value, anchors.days, PAST)):
                anchors.days[OPERATION] = day
        is_stated = not time.value.startswith((OPERATION, REFERENCE))
        time.value = anchors.resolve(time, direction)
        if time.kind == "DATE" or (time.kind == "TIME" and exact_date(time.value)):
            anchors.add(time, own, is_stated=is_stated)
    # A history is often told before the day of admission is.
    for time in times:
        if time.value and time.value.startswith(ADMISSION) and "+" not in time.value:
            time.value = resolved(time.value, anchors.days, PAST)
    _count_from_dates(text, times, owners)
    _join_alternatives(text, times, alternatives)
