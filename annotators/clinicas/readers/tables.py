"""Reads CSV, Excel, JSON Lines and Parquet files a row at a time."""

import csv
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from io import StringIO
from itertools import chain, islice
from typing import Any

from clinicas.errors import InputError
from clinicas.readers import archives
from clinicas.readers.columns import Header, Rows, count_roles, find_columns, header_of
from clinicas.readers.fhir import document_reference_cells
from clinicas.readers.note import Item, Problem
from clinicas.readers.options import ReadOptions
from clinicas.readers.source import BUFFER, Source, seekable
from clinicas.text_files import decode, stream_lines

_DELIMITERS = ",\t;|"
_BARE_DELIMITER = re.compile(rf"\S[{_DELIMITERS}]\S")
# Titles and blank lines may stand above the header.
_MAX_ROWS_ABOVE = 30
_PARQUET_ROWS = 256


def _find_header(rows: Sequence[Sequence[Any]], options: ReadOptions) -> tuple[tuple[int, int], int]:
    """Returns how like a header the likeliest row is, and its index. A title names fewer columns."""
    headers = list(map(header_of, rows)) or [()]
    scores = [(count_roles(header, options), sum(map(bool, header))) for header in headers]
    if not max(scores)[0]:
        # For the error message: the first row with as many cells as most rows have.
        widths = [width for _, width in scores if width]
        usual = (0, max(widths, key=widths.count, default=0))
        return usual, scores.index(usual)
    return max(scores), scores.index(max(scores))


def _split(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    """Splits each line on its own, as a title's stray quote must not swallow the header."""
    return [next(csv.reader([line[:BUFFER].strip("\r\n")], delimiter=delimiter), []) for line in lines]


def starts_with_header(start: bytes, options: ReadOptions) -> bool:
    """Whether a file whose name says nothing is a table. Read as one note, it would mix patients."""
    with suppress(csv.Error):
        # Prose has a space after each comma.
        lines = [line for line in decode(start[:1024]).splitlines()[:4] if _BARE_DELIMITER.search(line)]
        return any(count_roles(header_of(row), options) > 1 for mark in _DELIMITERS for row in _split(lines, mark))
    return False


def _read_grid(rows: Rows, header: Header, numbered: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[Item]:
    for number, row in numbered:
        # Exports that were joined end to end repeat their header.
        if any(cells := header_of(row)) and cells != header:
            yield from rows.read(header, row, f"row {number}")


def read_csv(source: Source) -> Iterator[Item]:
    options = source.options
    csv.field_size_limit(max(csv.field_size_limit(), min(options.max_row_length, 2**31 - 1)))
    lines = stream_lines(source.stream, options.max_row_length)
    top = list(islice(lines, _MAX_ROWS_ABOVE))
    if top and top[0].count("\x00") > len(top[0]) // 4:
        raise InputError("it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
    found = {mark: _find_header(_split(top, mark), options) for mark in _DELIMITERS}
    delimiter = max(found, key=lambda mark: found[mark][0])
    number = found[delimiter][1]
    # Spaces after the delimiter belong to the layout only if the header has them too.
    is_spaced = any(f"{delimiter} " in line for line in top[number : number + 1])
    reader = csv.reader(chain(top[number:], lines), delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    counted = enumerate(reader, number + 1)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        last = number
        try:
            for last, row in counted:
                yield last, row
        except csv.Error as error:
            cause = "a cell is far over --max-characters" if "limit" in str(error) else "its quotes do not pair up"
            raise InputError(f"reading stopped at row {last + 1}: {cause}") from None

    rows = numbered()
    header = header_of(next(rows, (0, []))[1])
    find_columns(header, options)
    yield from _read_grid(Rows(source), header, rows)


def _read_sheets(source: Source, sheets: Sequence[tuple[str, Iterator[Sequence[Any]]]]) -> Iterator[Item]:
    """Reads every sheet that has a text column."""
    skipped: list[Problem] = []
    n_read = 0
    for title, cells in sheets:
        top = list(islice(cells, _MAX_ROWS_ABOVE))
        (n_roles, n_cells), number = _find_header(top, source.options)
        if not n_cells:
            continue
        sheet = replace(source, place=f"{source.place}, sheet '{title}'") if len(sheets) > 1 else source
        header = header_of(top[number])
        try:
            find_columns(header, source.options)
        except InputError as error:
            skipped.append(Problem(sheet.place, str(error), is_failure=n_roles > 0))
            continue
        n_read += 1
        yield from _read_grid(Rows(sheet), header, enumerate(chain(top[number + 1 :], cells), number + 2))
    yield from (problem if n_read else replace(problem, is_failure=True) for problem in skipped)


def read_xlsx(source: Source) -> Iterator[Item]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def cells(sheet: Any) -> Iterator[Sequence[Any]]:
        # Some programs declare a size smaller than the sheet's.
        sheet.reset_dimensions()
        for row in sheet.iter_rows(values_only=True):
            yield [unescape(cell) if isinstance(cell, str) else cell for cell in row]

    # Its warnings are about styles, and may quote a cell.
    warnings.filterwarnings("ignore", module="openpyxl")
    with seekable(source.stream) as stream:
        archives.open_zip(stream, source.allowance)
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        yield from _read_sheets(source, [(sheet.title, cells(sheet)) for sheet in book.worksheets])


def read_xls(source: Source) -> Iterator[Item]:
    import xlrd

    book = xlrd.open_workbook(file_contents=source.stream.read(), logfile=StringIO(), ragged_rows=True)

    def value(cell: Any) -> Any:
        return xlrd.xldate_as_datetime(cell.value, book.datemode) if cell.ctype == xlrd.XL_CELL_DATE else cell.value

    sheets = [(sheet.name, (list(map(value, row)) for row in sheet.get_rows())) for sheet in book.sheets()]
    yield from _read_sheets(source, sheets)


def read_parquet(source: Source) -> Iterator[Item]:
    from pyarrow.parquet import ParquetFile

    with seekable(source.stream) as stream:
        file = ParquetFile(stream, buffer_size=BUFFER, pre_buffer=False)
        names = file.schema_arrow.names
        wanted = [names[index] for index in sorted({*find_columns(header_of(names), source.options).values()})]
        source.allowance.spend(sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        yield from read_arrow(
            source, header_of(names), file.iter_batches(_PARQUET_ROWS, columns=wanted, use_threads=False)
        )


def read_arrow(source: Source, header: Header, batches: Iterable[Any]) -> Iterator[Item]:
    """Reads record batches, which need hold only the chosen columns of `header`."""
    rows = Rows(source)
    chosen = set(find_columns(header, source.options).values())
    number = 0
    for batch in batches:
        names = header_of(batch.schema.names)
        empty = [None] * len(batch)
        columns = [batch[names.index(name)].to_pylist() if i in chosen else empty for i, name in enumerate(header)]
        for row in zip(*columns, strict=True):
            number += 1
            if any(header_of(row)):
                yield from rows.read(header, row, f"row {number}")


def read_json_lines(source: Source) -> Iterator[Item]:
    rows = Rows(source)
    # Every key seen so far or on the first lines, since a writer may leave out the nulls.
    keys: dict[str, None] = {}
    n_others = 0
    lines = (
        pair for pair in enumerate(stream_lines(source.stream, source.options.max_row_length), 1) if pair[1].strip()
    )
    top = list(islice(lines, _MAX_ROWS_ABOVE))
    for _, line in top:
        with suppress(InputError):
            keys.update(dict.fromkeys(_json_object(line)))
    for count, (number, line) in enumerate(chain(top, lines)):
        where = f"line {number}"
        try:
            record = _json_object(line)
            if "resourceType" in record:
                cells = document_reference_cells(record)
                n_others += cells is None
                yield from [rows.note(cells, where)] if cells else []
                continue
        except InputError as error:
            if not count and line.strip()[0] in "[{" and (line.strip()[0] == "[" or len(line.strip()) == 1):
                raise InputError("it is JSON, but not JSON Lines; save it with one object on each line") from None
            yield Problem(f"{source.place}, {where}", str(error))
            continue
        keys.update(dict.fromkeys(record) if len(keys) < 1000 else {})
        yield from rows.read(header_of(list(keys)), list(map(record.get, keys)), where)
    if n_others:
        cause = f"resources that are not DocumentReferences, or were entered in error, are left out: {n_others:,}"
        yield Problem(source.place, cause, is_failure=False)


def _json_object(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line.lstrip("\ufeff"), strict=False)
    except RecursionError:
        raise InputError("its JSON is nested too deeply") from None
    except ValueError:
        raise InputError("it is not valid JSON") from None
    if not isinstance(record, dict):
        raise InputError("it is not a JSON object")
    return record
