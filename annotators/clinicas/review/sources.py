"""Lists the notes of a finished run, each with a stamp that changes whenever the note's result does."""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from clinicas.batch.record import finished_run
from clinicas.document import Document
from clinicas.document.annotations import Attribute, Concept, Mention, Span
from clinicas.errors import InputError, UsageError
from clinicas.review.notes import RunNote
from clinicas.xmi.reading import read_xmi

_JSON_FILE = "documents.jsonl"
_PLAIN_FIELDS = {field.name for field in fields(Mention)} - {"concepts", "attributes", "evidence"}


class Source(NamedTuple):
    """A note that can be read when it is needed."""

    stamp: str
    read: Callable[[], RunNote]


def check_run(folder: Path) -> None:
    """Raises UsageError unless the folder holds a finished run."""
    if not finished_run(folder):
        raise UsageError(f"{folder} is not the folder of a finished run; run `clinicas annotate NOTES -o {folder}`")


def list_sources(folder: Path, formats: tuple[str, ...]) -> Iterator[Source]:
    """Yields the notes of a run that wrote these formats. Raises UsageError if none of them holds the notes' text."""
    names = {name.partition(":")[0] for name in formats}
    if "jsonl" in names:
        with (folder / _JSON_FILE).open("rb") as file:
            for number, line in enumerate(file, 1):
                yield Source(sha256(line).hexdigest(), partial(_read_line, line, f"{file.name}, line {number}"))
    elif "xmi" in names:
        for path in sorted(folder.rglob("*.xmi")):
            name, status = path.relative_to(folder).as_posix(), path.stat()
            yield Source(f"{name}:{status.st_size}:{status.st_mtime_ns}", partial(_read_file, path, name))
    else:
        raise UsageError(
            f"the run in {folder} has no XMI or JSON, and so lacks the notes' text; "
            f"run it again with --format {','.join(formats)},jsonl"
        )


def _read_file(path: Path, name: str) -> RunNote:
    try:
        document = read_xmi(path.read_bytes(), name)
        return replace(RunNote.of(document), name=document.id or name.removesuffix(".xmi"))
    except InputError as error:
        raise UsageError(f"{path}: {error}; delete it, and repeat the run to write it again") from error


def _read_line(line: bytes, place: str) -> RunNote:
    try:
        content = json.loads(line)
        document = Document(content["text"], content["document"], patient=content["patient"])
        document.sentences = [Span(**sentence) for sentence in content["sentences"]]
        document.mentions = [
            Mention(
                **{name: value for name, value in mention.items() if name in _PLAIN_FIELDS},
                concepts=tuple(Concept(**concept) for concept in mention["concepts"]),
                attributes=tuple(Attribute(**attribute) for attribute in mention["attributes"]),
            )
            for mention in content["mentions"]
        ]
        return replace(RunNote.of(document), date=content["date"])
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{place} is damaged; delete the file, and repeat the run to write it again") from error
