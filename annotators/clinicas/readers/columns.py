"""Finds a table's id, text, patient and date columns, and makes a note of each row."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import Any

from clinicas.errors import InputError
from clinicas.readers.dates import AmbiguousDateError, parse_date
from clinicas.readers.note import Item, Note, Problem, printable, safe_name
from clinicas.readers.options import ReadOptions
from clinicas.readers.source import Source
from clinicas.text_files import decode


def _joined(*parts: str) -> set[str]:
    return {"".join(words) for words in product(*(part.split("|") for part in parts))}


_NOTE = "note|notes|document|doc|report|clinicalnote"
# For each role, the names that it goes by, the surest first. Two columns of one rank are ambiguous.
_NAMES = {
    "text": [
        _joined(_NOTE, "text|txt|body|content"),
        {"text", "fulltext", "rawtext", "freetext", "clinicaltext", "transcription"},
        {"note", "notes", "clinicalnote", "clinicalnotes", "report", "body", "content", "narrative", "txt"},
    ],
    "id": [
        _joined(_NOTE, "id|identifier|number|no|key"),
        {"id", "identifier"},
        {"rowid", "recordid", "uuid", "uid", "accession", "accessionnumber", "document", "filename"},
    ],
    "patient": [
        _joined("patient|pat|pt|person|subject", "id|identifier|number|no|key"),
        {"mrn", "patientmrn", "patmrnid", "medicalrecordnumber"},
        {"patient"},
    ],
    "date": [
        _joined(_NOTE, "date"),
        _joined(_NOTE, "datetime|time") | {"date"},
        {"chartdate", "servicedate", "dateofservice", "encounterdate", "visitdate", "contactdate"},
        {"charttime", "datetime"},
    ],
}
_NO_COLUMN = "none"
_NULLS = {"", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "\\n", "unknown", "-"}
_COLUMN_NAME = re.compile(r"(?![\d.]+$)(?:[^\s.,;!?]|\.\w){1,60}(?: [^\s.,;!?]{1,30}){0,3}")
_MAX_ID_LENGTH = 500

Header = tuple[str, ...]


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def _given(options: ReadOptions) -> dict[str, str | None]:
    return {role: getattr(options, f"{role}_column") for role in _NAMES}


def _candidates(header: Header, role: str, given: str | None) -> list[int]:
    if given is not None and given in header:
        return [index for index, name in enumerate(header) if name == given]
    keys = list(map(_key, header))
    ranks = _NAMES[role] if given is None else [{_key(given)}]
    return next(filter(None, ([i for i, key in enumerate(keys) if key in names] for names in ranks)), [])


def header_of(row: Sequence[Any]) -> Header:
    return tuple("" if cell is None else str(cell).strip().lstrip("\ufeff") for cell in row)


def count_roles(header: Header, options: ReadOptions) -> int:
    """How many of our columns a row names. It is 0 unless the text column is one."""
    found = {role for role, given in _given(options).items() if _candidates(header, role, given)}
    return len(found) if "text" in found else 0


def _listing(header: Header) -> str:
    """A row that is not all names may be a note, so it is not shown."""
    names = list(filter(None, header))
    if names and all(map(_COLUMN_NAME.fullmatch, names)):
        return f"its columns are {', '.join(names)}"
    return "it seems to have no row of column names"


@lru_cache(maxsize=100)
def find_columns(header: Header, options: ReadOptions) -> dict[str, int]:
    """Returns the position of each role's column. Raises InputError if one is missing or ambiguous."""
    positions: dict[str, int] = {}
    for role, given in _given(options).items():
        if given == _NO_COLUMN and role != "text":
            continue
        found = [i for i in _candidates(header, role, given) if given or i not in positions.values()]
        if len(found) == 1:
            positions[role] = found[0]
        elif found or given or role == "text":
            fault = f"several {role} columns" if found else f"no column '{given}'" if given else "no text column"
            raise InputError(f"it has {fault}; {_listing(header)}; choose one with --{role}-column")
    return positions


def _label(value: Any, role: str) -> str | None:
    """Spreadsheets and data frames turn the id 12 into 12.0."""
    if value is None or value != value:
        return None
    if isinstance(value, float | Decimal) and abs(float(value)) < 1e15 and value == int(value):
        value = int(value)
    if isinstance(value, dict | list):
        raise InputError(f"its {role} is not a single value; choose another with --{role}-column")
    text = printable((decode(value) if isinstance(value, bytes) else str(value)).strip())
    if len(text) > _MAX_ID_LENGTH:
        raise InputError(f"its {role} is longer than {_MAX_ID_LENGTH} characters; choose another with --{role}-column")
    return text or None


class Rows:
    """Makes notes of one table's rows."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._n_notes = 0
        self._has_told = False

    def read(self, header: Header, row: Sequence[Any], where: str) -> Iterator[Item]:
        """Raises InputError for a fault that the following rows are sure to share."""
        columns = find_columns(header, self._source.options)
        if "id" not in columns and not self._has_told and self._source.options.id_column is None:
            self._has_told = True
            cause = f"it has no id column, so its notes are numbered; {_listing(header)}; choose one with --id-column"
            yield Problem(self._source.place, cause, is_failure=False)
        self._n_notes += 1
        try:
            if columns["text"] >= len(row) or any(header_of(row[len(header) :])):
                raise InputError("it has more or fewer cells than there are columns; put quotes around each note")
            yield self.note({role: row[i] if i < len(row) else None for role, i in columns.items()}, where)
        except AmbiguousDateError as error:
            raise InputError(f"reading stopped at {where}: {error}") from None
        except InputError as error:
            yield Problem(f"{self._source.place}, {where}", str(error))

    def note(self, cells: dict[str, Any], where: str) -> Note:
        source = self._source
        text = "" if cells["text"] is None else cells["text"]
        if isinstance(text, dict | list):
            raise InputError("its text is not a single value; choose another with --text-column")
        content = text if isinstance(text, str | bytes) else str(text)
        if len(content) > source.options.max_text_bytes:
            raise source.options.too_long()
        name = _label(cells.get("id"), "id")
        if "id" in cells and name is None:
            raise InputError("it has no id; fill it in, or number the notes with --id-column none")
        patient, day = _label(cells.get("patient"), "patient"), cells.get("date")
        return Note(
            name=name or f"{source.name}/{self._n_notes}",
            stem=safe_name(name) if name else f"{source.stem}/{self._n_notes}",
            place=f"{source.place}, {where}",
            content=content,
            has_id=name is not None,
            patient=None if str(patient).lower() in _NULLS else patient,
            date=None if str(day).strip().lower() in _NULLS else parse_date(day, source.options.date_order),
        )
