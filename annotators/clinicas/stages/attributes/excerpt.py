"""A piece of a note in the form that the patterns of this package read."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from sys import maxsize
from typing import Any

from clinicas.document.annotations import Attribute

# The VA prints an order's status at the end of its first line, in the middle of its directions.
_BLANKS = re.compile(r"\s(?:\s++(?:(?:active|pending|hold)(?: \(s\))?+[ \t]*+\n\s{4,}+)?|active[ \t]*+\n\s++)")
# Each stands for one character, so offsets are kept. "İ" alone would become two in lower case.
_LOOK_ALIKES = str.maketrans(
    {"İ": "i", "µ": "u", "μ": "u", "º": "°", "˚": "°", "×": "x", "’": "'", "⁄": "/", "²": "2"}
    | dict.fromkeys("‐‑‒–−", "-")
)


class Pattern:
    """A regular expression for an excerpt's text, in which a space matches any blank, including a line break.

    It is compiled when it is first used, since compiling all of them would slow every start.
    """

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(self._source.replace(" ", r"\s"), re.ASCII)

    def match(self, text: str, start: int = 0, stop: int = maxsize) -> re.Match[str] | None:
        """Returns the match at `start`, or None."""
        return self._regex.match(text, start, stop)

    def fullmatch(self, text: str, start: int = 0, stop: int = maxsize) -> re.Match[str] | None:
        """Returns the match of all of `text[start:stop]`, or None."""
        return self._regex.fullmatch(text, start, stop)

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        """Returns the first match from `start` on, or None."""
        return self._regex.search(text, start)

    def finditer(self, text: str, start: int = 0) -> Iterator[re.Match[str]]:
        """Yields each match from `start` on."""
        return self._regex.finditer(text, start)

    def findall(self, text: str) -> list[Any]:
        """Returns every match's text or groups, as `re.findall` does."""
        return self._regex.findall(text)


class Excerpt:
    """`text` is `note[begin:end]` in lower case, with look-alike signs unified and each run of blanks cut to one.

    A table's "|" is a blank.
    """

    def __init__(self, note: str, begin: int, end: int) -> None:
        self._note = note
        self._begin = begin = max(0, begin)
        self._offsets: list[int] | None = None
        text = note[begin:end]
        if not text.isascii():
            text = re.sub(r"[^\S\r\n]", " ", text.translate(_LOOK_ALIKES))
        self.text = text.lower().replace("\r", "\n").replace("|", "\t")
        if _BLANKS.search(self.text):
            self._shorten_blanks()

    def _shorten_blanks(self) -> None:
        offsets: list[int] = []
        done = 0
        for run in _BLANKS.finditer(self.text):
            offsets += range(done, run.start() + 1)
            done = run.end()
        self._offsets = [*offsets, *range(done, len(self.text) + 1)]
        self.text = _BLANKS.sub(lambda run: "\n" if "\n" in run[0] else "\t", self.text)

    def offset(self, index: int) -> int:
        """Returns the place in the note of an index into `text`."""
        return self._begin + (self._offsets[index] if self._offsets else index)

    def index(self, offset: int) -> int:
        """Returns the index into `text` of a place in the note."""
        return bisect_left(self._offsets, offset - self._begin) if self._offsets else offset - self._begin

    def written(self, start: int, stop: int) -> str:
        """Returns `text[start:stop]` as the note has it."""
        return self._note[self.offset(start) : self.offset(stop)]

    def attribute(self, span: tuple[int, int], kind: str, value: str, unit: str | None = None) -> Attribute:
        """Returns an attribute for a span of `text`, with the note's own offsets and words."""
        begin, end = map(self.offset, span)
        return Attribute(begin, end, self._note[begin:end], kind, value, unit)
