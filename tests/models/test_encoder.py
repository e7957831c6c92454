import json

import pytest

from clinicas import ResourceError
from clinicas.config.settings import RESOURCES
from clinicas.models.encoder import MAX_WINDOW
from clinicas.models.labels import Labels


def test_syntax_of_a_plain_sentence(nlp):
    document = nlp("The surgeon removed two small polyps from the colon.")
    tokens = document.tokens
    assert tokens.pos == "DT NN VBD CD JJ NNS IN DT NN .".split()
    assert tokens.lemmas == "the surgeon remove two small polyp from the colon .".split()
    assert tokens.heads == [1, 2, -1, 5, 5, 2, 2, 8, 6, 2]
    assert tokens.deprels == "det nsubj root num amod dobj prep det pobj punct".split()
    assert [chunk.label for chunk in document.chunks] == ["NP", "VP", "NP", "PP", "NP"]


def test_labels_have_the_names_that_ctakes_uses():
    labels = Labels.load(RESOURCES / "encoder")
    assert {"nn", "num", "rcmod", "partmod", "hyph", "pobj"} <= set(labels.deprels)
    assert not {"compound", "nummod", "relcl", "acl", "obl", "case"} & set(labels.deprels)
    assert {"B-A0", "B-AM-TMP", "B-R-A0"} <= set(labels.roles)


@pytest.mark.parametrize("text", ["Denies chest pain.", "DENIES CHEST PAIN.", "denies chest pain"])
def test_a_fragment_in_any_case(nlp, text):
    tokens = nlp(text).tokens
    assert (tokens.pos[:3], tokens.deprels[:3]) == (["VBZ", "NN", "NN"], ["root", "nn", "dobj"])


def test_a_token_outside_every_phrase_is_an_o_chunk_unless_it_is_last(nlp):
    document = nlp("She slept, and he ate.")
    assert [document.covered_text(chunk) for chunk in document.chunks if chunk.label == "O"] == [",", "and"]


def test_a_very_long_sentence_is_read_in_parts(nlp):
    tokens = nlp("cough and fever " * MAX_WINDOW).tokens
    assert tokens.heads.count(-1) == 3
    assert all(tokens.pos)


def test_a_note_does_not_depend_on_those_before_it(nlp):
    first = nlp("She takes aspirin for pain.").to_xmi()
    nlp("Quite another note, of another length. It has two sentences.")
    assert nlp("She takes aspirin for pain.").to_xmi() == first


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "labels.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(ResourceError, match="upgrade clinicas"):
        Labels.load(tmp_path)
