"""Gets a query's records from the folder of a finished run, without annotating again."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from clinicas.batch.record import JOB_FILE, finished_run
from clinicas.cohorts.notes import records_of_notes, records_of_parts
from clinicas.cohorts.records import WHOLE_SECTIONS, Records, Selection, load_records
from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Concept
from clinicas.document.json_reading import JSON_FILE, read_json_line
from clinicas.errors import InputError, UsageError
from clinicas.pipeline.job import Job
from clinicas.pipeline.job_file import read_job
from clinicas.stages.attributes.smoking import add_smoking
from clinicas.terminology.hierarchy import concept_keys
from clinicas.writers.csv_text import unguarded
from clinicas.writers.tables import table_schema

_KINDS = ("parquet", "csv")
# Release 0.2.0 wrote none of these, nor the table of sentences.
_LATER_COLUMNS = {"smoking", "pack_years", "smoking_evidence"}
# A row of a CSV file must fit in one block, and a sentence may be a whole note.
_BLOCK_BYTES = {"documents": 2**24, "mentions": 2**24, "sentences": 2**26}


def is_run(path: Path) -> bool:
    """Whether this is the output folder of a run. One that was copied may have lost its hidden files."""
    return (path / JOB_FILE).is_file() or bool(_table_kinds(path))


def _table_kinds(folder: Path) -> list[str]:
    return [kind for kind in _KINDS if all((folder / f"{name}.{kind}").is_file() for name in ("documents", "mentions"))]


class Run:
    """A run's output folder. Raises UsageError if the run did not finish."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._job, self._n_failed = Job(formats=()), 0
        if (folder / JOB_FILE).is_file():
            if not (record := finished_run(folder)):
                raise UsageError(f"the run in {folder} has not finished; run its command again to resume it")
            self._job, self._n_failed = read_job(folder / JOB_FILE), record.get("counts", {}).get("failed", 0)

    @property
    def dictionaries(self) -> tuple[Path, ...]:
        """Those that it was annotated with."""
        return self._job.dictionaries

    def records(self, selection: Selection, workers: int | None, *, needs_smoking: bool) -> Records:
        """Reads the quickest of its formats that has the sentences, or failing that any tables.

        Raises:
            UsageError: None of its formats holds what the query needs.
            InputError: One of its files is damaged.
        """
        folder, kinds = self._folder, _table_kinds(self._folder)
        whole = [kind for kind in kinds if (folder / f"sentences.{kind}").is_file()]
        xmi = [folder / name.partition(":")[2] for name in self._job.formats if name.partition(":")[0] == "xmi"]
        if not whole and (folder / JSON_FILE).is_file():
            records = records_of_parts(map(selection.table_parts, _documents(folder / JSON_FILE, selection)), selection)
        elif not whole and xmi:
            limits = {name: getattr(self._job, name) for name in ("max_characters", "max_xmi_megabytes")}
            job = Job(inputs=(xmi[0],), suffixes=(".xmi",), **limits)
            records = records_of_notes(job, selection, workers, is_run=True)
            if (n_expected := finished_run(folder)["counts"]["notes"]) > len(records.notes) + records.n_failed:
                raise InputError(f"{folder} lacks the XMI of some of its {n_expected:,} notes; run its command again")
        elif kinds:
            kind = (whole or kinds)[0]
            read = partial(_read_table, folder, kind, set() if needs_smoking else _LATER_COLUMNS)
            records = load_records(read, selection, unguarded if kind == "csv" else None)
        else:
            raise UsageError(f"the run in {folder} has no xmi, jsonl, csv or parquet; add one to its --format")
        if any(mention.document not in records.notes for mention in records.mentions):
            raise InputError(f"the tables in {folder} are not of the same notes; run its command again")
        return replace(records, n_failed=records.n_failed + self._n_failed)


def _read_table(folder: Path, kind: str, optional: set[str], table: str, columns: Sequence[str]) -> Iterator[Any]:
    import pyarrow
    from pyarrow import csv as arrow_csv
    from pyarrow import parquet

    path, schema = folder / f"{table}.{kind}", table_schema(table)
    if not path.exists():
        return
    try:
        if kind == "csv":
            with path.open(encoding="utf-8-sig", newline="") as file:
                present = next(csv.reader(file), [])
        else:
            present = parquet.read_schema(path).names
        if missing := [name for name in columns if name not in present and name not in optional]:
            raise UsageError(f"{path} has no column '{missing[0]}'; annotate the notes again with this release")
        batches = (
            arrow_csv.open_csv(
                path,
                arrow_csv.ReadOptions(block_size=_BLOCK_BYTES[table]),
                arrow_csv.ParseOptions(newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    column_types=schema,
                    null_values=[""],
                    strings_can_be_null=True,
                    include_columns=[name for name in columns if name in present],
                ),
            )
            if kind == "csv"
            else parquet.ParquetFile(path).iter_batches(columns=[name for name in columns if name in present])
        )
        for batch in batches:
            cells = [batch[name] if name in present else pyarrow.nulls(len(batch)) for name in columns]
            yield pyarrow.record_batch(cells, names=list(columns))
    except (pyarrow.ArrowInvalid, UnicodeDecodeError, csv.Error):
        # Arrow's message would quote the row.
        raise InputError(f"{path} is damaged, or was saved by another program; annotate the notes again") from None


def _documents(path: Path, selection: Selection) -> Iterator[Document]:
    def is_wanted(concepts: tuple[Concept, ...]) -> bool:
        return bool(selection.matching_keys(concept_keys(concepts)))

    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            document = read_json_line(line, f"{path}, line {number}", is_wanted, WHOLE_SECTIONS)
            add_smoking(document, Settings())
            yield document
