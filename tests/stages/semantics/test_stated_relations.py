import pytest

from clinicas.stages.relations.known_pairs import KnownPairs
from clinicas.xmi.reading import read_xmi
from tests.support import load_strictly, select


def stated(document):
    described = ("location_of", "degree_of")
    return [
        (r.first.text, r.category, r.second.text, r.status) for r in document.relations if r.category not in described
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She takes metformin for diabetes.", ("metformin", "treats", "diabetes", "affirmed")),
        ("Her pneumonia was treated with azithromycin.", ("azithromycin", "treats", "pneumonia", "affirmed")),
        ("The rash was caused by amoxicillin.", ("amoxicillin", "causes", "rash", "affirmed")),
        ("CT showed a pulmonary embolism.", ("CT", "diagnoses", "pulmonary embolism", "affirmed")),
        ("Heparin was given to prevent thrombosis.", ("Heparin", "prevents", "thrombosis", "affirmed")),
        ("The surgery was complicated by bleeding.", ("bleeding", "complicates", "surgery", "affirmed")),
        ("Pneumonia presenting with fever.", ("fever", "manifestation_of", "Pneumonia", "affirmed")),
        ("Aspirin is contraindicated in peptic ulcer.", ("peptic ulcer", "contraindicates", "Aspirin", "affirmed")),
        ("Aspirin did not relieve the headache.", ("Aspirin", "treats", "headache", "negated")),
        ("If it returns, take ibuprofen for the pain.", ("ibuprofen", "treats", "pain", "hypothetical")),
    ],
)
def test_a_stated_relation_survives_xmi(nlp, text, expected):
    document = nlp(text)
    assert stated(document) == [expected]
    load_strictly(xmi := document.to_xmi())
    assert stated(read_xmi(xmi)) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s/p Whipple c/b pancreatic leak.", ["pancreatic leak complicates Whipple"]),
        ("Hyponatremia d/t hydrochlorothiazide.", ["hydrochlorothiazide causes Hyponatremia"]),
        ("Metoprolol held for bradycardia.", ["bradycardia contraindicates Metoprolol"]),
        ("Lisinopril held for AKI, continue amlodipine.", ["AKI contraindicates Lisinopril"]),
        ("Apixaban stopped because of bleeding.", ["bleeding contraindicates Apixaban"]),
        ("1. Depression: declines sertraline.", ["sertraline treats Depression"]),
        ("Start topiramate, warned about paresthesias.", ["topiramate causes paresthesias"]),
        ("Start amlodipine 5 mg. Discussed the risk of ankle swelling.", ["amlodipine causes ankle swelling"]),
        ("POD 3 from colectomy. Had postop ileus, now resolved.", ["ileus result_of colectomy"]),
        ("Fell at home and sustained a hip fracture.", ["hip fracture result_of Fell"]),
        ("# Hyponatremia\nSuspect SIADH.", ["SIADH causes Hyponatremia"]),
        ("Impression: cellulitis.\n\nPlan:\n- cephalexin 500 mg qid", ["cephalexin treats cellulitis"]),
        (
            "# COPD\n- tiotropium daily\n- albuterol prn\n# Gout\n- allopurinol 100 mg",
            ["tiotropium treats COPD", "albuterol treats COPD", "allopurinol treats Gout"],
        ),
    ],
)
def test_shorthand_and_layout_state_relations(nlp, text, expected):
    assert [" ".join(relation[:3]) for relation in stated(nlp(text))] == expected


@pytest.mark.parametrize(
    "text",
    [
        "She takes metformin. She has diabetes.",
        "She has diabetes and takes aspirin.",
        "He has diabetes and takes metformin.",
        "Fever, cough and amoxicillin.",
        "PMH: hypertension, asthma.\n\nMeds: lisinopril, albuterol.",
        "The patient understood major risks and complications such as stroke and paralysis.",
        "Warfarin was continued despite the epistaxis.",
        "Already on oxycodone, so no more opioids.",
    ],
)
def test_nearness_states_nothing(nlp, text):
    assert stated(nlp(text)) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Medications: sertraline 50, zolpidem 5 prn, finasteride for alopecia.", [("finasteride", "alopecia")]),
        ("Takes naproxen and gabapentin for sciatica.", [("naproxen", "sciatica"), ("gabapentin", "sciatica")]),
        ("PMH: glaucoma, gout, breast cancer s/p lumpectomy.", [("lumpectomy", "breast cancer")]),
        (
            "Her asthma and reflux are treated with albuterol and famotidine respectively.",
            [("albuterol", "asthma"), ("famotidine", "reflux")],
        ),
        ("# Thrombocytopenia\nPut down to linezolid.", []),
        ("DKA 2/2 missed insulin.", []),
        ("Assessment: thyroid nodule status post needle biopsy.", []),
    ],
)
def test_a_treatment_is_only_for_its_own_problem(nlp, text, expected):
    assert [(first, second) for first, category, second, _ in stated(nlp(text)) if category == "treats"] == expected


def test_a_drug_in_a_list_is_not_for_its_neighbours_problem(nlp):
    found = stated(nlp("HTN, HLD, DM on lisinopril, atorvastatin and metformin."))
    assert [first for first, _, second, _ in found if second == "DM"] == ["metformin"]


@pytest.mark.parametrize("text", ["Despite ceftriaxone he developed sepsis.", "Seizure from missing Keppra doses."])
def test_a_drug_is_not_blamed_for_what_came_without_it_or_in_spite_of_it(nlp, text):
    assert "causes" not in [category for _, category, _, _ in stated(nlp(text))]


def test_known_pairs_are_counted_by_relation_and_direction(tmp_path):
    relations = [("treats", "insulin", "diabetes")] * 200 + [("causes", "insulin", "hypoglycemia")]
    KnownPairs.count([*relations, ("contraindicates", "hypoglycemia", "insulin")]).save(tmp_path / "known.npz")
    known = KnownPairs.load(tmp_path / "known.npz")
    assert known.counts("treats", "insulin", "diabetes") == (127, 0)
    assert known.counts("treats", "insulin", "hypoglycemia") == (0, 2)
    assert known.counts("treats", "insulin", "gout") == (0, 0)


def test_a_mention_points_to_its_site_and_severity(nlp):
    (rash,) = select(load_strictly(nlp("She has a severe rash on her arm.").to_xmi()), "textsem.SignSymptomMention")
    ends = [relation.arg2.argument.get_covered_text() for relation in (rash.bodyLocation, rash.severity)]
    assert ends == ["arm", "severe"]


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("pantoprazole while on prednisone", "contraindicates"),
        ("Take folic acid as long as she is on methotrexate.", "contraindicates"),
        ("Had a DVT while on apixaban.", "causes"),
        ("Stroke while off Eliquis.", "causes"),
        ("DKA after running out of insulin.", "causes"),
        ("Cough started before lisinopril.", "causes"),
        ("Cough is unrelated to lisinopril.", "causes"),
        ("May continue metformin despite CKD.", "causes"),
        ("Chemo delayed for neutropenia.", "treats"),
        ("Dose of carvedilol reduced for dizziness.", "treats"),
        ("DVT after Coumadin was held.", "causes"),
        ("Back pain before the fusion.", "result_of"),
        ("Lisinopril (HTN), metformin (DM)", "causes"),
        ("Colonoscopy postponed for COVID.", "diagnoses"),
        ("MRI normal, still has vertigo.", "diagnoses"),
        ("Stent thrombosis after he quit Plavix.", "causes"),
        ("Took her off Topamax for kidney stones.", "treats"),
        ("Neither Zofran nor Reglan helped the nausea.", "treats"),
        ("EKG: NSR. Patient has chest pain.", "diagnoses"),
    ],
)
def test_wording_that_only_resembles_a_relation_affirms_none(nlp, text, category):
    assert {r.status for r in nlp(text).relations if r.category == category} <= {"negated"}


def test_a_drug_that_is_withheld_for_another_is_contraindicated(nlp):
    assert stated(nlp("Avoid NSAIDs while on warfarin.")) == [("warfarin", "contraindicates", "NSAIDs", "affirmed")]
