"""Each drug and test of a line gets its own values, and none of its neighbour's."""

import pytest

from clinicas import load

_KINDS = ("strength", "dose", "route", "frequency", "duration", "value", "range")


@pytest.fixture(params=["clinical", "fast"], scope="module")
def pipeline(request):
    return load(request.param)


def facts(pipeline, text):
    """Returns the attributes of each drug and test by its words. Of a table's results it takes the latest."""
    mentions = (mention for mention in reversed(pipeline(text).mentions) if mention.group in ("drug", "lab"))
    return {m.text: "; ".join(a.normal for a in m.attributes if a.kind in _KINDS) for m in mentions}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("T bili/D bili 4.2/2.9", {"T bili": "4.2", "D bili": "2.9"}),
        ("SBP/DBP 120/80", {"SBP": "120", "DBP": "80"}),
        ("hemoglobin and hematocrit 12.2 and 36.1", {"hemoglobin": "12.2", "hematocrit": "36.1"}),
        ("Creatinine was 1.1 at baseline, 3.4 on admission and 1.5 at discharge.", {"Creatinine": "1.5"}),
        ("CSF: glucose 66, 3 RBC, VDRL non-reactive", {"RBC": "3", "VDRL": "non-reactive"}),
        ("Her blood type is O+, HIV neg.", {"blood type": "O positive"}),
        ("Plt 138 (baseline 120-150)", {"Plt": "138"}),
        ("Height is 58-1/4 inches.", {"Height": "58.25 inches"}),
        ("Pulse:  102.  Respirations:  18.", {"Respirations": "18"}),
        ("Gram stain negative. Urine culture: no growth.", {"Gram stain": "negative", "Urine culture": "no growth"}),
        ("| Test | Result | Ref |\n| Sodium | 131 | 135-145 |", {"Sodium": "131; 135-145"}),
        ("Ref Rng 06/22/25 12/19/25\nFerritin 30 - 400 ng/mL 96 21 (L)", {"Ferritin": "30-400 ng/mL; 21 ng/mL"}),
        ("     3/14    3/20\nMCV  89  74 fL  (80 - 100)", {"MCV": "74 fL; 80-100"}),
        ("Na K Cl BUN\n138 4.1 102 18", {"Na": "138", "BUN": "18"}),
        ("INR was 1.2 on Monday and 2.6 on Thursday.", {"INR": "2.6"}),
        ("INR goal 2.5-3.5, today 3.8.", {"INR": "3.8"}),
        ("Iron 22, TIBC 410", {"Iron": "22"}),
        ("Was taking sertraline 50, now 100.", {"sertraline": "100"}),
        ("Tacrolimus 2 mg AM/1.5 mg PM", {"Tacrolimus": "2 mg; 2 per day; 1.5 mg"}),
        ("IV would not flush so glucagon 1mg IM given", {"glucagon": "1 mg; intramuscular"}),
        ("      12/27    1/2     1/19\nAST    244    130     48", {"AST": "48"}),
        ("Ref Range   1/22/2016   5/22/2025\nIgG   700-1,600   1,410   5,220", {"IgG": "700-1600; 5220"}),
        ("SACUBITRIL 49MG/VALSARTAN 51MG TAB TAKE 1 TABLET DAILY", {"SACUBITRIL": "49 mg; 1; 1 per day"}),
        ("CLOZAPINE 100MG TAB  TK 5 TS PO QHS", {"CLOZAPINE": "100 mg; 5; oral; 1 per day"}),
        ("Flushing developed after adenosine infusion.", {"adenosine": "infusion"}),
        ("PT-13.0 PTT-28.2 INR(PT)-1.1", {"PT": "13.0", "PTT": "28.2"}),
        ("BLOOD Digoxin-0.9 Phenytoin-11.0 Ethanol-NEG", {"Digoxin": "0.9", "Ethanol": "neg"}),
        ("toradol 15 mg q6 day 3 of 5", {"toradol": "15 mg; 1 per 6 hours"}),
        ("Misoprostol 400 mcg vaginally the night before.", {"Misoprostol": "400 mcg; vaginal"}),
        ("Had vitamin K 1 mg IM at birth.", {"vitamin K": "1 mg; intramuscular"}),
        ("Reduce Sinemet 25/100 to 1 tab qid.", {"Sinemet": "25/100; 1; 4 per day"}),
        ("latanoprost 0.005 % ophthalmic solution nightly", {"latanoprost": "0.005 %; ophthalmic; 1 per day"}),
        ("valaciclovir 1g tds 7/7", {"valaciclovir": "1 g; 3 per day; 7 day"}),
        ("bumex 2 IV BID", {"bumex": "2; intravenous; 2 per day"}),
        ("Mag rider 2 g. Replete K with 40 mEq PO.", {"Mag": "2 g", "K": "40 mEq; oral"}),
        ("1u O neg hanging, TXA 1g.", {"TXA": "1 g"}),
        ("Symbicort 200mcg/dose / 6mcg/dose inhaler Two Puffs", {"Symbicort": "200/6 mcg/dose; 2"}),
    ],
)
def test_each_has_its_own_values(pipeline, text, expected):
    found = facts(pipeline, text)
    assert {name: found.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("text", "name", "wrong"),
    [
        ("UA: neg nitrite, >100 WBC, 5-10 RBC", "nitrite", ">100"),
        ("HR 68, RR 18, 36.5C.", "RR", "36.5 C"),
        ("Continue Crestor and Zetia at 20 and 10 mg respectively.", "Zetia", "20"),
        ("Can add midodrine later if needed.", "midodrine", "as needed"),
        ("      1300     1320\nBP   122/68   138/74", "BP", "122/68"),
        ("URINE WBC->50 Bacteri-MANY Yeast-NONE Epi-0-2", "Yeast", "0-2"),
        ("She received etoposide 80 mg/m2x3.", "etoposide", "80 mg"),
        ("Lactate N/A.", "Lactate", "n"),
        ("Temp Pulse Resp BP SpO2\n37.2 88 16 120/70 97%", "Temp", "120/70"),
        ("Assessment:1)Pneumonia2)AKI-Cr 2.13)Anemia", "Cr", "2.13"),
        ("Potassium <DATE> 4.1", "Potassium", ">4.1"),
        ("Will repeat TSH 6/10 and 6/13.", "TSH", "6/10"),
        ("No edema. Pulse 2+.", "Pulse", "2+"),
        ("Fri 2/7   Start enoxaparin 80 mg", "enoxaparin", "2 day"),
        ("amoxicillin 125 per 5 mL, 1 teaspoon t.i.d.", "amoxicillin", "5 mL"),
        ("Taper morphine to a target of 120 mg.", "morphine", "120 mg"),
        ("Got 2L NS, 3u pRBC.", "NS", "3 units"),
        ("Takes ibuprofen 200 mg, up to 12 pills a day.", "ibuprofen", "12"),
        ("Lantus 30 units BID (60 units total).", "Lantus", "60 units"),
        ("PSA doubling time 6 months.", "PSA", "6"),
    ],
)
def test_another_number_is_not_taken(pipeline, text, name, wrong):
    assert wrong not in facts(pipeline, text).get(name, "").split("; ")


@pytest.mark.parametrize("text", ["Ms. K and Mr. Mg saw Dr. Na.", "Seen by Dr. Foley with **NAME[AAA]."])
def test_a_persons_name_is_no_mention(pipeline, text):
    assert not pipeline(text).mentions


@pytest.mark.parametrize("text", ["Phos rider given.", "Gave 2g Mg.", "Phos 30 mmol IV"])
def test_an_element_that_is_given_is_a_drug(pipeline, text):
    assert [mention.group for mention in pipeline(text).mentions] == ["drug"]


def test_a_glued_label_is_no_part_of_the_word_before_it(pipeline):
    mentions = pipeline("Lungs: no wheezingHeart: no murmurAbdomen: soft").mentions
    assert [m.text for m in mentions if m.concepts and m.group != "anatomy"] == ["wheezing", "murmur"]


@pytest.mark.parametrize(
    "text", ["VS: 98.6 88 132/76 18 97%RA", "In the ED, initial vitals were 98.6, 132/76, 88, 18, 97% on 2L."]
)
def test_vital_signs_are_known_by_their_order(pipeline, text):
    labs = [mention for mention in pipeline(text).mentions if mention.group == "lab" and mention.attribute("value")]
    names = {"98.6": "temperature", "88": "heart rate", "132/76": "blood pressure", "18": "respiratory", "97": "oxygen"}
    assert {mention.attribute("value").value for mention in labs} == names.keys()
    assert all(names[mention.attribute("value").value] in mention.concepts[0].name.lower() for mention in labs)


def test_a_run_that_lacks_a_vital_sign_names_none(pipeline):
    assert not any(mention.attributes for mention in pipeline("VS: 98.6 132/76 18 97").mentions)
