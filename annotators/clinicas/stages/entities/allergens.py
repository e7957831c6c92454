"""Finds the allergen in "PCN allergy" and "statin-intolerant", which a dictionary may have as one disorder."""

import re

from clinicas.document import Document
from clinicas.stages.entities.matches import CERTAIN, USERS_TERM
from clinicas.terminology.dictionary import NO_GROUP, Entry, Hit
from clinicas.terminology.lookup import BySpan, meaning_in_group, meaning_of
from clinicas.terminology.normalization import STOP_WORDS, places_of
from clinicas.terminology.opening import Dictionaries

_INTOLERANCE = frozenset(["intolerance", "intolerant"])
_ALLERGY_WORDS = _INTOLERANCE | {"allergy", "allergies", "allergic", "hypersensitivity"}
_SPELLINGS = frozenset(form for word in _ALLERGY_WORDS for form in (word, word.title(), word.upper()))
_JOINTS = frozenset(["/", "&", "and", "or"])
# Some of these are drugs' abbreviations too.
_PLAIN_WORDS = frozenset([*STOP_WORDS, "no", "not", "new", "has", "had", "any", "all", "mom", "dad", "mg"])
_MAX_WORDS, _MAX_LISTED = 4, 5
_NO_MENTION = Entry(NO_GROUP, ())
# An allergen's last letter, a space or hyphen, and then no heading.
_JOINED = re.compile(r"(?i)(?<=\w)[ -](?!allergies:)[a-z]")
# What follows "Allergy" in the name of a product.
_OF_PRODUCT = re.compile(r"(?i) (?:\d[\d.]*+ ?(?:mc?g|ml|hour|hr)|tab(?:let)?s?|cap(?:sule)?s?|relief|spray|liquid)\b")


def settle_allergens(dictionaries: Dictionaries, document: Document, by_span: BySpan, sections: list[str]) -> None:
    """Replaces, in `by_span`, the hits on each named allergy with those on its allergens, or on a product of that name.

    The word "allergy" is then no mention, and is left to give the status. `sections` is each token's section.
    """
    tokens = document.tokens
    for index in places_of(_SPELLINGS, tokens.words):
        if _precedes_allergen(tokens.words, by_span, index):
            by_span[index, index + 1] = [Hit(index, index + 1, _NO_MENTION, CERTAIN)]
            continue
        if not (allergens := _allergens_before(dictionaries, document, index)):
            continue
        start = allergens[-1].start
        spans = [
            (first, last)
            for first in range(max(0, start - _MAX_WORDS), index + 1)
            for last in range(max(first, start) + 1, index + _MAX_WORDS)
            if (first, last) in by_span
        ]
        # A longer term says something else: "cow's milk protein allergy", "allergy testing", "allergic rhinitis".
        is_in_term = any((first < start and last > index) or last > index + 1 for first, last in spans)
        if is_in_term or any(span[1] > index and by_span[span][0].flags & USERS_TERM for span in spans):
            continue
        is_in_drug_list = sections[index] == "Medications" and tokens.words[index] == "Allergy"
        if is_in_drug_list or _OF_PRODUCT.match(document.text, tokens.ends[index]):
            hits = [allergens[0]._replace(stop=index + 1)]
        else:
            hits = [Hit(index, index + 1, _NO_MENTION, CERTAIN), *allergens]
        for span in spans:
            if span[1] > hits[-1].start:
                del by_span[span]
        by_span.update((hit[:2], [hit]) for hit in hits)


def _precedes_allergen(words: list[str], by_span: BySpan, index: int) -> bool:
    """Whether a token is the "allergy" of "allergy to penicillin", as a term of the embedded dictionary."""
    own = by_span.get((index, index + 1))
    if not own or own[0].flags & USERS_TERM or words[index + 1 : index + 2] != ["to"]:
        return False
    following = (by_span.get((index + 2, stop), []) for stop in range(index + 3, index + 3 + _MAX_WORDS))
    return any(hit.entry.group == "drug" for hits in following for hit in hits)


def _allergens_before(dictionaries: Dictionaries, document: Document, index: int) -> list[Hit]:
    """Returns the allergens of a list such as "PCN and sulfa" that stands just before a token, the last first."""
    tokens = document.tokens
    stop = index - 1 if tokens.words[index - 1] == "-" else index
    if stop <= 0 or not _JOINED.match(document.text, tokens.ends[stop - 1]):
        return []
    allergens: list[Hit] = []
    while len(allergens) < _MAX_LISTED and (hit := _drug_ending_at(dictionaries, document, stop)):
        # An intolerance of lactose or glucose is a disease.
        name = " ".join(tokens.words[hit.start : stop])
        if tokens.words[index].lower() in _INTOLERANCE and meaning_of(dictionaries, f"{name} intolerance"):
            break
        allergens.append(hit)
        stop = hit.start - 1
        if stop <= 0 or tokens.words[stop].lower() not in _JOINTS:
            break
    return allergens


def _drug_ending_at(dictionaries: Dictionaries, document: Document, stop: int) -> Hit | None:
    """Returns the longest drug, food or material whose name ends there."""
    tokens = document.tokens
    for start in range(max(0, stop - _MAX_WORDS), stop):
        name, first = document.text[tokens.begins[start] : tokens.ends[stop - 1]], tokens.words[start].lower()
        is_name = first[0].isalnum() and first not in _PLAIN_WORDS and "\n" not in name
        if is_name and (entry := meaning_in_group(dictionaries, name, "drug")):
            return Hit(start, stop, entry, CERTAIN)
    return None
