import json
import random
from datetime import date

import pytest

from clinicas import Document
from clinicas.cli import main
from clinicas.stages.time.graph import TimeGraph
from clinicas.writers.timelines import timelines
from clinicas.xmi.mapping import ASPECTS
from clinicas.xmi.reading import read_xmi
from tests.support import load_strictly, random_note, select, table

CISPLATIN = (
    "She is seen in clinic today. She will finish her cisplatin today and come back tomorrow for fluids. "
    "Her donor had marrow harvested yesterday."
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
    (happening,) = (happening for happening in timeline if word in happening.what)
    return happening


def test_the_story_of_three_days(timed):
    document = timed(CISPLATIN)
    harvest, visit, drug, back = (only(document.timeline, word) for word in ("marrow", "seen", "cisplatin", "come"))
    assert (harvest.day, harvest.subject) == (-1, "donor")
    assert (visit.day, drug.day, drug.aspect) == (0, 0, "ends")
    assert (back.day, back.purpose) == (1, "fluids")
    assert ("TERMINATES", "finish", "cisplatin") in [
        (k.category, k.first.text, k.second.text) for k in document.time_links
    ]
    assert {document.date, *(happening.date for happening in document.timeline)} == {None}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Date of service: 2024-03-01\nHe fell yesterday.", "2024-02-29"),
        ("Date of birth: 1960-03-01\nHe fell yesterday.", "DOC-P1D"),
        ("Date: 01/02/2024\nHe fell yesterday.", "DOC-P1D"),
        ("Date: 2024-03-01\nDate: 2024-04-01\nHe fell yesterday.", "DOC-P1D"),
        ("Date: 2024-03-15\nDOB: 04/20/25", "1925-04-20"),
        ("Date: 2024-01-05\nHe fell on December 30.", "2023-12-30"),
        ("Date: 2024-03-01\nHe will return in 2 weeks.", "2024-03-15"),
        ("Admission date: 2024-02-01\nHe fell 3 days before admission.", "2024-01-29"),
        ("He had a colectomy on 12/25/2023. He vomited on post-op day 3.", "2023-12-28"),
        ("He fell on May 3, 2020. Two days later he died.", "2020-05-05"),
    ],
)
def test_anchoring(timed, text, value):
    assert timed(text).times[-1].value == value


def test_a_given_date_outranks_the_header(timed):
    document = Document("Date: 2024-03-01\nHe fell yesterday.")
    document.date = date(2020, 1, 1)
    assert only(timed(document).timeline, "fell").date == date(2019, 12, 31)


def test_a_course_has_a_start_and_an_end(timed):
    timeline = timed("He received heparin from May 1, 2020 to May 4, 2020.").timeline
    assert [(h.when, h.aspect) for h in timeline if "heparin" in h.what] == [
        ("2020-05-01", "starts"),
        ("2020-05-04", "ends"),
    ]


def test_a_wait_is_no_duration(timed):
    assert only(timed("He had a cough for two days.").timeline, "cough").duration == "P2D"
    assert only(timed("After two days he vomited.").timeline, "vomit").duration is None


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
    assert [(h.what, h.date.day) for h in timelines(documents)["A"] if h.date] == [("colectomy", 9), ("nausea", 20)]


def annotate(tmp_path, *arguments):
    output = tmp_path / "out"
    assert main(["annotate", *map(str, arguments), "-o", str(output), "--format", "timelines", "--workers", "1"]) == 0
    return [(row["patient"], row["date"]) for row in table(output / "timelines.csv")]


def test_dates_and_patients_from_columns(tmp_path):
    (notes := tmp_path / "notes.csv").write_text(
        "id,mrn,note_date,text\n1,A,2024-01-02,He fell yesterday.\n2,B,,He fell today.\n3,A,01/02/2023,He fell today.\n"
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
        (tmp_path / "notes" / name / "note.txt").write_text("He fell yesterday.")
    rows = annotate(tmp_path, tmp_path / "notes", "--note-date", "2024-01-05", *flags)
    assert rows == [(patient, "2024-01-04") for patient in patients]
