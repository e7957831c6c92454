"""The settings that stages read."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from clinicas.config.options import option, whole_number

RESOURCES = Path(str(files("clinicas.resources")))


# The name that stands for our own dictionary, wherever a path could be given.
EMBEDDED = Path("embedded")
SPACY_MODEL = "en_core_sci_sm"


@dataclass(frozen=True, kw_only=True)
class Lookup:
    """The settings of cTAKES' dictionary lookup, with its defaults."""

    minimum_span: int = option(3, "N", "skip terms of fewer characters", whole_number)
    exclusion_tags: tuple[str, ...] = option(
        tuple("VB VBD VBG VBN VBP VBZ CC CD DT EX IN LS MD PDT POS PP PP$ PRP PRP$ RP TO WDT WP WPS WRB".split()),
        "A,B",
        "skip a term whose rarest word has one of these tags",
        str.upper,
    )
    consecutive_skips: int = option(0, "N", "how many words in a row may interrupt a term", whole_number)
    total_skips: int = option(0, "N", "how many words in all may interrupt a term", whole_number)


@dataclass(frozen=True, kw_only=True)
class Settings:
    encoder: Path = RESOURCES / "encoder"
    clinical: Path = RESOURCES / "clinical"
    # Where two have a term, the later one's meaning wins.
    dictionaries: tuple[Path, ...] = (EMBEDDED,)
    lookup: Lookup = Lookup()
    # A file of cTAKES' section patterns, to use in place of our headings.
    section_patterns: Path | None = None
    relations: Path = RESOURCES / "relations"
    # A user's cue files, applied in order after ours.
    cues: tuple[Path, ...] = ()
    target_rules: tuple[Path, ...] = ()
    spacy_model: str = SPACY_MODEL
    # Folders from `clinicas train`. Each takes the place of our model of its kind.
    models: tuple[Path, ...] = ()
    frames: Path = RESOURCES / "frames"
    # A name among ours, or a file.
    template: str | None = None
    # How to read a date in the text that could be month-first or day-first: `mdy` or `dmy`.
    date_order: str | None = None
