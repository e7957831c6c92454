"""Reduces terms and note text to the same keys, whatever their case, number, hyphens or spelling."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

HYPHENS = frozenset("-‐‑–")
_POSSESSIVES = frozenset(["'s", "’s"])
_HYPHEN = re.compile(f"[{''.join(sorted(HYPHENS))}]")
_IGNORED = re.compile("[\u0300-\u036f\xad]|(?<=[a-z])\\.|(?<=\\w)['’]s$")
_BRITISH = re.compile(r"[ao]e(?=\w\w)|(?<=rrh|spn|apn|opn)oe")
_PLURAL = re.compile(r"(?<=ss|sh|ch)(?<!ach)es$|(?<=x)es$|(?<=\w\w[^sui])s$")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Hashes = NDArray[np.uint64]


def normalize(word: str) -> list[str]:
    """Returns the keys of a word's hyphenated parts."""
    folded = _IGNORED.sub("", unicodedata.normalize("NFKD", word).lower())
    parts = [part for part in _HYPHEN.split(folded) if part] or [folded]
    return [_singular(_BRITISH.sub("e", part).replace("tumour", "tumor")) for part in parts]


@lru_cache(maxsize=100_000)
def plain_form(word: str) -> str:
    return "-".join(normalize(word))


def _singular(word: str) -> str:
    return word[:-3] + "y" if len(word) > 5 and word.endswith("ies") else _PLURAL.sub("", word)


@lru_cache(maxsize=200_000)
def _hash_parts(word: str) -> tuple[int, ...]:
    if word.lower() in _POSSESSIVES:
        return ()
    digests = (blake2b(part.encode(errors="replace"), digest_size=8).digest() for part in normalize(word))
    return tuple(int.from_bytes(digest, "little") for digest in digests)


def hash_words(words: Sequence[str], begins: Sequence[int], ends: Sequence[int]) -> tuple[list[int], list[int]]:
    """Returns a hash for each part of each word that counts, and the index of the word it came from."""
    hashes: list[int] = []
    owners: list[int] = []
    for index, word in enumerate(words):
        # A hyphen joins words only if it touches the one before; a spaced dash separates them.
        if word in HYPHENS and index and ends[index - 1] == begins[index] and word != words[index - 1]:
            following = begins[index + 1 : index + 2]
            if following and following[0] == ends[index]:
                continue
        for part in _hash_parts(word):
            hashes.append(part)
            owners.append(index)
    return hashes, owners


def extend(keys: Hashes, parts: Hashes) -> Hashes:
    """Returns the keys of phrases that are one part longer. The empty phrase's key is 0."""
    return keys * _MULTIPLIER + parts
