"""Rules out the relations that cannot hold, however sure the models are."""

import re
from pathlib import Path

from clinicas.document.annotations import Mention, Span
from clinicas.errors import UsageError
from clinicas.stages.relations.layout import PROBLEM, Layout
from clinicas.stages.relations.proposals import Proposal

_CONJUNCTIONS = frozenset(["and", "or", "+", "/", "&", "plus", "then"])
# These match a layout's symbols, with spaces between them.
_OWN_PURPOSE = re.compile(r"(?:[,(] )?(?:status post|on|(?:prn |as need )?for|prn)")
# Before a treatment, these say that a problem came without it, or in spite of it.
_NOT_ITS_EFFECT = frozenset(["despite", "spite", "miss", "skip", "lack", "without"])
_BLAME = re.compile(r"\b(?:(?:due|secondary|attribute|put down) to|(?:cause|precipitate) by|effect of|miss)(?: the)?$")


def is_misread(layout: Layout, proposal: Proposal) -> bool:
    """Tells whether the wording gives one of the two another partner, lists examples, or blames the treatment."""
    left, right = sorted((proposal.first, proposal.second))
    places, symbols = layout.places, layout.symbols
    lefts, rights = places[left].members, places[right].members
    end = places[rights[-1]].symbol
    if len(lefts) == len(rights) and "respectively" in symbols[end + 1 : end + 3]:
        return lefts.index(left) != rights.index(right)
    last = places[lefts[-1]]
    gap = " ".join(symbols[last.symbol + 1 : places[rights[0]].symbol])
    first, second = places[proposal.first], places[proposal.second]
    if proposal.category == "causes":
        if first.kind != PROBLEM and not _NOT_ITS_EFFECT.isdisjoint(symbols[max(0, first.symbol - 2) : first.symbol]):
            return True
        # In "complications such as stroke", neither is the cause of the other.
        return places[left].name.startswith("complication") and gap.endswith(("such as", "include"))
    if proposal.category not in ("treats", "prevents"):
        return False
    if (
        gap == "on"
        and not first.uses & second.uses
        and any(first.uses & places[other].uses for other in second.members)
    ):
        # In "HTN, DM on lisinopril and metformin", each drug is for the problem that it usually treats.
        return True
    if left != lefts[-1] and _OWN_PURPOSE.fullmatch(gap):
        # After a bare comma, as in "aspirin, statin, omeprazole for reflux", the purpose is the last member's alone.
        join = symbols[places[lefts[-2]].symbol : last.symbol]
        return "," in join and _CONJUNCTIONS.isdisjoint(join)
    return proposal.first == right and bool(_BLAME.search(gap))


def is_impossible(category: str, first: Span, second: Span, dictionaries: tuple[Path, ...]) -> bool:
    """Tells whether a drug would contraindicate itself or its own class, which only an allergy to it does."""
    if category != "contraindicates" or not isinstance(first, Mention) or not isinstance(second, Mention):
        return False
    if first.group != "drug" or first.allergy:
        return False
    return first.text.lower() == second.text.lower() or any(
        _is_kind_of(*pair, dictionaries) for pair in ((first, second), (second, first))
    )


def _is_kind_of(mention: Mention, other: Mention, dictionaries: tuple[Path, ...]) -> bool:
    cui = next((concept.cui for concept in other.concepts if concept.cui), None)
    try:
        return cui is not None and mention.is_a(cui, dictionaries)
    except UsageError:
        # The code came with the input, and the dictionaries do not have it.
        return False
