"""The checks that the embedded dictionary's build makes of the supplement."""

import pytest

from tests.support import DATA, needs_data
from training.dictionary.checks import code_faults, cui_faults, has_check_digit
from training.dictionary.cui_check import CuiCheck
from training.dictionary.supplement import Listed, read_rows


@pytest.fixture(scope="module")
def check():
    return CuiCheck(DATA, is_loose=True)


@needs_data
def test_every_name_of_a_row_with_a_cui_passes(check):
    rows = list(read_rows())
    assert sum(bool(row.cui) for row in rows) > 3000
    assert list(cui_faults(rows, check)) == []


@needs_data
@pytest.mark.parametrize(
    ("terms", "fault"),
    [
        (["intestinal perforation", "perforated viscus"], "do not confirm C0021845 for 'perforated viscus'"),
        (["intestinal perforation", "~appendicitis"], "give 'appendicitis' C0003615"),
        (["~hole in the gut"], "for any name"),
    ],
)
def test_a_name_cannot_inherit_a_cui_unchecked(check, terms, fault):
    (message,) = cui_faults([Listed("disorder", "C0021845", terms, {})], check)
    assert fault in message


def test_over_300_labs_have_a_well_formed_loinc_code():
    codes = {row.codes["LNC"] for row in read_rows() if "LNC" in row.codes}
    assert len(codes) > 300
    assert all(map(has_check_digit, codes))
    assert not has_check_digit("2345-6")


@pytest.mark.parametrize(("name", "code", "fault"), [("urine glucose", "2345-7", "specimen"), ("x", "1-8", "no code")])
def test_a_loinc_code_must_exist_and_have_the_specimen(name, code, fault):
    titles = {"LNC": {"2345-7": "Glucose [Mass/volume] in Serum or Plasma"}, "NCI": {}}
    (message,) = code_faults([Listed("lab", None, [name], {"LNC": code})], titles)
    assert fault in message
