import re
from itertools import pairwise

import pytest

from clinicas.document.characters import BLANKS
from clinicas.stages.text.splitter import sentence_spans
from tests.support import random_note

CASES = [
    "She is well.| No fever.|  Is she eating?| Yes, well!",
    "She is well.|He is not.",
    'He said "it hurts."| She left (see above.)| Then he slept.',
    "Seen by Dr. Lee and Mrs. Roe at St. Mary's, e.g. Monday.| Ms. Poe came too.",
    "She has MS.| She has mild MR.| Gait is slow.",
    "Take 2.5 mg p.o. t.i.d. for pain.| Take one tab b.i.d.| Return in a week.",
    "Cultures grew E. coli and C. difficile.| John Q. Public has hepatitis C.| He is well.",
    "A 6 cm. incision was made with a No. 15 blade.| It measured 3 cm.| The wound was closed.",
    "no hx of Crohn's.| foley d/c'd.| denies n/v.| cough and h/o. asthma, grew E. coli/S. aureus",
    "no fever.| eating well.| sleeping badly",
    "1. Asthma|\n2. Gout.|\n3) Anemia|\na. Iron",
    "1. Asthma.| 2. Gout.",
    "Problems: 1. Asthma.| 2. Gout.",
    "- no fever|\n- cough|\n• rash|\n[ ] pain",
    "aspirin 81 mg daily|\nmetformin 500 mg twice daily|\nlisinopril 10 mg daily",
    "Aspirin 81 mg by mouth once every morning with breakfast|\nMetformin 500 mg twice a day|\nLisinopril",
    "Fever: no|\nCough: yes|\nHepatitis A|\nRash",
    "No fever|\ncough since Monday",
    "FEVER NO|\nCOUGH YES|\n\nrash no|\nitching denied|\npain yes",
    "Fever? No|\nImpression: ? appendicitis",
    "The patient was brought in by her son after she fell in\nthe garden and could not stand.| She has no\npain.",
    "The patient was started on a loading dose of intravenous\n"
    "Dilantin and was then moved to the ward for further\nobservation.",
    "THE PATIENT DENIES ANY FEVER, CHILLS, NIGHT SWEATS, WEIGHT\nLOSS OR CHEST PAIN.| SHE FEELS WELL.",
    "She was seen in the clinic this morning by her doctor, Dr.\nLee, who had known her for some years.",
    "She was given fluids overnight and then went back to the ward.| Further\n"
    "tests were normal.| Her potassium rose and her sodium fell to a low of about\n128 by noon.| Labs: all fine",
    "Denies fever,\nchills and\ncough.",
    "The first paragraph has no stop|\n\nthe second neither",
    "1.No fracture.|2.Small effusion.|3.Gallstones.",
    "1. Asthma| 2. Type 2 diabetes| 3. Gout",
    "1-Sepsis| 2-AKI| 3-no bleeding| 4-Anemia",
    "1. CAD s/p 2-Vessel CABG| 2. Gout",
    "1. Diabetes type 2.| She is well.",
    "No fever.|NO COUGH TODAY.",
    "aspirin daily| • no rash|  - cough|  # Gout",
    "Seen by Dr. [**Last\nName 12**] and Mr. ___ today.",
    "She was sent by ambulance late last night from her nursing home near\n[**Hospital 3**] for a fall.",
    "Page one|\fPage two",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n", "\r\r\n"])
@pytest.mark.parametrize("marked", CASES)
def test_boundaries(marked, line_end):
    marked = marked.replace("\n", line_end)
    text = marked.replace("|", "")
    found = [text[begin:end] for begin, end in sentence_spans(text, 0, len(text))]
    assert found == [sentence.strip() for sentence in marked.split("|")]


@pytest.mark.parametrize("seed", range(100))
def test_sentences_are_trimmed_ordered_and_lose_nothing(seed):
    text = random_note(seed)
    spans = sentence_spans(text, 0, len(text))
    blank = re.compile(f"[{BLANKS}]")
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert not any(blank.match(text, begin) or blank.match(text, end - 1) for begin, end in spans)
    assert blank.sub("", "".join(text[begin:end] for begin, end in spans)) == blank.sub("", text)
