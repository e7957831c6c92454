"""How inputs are read, and the limits on them."""

from dataclasses import dataclass, replace
from typing import Any, Self

from clinicas.errors import InputError, UsageError
from clinicas.options import declared, one_of, option, positive

MEGABYTE = 1_000_000
# The most that a character of a note takes up in a file or a row.
_BYTES_A_CHARACTER = 4
# A row is cut off only far past the limit, so that one long note does not end its table.
_MIN_ROW_LENGTH = 20 * MEGABYTE


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    input_format: str | None = option(
        None,
        "NAME",
        "read every input as text, csv or jsonl, whatever it is called",
        one_of("text", "csv", "jsonl"),
    )
    text_column: str | None = option(None, "NAME", "the column that holds the note")
    id_column: str | None = option(None, "NAME", "the column that names the note; 'none' numbers them")
    patient_column: str | None = option(None, "NAME", "the column that names the patient, or 'none'")
    date_column: str | None = option(None, "NAME", "the column of the note's date, or 'none'")
    date_order: str | None = option(None, "ORDER", "how to read 01/02/2024: mdy or dmy", one_of("mdy", "dmy"))
    max_characters: int = option(12_000_000, "N", "refuse longer notes", positive)
    max_xmi_megabytes: int = option(256, "N", "refuse larger XMI files", positive)
    max_expansion: int = option(
        200, "N", "refuse an archive that unpacks to over 100 MB plus N times its size", positive
    )

    def updated(self, **values: Any) -> Self:
        """Returns a copy with the values that are not None. Raises UsageError for a wrong name or value."""
        known = {item.field: item for item in declared(type(self))}
        if unknown := sorted(values.keys() - known.keys()):
            raise UsageError(f"there is no option '{unknown[0]}'; the options are {', '.join(known)}")
        return replace(self, **{name: known[name].convert(v) for name, v in values.items() if v is not None})

    @property
    def max_text_bytes(self) -> int:
        return _BYTES_A_CHARACTER * (self.max_characters + 1)

    @property
    def max_xmi_bytes(self) -> int:
        return MEGABYTE * self.max_xmi_megabytes

    @property
    def max_row_length(self) -> int:
        return max(_MIN_ROW_LENGTH, 2 * self.max_characters)

    def too_long(self) -> InputError:
        limit = f"{self.max_characters:,} characters a note"
        return InputError(f"it is larger than the limit of {limit}; raise it with --max-characters")

    def too_much_xmi(self) -> InputError:
        limit = f"{self.max_xmi_megabytes:,} MB of XMI"
        return InputError(f"it is larger than the limit of {limit}; raise it with --max-xmi-megabytes")
