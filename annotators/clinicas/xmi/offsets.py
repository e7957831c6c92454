"""Converts between Python's code-point offsets and UIMA's UTF-16 offsets."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import gt

_WIDE = re.compile("[\U00010000-\U0010ffff]")


class Offsets:
    """The offsets of one text."""

    def __init__(self, text: str) -> None:
        # Where each character that takes two UTF-16 units starts, counted both ways.
        self._wide = [] if text.isascii() else [match.start() for match in _WIDE.finditer(text)]
        self._wide_units = [start + count for count, start in enumerate(self._wide)]
        self._n_units = len(text) + len(self._wide)
        # Offsets inside such a character that are to be read as its end.
        self.halves: set[int] = set()

    @property
    def has_wide(self) -> bool:
        """Whether any character takes two UTF-16 units, without which both kinds of offset are the same."""
        return bool(self._wide)

    def to_utf16(self, offsets: Sequence[int]) -> Sequence[int]:
        """Returns code-point offsets as UTF-16 offsets."""
        return [offset + bisect_left(self._wide, offset) for offset in offsets] if self._wide else offsets

    def span_from_utf16(self, begin: int, end: int) -> tuple[int, int]:
        """Returns a span in code points. Raises ValueError, with the reason, if the text has no such span."""
        if not 0 <= begin <= end <= self._n_units:
            raise ValueError(f"offsets {begin}-{end} are not a span of the text, whose length is {self._n_units}")
        return (self._from_utf16(begin), self._from_utf16(end)) if self._wide else (begin, end)

    def spans_from_utf16(self, begins: list[int], ends: list[int]) -> tuple[list[int], list[int]]:
        """Converts many spans at once. Raises ValueError if one is not a span of the text."""
        if begins and (min(begins) < 0 or max(ends) > self._n_units or any(map(gt, begins, ends))):
            raise ValueError("the offsets are not all spans of the text")
        if not self._wide:
            return begins, ends
        return list(map(self._from_utf16, begins)), list(map(self._from_utf16, ends))

    def _from_utf16(self, offset: int) -> int:
        n_before = bisect_left(self._wide_units, offset)
        if n_before and self._wide_units[n_before - 1] == offset - 1:
            if offset in self.halves:
                return offset + 1 - n_before
            raise ValueError(f"offset {offset} splits a character; XMI offsets count UTF-16 units")
        return offset - n_before
