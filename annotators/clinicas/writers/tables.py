"""The CSV and Parquet formats."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

from clinicas.writers.csv_text import exact_csv, safe_csv
from clinicas.writers.format import Gathering, RunFormat, concatenate
from clinicas.writers.rows import TABLES

_ROW_GROUP_BYTES = 8_000_000


def arrow_schema(table: str) -> Any:
    import pyarrow

    return pyarrow.schema(TABLES[table].columns.items())


def to_arrow(table: str, rows: bytes) -> Any:
    """Takes rows from `exact_csv`, which Arrow parses many times faster than it converts Python's objects."""
    from pyarrow import csv

    schema = arrow_schema(table)
    return csv.read_csv(
        BytesIO(rows),
        csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=len(rows) + 1),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )


def _gather_csv(gathering: Gathering) -> None:
    gathering.file.write(safe_csv([list(TABLES[gathering.name.removesuffix(".csv")].columns)]))
    concatenate(gathering)


def grouped(parts: Iterable[bytes], n_bytes: int) -> Iterator[bytes]:
    group = bytearray()
    for part in parts:
        group += part
        if len(group) >= n_bytes:
            yield bytes(group)
            group.clear()
    if group:
        yield bytes(group)


def _gather_parquet(gathering: Gathering) -> None:
    from pyarrow.parquet import ParquetWriter

    table = gathering.name.removesuffix(".parquet")
    with ParquetWriter(gathering.file, arrow_schema(table)) as writer:
        for group in grouped(gathering.parts(), _ROW_GROUP_BYTES):
            writer.write_table(to_arrow(table, group))


CSV = RunFormat(
    tuple(f"{name}.csv" for name in TABLES),
    lambda document: [safe_csv(table.rows(document)) for table in TABLES.values()],
    _gather_csv,
)
PARQUET = RunFormat(
    tuple(f"{name}.parquet" for name in TABLES),
    lambda document: [exact_csv(table.rows(document)) for table in TABLES.values()],
    _gather_parquet,
)
