"""Clinical NLP annotators that read and write UIMA CAS XMI in Apache cTAKES' type system."""

from clinicas.batch.arrow import annotate_arrow
from clinicas.batch.record import Summary
from clinicas.batch.run import annotate
from clinicas.cohorts.search import Cohort, cohort
from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Concept, Mention, Span
from clinicas.errors import ClinicasError, InputError, OutputError, ResourceError, UsageError
from clinicas.learning.run import train
from clinicas.pipeline import Pipeline, load
from clinicas.readers import read, read_all
from clinicas.stages.contract import Stage
from clinicas.stages.frames.stage import frame_parser
from clinicas.writers.tables import table_schema, to_dataframe
from clinicas.writers.timelines import timelines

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
