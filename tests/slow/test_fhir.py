"""HL7's validator reads our FHIR. With FHIR_VALIDATE=all it reads every resource, and not one of each shape."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from benchmarks.maven import classpath
from clinicas import annotate
from clinicas.writers.fhir import resources
from tests.support import DATA, EVERY_STATUS, NOTES, needs_data, random_note
from tests.writers.documents import random_document
from training.corpora.notes import read_mtsamples

pytestmark = pytest.mark.slow
FOLDER = Path(__file__).with_name("fhir")
# Elements whose value, and not only whose presence, decides whether a resource is valid.
CONSTRAINED = ("resourceType", "status", "system", "periodUnit", "comparator", "url")


def features(value, path=""):
    """Yields each path in a resource, with the value wherever FHIR has a rule about it."""
    if isinstance(value, list):
        for inner in value:
            yield from features(inner, path)
    elif isinstance(value, dict):
        yield path, tuple(value)
        if any(name in value.get("system", "") for name in ("terminology.hl7.org", "unitsofmeasure", "loinc")):
            yield path, None if value["system"].endswith("umls") else value.get("code")
        for name, inner in value.items():
            yield from features(inner, f"{path}.{name}")
    elif path.endswith(CONSTRAINED):
        yield path, value


def distinct(found):
    """Yields each resource that has a feature which none before it has."""
    seen = set()
    for resource in found:
        own = set(features(resource, resource["resourceType"]))
        if own - seen or os.environ.get("FHIR_VALIDATE") == "all":
            seen |= own
            yield resource


def written(inputs, folder):
    assert annotate(inputs, folder, formats="fhir", workers=1).n_failed == 0
    return [json.loads(line) for path in sorted(folder.glob("fhir/*")) for line in path.read_text().splitlines()]


def assert_valid(found, folder):
    chosen = list(distinct(found))
    print(f"validating {len(chosen)} of {len(found)} resources")
    (folder / "ours").write_text("\n".join(map(json.dumps, chosen)))
    # This shows that the validator is awake.
    (folder / "wrong").write_text('{"resourceType": "Procedure", "status": "maybe", "subject": {"display": "x"}}')
    java = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classpath(FOLDER / "pom.xml")]
    arguments = [*java, FOLDER / "Validate.java", folder / "ours", folder / "wrong"]
    errors = subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    assert errors and [error for error in errors if not error.startswith("wrong:")] == []


def test_awkward_notes_and_values(tmp_path):
    records = [
        {"id": "a 1", "patient": "Patient/7", "date": "2024-01-31", "text": EVERY_STATUS},
        {"id": "é", "patient": "MRN 7", "text": "ALLERGIES: Aspirin. Not allergic to codeine. Biopsy of the liver."},
        *({"id": seed, "text": random_note(seed)} for seed in range(20)),
    ]
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, records)))
    found = written([tmp_path / "notes.jsonl", NOTES], tmp_path / "out")
    found += [resource for seed in range(300) for resource in resources(random_document(seed))]
    assert len({resource["resourceType"] for resource in found}) == 8
    assert_valid(found, tmp_path)


@needs_data
def test_200_real_notes(tmp_path):
    notes = sorted(read_mtsamples(DATA, "dev").items())[:200]
    assert len(notes) == 200
    records = ({"id": name, "patient": f"Patient/{name}", "date": "2024-01-31", "text": text} for name, text in notes)
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_valid(written(tmp_path / "notes.jsonl", tmp_path / "out"), tmp_path)
