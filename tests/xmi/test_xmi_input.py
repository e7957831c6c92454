"""XMI input keeps what it came with, and gains what it lacks."""

import random
import re

import pytest
from lxml import etree

from clinicas import InputError, load
from clinicas.xmi.mapping import DETAILS
from clinicas.xmi.reading import read_xmi
from tests.support import NOTES, REAL_XMI, assert_keeps, elements, load_strictly, make_xmi, needs_data, select

TEXT = "No fever. Has a 55-year-old cough."
FEVER = '<textsem:SignSymptomMention @20 begin="3" end="8" typeID="3"/>'
COUGH = '<textsem:SignSymptomMention @21 begin="28" end="33" typeID="3"/>'
GOLD_TOKENS = [
    f'<syntax:BaseToken @{10 + number} begin="{match.start()}" end="{match.end()}"/>'
    for number, match in enumerate(re.finditer(r"[\w-]+|\.", TEXT))
]


def annotate(pipeline, xmi):
    result = pipeline(read_xmi(xmi)).to_xmi()
    assert_keeps(xmi, result)
    return result


def test_gold_tokens_are_used_as_they_are(nlp):
    cas = load_strictly(annotate(nlp, make_xmi(TEXT, *GOLD_TOKENS)))
    words = ["No", "fever", ".", "Has", "a", "55-year-old", "cough", "."]
    assert [token.get_covered_text() for token in select(cas, "syntax.BaseToken")] == words
    assert all(token.partOfSpeech for token in select(cas, "syntax.BaseToken"))
    assert [node.form for node in select(cas, "syntax.ConllDependencyNode") if node.id] == words
    assert len(select(cas, "textspan.Sentence")) == 2


def test_gold_tokens_in_a_heading_lie_in_a_sentence_and_a_segment(nlp):
    tokens = [f'<syntax:WordToken @{b + 10} begin="{b}" end="{e}"/>' for b, e in [(0, 4), (4, 5), (6, 10)]]
    document = nlp(read_xmi(make_xmi("PLAN: rest", *tokens)))
    assert [(s.begin, s.end) for s in document.sentences] == [(0, 10)]
    assert [(s.begin, s.end, s.name) for s in document.sections] == [(0, 10, "Plan")]


def test_given_tags_are_kept_and_missing_ones_filled(nlp):
    tokens = [GOLD_TOKENS[0].replace("/>", ' partOfSpeech="UH"/>'), *GOLD_TOKENS[1:]]
    assert read_xmi(annotate(nlp, make_xmi(TEXT, *tokens))).tokens.pos[:3] == ["UH", "NN", "."]


def test_given_sentences_are_never_cut(nlp):
    document = nlp(read_xmi(make_xmi("Well. PLAN: rest.", '<textspan:Sentence @5 begin="0" end="17"/>')))
    assert [(s.begin, s.end) for s in document.sections] == [(0, 17)]
    assert document.tokens.heads.count(-1) == 1


def test_given_mentions_get_a_status_and_no_others_are_added(nlp):
    mentions = read_xmi(annotate(nlp, make_xmi(TEXT, FEVER))).mentions
    assert [(m.xmi_id, m.polarity, m.subject) for m in mentions] == [(20, -1, "patient")]


def test_only_unassessed_mentions_are_assessed(fast):
    xmi = make_xmi(TEXT, FEVER.replace("/>", ' polarity="1"/>'), COUGH.replace("/>", ' uncertainty="1"/>'))
    assert [(m.polarity, m.uncertainty) for m in read_xmi(annotate(fast, xmi)).mentions] == [(1, 0), (1, 1)]


def test_a_given_drug_can_be_an_allergy(fast):
    xmi = make_xmi("Allergic to latex.", '<textsem:MedicationMention @5 begin="12" end="17" typeID="1"/>')
    assert read_xmi(annotate(fast, xmi)).mentions[0].allergy


def test_relations_join_given_mentions(nlp):
    pain = '<textsem:SignSymptomMention @5 begin="0" end="4"/>'
    knee = '<textsem:AnatomicalSiteMention @6 begin="12" end="16"/>'
    (relation,) = read_xmi(annotate(nlp, make_xmi("Pain in the knee.", pain, knee))).relations
    assert (relation.first.xmi_id, relation.second.xmi_id) == (5, 6)


def test_unknown_types_features_and_other_views_survive(nlp):
    xmi = make_xmi(
        TEXT,
        '<site:Flag @30 begin="0" end="2" target="20"><notes>a &amp; b</notes><notes/></site:Flag>',
        FEVER.replace("/>", ' textRepresentation="from cTAKES 7"/>'),
        '<site:Loose xmi:id="31"/>',
        extra='<textspan:Sentence xmi:id="900" sofa="40" begin="0" end="5"/>'
        '<cas:Sofa xmi:id="40" sofaNum="2" sofaID="Gold" sofaString="other"/><cas:View sofa="40" members="900"/>',
    )
    result = annotate(nlp, xmi)
    assert [s.get("sofa") for s in elements(result, "Sentence")].count("1") == 2
    assert [view.get("members") for view in elements(result, "View") if view.get("sofa") == "40"] == ["900"]


def test_prefixes_that_clash_with_ours_keep_their_meaning(nlp):
    xmi = make_xmi(TEXT, '<site:Flag @30 begin="0" end="2"/>')
    xmi = (
        re.sub(rb'xmlns:syntax="[^"]*"', b"", xmi)
        .replace(b"xmlns:site", b"xmlns:syntax")
        .replace(b"<site:", b"<syntax:")
    )
    assert len(read_xmi(annotate(nlp, xmi)).tokens) == 12


def test_a_file_without_a_view_gets_one(fast):
    xmi = make_xmi(TEXT).replace(b'<cas:View sofa="1" members=""/>', b"")
    assert len(select(load_strictly(annotate(fast, xmi)), "textspan.Sentence")) == 2


def test_dependency_nodes_without_tokens_give_the_tokens(nlp):
    nodes = [
        '<syntax:ConllDependencyNode @5 begin="0" end="10" id="0"/>',
        '<syntax:ConllDependencyNode @6 begin="0" end="3" id="1" head="7" deprel="nsubj" postag="PRP"/>',
        '<syntax:ConllDependencyNode @7 begin="4" end="10" id="2" head="5" deprel="root" postag="VBZ"/>',
    ]
    tokens = read_xmi(annotate(nlp, make_xmi("She coughs", *nodes))).tokens
    assert (tokens.xmi_ids != [], tokens.heads, tokens.lemmas) == (True, [1, -1], ["she", "cough"])


@pytest.mark.parametrize("first", ["sections", "sentences", "tokens", "pos", "chunks", "dependencies", "entities"])
def test_two_runs_give_the_layers_of_one(nlp, first):
    text = (NOTES / "clinic_visit.txt").read_text()
    whole = read_xmi(nlp(text).to_xmi())
    result = nlp(read_xmi(load(stages=[first])(text).to_xmi())).to_xmi()
    load_strictly(result)
    resumed = read_xmi(result)
    for layer in ("sections", "sentences", "chunks", "mentions", "propositions", "relations"):
        assert getattr(resumed, layer) == getattr(whole, layer)
    assert (resumed.tokens.pos, resumed.tokens.heads) == (whole.tokens.pos, whole.tokens.heads)


def test_complete_xmi_comes_back_unchanged(nlp):
    xmi = nlp((NOTES / "clinic_visit.txt").read_text()).to_xmi()
    assert nlp(read_xmi(xmi)).to_xmi() == xmi


@needs_data
@pytest.mark.parametrize("name", [REAL_XMI.name, "test_no_preferred_text.xmi"])
def test_real_ctakes_output_gains_only_relations_and_attributes(nlp, name):
    xmi = REAL_XMI.with_name(name).read_bytes()
    result = annotate(nlp, xmi)
    added = {etree.QName(element).localname for element in etree.fromstring(result)}
    added -= {etree.QName(element).localname for element in etree.fromstring(xmi)}
    assert {"LocationOfTextRelation", "RelationArgument"} <= added
    added -= {form.normal.type.rpartition(".")[2] for form in DETAILS.values() if form.normal}
    assert {name for name in added if not name.endswith(("TextRelation", "RelationArgument", "Modifier"))} == set()


@pytest.mark.parametrize(
    ("xmi", "cause"),
    [
        (b"", "does not start with an XML element"),
        (b"SECRET note", "does not start with an XML element"),
        (make_xmi("SECRET")[:-90], "not well-formed XML at line 1"),
        (make_xmi('a" SECRET "b'), "not well-formed"),
        (make_xmi("&SECRET;"), "undeclared entity"),
        (b"<notes>SECRET</notes>", "not XMI"),
        (b'<!DOCTYPE x [<!ENTITY a "SECRET">]>' + make_xmi("&a;"), "DOCTYPE"),
        ((b'<!DOCTYPE x [<!ENTITY a "SECRET">]>' + make_xmi("&a;")).decode().encode("utf-16"), "DOCTYPE"),
        (b'<!DOCTYPE x SYSTEM "absent.dtd">' + make_xmi("SECRET"), "DOCTYPE"),
        (make_xmi("SECRET").replace(b"sofaString", b"sofaURI"), "no document text"),
        (make_xmi("SECRET", members="99"), "xmi:id 99"),
        (make_xmi("SECRET", FEVER, FEVER), "xmi:id 20 is used twice"),
        (make_xmi("SECRET", COUGH), "SignSymptomMention 21: offsets 28-33"),
        (make_xmi(TEXT, FEVER.replace('"8"', '"SECRET"')), "end is not a number"),
        (make_xmi(TEXT, FEVER.replace("/>", ' ontologyConceptArr="77"/>')), "xmi:id 77"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_xmi_is_refused_without_quoting_it(xmi, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_xmi(xmi)
    assert "secret" not in str(error.value).lower()


@pytest.mark.parametrize("seed", range(80))
def test_damaged_xmi_is_refused_or_annotated(nlp, seed):
    generator = random.Random(seed)
    stages = [generator.choice(["sentences", "tokens", "dependencies", "entities", "relations"])]
    root = etree.fromstring(load(stages=stages)("PLAN: No severe pain in the knee.\nShe took aspirin.").to_xmi())
    for _ in range(generator.randint(1, 6)):
        element = generator.choice(root[1:-2])
        name = generator.choice([name for name in element.attrib if "}" not in name] or ["begin"])
        if generator.random() < 0.3:
            element.attrib.pop(name, None)
        else:
            element.set(name, str(generator.randint(0, 45)))
    try:
        document = read_xmi(etree.tostring(root))
        # This reads every layer.
        document.to_json()
    except InputError as error:
        assert "aspirin" not in str(error)
    else:
        assert read_xmi(nlp(document).to_xmi()).text == document.text


def test_an_emoji_that_ctakes_cut_in_two_is_read(nlp):
    spans = [("Symbol", 0, 1), ("Symbol", 1, 2), ("Word", 3, 5), ("Word", 6, 11)]
    rows = [f'<syntax:{kind}Token @{5 + n} begin="{b}" end="{e}"/>' for n, (kind, b, e) in enumerate(spans)]
    document = nlp(read_xmi(make_xmi("🤒 No fever", *rows)))
    assert [(m.text, m.negated) for m in document.mentions] == [("fever", True)]
    nodes = elements(document.to_xmi(), "ConllDependencyNode")[1:]
    assert [(int(node.get("begin")), int(node.get("end"))) for node in nodes] == [span[1:] for span in spans]
    assert read_xmi(document.to_xmi()).tokens.heads == document.tokens.heads
