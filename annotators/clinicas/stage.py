"""The contract that every annotator keeps."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from clinicas.cas.document import Document

RESOURCES = Path(str(files("clinicas.resources")))


@dataclass(frozen=True, kw_only=True)
class Settings:
    encoder: Path = RESOURCES / "encoder"
    dictionary: Path = RESOURCES / "dictionary"
    relations: Path = RESOURCES / "relations"
    # A user's cue files, applied in order after ours.
    cues: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Stage:
    """Writes the layer that it is named after, from the layers that it reads."""

    name: str
    reads: tuple[str, ...]
    run: Callable[[Document, Settings], None]
    # A module that it needs and that only an extra installs. The extra has the engine's name.
    requires: str | None = None
