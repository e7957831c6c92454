"""The `ancestors` table: what each concept of a run is a kind of. It joins `mentions` on the column `concept`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from clinicas.document import Document
from clinicas.terminology.hierarchy import open_hierarchy
from clinicas.writers.rows import Row, concept_rows, keys_of

NAME = "ancestors"
COLUMNS = dict.fromkeys(["concept", "cui", "name", "codes", "ancestor", "ancestor_cui", "ancestor_codes"], "string")


def concepts_part(document: Document) -> bytes:
    """Returns a note's concepts, for `rows_by_concept`."""
    return json.dumps(concept_rows(document)).encode()


def rows_by_concept(parts: Iterable[bytes], dictionaries: tuple[Path, ...]) -> Iterator[list[Row]]:
    """Yields the rows of each distinct concept. A concept is its own ancestor, so one join finds all of a kind."""
    hierarchy = open_hierarchy(dictionaries)
    seen: set[str] = set()
    for concept, cui, name, codes in (row for part in parts if part for row in json.loads(part)):
        if concept in seen:
            continue
        seen.add(concept)
        above = [(found.name, *_cells(found.keys)) for found in hierarchy.ancestors(keys_of(cui, codes))]
        yield [(concept, cui, name, codes, *cells) for cells in above or [(name, cui, codes)]]


def _cells(keys: tuple[str, ...]) -> tuple[str, str]:
    """Returns the CUIs and the codes."""
    return ";".join(key for key in keys if "|" not in key), ";".join(key for key in keys if "|" in key)
