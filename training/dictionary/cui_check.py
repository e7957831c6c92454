"""Checks CUIs against the reference tables of the data folder. The tables themselves are never shipped."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from clinicas.terminology.normalization import norm
from clinicas.terminology.vocabularies.obo import parse_obo
from clinicas.terminology.vocabularies.source import read_lines

# Each table's columns for a CUI and for its name.
_TABLES = {
    "cui-maps/mesh-ncit-names-cui.tsv": ("cui", "name"),
    "cui-maps/mesh-rxnorm-radlex-name-matched-cui.tsv": ("cui", "name"),
    "cui-maps/medgen-names.tsv": ("cui", "name"),
    "cui-maps/radlex-anatomy-cui.tsv": ("cui", "name"),
}
# These may give a name a related concept's CUI. They can confirm a CUI that is known, but not choose one.
_LOOSE_TABLES = {
    "cui-maps/drugcentral-cui.tsv": ("cui", "name"),
    "cui-maps/ncit-mesh-cui.tsv": ("cui", "mesh_heading"),
    "abbreviations/vanderbilt_clinic_notes.txt": ("CUI", "sense"),
    "abbreviations/vanderbilt_discharge_sums.txt": ("CUI", "sense"),
}


def _pairs(folder: Path, tables: dict[str, tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for table, (cui, name) in tables.items():
        rows = csv.DictReader(read_lines(folder / f"{table}.gz"), delimiter="\t", quoting=csv.QUOTE_NONE)
        yield from ((row[cui].upper(), row[name]) for row in rows if row[cui] and row[name])


def _ontology_pairs(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.glob("obo/*.obo.gz")):
        for record, _ in parse_obo(read_lines(path)):
            yield from ((cui, name) for cui in record.cuis for name in [record.name, *record.synonyms])
    for path in sorted(folder.glob("rrf-*/MRCONSO.RRF.gz")):
        yield from ((row[0], row[14]) for row in (line.split("|") for line in read_lines(path)))
    terms, links = (
        [line.rstrip().split("\t") for line in read_lines(folder / f"cui-maps/uberon-{n}.tsv.gz")]
        for n in ("terms", "xref")
    )
    names = {row[0]: row[1] for row in terms}
    yield from (
        (row[1].removeprefix("UMLS:"), names[row[0]]) for row in links if row[1].startswith("UMLS:") and row[0] in names
    )


class CuiCheck:
    def __init__(self, data: Path, *, is_loose: bool = False) -> None:
        folder = data / "terminology"
        self.names: dict[str, list[str]] = defaultdict(list)
        pairs = list(_pairs(folder, _TABLES))
        for cui, name in pairs + ([*_pairs(folder, _LOOSE_TABLES), *_ontology_pairs(folder)] if is_loose else []):
            self.names[cui].append(name)

    def confirms(self, cui: str, name: str) -> bool:
        """Whether a table gives the CUI this name, in any word order."""
        return norm(name) in map(norm, self.names.get(cui, []))
