import json
import os
import shutil
import subprocess
import sys

import pytest

from clinicas import read
from clinicas.cli import main
from clinicas.pipeline.catalog import STAGE_NAMES
from tests.support import DATA, DEFAULT_LAYERS, NOTES, files, load_strictly, make_xmi, needs_data


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/ward").mkdir(parents=True)
    (tmp_path / "in/a.txt").write_text("No fever.")
    (tmp_path / "in/ward/b").write_text("Has a cough.")
    return tmp_path / "in"


def annotate(*arguments):
    return main(["annotate", "--workers", "1", *map(str, arguments)])


def outputs(folder):
    return set(files(folder, hidden=False))


def test_outputs_mirror_the_inputs(notes, tmp_path, capsys):
    (notes / "c.xmi").write_bytes(make_xmi("No rash."))
    (notes / ".hidden").write_text("skipped")
    assert annotate("in", "-o", "out") == 0
    assert outputs(tmp_path / "out") == {"a.txt.xmi", "ward/b.xmi", "c.xmi"}
    printed = capsys.readouterr()
    assert (printed.err, printed.out.count("\n")) == ("", 1)
    assert printed.out.startswith("Wrote 3 notes (7 words, 3 mentions) to out in ")


@needs_data
def test_ctakes_example_notes_get_every_layer(tmp_path):
    assert annotate(DATA / "ctakes/data/notes", "-o", "out") == 0
    written = list((tmp_path / "out").rglob("*.xmi"))
    assert len(written) == 16
    for path in written:
        load_strictly(path.read_bytes())
    assert set().union(*(read(path).layers for path in written)) == DEFAULT_LAYERS


def test_the_bytes_do_not_depend_on_workers_folder_or_hash_seed(tmp_path):
    shutil.copytree(NOTES, "copy")
    for source, workers, seed in [(NOTES, "1", "1"), ("copy", "2", "2")]:
        command = [sys.executable, "-m", "clinicas", "annotate", source, "-o", seed, "--workers", workers]
        command += ["--format", "xmi,jsonl,csv,parquet,omop,fhir"]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    assert files(tmp_path / "1", hidden=False) == files(tmp_path / "2", hidden=False) != {}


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
        ("bad.csv", b"1,SECRET note.\n", "no text column"),
        ("bad.txt", b"%PDF-1.7 SECRET", "its PDF is damaged"),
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
    assert outputs(tmp_path / "out") == {"a.txt.xmi", "ward/b.xmi"}


def test_a_failed_write_leaves_nothing_behind(tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/ward").write_text("a file where a folder is needed")
    assert annotate("in", "-o", "out") == 1
    assert capsys.readouterr().err == "in/ward/b: cannot write its output file: Not a directory\n"
    assert outputs(tmp_path / "out") == {"a.txt.xmi", "ward"}


def test_a_broken_link_is_reported_and_a_loop_is_not_followed(notes, capsys):
    (notes / "gone.txt").symlink_to("nowhere")
    (notes / "ward/loop").symlink_to(notes)
    assert annotate("in", "-o", "out") == 1
    assert capsys.readouterr().err == "in/gone.txt: cannot read it: No such file or directory\n"


def test_the_output_folder_is_never_read(notes):
    assert annotate("in", "-o", "in/out") == annotate("in", "-o", "in/out") == 0
    assert outputs(notes / "out") == {"a.txt.xmi", "ward/b.xmi"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o in", "both an input and the output"),
        ("in/a.txt.xmi -o in", "would overwrite the input"),
        ("in/a.txt.xmi -o link", "would overwrite the input"),
        ("in -o out", "would both be written to"),
        ("in/mentions.csv -o in --format csv", "would overwrite the input"),
        ("in/ward -o out --format xml", "--format: 'xml' is not one of xmi,"),
        ("in/ward -o out --timeout 0", "--timeout: '0' is not a whole number"),
        ("in/ward -o out --format omop --omop-vocabulary in", "cannot read in/CONCEPT.csv"),
        ("in/mentions.csv link/mentions.csv -o out", "among the inputs twice"),
        ("-o out", "name a file or folder"),
        ("absent -o out", "no such file or folder"),
        ("empty -o out", "no notes found"),
        ("in/ward -o in/a.txt", "-o takes a folder"),
        ("in/ward -o out --stages postags", "there is no stage 'postags'"),
        ("in/ward -o out -p slow", "nor one of the pipelines clinical, default, fast"),
        ("in/ward -o out -p in/a.txt.xmi", "No matching global declaration"),
    ],
)
def test_wrong_usage_changes_nothing(notes, tmp_path, capsys, arguments, message):
    (notes / "a.txt.xmi").write_bytes(make_xmi("No rash."))
    (notes / "mentions.csv").write_text("id,text")
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to(notes)
    before = files(tmp_path)
    assert annotate(*arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert files(tmp_path) == before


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
    assert outputs(tmp_path / "out") == {"a.txt.xmi", "documents.jsonl", "ward/b.xmi"}
    content = json.loads((tmp_path / "out/documents.jsonl").read_text().splitlines()[1])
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


@pytest.mark.parametrize("flag", ["--spacy-model", "--dictionary", "--cues"])
def test_a_name_that_no_file_can_have_is_refused(tmp_path, capsys, flag):
    assert main(["annotate", str(NOTES), "-o", str(tmp_path), flag, "9" * 300]) == 2
    assert "too long" in capsys.readouterr().err


def test_an_ambiguous_note_date_says_how_to_write_it(tmp_path, capsys):
    assert main(["annotate", str(NOTES), "-o", str(tmp_path), "--note-date", "01/02/2024"]) == 2
    assert "such as 2024-01-31" in capsys.readouterr().err
