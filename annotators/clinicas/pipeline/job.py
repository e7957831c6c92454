"""Everything that decides a run's result."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

from clinicas.config.options import limit, one_of, option, option_names, switch
from clinicas.config.settings import Settings, StageOptions
from clinicas.pipeline.catalog import find_stage
from clinicas.readers.options import ReadOptions
from clinicas.writers import format_name


def _stage_name(value: str) -> str:
    return find_stage(value).name


@dataclass(frozen=True, kw_only=True)
class PipelineOptions(StageOptions):
    """The options that decide how a note is annotated, wherever it comes from."""

    stages: tuple[str, ...] = option((), "A,B", "run only these stages and their missing prerequisites", _stage_name)
    replace: tuple[str, ...] = option(
        (), "A,B", "recompute these layers of XMI input, and those built on them", _stage_name
    )
    extensions: bool = switch("also write frames to XMI, with our own types, which cTAKES cannot read")
    role_spans: str = option(
        "head", "KIND", "what an argument covers in XMI: head, as in cTAKES, or full", one_of("head", "full")
    )


@dataclass(frozen=True, kw_only=True)
class Job(PipelineOptions, ReadOptions):
    """The stages of a run, and all its options."""

    # The pipeline's stages, each with its engine.
    engines: tuple[tuple[str, str], ...] = ()
    # Variants of this job, each with its name, to run one after another and compare.
    configurations: tuple[tuple[str, "Job"], ...] = ()
    # Outputs that may lie among the inputs, and are not to be read.
    excluded: tuple[Path, ...] = ()
    inputs: tuple[Path, ...] = option(
        (), "INPUT", "a file, a folder, or - for standard input", Path, "input", changes_notes=False
    )
    formats: tuple[str, ...] = option(
        ("xmi",),
        "A,B",
        "xmi, jsonl, csv, parquet, html, timelines, cases, omop, fhir, or one of cTAKES' reports",
        format_name,
        "format",
    )
    gold: Path | None = option(
        None, "FOLDER", "XMI to score a job file's configurations against", Path, changes_notes=False
    )
    suffixes: tuple[str, ...] = option(
        (), "A,B", "in folders, read only the files that end in these", str.lower, changes_notes=False
    )
    timeout: int = limit(300, "SECONDS", "give up on a note after this long, for each megabyte of it")
    # These two are applied when the tables are gathered.
    omop_vocabulary: Path | None = option(
        None, "FOLDER", "Athena's files, to fill OMOP's concept ids", Path, changes_notes=False
    )
    nlp_date: date | None = option(
        None, "DATE", "OMOP's nlp_date, if not the day the run began", date.fromisoformat, changes_notes=False
    )

    def settings(self) -> Settings:
        """Returns the options that stages read."""
        return Settings(**{name: getattr(self, name) for name in _SETTINGS})

    def with_engines(self, engines: Mapping[str, str]) -> Self:
        """Returns a copy in which these stages have these engines.

        A stage that the pipeline lacks gets its engine, but still runs only as a prerequisite.
        """
        current = dict(self.engines)
        stages = self.stages
        if not stages and engines.keys() - current.keys():
            stages = tuple(current)
        return dataclasses.replace(self, engines=tuple((current | dict(engines)).items()), stages=stages)


_SETTINGS = option_names(Job) & {item.name for item in dataclasses.fields(Settings)}
# The options that `load` takes.
PIPELINE_OPTIONS = option_names(PipelineOptions) | _SETTINGS
