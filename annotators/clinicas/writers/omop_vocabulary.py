"""Looks codes up in a site's copy of the OMOP vocabularies."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import closing
from operator import itemgetter
from pathlib import Path

from clinicas.document.annotations import Concept
from clinicas.errors import InputError, UsageError
from clinicas.text_files import stream_lines

# OMOP's vocabulary_id, and a code in it.
Code = tuple[str, str]
# A standard concept's id, and the source concept's.
UNMAPPED = (0, 0)
_VOCABULARIES = {
    "SNOMEDCT_US": "SNOMED",
    "SNOMEDCT": "SNOMED",
    "RXNORM": "RxNorm",
    "LNC": "LOINC",
    "ICD10CM": "ICD10CM",
    "ICD9CM": "ICD9CM",
    "CPT": "CPT4",
    "CVX": "CVX",
    "NCI": "NCIt",
    "MSH": "MeSH",
    "HPO": "HPO",
}
_FILES = {
    "CONCEPT.csv": ("concept_id", "vocabulary_id", "concept_code", "standard_concept"),
    "CONCEPT_RELATIONSHIP.csv": ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"),
}
_MAX_LINE = 100_000


def source_codes(concepts: Iterable[Concept]) -> list[Code]:
    """Returns the codes that OMOP has vocabularies for, with those of its standard vocabularies first."""
    pairs = ((_VOCABULARIES.get((concept.scheme or "").upper()), concept.code) for concept in concepts)
    codes = dict.fromkeys((vocabulary, code) for vocabulary, code in pairs if vocabulary and code)
    return sorted(codes, key=lambda code: (code[0] != "CVX", code[0] not in ("RxNorm", "LOINC", "SNOMED")))


def _rows(folder: Path, name: str) -> Iterator[tuple[str, ...]]:
    try:
        with (folder / name).open("rb") as file:
            lines = stream_lines(file, _MAX_LINE)
            header = next(lines, "").lower()
            # Athena's files are tab-separated, and their quotes are plain characters.
            dialect = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if "\t" in header else {}
            columns = next(csv.reader([header], **dialect), [])  # type: ignore[arg-type]
            pick = itemgetter(*map(columns.index, _FILES[name]))
            yield from map(pick, filter(any, csv.reader(lines, **dialect)))  # type: ignore[arg-type]
    except OSError as error:
        raise UsageError(f"cannot read {folder / name}: {error.strerror}") from error
    except (ValueError, IndexError, InputError, csv.Error) as error:
        raise UsageError(f"every row of {folder / name} must have the columns {', '.join(_FILES[name])}") from error


def check_vocabulary(folder: Path) -> None:
    """Raises UsageError now, rather than at the end of a long run."""
    for name in _FILES:
        with closing(_rows(folder, name)) as rows:  # type: ignore[type-var]
            next(rows, None)


def vocabulary_stamp(folder: Path | None) -> list[int]:
    """Tells one release from another without reading gigabytes."""
    return [(folder / name).stat().st_size for name in _FILES] if folder else []


def map_codes(folder: Path, codes: Set[Code]) -> dict[Code, tuple[int, int]]:
    """Returns the standard and the source concept id of each code that the folder's files have.

    A code that maps to several standard concepts gets 0 for the first, as no one of them is its meaning.
    """
    concepts, relationships = (_rows(folder, name) for name in _FILES)
    sources = {}
    targets = defaultdict(set)
    for concept_id, vocabulary, code, standard in concepts:
        if (vocabulary, code) in codes and concept_id.isdecimal():
            sources[concept_id] = (vocabulary, code)
            targets[concept_id].update([concept_id] if standard == "S" else [])
    for source, target, relationship, invalid in relationships:
        if relationship == "Maps to" and source in sources and target.isdecimal() and not invalid:
            targets[source].add(target)
    return {
        code: (int(*targets[concept_id]) if len(targets[concept_id]) == 1 else 0, int(concept_id))
        for concept_id, code in sources.items()
    }
