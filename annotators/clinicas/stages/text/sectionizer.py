"""Finds a note's sections from their headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from clinicas.config.settings import RESOURCES
from clinicas.document.characters import BLANKS
from clinicas.text_files import read_rules

UNTITLED = "SIMPLE_SEGMENT"
_WORDS = r"[A-Za-z][A-Za-z/&()'’ \t\xa0,-]{0,58}+"
_CANDIDATE = re.compile(
    # At the start of a line, perhaps in Markdown; or after a sentence, as in one-line exports.
    rf"(?:\A|(?<=[\r\n\f]))[ \t\xa0\ufeff#*_]*+(?P<title>{_WORDS})[*_]*+"
    r"(?:(?P<colon>:)[*_]*+|[ \t]*+(?=[\r\n]|\Z))"
    r"|(?:(?<=[.!?,] )|(?<=  )|(?<=\.,))(?P<inline>[A-Z][A-Za-z/& -]{1,58}+):"
)
_SPACE = re.compile(rf"[{BLANKS}]*")
_AFTER_BLANK_LINE = re.compile(r"(?:\n[ \t\r]*\n|\r[ \t]*\r|\f)\Z")
# "P: 72" is a pulse and "PE: ruled out" an embolism.
_VALUE = re.compile(r"[ \t]*(?:\d+(?![\d.)/-]| ?(?:y|day|week|month))|(?:yes|no|ruled out)[ \t.]*(?:[\r\n]|\Z))", re.I)
_MAX_ABBREVIATION = 2
_LINE_END = re.compile(r"[\r\n]")
# No wrapped line is longer, and looking no further back keeps time linear.
_MAX_LINE = 2000


@dataclass(slots=True)
class FoundSection:
    # Where the heading starts. It is `begin` when the heading is part of the body, or there is none.
    start: int
    begin: int
    end: int
    name: str = UNTITLED
    role: str = "-"


@cache
def _rules() -> tuple[list[tuple[re.Pattern[str], str, str]], re.Pattern[str]]:
    rules = [
        (re.compile(pattern, re.IGNORECASE), name, role)
        for name, role, pattern in read_rules(RESOURCES / "rules/sections.tsv")
    ]
    return [rule for rule in rules if rule[2] != "subheading"], next(r[0] for r in rules if r[2] == "subheading")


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


def _section_starts(text: str) -> Iterator[FoundSection]:
    headings, subheading = _rules()
    current, is_capitals = FoundSection(0, 0, 0), False
    for match in _CANDIDATE.finditer(text):
        title = " ".join((match["title"] or match["inline"]).split())
        has_colon = bool(match["colon"] or match["inline"])
        is_short = len(title) <= _MAX_ABBREVIATION
        if (is_short and _VALUE.match(text, match.end())) or not (has_colon or (title[0].isupper() and not is_short)):
            continue
        if match["inline"] and not title.isupper() and not _is_on_line_of(current, text, match.start()):
            continue
        is_subheading = subheading.fullmatch(title)
        if is_subheading and current.role == "systems":
            continue
        known = next(((name, role) for pattern, name, role in headings if pattern.fullmatch(title)), None)
        if known:
            space = _SPACE.match(text, match.end())
            current = FoundSection(match.start(), space.end() if space else match.end(), len(text), *known)
            is_capitals = title.isupper()
            yield current
        elif current.name != UNTITLED and not is_subheading and _looks_like_heading(text, match, is_capitals):
            # It may be a finding, so it ends the section before it but stays in the text.
            current = FoundSection(match.start(), match.start(), len(text))
            yield current


def _is_on_line_of(section: FoundSection, text: str, offset: int) -> bool:
    """Within a line, a label in lower case is a heading only where the last heading is on that line too."""
    return section.name != UNTITLED and not _LINE_END.search(text, max(section.start, offset - _MAX_LINE), offset)


def _looks_like_heading(text: str, match: re.Match[str], after_capitals: bool) -> bool:
    """An unknown label counts if it opens a paragraph and is written like the heading before it."""
    title = match["title"]
    if not (match["colon"] and title[0].isupper()) or (after_capitals and not title.isupper()):
        return False
    return bool(_AFTER_BLANK_LINE.search(text[max(0, match.start() - 16) : match.start()]))
