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
    """Returns the format for `name`, or for `name:folder`, which puts each note's file in a subfolder.

    Raises:
        ValueError: The name is unknown, or the format cannot go in that subfolder.
    """
    name, _, folder = choice.partition(":")
    if not (found := FORMATS.get(name.lower())):
        raise ValueError(f"'{name}' is not one of {', '.join(FORMATS)}")
    if not folder:
        return found
    path = PurePosixPath(folder.replace("\\", "/"))
    if isinstance(found, RunFormat):
        raise ValueError(f"{name} is written for the whole run, so it cannot take a subfolder; use --format {name}")
    if path.is_absolute() or ".." in path.parts or ":" in folder:
        raise ValueError(f"the subfolder of '{choice}' must be inside the output; give a relative path without '..'")
    return replace(found, folder="".join(f"{part}/" for part in path.parts))


def format_name(choice: str) -> str:
    """Returns a valid choice of format with its name in lower case. Raises ValueError as `find_format` does."""
    find_format(choice)
    name, colon, folder = choice.partition(":")
    return name.lower() + colon + folder
