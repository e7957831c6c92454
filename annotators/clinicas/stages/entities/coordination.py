"""Finds the terms that a list shortens: "neck and back pain", "hepatitis B and C", "n/v/d"."""

import re
from collections.abc import Iterator
from functools import cache

from clinicas.config.settings import RESOURCES
from clinicas.document.tokens import Tokens
from clinicas.terminology.dictionary import NO_GROUP, Entry, Hit
from clinicas.terminology.lookup import meaning_of
from clinicas.terminology.normalization import places_of
from clinicas.terminology.opening import Dictionaries
from clinicas.text_files import read_rules

_CONJUNCTIONS = frozenset(["and", "or", "nor", "/", "&", "AND", "OR"])
_SLASHES = frozenset("/&+")
_MAX_CONJUNCTS = 4
# The results of an "H&H" may come in either order, as in "H&H was 37.4/12.1".
_HEMATOCRIT_FIRST = re.compile(r"(?:[A-Za-z:]+ ){0,3}[2-5]\d(?:\.\d)? ?(?:% )?(?:/|and) ?1?\d(?!\d)")
_MAX_RUN = 5
# A word that ends one of these is a mention in its own right, and so shares no head.
_WHOLE = frozenset(["disorder", "finding", "procedure", "device", "lab", "drug", NO_GROUP])


def shortened_terms(dictionaries: Dictionaries, words: list[str], hits: list[Hit], edges: set[int]) -> Iterator[Hit]:
    """Yields a hit for each term that a list shortens. It runs from the term's own word to the part that is shared.

    Args:
        dictionaries: Where the full terms are looked up.
        words: The note's tokens.
        hits: The terms that lookup chose.
        edges: The tokens that start a sentence.
    """
    covered = {index for hit in hits if hit.entry.group in _WHOLE for index in range(hit.start, hit.stop)}
    by_start = {hit.start: hit for hit in reversed(hits)}
    by_stop = {hit.stop: hit for hit in reversed(hits)}
    for joint in places_of(_CONJUNCTIONS, words):
        if joint in covered or joint in edges or joint + 1 in edges:
            continue
        if last := by_start.get(joint + 1):
            # Either the last conjunct is a term with the shared head, or a site with that head after it.
            after = by_start.get(last.stop) if last.entry.group == "anatomy" and last.stop not in edges else None
            if after or last.stop - last.start > 1:
                stop = (after or last).stop
                head = words[after.start if after else last.start + 1 : stop]
                for index in _conjuncts(words, joint, edges):
                    site = by_stop.get(index + 1)
                    start = site.start if site and site.entry.group == "anatomy" else index
                    if index in covered:
                        break
                    if entry := meaning_of(dictionaries, " ".join(words[start : index + 1] + head)):
                        yield Hit(start, stop, entry, 0)
        first = by_stop.get(joint)
        joins_labels = joint + 1 < len(words) and _is_label(words[joint - 1]) and _is_label(words[joint + 1])
        if first and first.stop - first.start > 1 and joins_labels:
            shared = words[first.start : joint - 1]
            if entry := meaning_of(dictionaries, " ".join([*shared, words[joint + 1]])):
                yield Hit(first.start, joint + 2, entry, 0)


def _is_label(word: str) -> bool:
    """Whether a word can tell one type from another, as the "B" of "hepatitis B" does."""
    return len(word) <= 3 and (word.isupper() or word.isdecimal())


def _conjuncts(words: list[str], joint: int, edges: set[int]) -> Iterator[int]:
    """Yields the word before the conjunction, then those that commas or slashes join to it."""
    index = joint - 2 if words[joint - 1] in (",", "-") else joint - 1
    for _ in range(_MAX_CONJUNCTS):
        if index < 0 or not words[index].isalpha() or index + 1 in edges:
            return
        yield index
        if index in edges or words[index - 1] != ",":
            return
        index -= 2


@cache
def _runs() -> dict[tuple[str, ...], list[str]]:
    rows = read_rules(RESOURCES / "rules/slash-lists.tsv")
    return {tuple(run.split("/")): terms.split("; ") for run, terms in rows}


def slash_lists(dictionaries: Dictionaries, tokens: Tokens) -> Iterator[Hit]:
    """Yields a hit for each item of a known run such as "n/v/d".

    A letter means something only beside the others of its run, so "d/c" alone stays "discontinue".
    """
    words, done = tokens.words, 0
    for slash in places_of(_SLASHES, words):
        start = slash - 1
        if start < done:
            continue
        items = [words[start].lower()]
        for index in range(slash, min(len(words) - 1, start + 2 * _MAX_RUN - 1), 2):
            if words[index] not in _SLASHES:
                break
            items.append(words[index + 1].lower().removesuffix("."))
        known = (run for size in range(len(items), 1, -1) if (run := _runs().get(tuple(items[:size]))))
        if terms := next(known, None):
            done = start + 2 * len(terms)
            if items[:2] == ["h", "h"] and _HEMATOCRIT_FIRST.match(" ".join(words[done - 1 : done + 9])):
                terms = terms[::-1]
            for index, term in zip(range(start, done, 2), terms, strict=True):
                yield Hit(index, index + 1, meaning_of(dictionaries, term) or Entry(NO_GROUP, ()), 0)
