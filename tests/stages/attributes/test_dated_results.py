"""A table with several dates gives each of its results, with its date."""

import pytest

from clinicas import load
from clinicas.xmi.reading import read_xmi
from tests.support import load_strictly

TABLE = "Lab  2024-03-18  2024-03-19  2024-03-20\nWBC  14.1*  11.0  8.2\nPLT  201  --  188"


@pytest.fixture(params=["clinical", "fast"], scope="module")
def name(request):
    return request.param


def results(document):
    rows = ((m, m.attribute("value"), m.attribute("date")) for m in document.mentions if m.group == "lab")
    return [f"{m.text} {value.value} {date.value if date else '?'}" for m, value, date in rows if value]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("   6/14   6/15\nSodium  131  133", ["Sodium 133 XXXX-06-15", "Sodium 131 XXXX-06-14"]),
        ("Test  Jan 2024  Apr 2024\nPSA  4.1  6.2", ["PSA 6.2 2024-04", "PSA 4.1 2024-01"]),
        ("   15-Mar-2024  14-Mar-2024\nCRP  88  140", ["CRP 88 2024-03-15", "CRP 140 2024-03-14"]),
        ("Test  14.03.2024  15.03.2024\nCRP  140  88", ["CRP 88 2024-03-15", "CRP 140 2024-03-14"]),
        ("| Lab | 2024-02-01 | 2024-03-01 |\n|---|---|---|\n| ALT | 55 |  |", ["ALT 55 2024-02-01"]),
        ("          6/14    6/15    6/16\nTroponin          0.40", ["Troponin 0.40 XXXX-06-15"]),
        ("   6/14   6/15\nBase excess  -4  1", ["Base excess 1 XXXX-06-15", "Base excess -4 XXXX-06-14"]),
        (
            "| Date | Hgb | Plt |\n|---|---|---|\n| 3/14/2024 | 9.1 | 88 |\n| 3/21/2024 | 8.0 | 60 |",
            ["Hgb 8.0 2024-03-21", "Hgb 9.1 2024-03-14", "Plt 60 2024-03-21", "Plt 88 2024-03-14"],
        ),
        (
            "BP Readings from Last 2 Encounters:\n03/14/2024 132/84\n12/21/2023 140/90",
            ["BP 132/84 2024-03-14", "BP 140/90 2023-12-21"],
        ),
        ("PSA 0.1 in 2021, 0.4 in 2022 and 1.3 in 2023.", ["PSA 1.3 2023", "PSA 0.1 2021", "PSA 0.4 2022"]),
        ("A1c: 8.0 (6/2023), 9.1 (1/2023)", ["A1c 8.0 2023-06", "A1c 9.1 2023-01"]),
        ("CEA 4 in 2019, 9 in 2020, now 22.", ["CEA 22 ?", "CEA 4 2019", "CEA 9 2020"]),
        ("CEA: 18 (1/2025) > 96 (5/2025)", ["CEA 96 2025-05", "CEA 18 2025-01"]),
        # These may be months and years, so neither the dates nor the latest is known.
        ("Test  10/21  10/22  09/23\nTSH  0.08  0.05  0.02", []),
    ],
)
def test_each_result_has_its_date(name, text, expected):
    assert results(load(name)(text)) == expected


def test_without_dates_that_can_be_read_only_the_latest_is_given(name):
    text = "     03/04/24  03/05/24\nSodium  131  133"
    assert results(load(name)(text)) == ["Sodium 133 ?"]
    assert len(results(load(name, date_order="mdy")(text))) == 2


def test_they_survive_xmi_and_are_not_repeated_again(name):
    document = load(name)(TABLE)
    assert len(results(document)) == 5
    load_strictly(document.to_xmi())
    for replaced in ([], ["attributes"]):
        again = load(name, replace=replaced)(read_xmi(document.to_xmi()))
        assert results(read_xmi(again.to_xmi())) == results(document)


def test_they_are_added_to_xmi_that_has_only_the_mentions():
    given = load("fast", stages=["entities"])(TABLE).to_xmi()
    written = load("fast")(read_xmi(given)).to_xmi()
    load_strictly(written)
    assert results(read_xmi(written)) == results(load("fast")(TABLE))
