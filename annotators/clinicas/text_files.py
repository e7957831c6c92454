"""Reads text as people save it: notes, and the tab-separated files of headings, cues and terms."""

import re
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def numbered_rules(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yields each line's number and cells, which tabs or runs of spaces divide. `#` starts a comment line."""
    for number, line in enumerate(decode(path.read_bytes()).splitlines(), 1):
        if line.strip() and not line.lstrip(' \t"').startswith("#"):
            yield number, [cell.strip('"') for cell in re.split(r"\s*\t\s*|\s{2,}", line.strip())]


def read_rules(path: Path) -> Iterator[list[str]]:
    return (cells for _, cells in numbered_rules(path))
