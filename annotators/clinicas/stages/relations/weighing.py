"""Decides the relations other than sites and severities, from the clinical model, the wording and the layout."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from clinicas.document import Document
from clinicas.models.trees import Trees
from clinicas.stages.relations.candidates import find_candidates
from clinicas.stages.relations.known_pairs import KnownPairs
from clinicas.stages.relations.layout import PROBLEM, Layout, lay_out
from clinicas.stages.relations.learned import Key
from clinicas.stages.relations.pairs import Argument
from clinicas.stages.relations.proposals import Proposal, measure, propose
from clinicas.stages.relations.vetoes import is_misread
from clinicas.stages.relations.wording_model import WordingModel

WORDING_FILE, KNOWN_FILE, TREES_FILE = "wording.npz", "known.npz", "trees.npz"
# A pair gets its likeliest relation if that has the first probability, and all its relations together the second.
_LEAST = (0.3, 0.45)
# A false treatment misleads more than a missing one.
_LEAST_IF_TREATS = (0.3, 0.55)
# It takes more to reach across sentences, or to blame a treatment, since a drug that is wrongly blamed does harm.
_LEAST_IF_RISKY = (0.4, 0.65)


@cache
def _models(folder: Path) -> tuple[WordingModel, KnownPairs, Trees]:
    return (
        WordingModel.load(folder / WORDING_FILE),
        KnownPairs.load(folder / KNOWN_FILE),
        Trees.load(folder / TREES_FILE),
    )


def weigh_relations(
    document: Document, arguments: list[Argument], chances: Mapping[Key, float], folder: Path
) -> Iterator[Key]:
    """Yields the relations that a note states, at most one for each two arguments.

    Args:
        document: A parsed note.
        arguments: Its mentions and modifiers, in text order.
        chances: The clinical model's probability of each relation among them.
        folder: Holds the wording model, the known pairs and the trees.
    """
    wording, known, trees = _models(folder)
    layout = lay_out(document, arguments)
    places = layout.places
    if proposals := propose(document.tokens, layout, find_candidates(places, chances), wording):
        for chosen in choose(layout, proposals, trees.probabilities(measure(places, proposals, known)).tolist()):
            yield chosen.category, places[chosen.first].number, places[chosen.second].number


def choose(layout: Layout, proposals: Sequence[Proposal], probabilities: Sequence[float]) -> Iterator[Proposal]:
    """Yields the likeliest proposal for each two places, if it is likely enough."""
    by_pair = defaultdict(list)
    for proposal, probability in zip(proposals, probabilities, strict=True):
        by_pair[frozenset((proposal.first, proposal.second))].append((probability, proposal))
    for options in by_pair.values():
        probability, likeliest = max(options)
        first, second = layout.places[likeliest.first], layout.places[likeliest.second]
        is_risky = first.sentence != second.sentence or (likeliest.category == "causes" and first.kind != PROBLEM)
        least_if_safe = _LEAST_IF_TREATS if likeliest.category == "treats" else _LEAST
        least_own, least_total = _LEAST_IF_RISKY if is_risky else least_if_safe
        is_likely = probability > least_own and sum(option[0] for option in options) > least_total
        if is_likely and not is_misread(layout, likeliest):
            yield likeliest
