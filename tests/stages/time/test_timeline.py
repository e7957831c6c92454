import json
import random
from datetime import date

import pytest

from clinicas import Document
from clinicas.cli import main
from clinicas.document.annotations import Mention
from clinicas.stages.time.graph import TimeGraph
from clinicas.stages.time.stage import add_time
from clinicas.writers.timelines import timelines
from clinicas.xmi.mapping import ASPECTS
from clinicas.xmi.reading import read_xmi
from tests.support import load_strictly, random_note, select, table

CISPLATIN = (
    "She is seen in clinic today. She will finish her cisplatin today and come back tomorrow for fluids. "
    "Her donor had a bone marrow biopsy yesterday."
)
SENTENCES = [
    "He had a colectomy on March 3, 2024.",
    "He was discharged.",
    "She fell 3 days ago.",
    "A CT showed a mass yesterday.",
    "The biopsy was normal.",
    "He vomited before the surgery.",
    "He will return tomorrow after the scan.",
    "He received heparin from February 1 to February 4.",
    "Two days later he developed a fever.",
    "He stopped aspirin in 2019.",
    "On examination he had a rash.",
]


def only(timeline, word):
    (happening,) = (happening for happening in timeline if word in happening.what.lower())
    return happening


def test_the_story_of_three_days(timed):
    document = timed(CISPLATIN)
    harvest, drug = (only(document.timeline, word) for word in ("marrow", "cisplatin"))
    visit, back = (happening for happening in document.timeline if happening.what == "visit")
    assert (harvest.day, harvest.subject) == (-1, "donor")
    assert (visit.day, drug.day, drug.aspect) == (0, 0, "ends")
    assert (back.day, back.purpose, back.status) == (1, "fluids", "planned")
    assert ("TERMINATES", "finish", "cisplatin") in [
        (k.category, k.first.text, k.second.text) for k in document.time_links
    ]
    assert {document.date, *(happening.date for happening in document.timeline)} == {None}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Date of service: 2024-03-01\nHe fell yesterday.", "2024-02-29"),
        ("MICU ACCEPT NOTE  2024-03-01\nHe fell yesterday.", "2024-02-29"),
        ("Date of birth: 1960-03-01\nHe fell yesterday.", "DOC-P1D"),
        ("Date: 01/02/2024\nHe fell yesterday.", "DOC-P1D"),
        ("Date: 2024-03-01\nDate: 2024-04-01\nHe fell yesterday.", "DOC-P1D"),
        ("Date: 2024-03-15\nDOB: 04/20/25", "1925-04-20"),
        ("Date: 2024-01-05\nHe fell on December 30.", "2023-12-30"),
        ("Date: 2024-03-01\nHe will return in 2 weeks.", "2024-03-15"),
        ("Admission date: 2024-02-01\nHe fell 3 days before admission.", "2024-01-29"),
        ("He had a colectomy on 12/25/2023. He vomited on post-op day 3.", "2023-12-28"),
        ("Admission Date: [**2151-7-16**] Discharge Date: [**2151-8-4**]\nHe fell on [**7-18**].", "2151-07-18"),
        ("He was admitted on March 3, 2024. The fracture was repaired on March 4.", "2024-03-04"),
        ("He fell on May 3, 2020. Two days later he died.", "2020-05-05"),
    ],
)
def test_anchoring(timed, text, value):
    assert timed(text).times[-1].value == value


def test_a_given_date_outranks_the_header(timed):
    document = Document("Date: 2024-03-01\nHe had a fever yesterday.")
    document.date = date(2020, 1, 1)
    assert only(timed(document).timeline, "fever").date == date(2019, 12, 31)


def test_a_course_has_a_start_and_an_end(timed):
    timeline = timed("He received heparin from May 1, 2020 to May 4, 2020.").timeline
    assert [(h.when, h.aspect) for h in timeline if "heparin" in h.what.lower()] == [
        ("2020-05-01", "starts"),
        ("2020-05-04", "ends"),
    ]


def test_a_wait_is_no_duration(timed):
    assert only(timed("He had a cough for two days.").timeline, "cough").duration == "P2D"
    assert only(timed("After two days he had a fever.").timeline, "fever").duration is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He had a stem cell transplant. Latter occurred on 2007-02-05.", {"transplant": "2007-02-05"}),
        ("He had a colectomy for colon cancer. It was done on May 3, 2020.", {"colectomy": "2020-05-03"}),
        ("She had chemotherapy in 2011-12 and radiation in 2014/15.", {"chemo": "2011/2012", "radi": "2014/2015"}),
        ("He had chemotherapy in 2011, a colectomy and radiation in 2012.", {"chemo": "2011", "colectomy": "2012"}),
        ("He took methotrexate from 2016-2018.", {"methotrexate": "2016/2018"}),
        ("She was on dialysis during 2019-20.", {"dialysis": "2019/2020"}),
        ("He was diagnosed with asthma in 2015.", {"asthma": "2015"}),
        ("He had a colectomy on [**2151-7-16**].", {"colectomy": "2151-07-16"}),
    ],
)
def test_an_event_has_its_own_date(timed, text, expected):
    timeline = timed(text).timeline
    assert {word: only(timeline, word).when for word in expected} == expected


def test_dated_rows_of_results(timed):
    document = timed("Date: 2024-06-14\n\nLabs:\n6/13: sodium 131, potassium 5.6\n6/14: sodium 135, potassium 4.4")
    rows = [(h.day, h.what.lower()) for h in document.timeline]
    assert sorted(rows) == [(-1, "potassium"), (-1, "sodium"), (0, "potassium"), (0, "sodium")]


def test_a_range_of_days_shares_its_year(timed):
    assert [t.value for t in timed("From December 28 to January 4, 2020.").times] == ["2019-12-28", "2020-01-04"]


def test_a_drug_has_its_own_schedule(timed):
    document = timed("He takes metformin 500 mg b.i.d., lisinopril 10 mg daily, aspirin, and oxycodone 5 mg q6h prn.")
    assert {h.what.lower(): h.frequency for h in document.timeline} == {
        "metformin": "2/P1D",
        "lisinopril": "R/P1D",
        "aspirin": None,
        "oxycodone": "R/PT6H as needed",
    }
    assert [k.first.text for k in document.time_links if k.second.text == "b.i.d."] == ["metformin"]


@pytest.mark.parametrize(
    ("text", "status", "expected"),
    [
        ("His father may have pneumonia.", {}, [("patient", "actual")]),
        ("He has no pneumonia.", {}, [("patient", "actual")]),
        ("He has pneumonia.", {"polarity": -1}, [("patient", "negated")]),
        ("He has pneumonia.", {"subject": "family_member"}, [("family_member", "actual")]),
        ("His father has pneumonia.", {"subject": "family_member"}, [("father", "actual")]),
        ("He has pneumonia.", {"resolved": True}, [("patient", "resolved")]),
        ("He has pneumonia.", {"planned": True}, [("patient", "planned")]),
        ("He has pneumonia.", {"uncertainty": 1}, [("patient", "hedged")]),
        ("He has pneumonia.", {"normal": True}, []),
        ("He has pneumonia.", {"allergy": True}, []),
    ],
)
def test_the_mention_decides_the_status(timed, text, status, expected):
    document, begin = timed(text), text.index("pneumonia")
    document.mentions = [Mention(begin, begin + 9, "pneumonia", "disorder", **{"polarity": 1} | status)]
    add_time(document, timed.settings)
    assert [(h.subject, h.status) for h in document.timeline] == expected


def test_clinical_events_stand_once_with_the_undated_last(timed):
    timeline = timed(
        "He has HTN. He had a colectomy on May 4, 2020. He was admitted on May 3, 2020. He walked home and slept. "
        "He has hypertension. The colectomy went well. He is allergic to penicillin."
    ).timeline
    assert [(h.what.lower(), h.when, h.dated) for h in timeline] == [
        ("admission", "2020-05-03", True),
        ("colectomy", "2020-05-04", True),
        ("hypertension", None, False),
    ]


def with_mentions(timed, text, groups):
    """Returns the note's timeline, given its mentions' words and groups. They have no attributes."""
    document = timed(text)
    document.mentions = [
        Mention(text.index(words), text.index(words) + len(words), words, group, polarity=1)
        for words, group in groups.items()
    ]
    add_time(document, timed.settings)
    return [(happening.what, happening.when) for happening in document.timeline]


def test_the_operation_repeats_the_one_that_was_named(timed):
    text = "He had a colectomy on May 4, 2020. He slept well after the operation."
    assert with_mentions(timed, text, {"colectomy": "procedure"}) == [("colectomy", "2020-05-04")]


@pytest.mark.parametrize("text", ["He quit in 2001. No asthma.", "He has asthma now.", "He recently had asthma."])
def test_neither_a_neighbours_time_nor_a_vague_one_dates_an_event(timed, text):
    assert with_mentions(timed, text, {"asthma": "disorder"}) == [("asthma", None)]


def test_the_header_dates_the_admission_and_the_discharge(timed):
    text = "Admission Date: 01/14/2025     Discharge Date: 01/21/2025\n\nShe was admitted. She was discharged."
    assert with_mentions(timed, text, {}) == [("admission", "2025-01-14"), ("discharge", "2025-01-21")]


def test_a_list_without_commas_loses_no_mention(timed):
    groups = dict.fromkeys(["asthma", "gout", "psoriasis"], "disorder")
    assert {what for what, _ in with_mentions(timed, "PMH: asthma gout psoriasis", groups)} == set(groups)


def test_a_state_is_an_event(timed):
    assert "unremarkable" in [event.text for event in timed("The examination was unremarkable.").events]


def test_the_graph_refuses_a_contradiction():
    graph = TimeGraph()
    assert graph.add("BEFORE", "a", "b") and graph.add("CONTAINS", "b", "c")
    assert graph.entails("BEFORE", "a", "c")
    assert not graph.add("OVERLAP", "c", "a")


@pytest.mark.parametrize("seed", range(20))
def test_any_story_is_consistent(timed, seed):
    sentences = random.Random(seed).choices(SENTENCES, k=8)
    document, graph = timed("Date: 2024-03-10\n\n" + " ".join(sentences)), TimeGraph()
    assert all(
        graph.add(k.category, id(k.first), id(k.second)) for k in document.time_links if k.category not in ASPECTS
    )
    dated = [happening for happening in document.timeline if happening.date]
    assert dated and [h.date for h in dated] == sorted(h.date for h in dated)
    assert all((h.date - document.date).days == h.day for h in dated)


@pytest.mark.parametrize("text", [CISPLATIN, "Date: 2024-03-10\n\n🙂 " + " ".join(SENTENCES)], ids=["undated", "dated"])
def test_xmi_round_trip(timed, text):
    document = timed(text)
    xmi = document.to_xmi()
    assert [time.get_covered_text() for time in select(load_strictly(xmi), "textsem.TimeMention")] == [
        time.text for time in document.times
    ]
    again = timed(read_xmi(xmi))
    assert (again.times, again.time_links, again.timeline) == (document.times, document.time_links, document.timeline)


@pytest.mark.parametrize("seed", range(10))
def test_offsets_in_noise(timed, seed):
    document = timed(f"{random_note(seed)}\n\nHe fell yesterday.")
    assert document.events
    assert all(document.text[span.begin : span.end] == span.text for span in [*document.events, *document.times])


def test_notes_join_by_patient_only(timed):
    texts = [
        "Date: 2024-03-20\nHe had a colectomy on March 9. He has nausea today.",
        "Date: 2024-03-10\nHe had a colectomy yesterday.",
    ]
    documents = [timed(text) for text in texts]
    assert list(timelines(documents)) == ["note 1", "note 2"]
    for document in documents:
        document.patient = "A"
    assert [(h.what.lower(), h.date.day) for h in timelines(documents)["A"] if h.date] == [
        ("colectomy", 9),
        ("nausea", 20),
    ]


def annotate(tmp_path, *arguments):
    output = tmp_path / "out"
    assert main(["annotate", *map(str, arguments), "-o", str(output), "--format", "timelines", "--workers", "1"]) == 0
    return [(row["patient"], row["date"]) for row in table(output / "timelines.csv")]


def test_dates_and_patients_from_columns(tmp_path):
    (notes := tmp_path / "notes.csv").write_text(
        "id,mrn,note_date,text\n1,A,2024-01-02,He had a fever yesterday.\n"
        "2,B,,He had a fever today.\n3,A,01/02/2023,He had a fever today.\n"
    )
    assert annotate(tmp_path, notes, "--date-order", "dmy") == [("A", "2023-02-01"), ("A", "2024-01-01"), ("B", "")]
    lines = map(json.loads, (tmp_path / "out/timelines.jsonl").read_text().splitlines())
    assert {line["patient"]: [h["day"] for h in line["timeline"]] for line in lines} == {"A": [0, -1], "B": [0]}


@pytest.mark.parametrize(
    ("flags", "patients"), [([], ["", ""]), (["--patient-folders"], ["a", "b"]), (["--patient", "=1"], ["'=1"])]
)
def test_dates_and_patients_from_flags(tmp_path, flags, patients):
    for name in "ab":
        (tmp_path / "notes" / name).mkdir(parents=True)
        (tmp_path / "notes" / name / "note.txt").write_text("He had a fever yesterday.")
    rows = annotate(tmp_path, tmp_path / "notes", "--note-date", "2024-01-05", *flags)
    assert rows == [(patient, "2024-01-04") for patient in patients]
