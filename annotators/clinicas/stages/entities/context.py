"""The note around a mention, as linking reads it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

# How many characters on each side of a mention are its context.
_BEFORE, _AFTER = 160, 60
_OPENING = 150
_MAX_LONG_FORMS = 40
WORD = re.compile(r"[^\W_]+")
_WORD_OR_MARK = re.compile(r"[a-z]+|[^\sa-z-]")


class Note:
    """A note's text, whose words are listed only if a link needs them."""

    def __init__(self, text: str) -> None:
        self.text = text

    @property
    def opening(self) -> str:
        """Its first characters, which hold a report's title."""
        return self.text[:_OPENING]

    @cached_property
    def words(self) -> frozenset[str]:
        """All its words, in lower case."""
        return frozenset(WORD.findall(self.text.lower()))

    @cached_property
    def _initials(self) -> tuple[str, list[str]]:
        """Its words and marks in order, and their initials. A mark or a short word has none, and so ends a phrase."""
        parts = [part for part in _WORD_OR_MARK.findall(self.text.lower()) if part != "of"]
        return "".join(part[0] if len(part) > 2 else " " for part in parts), parts

    def long_forms(self, acronym: str) -> Iterator[str]:
        """Yields the first of its phrases whose initials are these letters."""
        initials, parts = self._initials
        for match in islice(re.finditer(acronym.lower(), initials), _MAX_LONG_FORMS):
            yield " ".join(parts[match.start() : match.end()])


class Context(NamedTuple):
    """Where a mention stands in its note."""

    note: Note
    begin: int
    end: int

    @property
    def before(self) -> str:
        """The text just before the mention."""
        return self.note.text[max(0, self.begin - _BEFORE) : self.begin]

    @property
    def results_before(self) -> str:
        """Enough of that text to reach the heading of a long list of results."""
        return self.note.text[max(0, self.begin - 2 * _BEFORE) : self.begin]

    @property
    def after(self) -> str:
        """The text just after it."""
        return self.note.text[self.end : self.end + _AFTER]
