"""What an output folder already holds: each finished note's digest, and its part of every table."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from clinicas.batch.whole_files import OutputFolder
from clinicas.errors import UsageError

LEDGER_FILE = ".clinicas-ledger.db"
FORMAT_VERSION = 1
_TABLES = [
    "CREATE TABLE IF NOT EXISTS {}.facts (name PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS {}.notes (name PRIMARY KEY, digest, sizes, n_words, n_mentions) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS {}.parts (name, file, data, PRIMARY KEY (name, file))",
]


@dataclass(frozen=True, slots=True)
class Entry:
    digest: bytes
    # The size of each file that is the note's own.
    sizes: dict[str, int]
    n_words: int
    n_mentions: int


def pack(part: bytes) -> bytes:
    return zlib.compress(part, 1)


class Ledger:
    """Holds the folder's lock until it is closed."""

    def __init__(self, folder: Path) -> None:
        path = folder / LEDGER_FILE
        self._database = sqlite3.connect(path, timeout=0)
        try:
            # With an exclusive lock the log needs no shared memory, and so works on a network disk.
            for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
                self._database.execute(f"PRAGMA {setting}")
            if (found := self._database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise UsageError(f"{path} has format {found}; upgrade clinicas to resume it")
            if not found:
                self._create("main")
        except BaseException as error:
            self._database.close()
            reason = getattr(error, "sqlite_errorname", "")
            if reason.startswith("SQLITE_BUSY"):
                raise UsageError(f"another run is writing to {folder}") from error
            if reason.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise UsageError(f"{path} is damaged; delete it to start the run over") from error
            raise

    def _create(self, schema: str) -> None:
        for statement in [*_TABLES, f"PRAGMA {{}}.user_version = {FORMAT_VERSION}"]:
            self._database.execute(statement.format(schema))

    def close(self) -> None:
        self._database.close()

    def commit(self) -> None:
        self._database.commit()

    def first_day(self, given: date | None) -> date:
        """Returns the day that work in this folder began, or that the user last gave instead."""
        day = (given or date.today()).isoformat()
        self._database.execute(f"INSERT OR {'REPLACE' if given else 'IGNORE'} INTO facts VALUES ('began', ?)", (day,))
        self.commit()
        return date.fromisoformat(self._database.execute("SELECT value FROM facts WHERE name = 'began'").fetchone()[0])

    def find(self, name: str) -> Entry | None:
        query = "SELECT digest, sizes, n_words, n_mentions FROM notes WHERE name = ?"
        row = self._database.execute(query, (name,)).fetchone()
        return Entry(row[0], json.loads(row[1]), row[2], row[3]) if row else None

    def forget(self, name: str) -> None:
        for table in ("notes", "parts"):
            self._database.execute(f"DELETE FROM {table} WHERE name = ?", (name,))

    def add(self, name: str, entry: Entry, packed_parts: dict[str, bytes]) -> None:
        row = (name, entry.digest, json.dumps(entry.sizes), entry.n_words, entry.n_mentions)
        self._database.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", row)
        self._database.executemany("INSERT INTO parts VALUES (?, ?, ?)", ((name, *p) for p in packed_parts.items()))

    def parts(self, names: Iterable[str], file: str) -> Iterator[bytes]:
        for name in names:
            for (data,) in self._database.execute("SELECT data FROM parts WHERE name = ? AND file = ?", (name, file)):
                yield zlib.decompress(data)

    def rewrite(self, names: Iterable[str] | None, output: OutputFolder) -> None:
        """Keeps these notes, or all, in a file whose bytes do not tell how the run went. It closes the ledger."""
        self.commit()
        with output.replacing(LEDGER_FILE) as partial:
            self._database.execute("ATTACH ? AS fresh", (str(partial),))
            self._database.execute("PRAGMA fresh.journal_mode = OFF")
            self._create("fresh")
            self._database.execute("CREATE TEMP TABLE kept (name)")
            self._database.executemany("INSERT INTO kept VALUES (?)", ((name,) for name in names or ()))
            self._database.execute("INSERT INTO fresh.facts SELECT * FROM main.facts")
            for table in ("notes", "parts"):
                rows = f"SELECT * FROM main.{table} {'' if names is None else 'WHERE name IN kept'} ORDER BY 1, 2"
                self._database.execute(f"INSERT INTO fresh.{table} {rows}")
            self.commit()
            self._database.execute("DETACH fresh")
            # A ledger at rest has this mode, so that merely opening one does not change it.
            with closing(sqlite3.connect(partial)) as fresh:
                fresh.execute("PRAGMA journal_mode = WAL")
            self.close()
