"""Reads a job file: the stages to run, and the engine of each."""

from importlib.resources import files
from pathlib import Path

from lxml import etree

from clinicas.cas.safe_xml import parse_xml
from clinicas.errors import InputError, UsageError
from clinicas.pipeline.catalog import DEFAULT_ENGINE, find_stage
from clinicas.stage import Stage

_FOLDER = Path(str(files("clinicas.pipelines")))


def read_job(name_or_path: str | Path) -> list[Stage]:
    """Reads one of the ready-made jobs by its name, or a job file by its path."""
    ready_made = {path.stem: path for path in sorted(_FOLDER.glob("*.xml"))}
    path = ready_made.get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        raise UsageError(f"'{name_or_path}' is not a job file, nor one of the pipelines {', '.join(ready_made)}")
    try:
        root = parse_xml(path.read_bytes())
        etree.XMLSchema(parse_xml((_FOLDER / "job.xsd").read_bytes())).assertValid(root)
    except (InputError, OSError, etree.DocumentInvalid) as error:
        raise UsageError(f"{path}: {error}") from error
    return [find_stage(stage.get("name", ""), stage.get("engine", DEFAULT_ENGINE)) for stage in root]
