"""Decides, for each document, which stages it still needs, and runs them."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clinicas.config.options import declared
from clinicas.config.settings import EMBEDDED, Lookup, Settings
from clinicas.document import Document, XmiStyle
from clinicas.errors import InputError, UsageError
from clinicas.models.folders import forget_models, kind_of
from clinicas.pipeline.catalog import find_stage, ordered_stages, trained_stage
from clinicas.pipeline.job import Job
from clinicas.pipeline.job_file import read_job
from clinicas.stages.assertion.cue_files import load_cues
from clinicas.stages.contract import Stage
from clinicas.stages.text.section_patterns import load_patterns
from clinicas.terminology.opening import open_dictionary
from clinicas.xmi.cassis_merge import merge_into
from clinicas.xmi.reading import read_xmi
from clinicas.xmi.removal import without_layers


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A note's many small records would set off collections that walk every word cache, and free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """Adds layers to notes. Make one with `load`."""

    # Every stage in running order, with its chosen engine, since any may be needed as a prerequisite.
    stages: tuple[Stage, ...]
    wanted: frozenset[str]
    replace: frozenset[str] = frozenset()
    settings: Settings = field(default_factory=Settings)
    xmi_style: XmiStyle = field(default_factory=XmiStyle)

    def __call__(self, note: str | Document) -> Document:
        """Annotates a text, or a document from `clinicas.read`, keeping the layers that it already has.

        Raises:
            InputError: Replacing a layer would delete gold annotations, or some that others refer to.
        """
        document = Document(note) if isinstance(note, str) else note
        if not isinstance(document, Document):
            raise InputError(f"a note is a string or a Document, not {type(note).__name__}")
        wanted = set(self.wanted | self.replace)
        if self.replace and document.layers:
            outdated = self._with_dependents(self.replace)
            wanted |= outdated & document.layers
            bare = read_xmi(without_layers(document.to_xmi(), sorted(outdated)), document.name)
            bare.id, bare.patient, bare.date = document.id, document.patient, document.date
            document = bare
        missing = self._missing(wanted, document.layers)
        # A pipeline of no stages is for looking at XMI, so it completes every layer.
        used = {stage.name for stage in self._missing(wanted or set(document.layers), set())}
        with _collector_paused():
            for stage in self.stages:
                if stage in missing:
                    stage.run(document, self.settings)
                    document.layers.add(stage.name)
                elif stage.complete and stage.name in used & document.layers and document.source:
                    stage.complete(document, self.settings)
        document.scratch.clear()
        if self.xmi_style != XmiStyle():
            document.xmi_style = self.xmi_style
        return document

    def pipe(self, notes: Iterable[str | Document]) -> Iterator[Document]:
        """Annotates each note as it is asked for, so any number take the memory of one."""
        if isinstance(notes, str):
            raise UsageError("pipe takes several notes; for one, call the pipeline itself")
        return map(self, notes)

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
    models: Iterable[str | Path] | None = None,
    template: str | Path | None = None,
    date_order: str | None = None,
    extensions: bool | None = None,
    role_spans: str | None = None,
) -> Pipeline:
    """Returns a pipeline. Its models are read when a note first needs them.

    Args:
        pipeline: `default`, `fast`, `full`, or the path of a job file.
        stages: Run only these, and whichever of their prerequisites a note lacks.
        replace: Recompute these layers, and those built on them, even if a note has them.
        engines: For a stage's name, the engine to use in place of the pipeline's.
        cues: Files that add assertion cues or remove ours: tables, or medspaCy's ConText rules.
        dictionaries: Built dictionaries, or those of cTAKES. `embedded` is ours, and the default.
        target_rules: medspaCy's rule files, for the `target-rules` engine.
        spacy_model: A package or folder, for the `scispacy-model` engine.
        models: Folders from `clinicas train`.
        template: The name or file of a template to fill.
        date_order: `mdy` or `dmy`, to read dates in the text that could be either.
        extensions: Whether XMI gets frames, in types that cTAKES cannot read.
        role_spans: What an argument covers in XMI: `head` or `full`.

    Raises:
        UsageError: The pipeline, a stage or an engine does not exist, or one of the files is wrong.
    """
    job = read_job(pipeline).updated(stages=stages, replace=replace, cues=cues, dictionaries=dictionaries)
    job = job.updated(
        models=models, template=template, date_order=date_order, extensions=extensions, role_spans=role_spans
    )
    return build(job.updated(target_rules=target_rules, spacy_model=spacy_model).with_engines(engines or {}))


def wanted_stages(job: Job) -> frozenset[str]:
    """A template, a trained model or a format brings its stage with it."""
    implied = [
        *map(kind_of, job.models),
        *["template"] * bool(job.template or "cases" in job.formats),
        *["time"] * ("timelines" in job.formats),
    ]
    return frozenset([*(job.stages or dict(job.engines)), *implied])


def build(job: Job) -> Pipeline:
    """Reads the user's own files now, so that a fault in one shows before any note is read."""
    if job.configurations:
        raise UsageError("this job has several configurations, which only `clinicas annotate` can run")
    job = job.with_absolute_paths()
    if job.models:
        forget_models()
    wanted = wanted_stages(job)
    chosen = {name: find_stage(name) for name in sorted(wanted)} | {
        n: find_stage(n, engine) for n, engine in job.engines
    }
    chosen |= {stage.name: stage for stage in map(trained_stage, job.models) if stage}
    lookup = Lookup(**{item.field: getattr(job, item.field) for item in declared(Lookup)})
    settings = Settings(
        cues=job.cues,
        dictionaries=job.dictionaries,
        lookup=lookup,
        section_patterns=job.section_patterns,
        target_rules=job.target_rules,
        spacy_model=job.spacy_model,
        models=job.models,
        template=job.template,
        date_order=job.date_order,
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
        stages=tuple(ordered_stages(chosen)),
        wanted=wanted,
        xmi_style=XmiStyle(job.extensions, job.role_spans == "full"),
        replace=frozenset(job.replace),
    )
