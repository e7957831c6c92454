"""Reads JSON Lines, JSON arrays and FHIR files, one value at a time."""

import json
import re
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice
from typing import Any

from clinicas.errors import InputError
from clinicas.readers.columns import MAX_ROWS_ABOVE, header_of, roles_in
from clinicas.readers.fhir import FhirReader
from clinicas.readers.note import Item, Problem
from clinicas.readers.options import ReadOptions
from clinicas.readers.records import Record
from clinicas.readers.source import BUFFER, Source
from clinicas.readers.tables import RowReader, table_notes
from clinicas.text_files import decode, open_text

# Numbers with a point stay as they are written, since the id 1.10 is not 1.1.
_DECODER = json.JSONDecoder(strict=False, parse_float=str)
_SPACE = re.compile(r"[\s\ufeff]*")
_MAX_KEYS = 1000
_NOT_AN_OBJECT = "it is not a JSON object"
_TOO_DEEP = "its JSON is nested too deeply"
# Where a value is, and the value or why it cannot be read.
Values = Iterator[tuple[str, Any]]


def read_json(source: Source) -> Iterator[Item]:
    """Yields a note for each object, or for each FHIR resource that holds one."""
    start = decode(source.stream.peek(BUFFER)[:BUFFER]).lstrip()
    text = open_text(source.stream)
    values = _lines(text, source.options) if _is_json_lines(start) else _Scanner(text, source.options).values()
    return table_notes(source, _records(source, values))


def _is_json_lines(start: str) -> bool:
    """In JSON Lines, a bad line costs no other. An indented object has more lines that do not open one."""
    first, _, rest = start.replace("\r", "\n").partition("\n")
    if first.startswith("["):
        return False
    if not rest.strip():
        return first.rstrip() != "{" and "}{" not in first.replace(" ", "")
    return first.rstrip().endswith("}") or (rest.lstrip("\n").startswith('{"') and not first.rstrip().endswith("["))


def _lines(text: TextIOWrapper, options: ReadOptions) -> Values:
    number = 0
    while line := text.readline(options.max_document_bytes + 1):
        number += 1
        if len(line) > options.max_document_bytes:
            raise InputError(f"reading stopped at line {number}: {options.too_large_document()}")
        if line.isspace():
            continue
        try:
            value = _DECODER.decode(line.lstrip("\ufeff").rstrip(", \r\n"))
            if not isinstance(value, dict):
                value = InputError(_NOT_AN_OBJECT)
        except RecursionError:
            value = InputError(_TOO_DEEP)
        except ValueError:
            value = InputError("it is not valid JSON")
        yield f"line {number}", value


class _Scanner:
    """Reads the elements of an array, or objects that follow each other, without holding the whole file."""

    def __init__(self, text: TextIOWrapper, options: ReadOptions) -> None:
        self._text, self._options = text, options
        self._buffer, self._position = "", 0

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is parsed only a few times."""
        held = self._buffer[self._position :]
        if len(held) > self._options.max_document_bytes:
            raise self._options.too_large_document()
        more = self._text.read(min(max(BUFFER, len(held)), self._options.max_document_bytes + 1 - len(held)))
        self._buffer, self._position = held + more, 0
        return bool(more)

    def _peek(self) -> str:
        """Returns the next character that is not a space, or nothing at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._position = space.end() if space else self._position
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, self._position = _DECODER.raw_decode(self._buffer, self._position)
                return value
            except RecursionError:
                raise InputError(_TOO_DEEP) from None
            except ValueError as error:
                # A value that is only incomplete fails at the end of what is held, or in a string that runs to there.
                is_near_end = getattr(error, "pos", 0) > len(self._buffer) - 16
                if not (is_near_end or "Unterminated" in str(error)) or not self._read_more():
                    raise InputError("it is not valid JSON, or is cut short") from None

    def values(self) -> Values:
        number, is_in_array = 0, False
        try:
            while mark := self._peek():
                if mark == "," or mark == ("]" if is_in_array else "["):
                    is_in_array = is_in_array if mark == "," else not is_in_array
                    self._position += 1
                    continue
                value = self._value()
                number += 1
                if isinstance(value, str) and is_in_array:
                    value = {"text": value}
                yield f"item {number}", value if isinstance(value, dict) else InputError(_NOT_AN_OBJECT)
            if is_in_array:
                raise InputError("its JSON is cut short")
        except InputError as error:
            raise InputError(f"reading stopped at item {number + 1}: {error}") from None


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """Adds the values of inner objects, under names such as `patient.id`."""
    inner = {f"{key}.{k}": v for key, value in record.items() if isinstance(value, dict) for k, v in value.items()}
    return record | inner


def _unwrapped(values: Values, options: ReadOptions) -> Values:
    """Takes the notes out of an object such as `{"patient_id": 7, "notes": [...]}`."""
    for where, value in values:
        if not isinstance(value, dict) or "resourceType" in value:
            yield where, value
            continue
        lists = [own for own in value.values() if isinstance(own, list) and own and isinstance(own[0], dict)]
        if lists:
            single = {key: own for key, own in _flattened(value).items() if not isinstance(own, list | dict)}
            lists = [] if _has_text(single, options) else [own for own in lists if _has_text(own[0], options)]
        if len(lists) != 1:
            yield where, _flattened(value)
            continue
        shared = {key: own for key, own in single.items() if roles_in((key,), options) == {"patient"}}
        for number, inner in enumerate(lists[0], 1):
            entry = shared | _flattened(inner) if isinstance(inner, dict) else InputError(_NOT_AN_OBJECT)
            yield f"{where}, entry {number}", entry


def _has_text(record: dict[str, Any], options: ReadOptions) -> bool:
    return "resourceType" in record or "text" in roles_in(header_of(list(_flattened(record))), options)


def _records(source: Source, values: Values) -> Iterator[Record | Problem]:
    rows, fhir = RowReader(source), FhirReader()
    objects = _unwrapped(values, source.options)
    top: list[tuple[str, Any]] = []
    failure = None
    try:
        top.extend(islice(objects, MAX_ROWS_ABOVE))
    except InputError as error:
        failure = error
    # Every key seen so far or in the first objects, since a writer may leave out the nulls.
    keys = {key: None for _, value in top if isinstance(value, dict) and "resourceType" not in value for key in value}
    header = header_of(list(keys))
    for where, value in chain(top, objects):
        if isinstance(value, InputError):
            yield Problem(f"{source.place}, {where}", str(value))
        elif "resourceType" in value:
            yield from fhir.read(value, where)
        else:
            if len(keys) < _MAX_KEYS and not value.keys() <= keys.keys():
                keys.update(dict.fromkeys(value))
                header = header_of(list(keys))
            yield from rows.read(header, list(map(value.get, keys)), where)
    yield from fhir.notices(source)
    if failure:
        raise failure
