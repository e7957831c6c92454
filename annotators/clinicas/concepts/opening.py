"""Opens a dictionary of any kind, once in each process."""

from functools import cache
from pathlib import Path

from clinicas.concepts.ctakes_descriptor import read_specification
from clinicas.concepts.ctakes_dictionary import COMPILED, CtakesDictionary
from clinicas.concepts.dictionary import Dictionary
from clinicas.errors import UsageError
from clinicas.stage import EMBEDDED, RESOURCES


def _folder(path: Path) -> Path | None:
    folder = RESOURCES / "dictionary" if path == EMBEDDED else path
    return folder if (folder / "manifest.json").is_file() else None


def dictionary_files(path: Path) -> list[Path]:
    """Lists the files that decide what a dictionary finds."""
    if folder := _folder(path):
        return sorted(file for file in folder.iterdir() if file.suffix in (".json", ".jsonl", ".npy"))
    return [path] if path.suffix == COMPILED else read_specification(path).files


@cache
def open_dictionary(path: Path) -> Dictionary | CtakesDictionary:
    """Raises UsageError, with the file and line, if it cannot be used."""
    if folder := _folder(path):
        return Dictionary(folder)
    if not path.is_file():
        raise UsageError(f"{path} is not a BSV file, a lookup descriptor or an HSQLDB script, nor 'embedded'")
    return (
        CtakesDictionary.load(path) if path.suffix == COMPILED else CtakesDictionary.compile(read_specification(path))
    )
