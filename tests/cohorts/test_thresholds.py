"""Lab thresholds, with units and comparators."""

import pytest

from clinicas import UsageError
from clinicas.cohorts.terms import read_criterion
from clinicas.terminology.hierarchy import open_hierarchy


def threshold(text):
    return read_criterion(text, open_hierarchy())[0].threshold


@pytest.mark.parametrize(
    ("term", "value", "unit", "is_met"),
    [
        ("A1c>9", "9.1", "%", True),
        ("A1c over 9", "9.0", None, False),
        ("A1c of 9% or more", "9.0", None, True),
        ("glucose 3 mmol/L or less", "60", "mg/dL", False),
        ("A1c >= 9 %", "9", None, True),
        ("A1c > 9", "58", "mmol/mol", False),
        ("A1c > 9", "58", None, False),
        ("A1c > 9", "86", None, True),
        ("A1c > 75", "9.5", "%", True),
        ("A1c > 9", ">14", "%", True),
        ("A1c > 9", ">9", "%", True),
        ("A1c > 9", ">=9", "%", False),
        ("A1c > 9", ">7", "%", False),
        ("A1c > 9", "<12", "%", False),
        ("A1c < 7", "<5.7", "%", True),
        ("A1c > 9", "8-10", "%", False),
        ("A1c > 9", "10-11", "%", True),
        ("A1c = 9", "9.0", "%", True),
        ("A1c > 9", "elevated", None, False),
        ("A1c > 9", None, None, False),
        ("A1c > 9", "12", "g/dL", False),
        ("glucose > 200 mg/dL", "12", "mmol/L", True),
        ("glucose > 11.1 mmol/L", "180", "mg/dl", False),
        ("creatinine > 2", "110", "umol/L", False),
        ("creatinine > 2", "110", None, False),
        ("hemoglobin < 8", "75", "g/L", True),
        ("potassium > 5.5 mmol/L", "5.8", "mEq/L", True),
        ("platelets < 50 K/uL", "45", "x10^9/L", True),
        ("platelets < 50,000 /uL", "145", "K/uL", False),
        ("troponin > 0.04 ng/mL", "14", "ng/L", False),
        ("temperature >= 38", "100.4", "F", True),
        ("temperature > 38", "100.4", "F", False),
        ("temperature > 38", "98.6", "degrees", False),
        ("weight > 100 kg", "200", "lbs", False),
        ("blood pressure >= 140", "152/84", "mmHg", True),
        ("SBP greater than 150", "152/84", None, True),
        ("DBP > 90", "152/84", None, False),
        ("A1c less than or equal to 7", "7", "%", True),
        ("A1c between 7 and 9", "9", "%", True),
        ("A1c between 7 and 9", "6.9", "%", False),
        ("platelets < 100,000", "220", None, False),
        ("platelets < 150", "148", "K", True),
        ("WBC > 12", "7400", None, False),
        ("eGFR < 30 mL/min/1.73m2", "16", "mL/min", True),
    ],
)
def test_verdict(term, value, unit, is_met):
    assert (threshold(term).verdict(value, unit) is None) == is_met


def test_results_in_several_units_need_a_unit():
    assert threshold("glucose > 200").for_units("glucose", ["mg/dL", "mg/dl", None]).unit == "mg/dL"
    with pytest.raises(UsageError, match="mg/dL and mmol/L; add a unit"):
        threshold("glucose > 200").for_units("glucose", ["mg/dL", "mmol/L"])


def test_a_result_with_no_unit_is_in_that_of_most_others():
    in_pounds = threshold("weight > 100 kg").for_units("weight", ["lbs", "pounds", "lb", "kg"])
    assert in_pounds.verdict("170", None) and not in_pounds.verdict("240", None)
    assert threshold("glucose > 200").for_units("glucose", ["mg/dL"] * 3 + ["mg/L"]).unit == "mg/dL"


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("A1c > high", "not a test, a sign and a number"),
        ("A1c > 9,5", "not a known unit"),
        ("A1c > 9 bananas", "not a known unit"),
        ("BP > 140/90", "SBP > 140 OR DBP > 90"),
        ("asthma > 2", "not a lab test"),
        ("pack-years", "needs a number"),
    ],
)
def test_malformed(term, message):
    with pytest.raises(UsageError, match=message):
        threshold(term)
