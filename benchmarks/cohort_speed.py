"""Times `clinicas cohort` over a million mentions, from start to exit, in CPU seconds.

It annotates MTSamples' dev notes once, and repeats their rows under new names, five notes to a patient.

python -m benchmarks.cohort_speed DATA
"""

import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow
from pyarrow import csv, parquet

from clinicas import annotate
from training.corpora.notes import read_mtsamples

_N_MENTIONS = 1_000_000
_NOTES_PER_PATIENT = 5
_QUERY = ["--with", "diabetes", "--with", "statin OR A1c > 7 OR current smoker", "--without", "cancer"]


def _write_copies(run: Path, folder: Path) -> int:
    """Writes the tables to `folder/csv` and `folder/parquet`, and returns how many mentions they have."""
    n_mentions = parquet.read_metadata(run / "mentions.parquet").num_rows
    n_copies = -(-_N_MENTIONS // n_mentions)
    for kind in ("csv", "parquet"):
        (folder / kind).mkdir()
    for name in ("documents", "mentions", "sentences"):
        table = parquet.read_table(run / f"{name}.parquet")
        documents = table["document"].to_pylist()
        with (
            parquet.ParquetWriter(folder / f"parquet/{name}.parquet", table.schema) as parquet_file,
            csv.CSVWriter(folder / f"csv/{name}.csv", table.schema) as csv_file,
        ):
            for number in range(n_copies):
                copy = table.set_column(0, "document", pyarrow.array([f"{number}-{d}" for d in documents]))
                patients = [f"{number // _NOTES_PER_PATIENT}-{document}" for document in documents]
                copy = copy.set_column(1, "patient", pyarrow.array(patients))
                parquet_file.write_table(copy)
                csv_file.write_table(copy)
    return int(n_copies * n_mentions)


def _cpu_seconds(run: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "clinicas", "cohort", run, *_QUERY, "-o", run / "cohort.csv"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return round(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 2)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "notes").mkdir()
        for note, text in read_mtsamples(Path(sys.argv[1]), "dev").items():
            (folder / f"notes/{note}.txt").write_bytes(text.encode())
        annotate(folder / "notes", folder / "run", "clinical", formats=["parquet"], workers=1)
        n_mentions = _write_copies(folder / "run", folder)
        print(json.dumps({"mentions": n_mentions} | {kind: _cpu_seconds(folder / kind) for kind in ("parquet", "csv")}))


if __name__ == "__main__":
    main()
