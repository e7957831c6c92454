"""Builds a dictionary of millions of synthetic terms, and times opening it and lookup beside the embedded one."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from statistics import median

import clinicas
from clinicas.config.settings import EMBEDDED
from clinicas.terminology.dictionary import NO_GROUP, Dictionary
from clinicas.terminology.opening import open_dictionaries
from training.corpora.notes import read_mtsamples

_TERMS_A_CONCEPT = 3
_TYPES = ["T047", "T184", "T061", "T023", "T121"]
_N_NOTES = 300


def _terms(count: int) -> Iterator[str]:
    """The embedded terms, so that notes have hits, and then random runs of their words."""
    (embedded,) = open_dictionaries((EMBEDDED,))
    assert isinstance(embedded, Dictionary)
    real = [term for term, entry, _ in embedded.terms() if entry.group != NO_GROUP and "|" not in term][:count]
    yield from real
    words = sorted({word for term in real for word in term.lower().split() if word.isalpha()})
    chance = random.Random(0)
    chance.shuffle(words)
    # Like those of real terms, a few words are very common.
    weights = list(accumulate(1 / (rank + 50) for rank in range(len(words))))
    for _ in range(count - len(real)):
        yield " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(2, 6)))


def _write_rrf(folder: Path, count: int) -> None:
    with (folder / "MRCONSO.RRF").open("w", encoding="utf-8") as atoms, (folder / "MRSTY.RRF").open("w") as types:
        for number, term in enumerate(_terms(count)):
            concept, position = divmod(number, _TERMS_A_CONCEPT)
            status = "S" if position else "P"
            atoms.write(f"C{concept:07}|ENG|{status}|L1|PF|S1|Y|A{number}||||MADEUP|PT|{concept}|{term}|0|N||\n")
            if not position:
                types.write(f"C{concept:07}|{_TYPES[concept % len(_TYPES)]}|||AT1||\n")


def _lookup_seconds(dictionary: Path, texts: list[str]) -> float:
    splitter = clinicas.load(stages=["tokens"])
    lookup = clinicas.load(stages=["entities"], engines={"entities": "dictionary"}, dictionaries=[dictionary])
    documents = list(map(splitter, texts))
    started = time.process_time()
    for document in documents:
        lookup(document)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinical/")
    parser.add_argument("--terms", type=int, default=5_000_000)
    options = parser.parse_args()
    texts = random.sample(sorted(read_mtsamples(options.data, "train").values()), 4 * _N_NOTES)
    with tempfile.TemporaryDirectory() as name:
        built = Path(name, "built")
        _write_rrf(Path(name), options.terms)
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "clinicas", "dictionary", "build", name, "-o", built], check=True)
        print(f"Building takes {time.monotonic() - started:.0f} s", flush=True)
        started = time.monotonic()
        open_dictionaries((built,))
        print(f"Opening takes {time.monotonic() - started:.3f} s")
        # The first quarter of the notes warms the caches.
        rounds = [[_lookup_seconds(path, texts[part::4]) for path in (EMBEDDED, built)] for part in range(4)][1:]
    print(f"Lookup takes {median(large / small for small, large in rounds):.2f} times as long as in the embedded one")


if __name__ == "__main__":
    main()
