"""Tells a substance that is measured from one that is given: "digoxin level", "potassium 20 mEq daily"."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from clinicas.config.settings import RESOURCES
from clinicas.document import Document
from clinicas.stages.attributes.numerals import ends_in_list_number
from clinicas.stages.entities.matches import CERTAIN
from clinicas.terminology.dictionary import Entry, Hit
from clinicas.terminology.lookup import BySpan, meaning_in_group
from clinicas.terminology.opening import Dictionaries
from clinicas.text_files import read_rules

_MEASURED = re.compile(
    r"(?:levels?|concentrations?|trough|titers?|assay)\b|(?:(?:was|is|of|:) )?[\d.]+ ?\w{1,4} / (?:dl|l)\b|(?:was|"
    r"is) (?:low|high|elevated|normal)\b|- (?:neg|pos)\b|- [\d.]++ (?:\* )?[a-z]++ - (?:neg|pos|[\d<>])"
)
# For a substance that is a test too, a number with no unit of a dose is a result.
_RESULT = re.compile(
    r"(?:was|were|is|are|of|:) \d[\d.]*+(?! ?(?:mg|mcg|meq|mmol|g|grams?|units?|tabs?|tablets?)\b(?! /))"
)
_GIVEN = re.compile(
    r"(?:supplement|replacement|repletion|tablet|infusion|drip|pill)|[\d.,]+ ?(?:mg|mcg|meq|g|grams?|"
    r"units)\b(?! / (?:dl|l|ml)\b| %)"
)
_SAMPLES = frozenset(["serum", "plasma"])
# Hemoglobin is measured in grams too, but these are the only tests that are named after something that is taken.
_SUPPLEMENTS = frozenset("potassium calcium magnesium iron zinc folate phosphate bicarbonate albumin sodium".split())
# A number that has no unit and is no time or range. In "tacro 6.4 on 2 mg" the order needs the name.
_BARE_NUMBER = re.compile(
    r"(?i)(?::| was| is)? (\d{1,4}+(?:\.\d++)?+)(?![\w/:%]|,\d|-\w| on \d| ?(?:[mu]?c?gm?|grams?|u|i?units?|iu|meq|"
    r"mmol|ml|cc|x|[ap]m|times|to|h(?:ou)?rs?|d|days?|w(?:ee)?ks?|mos?|months?|y(?:ea)?rs?)\b)"
)
_DIRECTIONS = re.compile(
    r"(?i) (?:tab\w*|cap\w*|pills?|dos\w+|bags?|runs?|po|iv|im|q\w{0,3}|[bt]i?ds?|od|daily|nightly|twice|every)\b"
)
# After these it is another test, with other results.
_QUALIFIERS = frozenset("urine urinary ur stool fluid csf coronary".split())


class _Substance(NamedTuple):
    test: str
    lowest_result: float
    highest_result: float
    usual_doses: frozenset[float]


@cache
def _substances() -> dict[str, _Substance]:
    return {
        name: _Substance(test, float(lowest), float(highest), frozenset(map(float, doses.split())))
        for test, lowest, highest, doses, names in read_rules(RESOURCES / "rules/levels.tsv")
        for name in names.split("|")
    }


def levels_and_doses(dictionaries: Dictionaries, document: Document, by_span: BySpan) -> Iterator[Hit]:
    """Yields each substance whose bare number can only be a level ("calcium 10.9") or only a dose ("calcium 600")."""
    tokens = document.tokens
    for (start, stop), hits in by_span.items():
        name = " ".join(tokens.words[start:stop]).lower() if hits[0].entry.group in ("drug", "lab") else ""
        substance = _substances().get(name)
        if not substance or not (bare := _BARE_NUMBER.match(document.text, tokens.ends[stop - 1])):
            continue
        word_before = tokens.words[start - 1].lower() if start else ""
        is_in_longer_name = (start - 1, stop) in by_span or word_before in _QUALIFIERS
        number = float(bare[1])
        is_level = substance.lowest_result <= number <= substance.highest_result
        is_level &= not _DIRECTIONS.match(document.text, bare.end())
        is_dose = number in substance.usual_doses
        if is_level == is_dose or is_in_longer_name or ends_in_list_number(document.text, bare.end()):
            continue
        term, group = (substance.test, "lab") if is_level else (name, "drug")
        if entry := meaning_in_group(dictionaries, term, group):
            yield Hit(start, stop, entry, CERTAIN)


def settle_substances(words: list[str], by_span: BySpan) -> None:
    """Keeps, for each drug or lab in `by_span`, the hits of the group that the words around it show."""
    for (start, stop), hits in by_span.items():
        group = hits[0].entry.group
        if group not in ("drug", "lab"):
            continue
        after = " ".join(words[stop : stop + 6]).lower()
        is_in_sample = start > 0 and words[start - 1].lower() in _SAMPLES
        has_result = any(hit.entry.group == "lab" for hit in hits) and _RESULT.match(after)
        is_measured = _MEASURED.match(after) or is_in_sample or has_result
        is_given = (group == "drug" or len(hits) > 1 or words[start].lower() in _SUPPLEMENTS) and _GIVEN.match(after)
        if is_measured or is_given:
            wanted = "lab" if is_measured else "drug"
            by_span[start, stop] = [hit for hit in hits if hit.entry.group == wanted] or _regrouped(hits[0], wanted)


def _regrouped(hit: Hit, group: str) -> list[Hit]:
    """A drug's CUI is not that of the test for it, so only the substance's MeSH code carries over."""
    codes = tuple(replace(c, cui=None, tui=None) for c in hit.entry.concepts if c.scheme == "MSH")
    return [hit._replace(entry=Entry(group, codes))]
