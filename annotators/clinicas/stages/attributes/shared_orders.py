"""Settles an order that names two drugs: a product's ingredients, or a drug and the fluid that it is mixed in."""

import re
from collections.abc import Sequence
from itertools import pairwise

from clinicas.document.annotations import Attribute, Mention

FLUID = r"sodium chloride|nacl|(?:normal )?saline|ns\b|dextrose|glucose|d5w?\b|sterile water"
_DILUENT = re.compile(rf"(?i)(?:[\d.]+ ?% )?(?:{FLUID})")
_IN = re.compile(r"(?i) in (?:[\d.]+ ?(?:ml|cc|l) (?:of )?)?(?:[\d.]+ ?% )?\Z")
# The first ingredient of "sacubitril 49 mg/valsartan 51 mg".
_OWN_STRENGTH = re.compile(r"(?i) [\d.]{1,6} ?(?:mc?g)?/")
# XMI input may have two mentions for "Lasix (furosemide) 20 mg" or "lisinopril-HCTZ".
_ONE_PRODUCT = re.compile(r" ?\(|-")
_MAX_GAP = 40


def share_orders(text: str, drugs: Sequence[Mention], parts: Sequence[list[Attribute]]) -> None:
    """Moves or copies parts between neighbours. The drugs are in text order, and `parts` has a list for each."""
    for (drug, own), (following, others) in pairwise(zip(drugs, parts, strict=True)):
        if _ONE_PRODUCT.fullmatch(text, drug.end, following.begin):
            own += [part for part in others if part not in own]
            others[:] = own
        elif _OWN_STRENGTH.fullmatch(text, drug.end, following.begin):
            own += [part for part in others if part.kind != "strength"]
        elif _is_diluent(text, drug, following):
            # The fluid keeps only its concentration and its volume.
            moved = [part for part in others if part.unit not in ("%", "mL", "L")]
            own += [part for part in moved if part not in own]
            others[:] = [part for part in others if part not in moved]


def _is_diluent(text: str, drug: Mention, fluid: Mention) -> bool:
    is_near = 0 < fluid.begin - drug.end <= _MAX_GAP
    return is_near and bool(_DILUENT.match(fluid.text) and _IN.search(text, drug.end, fluid.begin))
