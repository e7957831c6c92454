from dataclasses import replace

import cassis
import pytest

import clinicas
from clinicas import UsageError
from clinicas.cli import main
from clinicas.models.lattice import Candidate
from clinicas.stages.frames.inventory import Inventory
from tests.learning.samples import columns, found
from tests.support import load_strictly

NOTE = "She gave the book to him."


@pytest.fixture(scope="module", params=["shipped", "trained"])
def parser(request, tmp_path_factory):
    if request.param == "shipped":
        return clinicas.frame_parser()
    (data := tmp_path_factory.mktemp("frames") / "a.conll").write_text(columns("Giving", "Donor", "Theme"))
    clinicas.train(data, data.with_name("model"))
    return clinicas.frame_parser(data.with_name("model"))


def test_the_shipped_parser():
    document = clinicas.load(stages=["frames"])(NOTE)
    assert ("Giving", "gave", {"Donor": "She", "Theme": "the book", "Recipient": "to him"}) in found(document)
    assert all(element.is_core for frame in document.frames if frame.name == "Giving" for element in frame.elements)


def test_each_step_can_be_replaced(parser):
    document = clinicas.load(stages=parser.layers)(NOTE)
    parser = replace(
        parser,
        find_targets=lambda _: [range(1, 2)],
        choose_frames=lambda *_: ["Giving"],
        detect_boundaries=lambda *_: [[(range(1), 1.0)]],
    )
    assert [(element.name, element.text) for element in parser(document)[0].elements] == [("Donor", "She")]
    parser = replace(parser, classify_roles=lambda *_: [[Candidate(2, 4, "Theme", 0.9), Candidate(3, 6, "Donor", 0.6)]])
    assert [(element.name, element.text) for element in parser(document)[0].elements] == [("Theme", "the book")]


def test_a_note_must_have_the_parsers_layers(parser):
    with pytest.raises(UsageError, match="lacks pos, lemmas"):
        parser(clinicas.load(stages=["tokens"])(NOTE))


def test_relations():
    relations = [
        ["Inheritance", "A", "B"],
        ["Inheritance", "B", "C"],
        ["Inheritance", "C", "A"],
        ["Subframe", "A", "D"],
    ]
    inventory = Inventory(elements={name: [] for name in "ABCD"}, units={}, relations=relations)
    assert (inventory.parents("C"), inventory.children("A", "subframe")) == (["B"], ["D"])
    assert inventory.family("B") == set("ABC")
    with pytest.raises(UsageError, match="no frame 'E'"):
        inventory.parents("E")
    with pytest.raises(UsageError, match="there are inheritance, subframe"):
        inventory.parents("A", "Using")


def test_xmi_has_frames_only_with_extensions(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(f"🙂 {NOTE}", encoding="utf-8")
    arguments = ["annotate", "a.txt", "--stages", "frames", "--workers", "1", "-o"]
    assert main([*arguments, "plain"]) == 0
    assert "only with --extensions" in capsys.readouterr().err
    load_strictly((tmp_path / "plain/a.txt.xmi").read_bytes())
    assert main([*arguments, "out", "--extensions"]) == 0
    frames = clinicas.load(stages=["frames"])(f"🙂 {NOTE}").frames
    assert clinicas.read("out/a.txt.xmi").frames == frames != []
    cas = cassis.load_cas_from_xmi(tmp_path / "out/a.txt.xmi", cassis.load_typesystem(tmp_path / "out/TypeSystem.xml"))
    assert [frame.get_covered_text() for frame in cas.select("org.clinicas.type.Frame")] == [f.text for f in frames]
    assert main(["validate", "out", "--typesystem", "out/TypeSystem.xml"]) == 0
