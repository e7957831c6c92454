"""The errors that clinicas raises on purpose. Their messages never quote a note."""

import traceback
from importlib.util import find_spec
from pathlib import Path


class ClinicasError(Exception):
    """Base class of them all."""


class InputError(ClinicasError):
    """One note or XMI file cannot be processed."""


class OutputError(ClinicasError):
    """The run cannot go on, as when the disk is full. What it finished is kept."""


class UsageError(ClinicasError):
    """The job is wrong as given, so nothing was processed."""


class ResourceError(ClinicasError):
    """A model or dictionary cannot be used."""


def require(module: str, extra: str, user: str) -> None:
    if not find_spec(module):
        raise UsageError(f"{user} needs {module}; install clinicas with its extra [{extra}]")


def describe_fault(error: Exception) -> str:
    """Tells the kind and place of an unexpected error. Its own message could quote a note."""
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"internal error, please report it: {type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    )
