import json
import os
import random
import resource
import shutil
import signal
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from clinicas import UsageError, annotate
from clinicas.batch.checkpoint import Checkpoint
from clinicas.cli import main
from tests.support import command, files, table, wait_until, write_notes

ALL_FORMATS = "xmi,jsonl,csv,parquet,omop,fhir"
N_NOTES = 300


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def long_run(workers=2):
    options = ["-p", "fast", "--format", ALL_FORMATS, "--nlp-date", "2024-01-31", "--workers", workers]
    return command("annotate", "notes.csv", "-o", "out", *options)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_notes(folder / "notes.csv", N_NOTES)
    subprocess.run(long_run(workers=1), cwd=folder, check=True)
    return folder


@pytest.fixture
def undisturbed(reference):
    shutil.copy(reference / "notes.csv", "notes.csv")
    return files(reference / "out")


def count_written():
    return len(list(Path("out").glob("*.xmi")))


def finish():
    return subprocess.run(long_run(), check=True, capture_output=True, text=True).stdout


def test_after_kills_at_any_point_the_bytes_are_the_same(undisturbed):
    for n_written in [0, *sorted(random.Random(1).sample(range(1, N_NOTES), 3)), N_NOTES]:
        with subprocess.Popen(long_run()) as process:
            wait_until(lambda n=n_written: Path("out").exists() and count_written() >= n)
            process.kill()
    assert "done by an earlier run" in finish()
    assert files("out") == undisturbed
    assert [row["document"] for row in table("out/documents.csv")] == [str(n + 1) for n in range(N_NOTES)]


@pytest.mark.parametrize("max_bytes", [3_000, 100_000, 600_000])
def test_after_a_full_disk_the_bytes_are_the_same(undisturbed, max_bytes):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes))

    stopped = subprocess.run(long_run(), preexec_fn=fill_disk, capture_output=True, text=True)
    (line,) = stopped.stderr.splitlines()
    assert stopped.returncode == 1 and "cannot write" in line and "resume" in line
    finish()
    assert files("out") == undisturbed


def test_ctrl_c_stops_cleanly(undisturbed):
    # A shell's background job ignores the signal, and its children would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True, "preexec_fn": heed}
    with subprocess.Popen(long_run(), **options) as process:
        wait_until(count_written)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read() == "clinicas: interrupted; run the same command again to resume\n"
    assert process.returncode == 130
    assert not list(Path("out").glob(".clinicas-work*"))
    assert files("out", hidden=False).items() <= undisturbed.items()


def test_resuming_a_finished_run_changes_nothing(undisturbed):
    finish()
    stamps = {path: path.stat().st_mtime_ns for path in Path("out").rglob("[!.]*.*")}
    assert f"{N_NOTES} done by an earlier run" in finish()
    assert files("out") == undisturbed
    assert {path: path.stat().st_mtime_ns for path in stamps} == stamps


def test_the_job_file_alone_repeats_the_run(undisturbed, reference, capsys):
    assert main(["annotate", "-p", str(reference / "out/.clinicas-job.xml"), "-o", str(reference / "again")]) == 0
    assert files(reference / "again") == undisturbed
    assert not any(str(reference).encode() in content for content in undisturbed.values())


def small_run(**options):
    return annotate("in", "out", "fast", workers=1, **{"formats": "xmi,csv"} | options)


@pytest.fixture
def notes():
    Path("in").mkdir()
    for name in "abc":
        Path(f"in/{name}.txt").write_text("No fever.")
    small_run()


@pytest.mark.parametrize(
    ("change", "n_kept"),
    [
        (lambda: Path("in/a.txt").touch(), 3),
        (lambda: Path("in/a.txt").write_text("No cough."), 2),
        (lambda: Path("in/0.txt").write_text("No cough."), 3),
        (lambda: Path("in/a.txt").unlink(), 2),
        (lambda: Path("out/a.txt.xmi").unlink(), 2),
        (lambda: Path("out/a.txt.xmi").write_text(""), 2),
        (lambda: Path("out/mentions.csv").unlink(), 3),
    ],
)
def test_only_what_changed_is_redone(notes, change, n_kept):
    change()
    assert small_run().n_kept == n_kept
    annotate("in", "fresh", "fast", workers=1, formats="xmi,csv")
    assert files("fresh") == files("out")


def test_a_changed_job_or_cue_file_redoes_all_but_a_changed_limit_nothing(notes):
    Path("cues.tsv").write_text("uncertain\tforward\tproblem\tsome\n")
    assert small_run(max_characters=50, timeout=5).n_kept == 3
    assert small_run(cues=["cues.tsv"]).n_kept == 0
    Path("cues.tsv").write_text("negated\tremove\t-\tno\n")
    assert small_run(cues=["cues.tsv"]).n_kept == 0
    assert {row["status"] for row in table("out/mentions.csv")} == {"current"}


def test_a_table_that_cannot_be_read_today_loses_no_work():
    Path("in").mkdir()
    write_notes("in/notes.csv", 3)
    small_run()
    with pytest.raises(UsageError, match=r"notes\.csv cannot be read"):
        small_run(text_column="mistyped")
    assert small_run().n_kept == 3
    assert len(table("out/documents.csv")) == 3


def test_the_record_holds_counts_and_failures(notes):
    Path("in/b.txt").write_bytes(bytes(range(32)) * 9)
    small_run()
    run = json.loads(Path("out/.clinicas-run.json").read_text())
    assert run["counts"] == {"notes": 2, "words": 4, "mentions": 2, "failed": 1, "renamed": 0}
    assert {"clinicas", "python", "onnxruntime"} <= run["versions"].keys()
    (failure,) = table("out/.clinicas-failures.csv")
    assert failure["input"] == "b.txt" and "not text" in failure["cause"]
    assert [row["document"] for row in table("out/mentions.csv")] == ["a.txt", "c.txt"]
    assert not Path("out/b.txt.xmi").exists()


def test_one_runs_output_is_the_next_ones_input(notes):
    assert annotate("out", "next", "fast", workers=1).n_notes == 3


def test_two_runs_cannot_share_a_folder(notes):
    with closing(Checkpoint(Path("out"))), pytest.raises(UsageError, match="another run is writing"):
        small_run()


def test_a_damaged_checkpoint_is_named(notes):
    Path("out/.clinicas-ledger.db").write_text("damaged" * 100)
    with pytest.raises(UsageError, match="delete it to start the run over"):
        small_run()


@pytest.mark.parametrize(("content", "name"), [(b"No fever.", "stdin.xmi"), (b"id,text\n7,No fever.\n", "7.xmi")])
def test_standard_input(content, name):
    subprocess.run(command("annotate", "-", "-o", "out", "-p", "fast"), input=content, check=True)
    assert b'sofaString="No fever."' in files("out")[name]
