"""A note's smoking status and pack-years. The notes are invented."""

import json

import pytest

from clinicas import Document, Settings, load
from clinicas.stages.attributes.smoking import add_smoking
from clinicas.xmi.reading import read_xmi
from tests.support import assert_linear_time, random_note

STATUSES = {
    "current": [
        "Social: 1/2 a ppd.",
        "Quit smoking in May but took it up again.",
        "She smokes one pack per day.",
        "A 48-year-old smoker with a cough.",
        "Current every day smoker.",
        "No alcohol, smokes daily.",
        "Denies alcohol but admits to tobacco use.",
        "Lives with his wife and smokes 10 a day.",
        "Mother reports that he smokes.",
        "PMH: HTN, tobacco abuse, COPD.",
        "He smokes and is trying to quit.",
        "He smokes, but quit drinking in 2010.",
        "He has not stopped smoking.",
        "Quit smoking in 2015 but restarted last year.",
        "Was advised to quit smoking.",
        "Social History\nTobacco Use\n• Smoking status: Every Day\n• Smokeless tobacco: Never",
        "Tobacco: [X] Current [ ] Former [ ] Never",
        "Tobacco: Never [ ] Former [ ] Current [x]",
        "[ ] Never smoker [ ] Former smoker [x] Current smoker",
        "SH: +tob, no EtOH",
        "SH: 1/2 ppd, rare EtOH",
        "Do you smoke? Yes",
        "TOBACCO: 10 a day",
        "Smokes marijuana and cigarettes.",
        "FAMILY HISTORY: Father never smoked.\nSOCIAL HISTORY: He smokes cigars.",
    ],
    "former": [
        "She does not smoke but used to.",
        "Denies tobacco, though he did in the past.",
        "Tobacco: none for 8 years",
        "She has not had a cigarette in six years.",
        "Tobacco free since 2012.",
        "Roll-ups 20/day till 2011.",
        "Ex-smoker.",
        "She used to be a smoker, not anymore.",
        "He quit smoking in 1990.",
        "He does not smoke. He quit 25 years ago.",
        "He no longer smokes.",
        "She has not smoked since 2004.",
        "Smoked in college.",
        "History of tobacco use.",
        "PMH: tobacco abuse.\nSH: quit cigarettes in 2019.",
        "She quit smoking but her son still smokes.",
        "Smoking status: Former\nSmokeless tobacco: Current",
        "Tobacco ( ) never (x) former ( ) current",
        "Have you used tobacco in the past 12 months? No, quit 2014.",
        "Does not currently smoke. 30 pack-year history.",
    ],
    "never": [
        "Tobacco/alcohol: denies",
        "Smoking Status: Never smoker Flu shot this season? Y",
        "Nonsmoker.",
        "Lifelong non-smoker; he gave up his nightly whisky.",
        "Denies alcohol, tobacco or drug use.",
        "He does not drink or smoke.",
        "She has never smoked, but her husband smokes 2 ppd.",
        "No history of smoking.",
        "Social History\nTobacco Use\n• Smoking status:\tNever\n• Smokeless tobacco:\tCurrent",
        "SH: tob never / etoh none",
        'Do you smoke - "No."',
        "Tobacco use:\r\nNone",
        "Chews tobacco, never smoked.",
        "DENIES TOB/ETOH.",
    ],
    None: [
        "We will check a PPD.",
        "An ulcer due to smoking is a risk.",
        "Smoking can delay healing.",
        "Tobacco Use Screen:",
        "LDR3: 31 G1 PPD1, doing well.",
        "Her husband smokes.",
        "Father, who was a heavy smoker, died at 60.",
        "Father died of lung cancer and was a smoker.",
        "Her husband is retired. He smokes a pack a day.",
        "FAMILY HISTORY: Father died at 60. He smoked 2 ppd for 40 years.",
        "Maternal smoking in pregnancy.",
        "No smoking in the home.",
        "Exposed to second-hand smoke.",
        "He smokes marijuana daily.",
        "Chews tobacco.",
        "Uses e-cigarettes.",
        "PPD was negative.",
        "Drinks a six pack a day.",
        "The smoke plume was removed.",
        "If you smoke, ask for help.",
        "Do not smoke.",
        "Do you smoke?",
        "Smoking status: Not on file",
        "Tobacco: [ ] Current [ ] Former [ ] Never",
        "She does not currently smoke.",
        "He has a 40 pack-year history.",
        "Started tobramycin.",
    ],
}


def smoking_of(text):
    document = Document(text)
    add_smoking(document, Settings())
    return document


@pytest.mark.parametrize(("text", "status"), [(text, status) for status, texts in STATUSES.items() for text in texts])
def test_status(text, status):
    assert smoking_of(text).smoking == status


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("Smokes a pack a day and has done so for the past 15 years.", 15),
        ("Smokes 2 ppd for more than 30 years.", 60),
        ("Former smoker, 22 pack years.", 22),
        ("He has a sixty pack-year history.", 60),
        ("Smoker, 30-40 pk-yrs.", 30),
        ("Ex-smoker (15 py).", 15),
        ("Tobacco: 1.5 PPD x 40 yr.", 60),
        ("Smoked half a pack a day for 30 years.", 15),
        ("Smoked a pack and a half a day for 10 years.", 15),
        ("Ex-smoker 10/day for 35 yrs.", 17.5),
        ("Smoking status: Former\n  Packs/day: 0.50\n  Years: 12.00", 6),
        ("Smoking status: Former\n  Packs/day: 1.00\n  Years: 20.00\n  Pack years: 25.00", 25),
        ("Smokes 1-2 ppd for 20 years.", None),
        ("Smoked 1 ppd, quit 20 years ago.", None),
        ("Smokes 2 cigars a day for 20 years.", None),
        ("Her husband has a 50 pack-year history.", None),
        ("She smokes, and her husband has 50 pack-years.", None),
        ("Smokes 1 ppd, drinks 2 a day for 20 years.", None),
    ],
)
def test_pack_years(text, years):
    assert smoking_of(text).pack_years == years


@pytest.mark.parametrize("pipeline", ["fast", "clinical", "default"])
def test_every_pipeline_and_format_has_them(pipeline):
    document = load(pipeline)("No fever.\nSOCIAL HISTORY: Former smoker, 20 pack-years.")
    assert [item.text for item in document.smoking_evidence] == ["Former smoker, 20 pack-years."]
    content, row = json.loads(document.to_json()), document.to_dataframe("documents").iloc[0]
    again = load("none")(read_xmi(document.to_xmi()))
    assert (content["smoking"], content["pack_years"]) == (row.smoking, row.pack_years) == ("former", 20)
    assert (again.smoking, again.pack_years) == ("former", 20)


@pytest.mark.parametrize("seed", range(20))
def test_evidence_has_the_notes_offsets(seed):
    document = smoking_of(f"{random_note(seed)}\n\nSOCIAL HISTORY:  She   smokes  daily.\n\n{random_note(seed + 1)}")
    assert document.smoking == "current"
    assert ["smokes" in document.covered_text(item) for item in document.smoking_evidence] == [True]


@pytest.mark.parametrize("piece", ["smokes 1 ppd and ", "father not smoking ", "1 "])
def test_time_is_linear(piece):
    assert_linear_time(lambda count: smoking_of(piece * count + "ppd"), 800)
