"""Lists the files in the folders that a user names."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clinicas.batch.record import JOB_FILE
from clinicas.config.options import STANDARD_INPUT
from clinicas.errors import UsageError
from clinicas.readers.files import is_skipped
from clinicas.viewer.pages import INDEX
from clinicas.writers import FORMATS
from clinicas.writers.format import RunFormat

_TABLES = {name.partition("/")[0] for f in FORMATS.values() if isinstance(f, RunFormat) for name in f.files} | {INDEX}


@dataclass(frozen=True, slots=True)
class InputFile:
    # Which of the user's inputs it is, or is in.
    number: int
    path: str
    # The path below the input folder, which the output keeps.
    name: str
    real_path: str


def find_inputs(
    inputs: Sequence[Path], excluded: Sequence[Path] = (), suffixes: tuple[str, ...] = ()
) -> Iterator[InputFile]:
    """Yields the given files, and those below the given folders that are not hidden or in `excluded`."""
    for number, path in enumerate(inputs):
        if path == STANDARD_INPUT:
            yield InputFile(number, str(path), "stdin", "")
        elif path.is_dir():
            found = _walk(number, path, set(map(os.path.realpath, excluded)))
            yield from (file for file in found if not suffixes or file.name.lower().endswith(suffixes))
        elif path.exists():
            yield InputFile(number, str(path), path.name, os.path.realpath(path))
        else:
            raise UsageError(f"{path}: no such file or folder")


def _walk(number: int, top: Path, excluded: set[str]) -> Iterator[InputFile]:
    waiting = [(top, "", excluded)]
    while waiting:
        folder, prefix, closed = waiting.pop()
        if (real := os.path.realpath(folder)) in closed:
            continue
        closed = closed | {real}
        try:
            # An earlier run's XMI is good input, but its tables are not notes.
            skipped = _TABLES if (folder / JOB_FILE).exists() else ()
            with os.scandir(folder) as entries:
                for entry in entries:
                    if is_skipped(entry.name) or entry.name in skipped:
                        continue
                    if entry.is_dir():
                        waiting.append((folder / entry.name, f"{prefix}{entry.name}/", closed))
                    # A broken link is kept, so that it is reported. A pipe or device would block the run.
                    elif entry.is_file() or not Path(entry).exists():
                        target = os.path.realpath(entry) if entry.is_symlink() else f"{real}{os.sep}{entry.name}"
                        if target not in excluded:
                            yield InputFile(number, entry.path, prefix + entry.name, target)
        except OSError as error:
            raise UsageError(f"{folder}: {error.strerror}") from error
