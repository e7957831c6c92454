"""HTML, Word, PDF and CDA, and the formats that are refused."""

import gzip
from base64 import b64encode
from html import escape
from random import Random

import pytest

from benchmarks.sample_files import csv_file, pdf_file, word_file, word_run, zip_file
from tests.readers.reading import notes, refusal, texts


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>Denies\n   <b>fe</b>ver</p>\n<P>Gout<BR>Asthma<br><br>Rash", "Denies fever\nGout\nAsthma\n\nRash"),
        ("<html><head><title>x</title><style>p{}</style></head><script>a<b</script><!-- y -->Gout", "Gout"),
        ('<div>Has <span style="display: none">HIV</span><del>TB</del><s>flu</s> gout</div>', "Has gout"),
        (
            "<table><tr><th>Test<th>Old<th>New<tr><td><p>K</p></td> <td></td><td><p>3.1</table>x",
            "Test\tOld\tNew\nK\t\t3.1\nx",
        ),
        ("<pre>Na   140\nK    3.1</pre><p>a   b", "Na   140\nK    3.1\na b"),
        ('<div style="white-space: pre-wrap">No fever\nGout</div>', "No fever\nGout"),
        ("<p>WBC 7 x10<sup>3</sup>, 1<sup>st</sup> dose, m<sup>2</sup></p>", "WBC 7 x10^3, 1st dose, m2"),
        ("<p>pneu&shy;monia&#160;&amp; K &lt;3, Na <130</p>", "pneumonia & K <3, Na <130"),
        ('<p><input type="checkbox" checked>Fever <input type="checkbox">Cough</p>', "[x] Fever [ ] Cough"),
        ("<html><body>One</body></html><html><body>Two</body></html>", "One\nTwo"),
        ("<p>" + "<font>" * 600 + "Gout", "Gout"),
    ],
    ids=range(11),
)
def test_html_gives_what_a_browser_shows(markup, text):
    assert texts("note.html", markup) == [text]


def test_html_in_a_cell_may_be_a_few_tags_in_typed_text():
    cells = ["Denies&nbsp;fever<br>\nHas gout", "<b>ROS</b>:\nK <LLN, seen by <NAME>", "K <3 & Na >150"]
    expected = ["Denies fever\nHas gout", "ROS:\nK <LLN, seen by <NAME>", "K <3 & Na >150"]
    assert texts("a.csv", csv_file([["id", "text"], *enumerate(cells)])) == expected


@pytest.mark.parametrize(("charset", "encoding"), [("iso-8859-15",) * 2, ("iso-8859-1", "cp1252"), ("utf-8", "utf-16")])
def test_html_in_its_own_encoding(charset, encoding):
    assert texts("note.doc", f'<html><meta charset="{charset}"><p>café 5 €'.encode(encoding)) == ["café 5 €"]


@pytest.mark.parametrize("seed", range(20))
def test_any_nesting_of_tags_keeps_every_word(seed):
    generator, words = Random(seed), []

    def element(depth):
        if not depth:
            words.append(generator.choice(["no", "K<3", "&", "é", "🙂", '"']))
            return f" {escape(words[-1])} "
        tag = generator.choice(["div", "p", "span", "b", "li", "td", "tr", "table", "pre", "h2", "o:p"])
        return f"<{tag}>{''.join(element(generator.randrange(depth)) for _ in range(3))}</{tag}>"

    assert texts("note.html", f"<body>{element(5)}")[0].split() == words


def paragraph(*runs):
    return f"<w:p>{''.join(run if run.startswith('<') else word_run(run) for run in runs)}</w:p>"


def test_word():
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in ("K", "3.1"))
    body = [
        paragraph(
            "Den", "ies ", f"<w:ins>{word_run('fever')}</w:ins><w:del><w:r><w:delText>TB</w:delText></w:r></w:del>"
        ),
        "<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>Type here</w:t></w:r></w:p><w:p/>",
        paragraph(
            "A<b>", "<w:r><w:tab/></w:r>", "B", "<w:r><w:cr/></w:r>", "C", '<w:r><w:br w:type="page"/></w:r>', "D"
        ),
        f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>",
        f"<w:sdt><w:sdtContent>{paragraph('Has gout')}</w:sdtContent></w:sdt>",
        paragraph("Takes ", f'<w:fldSimple w:instr="MERGEFIELD drug">{word_run("aspirin")}</w:fldSimple>'),
    ]
    data = word_file("".join(body))
    expected = ["Denies fever\n\nA<b>\tB\nC\nD\nK\t3.1\nHas gout\nTakes aspirin"]
    assert texts("note.docx", data) == texts("notes.zip", zip_file({"a.docx": data})) == expected


def test_pdf():
    pages = [["ROS:", "Denies café fever and non-", "tender cough"], [], ["Has gout."]]
    assert texts("note.pdf", pdf_file(pages)) == ["ROS:\nDenies café fever and non-\ntender cough\n\nHas gout."]


SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def test_a_form_drawn_labels_first_on_a_picture():
    placed = [(50, 600, "Fever:"), (50, 580, "Cough:"), (150, 600, "No"), (150, 580, "Yes"), (400, 600, "Ward 4")]
    page = SCAN + "".join(f" BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in placed)
    assert texts("form.pdf", pdf_file([page])) == ["Fever: No\nCough: Yes\nWard 4"]


def cda(body, header=""):
    start = '<?xml version="1.0"?><?xml-stylesheet href="a"?><ClinicalDocument xmlns="urn:hl7-org:v3">'
    return f"{start}{header}<component>{body}</component></ClinicalDocument>"


def sections(*contents):
    components = "".join(f"<component><section>{content}</section></component>" for content in contents)
    return f"<structuredBody>{components}</structuredBody>"


def patient(*identifiers):
    return f"<recordTarget><patientRole>{''.join(f'<id {text}/>' for text in identifiers)}</patientRole></recordTarget>"


HEADER = '<id root="1.2" extension="D1"/><title>CCD</title><effectiveTime value="20240131083000-0500"/>' + patient(
    'root="2.16.840.1.113883.4.1" extension="111-22-3333"', 'root="1.2.3" extension="007"'
)


def test_a_c_cda_document():
    body = sections(
        """<code code="10160-0"/> <title>
          Medications </title><text>
          <table><thead><tr><th>Drug</th><th>Dose</th></tr></thead>
          <tbody><tr><td><content ID="m1">Aspirin</content></td>
          <td>81 mg</td></tr></tbody></table></text>
          <entry><substanceAdministration><text>Warfarin</text></substanceAdministration></entry>""",
        '<title>History:</title><text><paragraph>Denies <content revised="delete">TB</content> fever.<br/>Well.'
        "</paragraph><list><item>Gout</item><item>Asthma</item></list></text>"
        "<component><section><title>Family History</title>"
        "<text>Mother: cancer\nFather: well</text></section></component>",
    )
    text = (
        "Medications:\nDrug\tDose\nAspirin\t81 mg\nHistory:\nDenies fever.\nWell.\nGout\nAsthma\n"
        "Family History:\nMother: cancer\nFather: well"
    )
    for content in cda(body, HEADER), cda(body, HEADER).encode("utf-16"):
        assert notes("ccd.xml", content) == [("D1", "urn:oid:1.2.3|007", "2024-01-31", text)]
    assert texts("a.csv", csv_file([["id", "text"], [1, cda(body)]])) == [text]


@pytest.mark.parametrize(
    ("media_type", "data"),
    [("text/plain", b"No fever."), ("text/html", b"No&nbsp;fever."), ("application/pdf", pdf_file([["No fever."]]))],
    ids=["text", "html", "pdf"],
)
def test_a_file_embedded_in_cda(media_type, data):
    text = f'<text mediaType="{media_type}" representation="B64">\n{b64encode(data).decode()}</text>'
    body = f"<nonXMLBody>{text}</nonXMLBody>"
    assert texts("a.xml", cda(body, HEADER)) == ["No fever."]


def test_the_first_release_of_cda_as_ctakes_has_it():
    content = (
        """<?xml version="1.0"?><!DOCTYPE levelone SYSTEM "NotesIIST_RTF.DTD" [<!ENTITY deg '&#x00B0;'>]><levelone>"""
        '<clinical_document_header><id EX="D1" RT="1.2"/><origination_dttm V="20240131T083000"/>'
        '<patient><person><id EX="7" RT="1.3"/></person></patient></clinical_document_header><body><section>'
        '<caption><caption_cd V="20110"/>Vital Signs</caption><paragraph><content>38 &deg;C</content></paragraph>'
        "</section></body></levelone>"
    )
    assert notes("a.xml", content) == [("D1", "urn:oid:1.3|7", "2024-01-31", "Vital Signs:\n38 °C")]


SECRET = sections("<text>SECRET</text>")
REFUSED = [
    ("scan.pdf", pdf_file([SCAN]), "page 1 of its PDF is a scan"),
    ("fax.pdf", pdf_file([["SECRET"], f"{SCAN} BT /F 8 Tf 9 780 Td (FAX 1) Tj ET"]), "page 2 of its PDF is a scan"),
    ("blank.pdf", pdf_file([[]]), "no text layer"),
    ("short.pdf", pdf_file([["SECRET"]])[:200], "damaged"),
    ("text.pdf", "SECRET", "not a PDF"),
    ("scan.docx", word_file("<w:p/>", {"word/media/image1.png": b""}), "only pictures"),
    ("chunk.docx", word_file("<w:altChunk/>"), "save it again"),
    ("broken.docx", word_file("<w:p>SECRET"), "damaged"),
    ("deep.docx", word_file("<w:ins>" * 5000 + "</w:ins>" * 5000), "nested too deeply"),
    ("deep.html", "<div>" * 3000, "limit of 2,048"),
    ("deep.xml", cda(sections("<text>" + "<content>" * 3000)), "limit of 2,048"),
    ("deep.json", "[" + '{"a":' * 100_000, "nested too deeply"),
    (
        "two.xml",
        cda(SECRET, patient('root="1.2" extension="1"') + patient('root="1.2" extension="2"')),
        "several patients",
    ),
    ("coded.xml", cda(sections("<entry/>")), "no narrative"),
    ("linked.xml", cda('<nonXMLBody><text><reference value="a.pdf"/></text></nonXMLBody>'), "never fetched"),
    ("entity.xml", '<!DOCTYPE a [<!ENTITY b SYSTEM "c">]><ClinicalDocument>&b;</ClinicalDocument>', "DOCTYPE"),
    ("short.xml", cda(SECRET)[:-30], "not well-formed"),
    ("notes.xml", "<notes><note>SECRET</note></notes>", "XML of a kind"),
    ("notes.txt", '<?xml version="1.0"?><a>SECRET</a>', "XML of a kind"),
    ("bundle.txt", '<Bundle xmlns="http://hl7.org/fhir"><id value="SECRET"/></Bundle>', "FHIR in XML"),
    ("old.doc", b"\xd0\xcf\x11\xe0" + bytes(600), "older Word file"),
    ("text", zip_file({"mimetype": "a", "content.xml": "SECRET"}), "office format"),
    ("scan", b"II*\x00SECRET", "scan or a picture"),
    ("mail.txt", "From: SECRET\r\nMIME-Version: 1.0\r\n\r\nSECRET", "email"),
    ("dump.txt", "--\n-- A dump\n\nCOPY public.note (id, text) FROM stdin;\n1\tSECRET\n", "dump"),
    ("claim.txt", "ISA*00*          *00*SECRET", "X12"),
    ("table.xls", "<html><table><tr><td>SECRET", "a web page"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[name for name, *_ in REFUSED])
def test_a_refusal_names_the_file_and_the_cause(name, content, cause):
    message = refusal(name, content)
    assert message.startswith(name) and cause in message


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.pdf", b"%PDF-1.4"),
        ("a.html", b"<html>"),
        ("a.xml", b"<ClinicalDocument>"),
        ("a.hl7", b"MSH|^~\\&|\r"),
        ("a.json", b'[{"text": "'),
        ("a.jsonl", b'{"text": "'),
    ],
)
def test_the_limit_on_a_document(name, start):
    data = gzip.compress(start) + gzip.compress(b"OBX|1|TX|" * 10_000 + (b"\r" if "hl7" in name else b"")) * 2000
    assert "limit of 1 MB" in refusal(f"{name}.gz", data, max_document_megabytes=1)


def test_the_limits_on_what_word_and_pdf_unpack_to():
    assert "0.2 MB of XML" in refusal("a.docx", word_file("<w:p/>" * 50_000), max_document_megabytes=1)
    assert "--max-characters" in refusal("a.pdf", pdf_file([["SECRET"]] * 5), max_characters=10)
