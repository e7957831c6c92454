"""Named allergies, doubtful diagnoses, a drug's two names and the user's terms, with and without the model."""

import pytest

from clinicas import load
from clinicas.cli import main


@pytest.fixture(params=["nlp", "fast"])
def pipeline(request):
    return request.getfixturevalue(request.param)


def statuses(document):
    return ", ".join(f"{m.text}={m.status}" for m in document.mentions if m.group == "drug")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PCN allergy.", "PCN=allergy"),
        ("Allergy to penicillin.", "penicillin=allergy"),
        ("Shellfish allergy (hives)", "Shellfish=allergy"),
        ("bee sting allergy, carries EpiPen", "bee sting=allergy, EpiPen=current"),
        ("statin-intolerant, on ezetimibe", "statin=allergy, ezetimibe=current"),
        ("Aspirin hypersensitivity.", "Aspirin=allergy"),
        ("PCN and sulfa allergies", "PCN=allergy, sulfa=allergy"),
        ("Takes aspirin and Plavix, latex allergy.", "aspirin=current, Plavix=current, latex=allergy"),
        ("Beta-lactam allergy: use aztreonam", "Beta-lactam=allergy, aztreonam=current"),
        ("He is PCN allergic so vancomycin was used.", "PCN=allergy, vancomycin=current"),
        ("No latex or iodine allergy.", "latex=negated, iodine=negated"),
        ("Possible penicillin allergy.", "penicillin=uncertain"),
        ("Outgrew egg allergy.", "egg=negated"),
        ("Her penicillin allergy was delabeled.", "penicillin=negated"),
        ("Benadryl Allergy 25 mg at night", "Benadryl Allergy=current"),
        ("Meds: Zyrtec Allergy, lisinopril 10 mg", "Zyrtec Allergy=current, lisinopril=current"),
    ],
)
def test_a_named_allergy_is_its_allergen(pipeline, text, expected):
    document = pipeline(text)
    assert statuses(document) == expected
    assert not [m for m in document.mentions if m.group == "disorder"]


@pytest.mark.parametrize("term", ["Lactose intolerance", "Food allergy", "Cow's milk protein allergy"])
def test_an_allergy_that_names_no_allergen_or_is_a_disease_stays_a_disorder(pipeline, term):
    assert [(m.text, m.group) for m in pipeline(f"{term} since infancy.").mentions] == [(term, "disorder")]


def test_the_next_entry_of_a_history_is_no_reaction(pipeline):
    assert [m.attributes for m in pipeline("PMH: sulfa allergy, GERD").mentions] == [(), ()]


@pytest.mark.parametrize(
    ("text", "word", "name"),
    [
        ("PMH: CP", "CP", None),
        ("PMH: HTN, CP, DM", "CP", None),
        ("PMHx significant for CP and asthma", "CP", None),
        ("Problem list: CHD, gout", "CHD", None),
        ("Has a history of ARF.", "ARF", None),
        ("PMH: CP, seizures, G-tube", "CP", "cerebral palsy"),
        ("8 yo boy. PMH: CP", "CP", "cerebral palsy"),
        ("PMH: HTN. Denies CP.", "CP", "chest pain"),
        ("3 day h/o CP.", "CP", "chest pain"),
    ],
)
def test_a_listed_diagnosis_with_several_senses_is_coded_only_if_the_note_shows_which(pipeline, text, word, name):
    (mention,) = (m for m in pipeline(text).mentions if m.text == word)
    assert (mention.concepts[0].name.lower() if mention.concepts else None) == name


@pytest.mark.parametrize(
    ("text", "drugs"),
    [
        ("Lasix/furosemide 40 mg daily", ["Lasix/furosemide"]),
        ("Coumadin - warfarin 5 mg daily", ["Coumadin - warfarin"]),
        ("levothyroxine aka Synthroid 50 mcg daily", ["levothyroxine aka Synthroid"]),
        ("sertraline 50 mg tablet (Zoloft) daily", ["sertraline"]),
        ("Changed Coumadin to warfarin 5 mg daily", ["Coumadin", "warfarin"]),
    ],
)
def test_a_brand_beside_its_generic_is_one_order(pipeline, text, drugs):
    found = [m for m in pipeline(text).mentions if m.group == "drug"]
    assert [m.text for m in found] == drugs
    assert found[-1].attribute("frequency").normal == "1 per day"


def test_the_first_letter_of_a_slash_list_is_not_with(pipeline):
    assert [m.status for m in pipeline("No w/r/r").mentions] == ["negated"] * 3


@pytest.mark.parametrize(
    "text",
    [
        "WD/WN, HDS, euvolemic. FTN/HTS intact. Site CDI. OP w/o.",
        "Nurse Camila saw her. Her daughter Yaz called. Sgt. Burns visited.",
        "Resident: Tia Paxil, MD",
        "Patient: DOE, JANE  MRN 1234",
        "MS. DOE IS A 45 YEAR OLD WOMAN",
    ],
)
def test_normal_shorthand_and_names_are_no_mentions(pipeline, text):
    assert [m.text for m in pipeline(text).mentions if m.group != "anatomy"] == []


def test_shorthand_after_a_label_is_no_name(pipeline):
    assert [m.text for m in pipeline("Patient: CHF, COPD").mentions] == ["CHF", "COPD"]


def test_secondary_to_gives_no_stage(pipeline):
    assert [m.text for m in pipeline("Anemia 2/2 CKD").mentions] == ["Anemia", "CKD"]


@pytest.mark.parametrize(("text", "is_coded"), [("CRP 23, eos 0.1", False), ("CRP 23, eos 0.1%", True)])
def test_eosinophils_that_may_be_a_count_or_a_share_get_no_code(nlp, text, is_coded):
    assert bool(nlp(text).mentions[1].concepts) == is_coded


def test_a_pair_of_results_is_no_date(pipeline):
    assert [[a.normal for a in m.attributes] for m in pipeline("Hb/Hct 9/27").mentions] == [["9"], ["27"]]


@pytest.mark.parametrize("text", ["Gave her daughter Tylenol.", "Started Lipitor, MD aware."])
def test_a_drug_beside_a_person_is_still_one(pipeline, text):
    assert [m.group for m in pipeline(text).mentions] == ["drug"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ALLERGIES - codeine MEDICATIONS - Lipitor", "codeine=allergy, Lipitor=current"),
        ("Meds: Lasix. All- PCN.", "Lasix=current, PCN=allergy"),
        ("Allergies Penicillin Medications Metformin 500 mg BID", "Penicillin=allergy, Metformin=current"),
        ("FAMILY HISTORY Gout MEDICATIONS Aspirin 81 mg ALLERGIES Sulfa", "Aspirin=current, Sulfa=allergy"),
        ("Labs drawn. All - negative. Continue heparin.", "heparin=current"),
        ("Plan:\n1. Rest\n2. Allergies - Zyrtec 10 mg daily", "Zyrtec=current"),
        ("Takes aspirinStopped warfarin", "aspirin=current, warfarin=stopped"),
        ("she is not on warfarin Takes aspirin 81 mg", "warfarin=negated, aspirin=current"),
        ("#No heparin #Lasix 40 mg daily", "heparin=negated, Lasix=current"),
        ("Takes PreserVision daily.", "PreserVision=current"),
    ],
)
def test_a_note_that_lost_its_line_breaks(pipeline, text, expected):
    assert statuses(pipeline(text)) == expected


def test_the_next_items_number_is_no_part_of_a_mention(pipeline):
    found = pipeline("Problems:1. Diabetes2. No neuropathy3. Retinopathy").mentions
    assert [m.text for m in found] == ["Diabetes", "neuropathy", "Retinopathy"]


def test_a_plus_joins_a_list_of_letters(pipeline):
    found = [(m.concepts[0].name, m.attribute("value").value) for m in pipeline("H+H 8.1/25").mentions]
    assert found == [("hemoglobin", "8.1"), ("hematocrit", "25")]


def test_a_site_is_marked_in_a_normal_finding_but_not_in_the_name_of_a_sign(nlp):
    text = "Pupils are 2.5 mm, equal round and react to light. Active bowel sounds. Deep tendon reflexes are 2+."
    assert [m.text for m in nlp(text).mentions if m.group == "anatomy"] == ["Pupils"]


_USERS_TERMS = [
    ("penicillin allergy", "disorder", "She has a penicillin allergy."),
    ("CTAB", "finding", "Lungs CTAB."),
    ("CP", "procedure", "PMH: CP"),
    ("n/v", "finding", "Denies n/v today."),
    ("T", "finding", "T 38.4 HR 90"),
    ("K", "lab", "Gave K 40 meq po."),
    ("hep B", "disorder", "hep B #2 given today."),
    ("latex", "device", "Allergic to latex."),
    ("PE", "procedure", "Has a pleural effusion (PE)."),
    ("culture swab", "procedure", "culture swab negative"),
]


@pytest.mark.parametrize("name", ["clinical", "fast"])
def test_a_term_that_the_user_listed_wins_over_every_rule(tmp_path, name):
    rows = "".join(f"{term},{group},LOCAL,{number}\n" for number, (term, group, _) in enumerate(_USERS_TERMS))
    (tmp_path / "terms.csv").write_text(f"term,group,scheme,code\n{rows}")
    assert main(["dictionary", "build", str(tmp_path / "terms.csv"), "-o", str(tmp_path / "local")]) == 0
    nlp = load(name, dictionaries=["embedded", tmp_path / "local"])
    mentions = (m for *_, text in _USERS_TERMS for m in nlp(text).mentions)
    own = [(m.text, m.group) for m in mentions if any(concept.scheme == "LOCAL" for concept in m.concepts)]
    assert own == [(term, group) for term, group, _ in _USERS_TERMS]
