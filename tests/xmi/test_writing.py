"""Our output follows cTAKES' conventions."""

import re

import pytest

from clinicas import Document, load
from clinicas.xmi.reading import read_xmi
from tests.support import elements, load_strictly, random_note, select

NOTE = "PLAN:\nThe nurse gave 2.5 mg of B12 today.\nShe doesn't have severe pain in the knee?\n"


@pytest.fixture(scope="module")
def xmi(nlp):
    return nlp(Document(NOTE, "ward/visit.1.txt")).to_xmi()


@pytest.fixture(scope="module")
def cas(xmi):
    return load_strictly(xmi)


def test_document_identity(cas):
    assert [d.documentID for d in select(cas, "structured.DocumentID")] == ["visit.1"]
    assert [d.documentIdPrefix for d in select(cas, "structured.DocumentIdPrefix")] == ["ward"]
    assert (cas.sofa_string, cas.sofa_mime, cas.document_language) == (NOTE, "text", "x-unspecified")


def test_a_segment_covers_the_body(cas):
    (segment,) = select(cas, "textspan.Segment")
    assert (segment.id, segment.preferredText, segment.tagText) == ("Plan", "Plan", "PLAN:\n")
    assert segment.get_covered_text() == NOTE.removeprefix("PLAN:\n")
    assert [sentence.sentenceNumber for sentence in select(cas, "textspan.Sentence")] == [0, 1]


def test_token_numbers_count_line_breaks(cas):
    tokens = sorted(select(cas, "syntax.BaseToken"), key=lambda token: token.begin)
    assert [token.tokenNumber for token in tokens] == list(range(len(tokens)))
    assert [token.get_covered_text() for token in tokens if not token.partOfSpeech] == ["\n", "\n"]


def test_words_have_their_norms(cas):
    (gave,) = [token for token in select(cas, "syntax.WordToken") if token.get_covered_text() == "gave"]
    assert (gave.normalizedForm, gave.canonicalForm) == ("give", "give")


@pytest.mark.parametrize(
    ("word", "kind", "features"),
    [
        ("pain", "WordToken", {"capitalization": "0", "numPosition": "0"}),
        ("Pain", "WordToken", {"capitalization": "1"}),
        ("B12", "WordToken", {"capitalization": "2", "numPosition": "3"}),
        ("COPD", "WordToken", {"capitalization": "3"}),
        ("325mg", "WordToken", {"numPosition": "1"}),
        ("a1c", "WordToken", {"numPosition": "2"}),
        ("555-1234", "WordToken", {}),
        ("2,000", "NumToken", {"numType": "1"}),
        ("2.5", "NumToken", {"numType": "2"}),
        ("/", "PunctuationToken", {}),
        ("%", "SymbolToken", {}),
        ("n't", "ContractionToken", {}),
    ],
)
def test_token_subtypes(word, kind, features):
    (token,) = elements(load(stages=["tokens"])(word).to_xmi(), kind)
    assert token.get("end") == str(len(word))
    assert features.items() <= dict(token.attrib).items()


def test_the_second_half_of_cannot_is_a_contraction():
    (token,) = elements(load(stages=["tokens"])("He cannot walk").to_xmi(), "ContractionToken")
    assert (token.get("begin"), token.get("end")) == ("6", "9")


def test_each_sentence_has_a_root_node_and_a_tree(cas):
    for sentence in select(cas, "textspan.Sentence"):
        nodes = [n for n in select(cas, "syntax.ConllDependencyNode") if sentence.begin <= n.begin < sentence.end]
        root, *words = sorted(nodes, key=lambda node: node.id)
        assert (root.id, root.begin, root.end) == (0, sentence.begin, sentence.end)
        assert (root.head, root.form, root.deprel) == (None, None, None)
        assert [node.id for node in words] == list(range(1, len(words) + 1))
        assert [node.deprel for node in words if node.head is root] == ["root"]
        for node in words:
            assert (node.form, node.cpostag, node.feats, node.pdeprel) == (
                node.get_covered_text(),
                node.postag,
                "_",
                "_",
            )


def test_roles_are_on_head_tokens(cas):
    (give,) = [p for p in select(cas, "textsem.Predicate") if p.get_covered_text() == "gave"]
    links = [link for link in select(cas, "textsem.SemanticRoleRelation") if link.predicate is give]
    assert give.frameSet == "give.01"
    assert give.relations.head is links[0]
    assert {link.category: link.argument.get_covered_text() for link in links} == {
        "A0": "nurse",
        "A1": "mg",
        "AM-TMP": "today",
    }
    assert all(link.argument.relation is link and link.argument.label == link.category for link in links)


def test_mentions_are_indexed_and_their_concepts_are_not(cas):
    (pain,) = select(cas, "textsem.SignSymptomMention")
    (knee,) = select(cas, "textsem.AnatomicalSiteMention")
    assert (pain.typeID, pain.polarity, pain.subject, pain.discoveryTechnique) == (3, -1, "patient", 1)
    assert (knee.typeID, knee.polarity) == (6, 1)
    assert {concept.cui for concept in pain.ontologyConceptArr.elements} == {"C0231749", "C0030193"}
    assert select(cas, "refsem.UmlsConcept") == []


@pytest.mark.parametrize(
    ("kind", "category", "second"),
    [("LocationOfTextRelation", "location_of", "knee"), ("DegreeOfTextRelation", "degree_of", "severe")],
)
def test_relations_and_their_arguments_are_indexed(cas, kind, category, second):
    (relation,) = select(cas, f"relation.{kind}")
    ends = [(end.role, end.argument.get_covered_text()) for end in (relation.arg1, relation.arg2)]
    assert (relation.category, ends) == (category, [("Argument", "pain"), ("Related_to", second)])
    assert {relation.arg1.xmiID, relation.arg2.xmiID} <= {a.xmiID for a in select(cas, "relation.RelationArgument")}


def test_numeric_defaults_are_written_out(xmi):
    (mention,) = elements(xmi, "SignSymptomMention")
    defaults = {"id": "0", "confidence": "0.0", "uncertainty": "0", "conditional": "false", "historyOf": "0"}
    assert defaults.items() <= dict(mention.attrib).items()
    assert elements(xmi, "UmlsConcept")[0].get("score") == "0.0"


def test_an_allergy_is_marked(fast):
    (drug,) = select(load_strictly(fast("Allergic to penicillin.").to_xmi()), "textsem.MedicationMention")
    assert drug.medicationAllergy.indicated is True


def test_lemmas_go_on_tokens_when_there_are_no_nodes():
    tokens = elements(load(stages=["lemmas"])("She was taking pills").to_xmi(), "WordToken")
    assert [token.get("normalizedForm") for token in tokens] == ["she", "be", "take", "pill"]


@pytest.mark.parametrize("seed", range(60))
def test_any_text_gives_valid_xmi_with_the_right_offsets(nlp, seed):
    text = random_note(seed)
    document = nlp(text)
    xmi = document.to_xmi()
    cas = load_strictly(xmi)
    assert cas.sofa_string == re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\uffff]", " ", text)
    nodes = [node for node in select(cas, "syntax.ConllDependencyNode") if node.id]
    assert [node.get_covered_text() for node in nodes] == [node.form for node in nodes] == document.tokens.words
    again = read_xmi(xmi)
    assert (again.sentences, again.chunks) == (document.sentences, document.chunks)
    assert len(again.relations) == len(document.relations)
    assert [(m.begin, m.end, m.group, m.concepts, m.polarity) for m in again.mentions] == [
        (m.begin, m.end, m.group, m.concepts, m.polarity) for m in document.mentions
    ]
    for column in ("begins", "ends", "pos", "lemmas", "heads", "deprels"):
        assert getattr(again.tokens, column) == getattr(document.tokens, column)
    assert nlp(text).to_xmi() == xmi
