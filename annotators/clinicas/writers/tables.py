"""The CSV and Parquet formats."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

from clinicas.document import Document
from clinicas.errors import UsageError
from clinicas.writers.csv_text import exact_csv, safe_csv
from clinicas.writers.format import Gathering, RunFormat, concatenate
from clinicas.writers.rows import TABLES

_ROW_GROUP_BYTES = 8_000_000


def table_schema(table: str = "mentions") -> Any:
    """Returns the Arrow schema of one of the tables of `--format csv`."""
    import pyarrow

    if table not in TABLES:
        raise UsageError(f"there is no table '{table}'; the tables are {', '.join(TABLES)}")
    return pyarrow.schema(TABLES[table].columns.items())


def to_arrow(table: str, rows: bytes) -> Any:
    """Takes rows from `exact_csv`, which Arrow parses many times faster than it converts Python's objects."""
    from pyarrow import csv

    schema = table_schema(table)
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
    with ParquetWriter(gathering.file, table_schema(table)) as writer:
        for group in grouped(gathering.parts(), _ROW_GROUP_BYTES):
            writer.write_table(to_arrow(table, group))


KINDS = {"csv": (safe_csv, _gather_csv), "parquet": (exact_csv, _gather_parquet)}


def table_format(kind: str, stages: Container[str] | None = None) -> RunFormat:
    """A table of a later layer is left out unless its stage runs."""
    write, gather = KINDS[kind]
    chosen = {
        name: table for name, table in TABLES.items() if not table.stage or stages is None or table.stage in stages
    }
    return RunFormat(
        tuple(f"{name}.{kind}" for name in chosen),
        lambda d: [write(table.rows(d)) for table in chosen.values()],
        gather,
    )


def to_dataframe(documents: Iterable[Document], table: str = "mentions") -> Any:
    """Returns one of the tables of `--format csv`, for all the documents, as a pandas data frame.

    A document without a name is called by its number, from 1.
    """
    import pandas
    import pyarrow

    schema = table_schema(table)
    named = (replace(document, name=document.name or str(n)) for n, document in enumerate(documents, 1))
    groups = grouped((exact_csv(TABLES[table].rows(document)) for document in named), _ROW_GROUP_BYTES)
    whole = pyarrow.concat_tables([schema.empty_table(), *(to_arrow(table, group) for group in groups)])
    # Otherwise one empty cell turns a column of offsets into floats.
    return whole.to_pandas(types_mapper={pyarrow.int32(): pandas.Int32Dtype()}.get)
