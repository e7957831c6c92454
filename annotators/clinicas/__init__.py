"""Clinical NLP annotators that read and write UIMA CAS XMI in Apache cTAKES' type system."""

from importlib import import_module
from typing import TYPE_CHECKING

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Concept, Mention, Span
from clinicas.errors import ClinicasError, InputError, OutputError, ResourceError, UsageError
from clinicas.pipeline import Pipeline, load
from clinicas.readers import read, read_all
from clinicas.stages.contract import Stage
from clinicas.writers.tables import table_schema, to_dataframe
from clinicas.writers.timelines import timelines

if TYPE_CHECKING:
    from clinicas.batch.arrow import annotate_arrow
    from clinicas.batch.record import Summary
    from clinicas.batch.run import annotate
    from clinicas.cohorts.search import Cohort, cohort
    from clinicas.learning.run import train
    from clinicas.stages.frames.stage import frame_parser

__all__ = [
    "ClinicasError",
    "Cohort",
    "Concept",
    "Document",
    "InputError",
    "Mention",
    "OutputError",
    "Pipeline",
    "ResourceError",
    "Settings",
    "Span",
    "Stage",
    "Summary",
    "UsageError",
    "annotate",
    "annotate_arrow",
    "cohort",
    "frame_parser",
    "load",
    "read",
    "read_all",
    "table_schema",
    "timelines",
    "to_dataframe",
    "train",
]
# A program that only annotates starts sooner if these are imported when they are first used.
_LAZY_NAMES = {
    "annotate_arrow": "batch.arrow",
    "Summary": "batch.record",
    "annotate": "batch.run",
    "Cohort": "cohorts.search",
    "cohort": "cohorts.search",
    "train": "learning.run",
    "frame_parser": "stages.frames.stage",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module 'clinicas' has no attribute '{name}'")
    return getattr(import_module(f"clinicas.{_LAZY_NAMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_NAMES})
