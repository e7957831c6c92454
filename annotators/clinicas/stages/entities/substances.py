"""Tells a substance that is measured from one that is given: "digoxin level", "potassium 20 mEq daily"."""

import re
from dataclasses import replace

from clinicas.terminology.dictionary import Entry, Hit
from clinicas.terminology.lookup import BySpan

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
