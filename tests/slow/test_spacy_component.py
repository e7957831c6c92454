"""Runs where spaCy, its small English model and medspaCy are installed."""

import pickle
import re

import pytest

from clinicas import load
from tests.support import ROOT, load_strictly

pytestmark = pytest.mark.slow
TEXT = "🤒 No fever. Allergic to penicillin. She takes metformin 500 mg for diabetes. Severe pain in the knee."


def pipeline(base=None, **config):
    import spacy

    result = base or spacy.blank("en")
    result.add_pipe("clinicas", config=config)
    return result


def content(document):
    return (
        [(m.begin, m.text, m.status, m.concepts, m.attributes, m.evidence) for m in document.mentions],
        [(p.roleset, [(role.label, role.text) for role in p.roles]) for p in document.propositions],
        sorted((r.category, r.first.text, r.second.text) for r in document.relations),
    )


def test_it_gives_what_a_call_gives(nlp):
    doc = pipeline()(TEXT)
    assert doc._.clinicas.to_xmi() == nlp(TEXT).to_xmi()
    fever = doc.spans["clinicas"][0]
    assert (fever.text, fever.label_, fever._.clinicas.status) == ("fever", "finding", "negated")
    assert doc[:1]._.clinicas is None


def test_it_takes_the_arguments_of_load():
    document = pipeline(pipeline="fast", options={"engines": {"assertion": "rules"}})(TEXT)._.clinicas
    assert document.to_json() == load("fast", engines={"assertion": "rules"})(TEXT).to_json()


def test_names_and_places_are_no_mentions():
    import spacy

    doc = pipeline(spacy.load("en_core_web_sm"))("She lives in Boston. She takes aspirin.")
    assert "Boston" in [entity.text for entity in doc.ents]
    assert [mention.text for mention in doc._.clinicas.mentions] == ["aspirin"]


def test_medspacy_keeps_its_entities_and_negation_and_gains_the_rest():
    from medspacy.context import ConTextRule
    from medspacy.ner import TargetRule

    from clinicas.stages import spacy_pipelines as spacy_bridge

    base = spacy_bridge.medspacy("pyrush", "target_matcher", "context")
    labels = {"penicillin": "MEDICATION", "Severe pain": "PROBLEM", "glimmers": "PROBLEM"}
    base.get_pipe("medspacy_target_matcher").add([TargetRule(*pair) for pair in labels.items()])
    base.get_pipe("medspacy_context").add([ConTextRule("bereft of", "NEGATED_EXISTENCE", direction="FORWARD")])
    doc = pipeline(base)(f"{TEXT} Bereft of glimmers.")
    document = doc._.clinicas
    assert [entity.text for entity in doc.ents] == list(labels)
    expected = {"fever": "negated", "penicillin": "allergy", "Severe pain": "current", "glimmers": "negated"}
    assert {mention.text: mention.status for mention in document.mentions}.items() >= expected.items()
    assert doc.ents[0]._.clinicas.concepts[0].cui == "C0030842"
    assert ("location_of", "Severe pain", "knee") in content(document)[2]
    load_strictly(document.to_xmi())


def test_results_survive_other_processes_and_saving(tmp_path, nlp):
    import spacy
    from spacy.tokens import DocBin

    ours = pipeline()
    ours.to_disk(tmp_path / "model")
    saved = DocBin(store_user_data=True, docs=[ours(TEXT)]).to_bytes()
    docs = [
        *ours.pipe([TEXT, TEXT], n_process=2, batch_size=1),
        *DocBin().from_bytes(saved).get_docs(ours.vocab),
        spacy.load(tmp_path / "model")(TEXT),
        pickle.loads(pickle.dumps(ours))(TEXT),
    ]
    assert [content(doc._.clinicas) for doc in docs] == [content(nlp(TEXT))] * 5


def test_the_manuals_example(capsys):
    (code,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^# (.*)", code)
