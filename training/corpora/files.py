"""Opens the compressed files of the data folder."""

import json
import lzma
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinicas.readers.conll import read_blocks


def read_text(path: Path) -> str:
    return lzma.decompress(path.read_bytes()).decode()


def read_lines(path: Path) -> list[str]:
    return read_text(path).rstrip("\n").split("\n")


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in read_lines(path)]


def read_archive(path: Path) -> dict[str, str]:
    """Maps the base name of each file in a tar archive to its text."""
    with tarfile.open(path) as archive:
        streams = ((Path(member.name).name, archive.extractfile(member)) for member in archive)
        return {name: stream.read().decode() for name, stream in streams if stream}


def read_columns(path: Path) -> Iterator[tuple[dict[str, str], list[list[str]]]]:
    """Yields each CoNLL sentence as its `# key = value` comments and its rows."""
    return ((block.comments, block.rows) for block in read_blocks(read_text(path)))
