"""Reads a note from a text or XMI file."""

import re
from pathlib import Path

from clinicas.cas.document import Document
from clinicas.cas.reading import read_xmi
from clinicas.errors import InputError
from clinicas.text_files import decode

MAX_CHARACTERS = 2_000_000
# The most that a character of the note can plausibly take up in each kind of file.
_TEXT_BYTES_A_CHARACTER = 4
_XMI_BYTES_A_CHARACTER = 250
# Reading these as one plain note would mix patients, or annotate markup.
_OTHER_FORMATS = frozenset(
    ".csv .tsv .xls .xlsx .parquet .json .jsonl .ndjson .xml .htm .html .rtf .doc .docx .odt .pdf "
    ".zip .gz .xz .bz2 .tar .png .jpg .jpeg .tif .tiff".split()
)
_XMI_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:<[?!][^>]*+>\s*+)*+<\w+:XMI\b")
_BINARY = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SAMPLE = 4096


def read(path: str | Path, *, name: str | None = None, max_characters: int = MAX_CHARACTERS) -> Document:
    """Reads a plain-text note in UTF-8, UTF-16 or Windows-1252, or an XMI file with its layers.

    Args:
        path: The file.
        name: What the document is called in its XMI. Defaults to the file's name.
        max_characters: The longest note to accept.

    Raises:
        InputError: The file is broken, too large, or of another format.
        OSError: The file cannot be opened.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(_SAMPLE)
        is_xmi = suffix == ".xmi" or bool(_XMI_START.match(start))
        if not is_xmi and (suffix in _OTHER_FORMATS or start.startswith((b"{\\rtf", b"%PDF-"))):
            raise InputError("only plain text and XMI are read; save each note as a text file")
        max_bytes = _SAMPLE + max_characters * (_XMI_BYTES_A_CHARACTER if is_xmi else _TEXT_BYTES_A_CHARACTER)
        if path.stat().st_size > max_bytes:
            raise _too_long(max_characters)
        data = start + file.read()
    name = name or path.name
    document = read_xmi(data, name) if is_xmi else Document(_note_text(data), name)
    if len(document.text) > max_characters:
        raise _too_long(max_characters)
    return document


def _too_long(limit: int) -> InputError:
    return InputError(f"it is larger than the limit of {limit:,} characters a note; raise it with --max-characters")


def _note_text(data: bytes) -> str:
    text = decode(data)
    sample = text[:_SAMPLE].rstrip("\x00")
    if len(_BINARY.findall(sample)) > max(3, len(sample) // 20):
        raise InputError("it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
    return text
