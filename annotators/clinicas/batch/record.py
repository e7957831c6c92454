"""The record of a run: its job, versions, counts and failures.

The files are hidden, since cTAKES reads every other file in a folder as a document.
"""

import json
import platform
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from clinicas.batch.whole_files import OutputFolder
from clinicas.writers.csv_text import safe_csv

FORMAT_VERSION = 1
JOB_FILE = ".clinicas-job.xml"
RUN_FILE = ".clinicas-run.json"
FAILURES_FILE = ".clinicas-failures.csv"
_PACKAGES = "clinicas lxml numpy onnxruntime tokenizers striprtf pyarrow spacy medspacy negspacy".split()


@dataclass
class Summary:
    """The counts of a run, with those of the notes that an earlier run had finished."""

    n_notes: int = 0
    n_words: int = 0
    n_mentions: int = 0
    n_failed: int = 0
    # Notes that had the id of an earlier one.
    n_renamed: int = 0
    # Notes that an earlier run had finished.
    n_kept: int = 0


def finished_run(output: OutputFolder) -> dict[str, Any]:
    """Returns the record of the last run, which is empty if it did not finish."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((output.path / RUN_FILE).read_bytes()))
    return {}


def write_failures(output: OutputFolder, failures: Iterable[tuple[str, str | None, str]]) -> None:
    with output.create(FAILURES_FILE) as file:
        file.write(safe_csv([("input", "document", "cause")]))
        file.writelines(safe_csv([row]) for row in failures)


def write_run(output: OutputFolder, summary: Summary, digests: dict[str, str], tables: dict[str, Any]) -> None:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    counts = {name.removeprefix("n_"): value for name, value in vars(summary).items() if name != "n_kept"}
    content = {"format": FORMAT_VERSION, "versions": versions, "counts": counts, "tables": tables, "sha256": digests}
    output.write(RUN_FILE, json.dumps(content, indent=2).encode() + b"\n")
