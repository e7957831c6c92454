import base64
import csv
import gzip
import io
import json
import random
from datetime import date, datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlwt

from clinicas import InputError, read_all
from clinicas.readers.dates import parse_date
from clinicas.readers.files import read_file
from clinicas.readers.note import Note
from clinicas.readers.options import ReadOptions
from tests.support import random_note

HEADER = ["Note ID", "MRN", "ward", "note_date", "NOTE_TEXT"]
ROWS = [
    ["12", "p1", "east", "2024-01-31", 'No fever; 38 °C – "achy",\nwith a\tcough.'],
    ["13", "", "west", "", "Café au lait spots."],
]
EXPECTED = [("12", "p1", date(2024, 1, 31), ROWS[0][4]), ("13", None, None, ROWS[1][4])]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_xls(rows):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("notes")
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            sheet.write(r, c, cell, xlwt.easyxf(num_format_str="M/D/YY" if isinstance(cell, date) else "General"))
    book.save(file)
    return file.getvalue()


def as_parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([dict(zip(HEADER, row, strict=True)) for row in rows]), file)
    return file.getvalue()


def as_json_lines(rows):
    return "".join(json.dumps({k: v for k, v in zip(HEADER, row, strict=True) if v}) + "\n\n" for row in rows)


def items(name, content, **options):
    """Reads as from a pipe, which cannot seek."""
    data = content.encode() if isinstance(content, str) else content
    found = read_file(io.BytesIO(data), name, ReadOptions().updated(**options))
    return [(i.name, i.patient, i.date, i.content) if isinstance(i, Note) else f"{i.place}: {i.cause}" for i in found]


TYPED = [[12.0, "p1", "east", datetime(2024, 1, 31, 9), ROWS[0][4]], [13.0, None, "west", None, ROWS[1][4]]]
TITLED = [["Notes"], ['Run by "records'], [], HEADER, ROWS[0], [], ["", "", "", "", ""], ROWS[1], []]
CLEAN = as_csv([HEADER, *ROWS])
FILES = {
    "clean.csv": CLEAN,
    **{f"{name}.csv": CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "windows-1252")},
    "big-endian.csv": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "late-accent.csv": (as_csv([HEADER]) + "\n" * 200_000 + as_csv(ROWS)).encode("windows-1252"),
    "lf.csv": as_csv([HEADER, *ROWS], lineterminator="\n"),
    "cr.csv": as_csv([HEADER, *ROWS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons.csv": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "unicode-text.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "stdin": CLEAN,
    "titled.csv": as_csv(TITLED),
    "joined.csv": as_csv([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "titled.xlsx": as_xlsx(TITLED),
    "typed.xlsx": as_xlsx([HEADER, TYPED[0]], [HEADER, TYPED[1]]),
    "misnamed.xls": as_xlsx(TITLED),
    "typed.xls": as_xls([["Notes"], HEADER, *TYPED]),
    "typed.parquet": as_parquet(TYPED),
    "notes.jsonl": as_json_lines(ROWS),
    "utf-16.jsonl": as_json_lines(ROWS).encode("utf-16"),
    "part-00000": as_json_lines(ROWS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_notes(tmp_path, name):
    assert items(name, FILES[name]) == EXPECTED
    (tmp_path / name).write_bytes(FILES[name].encode() if isinstance(FILES[name], str) else FILES[name])
    assert [(d.id, d.patient, d.date, d.text) for d in read_all(tmp_path / name)] == EXPECTED


@pytest.mark.parametrize("seed", range(40))
def test_any_text_survives_a_csv_file(seed):
    generator = random.Random(seed)
    notes = [random_note(seed * 10 + number) for number in range(5)]
    content = as_csv([["id", "text"], *enumerate(notes)], delimiter=generator.choice(",;\t|"))
    found = items("notes.csv", content.encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"])))
    assert [text for *_, text in found] == notes


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("key,blob\n1,SECRET\n", {}, "no text column of a known name among its 2; choose one with --text-column"),
        ("1,SECRET\n2,SECRET\n", {}, "by name or by number"),
        ("id,note_text,report_text\n1,SECRET,\n", {}, "several text columns"),
        ("id,text\n1,SECRET\n", {"date_column": "day"}, "no column 'day' among its 2"),
        ('id,text\n1,"SECRET\n2,SECRET\n', {}, "reading stopped at row 2: its quotes do not pair up"),
        ("id,text\n1,SECRET, and more\n", {}, "notes.csv, row 2: it has more or fewer cells"),
        ("id,text\n,SECRET\n", {}, "notes.csv, row 2: it has no id"),
        ("id,date,text\n1,01/02/2024,SECRET\n", {}, "stopped at row 2: its date could be month-first or day-first"),
        ("id,date,text\n1,SECRET,x\n", {}, "row 2: its date cannot be read"),
        ("id,text\n1,SECRET".encode("utf-16-le"), {}, "UTF-16 without a byte-order mark"),
    ],
)
def test_a_fault_is_named_without_quoting_a_note(content, options, message):
    (problem,) = items("notes.csv", content, **options)
    assert message in problem and "SECRET" not in problem


def test_columns_can_be_named():
    content = "Key,blob,text,seen\nA7,No fever.,ignored,01/02/2024\n"
    options = {"id_column": "key", "text_column": "blob", "date_column": "seen", "date_order": "dmy"}
    assert items("notes.csv", content, **options) == [("A7", None, date(2024, 2, 1), "No fever.")]


def test_rows_without_ids_are_numbered_with_a_notice():
    notice, *notes = items("notes.csv", "ward,text\neast,One\n\nwest,Two\n")
    assert "no id column" in notice
    assert [name for name, *_ in notes] == ["notes.csv/1", "notes.csv/2"]


def test_a_bad_row_costs_no_other():
    lines = [
        '{"id": 1, "text": "One"}',
        '{"id": 2, "te',
        "[" * 100_000,
        '{"id": 4, "text": [1]}',
        '{"id": 5, "text": ""}',
    ]
    first, *problems, last = items("notes.jsonl", "\n".join(lines))
    assert (first[3], last[0]) == ("One", "5")
    assert [problem.partition(":")[0] for problem in problems] == [f"notes.jsonl, line {n}" for n in (2, 3, 4)]


def test_a_sheet_without_notes_is_told_of():
    note, notice = items("book.xlsx", as_xlsx([["code", "meaning"]], [["id", "text"], [1, "a_x000D_\nb"]]))
    assert note[3] == "a\r\nb"
    assert "sheet 2: it has no text column" in notice


@pytest.mark.parametrize(
    "text",
    "2024-01-31|20240131|2024-01-31T23:59:00-05:00|2024/1/31 8:00|1/31/2024 8:00 PM|31.01.2024|1/31/24|31-Jan-24|"
    "January 31, 2024|31JAN2024:08:00:00|202401310800|20240131.0".split("|"),
)
def test_clear_dates(text):
    assert parse_date(text, None) == date(2024, 1, 31)


@pytest.mark.parametrize(
    ("text", "order"), [("1/2/2024", None), ("31/1/2024", "mdy"), ("2024", None), ("23406", None), ("24-01-48", None)]
)
def test_no_date_is_guessed(text, order):
    with pytest.raises(InputError):
        parse_date(text, order)


def reference(*attachments, **fields):
    content = [{"attachment": {"contentType": t, "data": base64.b64encode(data).decode()}} for t, data in attachments]
    return json.dumps({"resourceType": "DocumentReference", "id": "d1", "content": content} | fields) + "\n"


def test_fhir_document_references():
    plain = ("text/plain; charset=ISO-8859-15", "No café €".encode("iso-8859-15"))
    lines = [
        reference(("application/pdf", b"%PDF"), plain, subject={"reference": "Patient/7"}, date="2024-01-31T08:00:00Z"),
        reference(plain, status="entered-in-error"),
        '{"resourceType": "Patient", "id": "7"}\n',
        reference(("audio/mpeg", b"ID3")),
        reference(content=[{"attachment": {"url": "Binary/1"}}]),
        reference(content=[{"attachment": {"data": "SECRET, not base64"}}]),
    ]
    note, *problems = items("export.ndjson", "".join(lines))
    assert note == ("d1", "Patient/7", date(2024, 1, 31), "No café €")
    causes = [
        "no attachment of the types",
        "a URL is never fetched",
        "not base64",
        "error are left out: 1",
        "no note are",
    ]
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))


def test_the_first_record_may_lack_its_text():
    assert [text for *_, text in items("a.jsonl", '{"id": 1}\n{"id": 2, "text": "Two"}')] == ["", "Two"]
