"""What a reader of a timeline sees: its rows, for notes of 20 March 2024, which is a Wednesday."""

import pytest


def rows(timed, text, *fields):
    timeline = timed(f"Date: 2024-03-20\n\n{text}").timeline
    return [(h.what.lower(), *(getattr(h, field) for field in fields)) for h in timeline]


def when_of(timed, text, words):
    note = timed(f"Date: 2024-03-20\n\n{text}")
    return [h.when for h in note.timeline if note.covered_text(h) == words]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The rash began on 3/14 and resolved yesterday.", [("2024-03-14", "starts"), ("2024-03-19", "ends")]),
        ("Warfarin was restarted on 3/18.", [("2024-03-18", "starts")]),
        ("Doxycycline 100 mg BID through 3/29", [("2024-03-29", "ends")]),
        ("Chest tube removed yesterday.", [("2024-03-19", "ends")]),
        ("The colonoscopy from 3/14 was normal.", [("2024-03-14", None)]),
        ("The swelling has improved since yesterday.", [("2024-03-19", None)]),
        ("No seizures since 2019.", [("2019", None)]),
        ("He was well until last June, when he had a stroke.", [("2023-06", None)]),
    ],
)
def test_a_date_is_a_start_or_an_end_only_if_the_words_say_so(timed, text, expected):
    assert [row[1:] for row in rows(timed, text, "when", "aspect")] == expected


@pytest.mark.parametrize("reason", ["after a", "following a", "for a", "s/p"])
def test_the_reason_for_an_encounter_keeps_its_own_date(timed, reason):
    assert when_of(timed, f"Admitted 3/15/2024 {reason} seizure on 3/13/2024.", "seizure") == ["2024-03-13"]


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("She was admitted on 3/14 and had a colonoscopy the next day.", "colonoscopy", ["2024-03-15"]),
        ("Admitted 3/14, cath two days later.", "cath", ["2024-03-16"]),
        ("Returns 3/18 with headache since 3/16.", "Returns", ["2024-03-18"]),
        ("After the 3/5 fall, CT on 3/6 showed a bleed.", "CT", ["2024-03-06"]),
        ("Flu shot 10/2023, Tdap 2018, shingles vaccine due in June.", "shingles vaccine", ["2024-06"]),
        ("Presented 2/2 chest pain.", "chest pain", [None]),
        ("Her father had an MI in 1990, and she had one in 2021.", "MI", ["1990"]),
    ],
)
def test_each_step_of_a_sentence_has_its_own_date(timed, text, words, expected):
    assert when_of(timed, text, words) == expected


def test_a_range_is_only_its_own_treatments(timed):
    text = "She was diagnosed with lupus in 2012 and took prednisone from May 2013 to June 2015."
    assert [row[1:] for row in rows(timed, text, "when") if "lupus" in row[0]] == [("2012",)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RTC 3 weeks", [("visit", "2024-04-10", "planned")]),
        ("Follow up with cardiology in 2 months.", [("visit", "2024-05", "planned")]),
        ("Expect discharge Friday.", [("discharge", "2024-03-22", "planned")]),
        ("She saw her PCP on Monday.", [("visit", "2024-03-18", "actual")]),
        ("He went to urgent care on 3/14.", [("visit", "2024-03-14", "actual")]),
        ("Appointments:\nDr. Lee on 4/22/2024 at 1 pm", [("visit", "2024-04-22", "planned")]),
        ("Admit to medicine.", [("admission", None, "planned")]),
        ("He did admit to being tardy.", []),
        ("Return to work in 2 weeks.", []),
        ("Service: SURGERY\nAttending: Dr. Lee\nHis wife came too.", []),
        ("He hopes to die at home.", []),
    ],
)
def test_encounters(timed, text, expected):
    assert rows(timed, text, "when", "status") == expected


def test_what_is_to_be_done_on_a_later_day_is_planned(timed):
    assert rows(timed, "Stop lisinopril tomorrow.", "aspect", "status") == [("lisinopril", "ends", "planned")]


def test_a_regimen_is_not_named_after_its_first_drug(timed):
    assert rows(timed, "He had FOLFOX in 2020.") == [("folfox",)]


def test_an_entry_dates_its_first_clause(timed):
    found = dict(rows(timed, "- 6/2021 MRI with cirrhosis and ascites -> paracentesis", "when"))
    assert (found["ascites"], found["paracentesis"]) == ("2021-06", None)


def test_on_admission_is_the_day_of_admission(timed):
    found = dict(rows(timed, "She was admitted on 3/15. On admission she had jaundice, and later ascites.", "when"))
    assert (found["jaundice"], found["ascites"]) == ("2024-03-15", None)


@pytest.mark.parametrize(
    "text", ["Melena is less than yesterday.", "He has nausea in the mornings.", "Ascites: paracentesis on Friday."]
)
def test_a_problem_takes_no_time_that_is_not_its_own(timed, text):
    timeline = timed(f"Date: 2024-03-20\n\n{text}").timeline
    assert min(timeline, key=lambda happening: happening.begin).when is None


@pytest.mark.parametrize(
    ("text", "words", "when"),
    [
        ("He had a cough in March 2023. The following month he had hemoptysis.", "hemoptysis", "2023-04"),
        ("He had a cough in March 2023. Two weeks later he had hemoptysis.", "hemoptysis", "REF+P2W"),
        ("In 2015 she had a stroke. Two years later she had a seizure.", "seizure", "2017"),
        ("In 2015 she had a stroke. In June of that year she had a seizure.", "seizure", "2015-06"),
        ("She had a seizure in January of last year.", "seizure", "2023-01"),
        ("She was diagnosed with lupus in May 2020 and started prednisone in August.", "prednisone", "XXXX-08"),
        ("On 3/14 he had an EGD. Later that day he had a fever.", "fever", "2024-03-14"),
        ("She underwent CABG on 3/15. On POD 2 she developed ileus.", "ileus", "2024-03-17"),
        ("CABG on 3/15. On POD 1 he had nausea. On post-op day 3 he fell. CT that day was normal.", "CT", "2024-03-18"),
        ("PSH: CABG 3/15/2010.\n\nHe is well. He eats. He walks. On POD 2 he had ileus.", "ileus", "OP+P2D"),
        ("Discharge date: 2024-03-20\nWarfarin was resumed the day before discharge.", "Warfarin", "2024-03-19"),
        ("Discharge date: 2024-03-20\nAt discharge, creatinine was 1.1.", "creatinine", "2024-03-20"),
        (
            "She had a mastectomy on 1/15/2024. Six weeks after the mastectomy she had a seizure.",
            "seizure",
            "2024-02-26",
        ),
        ("Two days before the colonoscopy on 3/15 he stopped warfarin.", "warfarin", "2024-03-13"),
        ("Three days after starting Bactrim on 3/14 she developed a rash.", "rash", "2024-03-17"),
        ("Variceal bleed. Repeat EGD in 2-4 weeks.", "EGD", "DOC+PXW"),
        ("EDD 10/16/2024. Anatomy scan on 5/29.", "Anatomy scan", "XXXX-05-29"),
        ("She is now 6 weeks s/p right rotator cuff repair.", "rotator cuff repair", "2024-02-07"),
        ("He was well until Sunday. On Monday he had vomiting.", "vomiting", "2024-03-18"),
        ("Two weeks prior to admission he had a cough. He was admitted on 3/15.", "cough", "2024-03-01"),
        ("Hospitalized 1/15-1/19 for pneumonia.", "pneumonia", "2024-01-15/2024-01-19"),
        ("Ceftriaxone day 3/7.", "Ceftriaxone", None),
        ("She had optic neuritis and in 2019 a stroke.", "optic neuritis", None),
    ],
)
def test_a_time_counts_from_what_the_reader_would_count_from(timed, text, words, when):
    assert when_of(timed, text, words) == [when]


@pytest.mark.parametrize(
    ("text", "words", "when"),
    [
        ("CT abdomen 3/18: cirrhosis. Moderate ascites.\nHe has gout.", "ascites", "2024-03-18"),
        ("CT abdomen 3/18: cirrhosis. Moderate ascites.\nHe has gout.", "gout", None),
        ("CT abdomen 3/18: cirrhosis. Sodium 131.", "Sodium", None),
        ("Echo (3/18/24):\nEF 35%\nMitral regurgitation\n\nHe has gout.", "Mitral regurgitation", "2024-03-18"),
        ("An MRI was obtained on March 14. It showed a meningioma. He has gout.", "meningioma", "2024-03-14"),
        ("An MRI was obtained on March 14. It showed a meningioma. He has gout.", "gout", None),
        ("3/16: extubated; developed delirium", "delirium", "2024-03-16"),
        ("PROCEDURE DATE: 03/18/2024\nPROCEDURE: Colectomy", "Colectomy", "2024-03-18"),
        ("Day 4 of cefepime.", "cefepime", "2024-03-17"),
        ("Vitals: BP 130/80, HR 72", "BP", "2024-03-20"),
        ("Physical Exam: Jaundice. Ascites was present at the last visit.", "Jaundice", "2024-03-20"),
        ("Physical Exam: Jaundice. Ascites was present at the last visit.", "Ascites", None),
        ("Physical Exam: Jaundice.\nSodium 131", "Sodium", None),
        ("Physical Exam: Jaundice.\n\nHospital Course: He did well.", "Jaundice", None),
        ("He presents with 3 days of fever and cough.", "cough", "2024-03-17"),
        ("She has had headaches for the past two months.", "headaches", "2024-01"),
        ("Chief Complaint: sore throat x 2 days", "sore throat", "2024-03-18"),
        ("He had diarrhea for 3 weeks.", "diarrhea", None),
        ("She gets headaches for 2 days each month.", "headaches", None),
    ],
)
def test_a_report_an_examination_or_a_length_of_time_implies_a_date(timed, text, words, when):
    assert when_of(timed, text, words) == [when]


def test_a_course_in_shorthand_has_its_ends(timed):
    assert rows(timed, "Octreotide gtt 3/14-3/17\nCefepime 3/15-present", "when", "aspect") == [
        ("octreotide", "2024-03-14", "starts"),
        ("cefepime", "2024-03-15", "starts"),
        ("octreotide", "2024-03-17", "ends"),
    ]


def test_months_share_the_year_that_follows_them(timed):
    assert rows(timed, "Chemotherapy was given between March and August 2022.", "when", "aspect") == [
        ("chemotherapy", "2022-03", "starts"),
        ("chemotherapy", "2022-08", "ends"),
    ]


def test_a_denial_of_allergies_is_no_event(timed):
    assert rows(timed, "NKDA. No known food allergies.") == []


@pytest.mark.parametrize(
    "text", ["Docetaxel C2 3/14.", "On docetaxel, cycle 4 given 3/14.", "Docetaxel, last infusion 3/14"]
)
def test_a_cycle_dates_its_drug(timed, text):
    assert dict(rows(timed, text, "when"))["docetaxel"] == "2024-03-14"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Had a stroke in 2017 or 2018.", ["2017/2018"]),
        ("Had a stroke in 2018 or maybe 2016.", ["2016/2018"]),
        ("Appendectomy in March or April 2019.", ["2019-03/2019-04"]),
        ("Colonoscopy will be on Thursday or Friday.", ["2024-03-21/2024-03-22"]),
        ("Had shingles sometime between 2010 and 2012.", ["2010/2012"]),
        ("Pacemaker placed 2014 or 15.", ["2014/2015"]),
        ("Had pneumonia in 2017 and 2018.", ["2017", "2018"]),
        ("Hernia repair prior to 2010.", [None]),
        ("Migraines began after 2015.", [None]),
    ],
)
def test_alternatives_are_one_row_and_a_bound_is_no_date(timed, text, expected):
    assert [when for _, when in rows(timed, text, "when")] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cr 1.2 (3/1), 1.8 (3/4)", {"2024-03-01": "1.2", "2024-03-04": "1.8"}),
        ("Hgb 9.1 on 3/15 and 7.4 today.", {"2024-03-15": "9.1", "2024-03-20": "7.4"}),
        ("INR was 2.1 on Monday and 3.4 yesterday.", {"2024-03-18": "2.1", "2024-03-19": "3.4"}),
        ("WBC 3/15: 14.2; 3/16: 12.0", {"2024-03-15": "14.2", "2024-03-16": "12.0"}),
        ("Cr rose from 1.1 on 3/14 to 2.3 on 3/18.", {"2024-03-14": "1.1", "2024-03-18": "2.3"}),
    ],
)
def test_each_result_of_a_series_has_its_date(timed, text, expected):
    mentions = timed(f"Date: 2024-03-20\n\n{text}").mentions
    assert {m.attribute("date").value: m.attribute("value").value for m in mentions} == expected


def test_what_is_due_in_a_later_year_is_planned(timed):
    assert [row[1:] for row in rows(timed, "Colonoscopy 2019, next due 2029.", "when", "status")] == [
        ("2019", "actual"),
        ("2029", "planned"),
    ]


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("She had a hysterectomy. It was done in 1998 for fibroids.", "hysterectomy", ["1998"]),
        ("She had a hysterectomy. It was done in 1998 for fibroids.", "fibroids", [None]),
        ("POD 4 from CABG, abx day 2 for pneumonia.", "abx", ["2024-03-19"]),
        ("HD 5, POD 3 s/p R hip hemiarthroplasty. Overnight: confused.", "hip hemiarthroplasty", ["2024-03-17"]),
        ("Chest pain started 3 days after the fall on 3/10.", "Chest pain", ["2024-03-13"]),
        ("Married in 1985, hysterectomy later.", "hysterectomy", [None]),
        ("Reviewed the CT from 3/14 today.", "CT", ["2024-03-14"]),
        ("Returned to clinic 3/15 for her 2019 fracture.", "fracture", ["2019"]),
        ("On 3/15 she was told she will need dialysis.", "dialysis", [None]),
        ("Coumadin 5 mg on Monday and 2.5 mg on all other days.", "Coumadin", [None]),
        ("Lipitor 10 mg Monday through Friday.", "Lipitor", [None]),
        ("Post-op day #1 from appendectomy with nausea.", "nausea", [None]),
        ("Graduated in 2012; asthma; eczema.", "asthma", [None]),
        ("He called on 3/18 about the rash that he once had.", "rash", [None]),
        ("Colonoscopy originally 3/14, done 3/18.", "Colonoscopy", ["2024-03-18"]),
        ("Moved to Ohio in 2018, has hypertension.", "hypertension", [None]),
        ("Read today: the echo from 3/13.", "echo", ["2024-03-13"]),
        ("MRI rescheduled from 3/14 to 3/28.", "MRI", ["2024-03-28"]),
        ("CT on 3/15 was negative for PE, unlike the one in 2020.", "PE", [None]),
    ],
)
def test_a_mention_does_not_take_the_date_of_something_else(timed, text, words, expected):
    assert when_of(timed, text, words) == expected
