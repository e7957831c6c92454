import json
from base64 import b64encode

import pytest

from benchmarks.sample_files import pdf_file, word_file, word_run
from tests.readers.reading import notes, refusal, results, texts

DAY, LATER = "2024-01-31", "2024-06-01T00:00:00Z"
MRN = {"system": "http://east.example/mrn", "value": "123"}


def attachment(data=b"No fever.", content_type="text/plain", **fields):
    return {"contentType": content_type, "data": b64encode(data).decode(), **fields}


def reference(*attachments, **fields):
    content = [{"attachment": own} for own in attachments or [attachment()]]
    return {"resourceType": "DocumentReference", "id": "d", "content": content, **fields}


def bundle(*resources):
    entries = [{"fullUrl": f"urn:uuid:{number}", "resource": own} for number, own in enumerate(resources)]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def only(resource):
    (note,) = notes("a.json", json.dumps(resource, indent=2))
    assert notes("a.ndjson", json.dumps(resource) + "\n") == [note]
    return note


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ({"reference": "Patient/7/_history/2"}, "Patient/7"),
        ({"reference": "https://east.example/Patient/7"}, "https://east.example/Patient/7"),
        ({"reference": "urn:uuid:0"}, "Patient/p"),
        ({"reference": "urn:uuid:1"}, "http://east.example/mrn|123"),
        ({"reference": "urn:uuid:elsewhere"}, "urn:uuid:elsewhere"),
        ({"reference": "#inner"}, "http://east.example/mrn|123"),
        ({"reference": "#missing"}, None),
        ({"reference": "Patient?identifier=http://east.example/mrn%7C123"}, "http://east.example/mrn|123"),
        ({"identifier": MRN}, "http://east.example/mrn|123"),
        ({"identifier": {"value": "123"}}, "123"),
        ({"display": "Ann"}, None),
    ],
)
def test_the_patient(subject, expected):
    unnamed = {"resourceType": "Patient", "identifier": [MRN]}
    note = reference(subject=subject, contained=[unnamed | {"id": "inner"}])
    assert only(bundle({"resourceType": "Patient", "id": "p"}, unnamed, note))[1] == expected


@pytest.mark.parametrize(
    "resource",
    [
        reference(date=LATER, context={"period": {"start": f"{DAY}T23:00:00-05:00"}}),
        reference(date=LATER, context={"encounter": [{"reference": "Encounter/e/_history/1"}]}),
        reference(date=LATER, context=[{"reference": "urn:uuid:0"}]),
        reference(attachment(creation=DAY), date=LATER, context={"period": {"start": "2024"}}),
        reference(date="1/31/2024"),
        reference(indexed=LATER, created=DAY),
        {"resourceType": "DiagnosticReport", "conclusion": "x", "effectiveDateTime": DAY, "issued": LATER},
        {
            "resourceType": "DiagnosticReport",
            "conclusion": "x",
            "encounter": {"reference": "Encounter/e"},
            "issued": LATER,
        },
    ],
)
def test_the_time_of_care_dates_a_note(resource):
    assert only(bundle({"resourceType": "Encounter", "id": "e", "period": {"start": DAY}}, resource))[2] == DAY


@pytest.mark.parametrize(
    "resource",
    [
        reference(attachment(pdf_file([["No fever."]]), "application/pdf")),
        reference(attachment(word_file(f"<w:p>{word_run('No fever.')}</w:p>"), "application/msword")),
        reference(attachment("No&nbsp;<b>fever</b>.".encode("utf-16-le"), "text/html; charset=UTF-16LE")),
        reference(attachment(b"%PDF", "application/pdf"), attachment(), attachment()),
        reference({"url": "Binary/b"}),
        {"resourceType": "DiagnosticReport", "presentedForm": [attachment()], "conclusion": "Well."},
        {"resourceType": "DiagnosticReport", "presentedForm": [{"url": "Binary/x"}], "conclusion": "No fever."},
        {"resourceType": "Composition", "section": [{"text": {"div": "<div>No <b>fever</b>.</div>"}}]},
        bundle(reference()),
    ],
)
def test_the_text(resource):
    assert only(bundle({"resourceType": "Binary", "id": "b", **attachment()}, resource))[3] == "No fever."


def test_what_is_left_out_is_counted():
    resources = [
        reference(status="superseded"),
        reference(docStatus="entered-in-error"),
        {"resourceType": "DiagnosticReport", "status": "cancelled", "conclusion": "SECRET"},
        {"resourceType": "DiagnosticReport", "result": []},
        reference(content="SECRET"),
        reference(attachment(b"SECRET", "image/tiff")),
        reference(id=None),
    ]
    found, (invalid, scan), (withdrawn, others) = results("a.json", json.dumps(bundle(*resources)))
    assert [name for name, *_ in found] == ["urn:uuid:6"]
    assert "entry 5: it is not a valid FHIR resource" in invalid and "entry 6: its attachment is a scan" in scan
    assert "left out: 3" in withdrawn and "left out: 1" in others


def test_an_array_of_resources():
    assert texts("a.json", json.dumps([reference(), bundle(reference())])) == ["No fever."] * 2


def test_the_limit_on_nesting():
    resource = reference()
    for _ in range(30):
        resource = bundle(resource)
    assert "limit of 20" in refusal("a.json", json.dumps(resource))
