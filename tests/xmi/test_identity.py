import gzip
from datetime import date

import pytest

from clinicas import Document, read
from clinicas.xmi.reading import read_xmi
from tests.support import ROOT, load_strictly


@pytest.mark.parametrize("identity", [("007", "p 1", date(2024, 1, 31)), ("a/b", None, None), (None, "0", None)])
def test_our_own_xmi_keeps_its_id_patient_and_date(fast, identity):
    note_id, patient, day = identity
    xmi = fast(Document("No fever.", note_id or "a.txt", id=note_id, patient=patient, date=day)).to_xmi()
    load_strictly(xmi)
    again = read_xmi(xmi, "renamed.xmi")
    assert (again.id, again.patient, again.date) == identity


def test_flags_fill_only_what_our_xmi_lacks(tmp_path):
    (tmp_path / "7.xmi").write_bytes(Document("No fever.", "7", id="7", patient="ann").to_xmi())
    document = read(tmp_path / "7.xmi", patient="bob", note_date="2024-01-31")
    again = read_xmi(document.to_xmi())
    assert (document.name, again.id, again.patient, again.date) == ("7", "7", "ann", date(2024, 1, 31))


def test_the_metadata_that_ctakes_makes_up_is_not_believed():
    xmi = gzip.decompress((ROOT / "tests/data/ctakes/ct_abdomen.txt.xmi.gz").read_bytes())
    assert b'patientIdentifier="notes"' in xmi
    document = read_xmi(xmi, "ct_abdomen.xmi")
    assert (document.id, document.patient, document.date) == (None, None, None)
