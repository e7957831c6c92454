"""Runs in an environment of its own, since scispaCy pins NumPy 1."""

import pytest

from clinicas import UsageError, load, read
from clinicas.cli import main
from tests.support import load_strictly, random_note

pytestmark = pytest.mark.slow


def codes(document):
    return [(m.text, m.group, m.concepts[0].cui if m.concepts else None) for m in document.mentions]


def test_its_abbreviation_detector_decides():
    mentions = codes(load("scispacy-abbreviations")("He has a pleural effusion (PE). Heparin is held for the PE."))
    assert mentions[-1] == ("PE", "disorder", "C0032227")


def test_any_text_gives_valid_xmi():
    pipeline = load("scispacy-abbreviations", stages=["entities"])
    for seed in range(60):
        load_strictly(pipeline(random_note(seed)).to_xmi())


def test_its_linker_codes_a_near_spelling_but_no_invented_drug():
    text = "She was started on velotrazepam 10 mg daily and ydrochlorothiazide 25 mg daily."
    assert codes(load()(text)) == [("velotrazepam", "drug", None), ("ydrochlorothiazide", "drug", None)]
    assert codes(load("scispacy-linker")(text)) == [
        ("velotrazepam", "drug", None),
        ("ydrochlorothiazide", "drug", "C0020261"),
    ]


def test_a_model_in_a_job_file(tmp_path, capsys):
    """scispaCy's own models are not on PyPI, so this one is trained here, with the labels of its BC5CDR model."""
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    text = "No myocardial infarction (MI) on aspirin. The MI is old."
    model = spacy.blank("en")
    model.add_pipe("ner")
    spans = [(3, 24, "DISEASE"), (33, 40, "CHEMICAL"), (46, 48, "DISEASE")]
    examples = [Example.from_dict(model.make_doc(text), {"entities": spans})]
    model.initialize(lambda: examples)
    for _ in range(40):
        model.update(examples)
    model.to_disk(tmp_path / "model")
    (tmp_path / "note.txt").write_text(text)
    flags = ["-p", "scispacy-model", "--spacy-model", str(tmp_path / "model")]
    assert main(["annotate", str(tmp_path / "note.txt"), "-o", str(tmp_path / "out"), *flags]) == 0
    document = read(tmp_path / "out/note.txt.xmi")
    infarction = ("disorder", "C0027051")
    assert codes(document) == [
        ("myocardial infarction", *infarction),
        ("aspirin", "drug", "C0004057"),
        ("MI", *infarction),
    ]
    assert document.mentions[0].negated

    def is_kept():
        capsys.readouterr()
        assert main(["annotate", str(tmp_path / "note.txt"), "-o", str(tmp_path / "out"), *flags]) == 0
        return "done by an earlier run" in capsys.readouterr().out

    assert is_kept()
    model.update(examples)
    model.to_disk(tmp_path / "model")
    assert not is_kept()


def test_a_missing_model_is_named():
    with pytest.raises(UsageError, match="en_core_sci_sm"):
        load("scispacy-model")
