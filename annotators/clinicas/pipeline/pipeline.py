"""Decides, for each document, which stages it still needs, and runs them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clinicas.assertion.cue_files import load_cues
from clinicas.cas.cassis_merge import merge_into
from clinicas.cas.document import Document
from clinicas.cas.reading import read_xmi
from clinicas.cas.removal import without_layers
from clinicas.concepts.opening import open_dictionary
from clinicas.options import declared
from clinicas.pipeline.catalog import STAGE_NAMES, find_stage
from clinicas.pipeline.job import Job
from clinicas.pipeline.job_file import read_job
from clinicas.stage import EMBEDDED, Lookup, Settings, Stage
from clinicas.text.section_patterns import load_patterns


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

    def process(self, cas: Any) -> None:
        """Adds the layers to a dkpro-cassis CAS, in place. Its type system must hold cTAKES' types."""
        merge_into(cas, lambda xmi: self(read_xmi(xmi)).to_xmi())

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
    dictionaries: Iterable[str | Path] | None = None,
    target_rules: Iterable[str | Path] | None = None,
    spacy_model: str | Path | None = None,
) -> Pipeline:
    """Returns a pipeline. Its models are read when a note first needs them.

    Args:
        pipeline: `default`, `fast`, or the path of a job file.
        stages: Run only these, and whichever of their prerequisites a note lacks.
        replace: Recompute these layers, and those built on them, even if a note has them.
        engines: For a stage's name, the engine to use in place of the pipeline's.
        cues: Files that add assertion cues or remove ours: tables, or medspaCy's ConText rules.
        dictionaries: Built dictionaries, or those of cTAKES. `embedded` is ours, and the default.
        target_rules: medspaCy's rule files, for the `target-rules` engine.
        spacy_model: A package or folder, for the `scispacy-model` engine.

    Raises:
        UsageError: The pipeline, a stage or an engine does not exist, or one of the files is wrong.
    """
    job = read_job(pipeline).updated(stages=stages, replace=replace, cues=cues, dictionaries=dictionaries)
    return build(job.updated(target_rules=target_rules, spacy_model=spacy_model).with_engines(engines or {}))


def build(job: Job) -> Pipeline:
    """Reads the user's own files now, so that a fault in one shows before any note is read."""
    job = job.with_absolute_paths()
    chosen = {name: find_stage(name, engine) for name, engine in job.engines}
    lookup = Lookup(**{item.field: getattr(job, item.field) for item in declared(Lookup)})
    settings = Settings(
        cues=job.cues,
        dictionaries=job.dictionaries,
        lookup=lookup,
        section_patterns=job.section_patterns,
        target_rules=job.target_rules,
        spacy_model=job.spacy_model,
    )
    # The user may have edited them since this process last read them.
    if settings.cues:
        load_cues.cache_clear()
        load_cues(settings.cues)
    if settings.section_patterns:
        load_patterns.cache_clear()
        load_patterns(settings.section_patterns)
    if settings.dictionaries != (EMBEDDED,):
        open_dictionary.cache_clear()
        for path in settings.dictionaries:
            open_dictionary(path)
    for stage in chosen.values():
        if stage.prepare:
            stage.prepare(settings)
    return Pipeline(
        settings=settings,
        stages=tuple(chosen.get(name) or find_stage(name) for name in STAGE_NAMES),
        wanted=frozenset(job.stages or dict(job.engines)),
        replace=frozenset(job.replace),
    )
