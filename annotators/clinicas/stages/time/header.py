"""Reads the dates that a note's header gives."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from clinicas.document import Document
from clinicas.document.annotations import Time
from clinicas.stages.time.values import ADMISSION, DISCHARGE, NOTE, OPERATION, exact_date

_HEADER_LENGTH, _LABEL_LENGTH = 1500, 50
_LABELS = {
    NOTE: "service|clinic|visit|encounter|note|consult(?:ation)?|exam(?:ination)?|report|study|evaluation",
    OPERATION: "surgery|operation|procedure",
    ADMISSION: "admission|admit",
    DISCHARGE: "discharge",
}
_OF_A_STAY = ("Hospital Course", "Discharge Instructions", "Discharge Condition")
_LABEL = re.compile(
    r"(?:\A|[\r\n\t|;]|  |[.\]] )[ *#]*(?:"
    + "|".join(f"(?P<{name}>date of (?:{words})|(?:{words}) date)" for name, words in _LABELS.items())
    + r"|date(?:/time| seen)?|dos)[ *]*[:=-][\s*\[]*\Z|\[meta [^\]]*start_date=\"\Z"
    # Or the date follows the note's title.
    r"|\A[\w /&-]*(?-i: Note| NOTE)[ \t:,-]+\Z",
    re.IGNORECASE,
)


def header_label(text: str, time: Time) -> str | None:
    """Returns the anchor whose date this is by its label in the header. None if it has no label."""
    is_early = time.begin < _HEADER_LENGTH and time.kind == "DATE"
    label = _LABEL.search(text, max(0, time.begin - _LABEL_LENGTH), time.begin) if is_early else None
    return (label.lastgroup or NOTE) if label else None


def is_in_section(document: Document, offset: int, *names: str) -> bool:
    """Whether an offset lies in the body of a section with one of these names."""
    section = document.section_at(offset)
    return section is not None and section.name in names


def tells_of_stay(document: Document, times: list[Time]) -> bool:
    """Whether a note sums up a stay in hospital, so that its present tense may be that of any day of it."""
    if any(section.name in _OF_A_STAY for section in document.sections):
        return True
    return any(header_label(document.text, time) == DISCHARGE for time in times)


def header_dates(text: str, times: Iterable[Time]) -> dict[str, date]:
    """Returns the date of each anchor that the header gives one date for."""
    found: dict[str, set[date | None]] = defaultdict(set)
    for time in times:
        if label := header_label(text, time):
            found[label].add(exact_date(time.value))
    # A discharge summary is dated by the discharge.
    found[NOTE] = found[NOTE] or found[DISCHARGE]
    return {name: day for name, days in found.items() if len(days) == 1 and (day := next(iter(days)))}
