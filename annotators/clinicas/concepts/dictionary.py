"""The compiled dictionary: memory-mapped arrays that workers share, searched by hash."""

import json
import mmap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from clinicas.cas.document import Concept, Tokens
from clinicas.concepts.normalization import extend, hash_words
from clinicas.errors import ResourceError
from clinicas.text.tokenizer import token_spans

FORMAT_VERSION = 1
MAX_TERM_PARTS = 8
# A term's flags.
AMBIGUOUS, CAPITALS = 1, 2
# The group of a phrase that holds a term without meaning it, such as "body mass".
NO_GROUP = "none"
_TERM = np.dtype([("entry", "<u4"), ("flags", "u1")])


@dataclass(frozen=True, slots=True)
class Entry:
    """One meaning: its group, and its code in each vocabulary that has it."""

    group: str
    concepts: tuple[Concept, ...]


@dataclass(frozen=True, slots=True)
class Hit:
    start: int
    stop: int
    entry: Entry
    # AMBIGUOUS: the words often mean something else. CAPITALS: they mean this only in capitals.
    flags: int


def term_parts(term: str) -> tuple[int, ...]:
    """Terms with equal parts are the same term."""
    tokens = Tokens.over(term, token_spans(f"{term} ", 0, len(term) + 1))
    return tuple(hash_words(tokens.words, tokens.begins, tokens.ends)[0])


def write_dictionary(folder: Path, terms: Iterable[tuple[tuple[int, ...], Entry, int]]) -> None:
    """Compiles (parts, entry, flags) rows. The entries of one term keep their order."""
    rows = [row for row in terms if 0 < len(row[0]) <= MAX_TERM_PARTS]
    # Zeros in front leave a key unchanged.
    parts = np.array([(0,) * (MAX_TERM_PARTS - len(row[0])) + row[0] for row in rows], np.uint64)
    keys = np.zeros(len(rows), np.uint64)
    for column in parts.T:
        keys = extend(keys, column)
    offsets: dict[Entry, int] = {}
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "entries.jsonl").open("wb") as file:
        for entry in dict.fromkeys(entry for _, entry, _ in rows):
            offsets[entry] = file.tell()
            line = json.dumps([entry.group, *map(astuple, entry.concepts)], separators=(",", ":"))
            file.write(f"{line}\n".encode())
    order = keys.argsort(kind="stable")
    np.save(folder / "keys.npy", keys[order])
    np.save(folder / "terms.npy", np.array([(offsets[entry], flags) for _, entry, flags in rows], _TERM)[order])
    manifest = {"format": FORMAT_VERSION, "terms": len(rows), "entries": len(offsets)}
    (folder / "manifest.json").write_text(json.dumps(manifest) + "\n")


class Dictionary:
    def __init__(self, folder: Path) -> None:
        if (version := json.loads((folder / "manifest.json").read_bytes())["format"]) != FORMAT_VERSION:
            raise ResourceError(f"the dictionary in {folder} has format {version}; upgrade clinicas to use it")
        self._keys = np.asarray(np.load(folder / "keys.npy", mmap_mode="r"))
        self._terms = np.asarray(np.load(folder / "terms.npy", mmap_mode="r"))
        with (folder / "entries.jsonl").open("rb") as file:
            self._entries = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._entry = lru_cache(maxsize=20_000)(self._read_entry)

    def _read_entry(self, offset: int) -> Entry:
        group, *concepts = json.loads(self._entries[offset : self._entries.find(b"\n", offset)])
        return Entry(group, tuple(Concept(*concept) for concept in concepts))

    def search(self, tokens: Tokens, sentences: Sequence[range]) -> Iterator[Hit]:
        """Yields every term that spans whole tokens of one sentence, nested ones too."""
        hashes, owners = hash_words(tokens.words, tokens.begins, tokens.ends)
        parts = np.array(hashes, np.uint64)
        sentence_of = np.repeat(np.arange(len(sentences)), [len(sentence) for sentence in sentences])[owners]
        is_edge = np.diff([-1, *owners, -1]) != 0
        starts = is_edge[:-1].nonzero()[0]
        keys = np.zeros(len(starts), np.uint64)
        for length in range(MAX_TERM_PARTS):
            fits = starts + length < len(parts)
            fits[fits] = sentence_of[starts[fits]] == sentence_of[starts[fits] + length]
            starts = starts[fits]
            keys = extend(keys[fits], parts[starts + length])
            rows = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
            is_found = (self._keys[rows] == keys) & is_edge[starts + length + 1]
            stops = self._keys.searchsorted(keys[is_found], side="right")
            for start, row, stop in zip(
                starts[is_found].tolist(), rows[is_found].tolist(), stops.tolist(), strict=True
            ):
                for offset, flags in self._terms[row:stop].tolist():
                    yield Hit(owners[start], owners[start + length] + 1, self._entry(offset), flags)
