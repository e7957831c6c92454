import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

from benchmarks.cluster import start_cluster
from clinicas import annotate
from tests.support import ROOT, command, files, wait_until, write_notes

pytestmark = pytest.mark.slow
N_NOTES = 3000
OPTIONS = ["notes.csv", "--format", "xmi,csv", "--cues", "cues.tsv"]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notes("notes.csv", N_NOTES)
    Path("cues.tsv").write_text("uncertain\tforward\tproblem\thas a\n")
    # The cluster has another working folder than the command.
    Path("elsewhere").mkdir()
    with start_cluster(tmp_path / "elsewhere") as running:
        yield running


def wait_for_notes(count):
    wait_until(lambda: len(list(Path("out").glob("*.xmi"))) >= count)


def test_workers_may_leave_and_join(cluster):
    subprocess.run(command("annotate", *OPTIONS, "-o", "local"), check=True)
    first = cluster.add_worker()
    with subprocess.Popen(command("annotate", *OPTIONS, "-o", "out", "--scheduler", cluster.address)) as run:
        wait_for_notes(200)
        first.kill()
        assert run.poll() is None
        cluster.add_worker()
        cluster.add_worker()
    assert run.returncode == 0
    assert files("out") == files("local")
    assert "fever" not in cluster.log.read_text()


def test_losing_the_scheduler_stops_the_run_and_keeps_its_work(cluster):
    cluster.add_worker()
    arguments = command("annotate", *OPTIONS, "-o", "out")
    with subprocess.Popen([*arguments, "--scheduler", cluster.address], stderr=subprocess.PIPE, text=True) as run:
        wait_for_notes(200)
        cluster.processes[0].kill()
        message = run.communicate(timeout=120)[1]
    assert run.returncode == 1 and "scheduler was lost" in message and "fever" not in message
    assert "done by an earlier run" in subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def test_the_spark_example(tmp_path):
    write_notes(tmp_path / "notes.csv", 40)
    arguments = [sys.executable, ROOT / "examples/spark_mentions.py", "notes.csv", "spark"]
    settings = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    subprocess.run(arguments, cwd=tmp_path, check=True, env=os.environ | settings)
    annotate(tmp_path / "notes.csv", tmp_path / "out", formats="parquet")
    spark, ours = (
        pyarrow.parquet.read_table(tmp_path / name).to_pylist() for name in ("spark", "out/mentions.parquet")
    )
    assert sorted(spark, key=lambda row: (int(row["document"]), row["mention"])) == ours != []
