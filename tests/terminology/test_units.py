import pytest

from clinicas.terminology.units import ucum


@pytest.mark.parametrize(
    ("unit", "code"),
    [
        ("mg", "mg"),
        ("MG/DL", "mg/dL"),
        ("mcg/kg/min", "ug/kg/min"),
        ("µg per hour", "ug/h"),
        ("mEq/L", "meq/L"),
        ("units", "U"),
        ("mIU/L", "m[IU]/L"),
        ("uIU/mL", "u[IU]/mL"),
        ("K/uL", "10*3/uL"),
        ("M/uL", "10*6/uL"),
        ("x10^9/L", "10*9/L"),
        ("×10³/µL", "10*3/uL"),
        ("mm Hg", "mm[Hg]"),
        ("°F", "[degF]"),
        ("bpm", "/min"),
        ("/hpf", "/[HPF]"),
        ("mL/min/1.73 m²", "mL/min/{1.73_m2}"),
        ("kg/m2", "kg/m2"),
        ("lbs", "[lb_av]"),
        ("cc", "mL"),
        ("milligrams", "mg"),
        ("%", "%"),
    ],
)
def test_a_unit_gets_its_code(unit, code):
    assert ucum(unit) == code


@pytest.mark.parametrize("unit", ["", "/", "mg/", "MU", "mM", "mg/banana", "as needed"])
def test_an_unknown_or_ambiguous_unit_gets_none(unit):
    assert ucum(unit) is None
