"""Decides, for each document, which stages it still needs, and runs them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from clinicas.config.settings import EMBEDDED, Settings
from clinicas.document import Document, XmiStyle
from clinicas.errors import InputError, UsageError
from clinicas.garbage import collector_paused
from clinicas.models.folders import forget_models, kind_of
from clinicas.pipeline.catalog import find_stage, ordered_stages, trained_stage
from clinicas.pipeline.job import PIPELINE_OPTIONS, Job
from clinicas.pipeline.job_file import read_job
from clinicas.stages.assertion.cue_files import load_cues
from clinicas.stages.contract import Stage
from clinicas.stages.text.section_patterns import load_patterns
from clinicas.terminology.opening import open_dictionary
from clinicas.xmi.cassis_merge import merge_into
from clinicas.xmi.reading import MAX_PARSED_FILES, read_xmi
from clinicas.xmi.removal import without_layers
from clinicas.xmi.writing import as_xmi_file

# A batch's vectors are all in memory at once, and a larger one is no quicker.
_FULL_BATCH_CHARACTERS = 40_000


class _Plan(NamedTuple):
    """A document, with the names of the stages that it lacks, and of those that it has and this pipeline uses."""

    document: Document
    missing: set[str]
    given: set[str]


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
        """Annotates one note. The layers that it already has are kept.

        Args:
            note: A text, or a document such as `clinicas.read` returns.

        Returns:
            The annotated document. It is the given one, changed in place, unless the `replace` option made a new one.

        Raises:
            InputError: Replacing a layer would delete gold annotations, or annotations that others refer to.
        """
        return self._annotate([_as_document(note)])[0]

    def pipe(self, notes: Iterable[str | Document], *, batch_size: int = 1) -> Iterator[Document]:
        """Annotates many notes in this process, each when it is asked for, so that memory stays flat.

        Args:
            notes: Texts or documents.
            batch_size: How many notes to read ahead at most. Each stage then runs on them all before the next starts,
                which is quicker and gives the same results. An error in one note is raised for its whole batch.

        Returns:
            An iterator over the annotated documents, in the same order.
        """
        if isinstance(notes, str):
            raise UsageError("pipe takes several notes; for one, call the pipeline itself")
        if batch_size < 1:
            raise UsageError(f"batch_size is {batch_size}, and must be 1 or more")
        return chain.from_iterable(map(self._annotate, _in_batches(map(_as_document, notes), batch_size)))

    def process(self, cas: Any) -> None:
        """Adds the missing layers to a dkpro-cassis CAS, in place.

        Args:
            cas: A CAS whose type system includes cTAKES' types. Its feature structures stay valid.
        """
        merge_into(cas, lambda xmi: self(read_xmi(xmi)).to_xmi())

    def _annotate(self, documents: list[Document]) -> list[Document]:
        """Runs one stage at a time on all the documents, so that its code and weights stay in the processor's cache."""
        plans = list(map(self._plan, documents))
        with collector_paused():
            for stage in self.stages:
                for document, missing, given in plans:
                    # The same document may be in the batch twice.
                    if stage.name in missing and stage.name not in document.layers:
                        stage.run(document, self.settings)
                        document.layers.add(stage.name)
                    elif stage.complete and stage.name in given and document.source:
                        stage.complete(document, self.settings)
            for plan in plans:
                plan.document.scratch.clear()
                if self.xmi_style != XmiStyle():
                    plan.document.xmi_style = self.xmi_style
        return [plan.document for plan in plans]

    def _plan(self, document: Document) -> _Plan:
        wanted = set(self.wanted | self.replace)
        if self.replace and document.layers:
            outdated = self._with_dependents(self.replace)
            wanted |= outdated & document.layers
            bare = read_xmi(without_layers(as_xmi_file(document), sorted(outdated)), document.name)
            bare.id, bare.patient, bare.date = document.id, document.patient, document.date
            document = bare
        # A pipeline of no stages is for looking at XMI, so it completes every layer.
        used = self._missing(wanted or set(document.layers), set())
        return _Plan(document, self._missing(wanted, document.layers), used & document.layers)

    def _with_dependents(self, layers: frozenset[str]) -> set[str]:
        found = set(layers)
        for stage in self.stages:
            if found.intersection(stage.reads):
                found.add(stage.name)
        return found

    def _missing(self, wanted: set[str], present: set[str]) -> set[str]:
        needed = wanted - present
        for stage in reversed(self.stages):
            if stage.name in needed:
                needed.update(set(stage.reads) - present)
        return needed


def _as_document(note: str | Document) -> Document:
    document = Document(note) if isinstance(note, str) else note
    if not isinstance(document, Document):
        raise InputError(f"a note is a string or a Document, not {type(note).__name__}")
    return document


def _in_batches(documents: Iterable[Document], batch_size: int) -> Iterator[list[Document]]:
    batch: list[Document] = []
    n_characters = n_files = 0
    for document in documents:
        batch.append(document)
        n_characters += len(document.text)
        # With more XMI files than stay parsed, each stage would parse them all again.
        n_files += document.reader is not None
        if len(batch) >= batch_size or n_characters >= _FULL_BATCH_CHARACTERS or n_files >= MAX_PARSED_FILES:
            yield batch
            batch, n_characters, n_files = [], 0, 0
    if batch:
        yield batch


def load(pipeline: str | Path = "default", *, engines: Mapping[str, str] | None = None, **options: Any) -> Pipeline:
    """Makes a pipeline. Its models are read when a note first needs them.

    Args:
        pipeline: `default`, `clinical`, `fast`, `full`, or the path of a job file.
        engines: For a stage's name, the engine to use in place of the pipeline's.
        **options: The options of `clinicas annotate` that decide how a note is annotated, such as
            `stages=["entities"]`, `cues=["cues.tsv"]`, `dictionaries=["embedded", "local"]` or `extensions=True`.
            None leaves the pipeline's value.

    Returns:
        The pipeline, which you call with a text or a document.

    Raises:
        UsageError: The pipeline, an option, a stage or an engine does not exist, or one of the files is wrong.
    """
    if unknown := sorted(options.keys() - PIPELINE_OPTIONS):
        raise UsageError(f"load has no option '{unknown[0]}'; its options are {', '.join(sorted(PIPELINE_OPTIONS))}")
    return build(read_job(pipeline).updated(**options).with_engines(engines or {}))


def wanted_stages(job: Job) -> frozenset[str]:
    """Returns the names of a job's stages. A template, a trained model or a format brings its stage with it."""
    stages = set(job.stages or dict(job.engines))
    stages.update(map(kind_of, job.models))
    if job.template or "cases" in job.formats:
        stages.add("template")
    if "timelines" in job.formats:
        stages.add("time")
    return frozenset(stages)


def build(job: Job) -> Pipeline:
    """Returns a job's pipeline. It reads the user's own files now, so that a fault shows before any note is read."""
    if job.configurations:
        raise UsageError("this job has several configurations, which only `clinicas annotate` can run")
    job = job.with_absolute_paths()
    if job.models:
        forget_models()
    wanted = wanted_stages(job)
    chosen = {name: find_stage(name) for name in sorted(wanted)}
    chosen |= {name: find_stage(name, engine) for name, engine in job.engines}
    chosen |= {stage.name: stage for stage in map(trained_stage, job.models) if stage}
    settings = job.settings()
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
