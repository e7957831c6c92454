import pytest

from clinicas import load


def sections(text):
    document = load(stages=["sections"])(text)
    return [(section.name, document.covered_text(section).strip()) for section in document.sections]


@pytest.mark.parametrize("text", ["", "No heading here.", "Fever: no\nCough: yes", "PE: ruled out", "P: 72"])
def test_text_without_a_heading_is_one_simple_segment(text):
    assert sections(text) == [("SIMPLE_SEGMENT", text)]


@pytest.mark.parametrize(
    "heading",
    [
        "FAMILY HISTORY: ",
        "Family history:\n",
        "FAMILY HISTORY\n\n",
        "  FHx:",
        "## Family History\n",
        "**Family History:** ",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ways_to_write_a_heading(heading, line_end):
    text = f"Seen today.\n{heading}Stroke.\nPLAN: Rest.".replace("\n", line_end)
    assert sections(text) == [
        ("SIMPLE_SEGMENT", "Seen today."),
        ("Family Medical History", "Stroke."),
        ("Plan", "Rest."),
    ]


def test_headings_within_one_line():
    assert sections("CC: Cough. ALLERGIES: None.  PLAN: Rest.") == [
        ("Chief Complaint", "Cough."),
        ("Allergies", "None."),
        ("Plan", "Rest."),
    ]


def test_headings_in_lower_case_follow_one_on_the_same_line():
    assert sections("FHx: Stroke. Exam: Calm.\nShe is well. Plan: Rest.") == [
        ("Family Medical History", "Stroke."),
        ("General Exam", "Calm.\nShe is well. Plan: Rest."),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ALL: PCN\nMeds - ASA\nSH lives alone", "Allergies=PCN|Medications=ASA|Patient History=lives alone"),
        ("Allergies: NKDA\nHome Rx:\nASA", "Allergies=NKDA|Medications=ASA"),
        ("S- cough\nA/P rest", "History of Present Illness=cough|Analysis of Problem=rest"),
        ("== ALLERGIES ==\nlatex\nPlan (for today):\nrest", "Allergies=latex|Plan=rest"),
        ("FH: gout\nExamination\tPale", "Family Medical History=gout|General Exam=Pale"),
        ("FHx: gout\n\nImpression. She is well.", "Family Medical History=gout|Impression=She is well."),
        ("FAMILY HISTORY: Gout.PLAN: Rest.", "Family Medical History=Gout.|Plan=Rest."),
        ("Family History: Gout.Medications: ASA", "Family Medical History=Gout.|Medications=ASA"),
        ("Allergies: nonePlan: rest", "Allergies=none|Plan=rest"),
        ("ALL: PCN MEDS: ASA daily PLAN: rest", "Allergies=PCN|Medications=ASA daily|Plan=rest"),
        ("Allergies: Latex.\nShe is well. Plan: Rest.", "Allergies=Latex.\nShe is well.|Plan=Rest."),
        ("Allergies:\nASA: hives\n\nName: Latex", "Allergies=ASA: hives\n\nName: Latex"),
        ("PLAN:\n# ALL: dasatinib\n# Allergies: cetirizine", "Plan=# ALL: dasatinib\n# Allergies: cetirizine"),
        ("Plan: rest. Seasonal Allergies: cetirizine", "Plan=rest. Seasonal Allergies: cetirizine"),
        ("A man with a\nPMH of gout.", "SIMPLE_SEGMENT=A man with a\nPMH of gout."),
        ("FH 36 cm\nBg 120", "SIMPLE_SEGMENT=FH 36 cm\nBg 120"),
        ("FHx: gout\nExam shows a rash", "Family Medical History=gout|SIMPLE_SEGMENT=Exam shows a rash"),
        ("FHx: gout.\nplan\nrest", "Family Medical History=gout.|Plan=rest"),
        ("All is well.\nA - fib", "SIMPLE_SEGMENT=All is well.\nA - fib"),
    ],
)
def test_headings_as_they_are_typed_and_exported(text, expected):
    assert "|".join(f"{name}={body}" for name, body in sections(text)) == expected


def test_a_wrapped_word_is_no_heading():
    assert [name for name, _ in sections("We reviewed all of her\nmedications\nwith her.")] == ["SIMPLE_SEGMENT"]


def test_an_unknown_heading_ends_the_section_but_stays_in_the_text():
    assert sections("FAMILY HISTORY: Stroke.\n\nCHEST PAIN: Since Monday.") == [
        ("Family Medical History", "Stroke."),
        ("SIMPLE_SEGMENT", "CHEST PAIN: Since Monday."),
    ]


def test_subheadings_stay_in_their_section():
    body = "VITAL SIGNS: Stable.\n\nLUNGS: Clear."
    assert sections(f"EXAM:\n{body}") == [("General Exam", body)]


def test_a_heading_without_a_body_gives_no_segment():
    assert sections("ALLERGIES:\nPLAN: Rest.") == [("Plan", "Rest.")]
