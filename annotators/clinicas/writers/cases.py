"""A row, and a line of JSON, for each filled template."""

from clinicas.document import Document
from clinicas.document.json_writing import identity, json_line
from clinicas.writers.csv_text import safe_csv
from clinicas.writers.format import Gathering, RunFormat, concatenate

CSV_FILE, JSON_FILE = "cases.csv", "cases.jsonl"


def _render(document: Document) -> list[bytes]:
    case = document.case
    flags = "; ".join(f"{column} {finding.basis}" for column, finding in case.items() if finding.basis != "stated")
    table = safe_csv(
        [["document", *case, "flags"], [document.name, *(finding.value for finding in case.values()), flags]]
    )
    return [table, json_line(identity(document) | {"fields": case})]


def _gather(gathering: Gathering) -> None:
    """The columns are the template's, so each note's part comes with the header."""
    if gathering.name == JSON_FILE:
        return concatenate(gathering)
    gathering.file.writelines(
        part.partition(b"\r\n")[2] if number else part for number, part in enumerate(gathering.parts())
    )


FORMAT = RunFormat((CSV_FILE, JSON_FILE), _render, _gather)
