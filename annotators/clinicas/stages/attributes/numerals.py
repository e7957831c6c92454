"""Patterns for the numbers of a prescription, and their values: "1,000", "1½", "Two (2)", "one to two"."""

import re
from fractions import Fraction
from unicodedata import numeric

from clinicas.stages.attributes.excerpt import Pattern
from clinicas.stages.text.numbers import NUMBER_IN_WORDS, NUMBERS

DIGITS = r"(?:(?:[1-9]\d{0,2}(?:,\d{3}){1,3}(?!\d)|\d{1,9}+)(?:\.\d{1,6}+)?+|\.\d{1,6}+)"
# Any other slash divides the strengths of a combination, as in "5/325".
_FRACTION = r"(?:(?:1/[234]|2/3|3/4)(?!\.?\d)|[½¼¾⅓⅔]|(?:one[ -]|a )?(?:half|quarter)\b)"
_WORDS = rf"(?:{NUMBER_IN_WORDS}(?: hundred(?: (?:and )?{NUMBER_IN_WORDS})?)?(?: thousand)?(?![a-z]))"
_MIXED = rf"(?:\d{{1,2}}|{_WORDS})(?: (?:and|&) |[ -]|(?=[½¼¾⅓⅔])){_FRACTION}"
_PLAIN = rf"(?:{_FRACTION}|{_MIXED}|{DIGITS}|{_WORDS})"
# Record systems repeat a number in brackets: "Two (2)", "2 (two)".
NUMBER = rf"(?:{_PLAIN}(?: ?\((?:{DIGITS}|1/2|[a-z]{{3,9}}(?<!mg)(?:[ -][a-z]{{3,5}})?)\))?)"
COUNT = rf"(?:{NUMBER}(?:(?: ?- ?| to | or ){NUMBER})?)"
# A count of times or of periods, which is never a fraction or a large number in words.
_WHOLE = (
    rf"(?:\d{{1,3}}+(?:\.\d+)?+|{NUMBER_IN_WORDS}(?![a-z]))(?: ?\((?:\d{{1,3}}|[a-z]{{3,9}}(?:[ -][a-z]{{3,5}})?)\))?"
)
SIMPLE_COUNT = rf"(?:{_WHOLE}(?:(?: ?- ?| to | or ){_WHOLE})?)"
# The first characters of a number, which let a search pass quickly over other words.
NUMBER_START = r"(?=[\d.½¼¾⅓⅔]|one|t[wehr]|f[oi]|s[ie]|e[il]|nin|half|quart|a half)"

_NUMBER = Pattern(rf"({_PLAIN})(?: ?\(([^()]*)\))?")
_PIECE = Pattern(rf"{_FRACTION}|{DIGITS}|[a-z]+")
_MULTIPLIERS = {"hundred": 100, "thousand": 1000}
_MAX_ITEM = 400


def normal_number(words: str) -> str | None:
    """Returns a number, range or combination in digits, such as `0.5`, `1-2` or `5/325`.

    Args:
        words: Part of an excerpt.

    Returns:
        None if there is no number, or its repeat in brackets disagrees with it.
    """
    if words.isdecimal():
        return words
    normal, done = "", 0
    for match in _NUMBER.finditer(words):
        value = _value(match[1])
        repeat = match[2] and _NUMBER.fullmatch(match[2])
        if repeat and float(_value(repeat[1])) != float(value):
            return None
        if normal:
            normal += "/" if "/" in words[done : match.start()] else "-"
        normal, done = normal + value, match.end()
    return normal or None


def _value(number: str) -> str:
    if re.fullmatch(DIGITS, number):
        return ("0" if number[0] == "." else "") + number.replace(",", "")
    total = 0.0
    for piece in _PIECE.findall(number):
        if piece in _MULTIPLIERS:
            total *= _MULTIPLIERS[piece]
        elif piece != "and":
            total += _piece_value(piece)
    return f"{round(total, 2):g}"


def _piece_value(piece: str) -> float:
    if piece.endswith(("half", "quarter")):
        return 0.5 if piece.endswith("half") else 0.25
    if piece.isalpha():
        return NUMBERS.get(piece, 0)
    return float(Fraction(piece)) if piece.isascii() else numeric(piece)


def ends_in_list_number(text: str, end: int) -> bool:
    """Whether the number that ends at `end` is or takes in the next item's, as in "2)Cr 2.13)Anemia"."""
    mark = text[end : end + 1]
    if mark not in (".", ")") or not "2" <= text[end - 1] <= "9":
        return False
    number, start = f"{int(text[end - 1]) - 1}{mark}", max(0, end - _MAX_ITEM)
    # After "K 4.2. Sodium" a sentence may have ended, so a number that runs on needs a glued item after it.
    if text[end - 2] != " ":
        return text[end + 1 : end + 2].isupper() and bool(re.search(rf"{re.escape(number)}[A-Z]", text[start:end]))
    return bool(re.search(rf"(?<![\d.(]){re.escape(number)}(?!\d)[^\r\n]*\Z", text[start:end]))
