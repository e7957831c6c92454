"""The codes and the hierarchy of the embedded dictionary."""

import json

import pytest

from clinicas import UsageError
from clinicas.config.settings import EMBEDDED, RESOURCES
from clinicas.terminology.dictionary import Dictionary
from clinicas.terminology.hierarchy import concept_keys, open_hierarchy
from clinicas.terminology.lookup import meaning_in_group
from clinicas.terminology.opening import open_dictionaries
from tests.support import least_seconds

FOLDER = RESOURCES / "dictionary"


def keys(term, group):
    return set(concept_keys(meaning_in_group(open_dictionaries((EMBEDDED,)), term, group).concepts))


def codes(term, group, scheme):
    return {key.partition("|")[2] for key in keys(term, group) if key.startswith(f"{scheme}|")}


@pytest.mark.parametrize(
    ("term", "group", "scheme", "expected"),
    [
        ("aspirin", "drug", "RXNORM", "1191"),
        ("Eliquis", "drug", "RXNORM", "1364430 1364436"),
        ("Qulipta", "drug", "RXNORM", "2571813 2571837"),
        ("Andexxa", "drug", "RXNORM", "2045114 2045130"),
        ("Tylenol", "drug", "RXNORM", "161 202433"),
        ("metoprolol succinate", "drug", "RXNORM", "6918 221124"),
        ("amiloride HCl", "drug", "RXNORM", "644 142424"),
        ("hydrocodone+acetaminophen", "drug", "RXNORM", "214182 161 5489"),
        ("Percocet", "drug", "RXNORM", "214183 161 7804 42844"),
        ("flu shot", "drug", "CVX", "88"),
        ("Tdap", "drug", "CVX", "115"),
        ("glucose", "lab", "LNC", "2345-7"),
        ("urine glucose", "lab", "LNC", "2349-9"),
        ("CSF glucose", "lab", "LNC", "2342-4"),
        ("Hct", "lab", "LNC", "20570-8"),
        ("INR", "lab", "LNC", "6301-6"),
        ("EF", "lab", "LNC", "10230-1"),
        ("T", "lab", "LNC", "8310-5"),
        ("troponin", "lab", "LNC", ""),
        ("HFrEF", "disorder", "ICD10CM", "I50.20"),
        ("UGIB", "disorder", "ICD10CM", "K92.2"),
        ("cough", "finding", "ICD10CM", "R05.9"),
        ("type 2 diabetes", "disorder", "ICD10CM", "E11"),
        ("type 1 diabetes", "disorder", "ICD10CM", "E10"),
        ("insulin-dependent diabetes", "disorder", "ICD10CM", "E08-E13"),
        ("acute appendicitis", "disorder", "ICD10CM", "K35.80"),
        ("appendicitis", "disorder", "ICD10CM", "K37"),
        ("hematochezia", "finding", "ICD10CM", "K92.1"),
        ("rectal bleeding", "finding", "ICD10CM", "K62.5"),
        ("diabetes", "disorder", "ICD10CM", "E08-E13"),
        ("sore throat", "finding", "ICD10CM", "J02.9"),
        ("chronic tonsillitis", "disorder", "ICD10CM", "J35.01"),
        ("panic disorder without agoraphobia", "disorder", "ICD10CM", "F41.0"),
        ("cholecystitis without cholelithiasis", "disorder", "ICD10CM", "K81.9"),
        ("blister", "finding", "ICD10CM", ""),
        ("polyp", "disorder", "ICD10CM", ""),
        ("estrogen", "drug", "RXNORM", "4100"),
        ("swelling", "finding", "ICD10CM", ""),
        ("nodule", "finding", "NCI", "C3280"),
        ("mass", "finding", "NCI", "C34808"),
        ("E. coli", "organism", "NCI", "C14206"),
    ],
)
def test_a_term_has_these_codes(term, group, scheme, expected):
    assert codes(term, group, scheme) == set(expected.split())


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("docusate", "Colace"),
        ("albuterol", "salbutamol"),
        ("levothyroxine", "Synthroid"),
        ("valproate", "Depakote"),
    ],
)
def test_another_name_of_a_drug_has_all_of_its_codes(name, other):
    assert keys(name, "drug") <= keys(other, "drug")
    assert any(key.startswith("C") and "|" not in key for key in keys(other, "drug"))


def test_a_perforated_viscus_need_not_be_the_intestine():
    assert keys("perforated viscus", "disorder").isdisjoint(keys("intestinal perforation", "disorder"))


def test_a_short_abbreviation_is_not_stemmed_into_another():
    assert meaning_in_group(open_dictionaries((EMBEDDED,)), "CTP", "procedure") is None


@pytest.mark.parametrize(
    ("category", "group", "members", "others"),
    [
        (
            "cancer",
            "disorder",
            "metastatic carcinoid, nonseminomatous germ cell tumor, Klatskin tumor, blast crisis",
            "non-malignant neoplasm, benign paraganglioma, juvenile melanoma",
        ),
        ("anticoagulant", "drug", "Eliquis, warfarin, Lovenox, DOAC, hep gtt", "aspirin, Plavix, citric acid"),
        ("statin", "drug", "Lipitor, rosuvastatin, Vytorin", "nystatin, ezetimibe"),
        ("beta blocker", "drug", "Toprol XL, carvedilol", "albuterol, amlodipine"),
        ("opioid", "drug", "Percocet, Dilaudid, tramadol", "naloxone, acetaminophen"),
        ("SSRI", "drug", "Zoloft, escitalopram", "venlafaxine, trazodone"),
        ("GLP-1 agonist", "drug", "Ozempic, dulaglutide", "sitagliptin"),
        ("antibiotic", "drug", "Zosyn, cefepime, Bactrim DS", "fluconazole"),
        ("diabetes", "disorder", "T2DM, DKA, diabetic neuropathy", "prediabetes, diabetes insipidus, GDM"),
        ("heart failure", "disorder", "HFpEF, ADHF, CHF", "respiratory failure, cardiomyopathy"),
        ("hypertension", "disorder", "essential hypertension", "pulmonary hypertension, portal hypertension"),
        (
            "cancer",
            "disorder",
            "bladder cancer, melanoma, CLL, Hodgkin lymphoma, liver mets, glioblastoma, DCIS",
            "bladder tumor, lipoma, meningioma, schwannoma, fibroids, adenoma, Barrett esophagus, brain tumor",
        ),
        ("ICD10CM|I50", "disorder", "HFrEF, CHF", "hypertension"),
        ("E10", "disorder", "T1DM, type 1 diabetes", "T2DM, diabetes, insulin-dependent diabetes"),
        ("E11", "disorder", "T2DM, type 2 diabetes", "T1DM, diabetes"),
        ("lab:glucose", "lab", "fasting glucose, FBS, blood sugar, fingerstick glucose", "urine glucose, CSF glucose"),
        ("heparin", "drug", "heparinized, heparinization", "heparinized saline"),
        ("endocrine disease", "disorder", "diabetes, T1DM, hypothyroidism", "cirrhosis, pancreatitis"),
        (
            "hereditary disease",
            "disorder",
            "cystic fibrosis, Huntington disease, Marfan syndrome, sickle cell trait, familial hypercholesterolemia",
            "diabetes, GERD, anxiety, osteoporosis, cataract, psoriasis, Crohn disease, thrombocytopenia, NSCLC, CML, "
            "Hodgkin lymphoma, chalazion, clonus, fibroids, essential tremor, tetralogy of Fallot, epidermal cyst",
        ),
        ("MRI", "procedure", "lumbar spine MRI", "head CT"),
        ("heart", "anatomy", "left ventricle, mitral valve", "lung"),
    ],
)
def test_a_category_holds_its_members_and_no_others(category, group, members, others):
    terms = f"{members}, {others}".split(", ")
    assert [term for term in terms if open_hierarchy().is_a(keys(term, group), category)] == members.split(", ")


@pytest.mark.parametrize(
    ("term", "ancestor", "unrelated"),
    [
        ("diabetes", "metabolic disease", "glucose intolerance, glucose-galactose malabsorption, intestinal disorder"),
        ("T1DM", "autoimmune disease", "digestive system disorder"),
        ("glucose intolerance", "metabolic disease", "glucose-galactose malabsorption"),
        ("COPD", "lung disorder", "tracheal disorder"),
        ("GERD", "esophageal disease", "stomach disease"),
        ("osteoporosis", "bone disease", "osteogenesis imperfecta"),
        ("osteoarthritis", "arthropathy", "bone inflammation disease"),
        ("sleep apnea", "sleep disorder", "insomnia"),
        ("obesity", "nutritional disorder", "weight gain"),
        ("thrombocytopenia", "hematologic disorder", "hereditary disease"),
        ("ischemic colitis", "colitis", "inflammatory bowel disease"),
    ],
)
def test_a_disorder_is_not_a_kind_of_an_unrelated_one(term, ancestor, unrelated):
    categories = [ancestor, *unrelated.split(", ")]
    assert [name for name in categories if open_hierarchy().is_a(keys(term, "disorder"), name)] == [ancestor]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Vit K 10 mg IV was given.", ["vitamin K"]),
        ("Acute on chronic kidney injury", ["acute on chronic kidney injury"]),
        ("Hep gtt at 1100 u/hr.", ["Heparin"]),
        ("She was heparinized. Heparinization continued.", ["Heparin", "Heparin"]),
        ("We used heparinized saline.", ["heparinized saline"]),
        ("We sent heparinized blood.", []),
        ("K 4.1, Hct 22.", ["potassium", "hematocrit"]),
        ("A cold snare entered the cavity in the lateral decubitus position.", []),
    ],
)
def test_lookup_in_a_note(fast, text, names):
    assert [mention.concepts[0].name for mention in fast(text).mentions if mention.group != "anatomy"] == names


def test_a_mention_knows_what_it_is(fast):
    cancer = fast("Malignant neoplasm of upper-outer quadrant of left breast.").mentions[0]
    assert (cancer.is_a("breast cancer"), cancer.is_a("C50"), cancer.is_a("lung cancer")) == (True, True, False)
    with pytest.raises(UsageError, match="several meanings"):
        cancer.is_a("MS")


def test_only_open_vocabularies_are_shipped():
    entries = map(json.loads, (FOLDER / "entries.jsonl").read_text().splitlines())
    schemes = {concept[len(concept) > 2] for _, *concepts in entries for concept in concepts}
    notice = (RESOURCES.parent / "NOTICE").read_text()
    assert schemes == {*"MSH MONDO DOID HPO UBERON DRUGBANK RXNORM LNC CVX ICD10CM NCI".split(), "UMLS", "CLINICAS"}
    assert [scheme for scheme in schemes if f"({scheme})" not in notice] == []


def test_it_opens_quickly_and_stays_small():
    assert least_seconds(lambda: Dictionary(FOLDER)) < 0.05
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 19_000_000


@pytest.mark.parametrize(
    ("term", "narrower"),
    [
        ("leg swelling", "pedal edema"),
        ("cramping", "muscle cramp"),
        ("multiple fractures", "recurrent fractures"),
        ("respiratory depression", "depression"),
        ("former smoker", "smoker"),
        ("lead fracture", "fracture"),
        ("severe abdominal pain", "acute abdomen"),
        ("high fever", "spiking fevers"),
        ("ectopy", "ventricular ectopy"),
        ("liver injury", "acute liver injury"),
    ],
)
def test_a_term_is_not_coded_as_something_that_says_more(term, narrower):
    concept = meaning_in_group(open_dictionaries((EMBEDDED,)), narrower, "finding").concepts[:1]
    assert open_hierarchy().expand(keys(term, "finding")).isdisjoint(concept_keys(concept))


@pytest.mark.parametrize("name", ["drug:valproic acid", "drug:valproate", "RXNORM|11118", "RXNORM|40254"])
def test_a_drug_that_rxnorm_names_twice_is_found_by_either(name):
    assert open_hierarchy().is_a(keys("Depakote", "drug"), name)
