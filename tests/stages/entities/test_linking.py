import pytest

from clinicas import load
from clinicas.config.settings import EMBEDDED, Settings
from clinicas.stages.clinical.lexicon import Lexicon
from clinicas.stages.entities.context import Context, Note
from clinicas.stages.entities.linking import Linker, Query
from clinicas.stages.entities.matches import method_of
from clinicas.terminology.dictionary import Entry
from clinicas.terminology.lookup import meaning_in_group, meaning_of
from clinicas.terminology.opening import open_dictionaries

DICTIONARIES = open_dictionaries((EMBEDDED,))


@pytest.fixture(scope="module")
def linker():
    return Linker(DICTIONARIES, Lexicon(Settings().clinical))


@pytest.mark.parametrize(
    ("phrase", "group", "term", "method"),
    [
        ("nausua", "finding", "nausea", "spelling"),
        ("lisinoprl", "drug", "lisinopril", "spelling"),
        ("pnuemothorax", "disorder", "pneumothorax", "spelling"),
        ("esoph perforation", "disorder", "esophageal perforation", "abbreviation"),
        ("diverticulit", "disorder", "diverticulitis", "abbreviation"),
        ("smouldering diverticulitis", "disorder", "diverticulitis", "broader"),
        ("acute on chronic pancreatitis", "disorder", "acute pancreatitis", "broader"),
        ("painful testicle", "finding", "testicle pain", "abbreviation"),
        ("T score", "lab", "T-score", "term"),
        ("pituitary CT", "procedure", "CT scan", "broader"),
        ("calf bx", "procedure", "biopsy", "broader"),
        ("MRIs", "procedure", "MRI", "term"),
        ("VBG pH", "lab", "venous pH", "abbreviation"),
        ("UA prot", "lab", "urine protein", "abbreviation"),
        ("centromere abs", "lab", "anticentromere antibody", "abbreviation"),
        ("drain cx", "lab", "culture", "broader"),
        ("nocturia x3", "finding", "nocturia", "term"),
        ("standing heart rate", "lab", "heart rate", "term"),
        ("preop hemoglobin", "lab", "hemoglobin", "abbreviation"),
        ("injury to the mesoappendix", "disorder", "injury", "broader"),
        ("subclavian steal", "disorder", "subclavian steal syndrome", "abbreviation"),
        ("gastrotomy", "procedure", "surgery", "broader"),
        ("pH, UA", "lab", "urine pH", "abbreviation"),
        ("bronchiectasis exacerbation", "disorder", "bronchiectasis", "broader"),
        ("CT neck w/ recons", "procedure", "CT neck", "broader"),
        ("numb toes", "finding", "numbness", "broader"),
        ("metastatic deposits", "finding", "metastatic disease", "broader"),
        ("malignant masses", "finding", "cancer", "broader"),
        ("recurrence of the cancer", "disorder", "cancer", "broader"),
        ("lost about 20 pounds", "finding", "weight loss", "abbreviation"),
        ("trouble with his sleep", "finding", "trouble sleeping", "abbreviation"),
        ("cerebellar injury", "disorder", "injury", "broader"),
        ("ESBL UTI", "disorder", "UTI", "broader"),
        ("eating d/o", "disorder", "eating disorder", "term"),
        ("gastrojejunoileectomy", "procedure", "excision", "broader"),
    ],
)
def test_what_lookup_misses_is_linked(linker, phrase, group, term, method):
    entry, flags = linker.link(Query(phrase, group))
    assert set(entry.concepts) >= set(meaning_in_group(DICTIONARIES, term, group).concepts[:1])
    assert method_of(flags) == method


@pytest.mark.parametrize(
    ("phrase", "group"),
    [
        ("hyptension", "disorder"),
        ("hypekalemia", "disorder"),
        ("hydrazyzine", "drug"),
        ("prednislone", "drug"),
        ("velotrazepam", "drug"),
        ("pseudo appendicitis", "disorder"),
        ("non healing infection", "disorder"),
        ("tear glucose", "lab"),
        ("gastric retention", "finding"),
        ("muscle contractions", "finding"),
        ("reflexes were mute", "finding"),
        ("non-malignant lesion", "finding"),
        ("palate elevates", "finding"),
        ("fractured sleep", "finding"),
        ("R-wave progression", "finding"),
        ("peritoneal friction rub", "finding"),
        ("kicked", "finding"),
        ("lordosis", "disorder"),
        ("lumbar lordosis", "finding"),
        ("absent gallbladder", "finding"),
        ("Paget's disease", "disorder"),
    ],
)
def test_a_close_call_or_a_reversing_word_gives_no_code(linker, phrase, group):
    assert linker.link(Query(phrase, group))[0] is None


def test_an_everyday_word_does_not_get_the_one_sense_that_the_corpus_showed(linker):
    assert linker.link(Query("scope", "procedure", None, "laryngoscopy", 1))[0] is None
    assert linker.link(Query("laryngo", "procedure", None, "laryngoscopy", 1))[0].group == "procedure"


def test_a_product_has_the_codes_of_all_its_parts(linker):
    entry, flags = linker.link(Query("amlodipine/metformin", "drug"))
    parts = (meaning_in_group(DICTIONARIES, name, "drug").concepts for name in ("amlodipine", "metformin"))
    assert (set(entry.concepts), method_of(flags)) == (set().union(*parts), "parts")


def name_of(linker, note, phrase, group, name=None):
    """Links a phrase where it first stands in a note. `name` is the one sense that the corpus gave it."""
    begin = note.index(phrase)
    context = Context(Note(note), begin, begin + len(phrase))
    entry, _ = linker.link(Query(phrase, group, meaning_of(DICTIONARIES, phrase), name, 1, [], context))
    return entry.concepts[0].name if entry and entry.concepts else None


def term_name(term, group):
    return meaning_in_group(DICTIONARIES, term, group).concepts[0].name


@pytest.mark.parametrize(
    ("note", "phrase", "term"),
    [
        ("UA: protein 30, glucose 250.", "glucose", "urine glucose"),
        ("Spot urine sodium 12, creatinine 80.", "creatinine", "urine creatinine"),
        ("Spot urine was sent, and BMP showed creatinine 2.", "creatinine", "creatinine"),
        ("UA: protein 30, creatinine 1.2.", "creatinine", "creatinine"),
        ("Urinalysis showed 3+ blood and 10 WBCs.", "WBCs", "urine WBC"),
        ("LP revealed protein 88 and glucose 31.", "protein", "CSF protein"),
        ("Urinalysis showed nitrites. Her glucose was 250.", "glucose", "glucose"),
        ("UA with nitrites, BMP with glucose 250.", "glucose", "glucose"),
        ("Opening pressure 14, protein 88, glucose 78.", "glucose", "CSF glucose"),
        ("CSF examination on 3/4 showed glucose 31.", "glucose", "CSF glucose"),
        ("Ferritin was 15, with a saturation of 9%.", "saturation", "transferrin saturation"),
        ("Iron 13, saturations 4%.", "saturations", "transferrin saturation"),
        ("Check UA, glucose and CBC.", "glucose", "glucose"),
        ("CSF WBC 12, RBC 300, glu 40.", "glu", "CSF glucose"),
        ("Spinal fluid taken on Monday showed 5 lymphs.", "lymphs", "CSF lymphocytes"),
        ("LP: clear; protein 45; VDRL negative.", "VDRL", "CSF VDRL"),
        ("URINALYSIS:\nColor yellow\nGlucose 100", "Glucose", "urine glucose"),
        ("URINE Blood-NEG Nitrite-NEG Glucose-300", "Glucose", "urine glucose"),
        ("UA: clean\nGlucose 130", "Glucose", "glucose"),
        ("UA with nitrites, WBC 14, Hgb 9.", "WBC", "WBC"),
        ("There were 20-50 RBC per hpf.", "RBC", "urine RBC"),
        ("Pleural fluid: protein 4.1, LDH 800.", "LDH", "pleural fluid LDH"),
        ("Paracentesis showed albumin 0.9.", "albumin", "body fluid albumin"),
        ("ABG: pH 7.21, pCO2 61.", "pH", "arterial pH"),
        ("CSF: glucose 70 (serum glucose 110), protein 40.", "protein", "CSF protein"),
        ("UA was clean with a pH of 6.", "pH", "urine pH"),
        ("ABG on room air, pH 7.4.", "pH", "arterial pH"),
        ("LP: cryptococcal Ag negative.", "cryptococcal Ag", "CSF cryptococcal antigen"),
        ("VBG with pH 7.2 and pCO2 19.", "pCO2", "venous pCO2"),
        ("He gets G-CSF with WBC 0.4.", "WBC", "WBC"),
    ],
)
def test_a_result_has_the_specimen_that_its_sentence_gives(linker, note, phrase, term):
    assert name_of(linker, note, phrase, "lab") == term_name(term, "lab")


def test_a_prefix_just_before_the_span_is_not_lost(linker):
    assert name_of(linker, "A non-malignant tumor.", "malignant tumor", "disorder") is None
    assert name_of(linker, "Has non-Hodgkin lymphoma.", "Hodgkin lymphoma", "disorder") == term_name("NHL", "disorder")


def test_a_test_of_another_specimen_never_keeps_the_code_of_blood(linker):
    assert name_of(linker, "Pleural fluid: triglycerides 400.", "triglycerides", "lab") is None


@pytest.mark.parametrize(
    ("note", "phrase", "term"),
    [
        ("Small effusion at the left costophrenic angle.", "effusion", "pleural effusion"),
        ("The knee has an effusion.", "effusion", "effusion"),
        ("CHEST X-RAY\nFINDINGS: Bilateral effusion.", "effusion", "pleural effusion"),
        ("CT of the chest: the heart is normal. There is a left effusion.", "effusion", "pleural effusion"),
        ("CT CHEST\nHEART: Normal size. Small effusion.", "effusion", "effusion"),
        ("Chest clear. Bilateral effusion behind the drums.", "effusion", "effusion"),
        ("Atelectasis; the echo shows an effusion.", "effusion", "effusion"),
        ("VCUG shows grade 2 reflux into the left ureter.", "reflux", "vesicoureteral reflux"),
    ],
)
def test_a_finding_has_the_only_organ_that_its_passage_is_about(linker, note, phrase, term):
    assert name_of(linker, note, phrase, "finding") == term_name(term, "finding")


def test_an_unknown_acronym_means_the_term_that_the_note_spells_out(linker):
    assert name_of(linker, "Has toxic multinodular goiter. Her TMG is better.", "TMG", "disorder") == term_name(
        "toxic multinodular goiter", "disorder"
    )
    assert name_of(linker, "Toxic. Multinodular goiter. Her TMG is better.", "TMG", "disorder") is None


def test_an_everyday_word_is_a_measurement_only_with_a_value(linker):
    assert name_of(linker, "Good pain control.", "pain", "lab") is None
    assert name_of(linker, "Rates pain 3/10.", "pain", "lab")


@pytest.mark.parametrize(
    ("note", "phrase"),
    [
        ("Wants help with weight loss.", "weight"),
        ("The thyroid gland weighs 20 g.", "weighs"),
        ("BPD 8.1 cm, HC 29 cm.", "HC"),
        ("Anticardiolipin IgM and IgG are high.", "IgG"),
        ("The wedge pressure was 12.", "pressure"),
        ("Right ICA PSV 90 cm/s.", "ICA"),
    ],
)
def test_the_name_of_a_test_has_no_code_where_it_means_something_else(linker, note, phrase):
    begin = note.index(phrase)
    known = meaning_in_group(DICTIONARIES, "glucose", "lab")
    entry, _ = linker.link(Query(phrase, "lab", known, None, 0, [], Context(Note(note), begin, begin + len(phrase))))
    assert entry == Entry("lab", ())


def test_the_note_chooses_between_equally_close_terms(linker):
    assert name_of(linker, "Has dyspagia.", "dyspagia", "finding") is None
    assert name_of(linker, "Dysphagia since May. Has dyspagia.", "dyspagia", "finding") == term_name(
        "dysphagia", "finding"
    )


@pytest.mark.parametrize(
    ("note", "phrase", "group"),
    [
        ("Hydralazine held. Took hydrazyzine.", "hydrazyzine", "drug"),
        ("Hypokalemia, then hypekalemia.", "hypekalemia", "disorder"),
    ],
)
def test_the_note_does_not_choose_a_look_alike_drug_or_a_prefix(linker, note, phrase, group):
    assert name_of(linker, note, phrase, group) is None


def test_a_narrow_sense_of_an_everyday_word_needs_its_other_words_nearby(linker):
    sense = "lithium level"
    assert name_of(linker, "On theophylline, level 12.", "level", "lab", sense) is None
    assert name_of(linker, "On lithium, level 0.8.", "level", "lab", sense) == term_name(sense, "lab")


@pytest.mark.parametrize("phrase", ["cortical crack", "cracked", "subchondral collapse", "pressure"])
def test_an_everyday_word_does_not_bring_its_other_sense(linker, phrase):
    assert linker.link(Query(phrase, "finding"))[0] is None


def test_a_test_that_is_a_procedure_too_has_its_loinc_code_as_a_lab(linker):
    procedure = meaning_in_group(DICTIONARIES, "pulse oximetry", "procedure")
    entry, _ = linker.link(Query("pulse oximetry", "lab", procedure))
    assert (procedure.group, entry.group) == ("procedure", "lab")
    assert "LNC" in {concept.scheme for concept in entry.concepts}


def test_a_drug_that_is_named_by_a_verb_is_a_mention():
    document = load(stages=["entities"])("The patient was fully heparinized and cannulated.")
    assert [m.text for m in document.mentions if m.group == "drug" and m.is_a("heparin")] == ["heparinized"]


def test_a_kind_of_finding_at_a_part_of_a_site_is_that_finding_of_the_site():
    document = load(stages=["entities"])("There is a nondisplaced fracture of the distal fibula.")
    assert [m.is_a("fibula fracture") for m in document.mentions if m.group == "disorder"] == [True]


@pytest.mark.parametrize(
    ("note", "phrase", "term"),
    [
        ("Heart regular. Lungs clear, without rubs. No murmur.", "rubs", "pleural rub"),
        ("Lungs clear. S1 and S2 with a soft rub.", "rub", "pericardial friction rub"),
        ("There is a friction rub at the right base.", "friction rub", "pleural rub"),
        ("Some wax in the left ear.", "wax", "cerumen"),
        ("The molar has a cavity.", "cavity", "dental caries"),
        ("The knee has crepitation.", "crepitation", "crepitus"),
        ("A thick-walled cavity in the upper lobe.", "cavity", None),
        ("The disc space has collapsed.", "collapsed", None),
        ("Her voice is hoarse.", "voice", None),
        ("The thoracic kyphosis is preserved.", "thoracic kyphosis", None),
        ("She has a severe kyphosis.", "kyphosis", "kyphosis"),
    ],
)
def test_a_word_that_says_too_little_means_what_its_neighbours_show(linker, note, phrase, term):
    assert name_of(linker, note, phrase, "finding") == (term and term_name(term, "finding"))


@pytest.mark.parametrize(
    ("note", "phrase", "sense"),
    [
        ("A V-shaped mark.", "V", "emesis"),
        ("Prolapse of the iris.", "iris", "immune reconstitution inflammatory syndrome"),
    ],
)
def test_a_lone_letter_or_a_plain_term_is_no_shorthand(linker, note, phrase, sense):
    begin = note.index(phrase)
    assert (
        linker.link(Query(phrase, "finding", None, sense, 1, [], Context(Note(note), begin, begin + len(phrase))))[0]
        is None
    )


def test_a_part_of_another_name_gets_no_lab_code(linker):
    assert name_of(linker, "Admitted for pain control.", "pain", "lab") is None
    assert (
        linker.link(Query("pain", "procedure", None, None, 0, [], Context(Note("For pain control."), 4, 8)))[0] is None
    )
    inner = [meaning_in_group(DICTIONARIES, "blood pressure", "lab")]
    context = Context(Note("The venous pressure is normal."), 4, 19)
    assert linker.link(Query("venous pressure", "lab", None, None, 0, inner, context))[0] == Entry("lab", ())


@pytest.mark.parametrize(
    "note",
    [
        "There is an osteolytic lesion of the femur.",
        "The biopsy showed a benign esophageal tumor.",
        "He has Paget's disease.",
        "Met all milestones.",
    ],
)
def test_words_that_do_not_say_cancer_are_not_coded_as_one(note):
    for mention in load(stages=["entities"])(note).mentions:
        assert not mention.is_a("cancer")
        assert not any("metasta" in (concept.name or "").lower() for concept in mention.concepts)
