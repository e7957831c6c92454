"""Finds the terms that only their neighbours reveal: the disorder in "opioid use d/o", the drug in "K rider"."""

import re
from collections.abc import Iterator

from clinicas.stages.entities.matches import ABBREVIATION, CERTAIN
from clinicas.stages.entities.senses import ambiguous_key, senses_of
from clinicas.terminology.dictionary import Entry, Hit
from clinicas.terminology.lookup import meaning_in_group, meaning_of
from clinicas.terminology.normalization import places_of
from clinicas.terminology.opening import Dictionaries

_MAX_WORDS_BEFORE = 4
_COUNTED = re.compile(r"([A-Z]{3,})[xX][1-9]")
# Their case alone tells these from "PSA" and "PCA".
_CASED = {"PsA": "psoriatic arthritis", "PCa": "prostate cancer", "CaP": "prostate cancer"}
# Beside these, "PsA" is Pseudomonas aeruginosa.
_OF_CULTURES = frozenset("culture cultures cx grew growing mucoid sputum colonized coverage cefepime mrsa".split())
_ELEMENTS = {
    "k": "potassium",
    "mg": "magnesium",
    "mag": "magnesium",
    "ca": "calcium",
    "fe": "iron",
    "phos": "phosphate",
}
_SYMBOLS = {form for symbol in _ELEMENTS for form in (symbol, symbol.title(), symbol.upper())} - {"mg", "ca"}
# No result is in these amounts.
_DOSE = re.compile(
    r"(?:with |w / )?(?:[1-8]0 ?meq|(?:15|[23]0|45) ?mmol|[1-6] ?(?:g|gm|grams?)|[1-9]\d{2,3} ?mg)\b(?! ?/ ?\w?l\b)"
)
_GIVEN = re.compile(r"\b(?:gave|given|got|received) (?:[1-8]0 ?meq|[1-6] ?(?:g|gm|grams?))(?: of)?\Z")
_PRODUCT = re.compile(r"(?:[+-] )?(?:riders?|bolus|supplement(?:s|ation)?|supps?|tabs?)\b")


def disorders_in_shorthand(dictionaries: Dictionaries, words: list[str]) -> Iterator[Hit]:
    """Yields the longest term that each "d/o" ends."""
    for slash in places_of({"/"}, words):
        if slash < 2 or "".join(words[slash - 1 : slash + 2]).lower().removesuffix(".") != "d/o":
            continue
        for start in range(max(0, slash - 1 - _MAX_WORDS_BEFORE), slash - 1):
            name = " ".join(words[start : slash - 1])
            if not all(word.isalpha() or word == "-" for word in words[start : slash - 1]):
                continue
            # The words before may be shorthand too, as in "sz d/o".
            names = [name, senses_of(key)[1][0].name] if (key := ambiguous_key(name)) else [name]
            if entry := next(filter(None, (meaning_of(dictionaries, f"{own} disorder") for own in names)), None):
                yield Hit(start, slash + 2, entry, CERTAIN | ABBREVIATION)
                break


def counted_procedures(dictionaries: Dictionaries, words: list[str]) -> Iterator[Hit]:
    """Yields each procedure that is one token with its count, as in "CABGx3"."""
    for index in places_of({word for word in words if word[-2:-1] in ("x", "X")}, words):
        match = _COUNTED.fullmatch(words[index])
        if match and (entry := meaning_in_group(dictionaries, match[1], "procedure")) and entry.group != "lab":
            yield Hit(index, index + 1, entry, CERTAIN | ABBREVIATION)


def cased_disorders(dictionaries: Dictionaries, words: list[str]) -> Iterator[Hit]:
    """Yields each abbreviation whose mixed case names a disorder, unless a result follows it."""
    for index in places_of(set(_CASED), words):
        has_result = any(word[0].isdigit() for word in words[index + 1 : index + 2])
        is_microbe = not _OF_CULTURES.isdisjoint(map(str.lower, words[max(0, index - 8) : index + 8]))
        if not has_result and not is_microbe and (entry := meaning_of(dictionaries, _CASED[words[index]])):
            yield Hit(index, index + 1, entry, CERTAIN | ABBREVIATION)


def supplements(dictionaries: Dictionaries, words: list[str]) -> Iterator[Hit]:
    """Yields each element that is given under its symbol, as in "Mg 2 g IV"."""
    for index in places_of(_SYMBOLS, words):
        before, after = (
            " ".join(own).lower() for own in (words[max(0, index - 4) : index], words[index + 1 : index + 7])
        )
        is_unit = (
            before[-1:].isdigit() and words[index].lower() == "mg" and (words[index] == "MG" or not _DOSE.match(after))
        )
        is_given = _DOSE.match(after) or _PRODUCT.match(after) or _GIVEN.search(before)
        if is_given and not is_unit and not (index and words[index - 1].lower().startswith("vit")):
            entry = meaning_in_group(dictionaries, _ELEMENTS[words[index].lower()], "drug")
            # The note does not say which salt of phosphate, so that has no code.
            yield Hit(index, index + 1, entry or Entry("drug", ()), CERTAIN | ABBREVIATION)
