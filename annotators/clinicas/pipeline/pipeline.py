"""Decides, for each document, which stages it still needs, and runs them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from clinicas.assertion.cue_files import load_cues
from clinicas.cas.document import Document
from clinicas.cas.reading import read_xmi
from clinicas.cas.removal import without_layers
from clinicas.pipeline.catalog import STAGE_NAMES, find_stage
from clinicas.pipeline.job import Job
from clinicas.pipeline.job_file import read_job
from clinicas.stage import Settings, Stage


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """Adds layers to notes. Make one with `load`."""

    # Every stage in running order, with its chosen engine, since any may be needed as a prerequisite.
    stages: tuple[Stage, ...]
    wanted: frozenset[str]
    replace: frozenset[str] = frozenset()
    settings: Settings = field(default_factory=Settings)

    def __call__(self, note: str | Document) -> Document:
        """Annotates a text, or a document from `clinicas.read`, keeping the layers that it already has.

        Raises:
            InputError: Replacing a layer would delete gold annotations, or some that others refer to.
        """
        document = Document(note) if isinstance(note, str) else note
        wanted = set(self.wanted | self.replace)
        if self.replace and document.layers:
            outdated = self._with_dependents(self.replace)
            wanted |= outdated & document.layers
            bare = read_xmi(without_layers(document.to_xmi(), sorted(outdated)), document.name)
            bare.id, bare.patient, bare.date = document.id, document.patient, document.date
            document = bare
        for stage in self._missing(wanted, document.layers):
            stage.run(document, self.settings)
            document.layers.add(stage.name)
        document.scratch.clear()
        return document

    def _with_dependents(self, layers: frozenset[str]) -> set[str]:
        found = set(layers)
        for stage in self.stages:
            if found.intersection(stage.reads):
                found.add(stage.name)
        return found

    def _missing(self, wanted: set[str], present: set[str]) -> list[Stage]:
        needed = wanted - present
        for stage in reversed(self.stages):
            if stage.name in needed:
                needed.update(set(stage.reads) - present)
        return [stage for stage in self.stages if stage.name in needed]


def load(
    pipeline: str | Path = "default",
    *,
    stages: Iterable[str] | None = None,
    replace: Iterable[str] | None = None,
    engines: Mapping[str, str] | None = None,
    cues: Iterable[str | Path] | None = None,
) -> Pipeline:
    """Returns a pipeline. Its models are read when a note first needs them.

    Args:
        pipeline: `default`, `fast`, or the path of a job file.
        stages: Run only these, and whichever of their prerequisites a note lacks.
        replace: Recompute these layers, and those built on them, even if a note has them.
        engines: For a stage's name, the engine to use in place of the pipeline's.
        cues: Files that add assertion cues or remove ours: tables, or medspaCy's ConText rules.

    Raises:
        UsageError: The pipeline, a stage or an engine does not exist, or a job or cue file is wrong.
    """
    return build(read_job(pipeline).updated(stages=stages, replace=replace, cues=cues), engines)


def build(job: Job, engines: Mapping[str, str] | None = None) -> Pipeline:
    chosen = {name: find_stage(name, engine) for name, engine in (dict(job.engines) | dict(engines or {})).items()}
    settings = Settings(cues=tuple(path.absolute() for path in job.cues))
    if settings.cues:
        load_cues(settings.cues)
    return Pipeline(
        settings=settings,
        stages=tuple(chosen.get(name) or find_stage(name) for name in STAGE_NAMES),
        wanted=frozenset(job.stages or dict(job.engines)),
        replace=frozenset(job.replace),
    )
