"""Reads the tab-separated files that hold headings, cues and terms."""

from collections.abc import Iterator
from pathlib import Path


def read_rules(path: Path) -> Iterator[list[str]]:
    """Yields each line's cells. Blank lines and lines that start with `#` are skipped."""
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        if line.strip() and not line.startswith("#"):
            yield [cell.strip() for cell in line.split("\t")]
