"""NOTE_NLP loads into PostgreSQL, in a table with the column types of OMOP CDM 5.4."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from clinicas import annotate
from tests.support import EVERY_STATUS, NOTES, random_note, table

pytestmark = pytest.mark.slow
NOTE_NLP = """CREATE TABLE note_nlp (
    note_nlp_id integer PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer, snippet varchar(250),
    "offset" varchar(50), lexical_variant varchar(250) NOT NULL, note_nlp_concept_id integer,
    note_nlp_source_concept_id integer, nlp_system varchar(250), nlp_date date NOT NULL, nlp_datetime timestamp,
    term_exists varchar(1), term_temporal varchar(50), term_modifiers varchar(2000))"""


@pytest.fixture(scope="module")
def psql():
    """Starts a server that listens only on a socket in its own folder, and returns a function that runs SQL on it."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, stdin=None):
            command = [programs / program, *arguments]
            return subprocess.run(
                command, input=stdin, user=user, cwd=folder, check=True, stdout=subprocess.PIPE
            ).stdout

        run("initdb", "-D", "data", "--encoding=UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-c listen_addresses= -k {folder} -p 5432")
        connection = f"host={folder} port=5432 dbname=postgres client_encoding=UTF8"
        try:
            yield lambda sql, stdin=None: run("psql", "-XAt", connection, "-c", sql, stdin=stdin).decode().strip()
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


def test_every_row_loads_and_reads_back(psql, tmp_path):
    taper = "Prednisone " + ", then ".join(f"{dose} mg daily for 3 days" for dose in range(400, 0, -1))
    texts = {
        7: f"{EVERY_STATUS} Potassium 3.1 mmol/L.",
        2**31 - 1: "中" * 60 + "\x00 has asthma \\.\n\\.\n" + "🙂" * 60,
        2**31: taper,
        10**30: "=cmd; -f(1) Has gout.",
    } | {f"n{seed}": random_note(seed) + "\ud800" for seed in range(100)}
    (tmp_path / "notes.jsonl").write_text("\n".join(json.dumps({"id": k, "text": text}) for k, text in texts.items()))
    summary = annotate([tmp_path / "notes.jsonl", NOTES], tmp_path / "out", formats="omop", workers=1)
    path = tmp_path / "out/note_nlp.csv"
    psql(NOTE_NLP)
    assert psql("COPY note_nlp FROM STDIN (FORMAT csv, HEADER)", path.read_bytes()) == f"COPY {summary.n_mentions}"
    loaded = json.loads(psql("SELECT json_agg(note_nlp ORDER BY note_nlp_id) FROM note_nlp"))
    assert [{name: "" if value is None else str(value) for name, value in row.items()} for row in loaded] == table(path)
    query = "SELECT substring(term_modifiers from ',value=([^,]*)') FROM note_nlp WHERE lexical_variant = 'Potassium'"
    assert psql(f"{query} AND note_id = 7") == "3.1"
