"""Turns the words that a pattern found into a field's value."""

import re

from clinicas.stages.templates.template import Field
from clinicas.stages.text.numbers import NUMBERS

_DIGITS = str.maketrans("oliz,", "0112.", " ")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


def read_number(text: str) -> str | None:
    """Reads digits as OCR leaves them, words, and Roman numerals in capitals that follow "No"."""
    if all(word in NUMBERS for word in re.split("[- ]+", text)):
        return str(sum(NUMBERS[word] for word in re.split("[- ]+", text)))
    if re.fullmatch("i[il]{1,2}", text):
        return str(len(text))
    if re.fullmatch(r"[ivxl]*[vx][ivxl]*", text):
        values = [_ROMAN[letter] for letter in text]
        return str(sum(-own if own < after else own for own, after in zip(values, [*values[1:], 0], strict=True)))
    if text == "a" or text.endswith(("single", "solitary")):
        return "1"
    if text in ("no", "none"):
        return "0"
    digits = text.translate(_DIGITS)
    return str(int(digits)) if digits.isdecimal() else None


def _centimetres(text: str) -> str | None:
    """Gives the greatest of several dimensions."""
    sizes = [
        float(size.translate(_DIGITS)) / (10 if re.search("mm|millim", part) else 1)
        # Each unit is that of the numbers before it, as in "4 cm x 8 mm".
        for part in re.split("(?<=[cem]m)", text)
        for size in re.findall(r"(?:\d+|l(?=\.\d))(?: ?[.,] ?[\do]\d?)?", part)
    ]
    return f"{max(sizes):g}" if sizes else None


def read_value(field: Field, text: str) -> str | None:
    """Returns the value that some words name, or None."""
    if field.values:
        named = (name for name, words in field.values.items() if text == name or words.fullmatch(text))
        return next(named, None) or next((name for name, words in field.values.items() if words.search(text)), None)
    if field.read == "number":
        return read_number(text)
    return _centimetres(text) if field.read == "centimetres" else text


def value_in_context(field: Field, text: str, match: re.Match[str]) -> str | None:
    """Finds the value whose pattern needs the words around it, as "transverse" needs a comma after it."""
    begins = [match.start(name) for name, held in match.groupdict().items() if held == text]
    names = (name for name, words in field.values.items() for begin in begins if words.match(match.string, begin))
    return next(names, None)


def is_vaguer(first: str, second: str) -> bool:
    """Whether a value says the same as another, or less, as `pT4` does of `pT4a`."""
    return first == second or (first == second[:-1] and first[-1:].isdigit() and second[-1].isalpha())


def is_same_code(first: str, second: str) -> bool:
    """Whether either value is the other, or a vaguer one."""
    return is_vaguer(first, second) or is_vaguer(second, first)
