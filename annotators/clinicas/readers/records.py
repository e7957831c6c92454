"""Makes notes of what tables, messages and resources hold, once the order of their dates is known."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from clinicas.errors import InputError
from clinicas.readers.dates import AmbiguousDateError, parse_date, possible_orders
from clinicas.readers.note import Item, Note, Problem, printable, safe_name
from clinicas.readers.options import NO_COLUMN
from clinicas.readers.source import Source
from clinicas.readers.spool import Spool

# After a date that could be either way round, this many rows must agree on the order before it is used.
_ROWS_TO_AGREE = 1000
_MAX_ID_LENGTH = 500


@dataclass(slots=True, repr=False)
class Record:
    """A row, a message or a resource."""

    # Such as "row 7".
    where: str
    content: bytes | str
    id: str | None = None
    patient: str | None = None
    # As the file has it.
    date: Any = None
    # These two are as in `Note`.
    content_format: str | None = None
    further_parts: tuple[bytes | str, ...] = ()
    # Where a note is split over rows: this row's place in it, and which version of the note it belongs to.
    line: int | None = None
    version: str | None = None
    # Why it cannot become a note.
    fault: str | None = None


@dataclass
class Tally:
    """Counts what is worth one notice for a file, rather than one for each row."""

    cause: str
    count: int = 0
    places: list[str] = field(default_factory=list)

    def add(self, where: str) -> None:
        self.count += 1
        if len(self.places) < 5:
            self.places.append(where)

    def notices(self, source: Source) -> Iterator[Problem]:
        if self.count:
            places = ", ".join(self.places) + (" and others" if self.count > len(self.places) else "")
            yield Problem(source.place, f"{self.cause}: {self.count:,} ({places})", is_failure=False)


def notes_of(source: Source, records: Iterable[Record | Problem]) -> Iterator[Item]:
    """Yields a note or a failure for each record, and passes problems on.

    Raises:
        InputError: A date could be month-first or day-first, and the other dates do not settle which.
    """
    undated = Tally("notes whose date is a placeholder, such as 1900-01-01, are left without one")
    number = 0
    for record, order in _with_date_order(records, source):
        if isinstance(record, Problem):
            yield record
            continue
        number += 1
        try:
            note = _note(source, record, number, order)
        except AmbiguousDateError as error:
            raise InputError(f"reading stopped at {record.where}: {error}") from None
        except InputError as error:
            yield Problem(f"{source.place}, {record.where}", str(error))
            continue
        if note.date is None and record.date is not None and source.options.date_column != NO_COLUMN:
            undated.add(record.where)
        yield note
    yield from undated.notices(source)


def _note(source: Source, record: Record, number: int, order: str | None) -> Note:
    options = source.options
    if record.fault:
        raise InputError(record.fault)
    if isinstance(record.content, str) and len(record.content) > options.max_text_bytes:
        raise options.too_long()
    if len(record.content) + sum(map(len, record.further_parts)) > options.max_document_bytes:
        raise options.too_large_document()
    name = None if options.id_column == NO_COLUMN else _checked(record.id, "id")
    has_date = record.date is not None and options.date_column != NO_COLUMN
    return Note(
        name=name or f"{source.name}/{number}",
        stem=safe_name(name) if name else f"{source.stem}/{number}",
        place=f"{source.place}, {record.where}",
        content=record.content,
        content_format=record.content_format,
        further_parts=record.further_parts,
        has_id=name is not None,
        patient=None if options.patient_column == NO_COLUMN else _checked(record.patient, "patient"),
        date=parse_date(record.date, order) if has_date else None,
    )


def _checked(identifier: str | None, role: str) -> str | None:
    if identifier and len(identifier) > _MAX_ID_LENGTH:
        raise InputError(f"its {role} is longer than {_MAX_ID_LENGTH} characters; choose another with --{role}-column")
    return printable(identifier) if identifier else None


class _DateOrder:
    """What a column's dates have shown of their order so far."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def observe(self, record: Record | Problem) -> bool:
        """Returns whether the record's date could be either way round."""
        if isinstance(record, Problem) or record.date is None:
            return False
        orders = possible_orders(record.date)
        if len(orders) == 1:
            self._shown |= orders
        return len(orders) > 1

    @property
    def is_mixed(self) -> bool:
        return len(self._shown) > 1

    @property
    def settled(self) -> str | None:
        return next(iter(self._shown)) if len(self._shown) == 1 else None


def _with_date_order(
    records: Iterable[Record | Problem], source: Source
) -> Iterator[tuple[Record | Problem, str | None]]:
    """Pairs each record with the order to read its date in. From the first that needs one, rows wait until it shows."""
    if source.options.date_order or source.options.date_column == NO_COLUMN:
        yield from ((record, source.options.date_order) for record in records)
        return
    remaining, order = iter(records), _DateOrder()
    for record in remaining:
        if order.observe(record):
            yield from _held_back(record, remaining, order)
            break
        yield record, None
    for record in remaining:
        order.observe(record)
        if order.is_mixed and isinstance(record, Record):
            raise InputError(
                f"reading stopped at {record.where}: its day and month are in another order than those above, "
                "so the dates above may be misread; write them all as 2024-01-31, or give --date-order"
            )
        yield record, order.settled


def _held_back(
    first: Record | Problem, remaining: Iterator[Record | Problem], order: _DateOrder
) -> Iterator[tuple[Record | Problem, str | None]]:
    failure = None
    with closing(Spool[Record | Problem]()) as held:
        held.add(first)
        try:
            for count, record in enumerate(remaining):
                held.add(record)
                order.observe(record)
                if order.is_mixed or (order.settled and count >= _ROWS_TO_AGREE):
                    break
        except InputError as error:
            # The rows above a fault are still good.
            failure = error
        for group in held.groups():
            yield from ((record, order.settled) for record in group)
    if failure:
        raise failure
