"""The output formats."""

from dataclasses import replace
from functools import cache, partial
from pathlib import PurePosixPath

from clinicas.document import Document
from clinicas.viewer.pages import note_page
from clinicas.writers import cases, ctakes_tables, fhir, omop, pretty, tables, timelines
from clinicas.writers.format import NoteFormat, RunFormat

FORMATS: dict[str, NoteFormat | RunFormat] = {
    "xmi": NoteFormat(".xmi", Document.to_xmi),
    "jsonl": RunFormat(("documents.jsonl",), lambda document: [document.to_json()]),
    **{kind: tables.table_format(kind) for kind in tables.KINDS},
    "html": NoteFormat(".html", note_page),
    "timelines": timelines.FORMAT,
    "cases": cases.FORMAT,
    "omop": omop.FORMAT,
    "fhir": fhir.FORMAT,
    **{
        f"{name}-{kind.lower()}": NoteFormat(
            f"_table.{kind}", partial(ctakes_tables.write_table, rows, kind), drops_extension=True
        )
        for name, rows in {"semantic": ctakes_tables.semantic_rows, "token": ctakes_tables.token_rows}.items()
        for kind in ctakes_tables.TABLE_TYPES
    },
    "cui-list": NoteFormat("_cuis.txt", ctakes_tables.write_cui_list, drops_extension=True),
    "cui-table": NoteFormat("_annotationInfo.bsv", ctakes_tables.write_cui_table, drops_extension=True),
    "pretty-text": NoteFormat(".pretty.txt", pretty.write_text, drops_extension=True),
    "pretty-html": NoteFormat(".pretty.html", note_page),
    "properties": NoteFormat(".properties.txt", pretty.write_properties, drops_extension=True),
}


@cache
def find_format(choice: str) -> NoteFormat | RunFormat:
    """Takes a format's name, or `name:folder` for a file a note in a subfolder. Raises ValueError."""
    name, _, folder = choice.partition(":")
    if not (found := FORMATS.get(name.lower())):
        raise ValueError(f"'{name}' is not one of {', '.join(FORMATS)}")
    if not folder:
        return found
    path = PurePosixPath(folder.replace("\\", "/"))
    if isinstance(found, RunFormat) or path.is_absolute() or ".." in path.parts or ":" in folder:
        raise ValueError(f"'{choice}': only a file a note can have a subfolder, and it must be inside the output")
    return replace(found, folder="".join(f"{part}/" for part in path.parts))


def format_name(choice: str) -> str:
    find_format(choice)
    name, colon, folder = choice.partition(":")
    return name.lower() + colon + folder
