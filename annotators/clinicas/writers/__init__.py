"""The output formats."""

from clinicas.cas.document import Document
from clinicas.writers import fhir, omop, tables
from clinicas.writers.format import NoteFormat, RunFormat

FORMATS: dict[str, NoteFormat | RunFormat] = {
    "xmi": NoteFormat(".xmi", Document.to_xmi),
    "jsonl": RunFormat(("documents.jsonl",), lambda document: [document.to_json()]),
    "csv": tables.CSV,
    "parquet": tables.PARQUET,
    "omop": omop.FORMAT,
    "fhir": fhir.FORMAT,
}
