"""Finds the rubbish that OCR leaves in a scanned report, which says nothing and so need not be accounted for."""

import re
from functools import cache

from clinicas.config.settings import RESOURCES

_LETTERS = re.compile(r"[a-z]+")
_ENDING = re.compile(r"(?:e?s|e?d|ing|ly)\Z")
# The word list starts at four letters. These are the shorter words that could change what a clause says.
_MIN_LENGTH = 4
_SHORT_WORDS = frozenset("no not nor non nil neg or but yet if may vs old new few cm mm fat pin itc ct".split())
# A typed report has a few rare words and names too, and they may matter.
_MIN_MISREADINGS = 6


@cache
def _spelt_right() -> frozenset[str]:
    return frozenset((RESOURCES / "clinical/words.txt").read_text(encoding="utf-8").split())


def _is_word(letters: str) -> bool:
    stem = _ENDING.sub("", letters)
    return not _spelt_right().isdisjoint((letters, stem, f"{stem}e", stem[:-1]))


def rubbish(text: str, known: frozenset[str]) -> frozenset[str]:
    """Returns the runs of letters in a text that are no words, if there are enough of them to show that it is a scan.

    Args:
        text: In lower case.
        known: Words that count as spelt right, beside those of the clinical model's list.
    """
    runs = set(_LETTERS.findall(text)) - known
    misread = {run for run in runs if len(run) >= _MIN_LENGTH and not _is_word(run)}
    scraps = {run for run in runs if len(run) < _MIN_LENGTH} - _SHORT_WORDS
    return frozenset(misread | scraps if len(misread) >= _MIN_MISREADINGS else ())
