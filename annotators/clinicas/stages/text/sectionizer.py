"""Finds a note's sections from their headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from heapq import merge
from typing import NamedTuple

from clinicas.config.settings import RESOURCES
from clinicas.document.characters import BLANKS
from clinicas.text_files import read_rules

UNTITLED = "SIMPLE_SEGMENT"
_TITLE = r"(?:\d\d ?h(?:ou)?r? )?[A-Za-z][A-Za-z/&()'’ \t\xa0,]{0,70}+(?:-(?=[A-Za-z]{2})[A-Za-z/&() ]{0,40}+)?"
# A title at the start of a line, perhaps in Markdown or between rules, and what ends it.
_LINE_TITLE = re.compile(
    rf"(?<![^\r\n\f])(?P<marks>[ \t\xa0\ufeff#*_=]*+)(?P<title>{_TITLE})[*_=]*+"
    r"(?:(?P<colon>:)[*_]*+|[ \t]*+(?=[\r\n]|\Z)|(?P<dash>[-–—]{1,2}(?=[ \t]))|(?P<stop>\.(?= +\w)))?"
)
_COLON = re.compile(r":(?<=[A-Za-z]:)")
# These are headings within a line even without a colon, in a note that lost its line breaks.
_RUN_IN_TITLES = (
    "Past Medical History|Past Surgical History|Family History|Social History|Current Medications|Home Medications|"
    "Medications|Meds|Allergies|Physical Examination|Physical Exam|Review of Systems"
)
_RUN_IN = re.compile(
    rf"(?P<title>{_RUN_IN_TITLES}|{_RUN_IN_TITLES.upper()}|ASSESSMENT|PLAN|All(?= ?- )|FHx?(?= ?- )|SHx?(?= ?- ))"
    r"(?: ?-(?= )|(?= (?!Review|Reconcil|Verif|Updat|Confirm|Unchanged|Prior)[A-Z][a-z]))"
)
# What stands before such a title within a line: a word or a sentence's end, but no bullet or item's number.
_BEFORE_RUN_IN = re.compile(r"(?:\w|[^\d\s][.;)]|[\w ]\d\d\.) {1,2}\Z")
_WORDS_BEFORE = re.compile(r"[A-Za-z/& -]{1,60}+")
# A title can start at a capital after a space, or at one that is glued to the word before, as in "nonePLAN:".
_TITLE_START = re.compile(r"(?<![A-Za-z/&-])[A-Z]|(?<=[a-z]{2})[A-Z]")
_AFTER_SENTENCE = re.compile(r"(?:[.!?,;] |  |\t|\.,|[A-Za-z\d)][.!?])\Z")
_REMARK = re.compile(r" \([^()]*\)$")
_SPACE = re.compile(rf"[{BLANKS}]*")
_AFTER_BLANK_LINE = re.compile(r"(?:\n[ \t\r]*\n|\r[ \t]*\r|\f)\Z")
_AFTER_STOP = re.compile(r"(?:\.\s*[\r\n]|\n[ \t\r]*\n)\Z")
_AFTER_OPEN_LINE = re.compile(r"(?i)(?:,|\b(?:a|an|the|her|his|and|or|of|with|w/|no|per|home|on|any|has))\s+\Z")
# "P: 72" is a pulse and "PE: ruled out" an embolism.
_VALUE = re.compile(r"[ \t]*(?:\d+(?![\d.)/-]| ?(?:y|day|week|month))|(?:yes|no|ruled out)[ \t.]*(?:[\r\n]|\Z))", re.I)
# These are headings even with nothing but a space after them, unless a sentence goes on.
_SHORTHAND = re.compile(
    r"(?i:pmhx?|pshx?|[fsd]hx|hp[ic]|ros|meds|allergies|a/p|imp|o/e|hopc|(?-i:[FS]H|PC|Bg))(?=[ \t]++"
    r"(?!(?i:is|are|was|were|of|and|as|to|for|that|sig\w*|notable|includ\w+|s/f|reviewed|reconciled|given|"
    r"per|have)\b)\w)"
)
# A line that opens with one of these is no longer part of a history, even if they are only its first words.
_OPENING = re.compile(
    r"(?i)(?:plan|assessment|disposition|labs|bloods|obs|vitals|(?:on |physical )?exam(?:ination)?)(?= \w)"
)
_STATUS_ROLES = ("family", "history", "allergies", "stopped", "past_drugs")
_BEFORE_GAP = re.compile(r"[A-Z][A-Za-z/&]{3,}(?: [A-Za-z/&]+){0,4}(?=  |\t)")
_COLUMN_NAMES = ("diagnosis", "procedure", "medication", "problems", "results", "data")
# "Seasonal allergies: loratadine" and "# ALL: dasatinib" head a problem's plan.
_PROBLEM_BEFORE = re.compile(r"(?i)\b(?:seasonal|environmental|cell|b|t|ph\+?|relapsed|no|no known|at)[ -]\Z")
_PLANS = ("plan", "assessment")
# These carry a list of allergies on past a blank line.
_ALLERGY_ENTRY = re.compile(
    r"(?i)(?:name|allergen|substance|agent|drug|reactions?|severity|type)\b|[^:]{1,40}: *(?:\w+ )?(?:rash|hives|itch|"
    r"urticaria|anaphyla|angioedema|swelling|wheez|nausea|vomit|cough|myalgia|gi upset|diarrh|unknown|confusion)"
)
_MAX_ABBREVIATION = 2
_LINE_END = re.compile(r"[\r\n]")
# No wrapped line is longer, and looking no further back keeps time linear.
_MAX_LINE = 2000


@dataclass(slots=True)
class FoundSection:
    """A section, with its body from `begin` to `end`. Its role says what it implies for the mentions in it."""

    # Where the heading starts. It is `begin` when the heading is part of the body, or there is none.
    start: int
    begin: int
    end: int
    name: str = UNTITLED
    role: str = "-"


class _Label(NamedTuple):
    """Words that may be a heading."""

    start: int
    end: int
    title: str
    # What ends it: `colon`, `dash`, `stop`, `space`, `line` or `run-in`. An `opening` is only a sentence's first words.
    ending: str
    is_inline: bool = False


@cache
def _rules() -> list[tuple[re.Pattern[str], str, str]]:
    rows = read_rules(RESOURCES / "rules/sections.tsv")
    return [(re.compile(pattern, re.IGNORECASE), name, role) for name, role, pattern in rows]


@cache
def _any_heading() -> re.Pattern[str]:
    return re.compile("|".join(pattern.pattern for pattern, _, role in _rules() if role != "subheading"), re.IGNORECASE)


@lru_cache(maxsize=5000)
def _heading(title: str) -> tuple[str, str] | None:
    """Returns the name and role of the section that a title opens."""
    title = _REMARK.sub("", title)
    if not _any_heading().fullmatch(title):
        return None
    return next((name, role) for pattern, name, role in _rules() if pattern.fullmatch(title))


def _is_subheading(title: str) -> bool:
    return any(pattern.fullmatch(title) for pattern, _, role in _rules() if role == "subheading")


def find_sections(text: str) -> list[FoundSection]:
    """Returns sections that, with their headings, cover the text. A body may be empty."""
    sections = [FoundSection(0, 0, len(text))]
    for section in _section_starts(text):
        sections[-1].end = section.start
        sections[-1].begin = min(sections[-1].begin, section.start)
        sections.append(section)
    if len(sections) > 1 and _SPACE.fullmatch(text, 0, sections[0].end):
        del sections[0]
    return sections


def _line_labels(text: str) -> Iterator[_Label]:
    for match in _LINE_TITLE.finditer(text):
        title = " ".join(match["title"].split())
        is_alone = match.end() == len(text) or text[match.end()] in "\r\n"
        ending = match.lastgroup if match.lastgroup != "title" else "line" if is_alone else None
        if ending and _heading(title):
            yield _Label(match.start(), match.end(), title, ending)
        elif shorthand := _SHORTHAND.match(text, match.start("title")) or _known_title_before_gap(text, match):
            yield _Label(match.start(), shorthand.end(), shorthand[0], "space")
        elif ending != "colon" and (opening := _OPENING.match(text, match.start("title"))):
            yield _Label(match.start(), opening.end(), opening[0], "opening")
        elif ending == "colon":
            yield _Label(match.start(), match.end(), title, ending)


def _known_title_before_gap(text: str, line: re.Match[str]) -> re.Match[str] | None:
    """Finds the heading of a table's row, which a tab or a run of spaces divides from its body."""
    match = _BEFORE_GAP.match(text, line.start("title"), line.end("title"))
    return match if match and _heading(match[0]) and match[0].lower() not in _COLUMN_NAMES else None


def _inline_labels(text: str) -> Iterator[_Label]:
    """Yields the known titles that stand before a colon, the longest at each, for notes that lost their line breaks."""
    for colon in _COLON.finditer(text):
        backwards = _WORDS_BEFORE.match(text[max(0, colon.start() - 60) : colon.start()][::-1])
        assert backwards
        for start in _TITLE_START.finditer(text, colon.start() - backwards.end(), colon.start()):
            if _heading(title := text[start.start() : colon.start()]):
                yield _Label(start.start(), colon.end(), title, "colon", is_inline=True)
                break


def _run_in_labels(text: str) -> Iterator[_Label]:
    """Yields the commonest titles where a dash, or only a capital, starts their body on the same line."""
    for match in _RUN_IN.finditer(text):
        is_first = not text[match.start() - 1 : match.start()].strip("\r\n")
        if is_first or _BEFORE_RUN_IN.search(text, max(0, match.start() - 6), match.start()):
            yield _Label(match.start(), match.end(), match["title"], "run-in", is_inline=not is_first)


def _section_starts(text: str) -> Iterator[FoundSection]:
    current, is_capitals, done = FoundSection(0, 0, 0), False, 0
    labels = _line_labels(text), _inline_labels(text), _run_in_labels(text)
    for label in merge(*labels, key=lambda label: label.start):
        if label.start < done:
            continue
        known = _heading(label.title) if label.ending != "opening" else None
        if known and _opens_section(text, label, known[1], current):
            space = _SPACE.match(text, label.end)
            current = FoundSection(label.start, space.end() if space else label.end, len(text), *known)
            is_capitals, done = label.title.isupper(), label.end
            yield current
        elif not known and _ends_section(text, label, current, is_capitals):
            # It may be a finding, so it ends the section before it but stays in the text.
            current = FoundSection(label.start, label.start, len(text))
            yield current


def _opens_section(text: str, label: _Label, role: str, current: FoundSection) -> bool:
    """Whether a known title is a heading in this place."""
    title, before = label.title, text[max(0, label.start - 16) : label.start]
    is_short = len(title) <= _MAX_ABBREVIATION
    if is_short and _VALUE.match(text, label.end):
        return False
    if current.role == "systems" and _is_subheading(title):
        return False
    if role == "allergies" and _names_a_problem(text, label, current):
        return False
    if label.is_inline:
        return _is_inline_heading(text, label, role, current)
    match label.ending:
        case "line":
            return (title[0].isupper() or bool(_AFTER_STOP.search(before))) and (
                not is_short or title in ("PC", "FH", "SH", "Ix", "VS")
            )
        case "colon":
            return True
        case "stop":
            return title[0].isupper() and not is_short and _starts_paragraph(label, before)
    is_letter_alone = len(title) == 1 and text[label.end - 2] == " "
    return not is_letter_alone and not _AFTER_OPEN_LINE.search(before)


def _starts_paragraph(label: _Label, before: str) -> bool:
    return not label.start or bool(_AFTER_BLANK_LINE.search(before))


def _names_a_problem(text: str, label: _Label, current: FoundSection) -> bool:
    """Tells hay fever and the leukemia "ALL" from the heading."""
    is_numbered = "#" in text[label.start : label.end] and label.ending != "line"
    if label.ending == "run-in" and label.title == "All":
        return current.name != "Medications" and current.role not in _STATUS_ROLES
    if label.title.lower() == "all":
        is_heading = label.ending == "colon" and not is_numbered and current.role not in _PLANS
        return not is_heading or bool(_PROBLEM_BEFORE.search(text, max(0, label.start - 16), label.start))
    if label.ending == "run-in" and current.role in _PLANS:
        return True
    if label.is_inline:
        return bool(_PROBLEM_BEFORE.search(text, max(0, label.start - 16), label.start))
    return current.role in _PLANS and (is_numbered or label.ending in ("dash", "space"))


def _is_inline_heading(text: str, label: _Label, role: str, current: FoundSection) -> bool:
    before = text[max(0, label.start - 4) : label.start]
    line_start = max(current.start, label.start - _MAX_LINE)
    follows_heading = current.name != UNTITLED and not _LINE_END.search(text, line_start, label.start)
    if _AFTER_SENTENCE.search(before) or before[-1:].islower():
        changes_status = not {role, current.role}.isdisjoint(_STATUS_ROLES)
        return len(label.title) > 1 and (label.title.isupper() or follows_heading or changes_status)
    if len(label.title) <= _MAX_ABBREVIATION or not before.endswith(" ") or label.start <= current.begin:
        return False
    # Within a sentence, the title must stand out from the word before it.
    return (label.title.isupper() and before[-2:-1].islower()) or (follows_heading and not before[:-1].endswith(":"))


def _ends_section(text: str, label: _Label, current: FoundSection, after_capitals: bool) -> bool:
    """Whether an unknown label ends a section: it opens a paragraph, and is written like the heading before it."""
    if label.ending == "opening":
        continues_line = _AFTER_OPEN_LINE.search(text, max(0, label.start - 16), label.start)
        return current.role in _STATUS_ROLES and not continues_line
    if current.name == UNTITLED or label.ending != "colon" or not label.title[0].isupper():
        return False
    if current.role == "allergies" and _ALLERGY_ENTRY.match(text, label.end - len(label.title) - 1):
        return False
    if not _starts_paragraph(label, text[max(0, label.start - 16) : label.start]):
        return False
    return not _is_subheading(label.title) and (label.title.isupper() or not after_capitals)
