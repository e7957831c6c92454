import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from clinicas import load, read
from clinicas.batch.plan import plan
from clinicas.batch.run import Job, run
from clinicas.cli import main
from clinicas.pipeline.catalog import STAGE_NAMES
from clinicas.stage import Stage
from tests.support import DATA, NOTES, die_on_fever, load_strictly, make_xmi, needs_data


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/ward").mkdir(parents=True)
    (tmp_path / "in/a.txt").write_text("No fever.")
    (tmp_path / "in/ward/b").write_text("Has a cough.")
    return tmp_path / "in"


def annotate(*arguments):
    return main(["annotate", "--workers", "1", *map(str, arguments)])


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_outputs_mirror_the_inputs(notes, tmp_path, capsys):
    (notes / "c.xmi").write_bytes(make_xmi("No rash."))
    (notes / ".hidden").write_text("skipped")
    assert annotate("in", "-o", "out") == 0
    assert set(files(tmp_path / "out")) == {"a.txt.xmi", "ward/b.xmi", "c.xmi"}
    printed = capsys.readouterr()
    assert (printed.err, printed.out.count("\n")) == ("", 1)
    assert printed.out.startswith("Wrote 3 notes (7 words, 3 mentions) to out in ")


@needs_data
def test_ctakes_example_notes_get_every_layer(tmp_path):
    assert annotate(DATA / "ctakes/data/notes", "-o", "out") == 0
    outputs = list((tmp_path / "out").rglob("*.xmi"))
    assert len(outputs) == 16
    for path in outputs:
        load_strictly(path.read_bytes())
    assert set().union(*(read(path).layers for path in outputs)) == set(STAGE_NAMES)


def test_the_bytes_do_not_depend_on_workers_folder_or_hash_seed(tmp_path):
    shutil.copytree(NOTES, "copy")
    for source, workers, seed in [(NOTES, "1", "1"), ("copy", "2", "2")]:
        command = [sys.executable, "-m", "clinicas", "annotate", source, "-o", seed, "--workers", workers]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    assert files(tmp_path / "1") == files(tmp_path / "2") != {}


@pytest.mark.parametrize(
    ("options", "layers"),
    [
        (["-p", "fast"], {"sections", "sentences", "tokens", "entities", "assertion"}),
        (["--stages", "pos,lemmas"], {"sections", "sentences", "tokens", "pos", "lemmas"}),
        (["-p", "job.xml"], {"sections", "sentences"}),
    ],
)
def test_choosing_stages(tmp_path, options, layers):
    (tmp_path / "job.xml").write_text('<job version="1"><stage name="sentences"/></job>')
    assert annotate("in", "-o", "out", *options) == 0
    assert read("out/a.txt.xmi").layers == layers


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.xmi", make_xmi("SECRET")[:-40], "not well-formed"),
        ("bad.txt", b"SECRET" + bytes(range(32)) * 9, "not text"),
        ("bad.txt", "SECRET note".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("bad.csv", b"id,text\n1,SECRET\n", "only plain text and XMI"),
        ("bad.txt", rb"{\rtf1 SECRET}", "only plain text and XMI"),
        ("bad.txt", b"SECRET " * 200, "--max-characters"),
    ],
    ids=range(6),
)
def test_a_broken_file_gets_one_line_and_the_rest_are_written(notes, tmp_path, capsys, name, content, cause):
    (notes / name).write_bytes(content)
    assert annotate("in", "-o", "out", "--max-characters", "1000") == 1
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert line.startswith(f"in/{name}: ") and cause in line and "SECRET" not in line
    assert "1 failed" in printed.out
    assert set(files(tmp_path / "out")) == {"a.txt.xmi", "ward/b.xmi"}


def test_a_failed_write_leaves_nothing_behind(tmp_path, capsys):
    (tmp_path / "out/a.txt.xmi").mkdir(parents=True)
    assert annotate("in", "-o", "out") == 1
    assert "cannot write out/a.txt.xmi" in capsys.readouterr().err
    assert set(files(tmp_path / "out")) == {"ward/b.xmi"}


def test_a_broken_link_is_reported_and_a_loop_is_not_followed(notes, capsys):
    (notes / "gone.txt").symlink_to("nowhere")
    (notes / "ward/loop").symlink_to(notes)
    assert annotate("in", "-o", "out") == 1
    assert capsys.readouterr().err == "in/gone.txt: cannot read it: No such file or directory\n"


def test_the_output_folder_is_never_read(notes):
    assert annotate("in", "-o", "in/out") == annotate("in", "-o", "in/out") == 0
    assert set(files(notes / "out")) == {"a.txt.xmi", "ward/b.xmi"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o in", "both an input and the output"),
        ("in/a.txt.xmi -o in", "would overwrite the input"),
        ("in/a.txt.xmi -o link", "would overwrite the input"),
        ("in -o out", "would both be written to"),
        ("absent -o out", "no such file or folder"),
        ("empty -o out", "no notes found"),
        ("in/ward -o in/a.txt", "-o takes a folder"),
        ("in/ward -o out --stages postags", "there is no stage 'postags'"),
        ("in/ward -o out -p slow", "nor one of the pipelines default, fast"),
        ("in/ward -o out -p in/a.txt.xmi", "No matching global declaration"),
    ],
)
def test_wrong_usage_changes_nothing(notes, tmp_path, capsys, arguments, message):
    (notes / "a.txt.xmi").write_bytes(make_xmi("No rash."))
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to(notes)
    before = files(tmp_path)
    assert annotate(*arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert files(tmp_path) == before


def outcomes(notes, stage, n_workers):
    pipeline = replace(load(stages=["sections"]), stages=(Stage("sections", (), stage),))
    job = Job(pipeline=pipeline, output=notes.parent / "out", formats=["xmi"], max_characters=100)
    return [outcome.error for outcome in run(job, plan([notes], job.output, job.formats), n_workers)]


def test_an_unexpected_error_does_not_quote_the_note(notes):
    errors = outcomes(notes, lambda document, _: int(document.text), 1)
    assert all("ValueError in test_annotate.py" in error and "fever" not in error for error in errors)


def test_a_worker_that_dies_costs_only_its_note(notes):
    assert outcomes(notes, die_on_fever, 2) == ["the worker died on it, perhaps for lack of memory", None]


def test_validate(tmp_path, capsys):
    annotate("in", "-o", "out")
    assert main(["validate", "out"]) == 0
    (tmp_path / "out/bad.xmi").write_bytes(make_xmi("text", '<textspan:Sentence @5 begin="0" end="9"/>'))
    assert main(["validate", "out"]) == 1
    printed = capsys.readouterr()
    assert printed.err.startswith("out/bad.xmi: Sentence 5: offsets 0-9")
    assert printed.out.endswith("Checked 3 files: 1 not valid.\n")


def test_help_names_every_stage(capsys):
    with pytest.raises(SystemExit):
        main(["annotate", "--help"])
    assert set(STAGE_NAMES) <= set(capsys.readouterr().out.split())


def test_json_holds_the_cue_behind_a_status(tmp_path):
    (tmp_path / "cues.tsv").write_text("uncertain\tforward\tproblem\thas a\n")
    assert annotate("in", "-o", "out", "--format", "jsonl,xmi", "--cues", "cues.tsv") == 0
    assert set(files(tmp_path / "out")) == {"a.txt.xmi", "a.txt.jsonl", "ward/b.xmi", "ward/b.jsonl"}
    content = json.loads((tmp_path / "out/ward/b.jsonl").read_text())
    (mention,) = content["mentions"]
    assert (content["format"], content["document"], content["tokens"]["pos"]) == (1, "ward/b", ["VBZ", "DT", "NN", "."])
    assert (mention["uncertainty"], mention["concepts"][0]["cui"]) == (1, "C0010200")
    assert mention["evidence"] == [{"begin": 0, "end": 5, "text": "Has a", "effect": "uncertain", "source": "cue"}]


def test_a_run_starts_no_telemetry(tmp_path):
    """ONNX Runtime's telemetry, once started, stores a device id below the home folder."""
    (tmp_path / "home").mkdir()
    command = [sys.executable, "-m", "clinicas", "annotate", "in", "-o", "out", "--workers", "2"]
    subprocess.run(command, check=True, env={"HOME": str(tmp_path / "home")})
    assert list((tmp_path / "home").iterdir()) == []
