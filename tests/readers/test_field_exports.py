"""Exports as interface engines, SQL clients and office programs write them."""

import json
from base64 import b64encode
from random import Random

import pytest

from benchmarks.sample_files import csv_file, pdf_file, word_file, word_run
from tests.readers.reading import notes, refusal, results, texts

TWO_NOTES = [("1", "Z1", None, "Denies fever."), ("2", "Z2", None, "Has gout.")]


def days(cells, **options):
    table = csv_file([["id", "date", "text"], *([number, cell, "x"] for number, cell in enumerate(cells))])
    return [day for _, _, day, _ in notes("a.csv", table, **options)]


@pytest.mark.parametrize(
    ("cell", "numbering", "day"),
    [
        ("1741000000", "sas", "2015-03-03"),
        ("1741000000", "unix", "2025-03-03"),
        ("946000000", "sas", "1989-12-23"),
        ("2024013108", "ymd", "2024-01-31"),
        ("2024013108", "sas", "2024-02-20"),
        ("23406", "sas", "2024-01-31"),
        ("23406", "excel", "1964-01-30"),
        ("19753", "unix", "2024-01-31"),
    ],
)
def test_a_number_with_several_readings_is_refused_until_one_is_chosen(cell, numbering, day):
    message = refusal("a.csv", f"id,date,text\n1,{cell},SECRET\n")
    assert "--date-numbers" in message and numbering in message and cell not in message
    assert days([cell], date_numbers=numbering) == [day]


def test_a_column_settles_what_its_numbers_count():
    # As Unix time, the last of these is in the 2030s.
    assert days([1741000000, 2024013108, 2082800099]) == ["2015-03-03", "2024-02-20", "2025-12-31"]
    assert days([23406, 45322]) == ["1964-01-30", "2024-01-31"]
    assert days([1801121500000]) == ["2027-01-28"]
    assert days([2147483647]) == [None]


@pytest.mark.parametrize("mark", ["^", "~", "\x01", "||", "~|~", "|~|", "¦"])
def test_rare_delimiters(mark):
    rows = [("NOTE_ID", "PAT_ID", "NOTE_TEXT"), ("1", "Z1", "Denies fever."), ("2", "Z2", "Has gout.")]
    assert notes("a.txt", "".join(mark.join(row) + "\r\n" for row in rows)) == TWO_NOTES


@pytest.mark.parametrize(
    "table",
    [
        "NOTE_ID,PAT_ID,NOTE_TEXT\n1,Z1,Denies fever.\n2,Z2,Has gout.\n\nCompletion time: 2024-03-09T10:11:12-05:00\n",
        "n.note_id,p.pat_id,n.note_text\n1,Z1,Denies fever.\n2,Z2,Has gout.\n",
    ],
)
def test_what_sql_clients_add(table):
    assert notes("a.csv", table) == TWO_NOTES


def test_psql_continues_a_note_below_a_plus():
    lines = [
        " note_id | pat_id |   note_text",
        "---------+--------+---------------",
        "       1 | Z1     | Denies fever.+",
    ]
    lines += ["         |        | Edema | 2+", "       2 | Z2     | Pulses are 2+", "(2 rows)"]
    assert texts("a.txt", "\n".join(lines)) == ["Denies fever.\nEdema | 2+", "Pulses are 2+"]


@pytest.mark.parametrize("text_column", [1, 2])
def test_an_unquoted_note_keeps_its_lines(text_column):
    random = Random(text_column)
    lines = ["No fever", "", "1. Aspirin", "2 tabs daily", "She is 5'2\" tall", "PLAN:"]
    written = ["\n".join(["HPI", *random.choices(lines, k=random.randint(1, 4)), "End."]) for _ in range(30)]
    rows = [["note_id", "pat_id"], *([str(number), f"Z{number}"] for number in range(30))]
    for row, text in zip(rows, ["note_text", *written], strict=True):
        row.insert(text_column, text)
    found = notes("a.tsv", "".join("\t".join(row) + "\n" for row in rows))
    assert found == [(str(number), f"Z{number}", None, text) for number, text in enumerate(written)]


def test_a_line_of_a_note_never_becomes_a_patient():
    found, failures, _ = results("a.csv", "id,pat_id,text\n1,Z1,Denies\nany fever, chills, cough\n2,Z2,Has gout.\n")
    assert found == TWO_NOTES[1:] and len(failures) == 1 and "row 2" in failures[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rpt", "NOTE_ID  PAT_ID  NOTE_TEXT\n-------- ------- ---------\n1        Z1      SECRET\n"),
        ("a.html", "<table><tr><th>MRN<th>Note Text<tr><td>1<td>SECRET<tr><td>2<td>Gout</table>"),
    ],
)
def test_a_table_of_notes_that_is_laid_out_is_not_one_note(name, content):
    assert "table of notes" in refusal(name, content)


def message(*segments):
    header = ["MSH|^~\\&|LAB|H|||20240401||ORU^R01|9|P|2.5", "PID|1||7^^^H^MR"]
    return "\x0b" + "\r".join([*header, *segments]) + "\r\x1c\r"


def test_orders_of_different_days_are_different_notes():
    orders = ["OBR|1||A|x|||2024030509", "OBX|1|TX|x||Gout", "ORC|RE||B", "OBR|2|||x|||20240220", "OBX|1|TX|x||Asthma"]
    cancelled = ["OBR|3||C|x|||20240220" + "|" * 18 + "X", "OBX|1|TX|x||Melanoma"]
    found, _, (notice,) = results("a.hl7", message(*orders, *cancelled))
    assert found == [("A", "H|7", "2024-03-05", "Gout"), ("B", "H|7", "2024-02-20", "Asthma")]
    assert "cancelled" in notice


@pytest.mark.parametrize("names", [("1^Line 1", "2^Line 2"), ("71046&GDT^CHEST", "71046&IMP^CHEST"), ("1", "2")])
def test_no_heading_cuts_a_sentence_of_a_report(names):
    lines = [f"OBX|1|TX|{names[0]}||She denies", f"OBX|2|TX|{names[1]}||fever."]
    assert texts("a.hl7", message(*lines)) == ["She denies\nfever."]


def test_embedded_data_may_repeat():
    files = "~".join(f"^TEXT^HTML^Base64^{b64encode(text).decode()}" for text in (b"<p>No rash</p>", b"<p>Gout</p>"))
    assert texts("a.hl7", message(f"OBX|1|ED|x||{files}")) == ["No rash\nGout"]


def test_fhir_with_nulls_and_full_references():
    attachment = {"contentType": "text/markdown", "data": "R291dA==", "url": None}
    note = {"resourceType": "DocumentReference", "contained": None, "content": [{"attachment": attachment}]}
    entries = [
        {"fullUrl": f"https://a.example/DocumentReference/{n}", "resource": note | {"subject": {"reference": patient}}}
        for n, patient in enumerate(["Patient/5", "https://a.example/Patient/5", "https://b.example/Patient/5"])
    ]
    found = notes("a.json", json.dumps({"resourceType": "Bundle", "entry": entries}))
    assert [patient for _, patient, _, _ in found] == ["Patient/5", "Patient/5", "https://b.example/Patient/5"]


def test_struck_out_cda_is_left_out():
    text = '<text><content styleCode="xStrike">Warfarin</content> Aspirin</text>'
    body = f"<component><structuredBody><component><section>{text}</section></component></structuredBody></component>"
    assert texts("a.xml", f"<ClinicalDocument>{body}</ClinicalDocument>") == ["Aspirin"]


def test_word_gives_its_page_headers_and_footers_once():
    def part(root, text):
        names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="r"'
        return f'<w:{root} {names}><w:p><w:hyperlink r:id="x">{word_run(text)}</w:hyperlink></w:p></w:{root}>'

    parts = {f"word/header{n}.xml": part("hdr", "Date: 2024-03-05") for n in (1, 2)}
    file = word_file(f"<w:p>{word_run('Gout')}</w:p>", parts | {"word/footer1.xml": part("ftr", "Signed")})
    assert texts("a.docx", file) == ["Date: 2024-03-05\n\nGout\n\nSigned"]


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        ('<w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>m</w:t></w:r>' + word_run("g"), "5 μg"),
        ("<w:r><w:noBreakHyphen/><w:t>FU</w:t></w:r>", "5 -FU"),
        ("<w:r><w:ptab/><w:t>g</w:t></w:r>", "5 \tg"),
        (
            '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/>'
            '<w:listEntry w:val="mg"/><w:listEntry w:val="mL"/></w:ddList></w:ffData></w:fldChar></w:r>'
            '<w:r><w:fldChar w:fldCharType="end"/></w:r>',
            "5 mL",
        ),
    ],
)
def test_word_is_read_as_it_is_shown(runs, text):
    assert texts("a.docx", word_file(f"<w:p>{word_run('5 ')}{runs}</w:p>")) == [text]


def test_a_pdfs_header_and_footer_cut_no_sentence():
    def page(number, *body):
        lines = [(770, "Clinic"), *((600 - 20 * n, line) for n, line in enumerate(body)), (20, f"Page {number} of 2")]
        return " ".join(f"BT /F 10 Tf 40 {height} Td ({line}) Tj ET" for height, line in lines)

    file = pdf_file([page(1, "Stable.", "No sign of"), page(2, "embolism.", "Stable.", "WBC 5 x103/uL")])
    assert texts("a.pdf", file) == ["Clinic\nPage 1 of 2\nStable.\nNo sign of\nembolism.\nStable.\nWBC 5 x10^3/uL"]


@pytest.mark.parametrize(
    "treebank",
    [
        "# sent_id = 1\n1\tNo\tno\tDET\tDT\t_\t2\tdet\t_\t_\n2\tfever\tfever\tNOUN\tNN\t_\t0\troot\t_\t_\n",
        "(TOP (NP (DT No) (NN fever)))",
    ],
)
def test_a_treebank_without_a_name_is_not_prose(treebank):
    assert texts("request", treebank) == ["No fever"]
