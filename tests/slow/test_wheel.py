import os
import shutil
import subprocess
import sys

import pytest

from clinicas import read
from tests.support import DEFAULT_LAYERS, NOTES, ROOT

pytestmark = pytest.mark.slow


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    def run(*command):
        subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""})

    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "out", "work")
    )
    run(sys.executable, "-m", "build", "--outdir", "dist", "source")
    shutil.rmtree(tmp_path / "source")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", *tmp_path.glob("dist/*.whl"))
    run("venv/bin/clinicas", "annotate", NOTES, "-o", "out")
    run("venv/bin/clinicas", "annotate", NOTES, "-o", "tables", "--format", "parquet,semantic-bsv")
    run("venv/bin/clinicas", "validate", "out")
    assert read(tmp_path / "out/clinic_visit.txt.xmi").layers == DEFAULT_LAYERS
