"""Numbers and schedules that stand beside a test or a drug, and are not its own or not its latest."""

import re

import pytest

from clinicas import load
from clinicas.document.annotations import Mention
from clinicas.stages.attributes.indications import is_plausible_indication

_LEFT_OUT = ("date", "indication", "change", "form")


@pytest.fixture(params=["clinical", "fast"], scope="module")
def pipeline(request):
    return load(request.param)


def details(pipeline, text):
    """Returns the attributes of the first drug or test."""
    mention = next(m for m in pipeline(text).mentions if m.group in ("drug", "lab"))
    return "; ".join(a.normal for a in mention.attributes if a.kind not in _LEFT_OUT)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BP 160/90 initially, 138/82 on repeat", "138/82"),
        ("K 6.1 (hemolyzed), repeat 4.4", "4.4"),
        ("troponin 0.04, then 0.31, peaked at 2.8", "2.8"),
        ("Hgb 9.8, 8.7, 7.9 over the last three days", "7.9"),
        ("WBC 18 on admission, 11 today", "11"),
        ("Her creatinine was 1.1 last month and is 1.9 today.", "1.9"),
        ("PSA: 4.1 (2019), 5.6 (2021), 8.9 (2023)", "8.9"),
        ("PSA 8.9 (6/2023), 5.6 (5/2021)", "8.9"),
        ("CK 4,120 (Feb) --> 7,865 (4/1)", "7865"),
        ("Sodium climbed 124 to 131 overnight.", "131"),
        ("Cr 2.4 today, 1.8 yesterday", "2.4"),
        ("A1c 7.2% (was 9.4%)", "7.2 %"),
        ("K 3.2, repleted with 40 mEq", "3.2"),
        ("CRP 68 <- 74 <- 102", "68"),
        ("Hgb 5.9 > 2u > 8.1 > 7.9", "7.9"),
        ("BMI 42, 35 yo F", "42"),
        ("Ferritin 880 to 415 since June", "415"),
        ("Potassium 3.0, recheck 3.7.", "3.7"),
        ("Sodium reached a nadir of 121 and was 135 at discharge.", "135"),
        ("Troponin was 0.12 followed by 0.34.", "0.34"),
        ("CRP 40-66-131", "131"),
        ("Lactate 6.2 / 4.4 / 2.0", "2.0"),
        ("BP 172/104 rpt 158/96", "158/96"),
        ("CIWA 16 at 0400, 7 at 1200.", "7"),
        ("NIHSS 9 on arrival, 3 after thrombectomy.", "3"),
        ("TSH 11.2 in April, 3.4 in July.", "3.4"),
        ("Hct 20.2 > 1u PRBC > 25.1. INR 1.4", "25.1"),
        ("Phos 1.4 -> 2gm repleted", "1.4"),
        ("Cr 1.3 <1.6 <2.0", "1.3"),
    ],
)
def test_a_trend_gives_its_latest_result(pipeline, text, expected):
    assert details(pipeline, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Hgb dropped by 3 g/dL",
        "Hemoglobin dropped 2 points overnight.",
        "AST is 2x normal",
        "ALT 3 times the upper limit of normal",
        "Temp 38,5 this evening",
        "Ferritin 1 500",
        "lactate at 1400",
        "FBC 06:00",
        "Call for SBP >180",
        "CBC 9.1>11.2/34.0<210",
        "1. Check TSH\n2. Return in 2 weeks",
    ],
)
def test_other_numbers_are_no_result(pipeline, text):
    assert details(pipeline, text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HCV RNA 6.2 log IU/mL", "6.2 log IU/mL"),
        ("FEV1 1.21 L (44% predicted)", "1.21 L"),
        ("HGB A1C      8.4 H     %      4.0 - 6.0", "8.4 %; high; 4.0-6.0"),
        ("Gestational age is 16 weeks, 5 days.", "16.7 weeks"),
        ("HER2-, ER+", "negative"),
        ("Heart rate 58 to 62bpm", "58-62 bpm"),
        ("HR 92 (70-118)", "92"),
        ("Gleason score 4 + 3 = 7", "4+3"),
        ("Ejection fraction of 50% to 55%.", "50-55 %"),
        ("EF improved from 25% to 45%.", "45 %"),
        ("AST/ALT/ALP 22/18/90", "22"),
        ("Tmax 39.1 overnight, now 37.4", "39.1"),
        ("Sodium 129 on admission, nadir 125, 136 on day of discharge", "136"),
        ("AST 61/ALT 70", "61"),
        ("Base excess now -3", "-3"),
        ("RPR NR, rubella immune", "nr"),
        ("Bilirubin 11.9 at 48 HOL", "11.9"),
        ("EF 2019 was 30%", "30 %"),
        ("SpO2 on 4L 91%", "91 %"),
        ("bilirubin at 36 hours of life was 9.1", "9.1"),
    ],
)
def test_a_result_is_read_whole(pipeline, text, expected):
    assert details(pipeline, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lab 03/10/24\n0412 03/09/24\n0530 03/08/24\n0601\nCREATININE 1.4* 1.9* 2.6*", "1.4; abnormal"),
        ("   03/08/24  03/09/24  03/10/24\nPLT  210  198  --", "198"),
        ("   13/03/24  02/04/24\nCRP  210  18", "18"),
        ("   03/08/24  03/09/24  03/10/24\nPLT  210  198", "198"),
        ("Ref Rng   1/4/2024   6/2/2024\nTSH   0.40 - 4.50 mIU/L   7.82 (H)   2.10", "0.40-4.50 mIU/L; 2.10 mIU/L"),
        ("   9/9/24   11/4/24\nIgG (mg/dL)    3,410    372 (L)", "372 mg/dL; low"),
        ("Glucose 70 - 99 mg/dL 212 (H)", "70-99 mg/dL; 212 mg/dL; high"),
        ("      5/2     5/9\nESR     71 H    33 H    (0-20)", "33; high; 0-20"),
        ("\t3/5/24\t3/4/24\nWBC 10*3/uL\t9.9\t14.0", "9.9 10*3/uL"),
        ("Date | Ferritin | TIBC | Iron\n2/3/25 | 8 (L) | 470 | 21", "8; low"),
        ("\tALT\tAST\tINR\n3/1\t410\t388\t2.0\n3/4\t150\t92\t1.3", "150"),
        ("Sodium (135-145) 129", "135-145; 129"),
        ("BP: (101-148)/(55-86) 122/70", "122/70"),
        ("SpO2:  [91 %-99 %] 96 %", "96 %"),
        (" 03/12/24 0400 03/12/24 0800\nBP: 98/54 110/62", "110/62"),
        ("Date   Sodium   BUN\n3/1   128   55\n3/2   132   48", "132"),
        ("BP Readings from Last 3 Encounters:\n03/12/24 138/84\n01/05/24 152/90\n10/02/23 148/88", "138/84"),
    ],
)
def test_a_table_gives_its_latest_result(pipeline, text, expected):
    assert details(pipeline, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Increase lisinopril by 10 mg", ""),
        ("Prednisone 60 mg daily x5 days, then decrease by 10 mg every 3 days", "60 mg; 1 per day; 5 day"),
        ("lispro sliding scale: 151-200 2 units, 201-250 4 units, >250 6 units", ""),
        ("clonidine 0,1 mg", ""),
        ("oxycodone 30 tablets prescribed", ""),
        ("Tamoxifen 5 years, then nothing", ""),
        ("Takes omeprazole 20 mg and has heartburn twice a week", "20 mg"),
        ("Continue metformin and check sugars twice daily", ""),
        ("On ceftriaxone, tolerating PO", ""),
        ("trazodone 50 mg nightly, no longer prn", "50 mg; 1 per day"),
        ("Zofran 4 mg PO/IV q8h prn", "4 mg; 1 per 8 hours as needed"),
        ("metformin 2 g daily in divided doses", "2 g"),
        ("doxycycline 100 mg BID, increase chest physio to 3x/day", "100 mg; 2 per day"),
        ("Amlodipine 5 mg daily, increase to 10 mg if still high", "5 mg; 1 per day"),
        ("sumatriptan 50 mg, max 10 days/month", "50 mg"),
        ("betamethasone 0.05% ointment, 45 g tube", "0.05 %"),
        ("Cefepime day 4/10", ""),
        ("Naproxen 500 mg tabs, dispensed 30, sig. one p.o. b.i.d.", "500 mg; 1; oral; 2 per day"),
        ("Eliquis 5 mg once she is eating", "5 mg"),
        ("Motrin 200 mg, six tablets a day", "200 mg"),
        ("Buspirone 10 mg bid-tid", "10 mg"),
        ("Paracetamol 1g QDS PO/IV", "1 g; 4 per day"),
        ("He got a prescription for 20 Percocet.", ""),
        ("Tadalafil 10 mg as needed, max 1 dose per day", "10 mg; as needed"),
        ("Gemcitabine 1000 mg/m2 days 1 and 8 q21d", "1000 mg/m2"),
        ("Cut prednisone to 15 mg, and go to 10 mg in three weeks.", "15 mg"),
        ("Motrin given at 0400 and 1000", ""),
        ("Her last dose of Eliquis 5 mg was at 7 pm", "5 mg"),
        ("Ritalin 5 mg at 8 am and 1 pm", "5 mg; 2 per day"),
        ("Missed 2 doses of Keppra 500 mg BID", "500 mg; 2 per day"),
        ("Start topiramate 25 mg daily; after two weeks increase to 25 mg BID", "25 mg; 1 per day"),
        ("Novolog 1:12 carb ratio", ""),
        ("Morphine 5 mg q4h prn, max 4 doses", "5 mg; 1 per 4 hours as needed"),
        ("tacrolimus 6.4 on 2 mg BID", "2 mg; 2 per day"),
    ],
)
def test_other_words_are_no_part_of_an_order(pipeline, text, expected):
    assert details(pipeline, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "insulin glargine 100 unit/mL (3 mL) pen Inject 24 Units under the skin nightly.",
            "100 unit/mL; 24 units; subcutaneous; 1 per day",
        ),
        ("ceftriaxone 2 g in sodium chloride 0.9 % 100 mL IVPB Q24H", "2 g; intravenous; 1 per 24 hours"),
        (
            "1) METFORMIN 500MG TAB TAKE TWO TABLETS BY MOUTH TWICE A   ACTIVE\n       DAY WITH MEALS",
            "500 mg; 2; oral; 2 per day",
        ),
        ("Change Lasix 40 mg IV BID to 80 mg PO daily", "80 mg; oral; 1 per day"),
        ("Oxycodone 5 mg q6h scheduled and 5 mg q3h prn", "5 mg; 1 per 6 hours; 5 mg; 1 per 3 hours as needed"),
        ("Lantus 100 units/mL, 24 units am, 18 units pm", "100 units/mL; 24 units; 2 per day; 18 units"),
        ("Troponin I, High Sensitivity 14 ng/L", "14 ng/L"),
        ("HbA1c (IFCC standardised) 52 mmol/mol", "52 mmol/mol"),
        ("Lasix 40 mg, daily weights", "40 mg"),
        ("Toradol 15 mg now and q6h", "15 mg; 1 per 6 hours"),
        ("Keppra 1 g load then 500 BID", "1 g; 500; 2 per day"),
        ("gabapentin 1800 mg/day in three divided doses", "1800 mg/day; 3 per day"),
        ("Albuterol q4h and q1h prn", "1 per 4 hours; 1 per hour as needed"),
        ("Klonopin 1 mg daily plus 0.5 mg prn", "1 mg; 1 per day; 0.5 mg; as needed"),
        ("Bumex 2 mg IV x1 then 1 mg PO daily", "2 mg; intravenous; once; 1 mg; oral; 1 per day"),
        ("It followed oral extended-release nifedipine.", "oral"),
        (
            "BACLOFEN 10MG TAB TAKE ONE TABLET BY MOUTH EVERY MORNING AND TAKE TWO TABLETS AT BEDTIME",
            "10 mg; 1; oral; 2 per day; 2",
        ),
        ("Zoloft 100 mg was too much, now on 50 mg daily", "50 mg; 1 per day"),
        ("Reglan 10 mg q6h x 2 days then prn", "10 mg; 1 per 6 hours; 2 day; as needed"),
        ("Decrease Lasix 80 to 40 mg daily", "40 mg; 1 per day"),
        ("Gave 50 of Benadryl", "50"),
        ("Metformin 1000 bid", "1000; 2 per day"),
        ("Heparin 5k TID", "5000; 3 per day"),
        ("Colace 100 mg ii bid", "100 mg; 2; 2 per day"),
        ("On diltiazem gtt 15 overnight", "intravenous; 15"),
        ("Methotrexate 15 mg s/c wkly", "15 mg; subcutaneous; 1 per week"),
        ("Topamax 50 mg AM / 100 mg PM", "50 mg; 2 per day; 100 mg"),
        ("hydrocortisone 15 mg on waking and 5 mg at 3pm", "15 mg; 2 per day; 5 mg"),
        ("Metformin 850 MG Tablet 1 tablet with meals Orally Twice a day", "850 mg; 1; oral; 2 per day"),
        ("Slept well. PRNs given: hydroxyzine 25 mg", "as needed; 25 mg"),
        ("Continue IV fluids", "intravenous"),
        (
            "1)   INSULIN GLARGINE 100UNIT/ML PEN 3ML INJECT 14     ACTIVE\n       UNITS UNDER THE SKIN AT BEDTIME",
            "100 unit/mL; 14 units; subcutaneous; 1 per day",
        ),
        ("Metformin 500 mg 1-0-1", "500 mg; 2 per day"),
        ("Amlodipine 5mg tablets One To Be Taken Each Day 28 tablet", "5 mg; 1; 1 per day"),
        ("Digoxin | 125 micrograms | Oral | OD | NEW", "125 mcg; oral; 1 per day"),
        ("lisinopril 10 mg oral tablet, 20 mg= 2 tab(s), Oral, Daily", "10 mg; oral; 2; 1 per day"),
        ("metolazone 2.5 mg only if not negative 1L by noon", "2.5 mg"),
        ("PRN Meds:.melatonin, senna", "as needed"),
        ("PRN medications:\nondansetron 4 mg q6h\n\nsenna", "4 mg; 1 per 6 hours as needed"),
        ("Given Plavix 600, then went to the lab", "600"),
        ("cisplatin 75 mg/m(2) every 3 weeks", "75 mg/m2; 1 per 3 weeks"),
        ("amiodarone 30 mg kg-1", "30 mg/kg"),
        ("Respiratory depression can follow nebulised morphine.", "inhalation"),
        ("Bleeding is related to the use of low-dose acetylsalicylic acid.", "low"),
    ],
)
def test_an_order_is_read_whole(pipeline, text, expected):
    assert details(pipeline, text) == expected


def test_an_extra_dose_leaves_the_regular_one_regular(pipeline):
    drug = pipeline("Torsemide 20 mg daily, plus an extra one as needed").mentions[0]
    assert drug.attribute("frequency").normal == "1 per day"


def test_the_bottles_of_a_culture_are_no_result():
    assert details(load("clinical"), "BCx 1/4 CoNS, a contaminant") == ""


def test_a_blood_product_has_a_count_and_no_strength(pipeline):
    products = pipeline("Transfused 3 PRBC and 2 FFP in the OR.").mentions
    assert [(a.kind, a.normal) for m in products for a in m.attributes] == [("dose", "3"), ("dose", "2")]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Wheeze set off by a {cold}, gave [prednisolone]", False),
        ("Gave [prednisolone] 30 mg, also has a {cold}", False),
        ("{Cough} with [lisinopril]", False),
        ("Start [sertraline], BMP to check for {hyponatremia}", False),
        ("# {Anemia}: stable\n# Hiccups: [baclofen]", False),
        ("# {Gout}\n1. Ice\n2. [colchicine]", True),
        ("[prednisolone] 30 mg, five days, for the {wheeze}", True),
        ("[heparin], {DVT} ppx", True),
    ],
)
def test_an_indication_is_checked_against_the_words_between(marked, expected):
    text = re.sub(r"[][{}]", "", marked)
    drug, problem = (
        Mention(text.index(words), text.index(words) + len(words), words, group)
        for group, pattern in (("drug", r"\[(.*)\]"), ("disorder", r"\{(.*)\}"))
        for words in re.findall(pattern, marked)
    )
    assert is_plausible_indication(text, drug, problem) == expected


@pytest.mark.parametrize("text", ["Her mom's brother died of sepsis.", "There is epilepsy on the maternal side."])
def test_a_relatives_relative_is_not_the_patients(pipeline, text):
    relatives = {a.value for m in pipeline(text).mentions for a in m.attributes if a.kind == "relative"}
    assert relatives.isdisjoint({"brother", "mother"})


def test_a_range_before_the_results_is_none_of_them(pipeline):
    (test,) = (m for m in pipeline("Ferritin 15 - 150 ng/mL 9 Low 22").mentions if m.group == "lab")
    assert not any(a.value.startswith("15") for a in test.attributes if a.kind == "value")


@pytest.mark.parametrize("flag", [" L", " (L)", " [Low]", "*", " (!)"])
@pytest.mark.parametrize("limit", [">40", "> 40", ">40 mg/dL"])
def test_the_limit_after_a_flagged_result_is_no_later_result(pipeline, flag, limit):
    (test,) = pipeline(f"HDL 32{flag} {limit}").mentions
    assert [a.value for a in test.attributes if a.kind == "value"] == ["32"]


@pytest.mark.parametrize(("word", "strength"), [("to", "40-80 mg"), ("from", "80 mg")])
def test_a_new_range_is_no_change_from_its_low_end(pipeline, word, strength):
    assert details(pipeline, f"Increase Lasix {word} 40 to 80 mg daily") == f"{strength}; 1 per day"


def test_an_order_goes_on_past_a_route_that_looks_like_a_drug(pipeline):
    assert details(pipeline, "Repeat meds: salbutamol 100mcg inh 2 puffs prn, sertraline 50mg mane").endswith("needed")


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("Takes calcium carbonate 500 mg BID; calcium 10.9 today so will hold.", "10.9"),
        ("Vitamin D 2000 units daily, vitamin D 18 in March.", "18"),
        ("digoxin 0.125 mg daily, digoxin 2.4 on admission", "2.4"),
        ("Vancomycin 1250 mg q12h, vancomycin 24.6 this morning.", "24.6"),
        ("Tacrolimus 2 mg BID (tacrolimus 11.2)", "11.2"),
        ("On lithium 600 mg qhs, lithium 1.4", "1.4"),
    ],
)
def test_a_number_that_can_only_be_a_level_is_a_result(pipeline, text, result):
    drug, level = (m for m in pipeline(text).mentions if m.group in ("drug", "lab"))
    assert (drug.group, level.group, level.attribute("value").value) == ("drug", "lab", result)
    assert result not in [part.value for part in drug.attributes]


@pytest.mark.parametrize(
    "text",
    [
        "Meds: calcium 600, magnesium 400, iron 325, lithium 300, digoxin 0.125",
        "Continue vancomycin 14 days and tacrolimus 3.5 bid.",
        "4. Zosyn 5. Vancomycin 6. Lasix",
    ],
)
def test_a_dose_or_another_number_is_no_level(pipeline, text):
    assert {m.group for m in pipeline(text).mentions} == {"drug"}


def test_a_number_that_the_model_doubts_and_no_rule_finds_is_left_out():
    assert details(load("clinical"), "Seen by pharmacy first 7/5 given pen V for tonsillitis, then OOH swapped.") == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BP 181/99, recheck after 10 minutes 156/88", "156/88"),
        ("BP 152/90, 144/86, 138/82", "138/82"),
        ("BG 301 at HS, 188 at 0300", "188"),
        ("Troponins 14, 52 and 118.", "118"),
        ("Creatinine H 1.9 (JUN 11) H 2.4 (JUN 10) H 3.0 (JUN 09)", "1.9"),
        ("Recent Labs 05/01/24 05/02/24 NA 131* 135 K 5.4* 4.6", "135"),
        ("Hgb/Hct 7.2/22.1 -> 8.4/25.6 after 1u", "8.4"),
        ("PSA 03/2021 2.1, 03/2022 3.4, 04/2023 5.9", "5.9"),
        ("Sats 84% RA improving to 95% on 4L", "95 %"),
        ("BP 152/84 at home, 128/78 here", "128/78"),
        ("Glucose 55, gave D50, repeat 142", "142"),
        ("Hgb 13.1\n-> 9.8.", "9.8"),
        ("Labs  08/14/25  08/12/25  Sodium  139  128  Potassium  4.1  5.0", "139"),
    ],
)
def test_a_series_gives_its_latest_result_in_any_layout(pipeline, text, expected):
    assert details(pipeline, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RF<10 CCP>340", "<10"),
        ("Albumin 2.4/Mg 1.7", "2.4"),
        ("HbA1c 6.5% or higher is diagnostic", ""),
        ("No running until CRP is normal.", ""),
        ("Needs negative hCG first.", ""),
        ("BP 20 points lower on standing", ""),
        ("AST twice normal", ""),
        ("INR 2-3 goal.", ""),
    ],
)
def test_a_threshold_or_the_next_test_is_no_part_of_a_result(pipeline, text, expected):
    assert details(pipeline, text) == expected


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("EF 25% in 2019, recovered to 50-55%", []),
        ("Cr 1.8 (1.2 on 3/1, 1.5 on 3/3)", []),
        ("EF in 2019 was 25%", ["2019"]),
        ("PSA 03/2021 2.1, 03/2022 3.4, 04/2023 5.9", ["2023-04"]),
    ],
)
def test_a_result_has_no_date_of_an_earlier_one(text, dates):
    assert [part.value for part in load("clinical")(text).mentions[0].attributes if part.kind == "date"] == dates


@pytest.mark.parametrize("text", ["Lipase 3x normal at 41", "Lipase not elevated at 41"])
def test_a_flag_that_is_denied_or_multiplied_is_left_out(text):
    assert details(load("clinical"), text) == "41"


def test_what_a_dose_was_reduced_for_is_no_indication(pipeline):
    assert not pipeline("atorvastatin 40 mg nightly, reduced for myalgia").mentions[0].attribute("indication")


def test_each_step_of_a_split_dose_is_of_one_kind(pipeline):
    drug = pipeline("insulin lispro 4 units with breakfast, 6 with lunch, 8 with dinner").mentions[0]
    assert [part.value for part in drug.attributes if part.kind == "strength"] == ["4", "6", "8"]


def test_a_result_is_not_that_of_the_test_which_corrects_it(pipeline):
    assert not pipeline("Na corrected for glucose is 138").mentions[-1].attribute("value")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Prescribed Lantus 30 units but only injects 20", "20"),
        ("ALBUTEROL 90MCG INHALER INHALE 2 PUFFS BY MOUTH TWICE A DAY", "90 mcg; inhalation; 2; 2 per day"),
        ("famotidine 20 mg oral tablet, IV, Daily", "20 mg; intravenous; 1 per day"),
        ("Coumadin 2.5 mg every day but Friday", "2.5 mg; 6 per week"),
        ("Fentanyl 25 mcg/hr patch every 72 hours", "25 mcg/hr; 1 per 72 hours"),
        ("Takes melatonin, sleeps 5 hours nightly", ""),
        ("Adverse events (frequency 10%) of lacosamide", ""),
        ("OMEPRAZOLE 20MG CAP TAKE ONE CAPSULE BY MOUTH TWICE ACTIVE\n A DAY", "20 mg; 1; oral; 2 per day"),
        ("Cut Seroquel in half to 25 mg qhs", "25 mg; 1 per day"),
        ("Zoloft 50 mg daily, and p.r.n. medications.", "50 mg; 1 per day"),
        ("Humulin 100units/ml 3ml pre-filled pens", "100 units/mL"),
        ("Ozempic 1 mg/dose (4 mg/3 mL) pen Inject 1 mg every 7 days", "1 mg/dose; 1 mg; 1 per 7 days"),
        ("1.  Labetalol 100 mg b.i.d.\n2.  Zorbatrex one tablet q.a.m.", "100 mg; 2 per day"),
        ("Ramipril 1.25mg od, titrate to 10mg as tolerated", "1.25 mg; 1 per day"),
        ("Miralax 17 g in 8 oz water daily", "17 g; 1 per day"),
        ("Lipitor 20 mg costs $40 a month", "20 mg"),
        ("Lasix 40 mg IV with 1.2 L out", "40 mg; intravenous"),
        ("melatonin 3 mg, Oral, qHS  lorazepam 0.5 mg, Oral, q8hr", "3 mg; oral; 1 per day"),
        ("potassium 20 daily", "20; 1 per day"),
        ("On lithium for 10 years, lithium 0.9 last month", "10 year"),
        ("Scheduled Meds: aspirin 81 mg Oral Daily PRN Meds: ondansetron", "81 mg; oral; 1 per day"),
    ],
)
def test_an_order_is_read_as_it_is_meant(pipeline, text, expected):
    assert details(pipeline, text) == expected
