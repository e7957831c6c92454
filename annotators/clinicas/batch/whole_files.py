"""Writes files so that each appears complete or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from uuid import uuid4

_SCRATCH = ".clinicas-work-"


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    # Each run has its own, so a worker that outlives a killed run cannot write into the next.
    scratch: Path

    @contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        with self.replacing(name) as partial, partial.open("wb") as file:
            yield file

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """Yields a path to write to, and then moves it into place."""
        partial, target = self.scratch / f".{uuid4().hex}", self.path / name
        try:
            yield partial
            if "/" in name:
                target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise

    def write(self, name: str, data: bytes) -> None:
        with self.create(name) as file:
            file.write(data)

    def size(self, name: str) -> int | None:
        try:
            return (self.path / name).stat().st_size
        except OSError:
            return None


@contextmanager
def open_output(path: Path) -> Iterator[OutputFolder]:
    """The caller must hold the folder's lock, as this clears what killed runs left."""

    def clear() -> None:
        for scratch in path.glob(f"{_SCRATCH}*"):
            shutil.rmtree(scratch, ignore_errors=True)

    folder = OutputFolder(path.absolute(), path.absolute() / f"{_SCRATCH}{uuid4().hex}")
    clear()
    folder.scratch.mkdir()
    try:
        yield folder
    finally:
        clear()
