"""Finds vital signs that are typed without their names, in the usual order: "VS: 98.6 88 132/76 18 97% RA"."""

import re
from collections.abc import Iterator

from clinicas.document import Document
from clinicas.document.annotations import Span
from clinicas.stages.entities.matches import ABBREVIATION, CERTAIN
from clinicas.terminology.dictionary import Hit
from clinicas.terminology.lookup import meaning_in_group
from clinicas.terminology.opening import Dictionaries

_TERMS = ("body temperature", "heart rate", "blood pressure", "heart rate", "respiratory rate", "oxygen saturation")
_GAP = r"[ ,]{1,3}+"
_RATE = rf"(?:([3-9]\d|1\d\d){_GAP})?"
# The pulse stands before the pressure or after it.
_RUN = re.compile(
    rf"(?:VS|[Vv]itals?|VITALS?)\b[A-Za-z ]{{0,24}}+[:-]? {{0,3}}+"
    rf"((?:9[4-9]|10[0-6]|3[4-9]|4[01])(?:\.\d)?){_GAP}{_RATE}"
    rf"((?:[6-9]|[12]\d)\d/\d{{2,3}}){_GAP}{_RATE}([1-4]\d|[6-9]){_GAP}([7-9]\d|100)(?![\d/]|\.\d)"
)


def bare_vitals(dictionaries: Dictionaries, document: Document) -> Iterator[Hit]:
    """Yields a hit on each number of such a run. All five must be there, or their order would be a guess."""
    for run in _RUN.finditer(document.text):
        if bool(run[2]) == bool(run[4]):
            continue
        for group, term in enumerate(_TERMS, 1):
            indices = document.tokens.overlapping(Span(*run.span(group))) if run[group] else None
            if indices and (entry := meaning_in_group(dictionaries, term, "lab")):
                yield Hit(indices.start, indices.stop, entry, CERTAIN | ABBREVIATION)
