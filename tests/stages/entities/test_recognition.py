import pytest

from clinicas import load
from clinicas.config.settings import EMBEDDED, RESOURCES
from clinicas.stages.entities.matches import LEARNED
from clinicas.stages.entities.unknown_names import repeated_drugs
from clinicas.terminology.dictionary import Entry, Hit
from clinicas.terminology.lookup import meaning_of
from clinicas.terminology.opening import open_dictionaries
from clinicas.text_files import read_rules
from training.senses.train import read_inventory

DICTIONARIES = open_dictionaries((EMBEDDED,))


def meanings(document, text):
    return [(m.group, m.concepts) for m in document.mentions if m.text == text]


def meaning(term):
    entry = meaning_of(DICTIONARIES, term)
    return entry.group, entry.concepts


def check(pipelines, marked, term):
    """The words in braces must mean the term, or be no mention if there is none."""
    words = marked[marked.index("{") + 1 : marked.index("}")]
    for pipeline in pipelines:
        document = pipeline(marked.replace("{", "").replace("}", ""))
        found = [m for m in document.mentions if (m.begin, m.text) == (marked.index("{"), words)]
        assert [(m.group, m.concepts) for m in found] == ([meaning(term)] if term else [])


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("She has {cancer of the lung}.", "lung cancer"),
        ("He reports {swelling of his ankles}.", "ankle swelling"),
        ("Problems: {Hypertension, essential}.", "essential hypertension"),
        ("Known {oesophageal varices}.", "esophageal varices"),
        ("She felt the {pain back} in May.", None),
        ("No joint {pain, chest} tightness or rash.", None),
        ("He has {neck and back pain}.", "neck pain"),
        ("He has neck and {back pain}.", "back pain"),
        ("Denies {hip, knee or ankle pain}.", "hip pain"),
        ("Denies hip, {knee or ankle pain}.", "knee pain"),
        ("Mother had {breast and ovarian cancer}.", "breast cancer"),
        ("Screened for {hepatitis B and C}.", "hepatitis C"),
        ("He has {cough and chest pain}.", None),
        ("Denies n/v/{d}.", "diarrhea"),
        ("Denies f/{c}/n/v.", "chills"),
        ("Denies N/V/D/{C}.", "constipation"),
        ("Denies f/c/n/{v}.", "vomiting"),
        ("Will {d}/c the drain.", None),
        ("Has {atrial\r\nfibrillation}.", "atrial fibrillation"),
    ],
)
def test_wordings(nlp, fast, text, term):
    check([nlp, fast], text, term)


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Seen by {Dr.} Lee.", None),
        ("SEEN BY {DR.} LEE TODAY.", None),
        ("Eye exam shows proliferative {DR}.", "diabetic retinopathy"),
        ("{Is} she well?", None),
        ("THE WOUND {IS} HEALING WELL.", None),
        ("Encourage {IS} use every hour.", "incentive spirometry"),
        ("{ALL} QUESTIONS WERE ANSWERED.", None),
        ("Relapsed {ALL}, on chemotherapy.", "acute lymphoblastic leukemia"),
        ("She uses sleep {aids}.", None),
        ("{Pt} reports feeling well.", None),
        ("Refer to {PT} for gait training.", "physical therapy"),
        ("{PT} 14.2, INR 1.1.", "prothrombin time"),
        ("{Ms.} Lee is well.", None),
        ("Relapsing {MS}, on interferon.", "multiple sclerosis"),
        ("Echo: rheumatic valve with severe {MS}.", "mitral stenosis"),
        ("QTc is 440 {ms}.", None),
        ("Sats 97% on {RA}.", None),
        ("Allergies: {PCN} (hives), sulfa.", "penicillin"),
        ("The wound has no redness or {drainage}.", "discharge"),
        ("The catheter was left to gravity {drainage}.", None),
        ("1. {CVA}. 2. Anemia.", "cerebrovascular accident"),
        ("No {CVA} or seizure.", "cerebrovascular accident"),
        ("Seen on MM/{DD}/YYYY.", None),
        ("RR 22, SpO2 91% {RA}. Labs: Na 134.", None),
        ("History of {RA}, on methotrexate.", "rheumatoid arthritis"),
        ("The {RA} and RV are dilated on echo.", "right atrium"),
        ("History of {CVA} with residual weakness.", "cerebrovascular accident"),
        ("No flank or {CVA} tenderness.", "costovertebral angle"),
        ("Heparin was started for a {PE}.", "pulmonary embolism"),
        ("{PE}: alert, in no distress.", None),
        ("Stent to the proximal {LAD}.", "left anterior descending artery"),
        ("Neck supple, no {LAD}.", "lymphadenopathy"),
        ("She has a {cold} with cough and congestion.", "common cold"),
        ("Worse in {cold} weather.", None),
        ("Ready for {discharge} home.", None),
        ("Yellow {discharge} from the wound.", "discharge"),
        ("PMH: HTN, {PVD}, CAD. Had cataract surgery.", "peripheral vascular disease"),
        ("New floaters OD. Impression: {PVD}, no break.", "posterior vitreous detachment"),
        ("G2P1 at 39w, {UC} q3 min.", "uterine contractions"),
        ("Hx of {UC}, on infliximab.", "ulcerative colitis"),
        ("Seen at {UC} last week.", None),
        ("Tolerating feeds via {PEG}.", "gastrostomy tube"),
        ("Take {PEG} 17 g daily.", "polyethylene glycol"),
        ("ER+/PR+/HER2- {IDC} of L breast.", "invasive ductal carcinoma"),
        ("Blood gas: {pH} 7.21, pCO2 61.", "pH"),
        ("Slides stained with {H}&E show no tumor.", None),
        ("She is 5 {feet} tall.", None),
        ("No further bleeding after {HD}#2.", None),
        ("The difference was significant ({p} < 0.01).", None),
    ],
)
def test_senses(nlp, fast, text, term):
    check([nlp, fast], text, term)


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("PMH: {alcohol use d/o}, gout.", "alcohol use disorder"),
        ("Known {sz d/o} on Keppra.", "seizure disorder"),
        ("Baby received {hep B} in the nursery.", "hepatitis B vaccine"),
        ("{Hep B} #2 given today.", "hepatitis B vaccine"),
        ("{Flu} given today, left deltoid.", "influenza vaccine"),
        ("Her mother has {hep B}.", "hepatitis B"),
        ("Received {hepatitis C} treatment in 2019.", "hepatitis C"),
        ("Given {influenza} and hypoxia, will admit.", "influenza"),
        ("Likely {influenza} given the fever and myalgias.", "influenza"),
        ("2) {LANCET},SOFTCLIX USE 1 AS DIRECTED", None),
        ("3) ACCU-CHEK GUIDE ({GLUCOSE}) TEST STRIP USE 1 DAILY", None),
        ("Stage IV melanoma, s/p {SRS} to two brain mets.", "stereotactic radiosurgery"),
        ("PSH: {CABGx4} in 2008.", "coronary artery bypass graft"),
        ("Two prior {CTs} were negative.", "computed tomography"),
        ("Sedated on a {dex} gtt, RASS -1.", "dexmedetomidine"),
        ("{Dex} 4 mg q6h for vasogenic edema.", "dexamethasone"),
        ("Limited stage SCLC, had etoposide and then {PCI} 25 Gy.", "cranial irradiation"),
        ("Metastatic cancer on adjuvant chemo. CAD s/p {PCI} in 2015.", "percutaneous coronary intervention"),
        ("Gottron papules and a heliotrope rash, consistent with {DM}.", "dermatomyositis"),
        ("Rheumatology: lupus on hydroxychloroquine and methotrexate. PMH: HTN, {DM}.", "diabetes mellitus"),
        ("Skin: stage 2 {PI} to the sacrum.", "pressure injury"),
        ("Chronic systolic heart failure ({HCC})", None),
        ("Cirrhosis with hepatocellular carcinoma ({HCC}).", "hepatocellular carcinoma"),
        ("{Net} neg 1.5 L overnight.", None),
        ("52 y.o. {LH} woman with seizures.", None),
        ("Resp: {RA}, lungs clear.", None),
        ("{Faint} erythema of the shin.", None),
        ("NPO now, {anesthesia} to see.", None),
        ("COPD, FEV1 42% {pred}.", None),
        ("BP 130/80 ({BP} Location: Right arm)", None),
        ("Cellulitis, {D3} IV flucloxacillin.", None),
        ("History of {NTD} in a prior pregnancy.", "neural tube defect"),
        ("Folate 4 mg in this pregnancy, as a prior fetus had an {NTD}.", "neural tube defect"),
        ("Small renal cyst, {NTD}.", None),
        ("Seen by {vascular surgery} yesterday.", None),
    ],
)
def test_shorthand_that_its_neighbours_explain(nlp, fast, text, term):
    check([nlp, fast], text, term)


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("Gave Mg 2 g IV and K 40 mEq PO.", ["drug", "drug"]),
        ("Mg 2 mg/dL, K 4 mEq/L.", ["lab", "lab"]),
    ],
)
def test_a_symbol_with_a_dose_is_a_drug(nlp, fast, text, groups):
    for pipeline in (nlp, fast):
        assert [mention.group for mention in pipeline(text).mentions] == groups


def test_a_drugs_long_name_needs_no_support_from_the_model(nlp):
    assert meanings(nlp("palbo/fulvestrant started."), "fulvestrant") == [meaning("fulvestrant")]


def test_a_slash_list_may_hold_terms_of_two_groups(nlp):
    assert [m.group for m in nlp("GBM, RT/TMZ completed.").mentions] == ["disorder", "procedure", "drug"]


def test_every_use_of_an_unknown_drug_is_a_mention():
    words = "Start ZX - 41 daily . ZX - 41 is a trial drug , unlike ZX - 9 .".split()
    known = Hit(1, 4, Entry("drug", ()), LEARNED)
    assert list(repeated_drugs(words, [known])) == [known._replace(start=6, stop=9)]


def test_an_adjective_in_a_services_name_is_no_site(nlp):
    assert nlp("Follow up in Vascular Clinic.").mentions == []


def test_a_vital_sign_that_is_glued_to_its_value_is_found(nlp):
    assert nlp("VS: T37.8 HR88").mentions[0].concepts == meaning("body temperature")[1]


def test_a_product_of_several_vitamins_is_one_mention(nlp):
    (mention,) = nlp("Meds: Vitamin B1/B6/B12 1 tab daily").mentions
    assert set(mention.concepts) >= {meaning(f"vitamin {name}")[1][0] for name in ("B1", "B6", "B12")}


def test_the_specialty_of_a_whole_note_chooses_a_sense(nlp, fast):
    visit = "She is pleased with how things are going, and has no new questions for us at her visit today."
    check([nlp, fast], f"Cornea clear. Macula flat. IOP 14. {visit} Stable {{PVD}}.", "posterior vitreous detachment")
    check([nlp, fast], f"{visit} Stable {{PVD}}.", "peripheral vascular disease")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She developed neuroleptic malignant syndrome (NMS).", ["neuroleptic malignant syndrome", "NMS"]),
        ("Start isoniazid (INH) 300 mg daily.", ["isoniazid (INH)"]),
        ("This is a tacrolimus-induced tremor.", ["tacrolimus", "tremor"]),
        ("This is heparin-induced thrombocytopenia.", ["heparin-induced thrombocytopenia"]),
    ],
)
def test_a_definition_or_a_cause_is_a_mention_of_its_own(nlp, text, expected):
    assert [mention.text for mention in nlp(text).mentions] == expected


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("He has a pleural effusion (PE). Heparin is held for the {PE}.", "pleural effusion"),
        ("{MS} was found in 2019. Her mitral stenosis (MS) is mild.", "mitral stenosis"),
        ("She has PE (pleural effusion). Heparin is held for the {PE}.", "pleural effusion"),
        ("The computer-aided design (CAD) was good. History of {CAD}.", None),
        ("Has chronic obstructive pulmonary dz (COPD). The {COPD} is stable.", "COPD"),
        ("Has tubular adenoma (TUAD). Two {TUADs} were seen.", "tubular adenoma"),
    ],
)
def test_an_abbreviation_that_the_note_defines_wins(nlp, fast, text, term):
    check([nlp, fast], text, term)


@pytest.mark.parametrize(("text", "term"), [("pain in his chest", "chest pain"), ("pain to the knee", "knee pain")])
def test_a_finding_placed_by_a_preposition_keeps_its_span_and_gains_the_finer_code(nlp, fast, text, term):
    pain = tuple(concept for concept in meaning("pain")[1] if concept.code != "R52")
    for pipeline in (nlp, fast):
        assert meanings(pipeline(f"He reports {text}."), "pain") == [("finding", meaning(term)[1] + pain)]


@pytest.mark.parametrize(
    ("term", "broader"), [("left breast", "breast"), ("laparoscopic appendectomy", "appendectomy")]
)
def test_a_term_without_a_cui_gains_that_of_the_term_it_narrows(term, broader):
    assert set(meaning(term)[1]) >= {concept for concept in meaning(broader)[1] if concept.scheme != "ICD10CM"}
    assert set(meaning("left-right confusion")[1]).isdisjoint(meaning("confusion")[1])


def test_a_wider_long_form_does_not_lend_the_code_of_its_part(fast):
    mention = fast("Drug induced hepatitis (DIHE). The DIHE resolved.").mentions[-1]
    assert (mention.text, mention.group) == ("DIHE", "disorder")
    assert mention.concepts != meaning("hepatitis")[1]


def test_an_inflected_verb_is_linked_where_the_head_agrees(nlp):
    assert meanings(nlp("He vomited twice."), "vomited") == [meaning("vomiting")]
    assert nlp("He dressed and headed home.").mentions == []


def test_a_part_of_a_prescription_is_no_drug(nlp):
    assert [mention.text for mention in nlp("gabapentin 300 tid; levothyroxine 88mcg qam").mentions] == [
        "gabapentin",
        "levothyroxine",
    ]


def test_words_of_the_examination_are_no_mentions(nlp):
    mentions = nlp("Neck supple. She is alert and oriented. Reflexes and gait were examined.").mentions
    assert [mention.text for mention in mentions] == ["Neck"]


@pytest.mark.parametrize(
    ("text", "group"),
    [
        ("Digoxin level is 1.2.", "lab"),
        ("Digoxin 0.125 mg daily.", "drug"),
        ("Potassium 20 mEq daily.", "drug"),
        ("Potassium 4.1 mEq/L.", "lab"),
        ("Hemoglobin 12 g today.", "lab"),
    ],
)
def test_a_substance_is_measured_or_given(nlp, fast, text, group):
    assert [pipeline(text).mentions[0].group for pipeline in (nlp, fast)] == [group, group]


def test_every_sense_and_list_item_is_in_the_dictionary():
    inventory = dict(read_inventory())
    terms = {sense.wordings[0] for senses in inventory.values() for sense in senses if sense.is_concept}
    terms |= {term for _, terms in read_rules(RESOURCES / "rules/slash-lists.tsv") for term in terms.split("; ")}
    assert len(inventory) > 300
    assert [term for term in terms - {"-"} if not meaning_of(DICTIONARIES, term)] == []


@pytest.mark.parametrize(
    ("engine", "expected"),
    [
        ("ncbi-disease", ["hepatitis"]),
        ("bc5cdr", ["Halothane", "hepatitis"]),
        ("maccrobat", ["Halothane", "hepatitis"]),
    ],
)
def test_a_corpus_engine_marks_that_corpus_classes(engine, expected):
    pipeline = load(stages=["entities"], engines={"entities": engine})
    mentions = pipeline("Halothane caused hepatitis in two patients.").mentions
    assert [mention.text for mention in mentions if mention.concepts] == expected
    assert pipeline("").mentions == []
