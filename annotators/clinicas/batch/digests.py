"""Digests of whatever, beside a note, decides its output."""

from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path

from clinicas.config.settings import EMBEDDED, RESOURCES
from clinicas.pipeline import Pipeline
from clinicas.pipeline.job import Job
from clinicas.pipeline.plugins import plugin_files
from clinicas.terminology.opening import dictionary_files
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR

_CODE = Path(__file__).parent.parent


def _digest(paths: Iterable[Path]) -> str:
    digest = sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


def installed_digests() -> dict[str, str]:
    code = [
        *sorted(_CODE.rglob("*.py")),
        *sorted(_CODE.glob("viewer/*.*s")),
        *sorted(CTAKES_DESCRIPTOR.parent.glob("[!._]*.*")),
    ]
    models = ("coreference", "dictionary", "encoder", "frames", "mentions", "relations", "rules", "senses", "templates")
    return {"code": _digest(code)} | {name: _digest(sorted((RESOURCES / name).glob("[!.]*.*"))) for name in models}


def job_digests(job: Job, pipeline: Pipeline) -> dict[str, str]:
    """Limits and inputs are left out, so that raising a limit or adding notes redoes nothing."""
    kinds = [path == EMBEDDED or path.suffix.lower() for path in job.dictionaries]
    stages = (sorted(job.engines), sorted(pipeline.wanted), sorted(job.replace))
    choices = (stages, sorted(job.formats), pipeline.settings.lookup, kinds, job.spacy_model)
    reading = (
        pipeline.xmi_style,
        job.date_order,
        job.note_date,
        job.patient,
        job.patient_folders,
        Path(job.template or "").name,
    )
    own_files = [file for path in job.dictionaries if path != EMBEDDED for file in dictionary_files(path)]
    own_files += [*job.cues, *job.target_rules, *filter(None, [job.section_patterns])]
    own_files += [file for folder in job.models for file in sorted(folder.glob("*.*"))]
    own_files += [file for file in [Path(job.template or "")] if file.is_file()]
    own_files += plugin_files(stage.run for stage in pipeline.stages)
    if (model := Path(pipeline.settings.spacy_model)).is_absolute() and "scispacy-model" in dict(job.engines).values():
        own_files += sorted(path for path in model.rglob("*") if path.is_file())
    return {"job": sha256(repr((choices, reading)).encode()).hexdigest(), "user_files": _digest(own_files)}
