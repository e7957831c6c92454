"""Reads and writes job files: the stages to run, the engine of each, and any of the command's options."""

import os
from collections import defaultdict
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from lxml import etree

from clinicas.cas.safe_xml import parse_xml
from clinicas.errors import InputError, UsageError
from clinicas.options import declared
from clinicas.pipeline.catalog import DEFAULT_ENGINE
from clinicas.pipeline.job import STANDARD_INPUT, Job
from clinicas.stage import EMBEDDED

FORMAT_VERSION = 1
_FOLDER = Path(str(files("clinicas.pipelines")))
_NOT_PATHS = (STANDARD_INPUT, EMBEDDED)
_MAX_BYTES = 100_000_000


def read_job(name_or_path: str | Path) -> Job:
    """Reads one of the ready-made jobs by its name, or a job file by its path."""
    ready_made = {path.stem: path for path in sorted(_FOLDER.glob("*.xml"))}
    path = ready_made.get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        raise UsageError(f"'{name_or_path}' is not a job file, nor one of the pipelines {', '.join(ready_made)}")
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError("it is too large to be a job file")
        return parse_job(path.read_bytes(), path.resolve().parent)
    except (InputError, UsageError, OSError) as error:
        raise UsageError(f"{path}: {error}") from error


def parse_job(data: bytes, folder: Path) -> Job:
    """Paths in it are relative to `folder`."""
    root = parse_xml(data)
    try:
        etree.XMLSchema(parse_xml((_FOLDER / "job.xsd").read_bytes())).assertValid(root)
    except etree.DocumentInvalid as error:
        raise UsageError(str(error)) from error
    known = {item.flag: item for item in declared(Job)}
    given: dict[str, list[str]] = defaultdict(list)
    for element in root.iterfind("option"):
        name, value = element.get("name", ""), element.get("value", "")
        if name not in known:
            raise UsageError(f"line {element.sourceline}: there is no option '{name}'; use one of {', '.join(known)}")
        if given[name] and not known[name].takes_many:
            raise UsageError(f"line {element.sourceline}: the option '{name}' is set twice")
        is_relative = known[name].takes_paths and Path(value) not in _NOT_PATHS
        given[name].append(os.path.normpath(folder / value) if is_relative else value)
    engines = tuple((stage.get("name", ""), stage.get("engine", DEFAULT_ENGINE)) for stage in root.iterfind("stage"))
    options = {known[name].field: values if known[name].takes_many else values[0] for name, values in given.items()}
    return Job(engines=engines).updated(**options)


def write_job(job: Job, folder: Path) -> bytes:
    """Returns a file for `folder` that spells out every default."""
    root = etree.Element("job", version=str(FORMAT_VERSION))
    for name, engine in job.engines:
        etree.SubElement(root, "stage", name=name, engine=engine)
    for item in declared(Job):
        values = getattr(job, item.field)
        if item.takes_many and not item.takes_paths:
            values = [",".join(values)] if values or item.default else []
        for value in values if item.takes_many else [] if values is None else [values]:
            text = _relative(value, folder) if item.takes_paths and value not in _NOT_PATHS else str(value)
            try:
                etree.SubElement(root, "option", name=item.flag, value=text)
            except ValueError as error:
                raise UsageError(f"{item.flag}: {text!r} has characters that a job file cannot hold") from error
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _relative(path: Path, folder: Path) -> str:
    # The last part is not resolved, since a link's own name is the note's.
    whole = path.parent.resolve() / path.name
    # On Windows there is no relative path to another drive.
    with suppress(ValueError):
        whole = Path(os.path.relpath(whole, folder.resolve()))
    return whole.as_posix()
