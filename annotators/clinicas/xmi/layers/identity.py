"""A note's id, patient and date, in `structured.Metadata`."""

from contextlib import suppress
from datetime import date
from pathlib import PurePosixPath

from clinicas.document import Document
from clinicas.xmi import mapping
from clinicas.xmi.xmi_builder import XmiBuilder
from clinicas.xmi.xmi_file import Row, XmiFile

_DOCUMENT_PATH = f"{mapping.CTAKES}structured.DocumentPath"


def _own_metadata(file: XmiFile) -> tuple[Row, Row] | None:
    """Returns the Metadata and its SourceData, if we wrote them.

    cTAKES makes its own up from folder names and file times. It gives them demographics and a path, as we never do.
    """
    rows = file.rows(mapping.METADATA)
    if len(rows) != 1 or not rows[0]["source"] or file.indexed(_DOCUMENT_PATH):
        return None
    metadata, source = file.element(rows[0]["xmi_id"]), file.element(rows[0]["source"])
    if metadata.get("demographics") or source.get("sourceRevisionDate"):
        return None
    return rows[0], file.row(mapping.SOURCE_DATA, rows[0]["source"])


def _id_in_name(file: XmiFile, name: str) -> str | None:
    """Release 0.2.0 wrote an id only as the DocumentID, of a file that is named after it."""
    ids = [row["name"] for row in file.rows(mapping.DOCUMENT_ID)]
    folders = [row["folder"] for row in file.rows(mapping.DOCUMENT_FOLDER)]
    if len(ids) == 1 and folders == [""] and PurePosixPath(name).name == f"{ids[0]}.xmi":
        return str(ids[0])
    return None


def read(file: XmiFile, document: Document) -> None:
    """Sets the document's id, patient and date, where XMI of ours has them."""
    if own := _own_metadata(file):
        metadata, source = own
        document.id = source["id"] or _id_in_name(file, document.name)
        document.patient = metadata["patient"] or None
        with suppress(ValueError):
            document.date = date.fromisoformat(source["date"] or "")
    elif not file.indexed(mapping.METADATA.type) and not file.indexed(_DOCUMENT_PATH):
        document.id = _id_in_name(file, document.name)


def write(builder: XmiBuilder, document: Document) -> None:
    """Writes the document's id, patient and date, unless its source has metadata from another program."""
    if builder.file and builder.file.indexed(mapping.METADATA.type):
        if own := _own_metadata(builder.file):
            builder.fill(mapping.METADATA, [own[0]["xmi_id"]], patient=[document.patient])
            builder.fill(mapping.SOURCE_DATA, [own[1]["xmi_id"]], date=[document.iso_date])
    elif document.id or document.patient or document.date:
        source = builder.new_ids(1)
        builder.add(mapping.SOURCE_DATA, source, is_indexed=False, date=[document.iso_date], id=[document.id])
        builder.add(mapping.METADATA, builder.new_ids(1), patient=[document.patient], source=source)
