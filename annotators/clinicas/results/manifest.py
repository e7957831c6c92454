"""The list of the files that we wrote, by which a rerun tells them from the user's own and from edited ones.

It is a hidden file of JSON lines: a header, a line for each version of a file, and a line for each note. A file is
listed before it is put in place, so a command that is killed leaves no file that the list lacks.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Self

from clinicas.errors import UsageError
from clinicas.results.access import create_file, file_mode, move_into_place

FORMAT_VERSION = 1
MANIFEST_FILE = ".clinicas-manifest.jsonl"
# It is held in a temporary database, so that memory stays flat.
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE files (name, digest, UNIQUE (name, digest) ON CONFLICT REPLACE);
CREATE TABLE notes (name PRIMARY KEY ON CONFLICT REPLACE, whole, text) WITHOUT ROWID;
"""


class Origin(NamedTuple):
    """A note that results came from. The digests are None where they are not known."""

    # Its id or path, with `~2` and so on where that repeats.
    name: str
    # Of its content, id, patient and date.
    whole: str | None
    # Of its content alone.
    text: str | None


def digest_of(path: Path) -> str:
    """Returns a file's SHA-256."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def manifest_beside(path: Path) -> Path:
    """Returns the path of the manifest of a result that is one file."""
    return path.with_name(f".{path.name}{MANIFEST_FILE}")


def _records(path: Path) -> Iterator[dict[str, Any]]:
    with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
        for line in file:
            # The last line is cut short if the disk filled up. Its files were never put in place.
            with suppress(ValueError, TypeError):
                yield dict(json.loads(line))


def listed_names(path: Path) -> set[str]:
    """Returns the names of the files in a manifest, relative to its folder."""
    return {record["file"] for record in _records(path) if "file" in record}


def _lines(files: Iterable[tuple[str, str]], notes: Iterable[Origin]) -> Iterator[bytes]:
    for name, digest in files:
        yield json.dumps({"file": name, "sha256": digest}).encode() + b"\n"
    for name, whole, text in notes:
        yield json.dumps({"document": name, "whole": whole, "text": text}).encode() + b"\n"


class Manifest:
    """Reads a manifest, which is empty if there is none yet. Use it in a `with` statement.

    Args:
        path: Its file. The names in it are relative to that file's folder.
        kind: What the files make up: `run`, `table`, `model` or `dictionary`.

    Raises:
        UsageError: It is of a later format, or of another kind.
    """

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.folder, self._kind = path, path.parent, kind
        # The inputs of the results, relative to the folder.
        self.inputs: Sequence[str] = ()
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        for record in _records(path):
            if "format" in record:
                self._read_header(record)
            elif "document" in record:
                self.add(notes=[Origin(record["document"], record.get("whole"), record.get("text"))])
            elif "file" in record:
                self.add([(record["file"], record.get("sha256", ""))])

    def _read_header(self, header: dict[str, Any]) -> None:
        if header["format"] != FORMAT_VERSION:
            raise UsageError(f"{self.path} has format {header['format']}; upgrade clinicas, or choose another output")
        if header.get("kind") != self._kind:
            raise UsageError(f"{self.folder} holds a {header.get('kind')}, not a {self._kind}; choose another folder")
        self.inputs = header.get("inputs", ())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def names(self) -> Iterator[str]:
        """Yields the name of each file."""
        for (name,) in self._database.execute("SELECT DISTINCT name FROM files ORDER BY name"):
            if not name.startswith("/") and ".." not in PurePosixPath(name).parts:
                yield name

    def notes(self) -> Iterator[Origin]:
        """Yields the notes that the files came from."""
        return map(Origin._make, self._database.execute("SELECT name, whole, text FROM notes ORDER BY name"))

    def digests(self, name: str) -> list[str]:
        """Returns the digests of the versions of a file that we wrote, the latest last."""
        rows = self._database.execute("SELECT digest FROM files WHERE name = ? ORDER BY rowid", [name])
        return [digest for (digest,) in rows]

    def may_replace(self, name: str) -> bool:
        """Tells whether nothing is lost by replacing a file: it is absent, or is ours and either unedited or empty."""
        path = self.folder / name
        if not os.path.lexists(path):
            return True
        if not (digests := self.digests(name)) or path.is_symlink() or not path.is_file():
            return False
        return not path.stat().st_size or digest_of(path) in digests

    def check(self, name: str) -> None:
        """Raises UsageError unless the file may be replaced or removed."""
        if not self.may_replace(name):
            cause = "has been edited since it was written" if self.digests(name) else "is not recorded as a result"
            raise UsageError(f"{self.folder / name} {cause}, and would be lost; move it away, or choose another output")

    def add(self, files: Iterable[tuple[str, str]] = (), notes: Iterable[Origin] = ()) -> None:
        """Adds files, each with its digest, and notes. They reach the disk with the next `save`."""
        self._database.executemany("INSERT INTO files VALUES (?, ?)", files)
        self._database.executemany("INSERT INTO notes VALUES (?, ?, ?)", notes)

    def append(self, files: Sequence[tuple[str, str]], notes: Sequence[Origin] = ()) -> None:
        """Adds files and notes, and writes them to the end of the saved manifest at once."""
        self.add(files, notes)
        with self.path.open("ab") as file:
            file.writelines(_lines(files, notes))
            file.flush()
            os.fsync(file.fileno())

    def retain(self, names: Iterable[str], notes: Iterable[Origin] = ()) -> None:
        """Keeps the latest version of these files, and these notes. Any other file is deleted, unless it was edited."""
        self._database.execute("CREATE TABLE kept (name PRIMARY KEY ON CONFLICT IGNORE) WITHOUT ROWID")
        self._database.executemany("INSERT INTO kept VALUES (?)", ([name] for name in names))
        for name in self.names():
            is_kept = self._database.execute("SELECT 1 FROM kept WHERE name = ?", [name]).fetchone()
            if not is_kept and self.may_replace(name):
                self._delete(name)
        self._database.executescript(
            "DELETE FROM files WHERE rowid NOT IN (SELECT max(rowid) FROM files WHERE name IN kept GROUP BY name);"
            "DELETE FROM notes; DROP TABLE kept;"
        )
        self.add(notes=notes)

    def _delete(self, name: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            (self.folder / name).unlink()
        # A subfolder may be named after a patient. One that still holds anything stays.
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (self.folder / parent).rmdir()

    def save(self) -> None:
        """Writes the whole manifest."""
        partial = self.path.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        header = {"format": FORMAT_VERSION, "kind": self._kind, "inputs": list(self.inputs)}
        files = self._database.execute("SELECT name, digest FROM files ORDER BY name, rowid")
        with create_file(partial, file_mode(self.folder)) as file:
            file.write(json.dumps(header).encode() + b"\n")
            file.writelines(_lines(files, self.notes()))
            file.flush()
            os.fsync(file.fileno())
        move_into_place(partial, self.path)
