"""Lists the notes of a finished run, each with a stamp that changes whenever the note's result does."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from clinicas.batch.record import finished_run
from clinicas.document.json_reading import JSON_FILE, read_json_line
from clinicas.errors import InputError, UsageError
from clinicas.results.manifest import MANIFEST_FILE, listed_names
from clinicas.review.notes import RunNote
from clinicas.xmi.reading import read_xmi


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
        with (folder / JSON_FILE).open("rb") as file:
            for number, line in enumerate(file, 1):
                yield Source(sha256(line).hexdigest(), partial(_read_line, line, f"{file.name}, line {number}"))
    elif "xmi" in names:
        # Release 0.2.0 kept no manifest.
        listed = listed_names(folder / MANIFEST_FILE) or {
            p.relative_to(folder).as_posix() for p in folder.rglob("*.xmi")
        }
        for name in sorted(name for name in listed if name.endswith(".xmi")):
            if not (path := folder / name).is_file():
                raise UsageError(f"{path} is missing; repeat the run to write it again")
            status = path.stat()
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
    return RunNote.of(read_json_line(line, place))
