"""Writes notes in each input format, for the benchmark of the readers and for their tests."""

import csv
import json
import lzma
import textwrap
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from html import escape
from io import BytesIO, StringIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

_OFFICE = "http://schemas.openxmlformats.org"
_LINES_A_PAGE = 50
_HEADER = ["note_id", "person_id", "note_date", "note_text"]


def zip_file(members: dict[str, str | bytes]) -> bytes:
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def word_file(body: str, others: dict[str, str | bytes] | None = None) -> bytes:
    """Takes the XML within `w:body`, and any further parts."""
    namespaces = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main"'
    relation = f'Id="r1" Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"'
    return zip_file(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"/>',
            "_rels/.rels": f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship {relation}/>'
            "</Relationships>",
            "word/document.xml": f"<w:document {namespaces}><w:body>{body}</w:body></w:document>",
            **(others or {}),
        }
    )


def word_run(text: str) -> str:
    return f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def pdf_file(pages: Sequence[Sequence[str] | str]) -> bytes:
    """Takes each page's lines, or else its drawing operators, for which the font is /F."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for lines in pages:
        if isinstance(lines, str):
            content = lines
        else:
            shown = (f"<{line.encode('windows-1252', 'replace').hex()}> Tj T*" for line in lines)
            content = f"BT /F 10 Tf 14 TL 40 750 Td {' '.join(shown)} ET"
        page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<<{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    file, offsets = StringIO(), []
    file.write("%PDF-1.4\n")
    for number, body in enumerate(objects, 1):
        offsets.append(file.tell())
        file.write(f"{number} 0 obj\n{body}\nendobj\n")
    start, size = file.tell(), len(objects) + 1
    file.write(f"xref\n0 {size}\n0000000000 65535 f \n" + "".join(f"{offset:010} 00000 n \n" for offset in offsets))
    file.write(f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n")
    return file.getvalue().encode()


def csv_file(rows: Iterable[Sequence[Any]], delimiter: str = ",") -> bytes:
    text = StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def hl7_escape(text: str) -> str:
    escapes = {"\\": "E", "|": "F", "^": "S", "&": "T", "~": "R", "\n": ".br", "\r": "X0D"}
    return text.translate({ord(character): f"\\{code}\\" for character, code in escapes.items()})


def postgres_escape(text: str) -> str:
    return text.translate({ord("\\"): "\\\\", ord("\n"): "\\n", ord("\r"): "\\r", ord("\t"): "\\t"})


def _lines(*notes: str) -> list[str]:
    return [line for note in notes for paragraph in note.splitlines() for line in textwrap.wrap(paragraph, 80)]


def _rows(notes: Sequence[str]) -> list[list[Any]]:
    return [[number, number // 3, f"2024-01-{number % 28 + 1:02}", note] for number, note in enumerate(notes, 1)]


def _objects(notes: Sequence[str]) -> list[dict[str, Any]]:
    return [dict(zip(_HEADER, row, strict=True)) for row in _rows(notes)]


def _json_lines(objects: Iterable[Any]) -> bytes:
    return "".join(f"{json.dumps(value)}\n" for value in objects).encode()


def _html(*notes: str) -> str:
    return "<html><body>" + "".join(f"<p><span>{escape(line)}</span></p>" for line in _lines(*notes)) + "</body></html>"


def _rtf(notes: Sequence[str]) -> bytes:
    lines = (line.translate(dict.fromkeys(map(ord, "\\{}"))) for line in _lines(*notes))
    return ("{\\rtf1\\ansi " + "\\par\n".join(lines) + "}").encode("ascii", "replace")


def _cda(notes: Sequence[str]) -> bytes:
    texts = ("".join(f"<paragraph>{escape(line)}</paragraph>" for line in _lines(note)) for note in notes)
    body = "".join(
        f"<component><section><title>Notes</title><text>{text}</text></section></component>" for text in texts
    )
    root = '<ClinicalDocument xmlns="urn:hl7-org:v3">'
    return f"{root}<component><structuredBody>{body}</structuredBody></component></ClinicalDocument>".encode()


def _hl7(notes: Sequence[str]) -> bytes:
    segments = []
    for number, note in enumerate(notes):
        segments += [f"MSH|^~\\&|||||20240131||ORU^R01|{number}|P|2.5", f"PID|1||{number}^^^H^MR", f"OBR|1||A{number}"]
        segments += [f"OBX|{n}|TX|&GDT||{hl7_escape(line)}||||||F" for n, line in enumerate(_lines(note), 1)]
    return "\r".join(segments).encode()


def _references(notes: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "resourceType": "DocumentReference",
            "id": str(number),
            "subject": {"reference": f"Patient/{patient}"},
            "date": day,
            "content": [{"attachment": {"contentType": "text/plain", "data": b64encode(note.encode()).decode()}}],
        }
        for number, patient, day, note in _rows(notes)
    ]


def _bundle(notes: Sequence[str]) -> bytes:
    entries = [{"resource": resource} for resource in _references(notes)]
    return json.dumps({"resourceType": "Bundle", "entry": entries}, indent=1).encode()


def _split_rows(notes: Sequence[str]) -> bytes:
    rows = [[*keys, line, number] for *keys, note in _rows(notes) for number, line in enumerate(_lines(note), 1)]
    return csv_file([[*_HEADER, "line"], *sorted(rows, key=lambda row: row[-1], reverse=True)])


def _postgres(notes: Sequence[str]) -> bytes:
    rows = [_HEADER, *_rows(notes)]
    return "".join("\t".join(postgres_escape(str(cell)) for cell in row) + "\n" for row in rows).encode()


def _xlsx(notes: Sequence[str]) -> bytes:
    from openpyxl import Workbook

    book, file = Workbook(), BytesIO()
    for row in [_HEADER, *_rows(notes)]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def _parquet(notes: Sequence[str]) -> bytes:
    import pyarrow.parquet

    file = BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(_objects(notes)), file)
    return file.getvalue()


def _pdf(notes: Sequence[str]) -> bytes:
    lines = _lines(*notes)
    return pdf_file([lines[start : start + _LINES_A_PAGE] for start in range(0, len(lines), _LINES_A_PAGE)])


# For each file name, a function from notes to that file. A format that holds one note has them all as one.
WRITERS: dict[str, Callable[[Sequence[str]], bytes]] = {
    "note.txt": lambda notes: "\n\n".join(notes).encode(),
    "note.rtf": _rtf,
    "note.html": lambda notes: _html(*notes).encode(),
    "cda.xml": _cda,
    "messages.hl7": _hl7,
    "table.csv": lambda notes: csv_file([_HEADER, *_rows(notes)]),
    "table.csv.xz": lambda notes: lzma.compress(csv_file([_HEADER, *_rows(notes)]), preset=1),
    "html-cells.csv": lambda notes: csv_file([_HEADER, *_rows(list(map(_html, notes)))]),
    "row-a-line.csv": _split_rows,
    "postgres.tsv": _postgres,
    "table.xlsx": _xlsx,
    "table.parquet": _parquet,
    "lines.jsonl": lambda notes: _json_lines(_objects(notes)),
    "array.json": lambda notes: json.dumps(_objects(notes), indent=1).encode(),
    "fhir.ndjson": lambda notes: _json_lines(_references(notes)),
    "fhir-bundle.json": _bundle,
    "notes.zip": lambda notes: zip_file({f"{number}.txt": note for number, note in enumerate(notes)}),
    "note.docx": lambda notes: word_file("".join(f"<w:p>{word_run(line)}</w:p>" for line in _lines(*notes))),
    "note.pdf": _pdf,
}
