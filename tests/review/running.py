"""A small run of invented patients, and a review server over it."""

import csv
import os
import subprocess
from contextlib import contextmanager

from clinicas import annotate
from tests.support import command

NOTES = [
    ("n1", "ann", "2024-01-05", "🤒𝒳 No fever.\r\nShe has asthma and zorbitis. Takes warfarin 5 mg PO daily."),
    (
        "n2",
        "ann",
        "2024-03-01",
        "Allergic to penicillin. INR 3.1. Takes ibuprofen 400 mg every 6 hours as needed.",
    ),
    ("n3", "bob", "2023-07-09", "Her mother has asthma. Takes apixaban."),
    ("<b>n4", "<i>cy", "", "Walker in use. Has chest pain & fever. <img src=x onerror=alert(1)>"),
]


def run_notes(folder, notes=NOTES, **options):
    """Annotates the notes into `folder / "out"`, and returns that path."""
    with (folder / "notes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("note_id", "patient_id", "date", "text"), *notes])
    annotate(folder / "notes.csv", folder / "out", "fast", workers=1, **options)
    return folder / "out"


@contextmanager
def review(folder, **environment):
    """Yields the server's address, and its process. It must have printed nothing else by the end."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command("review", folder, "--port", 0), env=os.environ | environment, **streams) as server:
        try:
            line = server.stdout.readline()
            assert line.startswith("Listening")
            yield line.split()[-1], server
        finally:
            server.terminate()
        assert server.stdout.read() == ""
