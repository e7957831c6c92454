"""Dates that a reader works out: from hours, ages, logs and operations. The notes are of 20 March 2024."""

from datetime import date

import pytest

from clinicas import Document, load

SURGERY = "She had a left knee replacement on 11/16/2023. She works. She walks. She swims.\n\n"


def when_of(timed, text, words, header="Date: 2024-03-20"):
    note = timed(f"{header}\n\n{text}")
    return [h.when for h in note.timeline if note.covered_text(h) == words]


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("At 0215 she developed chest pain.", "chest pain", "2024-03-20T02:15"),
        ("0910 Patient vomited.\n1130 Seizure witnessed.", "Seizure", "2024-03-20T11:30"),
        ("Overnight she had a seizure at 2230.", "seizure", "2024-03-19T22:30"),
        ("Last night at 2 am he had hemoptysis.", "hemoptysis", "2024-03-20T02:00"),
        ("Yesterday at 1600 he had a seizure.", "seizure", "2024-03-19T16:00"),
        ("On 3/14 he was admitted and had a seizure at 0400.", "seizure", "2024-03-14T04:00"),
    ],
)
def test_an_hour_is_of_the_day_that_is_being_told(timed, text, words, expected):
    assert when_of(timed, text, words) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "He wakes at 3 am with palpitations.",
        "Headache around 4 am, worse lying flat.",
        "Insulin 10 units daily at 2100.",
        "Hydrocortisone 10 mg on waking, 5 mg at noon",
        "Ultrasound showed a mass at 2:00.",
        "On review of MAR the heparin was never given.",
        "Heparin at 1200 units/hr.",
        "He was well last month. He had a seizure at 0400.",
        "Hospital Course: He had a seizure at 0400.",
        "Fever at 2300. Vomiting at 0200.",
    ],
)
def test_a_routine_an_amount_or_an_hour_of_either_of_two_days_has_no_day(timed, text):
    timeline = timed(f"Date: 2024-03-20\n\n{text}").timeline
    assert timeline and not any(happening.dated for happening in timeline)


def test_a_day_is_in_the_order_of_its_hours(timed):
    timeline = timed("Date: 2024-03-20\n\nShe had a seizure at 0900. She had a fever at 0400.").timeline
    assert [happening.when for happening in timeline] == ["2024-03-20T04:00", "2024-03-20T09:00"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DOB: 1960-05-14\nHe had meningitis at age 9.", "1969/1970"),
        ("This 50-year-old man had meningitis when he was 9.", "1982/1984"),
        ("50M with gout. PMH: meningitis aged 9, asthma.", "1982/1984"),
        ("He had meningitis at age 9.", "BIRTH+P9Y"),
        ("He is here with his 20-year-old son. He had meningitis at age 9.", "BIRTH+P9Y"),
        ("This 50-year-old man is well. His brother had meningitis at age 9.", "BIRTH+P9Y"),
    ],
)
def test_an_age_is_dated_only_by_the_patients_own_birth(timed, text, expected):
    assert when_of(timed, text, "meningitis") == [expected]


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        (SURGERY + "She has had numbness since the surgery.", "numbness", "2023-11-16"),
        (SURGERY + "Since her knee replacement she has had insomnia.", "insomnia", "2023-11-16"),
        (SURGERY + "Her insomnia has improved since the surgery.", "insomnia", None),
        (SURGERY + "Three weeks after the operation she had pneumonia.", "pneumonia", "2023-12-07"),
        (SURGERY + "PSH: appendectomy 2009\n\nAssessment: Insomnia since the surgery.", "Insomnia", "2023-11-16"),
        ("She had a CT on 3/14. She has had numbness since the surgery.", "numbness", None),
        ("He stopped warfarin 5 days before 3/18/2024.", "warfarin", "2024-03-13"),
        ("An MRI on 3/14/2024 showed a meningioma, but he also has gout.", "meningioma", "2024-03-14"),
        ("An MRI on 3/14/2024 showed a meningioma, but he also has gout.", "gout", None),
        ("3/14/24:\nSedated.\nNew pneumothorax.\n\n3/15/24:\nFever.", "pneumothorax", "2024-03-14"),
        ("2017 - miscarriage, D&C\n2019 - cesarean section", "D&C", "2017"),
        ("3/17 pneumonia, ceftriaxone started\n3/18 AKI", "ceftriaxone", "2024-03-17"),
        ("- 5/2021: Colectomy for diverticulitis. Ileus.", "diverticulitis", None),
        ("1. Return in 4 weeks.\n2. Check lipid panel.", "lipid panel", None),
        ("I have arranged an MRI for June and will see him again in six months.", "MRI", "2024-06"),
        ("Fri 3/29   Start enoxaparin\nMon 4/8   Colonoscopy", "Colonoscopy", "2024-04-08"),
        ("No alcohol since xmas.", "alcohol", "2023-12-25"),
        ("Since Sunday she has had headache and chills.", "chills", "2024-03-17"),
        ("Her ALT has risen from 80 in October to 410 yesterday.", "ALT", "2024-03-19"),
        ("A man with vitiligo admitted 3/14 with collapse.", "vitiligo", None),
        ("O: BP 150/90. Jaundice.", "Jaundice", "2024-03-20"),
    ],
)
def test_what_counts_from_an_operation_a_test_or_a_heading(timed, text, words, expected):
    assert when_of(timed, text, words) == [expected]


@pytest.mark.parametrize(
    ("history", "expected"),
    [("He has had a fever since yesterday.", "2024-03-13"), ("He presented with 3 days of fever.", "2024-03-11")],
)
def test_the_history_in_a_discharge_summary_counts_from_the_admission(timed, history, expected):
    header = "Admission date: 2024-03-14\nDischarge date: 2024-03-20"
    assert when_of(timed, f"HPI: {history}", "fever", header) == [expected]


def test_years_of_two_digits_are_in_order_without_the_notes_date(timed):
    timeline = timed("She had a stroke on 3/14/02. She had a mastectomy on 6/23/95, and gout in 1988.").timeline
    assert [(h.when, h.dated) for h in timeline] == [("1988", True), ("XX95-06-23", True), ("XX02-03-14", True)]


def test_what_an_examination_did_not_find_is_no_event(timed):
    timeline = timed("Physical Exam: No edema. No clubbing. Jaundice.").timeline
    assert [happening.what for happening in timeline] == ["Jaundice"]


def test_a_row_that_only_says_less_is_left_out(timed):
    text = "She had a left mastectomy in 2016. She is glad of the mastectomy.\nPlan:\n1. DVT - continue\nShe has a DVT."
    assert [happening.when for happening in timed(text).timeline] == ["2016", None]


def test_each_column_of_a_table_has_a_row(timed):
    text = "Labs  3/18    3/19    3/20\nHgb   7.4     --      8.0\nPlt   90      95      110"
    assert when_of(timed, text, "Hgb") == ["2024-03-18", "2024-03-20"]
    assert when_of(timed, text, "Plt") == ["2024-03-18", "2024-03-19", "2024-03-20"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Epistaxis 3/14, none since.", "2024-03-14"), ("Cr 1.1 (2/21)", "2024-02-21"), ("Nodal metastasis 3/14", None)],
)
def test_a_recent_day_needs_no_word_before_it(timed, text, expected):
    note = Document(text)
    note.date = date(2024, 3, 20)
    assert timed(note).timeline[0].when == expected


@pytest.mark.parametrize(("text", "n_rows"), [("An NG tube was placed.", 1), ("He walks with a walker.", 0)])
def test_a_device_is_an_event_when_it_goes_in_or_comes_out(timed, text, n_rows):
    assert len(timed(text).timeline) == n_rows


def test_a_word_that_is_repeated_after_the_has_no_row_of_its_own():
    note = load(stages=["time"])("An x-ray showed a fracture of the left tibia. The fracture was painful.")
    assert sum("fracture" in happening.what.lower() for happening in note.timeline) == 1
