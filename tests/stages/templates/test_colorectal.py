import random
import tomllib

import pytest

import clinicas
from clinicas import Document
from clinicas.document.annotations import Attribute, Concept, Mention
from clinicas.stages.templates.stage import fill_template
from tests.support import ROOT, random_note

REPORTS = tomllib.loads((ROOT / "tests/stages/templates/reports.toml").read_text())["report"]
CHECKLIST = """Tumor Site:
___ Cecum
_X_ Sigmoid colon
Primary Tumor (pT):
[ ] pT2: Tumor invades muscularis propria
[x] pT3: Tumor invades through the muscularis propria"""


@pytest.fixture(scope="module")
def abstract():
    return clinicas.load(stages=["template"], template="colorectal")


@pytest.mark.parametrize(
    ("text", "examined", "positive"),
    [
        ("Twenty-four lymph nodes are identified; all are negative for tumor.", 24, 0),
        ("Lymph nodes: Number examined 18 Number involved 2", 18, 2),
        ("Lymph nodes examined | 31\nLymph nodes positive | 7", 31, 7),
        ("Lymph nodes: 12 examined, 2 positive.", 12, 2),
        ("Lymph nodes: total examined 14, total involved 3", 14, 3),
        ("Regional lymph nodes are free of tumor (n = 17).", 17, 0),
        ("Lymph nodes, 13, no evidence of malignancy.", 13, 0),
        ("2+/15 lymph nodes.", 15, 2),
        ("Sections from 20 mesenteric lymph nodes fail to reveal metastatic tumor.", 20, 0),
        ("Dissection yielded 18 nodes, with metastatic disease in 2.", 18, 2),
        ("One positive lymph node out of 14 examined.", 14, 1),
        ("A. Colon: Lymph nodes: twelve identified, all benign.\nB. Apex: One lymph node, negative.", 13, 0),
        ("Metastatic carcinoma involves 2 nodes; 6 other nodes are negative.", 8, 2),
        ("Lymph nodes negative for carcinoma (0117).", 17, 0),
        ("Lymph nodes: 2/15. One of the two positive nodes shows extranodal extension.", 15, 2),
        ("Lymph nodes: 0/15. Two nodes contain granulomas with no organisms.", 15, 0),
        ("There are 5 regional lymph node metastases among 28 nodes.", 28, 5),
        ("Nodes: 0/8. More were found; the final lymph node count is 0/16.", 16, 0),
        ("Lymph node status: Positive: 4 Total: 20", 20, 4),
        ("Regional lymph nodes: 3 positive of 22 examined", 22, 3),
        ("Metastatic carcinoma in 2 (two) of 17 (seventeen) lymph nodes.", 17, 2),
        ("Metastases in 3 lymph nodes out of 14 examined.", 14, 3),
        ("21 lymph nodes were identified, of which 2 contain metastatic carcinoma.", 21, 2),
        ("Lymph nodes (14): no tumor seen.", 14, 0),
        ("Pericolic LN: 2/14 positive", 14, 2),
        ("CARCIN0MA IN 3 OF l7 LYMPH N0DES", 17, 3),
        ("Carcinoma in 2 of 15 lymph nodes. Summary: lymph nodes 2/15.", 15, 2),
        ("A. Colon: 2 of 10 lymph nodes positive. B. Apex: 1 of 5 lymph nodes. C. Iliac: 0 of 5 lymph nodes.", 20, 3),
        ("A. Colon: 1 of 12 lymph nodes.\nB. Apex: 0 of 2 lymph nodes.\nSummary: 1 of 14 lymph nodes.", 14, 1),
        ("All 19 lymph nodes are negative. ADDENDUM: carcinoma in 1 of 19 lymph nodes.", 19, 1),
    ],
)
def test_nodes(abstract, text, examined, positive):
    case = abstract(text).case
    assert (case["nodes_examined"].value, case["nodes_positive"].value) == (str(examined), str(positive))


@pytest.mark.parametrize(
    ("text", "column", "value", "basis"),
    [
        ("A 25 cm segment of colon has a 3.8 x 2.5 cm mass, 6 cm from the margin.", "size_cm", "3.8", "stated"),
        ("The tumor is 0.1 cm from the margin. The tumor measures 40 x 30 mm.", "size_cm", "4", "stated"),
        ("Specimen size: 18 cm. Tumor size: cannot be determined.", "size_cm", None, "missing"),
        ("Tumor Size..........4 cm", "size_cm", "4", "stated"),
        (CHECKLIST, "site", "sigmoid colon", "stated"),
        (CHECKLIST, "pT", "pT3", "stated"),
        ("Clinical stage cT3 cN1. ypT2N0", "pT", "ypT2", "stated"),
        ("Clinical stage cT3 cN1. ypT2N0", "pN", "ypN0", "stated"),
        ("Recurrent adenocarcinoma, rpT3 rpN1a", "pT", "rpT3", "stated"),
        ("Residual carcinoma, yT1 N0", "pT", "ypT1", "stated"),
        ("TNM descriptors: y (post-treatment)\nPrimary tumor: pT3", "pT", "ypT3", "stated"),
        ("Primary tumor pT3, by Dr. Y. Tolan", "pT", "pT3", "unconfirmed"),
        ("ypT3. Carcinoma in 1 of 12 lymph nodes.", "pN", "ypN1a", "derived"),
        ("ypT3 ypN0", "nodes_positive", "0", "derived"),
        ("ypT3 ypN0 pM1a", "pM", "pM1a", "stated"),
        ("Carcinoma in 0 of 14 lymph nodes. Tumor deposits: present (2).", "pN", "pN1c", "derived"),
        ("Carcinoma in 0 of 14 lymph nodes. Number of tumor deposits: 3", "pN", "pN1c", "derived"),
        ("Two tumor deposits are in the pericolic fat. All lymph nodes are negative.", "pN", "pN1c", "derived"),
        ("Carcinoma in 0 of 14 lymph nodes. Tumor deposits: not identified.", "pN", "pN0", "derived"),
        ("Carcinoma in 0 of 14 lymph nodes. Number of tumor deposits: 0", "pN", "pN0", "derived"),
        ("Carcinoma in 0 of 14 lymph nodes. No tumor deposits are seen.", "pN", "pN0", "derived"),
        ("Carcinoma in 0 of 14 lymph nodes. Tumor deposits in the liver.", "pN", "pN0", "derived"),
        ("Carcinoma in 2 of 14 lymph nodes. Tumor deposits: present.", "pN", "pN1b", "derived"),
        ("pN0. Carcinoma in 0 of 14 lymph nodes. Tumor deposits: present.", "pN", None, "contradictory"),
        ("pN0. Tumor deposits (discontinuous extramural extension): Not identified", "pN", "pN0", "stated"),
        ("Adenocarcinoma of the cecum. A second lesion is a 0.4 cm adenoma. Stage pT3.", "site", "cecum", "stated"),
        ("pN1c. Carcinoma in 0 of 14 lymph nodes.", "pN", "pN1c", "stated"),
        ("pN1c. Carcinoma in 2 of 14 lymph nodes.", "pN", "pN1c", "disputed"),
        ("pN1. Carcinoma in 2 of 14 lymph nodes.", "pN", "pN1", "stated"),
        ("Tumor invades the pericolic fat. Stage pT2.", "pT", "pT2", "disputed"),
        ("Tumor invades the submucosa. Stage ypT3.", "pT", "ypT3", "disputed"),
        ("Tumor invades the fat and abuts the serosa. Stage pT3.", "pT", "pT3", "stated"),
        ("There are two colonic carcinomas. Their stages are pT2 and pT3.", "pT", "pT3", "stated"),
        ("Carcinoma with a regional lymph node metastasis.", "nodes_positive", "1", "stated"),
        ("Tumor invades through the muscularis mucosae. Stage pT1.", "pT", "pT1", "stated"),
        ("Tumor invades the visceral peritoneum. Stage pT4.", "pT", "pT4", "stated"),
        ("Tumor invades the submucosa, pT1. Addendum: pT2.", "pT", "pT2", "stated"),
        ("Tumor invades into but not through the muscularis propria.", "pT", "pT2", "derived"),
        ("Tumor invades the muscularis propria, with no involvement of the fat.", "pT", "pT2", "derived"),
        ("Tumor extends 4 mm beyond the muscularis propria.", "pT", "pT3", "derived"),
        ("Infiltratio carcinomatosa tunicae muscularis propriae et telae adiposae.", "pT", "pT3", "derived"),
        ("Negative for carcinoma. Inflammation extends into pericolic fat.", "pT", None, "missing"),
        ("Tumor invades through the muscularis propria into serosa.", "pT", None, "unclear"),
        ("After pretreatment, carcinoma invades the muscularis propria.", "pT", "ypT2", "derived"),
        ("No neoadjuvant therapy. Carcinoma invades the muscularis propria.", "pT", "pT2", "derived"),
        ("Status post FOLFOX. Carcinoma invades the muscularis propria.", "pT", "pT2", "unconfirmed"),
        ("Recurrent carcinoma invades the pericolic fat.", "pT", "rpT3", "derived"),
        ("Sarcoid reaction in 4/19 lymph nodes.", "nodes_positive", None, "unclear"),
        ("Carcinoma invades the subserosa. Clusters lie in the omentum.", "pT", "pT3", "unconfirmed"),
        ("Carcinoma of the cecum. Carcinoma of the rectum.", "site", None, "contradictory"),
        ("Stage pT2. Summary: pT3.", "pT", None, "contradictory"),
        ("Stage pT2. Addendum: pT3.", "pT", "pT3", "stated"),
        ("Carcinoma in 5 of 15 lymph nodes.", "pN", "pN2a", "derived"),
        ("pN0. Carcinoma in 4 of 15 lymph nodes.", "pN", "pN0", "disputed"),
        ("pT3 pN0 L1 V0 Pn1", "pN", "pN0", "stated"),
        ("pT3 pN0 L1 V0 Pn1", "perineural_invasion", "present", "stated"),
        ("Collected 3 pm 1/2/20", "pM", None, "missing"),
        ("Nodes examined: 12. Nodes positive: 14.", "nodes_positive", None, "contradictory"),
        ("Adenocarcinoma with mucinous features.", "histology", "adenocarcinoma", "stated"),
        ("Histologic grade: low grade", "grade", "low", "stated"),
        ("Distal margin: negative. Radial margin: positive.", "margins", "positive", "stated"),
        ("No lymphovascular or perineural invasion.", "lymphovascular_invasion", "absent", "stated"),
        ("LVI: present. LVI: not identified.", "lymphovascular_invasion", None, "contradictory"),
        ("Lymphatic invasion: absent. Venous invasion: present.", "lymphovascular_invasion", "present", "stated"),
    ],
)
def test_field(abstract, text, column, value, basis):
    finding = abstract(text).case[column]
    assert (finding.value, finding.basis) == (value, basis)
    assert bool(finding.evidence) == (basis != "missing")


def test_mentions_fill_what_no_pattern_finds(abstract):
    document = Document("LAR. Also adenoCA of 2 cm")
    size = Attribute(21, 25, "2 cm", "size", "2", "cm")
    document.mentions = [
        Mention(0, 3, "LAR", "procedure", (Concept("Low Anterior Resection"),), polarity=1),
        Mention(10, 17, "adenoCA", "disorder", (Concept("Adenocarcinoma"),), polarity=1, attributes=(size,)),
    ]
    fill_template(document, abstract.settings)
    values = [document.case[column].value for column in ("procedure", "histology", "size_cm")]
    assert values == ["low anterior resection", "adenocarcinoma", "2"]
    document.mentions[1].polarity = -1
    fill_template(document, abstract.settings)
    assert document.case["histology"].value is document.case["size_cm"].value is None


LOWER = "Mucinous adenocarcinoma of the cecum, poorly differentiated, measuring 6 cm, invades the muscularis propria."
HIGHER = "Adenocarcinoma of the sigmoid colon, well differentiated, measuring 2 cm, invades the pericolic fat."


@pytest.mark.parametrize("order", [(LOWER, HIGHER), (HIGHER, LOWER)], ids=["higher last", "higher first"])
@pytest.mark.parametrize(
    "layout",
    [
        "Tumor 1: {}\nTumor 2: {}",
        "TUMOR #1\n{}\n\nTUMOR #2\n{}\nStage: pT3(m)",
        "A. {}\nB. {}",
        "{} There is a second tumor. {}",
        "{} {}",
    ],
)
def test_two_tumours_are_not_blended(abstract, layout, order):
    case = abstract(layout.format(*order) + "\nCarcinoma in 1 of 20 lymph nodes.").case
    values = [case[column].value for column in ("site", "size_cm", "histology", "grade", "pT", "pN")]
    assert values == ["sigmoid colon", "2", "adenocarcinoma", "G1", "pT3", "pN1a"]


def test_nodes_outweigh_depth_where_each_tumour_has_its_own(abstract):
    case = abstract(f"A. {LOWER} pT2 pN1a.\nB. {HIGHER} pT3 pN0.").case
    assert [case[column].value for column in ("site", "pT", "pN")] == ["cecum", "pT2", "pN1a"]


def test_a_tumour_borrows_nothing_from_another(abstract):
    case = abstract(f"Tumor 1: {LOWER}\nTumor 2: Adenocarcinoma of the rectum, pT3.").case
    assert [case[column].value for column in ("site", "size_cm", "grade", "pT")] == ["rectum", None, None, "pT3"]


@pytest.mark.parametrize("seed", range(10))
def test_specimens_add_up(abstract, seed):
    generator = random.Random(seed)
    counts = [
        (generator.randint(0, whole), whole) for whole in generator.choices(range(1, 20), k=generator.randint(2, 5))
    ]
    lines = (
        f"{letter}. Excision: carcinoma in {p} of {w} lymph nodes."
        for letter, (p, w) in zip("ABCDE", counts, strict=False)
    )
    case = abstract("\n".join(lines)).case
    assert [int(case[column].value) for column in ("nodes_positive", "nodes_examined")] == list(
        map(sum, zip(*counts, strict=True))
    )


@pytest.mark.parametrize("seed", range(8))
def test_evidence_offsets_survive_noise(abstract, seed):
    path = sorted((ROOT / "examples/reports").glob("*.txt"))[seed % 4]
    report, noise = path.read_text().replace("\n", "\r\n"), random_note(seed) + " end.\n\n"
    alone, shifted = (abstract(text).case["nodes_examined"].evidence for text in (report, noise + report))
    assert alone and [(e.begin + len(noise), e.text) for e in alone] == [(e.begin, e.text) for e in shifted]


@pytest.mark.parametrize("report", REPORTS, ids=[report["name"] for report in REPORTS])
def test_whole_reports(abstract, report):
    case = abstract(report["text"]).case
    expected = dict(pair.split("=") for pair in report["values"].split("; "))
    assert {column: case[column].value or "-" for column in expected} == expected


@pytest.mark.parametrize(
    "text",
    [
        "Grade 2 adenocarcinoma with no lymph node metastasis.",
        "No lymph nodes are identified in 2 doughnuts.",
        "Fewer than 12 lymph nodes were found.",
    ],
)
def test_another_number_is_no_count_of_nodes(abstract, text):
    assert abstract(f"Adenocarcinoma. {text}").case["nodes_examined"].value is None


@pytest.mark.parametrize(
    "text",
    [
        "Metastatic adenocarcinoma is present in regional lymph nodes. Apical node: 0/1.",
        "Fifteen nodes have no metastatic carcinoma and two have micrometastases.",
        "Fourteen benign lymph nodes; a further node contains metastatic adenocarcinoma.",
        "Lymph nodes: 18 examined, all negative except the apical node, which is involved.",
        "No metastasis in 16 pericolic lymph nodes. Apical lymph node: metastatic carcinoma.",
        "Nine lymph nodes show no tumor. Four lymph nodes are replaced by tumor.",
    ],
)
def test_clear_nodes_do_not_outweigh_a_stated_metastasis(abstract, text):
    case = abstract(f"Adenocarcinoma. {text}").case
    assert case["nodes_positive"].basis == "unclear"
    assert case["pN"].value is case["nodes_examined"].value is None


@pytest.mark.parametrize(
    "text",
    [
        "Thirteen lymph nodes, negative for metastatic carcinoma. Liver biopsy: metastatic adenocarcinoma.",
        "Lymph nodes with metastases: 0. Nodes examined: 13.",
        "Thirteen lymph nodes are negative. One node contains isolated tumor cells.",
    ],
)
def test_tumour_that_is_no_nodal_metastasis_leaves_the_nodes_clear(abstract, text):
    assert abstract(f"Adenocarcinoma. {text}").case["pN"].value == "pN0"


@pytest.mark.parametrize(
    ("text", "positive"),
    [
        ("15 of 15 lymph nodes are negative.", "0"),
        ("No metastasis in 15 of 15 lymph nodes.", "0"),
        ("Lymph nodes negative (12/12).", "0"),
        ("Lymph nodes: 14 of 14 without metastasis.", "0"),
        ("Eighteen out of eighteen lymph nodes, negative for carcinoma.", "0"),
        ("2 of 17 lymph nodes show isolated tumor cells.", "0"),
        ("4 of 20 lymph nodes show acellular mucin only.", "0"),
        ("3 of 17 nodes contain metastases. 2 of 17 nodes show granulomas.", "3"),
        ("12 of 14 lymph nodes are uninvolved.", None),
        ("Of 22 lymph nodes, 19 are free of tumor.", None),
    ],
)
def test_clear_nodes_are_not_counted_as_positive(abstract, text, positive):
    assert abstract(f"Adenocarcinoma. {text}").case["nodes_positive"].value == positive


@pytest.mark.parametrize(
    ("text", "column", "value"),
    [
        ("Margins are negative except for the radial margin, which is involved.", "margins", "positive"),
        ("Perineural invasion is present but lymphovascular invasion is not.", "lymphovascular_invasion", "absent"),
        ("No lymphatic, venous or perineural invasion is seen.", "lymphovascular_invasion", "absent"),
        ("No budding, venous invasion, or perineural invasion identified.", "perineural_invasion", "absent"),
        ("Lymphovascular invasion (LVI): Not definitely identified.", "lymphovascular_invasion", "absent"),
        ("Perforation: no Lymphovascular invasion: present", "lymphovascular_invasion", "present"),
        ("No budding, lymphovascular invasion present.", "lymphovascular_invasion", "present"),
        ("Margins: proximal negative, distal negative, radial positive.", "margins", "positive"),
        ("Distal margin negative; carcinoma is seen at the inked radial margin.", "margins", "positive"),
        ("None of the margins are involved.", "margins", None),
        ("Neither lymphatic nor perineural invasion is seen.", "perineural_invasion", "absent"),
        ("No budding but perineural invasion is present.", "perineural_invasion", "present"),
    ],
)
def test_a_denial_reaches_as_far_as_its_words(abstract, text, column, value):
    assert abstract(f"Adenocarcinoma. {text}").case[column].value == value


@pytest.mark.parametrize(
    ("text", "depth"),
    [
        ("The adenocarcinoma grows through the muscularis propria.", "pericolorectal tissue"),
        ("The adenocarcinoma breaches the serosa.", "visceral peritoneum"),
        ("No residual carcinoma. Acellular mucin pools extend into the perirectal fat.", None),
    ],
)
def test_the_depth_is_that_of_the_tumour(abstract, text, depth):
    assert abstract(text).case["extension"].value == depth
