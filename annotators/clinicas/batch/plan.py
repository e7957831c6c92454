"""Lists the input files and the output of each, before any work is done."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clinicas.errors import UsageError

# What file managers and UIMA tools leave beside notes.
_NOT_NOTES = {"thumbs.db", "desktop.ini", "typesystem.xml", "__macosx"}


@dataclass(frozen=True, slots=True)
class Task:
    source: Path
    # The path below the input folder, which the output keeps.
    name: str

    def output_name(self, extension: str) -> str:
        stem, _, suffix = self.name.rpartition(".")
        if suffix.lower() != "xmi":
            return f"{self.name}.{extension}"
        return self.name if extension == "xmi" else f"{stem}.{extension}"


def find_inputs(inputs: Sequence[Path], excluded: Path | None = None) -> Iterator[Task]:
    """Yields the given files, and those below the given folders that are not hidden or in `excluded`."""
    for path in inputs:
        if path.is_dir():
            yield from _walk(path, "", {path.resolve(), *([excluded.resolve()] if excluded else [])})
        elif path.exists():
            yield Task(path, path.name)
        else:
            raise UsageError(f"{path}: no such file or folder")


def _walk(folder: Path, prefix: str, closed: set[Path]) -> Iterator[Task]:
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
    except OSError as error:
        raise UsageError(f"{folder}: {error.strerror}") from error
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or entry.name.lower() in _NOT_NOTES:
            continue
        if not entry.is_dir():
            # A broken link is kept, so that it is reported. A pipe or device would block the run.
            if entry.is_file() or not path.exists():
                yield Task(path, prefix + entry.name)
        elif (real := path.resolve()) not in closed:
            yield from _walk(path, f"{prefix}{entry.name}/", closed | {real})


def plan(inputs: Sequence[Path], output: Path, formats: Sequence[str]) -> list[Task]:
    """Raises UsageError if there is nothing to do, or an output would overwrite an input or another output."""
    if output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file; -o takes a folder")
    if any(path.is_dir() and path.resolve() == output.resolve() for path in inputs):
        raise UsageError(f"{output} is both an input and the output; choose another folder with -o")
    tasks = list(dict.fromkeys(find_inputs(inputs, output)))
    if not tasks:
        raise UsageError(f"no notes found in {', '.join(map(str, inputs))}")
    sources = {os.path.realpath(task.source): task for task in tasks}
    taken: dict[str, Task] = {}
    for task, name in ((task, task.output_name(extension)) for task in tasks for extension in formats):
        target = output / name
        # Case is ignored because many disks ignore it.
        if (other := taken.setdefault(name.casefold(), task)) is not task:
            raise UsageError(
                f"{other.source} and {task.source} would both be written to {target}; "
                "rename one, or give a folder that holds both"
            )
        if overwritten := sources.get(os.path.realpath(target)):
            raise UsageError(
                f"the output would overwrite the input {overwritten.source}; choose another folder with -o"
            )
    return tasks
