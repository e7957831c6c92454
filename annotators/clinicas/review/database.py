"""Opens the review's SQLite files."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from clinicas.errors import UsageError
from clinicas.results.access import create_file, file_mode


def open_database(path: Path, schema: str, version: int, remedy: str) -> sqlite3.Connection:
    """Opens a database, which is created if there is none. Callers in several threads must take turns.

    Args:
        path: Its file.
        schema: The statements that create its tables.
        version: The version of its format.
        remedy: What to tell the user to do if the file is damaged.

    Raises:
        UsageError: The file is damaged, is another program's, or has a later format.
    """
    if not path.parent.is_dir():
        raise UsageError(f"cannot create {path}, as there is no such folder; create the folder first")
    # SQLite would let everyone read it.
    with suppress(FileExistsError):
        create_file(path, file_mode(path.parent)).close()
    database = sqlite3.connect(path, check_same_thread=False)
    try:
        database.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON")
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found > version:
            raise UsageError(f"{path} has format {found}; upgrade clinicas to open it")
        if not found and database.execute("SELECT 1 FROM sqlite_schema").fetchone():
            raise UsageError(f"{path} was not written by `clinicas review`; choose another file")
        if not found:
            database.executescript(f"BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT")
    except (UsageError, sqlite3.DatabaseError) as error:
        database.close()
        if isinstance(error, UsageError):
            raise
        if isinstance(error, sqlite3.OperationalError):
            raise UsageError(f"cannot open {path}: {error}") from error
        raise UsageError(f"{path} is damaged; {remedy}") from error
    return database
