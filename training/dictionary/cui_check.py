"""Checks CUIs against the reference tables of the data folder. The tables themselves are never shipped."""

import csv
import gzip
from collections import defaultdict
from pathlib import Path

from clinicas.concepts.dictionary import term_parts

_NAME_TABLES = [
    "mesh-ncit-names-cui",
    "mesh-rxnorm-radlex-name-matched-cui",
    "medgen-names",
    "radlex-anatomy-cui",
]


def read_table(data: Path, name: str) -> list[dict[str, str]]:
    with gzip.open(data / f"terminology/cui-maps/{name}.tsv.gz", "rt") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


class CuiCheck:
    def __init__(self, data: Path) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)
        for row in (row for table in _NAME_TABLES for row in read_table(data, table)):
            self._names[row["cui"]].append(row["name"])

    def confirms(self, cui: str, name: str) -> bool:
        """Whether a table gives the CUI this name, in any word order."""
        wanted = _words(name)
        return any(_words(known) == wanted for known in self._names.get(cui, []))


def _words(name: str) -> list[int]:
    return sorted(term_parts(name.replace(",", " ")))
