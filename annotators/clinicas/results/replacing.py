"""Replaces a result that is written all at once: one file, or the folder of a model or a dictionary."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from clinicas.errors import UsageError
from clinicas.results.access import copy_access, create_file, file_mode, make_folder, move_into_place
from clinicas.results.manifest import MANIFEST_FILE, Manifest, Origin, digest_of, manifest_beside


def table_manifest(path: Path) -> Manifest:
    """Returns the manifest of a result that is one file."""
    return Manifest(manifest_beside(path), "table")


@contextmanager
def replacing_file(path: Path, manifest: Manifest, notes: Iterable[Origin] = ()) -> Iterator[IO[bytes]]:
    """Yields a file to write, and then puts it at `path`.

    Raises:
        UsageError: The file at `path` is the user's own, or has been edited.
    """
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with create_file(partial, file_mode(path.parent)) as file:
            yield file
        manifest.check(path.name)
        manifest.add([(path.name, digest_of(partial))])
        manifest.save()
        move_into_place(partial, path)
        manifest.retain([path.name], notes)
        manifest.save()
    finally:
        partial.unlink(missing_ok=True)


def _folder_manifest(folder: Path, kind: str, unlisted: Collection[str]) -> Manifest:
    manifest = Manifest(folder / MANIFEST_FILE, kind)
    if not manifest.path.exists():
        manifest.add((path.name, digest_of(path)) for path in folder.glob("*") if path.name in unlisted)
    return manifest


def check_folder(folder: Path, kind: str, unlisted: Collection[str]) -> set[str]:
    """Checks that the model or dictionary in a folder, if any, may be replaced.

    Args:
        folder: It need not exist.
        kind: `model` or `dictionary`.
        unlisted: The files that make up the result, if release 0.2.0 wrote it and so left no manifest.

    Returns:
        The names of the other files and folders in it that are not hidden.

    Raises:
        UsageError: One of the result's files has been edited, or `folder` is a file.
    """
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; -o takes a folder")
    with _folder_manifest(folder, kind, unlisted) as manifest:
        names = set(manifest.names())
        for name in sorted(names):
            manifest.check(name)
    return {path.name for path in folder.glob("[!.]*")} - names


@contextmanager
def replacing_folder(folder: Path, kind: str, unlisted: Collection[str], index: str) -> Iterator[Path]:
    """Yields an empty folder to fill, and then puts its files in place of those of the earlier result.

    Takes the arguments of `check_folder`, and `index`, the file without which the result cannot be opened.
    """
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.is_dir())
    with TemporaryDirectory(prefix=".clinicas-", dir=nearest) as name:
        yield Path(name)
        finished = sorted(Path(name).iterdir(), key=lambda path: path.name == index)
        make_folder(folder)
        with _folder_manifest(folder, kind, unlisted) as manifest:
            for path in finished:
                manifest.check(path.name)
                path.chmod(path.stat().st_mode & file_mode(folder))
            manifest.add((path.name, digest_of(path)) for path in finished)
            manifest.save()
            # Until the index is back, nothing can open a mix of old and new files.
            with suppress(FileNotFoundError):
                copy_access((folder / index).stat(), Path(name, index))
                (folder / index).unlink()
            for path in finished:
                move_into_place(path, folder / path.name)
            manifest.retain(path.name for path in finished)
            manifest.save()
