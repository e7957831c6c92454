"""Clinical NLP annotators that read and write UIMA CAS XMI in Apache cTAKES' type system."""

from clinicas.cas.document import Document
from clinicas.errors import ClinicasError, InputError, ResourceError, UsageError
from clinicas.pipeline import Pipeline, load
from clinicas.readers import read

__all__ = [
    "ClinicasError",
    "Document",
    "InputError",
    "Pipeline",
    "ResourceError",
    "UsageError",
    "load",
    "read",
]
