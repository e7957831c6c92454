"""Reads what a name leaves to its note: the specimen of "glucose", or the organ of "effusion"."""

import re

_INTRODUCING = (
    r"(?: (?:analysis|studies|examination|exam|results?))?"
    r"(?:,? (?:by|on|of|from|taken|obtained|done|was|is)\b[^.;:]{1,45}?)??,?(?: ?\(?[\d/]+\)?)?,? ?"
    r"(?::|\n|(?:did )?show|reveal|demonstrat|with\b|w/|had\b|includ"
    r"|(?:is |was )?(?:notable|significant|positive|remarkable))"
)
_CELLS = r"glucose|(?:total )?protein|white blood cell count|erythrocyte count|leukocytes"
_FLUID_TESTS = rf"{_CELLS}|lymphocytes|neutrophils|monocytes|eosinophils|cultures?|albumin|lactate(?: dehydrogenase)?"
_OTHER_FLUID_TESTS = rf"{_FLUID_TESTS}|ph|amylase|hematocrit|triglycerides|cholesterol"
# A specimen may also just stand before its first test: "CSF WBC 38, glucose 71".
_FIRST_TEST = r"[ )]+(?=\d[\d+-]* |(?:[wr]bc|white |glu|prot|blood\b|ph\b|ldh|tnc|leu|nit|ket))"
_ON_OXYGEN = r" on (?:room air|RA|\d[^.;:,]{0,25}),? "
_GASES = r"ph|pco2|po2|bicarbonate"
# By specimen: its names, the tests that only it has, and its tests that are named as those of blood are.
_SPECIMENS = {
    "urine": (
        r"urinalysis|u/?a|urine|dip(?:stick)?",
        r"specific gravity|leuk\w* esterase|epithelial cells|urobilinogen|nitrites?",
        rf"{_CELLS}|blood|bilirubin|ph|(?:beta )?hcg|cytology",
    ),
    "CSF": (
        r"(?<!-)csf|lp|lumbar puncture|(?:cerebro)?spinal fluid",
        r"opening pressure",
        rf"{_FLUID_TESTS}|igg|vdrl|cryptococcal antigen",
    ),
    "pleural fluid": (r"pleural fluid|thoracentesis", "", _OTHER_FLUID_TESTS),
    "synovial fluid": (r"(?:synovial|joint) fluid|synovial|arthrocentesis", "", _OTHER_FLUID_TESTS),
    "body fluid": (
        r"(?:ascitic|peritoneal|pericardial) fluid|fluid(?=:| analysis| studies)|paracentesis|diagnostic tap|effluent",
        "",
        _OTHER_FLUID_TESTS,
    ),
    "stool": (r"stool(?: stud\w+)?", "", r"white blood cell count|leukocytes|cultures?"),
    "arterial": (r"abgs?|arterial blood gas(?:es)?", "", _GASES),
    "venous": (r"vbgs?|venous blood gas(?:es)?", "", _GASES),
    # Not a specimen, but it tells this saturation from that of oxygen in the same way.
    "iron": (r"iron", r"ferritin|tibc|iron", r"saturations?"),
}
_TESTS = {specimen: re.compile(tests) for specimen, (_, _, tests) in _SPECIMENS.items()}
_ANY_TEST = re.compile("|".join(tests for _, _, tests in _SPECIMENS.values()))
_HEADINGS = re.compile(
    r"(?i)\b(?:"
    + "|".join(
        rf"((?:{names})\b(?:{_INTRODUCING}|{_FIRST_TEST}|{_ON_OXYGEN})" + (rf"|(?:{own})\b)" if own else ")")
        for names, own, _ in _SPECIMENS.values()
    )
    + ")"
)
_BLOOD_TEST = (
    r"\b(?:cbc|[bc]mp|chem\w*|serum|labs|bloods|hgb|hb|hemoglobin|plts?|platelets?|na|sodium|potassium|bun"
    r"|creatinine)\b"
)
# A specimen's results end with the sentence, the paragraph or a test of blood.
_END_OF_RESULTS = re.compile(rf"(?i)\.\s|\n\s*\n|{_BLOOD_TEST}")
# A remark among them, such as "(serum glucose 90)", does not.
_REMARK = re.compile(r"\([^()]*\)")
_BLOOD_TEST_NEXT = re.compile(r"(?i)[^.;\n]{0,20}\b(?:hgb|hb|hemoglobin|plts?|platelets?)\b")
_GAS_NEXT = re.compile(r"(?i)[^;\n]{0,25}\b(?:p[av]?co2|p[av]?o2|hco3|lactate|base (?:excess|deficit))\b")
# These everyday words name a measurement only where its value follows: "pain 3/10", but not "pain control".
_NEED_VALUE = frozenset("alcohol diastolic ica la oxygen pain systolic weighted".split())
_VALUE_NEXT = re.compile(r"(?i)(?![/ ]*(?:\w+ )?(?:psv|edv|velocit))[^.;,\n]{0,30}\d")
_BLOOD_PRESSURE_NEXT = re.compile(r"[^.;,\n]{0,30}\d\d(?:/| over )\d\d")
# Before one of these, a test's name is part of another thing's.
_OTHER_HEAD = re.compile(r"(?i)[ -](?:loss|gain|bear(?:ing)?|intake|supplement\w*|images?|gradient|pull-?back)\b")
# By name, the words just before it in its sentence that make it another test or none.
_OTHER_SENSES = {
    name: re.compile(rf"(?i)\b(?:{words})\b(?:[^.]|\.\d){{0,{reach}}}$")
    for names, words, reach in (
        ("igg iga igm", r"antibod\w+|\w*cardiolipin|titers?|iv", 30),
        ("hc", r"bpd|biometry|fl|fetal", 90),
        ("weight weighs weighed", r"specimen|gland|lungs?|heart|liver|spleen|kidneys?|brain|placenta|uterus", 2),
        ("blood", r"cord|cultures? (?:of|for|from)", 1),
    )
    for name in names.split()
}
# LOINC's names for tests whose specimen may be another.
_TEST_NAMES = {"cryptococcus sp ag": "cryptococcal antigen"} | {
    f"absolute {cell} count": f"{cell}s" for cell in ("neutrophil", "lymphocyte", "monocyte", "eosinophil")
}
# After one of these headings, and to the end of its sentence, even the commonest tests of blood are of urine.
_URINE_CHEMISTRY = re.compile(
    r"(?i)\b(?:(?:spot|random|24.?h(?:ou)?r?) urine|urine (?:electro)?lytes)\b"
    r"(?:(?!serum|plasma|blood|[bc]mp|cbc|\.\s)[^;\n]){0,80}$"
)
_CHEMISTRY_TEST = re.compile(r"sodium|potassium|chloride|creatinine|osmolality|calcium|cortisol|urea nitrogen")
_OF_SEDIMENT = re.compile(r"(?i)[^,;a-z]{0,15}(?:per )?(?:hpf|high.power)")

_CHEST = frozenset(
    "airspace atelectasis basilar bibasilar cardiomediastinal cardiomegaly consolidation costophrenic cxr hilar "
    "hemidiaphragm infiltrate infiltrates lingula lingular lung perihilar pleural pneumothorax retrocardiac".split()
)
_OTHER_ORGANS = frozenset(
    "abdominal adrenal ankle breast corneal ear ears echo echocardiogram elbow extremities extremity hepatic hip joint "
    "joints kidney kidneys knee knees leg legs liver mastoid nasal pedal pericardial peripheral pitting renal shoulder "
    "sinus sinuses skin spleen splenic tamponade thyroid tm tms tympanic valve ventricle ventricular".split()
)
_URINARY = frozenset(
    "cystogram cystourethrogram deflux hydronephrosis hydroureter kidney kidneys pyelonephritis renal ureter ureteral "
    "ureters urinary uti utis vcug voiding".split()
)
# Beside these, reflux is of the stomach or the veins, or is one of a list of diseases.
_OTHER_REFLUX = frozenset(
    "acid arthritis asthma depression diabetes disease esophageal esophagus failure gastric heartburn hernia "
    "hypertension insufficiency medical pmh saphenous stomach stones vein veins venous".split()
)
# By concept: the finer term, the words nearby that imply it, and those that leave it in doubt.
_ORGANS = {
    name: (term, _CHEST, _OTHER_ORGANS)
    for name, term in {
        "effusion": "pleural effusion",
        "opacity": "lung opacity",
        "opacification": "lung opacity",
        "nodule": "pulmonary nodule",
        "granuloma": "lung granuloma",
        "calcified granuloma": "calcified lung granuloma",
        "scarring": "scarring of the lung",
        "vascular congestion": "pulmonary vascular congestion",
        "interstitial edema": "pulmonary edema",
    }.items()
} | {"reflux": ("vesicoureteral reflux", _URINARY, _OTHER_REFLUX)}
_WORD = re.compile(r"[a-z]+")
_CHEST_STUDY = re.compile(
    r"(?i)\b(?:cxr|(?:chest|thorax),? (?:x-?ray|xr|radiograph|film|cta?|pa|ap|portable|\w+ views?)"
    r"|(?:x-?ray|xr|radiographs?|cta?|portable|lateral|views?)(?: scan)?(?: of)?(?: the)? (?:chest|thorax))\b"
)
# An effusion that has a side is not of the heart.
_SIDED_EFFUSION = re.compile(r"(?i)\b(?:left|right|bilateral|[lr]|b/l)(?:[ -]sided)? +effusion")
_HEART = frozenset(["heart", "cardiac"])

_NORMAL_BEFORE = re.compile(r"(?i)\b(?:normal|preserved|physiologic(?:al)?|natural|usual) (?:thoracic )?$")
_NORMAL_AFTER = re.compile(r"(?i) (?:is|was|appears) (?:well[ -])?(?:normal|preserved|maintained|within normal)")


def analyte_of(concept: str) -> str:
    """Returns "neutrophils" for "neutrophils/100 leukocytes in blood", a concept's name in lower case."""
    name = re.split(r"/| \[", concept)[0]
    return _TEST_NAMES.get(name, name)


def may_have_specimen(name: str) -> bool:
    """Whether a test of this name, in lower case, is done on more than blood."""
    return bool(_ANY_TEST.fullmatch(name) or _CHEMISTRY_TEST.fullmatch(name))


def specimen_of(name: str, before: str, after: str) -> str | None:
    """Returns "urine" for a glucose that the text around it gives as a result of a urinalysis, or None."""
    if _CHEMISTRY_TEST.fullmatch(name):
        return "urine" if "urine" in before.lower() and _URINE_CHEMISTRY.search(before) else None
    if _OF_SEDIMENT.match(after):
        return "urine" if _TESTS["urine"].fullmatch(name) else None
    for heading in reversed(list(_HEADINGS.finditer(before))):
        specimen = list(_SPECIMENS)[(heading.lastindex or 1) - 1]
        results = _REMARK.sub("", before[heading.end() :])
        # Only results that stand below their heading, or are wrapped, go on in another line.
        is_block = "\n" in heading[0] or results.lstrip(" ").startswith(("\n", "\r"))
        is_broken = not is_block and re.search(r"[^,\s][ \r]*\n", results)
        if is_broken or _END_OF_RESULTS.search(results) or (name.startswith("white") and _BLOOD_TEST_NEXT.match(after)):
            return None
        if _TESTS[specimen].fullmatch(name):
            return specimen
    return None


def is_blood_ph(name: str, after: str) -> bool:
    """Whether it is a pH that stands first among the results of a blood gas."""
    return name == "ph" and bool(_GAS_NEXT.match(after))


def is_no_test(phrase: str, before: str, after: str) -> bool:
    """Whether the text around a phrase in lower case shows that it is not the measurement of that name."""
    if _OTHER_HEAD.match(after) or (phrase in _OTHER_SENSES and _OTHER_SENSES[phrase].search(before)):
        return True
    if phrase in ("pressure", "pressures", "mean pressure"):
        return not _BLOOD_PRESSURE_NEXT.match(after)
    return phrase in _NEED_VALUE and not _VALUE_NEXT.match(after)


def may_have_organ(name: str) -> bool:
    """Whether a finding of this name, in lower case, is often written without its organ."""
    return name in _ORGANS


def with_organ(name: str, passage: str, opening: str) -> str | None:
    """Returns "pleural effusion" for an effusion in a passage about the lungs and no other organ, or None.

    Args:
        name: A finding for which `may_have_organ` holds.
        passage: The text around it.
        opening: The start of its note, where a report names its study.
    """
    term, implying, doubting = _ORGANS[name]
    words = set(_WORD.findall(passage.lower()))
    is_implied = not implying.isdisjoint(words)
    if not is_implied and name == "effusion" and (_HEART.isdisjoint(words) or _SIDED_EFFUSION.search(passage)):
        is_implied = bool(_CHEST_STUDY.search(passage) or _CHEST_STUDY.search(opening))
    return term if is_implied and doubting.isdisjoint(words) else None


def is_normal_curve(phrase: str, before: str, after: str) -> bool:
    """Whether it is a kyphosis that is called normal. Every back has one, though the word alone means too much."""
    is_curve = "kyphosis" in phrase.lower()
    return is_curve and bool(_NORMAL_BEFORE.search(before) or _NORMAL_AFTER.match(after))
