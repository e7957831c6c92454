"""Turns lengths of time into dates: "cough for 3 days", and "six weeks after the mastectomy"."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

from clinicas.document import Document
from clinicas.document.annotations import Event, Mention, Time
from clinicas.stages.coreference.things import BARE_OPERATIONS, is_surgery
from clinicas.stages.time.date_layout import DateLayout
from clinicas.stages.time.events import OVERLAP, UNTIL_NOW, tense
from clinicas.stages.time.header import is_in_section
from clinicas.stages.time.parse import Parse
from clinicas.stages.time.values import ADMISSION, NOTE, REFERENCE, START, WHOLE_DAYS
from clinicas.terminology.groups import PROBLEMS

_UP_TO_NOW = re.compile(r"(?i)(?:the )?(?:past|last) ")
_LASTED = re.compile(r"(?i)\b(?:for|x) (?:about |approximately |~)?\Z")
_HISTORY_OF = re.compile(r"(?i)(?: history| hx)? of | h/o ")
_IN_SPELLS = re.compile(
    r"(?i)\b(?:last(?:s|ed|ing)|each|at a time|after|before|from|then|when(?:ever)?|if|until|episodes?|times)\b"
)
_COMPLAINTS = ("Chief Complaint", "History of Present Illness")
_HISTORIES = ("Past Medical History", "Past Surgical History")
_COUNTED = re.compile(
    r"(?i) (?:(?P<after>after|following)|before|prior to) (?P<start>starting |beginning )?(?:(?:the|his|her|an?) )?"
)
_PRESENTED = re.compile(r"(?i)\b(?:presented|presents|presenting|admitted|p/w)\b[^.;]*\Z")
_SINCE = re.compile(
    r"(?i)\b(?:ever )?since (?:the|his|her|that) (?:(?:left|right|recent) )?(?P<bare>surgery|operation)?"
)
_UNDER_WAY = re.compile(r"(?i)improv|better|wors|unchanged|stable|increas|decreas|resolv|\bbut\b")
_CLAUSE_END = re.compile(r"[.;:]\s|\n(?![a-z])")
_DAY_OF_COURSE = re.compile(rf"{START}(?:\+P\d+D)?")
_OTHER_DAY = re.compile(r"(?i)\b(?:on|by|until|through|after|from|cycle \d+,?|c\d+) \Z")
_REACH, _CLAUSE = 20, 100


def onset(parse: Parse, mention: Mention, length: Time, *, is_stay: bool) -> str | None:
    """Returns when a problem began, if it has lasted until now or, in the summary of a stay, until the admission."""
    document, text = parse.document, parse.document.text
    is_current = not (mention.negated or mention.resolved or mention.conditional or mention.planned)
    if mention.group not in PROBLEMS or not is_current or not WHOLE_DAYS.fullmatch(length.value or ""):
        return None
    if (head := parse.tokens.head_in(length)) is None:
        return None
    sentence = parse.sentences[parse.sentence_of(head)]
    begin = max(parse.tokens.begins[sentence.start], length.begin - _CLAUSE)
    if _IN_SPELLS.search(text, begin, min(parse.tokens.ends[sentence.stop - 1], length.end + _CLAUSE)):
        return None
    if length.end <= mention.begin and _HISTORY_OF.match(text, length.end):
        is_whole = " now " not in text[length.end : mention.begin]
    else:
        is_whole = length.text[0] in "x×" or bool(_LASTED.search(text, max(0, length.begin - _REACH), length.begin))
    if is_stay:
        return f"{ADMISSION}-{length.value}" if is_whole and _PRESENTED.search(text, begin, length.begin) else None
    when = tense(parse, head)
    is_complaint = is_in_section(document, length.begin, *_COMPLAINTS)
    is_until_now = _UP_TO_NOW.match(length.text) or when in (OVERLAP, UNTIL_NOW) or (when is None and is_complaint)
    return f"{NOTE}-{length.value}" if is_whole and is_until_now else None


def course_start(parse: Parse, drug: Mention, day: Time) -> str | None:
    """Returns when a drug was started, counted from the note, if the note is on a given day of its course."""
    text, head = parse.document.text, parse.tokens.head_in(day)
    if drug.group != "drug" or drug.planned or head is None or not _DAY_OF_COURSE.fullmatch(day.value or ""):
        return None
    end = max([drug.end, *(part.end for part in drug.attributes if part.end <= day.begin)])
    is_beside = text[day.end : drug.begin] == " of " or text[end : day.begin] in (" ", ", ", " (")
    is_today = tense(parse, head) in (None, OVERLAP) and not _OTHER_DAY.search(
        text, max(0, day.begin - _REACH), day.begin
    )
    return (day.value or "").replace(START, NOTE).replace("+", "-") if is_beside and is_today else None


def since_procedures(text: str, layout: DateLayout) -> Iterator[tuple[Mention, Mention | None, int]]:
    """Yields each problem that has lasted since a procedure, that procedure, and the offset of the words.

    The procedure is None for a bare "the surgery".
    """
    for words in _SINCE.finditer(text):
        named = [m for m in layout.between(words.end(), words.end() + 1) if m.group == "procedure"]
        start = max(0, words.start() - _CLAUSE)
        begin = max((end.end() for end in _CLAUSE_END.finditer(text, start, words.start())), default=start)
        end = words.start()
        if not text[begin:end].strip():
            stop = _CLAUSE_END.search(text, words.end(), words.end() + _CLAUSE)
            begin, end = words.end(), stop.start() if stop else words.end() + _CLAUSE
        if (words["bare"] or named) and not _UNDER_WAY.search(text, begin, end):
            for mention in layout.between(begin, end):
                if mention.group in PROBLEMS and mention.status in ("current", "past"):
                    yield mention, None if words["bare"] else named[0], words.start()


class Operations:
    """The operations that a note names or dates, for finding what "the surgery" means."""

    def __init__(self, document: Document) -> None:
        self._document = document
        done = (m for m in document.mentions if m.status in ("current", "past") and is_surgery(m))
        self._named = [m for m in done if m.text.lower() not in BARE_OPERATIONS or m.attribute("date")]
        self._told = [m for m in self._named if not is_in_section(document, m.begin, *_HISTORIES)]

    def last_before(self, offset: int) -> Mention | None:
        """Returns the last one before an offset. One in a past history counts only within that section."""
        named, told = (_last_before(mentions, offset) for mentions in (self._named, self._told))
        section_at = self._document.section_at
        return named if named and section_at(named.begin) is section_at(offset) else told


def _last_before(mentions: list[Mention], offset: int) -> Mention | None:
    count = bisect_right(mentions, offset, key=attrgetter("end"))
    return mentions[count - 1] if count else None


def shifts(parse: Parse) -> Iterator[tuple[Event, Mention, str]]:
    """Yields each event that is told as some time before or after a mention, that mention, and the shift from it."""
    document = parse.document
    starting_at = {mention.begin: mention for mention in document.mentions if mention.group != "anatomy"}
    for link in document.time_links:
        event, length = link.first, link.second
        if not (isinstance(event, Event) and isinstance(length, Time) and WHOLE_DAYS.fullmatch(length.value or "")):
            continue
        words = _COUNTED.match(document.text, length.end)
        # "Within a week after" is no shift, and an undated drug or illness has no one day to count from.
        is_bounded = document.text.endswith(("for ", "within ", "than ", "least ", "up to "), 0, length.begin)
        origin = starting_at.get(words.end()) if words and not is_bounded else None
        if words and origin and (words["start"] or origin.group == "procedure" or origin.attribute("date")):
            yield event, origin, f"{REFERENCE}{'+' if words['after'] else '-'}{length.value}"
