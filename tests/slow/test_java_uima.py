import os
import subprocess
from pathlib import Path

import pytest

from clinicas import load, read
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR
from tests.support import DATA, NOTES, REAL_XMI, make_xmi, random_note

pytestmark = pytest.mark.slow
CLASSPATH = os.environ.get("UIMA_CLASSPATH", "/usr/share/java/uimaj-core.jar")
UPSTREAM = DATA / "ctakes/data/typesystem/TypeSystem-6.0.0.xml"


def load_in_java(descriptor, folder, files):
    paths = [folder / f"{number}.xmi" for number in range(len(files))]
    for path, xmi in zip(paths, files, strict=True):
        path.write_bytes(xmi)
    command = ["java", "-cp", CLASSPATH, Path(__file__).with_name("LoadXmi.java"), descriptor, *paths]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("descriptor", [CTAKES_DESCRIPTOR, UPSTREAM], ids=["ours", "upstream"])
def test_java_loads_our_output_strictly_with_the_same_offsets(nlp, tmp_path, descriptor):
    if not descriptor.exists():
        pytest.skip("the data folder is absent")
    documents = [nlp(read(path)) for path in NOTES.iterdir()] + [nlp(random_note(seed)) for seed in range(40)]
    documents.append(nlp(""))
    if REAL_XMI.exists():
        documents += [nlp(read(REAL_XMI)), load(replace=["tokens"])(read(REAL_XMI))]
    result = load_in_java(descriptor, tmp_path, [document.to_xmi() for document in documents])
    assert result.returncode == 0, result.stderr
    assert list(map(int, result.stdout.split())) == [len(document.tokens) for document in documents]


def test_the_java_check_is_strict(tmp_path):
    result = load_in_java(CTAKES_DESCRIPTOR, tmp_path, [make_xmi("text", '<textspan:Sentence @5 colour="red"/>')])
    assert result.returncode != 0
    assert "colour" in result.stderr
