"""The errors that clinicas raises on purpose. Their messages never quote a note."""


class ClinicasError(Exception):
    """Base class of them all."""


class InputError(ClinicasError):
    """One note or XMI file cannot be processed."""


class UsageError(ClinicasError):
    """The job is wrong as given, so nothing was processed."""


class ResourceError(ClinicasError):
    """A model or dictionary cannot be used."""
