"""Abbreviations and everyday words that could be given a wrong concept. The cases are model-labelled."""

import pytest

from tests.stages.entities.test_recognition import check, meanings


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("4 yo boy with cough.\nPMH: {RAD}, eczema", "reactive airway disease"),
        ("5 yo M. PMH: CP, {RAD}.", "reactive airway disease"),
        ("7-year-old girl with fever.\nPMH: {CP}", "cerebral palsy"),
        ("4 y/o with a cough. Past medical history: {CP}, eczema.", "cerebral palsy"),
        ("16 yo with {CP} while running.", "chest pain"),
        ("8 yo with {CP}, GDD and epilepsy.", "cerebral palsy"),
        ("EKG: sinus tach, {RAD}, RBBB.", "right axis deviation"),
        ("Adopted at 3, diagnosed with {RAD} and ODD.", "reactive attachment disorder"),
        ("Sore throat. {GAS} 7.31/52", "blood gas"),
        ("Throat cx grew {GAS}.", "streptococcal infection"),
        ("Cyanotic newborn with {TGA} and a VSD.", "transposition of the great arteries"),
        ("Sudden amnesia for 6 hours, likely {TGA}.", "transient global amnesia"),
        ("Newborn with {HLHS}.", "hypoplastic left heart syndrome"),
        ("{CRS} with nasal polyps.", "chronic sinusitis"),
        ("Grade 2 {CRS}, got tocilizumab.", "cytokine release syndrome"),
        ("41 yo with {APL} on ATRA.", "acute promyelocytic leukemia"),
        ("Acne with {PIH} on the cheeks.", "postinflammatory hyperpigmentation"),
        ("Anal pap abnormal, HRA shows {AIN} 2.", "anal intraepithelial neoplasia"),
        ("Dx: MDD, unspecified {PD}. Continue DBT.", "personality disorder"),
        ("45M with {PsA} on Humira.", "psoriatic arthritis"),
        ("68M with {PCa} on Lupron.", "prostate cancer"),
        ("Mom has {hEDS}.", "Ehlers-Danlos syndrome"),
        ("Lives at an {ALF}.", None),
    ],
)
def test_the_context_chooses_a_sense(nlp, fast, text, term):
    check([nlp, fast], text, term)


@pytest.mark.parametrize("word", ["TGA", "CRS", "CUD", "APL", "ASD", "BPD"])
def test_no_code_is_guessed_where_nothing_chooses(nlp, fast, word):
    for pipeline in (nlp, fast):
        assert not any(concepts for _, concepts in meanings(pipeline(f"She has {word}."), word))


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("She was {shocked} to hear the result.", None),
        ("He was {shocked} by the news.", None),
        ("It came as a {shock}.", None),
        ("He is in {shock}, on pressors.", "shock"),
        ("Not {drinking} much, dry lips.", None),
        ("Baby is not {drinking}.", None),
        ("Poor {drinking} and fewer wet diapers.", None),
        ("Port {flushed} with saline.", None),
        ("{Low} suspicion for shunt malfunction.", None),
        ("No {gad} given CKD.", None),
        ("He keeps {pacing} around his room.", None),
        ("Work on {glucose} control.", None),
        ("Needs better {BP} control.", None),
    ],
)
def test_an_everyday_sense_is_no_mention(nlp, fast, text, term):
    check([nlp, fast], text, term)


@pytest.mark.parametrize("text", ["Still {drinking} heavily.", "He is {drinking} less, two beers a night."])
def test_drinking_is_of_alcohol_unless_it_is_of_fluids(nlp, text):
    check([nlp], text, "alcohol use")


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Had {hep A} last year.", "hepatitis A"),
        ("Had {hep A} last year after a trip to Mexico.", "hepatitis A"),
        ("Immunizations: had {hep A} last year.", "hepatitis A vaccine"),
    ],
)
def test_an_infection_that_was_had_is_no_vaccine(nlp, text, term):
    check([nlp], text, term)


@pytest.mark.parametrize(
    ("text", "word", "group"),
    [
        ("Sore throat. Gas 7.31/52", "Gas", "lab"),
        ("K rider", "K", "drug"),
        ("Gave k rider x2.", "k", "drug"),
        ("Start K supplement.", "K", "drug"),
        ("cefepime pending cultures", "cefepime", "drug"),
        ("Zosyn pending culture results.", "Zosyn", "drug"),
        ("Heparin pending CTA.", "Heparin", "drug"),
        ("COVID/flu A/B negative", "COVID", "lab"),
        ("Strep/mono neg.", "Strep", "lab"),
        ("Flu A/B, RSV, COVID negative.", "RSV", "lab"),
        ("Has HIV, flu negative.", "HIV", "disorder"),
        ("HIV/HCV negative.", "HCV", "lab"),
        ("HIV and hepatitis C were negative.", "hepatitis C", "lab"),
        ("Mono test was negative.", "Mono test", "lab"),
        ("Chlamydia screen today.", "Chlamydia screen", "lab"),
    ],
)
def test_a_test_is_told_from_a_drug_or_a_disease(nlp, text, word, group):
    assert [own for own, _ in meanings(nlp(text), word)] == [group]


def test_a_unit_before_a_dose_form_is_no_magnesium(nlp):
    assert meanings(nlp("Coreg 25 Mg Tabs"), "Mg") == []


@pytest.mark.parametrize("verb", ["abutting", "invading"])
def test_a_finding_that_names_its_site_takes_no_other(nlp, verb):
    mass = nlp(f"renal mass {verb} the adrenal gland").mentions[0]
    assert (mass.concepts[0].name, mass.is_a("adrenal mass")) == ("renal mass", False)


@pytest.mark.parametrize(
    ("text", "word", "codes"),
    [
        ("He has a solitary kidney.", "solitary kidney", []),
        ("Born with a solitary kidney.", "solitary kidney", ["Q60.0"]),
        ("He has a solitary kidney after a nephrectomy.", "solitary kidney", ["Z90.5"]),
        ("No aneurysm or dissection.", "dissection", []),
        ("Tearing chest pain, so rule out dissection.", "dissection", ["I71.00"]),
        ("IUD insertion failed because of cervical stenosis.", "cervical stenosis", ["N88.2"]),
        ("Cervical stenosis with myelopathy.", "Cervical stenosis", ["M48.02"]),
        ("EKG shows lateral depressions.", "depressions", ["R94.31"]),
        ("EKG normal. Depression is stable.", "Depression", ["F32.A"]),
        ("Thyroid nodule with microcalcifications.", "microcalcifications", []),
        ("Mammogram shows microcalcifications.", "microcalcifications", ["R92.0"]),
        ("Less guarding of the left shoulder.", "guarding", []),
        ("Abdomen soft, with guarding.", "guarding", ["R19.3"]),
        ("There is pallor of the disc.", "pallor", ["H47.29"]),
        ("She has pain in the knee.", "pain", ["M25.56"]),
        ("The cancer has spread to the liver.", "cancer", ["C80.1"]),
        ("There is a tumor invading the bladder.", "tumor", ["D49.9"]),
        ("PMN 410.", "PMN", ["26499-4"]),
        ("Neutrophils 72%.", "Neutrophils", ["26511-6"]),
        ("Paracentesis: PMN 410.", "PMN", []),
        ("The probe's temperature reached 60 degrees.", "temperature", []),
        ("On room air, temperature 98.6.", "temperature", ["8310-5"]),
    ],
)
def test_a_code_says_no_more_than_the_words_around_it(nlp, text, word, codes):
    ((_, concepts),) = meanings(nlp(text), word)
    assert [concept.code for concept in concepts if concept.scheme in ("ICD10CM", "LNC")] == codes
