"""The contract that every annotator keeps."""

from collections.abc import Callable
from dataclasses import dataclass

from clinicas.config.settings import Settings
from clinicas.document import Document


@dataclass(frozen=True)
class Stage:
    """Writes the layer that it is named after, from the layers that it reads."""

    name: str
    reads: tuple[str, ...]
    run: Callable[[Document, Settings], None]
    # A module that it needs, which the extra of the same name installs.
    requires: str | None = None
    # Reads the user's files or model, so that a fault in one shows before any note is read.
    prepare: Callable[[Settings], object] | None = None
    # Where the layer came in XMI, works out what XMI has no place for.
    complete: Callable[[Document, Settings], None] | None = None
