"""Compares the concepts of two rows of the `mentions` table."""

from functools import cache

from clinicas.cohorts.records import MentionRow
from clinicas.terminology.hierarchy import Hierarchy
from clinicas.writers.rows import keys_of

_CANCER = "C0006826"


class Kinds:
    """Answers from a hierarchy, and remembers what is above each concept."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._own = cache(keys_of)
        self._above = cache(lambda cui, codes: hierarchy.expand(keys_of(cui, codes)))

    def is_kind_of(self, narrower: MentionRow, broader: MentionRow) -> bool:
        """Whether the first has the second's concept, or one below it."""
        return not self._above(narrower.cui, narrower.codes).isdisjoint(self._own(broader.cui, broader.codes))

    def are_related(self, first: MentionRow, second: MentionRow) -> bool:
        """Whether either is a kind of the other, as a brand is of its ingredient, and a drug of its class."""
        return self.is_kind_of(first, second) or self.is_kind_of(second, first)

    def is_cancer(self, mention: MentionRow) -> bool:
        """Whether it is a malignancy of any kind."""
        return _CANCER in self._above(mention.cui, mention.codes)
