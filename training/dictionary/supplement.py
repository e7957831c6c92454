"""Reads our own list of everyday concepts."""

from collections.abc import Iterator
from pathlib import Path

from clinicas.text_files import read_rules

SUPPLEMENT = Path(__file__).with_name("supplement.tsv")


def read_supplement() -> Iterator[tuple[str, str | None, list[str]]]:
    """Yields each concept's group, CUI and terms, with their marks. Its name is the first term."""
    for group, cui, terms in read_rules(SUPPLEMENT):
        yield group, None if cui == "-" else cui, terms.split("|")
