"""Counts how often labelled notes relate two concepts, as they relate omeprazole to reflux."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from clinicas.models.feature_weights import load_feature_weights, save_feature_weights
from clinicas.stages.relations.statements import GROUPS

_COLUMNS = {category: column for column, category in enumerate(GROUPS)}
_UNKNOWN = bytes(len(_COLUMNS))
_MOST = 127


class KnownPairs:
    """For a first and a second name, a byte that counts each relation. A count alone never makes a relation."""

    def __init__(self, counts: dict[str, bytes]) -> None:
        self._counts = counts

    @classmethod
    def count(cls, relations: Iterable[tuple[str, str, str]]) -> "KnownPairs":
        """Counts relations that are given as a category and two names."""
        rows: dict[str, bytearray] = defaultdict(lambda: bytearray(_UNKNOWN))
        for category, first, second in relations:
            row, column = rows[f"{first}\t{second}"], _COLUMNS[category]
            row[column] = min(row[column] + 1, _MOST)
        return cls({pair: bytes(rows[pair]) for pair in sorted(rows)})

    def counts(self, category: str, first: str, second: str) -> tuple[int, int]:
        """Returns how often the two names had this relation, and how often any other, in either direction."""
        row = self._counts.get(f"{first}\t{second}", _UNKNOWN)
        own = row[_COLUMNS[category]]
        return own, sum(row) + sum(self._counts.get(f"{second}\t{first}", _UNKNOWN)) - own

    def save(self, path: Path) -> None:
        """Writes the counts to a `.npz` file."""
        rows = np.frombuffer(b"".join(self._counts.values()), np.int8).reshape(-1, len(_COLUMNS))
        save_feature_weights(path, self._counts, rows)

    @classmethod
    def load(cls, path: Path) -> "KnownPairs":
        """Reads what `save` wrote."""
        pairs, rows = load_feature_weights(path)
        return cls(dict(zip(pairs, map(bytes, rows), strict=True)))
