"""Installs the wheel with pip, alone and beside the packages that users combine it with, and runs it there."""

import configparser
import json
import os
import shutil
import subprocess
import sys
import zipfile

import pyarrow
import pytest
from pyarrow.parquet import write_table

from benchmarks.ctakes.process import CORE, java
from clinicas import load
from clinicas.bridge.broker import STOP_MESSAGE
from clinicas.evaluation.items import LAYERS
from clinicas.xmi.reading import read_xmi
from tests.slow.artemis import Broker, running
from tests.support import NOTES, ROOT

pytestmark = pytest.mark.slow
TEXT = "Feels 🤒 today, 38 °C. " + (NOTES / "clinic_visit.txt").read_text(encoding="utf-8")
ENVIRONMENT = os.environ | {"PYTHONPATH": ""}
WITH_TRANSFORMERS = """
import sys
import clinicas
from transformers import BertTokenizer

tokenizer = BertTokenizer(vocab={"[UNK]": 0, "no": 1, "fever": 2})
assert tokenizer.tokenize("No fever") == ["no", "fever"]
sys.stdout.buffer.write(clinicas.load()(sys.stdin.buffer.read().decode()).to_xmi())
"""
# cTAKES' own Python receiver and sender, with our stages between them.
WITH_PBJ = """
from ctakes_pbj.component.pbj_receiver import PBJReceiver
from ctakes_pbj.component.pbj_sender import PBJSender
from ctakes_pbj.pipeline.pbj_pipeline import PBJPipeline
from clinicas.bridge import Annotator

pipeline = PBJPipeline()
pipeline.reader(PBJReceiver())
pipeline.add(Annotator(stages=["entities"]))
pipeline.add(Annotator(stages=["assertion", "roles", "relations", "coreference"]))
pipeline.add(PBJSender())
pipeline.run()
"""


def run(*command, **options):
    return subprocess.run(command, check=True, env=ENVIRONMENT, stdout=subprocess.PIPE, **options).stdout


def content(xmi):
    document = read_xmi(xmi)
    return {name: items(document) for name, items in LAYERS.items()}


class Environment:
    def __init__(self, folder):
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        self.python = folder / "bin/python"

    def pip(self, *arguments):
        return run(sys.executable, "-m", "pip", "--python", self.python, "--disable-pip-version-check", *arguments)

    def install(self, *requirements):
        self.pip("install", "--quiet", "--no-compile", *requirements)
        self.pip("check")

    def versions(self):
        return {
            item["name"].lower().replace("_", "-"): item["version"]
            for item in json.loads(self.pip("list", "--format=json"))
        }


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "out", "work"))
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, folder / "source")
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    """A plain install. The tests add to it in their order, as a user would."""
    plain = Environment(tmp_path_factory.mktemp("environment"))
    plain.install(wheel)
    return plain


def test_a_plain_install_has_no_download_client_and_reads_and_writes_tables(environment, tmp_path):
    assert not {"tokenizers", "huggingface-hub", "httpx", "requests"} & environment.versions().keys()
    # pyarrow needs pandas for nanoseconds.
    dates = pyarrow.array([1_700_000_000_123_456_789], pyarrow.timestamp("ns"))
    write_table(pyarrow.table({"id": [1], "date": dates, "text": [TEXT]}), tmp_path / "notes.parquet")
    annotate = ["annotate", "notes.parquet", "-o", "out", "-p", "full", "--format", "xmi,parquet", "--workers", "1"]
    run(environment.python, "-m", "clinicas", *annotate, cwd=tmp_path)
    assert (tmp_path / "out/mentions.parquet").is_file()


def test_beside_the_latest_transformers(environment, wheel):
    report = environment.pip(
        "install", "--quiet", "--dry-run", "--ignore-installed", "--no-deps", "--report", "-", "transformers"
    )
    latest = json.loads(report)["install"][0]["metadata"]["version"]
    environment.install(wheel, f"transformers=={latest}")
    assert "torch" not in environment.versions()
    xmi = run(environment.python, "-c", WITH_TRANSFORMERS, input=TEXT.encode())
    assert content(xmi) == content(load()(TEXT).to_xmi())


def test_beside_ctakes_pbj_with_the_versions_that_it_asks_for(environment, wheel, tmp_path):
    # It is not on PyPI: cTAKES installs it from its own resources.
    (jar,) = (path for path in java(CORE)[-1].split(os.pathsep) if "user-resources" in path)
    with zipfile.ZipFile(jar) as archive:
        archive.extractall(tmp_path / "resources", [name for name in archive.namelist() if "/pbj/" in name])
    package = tmp_path / "resources/org/apache/ctakes/pbj/ctakes_pbj_py"
    # Recent versions of setuptools overlook its requirements, so they are given as well.
    setup = configparser.ConfigParser()
    setup.read(package / "setup.cfg")
    environment.install(f"{wheel}[bridge]", package, *setup["options"]["install_requires"].split())
    versions = environment.versions()
    assert versions["dkpro-cassis"].startswith("0.7.") and versions["stomp.py"].startswith("8.0.")

    note = load(stages=["tokens"])(TEXT).to_xmi()
    broker = Broker(tmp_path)
    theirs = [environment.python, "-c", WITH_PBJ, *broker.flags("first", "second")]
    ours = [environment.python, "-m", "clinicas", "bridge", *broker.flags("second", "third"), "--workers", "1"]
    try:
        with (
            broker.receiver("third") as receiver,
            running([*ours, "--stages", "chunks"], cwd=tmp_path, env=ENVIRONMENT) as bridge,
        ):
            broker.wait_for_reader("second")
            broker.send("first", [note, STOP_MESSAGE])
            with running(theirs, cwd=tmp_path, env=ENVIRONMENT) as pipeline:
                reply, stop = receiver.take(2)
    finally:
        broker.kill()
    assert (pipeline.returncode, bridge.returncode, stop) == (0, 0, STOP_MESSAGE)
    expected = load(stages=["assertion", "roles", "relations", "coreference", "chunks"])(TEXT)
    assert content(reply) == content(expected.to_xmi())
