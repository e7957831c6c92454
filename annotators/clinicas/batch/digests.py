"""Digests of whatever, beside a note, decides its output."""

from collections.abc import Iterable
from dataclasses import fields
from hashlib import file_digest, sha256
from pathlib import Path

from clinicas.pipeline import Pipeline
from clinicas.pipeline.job import Job
from clinicas.stage import RESOURCES

_CODE = Path(__file__).parent.parent


def digest_files(paths: Iterable[Path]) -> str:
    digest = sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _files(path: Path) -> list[Path]:
    return sorted(p for p in path.iterdir() if p.is_file() and p.name[0] != ".") if path.is_dir() else [path]


def job_digests(job: Job, pipeline: Pipeline) -> dict[str, str]:
    """Limits and inputs are left out, so that raising a limit or adding notes redoes nothing."""
    choices = (sorted(job.engines), sorted(pipeline.wanted), sorted(job.replace), sorted(job.formats))
    digests = {
        "job": sha256(repr(choices).encode()).hexdigest(),
        "code": digest_files(sorted(_CODE.rglob("*.py"))),
        "rules": digest_files(_files(RESOURCES / "rules")),
    }
    for setting in fields(pipeline.settings):
        value = getattr(pipeline.settings, setting.name)
        paths = value if isinstance(value, tuple) else [value]
        digests[setting.name] = digest_files(file for path in paths for file in _files(path))
    return digests
