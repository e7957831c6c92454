"""Reads notes from text, RTF and XMI files, tables, FHIR exports and archives."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinicas.document import Document
from clinicas.errors import InputError
from clinicas.readers.files import read_file
from clinicas.readers.note import Note, Problem
from clinicas.readers.options import ReadOptions


def read_all(path: str | Path, **options: Any) -> Iterator[Document]:
    """Yields each note in a file of any input format, without holding the others in memory.

    Args:
        path: The file.
        **options: The command's reading options, such as `text_column` or `max_characters`.

    Raises:
        InputError: The file, or a note in it, is broken or too large.
        OSError: The file cannot be opened.
    """
    chosen = ReadOptions().updated(**options)
    with Path(path).open("rb") as stream:
        for item in read_file(stream, Path(path).name, chosen):
            if isinstance(item, Note):
                yield item.to_document(chosen)
            elif isinstance(item, Problem) and item.is_failure:
                raise InputError(f"{item.place}: {item.cause}")


def read(path: str | Path, **options: Any) -> Document:
    """Reads a file that holds one note: text, RTF, or XMI with its layers. Takes the arguments of `read_all`."""
    documents = read_all(path, **options)
    if (first := next(documents, None)) is None or next(documents, None):
        raise InputError(f"{Path(path).name} does not hold exactly one note; use read_all")
    return first
