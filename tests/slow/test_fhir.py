import json
import subprocess
from pathlib import Path

import pytest

from benchmarks.maven import classpath
from clinicas import annotate
from tests.support import EVERY_STATUS, NOTES, random_note

pytestmark = pytest.mark.slow
FOLDER = Path(__file__).with_name("fhir")


def test_hl7s_validator_accepts_every_resource(tmp_path):
    records = [
        {"id": "a 1", "patient": "Patient/7", "date": "2024-01-31", "text": EVERY_STATUS},
        {"id": "é", "patient": "MRN 7", "text": "ALLERGIES: Aspirin. Not allergic to codeine. Biopsy of the liver."},
        *({"id": seed, "text": random_note(seed)} for seed in range(20)),
    ]
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, records)))
    annotate([tmp_path / "notes.jsonl", NOTES], tmp_path / "out", formats="fhir")
    paths = list((tmp_path / "out/fhir").iterdir())
    assert len(paths) == 5 and all(path.stat().st_size for path in paths)
    # This shows that the validator is awake.
    (tmp_path / "wrong").write_text('{"resourceType": "Procedure", "status": "maybe", "subject": {"display": "x"}}')
    arguments = ["java", "-cp", classpath(FOLDER / "pom.xml"), FOLDER / "Validate.java", *paths, tmp_path / "wrong"]
    errors = subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    assert errors and [error for error in errors if not error.startswith("wrong: ")] == []
