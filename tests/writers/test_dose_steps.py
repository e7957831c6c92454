import pytest

from clinicas.writers.dose_steps import dose_steps


@pytest.mark.parametrize(
    ("text", "schedule"),
    [
        ("Lantus 20 units qAM and 10 units qHS", "20 units, 1 per day; 10 units, 1 per day"),
        ("Metoprolol 25 mg 2 tabs in the morning and 1 tab at night.", "25 mg, 2, 1 per day; 1, 1 per day"),
        (
            "Lasix 40 mg in the morning, 20 mg at noon and 20 mg at bedtime for 5 days",
            "40 mg, 1 per day; 20 mg, 1 per day; 20 mg, 1 per day, 5 day",
        ),
        ("Gabapentin 300 mg BID and 600 mg qHS", "300 mg, 2 per day; 600 mg, 1 per day"),
        ("Metformin 500 mg in the morning and at night", "500 mg, 2 per day"),
        ("Insulin 5 units with meals and 20 units at bedtime", "5 units, with meals; 20 units, at bedtime"),
    ],
)
def test_each_step_of_a_split_dose_has_its_own_frequency(fast, text, schedule):
    assert fast(text).to_dataframe().schedule[0] == schedule


def test_each_step_has_the_words_of_its_own_time(fast):
    steps = dose_steps(fast("Lantus 20 units qAM and 10 units qHS").mentions[0])
    assert [[part.text for part in step] for step in steps] == [["20 units", "qAM"], ["10 units", "qHS"]]
