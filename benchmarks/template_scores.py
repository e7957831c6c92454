"""Scores the colorectal template against the registry's values for TCGA's reports."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from clinicas import load
from clinicas.config.settings import Settings
from training.corpora.files import read_jsonl, read_lines
from training.corpora.splits import split_of

_MIN_WORDS = 20


def _stage(value: str) -> str:
    """The registry mixes editions of the staging manual, so the letter after the digit is not compared."""
    return re.sub(r"^[yr]*p|(?<=\d)[a-d]$", "", value)


# Each column's name in the registry, and what both sides' values are reduced to.
COLUMNS: dict[str, tuple[str, Callable[[str], str]]] = {
    "pT": ("ajcc_tumor_pathologic_pt", _stage),
    "pN": ("ajcc_nodes_pathologic_pn", _stage),
    "nodes_examined": ("lymph_nodes_examined", str),
    "nodes_positive": ("lymph_nodes_examined_he_count", str),
    "site": ("anatomic_neoplasm_subdivision", lambda value: value.lower().removesuffix(" junction")),
    "histology": ("histologic_diagnosis", lambda value: re.sub("^(?:colon|rectal) ", "", value.lower())),
}


def labelled_reports(data: Path, split: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields each report that is not blank, with the values that the registry has."""
    folder = data / "clinical/tcga-colorectal"
    tables = (csv.DictReader(read_lines(path), delimiter="\t") for path in sorted(folder.glob("*.tsv.xz")))
    registry = {row["bcr_patient_barcode"]: row for table in tables for row in table}
    for report in read_jsonl(folder / "reports.jsonl.xz"):
        row = registry.get(report["patient"])
        if (
            row
            and split_of("tcga-colorectal", report["patient"]) == split
            and len(report["text"].split()) >= _MIN_WORDS
        ):
            yield (
                report["text"],
                {column: reduce(row[name]) for column, (name, reduce) in COLUMNS.items() if row[name][0] != "["},
            )


def template_scores(settings: Settings, data: Path, split: str, _: object) -> Iterator[tuple[str, float]]:
    """An empty field counts as wrong. `_filled` is the accuracy among the others."""
    pipeline = load(stages=["template"], template="colorectal")
    pipeline = replace(pipeline, settings=replace(settings, template="colorectal"))
    cases = [(pipeline(text).case, gold) for text, gold in labelled_reports(data, split)]
    for column, (_, reduce) in COLUMNS.items():
        pairs = [(case[column].value, gold[column]) for case, gold in cases if column in gold]
        answers = [reduce(value) == right for value, right in pairs if value]
        yield column, sum(answers) / len(pairs)
        yield f"{column}_filled", sum(answers) / len(answers)
