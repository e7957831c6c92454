"""Gives a report's text as patterns see it: on one line, in lower case, and with what OCR broke mended."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache, lru_cache

# Where lines were run together, as in "AdenocarcinomaHistologic grade".
_SEAM = r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})"
_PIECE = re.compile(rf"{_SEAM}|[^\W\d_](?:(?!{_SEAM})[^\W\d_]|[01!](?=[^\W\d_]))*|\s+|[^\s]")
_LOOKALIKES = str.maketrans("l1!0", "iiio", "-\xad:~")
_PLAIN = str.maketrans("{}[]–—‐‑~×", "()()-----x")
# A word may be in this many pieces, with the spaces or hyphens between them.
_MAX_PIECES = 5
_MIN_FUZZY_LENGTH = 9
# White space that stands for the punctuation which a form's layout implies.
_STOP, _COLON = "\x1e", "\x1f"
_TICKED = re.compile(r"(?<!\S)(?:_+[xX✓]_+|\[ ?[xX✓] ?\]|\([xX✓]\)|[☒☑])")
_UNTICKED = re.compile(rf"(?<!\S)(?:__+ |\[ *\]|\( +\)|☐)(?:(?!{_TICKED.pattern})[^\n])*")
_LEADER = re.compile(r"(?<![.\s])[ \t]*(?:\.{4,}|(?<=\s)\|(?=\s))[ \t]*(?=\w)")
_ABOVE_VALUE = re.compile(r"(?m)^([ \t]*)p?[A-Z][^\n:.,]{2,60}?(\r?\n)(?=\1[ \t]{2,}[A-Z\dpy])")
_BEFORE_LABEL = re.compile(rf"(?<=[\w)])[ \t\r]*\n\s*(?=[A-Zp][A-Za-z()/ -](?:[A-Za-z()/ -]|\d\)){{0,60}}[:{_COLON}])")


def _laid_out(text: str) -> str:
    """Drops a checklist's unticked choices, and marks where labels start and end. No offset changes."""
    text = text.replace(_STOP, " ").replace(_COLON, " ")
    if _TICKED.search(text):
        for boxes in (_UNTICKED, _TICKED):
            text = boxes.sub(lambda match: " " * len(match[0]), text)
    text = _LEADER.sub(lambda match: _COLON * len(match[0]), text)
    text = _ABOVE_VALUE.sub(lambda match: match[0].removesuffix(match[2]) + _COLON * len(match[2]), text)
    return _BEFORE_LABEL.sub(lambda match: _STOP * len(match[0]), text)


@lru_cache(maxsize=4096)
def _plain(piece: str) -> str:
    if piece.isspace():
        return ": " if _COLON in piece else ". " if _STOP in piece else " "
    return unicodedata.normalize("NFKC", piece or "; ").lower().translate(_PLAIN)


def _skeleton(word: str) -> str:
    return word.translate(_LOOKALIKES).replace("rn", "m")


@cache
def _index(words: frozenset[str]) -> tuple[dict[str, str], dict[str, str], set[str]]:
    """Maps each word's skeleton to it, and a long word's with any one letter wrong. Also gives their first letters."""
    exact = {_skeleton(word): word for word in sorted(words)}
    long = ((key, word) for key, word in exact.items() if len(key) >= _MIN_FUZZY_LENGTH)
    near = {f"{key[:n]}?{key[n + 1 :]}": word for key, word in long for n in range(len(key))}
    # The "r" of an "m" that was read as "rn" may end a piece.
    return exact, near, {key[:n] + rest for key in exact for n in range(len(key) + 1) for rest in ("", "r")}


class CleanText:
    """A report as patterns see it, in `text`, with the way back to its offsets. `words` are those to mend."""

    def __init__(self, text: str, words: frozenset[str]) -> None:
        exact, near, openings = _index(words)
        matches = list(_PIECE.finditer(_laid_out(text)))
        pieces = [_plain(match[0]) for match in matches]
        kept: list[str] = []
        # For each kept piece, where it starts here, and its span in the report.
        self._starts: list[int] = []
        self._spans: list[tuple[int, int]] = []
        position = length = 0
        while position < len(pieces):
            piece, size = pieces[position], 1
            if piece[:1].isalpha():
                most = min(_MAX_PIECES, len(pieces) - position) if _skeleton(piece) in openings else 0
                for count in range(most, 0, -1):
                    run = pieces[position : position + count]
                    if run[-1][:1].isalpha() and (word := exact.get(_skeleton("".join(run).replace(" ", "")))):
                        piece, size = word, count
                        break
                else:
                    key = _skeleton(piece) if _MIN_FUZZY_LENGTH <= len(piece) < 4 * _MIN_FUZZY_LENGTH else ""
                    piece = next(filter(None, (near.get(f"{key[:n]}?{key[n + 1 :]}") for n in range(len(key)))), piece)
            kept.append(piece)
            self._starts.append(length)
            self._spans.append((matches[position].start(), matches[position + size - 1].end()))
            position, length = position + size, length + len(piece)
        self.text = "".join(kept)

    def original(self, begin: int, end: int) -> tuple[int, int]:
        """Returns the span in the report of a span here."""
        first, last = (bisect_right(self._starts, offset) - 1 for offset in (begin, max(begin, end - 1)))
        return self._spans[first][0], self._spans[last][1]

    def cleaned(self, begin: int, end: int) -> tuple[int, int]:
        """Returns the span here of a span in the report."""
        first, after = (bisect_right(self._spans, offset, key=lambda span: span[0]) for offset in (begin, end - 1))
        return self._starts[first - 1], self._starts[after] if after < len(self._starts) else len(self.text)
