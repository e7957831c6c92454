"""A diagnosis does not count if its own note overturns it. The patients are invented."""

import shutil

import pytest

from clinicas import annotate, cohort
from clinicas.cohorts.diagnoses import SUPERSEDED


def operation(before, after):
    return f"PREOPERATIVE DIAGNOSIS: {before}\nPOSTOPERATIVE DIAGNOSIS: {after}"


OVERTURNED = [
    ("cancer", operation("Ovarian cancer.", "Benign serous cystadenoma.")),
    ("cancer", "Pre-op Dx: Pancreatic carcinoma\nPost-op Dx: Chronic pancreatitis"),
    ("cancer", "CLINICAL DIAGNOSIS: Basal cell carcinoma.\nFINAL DIAGNOSIS: Intradermal nevus."),
    ("cancer", "CLINICAL HISTORY: Melanoma.\nFINAL DIAGNOSIS: Seborrheic keratosis. Negative for malignancy."),
    ("cancer", "He was initially diagnosed with lymphoma, but the biopsy showed sarcoidosis."),
    ("appendicitis", operation("Acute appendicitis.", "Ovarian cyst.\nINDICATIONS: She has acute appendicitis.")),
    ("pneumonia", "ADMISSION DIAGNOSIS: Pneumonia.\nDISCHARGE DIAGNOSIS: Acute systolic heart failure."),
    ("pulmonary embolism", "He was admitted with pulmonary embolism. After a CT, pulmonary embolism was ruled out."),
    ("pulmonary embolism", "INDICATIONS: Pulmonary embolism.\nFINDINGS: No pulmonary embolism."),
]
UPHELD = [
    ("cancer", operation("Colon cancer.", "\n1. Same.\n2. Adhesions.")),
    ("cancer", operation("Colon cancer.", "Same, with adhesions.")),
    ("cancer", operation("Lung cancer.", "Pathology pending.")),
    ("cancer", operation("Lung cancer.", "Successful port placement.")),
    ("cancer", operation("Esophageal cancer.", "Esophageal stricture.")),
    ("cancer", operation("Rectal cancer.", "Rectal mass.")),
    ("cancer", "ADMISSION DIAGNOSIS: Acute myeloid leukemia.\nDISCHARGE DIAGNOSIS: Neutropenic fever."),
    ("gallstones", operation("Cholelithiasis.", "Acute cholecystitis.")),
    ("cancer", "ADMISSION DIAGNOSIS: Lymphoma.\nDISCHARGE DIAGNOSIS: Cellulitis."),
    ("cancer", "CLINICAL HISTORY: Breast cancer.\nFINAL DIAGNOSIS: Endometrium: negative for malignancy."),
    ("cancer", "She was initially treated for breast cancer, but follow-up showed a pneumonia."),
    ("appendicitis", operation("Acute appendicitis.", "Perforated appendix.")),
    ("cancer", operation("Biopsy-proven gastric cancer.", "Gastritis.")),
    ("cancer", "CLINICAL HISTORY: Breast cancer.\nFINAL DIAGNOSIS: Sentinel lymph node, negative for carcinoma."),
    ("cancer", "CLINICAL DIAGNOSIS: Melanoma.\nFINAL DIAGNOSIS: Scar. No residual melanoma."),
    ("cancer", "She has breast cancer. On the right, breast cancer was excluded."),
    ("breast cancer", operation("Breast cancer.", "Invasive adenocarcinoma.")),
    ("anemia", operation("Anemia.", "Gastric ulcer.")),
    ("gout", operation("\n1. Cholecystitis.\n2. Gout.", "Gallstones.")),
    ("diabetes", "ADMISSION DIAGNOSIS: Diabetes.\nDISCHARGE DIAGNOSIS: Cellulitis."),
    (
        "pneumonia",
        "ADMISSION DIAGNOSIS: Pneumonia.\nFINAL DIAGNOSIS: Gout.\nHOSPITAL COURSE: We treated her pneumonia.",
    ),
    ("myocardial infarction", "History of MI in 2009. Troponins were flat and MI was ruled out."),
]
NOTES = [text for _, text in OVERTURNED + UPHELD]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diagnoses")
    (folder / "notes").mkdir()
    for number, text in enumerate(NOTES):
        (folder / "notes" / f"{number}.txt").write_text(text)
    annotate(folder / "notes", folder / "out", "clinical", formats=["parquet", "jsonl", "xmi"], workers=1)
    return folder / "out"


@pytest.mark.parametrize(("term", "text"), OVERTURNED)
def test_a_diagnosis_that_is_overturned_does_not_count(run, term, text):
    found = cohort(run, term)
    assert f"{NOTES.index(text)}.txt" not in found.patients
    assert found.included[0].left_out[SUPERSEDED]


@pytest.mark.parametrize(("term", "text"), UPHELD)
def test_a_diagnosis_that_is_only_not_repeated_counts(run, term, text):
    assert f"{NOTES.index(text)}.txt" in cohort(run, term).patients


@pytest.mark.parametrize("others", [("*.parquet",), ("*.parquet", "documents.jsonl")])
def test_json_and_xmi_give_the_answer_that_tables_do(run, tmp_path, others):
    shutil.copytree(run, tmp_path / "out", ignore=shutil.ignore_patterns(*others))
    assert cohort(tmp_path / "out", "cancer", workers=1).members == cohort(run, "cancer").members
