"""Everything that decides a run's result."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

from clinicas.config.options import one_of, option, positive, switch
from clinicas.config.settings import EMBEDDED, SPACY_MODEL, Lookup
from clinicas.pipeline.catalog import find_stage
from clinicas.readers.options import ReadOptions
from clinicas.writers import format_name

STANDARD_INPUT = Path("-")


def _stage_name(value: str) -> str:
    return find_stage(value).name


@dataclass(frozen=True, kw_only=True)
class Job(Lookup, ReadOptions):
    # The pipeline's stages, each with its engine.
    engines: tuple[tuple[str, str], ...] = ()
    # Variants of this job, each with its name, to run one after another and compare.
    configurations: tuple[tuple[str, "Job"], ...] = ()
    # Outputs that may lie among the inputs, and are not to be read.
    excluded: tuple[Path, ...] = ()
    inputs: tuple[Path, ...] = option((), "INPUT", "a file, a folder, or - for standard input", Path, "input")
    formats: tuple[str, ...] = option(
        ("xmi",),
        "A,B",
        "xmi, jsonl, csv, parquet, html, timelines, cases, omop, fhir, or one of cTAKES' reports",
        format_name,
        "format",
    )
    stages: tuple[str, ...] = option((), "A,B", "run only these stages and their missing prerequisites", _stage_name)
    replace: tuple[str, ...] = option(
        (), "A,B", "recompute these layers of XMI input, and those built on them", _stage_name
    )
    extensions: bool = switch("also write frames to XMI, with our own types, which cTAKES cannot read")
    role_spans: str = option(
        "head", "KIND", "what an argument covers in XMI: head, as in cTAKES, or full", one_of("head", "full")
    )
    models: tuple[Path, ...] = option((), "FOLDER", "a model from `clinicas train`; may be repeated", Path, "model")
    template: str | None = option(None, "NAME", "also fill this template: colorectal, prostate-biopsy, or a file")
    gold: Path | None = option(None, "FOLDER", "XMI to score a job file's configurations against", Path)
    dictionaries: tuple[Path, ...] = option(
        (EMBEDDED,), "PATH", "a built dictionary, or one of cTAKES'; may be repeated", Path, "dictionary"
    )
    section_patterns: Path | None = option(None, "FILE", "find sections with cTAKES' BSV file of patterns", Path)
    cues: tuple[Path, ...] = option(
        (), "FILE", "add or remove negation and status cues: a table, or medspaCy's ConText rules", Path
    )
    target_rules: tuple[Path, ...] = option((), "FILE", "medspaCy's rules, for the target-rules engine", Path)
    spacy_model: str = option(SPACY_MODEL, "NAME", "a package or folder, for the scispacy-model engine")
    suffixes: tuple[str, ...] = option((), "A,B", "in folders, read only the files that end in these", str.lower)
    timeout: int = option(300, "SECONDS", "give up on a note after this long, for each megabyte of it", positive)
    omop_vocabulary: Path | None = option(None, "FOLDER", "Athena's files, to fill OMOP's concept ids", Path)
    nlp_date: date | None = option(None, "DATE", "OMOP's nlp_date, if not the day the run began", date.fromisoformat)

    def with_absolute_paths(self) -> Self:
        """Returns the job for a process in another folder, which has no need of the inputs."""
        return dataclasses.replace(
            self,
            inputs=(),
            configurations=(),
            models=tuple(path.absolute() for path in self.models),
            template=str(file.absolute()) if (file := Path(self.template or "")).is_file() else self.template,
            cues=tuple(path.absolute() for path in self.cues),
            target_rules=tuple(path.absolute() for path in self.target_rules),
            spacy_model=str(folder.absolute()) if (folder := Path(self.spacy_model)).is_dir() else self.spacy_model,
            dictionaries=tuple(path if path == EMBEDDED else path.absolute() for path in self.dictionaries),
            section_patterns=self.section_patterns and self.section_patterns.absolute(),
        )

    def with_engines(self, engines: Mapping[str, str]) -> Self:
        """A stage that the pipeline lacks gets its engine, but still runs only as a prerequisite."""
        stages = self.stages or (tuple(dict(self.engines)) if engines.keys() - dict(self.engines).keys() else ())
        return dataclasses.replace(self, engines=tuple((dict(self.engines) | dict(engines)).items()), stages=stages)
