"""A dictionary's is-a links, stored in one SQLite file."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from clinicas.errors import ResourceError

FILE = "hierarchy.sqlite"
_SCHEMA = """
CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL, keys TEXT NOT NULL);
CREATE TABLE keys (key TEXT, node INTEGER, PRIMARY KEY (key, node)) WITHOUT ROWID;
CREATE TABLE links (child INTEGER, parent INTEGER, PRIMARY KEY (child, parent)) WITHOUT ROWID;
CREATE TEMP TABLE stated (child INTEGER, parent TEXT);
"""
_ABOVE = """
WITH RECURSIVE above(id) AS (VALUES (?) UNION SELECT parent FROM links JOIN above ON child = id)
SELECT name, keys FROM above JOIN nodes USING (id)
"""


@dataclass(frozen=True, slots=True)
class Category:
    """A concept, standing for itself and all that is below it.

    Attributes:
        name: Its preferred name.
        keys: Its identifiers, each a CUI or `scheme|code`.
    """

    name: str
    keys: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Node:
    """A concept as a builder states it, with one key of each of its parents."""

    name: str
    keys: tuple[str, ...]
    parents: tuple[str, ...] = ()


def write_graph(path: Path, nodes: Iterable[Node]) -> None:
    """Writes a new file. A link to a key that no node has is dropped."""
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_SCHEMA)
        for number, node in enumerate(nodes):
            database.execute("INSERT INTO nodes VALUES (?, ?, ?)", (number, node.name, "\t".join(node.keys)))
            database.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?)", ((key, number) for key in node.keys))
            database.executemany("INSERT INTO stated VALUES (?, ?)", ((number, key) for key in node.parents))
        database.execute(
            "INSERT OR IGNORE INTO links SELECT child, node FROM stated JOIN keys ON key = parent WHERE child != node"
        )
        database.commit()
        database.execute("VACUUM")


class Graph:
    """Reads what `write_graph` wrote."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def _rows(self, query: str, value: object) -> list[tuple[str, str]]:
        # A connection cannot be shared by threads or forks, and opening one takes microseconds.
        try:
            with closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?immutable=1", uri=True)) as database:
                return database.execute(query, (value,)).fetchall()
        except sqlite3.Error as error:
            raise ResourceError(f"{self._path} is missing or damaged; build the dictionary again") from error

    def _categories(self, query: str, value: object) -> list[Category]:
        return [Category(name, tuple(keys.split("\t"))) for name, keys in self._rows(query, value)]

    def named_by(self, key: str) -> list[Category]:
        """Returns the concepts that have this key. In the UMLS, one code can belong to several."""
        return self._categories("SELECT name, keys FROM keys JOIN nodes ON id = node WHERE key = ?", key)

    def above(self, key: str) -> list[Category]:
        """Returns the key's concept and its ancestors, nearest first; nothing if the key has none, or several."""
        nodes = self._rows("SELECT node, key FROM keys WHERE key = ?", key)
        return self._categories(_ABOVE, nodes[0][0]) if len(nodes) == 1 else []
