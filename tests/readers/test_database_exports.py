import bz2
import io
import json
import lzma
from datetime import datetime
from random import Random

import openpyxl
import pytest
import xlwt

from benchmarks.sample_files import csv_file, postgres_escape
from tests.readers.reading import notes, refusal, results, texts
from tests.support import random_note

DAY = "2024-01-31"
ONE = [("5", "7", DAY, "No fever.")]
seeds = pytest.mark.parametrize("seed", range(20))


@pytest.mark.parametrize(
    "content",
    [
        "PAT_ID,PAT_MRN_ID,NOTE_ID,DATE_OF_SERVIC_DTTM,ENTRY_INSTANT_DTTM,NOTE_TEXT\n"
        "7,9,5,31-JAN-24,02-FEB-24,No fever.",
        "PatientDurableKey\tClinicalNoteKey\tServiceInstant\tText\n7\t5\t2024-01-31 08:00:00.0000000\tNo fever.",
        "ORDER_PROC_ID,PAT_ID,LINE,RESULT_TIME,NARRATIVE\n5,7,1,31JAN2024:08:00:00.000,No fever.",
        "EVENT_ID|PERSON_ID|EVENT_END_DT_TM|BLOB_SEQ_NUM|BLOB_CONTENTS\n5.00|7.00|31-JAN-2024 08:00|1|No fever.",
        "note_id,person_id,note_date,note_datetime,note_title,note_text,note_source_value\n"
        "5,7,2024-01-31,,Note,No fever.,Report",
        "note_id| mrn| line| note_date| text\n5| 7| 1E+00| 2024-01-31| No fever.\nTotal| | 1| |\n",
        "TIUDocumentSID,PatientSID,ReferenceDateTime,ReportText\n5,7,Jan 31 2024  8:00AM,No fever.",
        "note_id,mrn,note_date,text\n-------,---,---------,----\n5,7,2024-01-31,No fever.\n\n(1 rows affected)\n",
        "note_id|mrn|note_date|text\n5|7|Wed Jan 31 08:00:00 EST 2024|No fever.\n(1 row)\n",
        'note_id;mrn;note_date;text\n="5";"=""7""";45322,375;No fever.',
        "Report,Radiology notes,,\nRun by,Ann,on,Monday\nnote_id,mrn,note_date,text\n5,7,2024-01-31,No fever.",
    ],
)
@pytest.mark.parametrize("name", ["export.csv", "export.txt"])
def test_the_tables_of_record_systems(name, content):
    assert notes(name, content) == ONE


@pytest.mark.parametrize(
    "content",
    [
        "who,kind,words\nSECRET,Report,SECRET\nSECRET,Note,SECRET\n",
        ",kind,words\n0,Note,SECRET\n",
        "author,kind,words\nPatient,Text,SECRET\n",
        "Z1,Report,SECRET\nZ2,Addendum,SECRET\n",
        "SECRET,Report,SECRET positive\nAnn,Report,Has gout\n",
        "Bob,Report,SECRET positive\nAnn,Addendum,Has gout\n",
        "1,Note,SECRET\n",
    ],
)
def test_a_row_of_data_is_never_the_header(content):
    assert "no text column" in refusal("notes.csv", content)


def test_cells_that_look_like_names_are_notes():
    assert texts("a.csv", "author,kind,text\nPatient,Note,Gout\nDocument,Report,Text\n") == ["Gout", "Text"]
    assert texts("a.csv", "Pt. name,Smoker?,Note\nAnn Lee,No,Gout\n") == ["Gout"]
    assert texts("a.csv", "2023,text\n4,Gout\n", header="yes") == ["Gout"]
    assert texts("a.csv", "text\nNote\nReport\n") == ["Note", "Report"]


def test_whether_numbered_columns_have_a_header():
    assert texts("a.csv", "mrn,words\n7,Gout\n", text_column=2) == ["Gout"]
    assert texts("a.tsv", "7\tNo fever, cough, or rash\n8\tGout\n", text_column=2) == [
        "No fever, cough, or rash",
        "Gout",
    ]
    assert "--header yes or no" in refusal("a.csv", "SECRET,words\nAnn,Gout\n", text_column=2)
    assert texts("a.csv", "who,words\nAnn,Gout\n", text_column=2, header="yes") == ["Gout"]
    assert texts("a.csv", "Bob,Note\nAnn,Gout\n", text_column=2, header="no") == ["Note", "Gout"]
    assert "no column '3' among its 2" in refusal("a.csv", "7,SECRET\n", text_column=3)


@pytest.mark.parametrize(
    "content",
    ["ENC_NBR|WORDS\n1|SECRET\n2|SECRET\n", "1\tZ1\tSECRET\n2\tZ2\tSECRET\n", "mrn,words\n1,SECRET\n"],
)
def test_an_unknown_table_is_not_prose(content):
    assert "no text column" in refusal("export.txt", content)
    assert texts("export.txt", content, input_format="text") == [content]


@pytest.mark.parametrize(
    "text",
    [
        "Test\tResult\tUnit\nNa\t140\tmmol/L\n",
        "MRN: 123 | Date: 1/2/24 | Note\nNo fever.",
        "1\tAspirin\n2\tInsulin\n",
        "fever,cough,rash\nSeen today, and well.",
        "Patient, Note\nDate, Text\n",
        "[**Name**] has gout.",
        "<PERSON> lives at <ADDRESS>, K <LLN.",
        "<ADDRESS> is home. Has <b>gout</b>.",
    ],
)
def test_a_note_is_not_taken_for_structure(text):
    assert texts("note.txt", text) == [text]


@seeds
def test_split_notes_are_joined_in_any_order(seed):
    generator = Random(seed)
    width = generator.choice([20, 32, 250])
    written = {
        str(n): "".join(generator.choices("ab .\n", k=generator.randint(3 * width, 12 * width))) for n in range(4)
    }
    rows = [
        [name, f"P{name}", start // width + 1, text[start : start + width]]
        for name, text in written.items()
        for start in range(0, len(text), width)
    ]
    rows += generator.sample(rows, 2)
    generator.shuffle(rows)
    found = notes("a.csv", csv_file([["NOTE_ID", "PAT_ID", "LINE", "NOTE_TEXT"], *rows]))
    assert sorted(found) == [(name, f"P{name}", None, text) for name, text in written.items()]


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["IMPRESSION:", "No effusion", "", "Stable nodule"], "IMPRESSION:\nNo effusion\n\nStable nodule"),
        (["She denies ", "HIV and", " TB."], "She denies HIV and TB."),
        (["No evidence of", "pneumonia."], "No evidence of pneumonia."),
        (["x" * 1995 + " pneu", "monia."], "x" * 1995 + " pneumonia."),
        (["<p>Denies", "fever</p><p>Gout</p>"], "Denies fever\nGout"),
    ],
)
def test_what_stands_between_the_pieces(pieces, text):
    rows = [[1, number, piece] for number, piece in enumerate(pieces)]
    assert texts("a.csv", csv_file([["note_id", "line_number", "text"], *rows])) == [text]


def test_two_patients_or_two_versions_never_share_a_split_note():
    content = (
        "note_id,mrn,note_csn_id,line,text\n1,7,1,1,One.\n1,8,1,2,Two.\n2,7,1,1,Draft.\n2,7,2,1,Final.\n2,7,2,2,End."
    )
    assert [(name, patient, text) for name, patient, _, text in notes("a.csv", content)] == [
        ("1", "7", "One."),
        ("1", "8", "Two."),
        ("2", "7", "Draft."),
        ("2", "7", "Final.\nEnd."),
    ]


def test_faults_of_split_notes():
    assert "row 2 has its id and line number too" in refusal("a.csv", "id,line,text\n1,1,SECRET\n1,1,b\n")
    assert "no id to join the lines by" in refusal("a.csv", "mrn,line,text\n1,1,SECRET\n")
    assert "more or fewer cells" in refusal("a.csv", "id,line,text\n1,1,SECRET\n1,2,b,c\n")
    assert "--max-characters" in refusal("a.csv", "id,line,text\n1,1,SECRET\n1,2,SECRET\n", max_characters=1)
    (note,), _, (notice,) = results("a.csv", "id,line,text\n1,1,denies\n1,3,gout\n")
    assert note[3] == "denies\n\ngout" and "lack some of their line numbers" in notice
    assert texts("a.csv", "id,line,text\n1,1,a\n1,2,b\n", line_column="none") == ["a", "b"]
    assert texts("a.csv", "id,line,text\n1,Cardiology,a\n2,Renal,b\n") == ["a", "b"]


def plain_note(seed):
    return "Seen." + random_note(seed).replace("&#10;", "")


@seeds
def test_any_text_survives_postgres_text_format(seed):
    written = [plain_note(seed * 5 + number) + Random(seed).choice(["", "\\", "\\n"]) for number in range(5)]
    rows = "".join(f"{number}\t\\N\t{postgres_escape(note)}\n" for number, note in enumerate(written))
    assert notes("a.tsv", f"id\tmrn\ttext\n{rows}\\.\n") == [(str(n), None, None, t) for n, t in enumerate(written)]


@seeds
def test_quotes_in_a_table_without_quoting_are_text(seed):
    generator = Random(seed)
    pieces = ['"Dizzy" she says.', '"Not today', 'Height 70"', "No fever, cough", 'He said ""no']
    written = [" ".join(generator.choices(pieces, k=2)) + "." for _ in range(8)]
    rows = "".join(f"{number}\tZ{number}\t{note}\n" for number, note in enumerate(written))
    assert texts("a.tsv", f"id\tmrn\ttext\n{rows}") == written


def test_a_quote_that_may_swallow_rows_is_not_guessed_at():
    content = 'id\ttext\n1\t"SECRET\n2\tHeight 70"\n'
    assert "stopped at row 2" in refusal("a.tsv", content)
    assert texts("a.tsv", content, dialect="plain") == ['"SECRET', 'Height 70"']
    assert texts("a.tsv", content, dialect="csv") == ["SECRET\n2\tHeight 70"]
    assert texts("a.csv", 'id,text\n1,"Heparin\n5,000 units"\n') == ["Heparin\n5,000 units"]
    assert texts("a.csv", 'id,mrn,text\n1,Z1,"Dizzy\n2,Z2,Height 70"\n') == ['"Dizzy', 'Height 70"']


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("id\ttext\n1\tSee C:\\new\\table", "See C:\\new\\table"),
        ("id\ttext\n1\tNo n\\v or f\\c", "No n\\v or f\\c"),
        ("id,text\n1,positive\\negative", "positive\\negative"),
        ("id,text\n1,ROS:\\nNo fever\\nor cough", "ROS:\nNo fever\nor cough"),
        ("id\ttext\n1\t{\\rtf1\\b No\\b0  fever}", "No fever"),
        ("id\ttext\n1\t{\\\\rtf1 No fever}", "No fever"),
        ('id,text\n1,"Says \\"no\\", twice"', 'Says "no", twice'),
        ("id|text\n1|{\\rtf1 No fever}ocf_blob", "No fever"),
    ],
)
def test_backslashes(content, text):
    assert texts("a.csv", content) == [text]


RPDR = "EMPI|MRN|Report_Number|Report_Date_Time|Report_Text\r\n"


def test_rpdr_reports():
    body = "Na | K\r\n\r\n" + '"Well"\r\n' * 40 + "End."
    content = f"{RPDR}1|9|R1|1/31/2024|\r\n{body}\r\n[report_end]\r\n\r\n2|8|R2|2/1/2024|Gout.\r\n[report_end]\r\n"
    assert notes("Prg.txt", content) == [("R1", "1", DAY, body), ("R2", "2", "2024-02-01", "Gout.")]
    unended = f"{RPDR}1|9|R1|1/31/2024|\nSECRET\n2|8|R2|2/1/2024|\nGout.\n[report_end]\n"
    assert "row 2: its report has no [report_end]" in refusal("Prg.txt", unended)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("007", "007"),
        ("7.0", "7"),
        ("1.10", "1.10"),
        ("12E345", "12E345"),
        ("1.2345678E7", "12345678"),
        ("007.0", "007.0"),
    ],
)
def test_an_id_is_kept(cell, expected):
    assert notes("a.csv", f"id,mrn,text\n{cell},{cell},x") == [(expected, expected, None, "x")]


@pytest.mark.parametrize("cell", ["1.23457E+11", "1E+15", '"1,23457E+11"', "1.2e+20", "12345678901234568.0"])
def test_a_rounded_id_is_refused(cell):
    assert "rounded its patient" in refusal("a.csv", f"id,mrn,text\n1,{cell},SECRET")


def test_ids_in_workbooks():
    cells = [(123, "000-00-0000"), (1234567, '"M"0000'), (42, "General"), (1234567890123456789, "0")]
    book, file = openpyxl.Workbook(), io.BytesIO()
    old_book, old_file = xlwt.Workbook(), io.BytesIO()
    old_sheet = old_book.add_sheet("SECRET")
    for number, (value, number_format) in enumerate([("id", "General"), *cells, (datetime(2024, 3, 1), "d-mmm")]):
        book.active.append([value, "text" if number == 0 else "x"])
        book.active.cell(number + 1, 1).number_format = number_format
        old_sheet.write(number, 0, value, xlwt.easyxf(num_format_str=number_format))
        old_sheet.write(number, 1, "text" if number == 0 else "x")
    book.save(file)
    old_book.save(old_file)
    for name, data in ("a.xlsx", file), ("a.xls", old_file):
        found, (rounded, dated), _ = results(name, data.getvalue())
        assert [name for name, *_ in found] == ["000-00-0123", "M1234567", "42"]
        assert "rounded its id" in rounded and "into a date" in dated


def dated(*days):
    return "id,date,text\n" + "".join(f"{number},{day},x\n" for number, day in enumerate(days))


def test_a_column_settles_its_own_order_however_late():
    found = notes("a.csv", dated(*["2/3/2024"] * 1500, "31/1/2024", "4/3/2024"))
    assert [day for _, _, day, _ in found] == [*["2024-03-02"] * 1500, DAY, "2024-03-04"]


def test_a_column_of_both_orders_settles_nothing():
    found, (failure,), _ = results("a.csv", dated("1/31/2024", "2/3/2024", "31/1/2024"))
    assert len(found) == 1 and "row 3: its date could be month-first" in failure
    _, (failure,), _ = results("a.csv", dated("2/3/2024", *["1/31/2024"] * 1100, "31/1/2024"))
    assert "the dates above may be misread" in failure


RECORD = {"note_id": 5, "mrn": 7, "date": DAY, "text": "No fever."}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([RECORD]),
        json.dumps([RECORD], indent=2).encode("utf-16"),
        json.dumps(RECORD, indent=2),
        json.dumps({"count": 1, "data": [RECORD]}, indent=2),
        json.dumps({"patient_id": 7, "notes": [{"id": 5, "date": 1706695200000, "text": "No fever."}]}),
        json.dumps([{"id": 5.0, "patient": {"id": 7}, "note": {"date": DAY, "text": "No fever."}}]),
        lzma.compress(json.dumps([RECORD]).encode()),
        bz2.compress(json.dumps([RECORD]).encode()),
    ],
    ids=range(8),
)
def test_shapes_of_json(content):
    assert notes("a.json", content) == ONE


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_longer_than_the_buffer(indent):
    written = [plain_note(seed) * (seed % 7) ** 3 for seed in range(150)]
    objects = [{"id": number, "text": text, "signed": False} for number, text in enumerate(written)]
    assert texts("a.json", json.dumps(objects, indent=indent)) == written
    assert texts("a.json", "".join(json.dumps(value, indent=indent) for value in objects)) == written


def test_an_array_that_is_cut_short_keeps_what_came_before():
    found, (failure,), _ = results("a.json", json.dumps([RECORD, {"text": "SECRET"}])[:-4])
    assert found == ONE and "stopped at item 2" in failure


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("e1xydGYxIEFzdGhtYVxwYXJ9", "a blob"),
        ("0x7B5C72746631204173746D61", "a blob"),
        ("UGF0aWVudCBkZW5pZXMgZmV2ZXIsIGNoaWxscyBhbmQgY291Z2guIEhhcyBhc3RobWEu", "a blob"),
        ("SECRET=ãÎocf_blob", "Cerner blob"),
        ("<note><body>SECRET</body></note>", "XML of a kind"),
        ('{"words": "SECRET"}', "is JSON"),
        ("MSH|^~\\&|SECRET", "HL7 message"),
    ],
)
def test_structure_in_a_cell_is_not_prose(cell, cause):
    assert cause in refusal("a.csv", csv_file([["id", "text"], [1, cell]]))
