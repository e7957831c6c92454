"""Phrases and tables that the commands' summaries share."""

from collections.abc import Sequence
from pathlib import Path

from clinicas.evaluation.counts import Counts, interval
from clinicas.results.replacing import replacing_file, table_manifest
from clinicas.writers.csv_text import safe_csv

COUNT_HEADINGS = ("precision", "recall", "F1", "gold", "system", "F1 95% interval")
COMPARISON_FILE = "comparison.csv"


def count(number: int, noun: str) -> str:
    """Returns a number with its noun, such as `1 note` or `2,000 notes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count_cells(units: Sequence[Counts]) -> list[str]:
    """Returns the cells under `COUNT_HEADINGS`, given the counts of each note or sentence."""
    total = sum(units, Counts())
    spread = "{:.3f}-{:.3f}".format(*interval(units)) if len(units) > 1 else "-"
    return [
        *(f"{score:.4f}" for score in (total.precision, total.recall, total.f1)),
        f"{total.n_gold:,}",
        f"{total.n_system:,}",
        spread,
    ]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints rows in columns, the first aligned left and the others right."""
    widths = [max(9, *map(len, column)) + 2 for column in zip(*rows, strict=True)]
    for first, *others in rows:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="")


def check_comparison(folder: Path) -> None:
    """Raises UsageError if saving a comparison in this folder would lose a file."""
    with table_manifest(folder / COMPARISON_FILE) as manifest:
        manifest.check(COMPARISON_FILE)


def report_comparison(rows: dict[str, dict[str, str]], folder: Path) -> None:
    """Prints and saves a table with a row for each configuration."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    table = [
        ["configuration", *columns],
        *([name, *(row.get(column, "") for column in columns)] for name, row in rows.items()),
    ]
    print_table(table)
    path = folder / COMPARISON_FILE
    with table_manifest(path) as manifest, replacing_file(path, manifest) as file:
        file.write(safe_csv(table))
