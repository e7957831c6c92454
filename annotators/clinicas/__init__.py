"""Clinical NLP annotators that read and write UIMA CAS XMI in Apache cTAKES' type system."""

from clinicas.batch.arrow import annotate_arrow, table_schema
from clinicas.batch.record import Summary
from clinicas.batch.run import annotate
from clinicas.cas.document import Document
from clinicas.errors import ClinicasError, InputError, OutputError, ResourceError, UsageError
from clinicas.pipeline import Pipeline, load
from clinicas.readers import read, read_all

__all__ = [
    "ClinicasError",
    "Document",
    "InputError",
    "OutputError",
    "Pipeline",
    "ResourceError",
    "Summary",
    "UsageError",
    "annotate",
    "annotate_arrow",
    "load",
    "read",
    "read_all",
    "table_schema",
]
