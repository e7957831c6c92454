"""Digests of whatever, beside a note, decides its output."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import file_digest, sha256
from pathlib import Path

from clinicas.config.options import Declared, declared
from clinicas.config.settings import RESOURCES
from clinicas.pipeline import Pipeline
from clinicas.pipeline.job import Job
from clinicas.pipeline.plugins import plugin_files
from clinicas.terminology.opening import dictionary_files
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR

_CODE = Path(__file__).parent.parent
_CODE_SUFFIXES = (".py", ".js", ".css", ".html")


def _digest(paths: Iterable[Path]) -> str:
    digest = sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix != ".pyc" and path.is_file())


def installed_digests() -> dict[str, str]:
    """Returns a digest of our code, and one of each folder of resources."""
    code = sorted(path for path in _CODE.rglob("*.*") if path.suffix in _CODE_SUFFIXES)
    folders = sorted(path for path in RESOURCES.glob("[!._]*") if path.is_dir())
    digests = {"code": _digest(code + _files_below(CTAKES_DESCRIPTOR.parent))}
    return digests | {folder.name: _digest(_files_below(folder)) for folder in folders}


def _files_named(item: Declared, path: Path) -> list[Path]:
    if item.field == "dictionaries":
        # A cTAKES descriptor names further files.
        return dictionary_files(path)
    if path.is_dir():
        return _files_below(path)
    return [path] if path.is_file() else []


def job_digests(job: Job, pipeline: Pipeline) -> dict[str, str]:
    """Returns a digest of the options that can change a note's result, and one of the files that they name.

    A file counts by its content and its suffix, so that moving it redoes nothing.
    """
    job = replace(job, stages=tuple(sorted(pipeline.wanted)), formats=tuple(sorted(job.formats)))
    choices: list[object] = [sorted(job.engines)]
    files = plugin_files(stage.run for stage in pipeline.stages)
    for item in declared(type(job)):
        if not item.option.changes_notes:
            continue
        for value in item.values_in(job):
            if path := item.path_of(value):
                choices.append((item.field, path.suffix.lower()))
                files += _files_named(item, path)
            else:
                choices.append((item.field, str(value)))
    return {"job": sha256(repr(choices).encode()).hexdigest(), "user_files": _digest(files)}
