"""Finds the dictionaries' terms in a note, and chooses among those that overlap."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from clinicas.document import Document
from clinicas.terminology.dictionary import (
    AMBIGUOUS,
    CAPITALS,
    LOOSE,
    NO_GROUP,
    UNSOUGHT,
    Dictionary,
    Entry,
    Hit,
    Meaning,
)
from clinicas.terminology.groups import broad_group
from clinicas.terminology.normalization import STOP_WORDS, tokenize
from clinicas.terminology.opening import Dictionaries

BySpan = dict[tuple[int, int], list[Hit]]
_WRAP = re.compile(r"[ \t]*(?:\r\n|\r|\n)[ \t]*")
_VERBAL = ("disorder", "procedure")
PLACING = ("in", "on", "to")
_LEFT_OPEN = re.compile(r"(?i)unspecified|not elsewhere|generalized")
_MIN_LOOSE_LENGTH = 6
_CLAUSE_EDGES = frozenset(".;:()-*•")


class Matches(NamedTuple):
    """All that the dictionaries have in a note, whether or not the note means it."""

    sentences: list[range]
    # The hits of each dictionary.
    hits: list[list[Hit]]


def search(dictionaries: Dictionaries, document: Document) -> Matches:
    """Looks for each dictionary's terms in the note's sentences."""
    sentences = _unwrapped_sentences(document)
    return Matches(sentences, [list(dictionary.search(document.tokens, sentences)) for dictionary in dictionaries])


def _unwrapped_sentences(document: Document) -> list[range]:
    """Joins the sentences that only a line wrap divides, as it does all of cTAKES' own."""
    tokens = document.tokens
    joined: list[range] = []
    for sentence in document.sentence_ranges():
        first = sentence.start
        is_open = joined and tokens.words[first - 1].isalpha() and tokens.words[first].islower()
        if is_open and _WRAP.fullmatch(document.text, tokens.ends[first - 1], tokens.begins[first]):
            joined[-1] = range(joined[-1].start, sentence.stop)
        else:
            joined.append(sentence)
    return joined


def meant_hits(matches: Matches, words: list[str], predicted: list[str]) -> BySpan:
    """Returns the hits that the note means. `predicted` is each token's group by the clinical model, or ""."""
    by_span: BySpan = {}
    loose: BySpan = {}
    for hits in matches.hits:
        own: BySpan = {}
        own_loose: BySpan = {}
        for hit in hits:
            if not hit.flags & (AMBIGUOUS | CAPITALS) or is_meant(hit, words, predicted):
                (own_loose if hit.flags & LOOSE else own).setdefault(hit[:2], []).append(hit)
        by_span.update(own)
        loose.update(own_loose)
    if loose:
        inside = {index for start, stop in loose for index in range(start, stop)}
        near = (hits for (_, stop), hits in by_span.items() if stop - 1 in inside)
        heads = {(hit.stop - 1, broad_group(hit.entry.group)) for hits in near for hit in hits}
        edges = {sentence.start for sentence in matches.sentences} | {len(words)}
        for span in sorted(loose.keys() - by_span.keys()):
            if hits := [hit for hit in loose[span] if _is_paraphrase(hit, words, predicted, heads, edges)]:
                _add_paraphrase(by_span, hits, words)
    return by_span


def _add_paraphrase(by_span: BySpan, hits: list[Hit], words: list[str]) -> None:
    """In "pain in the knee" the mention stays "pain", so that it relates to its site, and gains the finer code."""
    start, stop, entry, _ = hits[0]
    link = next((index for index in range(start + 1, stop) if words[index].lower() in PLACING), stop)
    heads = [hit for hit in by_span.get((start, link), []) if broad_group(hit.entry.group) == broad_group(entry.group)]
    if heads:
        by_span[start, link] = [heads[0]._replace(entry=refined(heads[0].entry, [entry]))]
    else:
        by_span[start, stop] = hits


def refined(entry: Entry, finer: list[Entry]) -> Entry:
    """Returns a meaning with the codes of finer ones before its own, and the group of the first.

    ICD-10-CM's "Pain, unspecified" excludes a pain that has a site, so such a class gives way to the finer one.
    """
    concepts = [concept for other in finer for concept in other.concepts]
    is_classed = any(concept.scheme == "ICD10CM" for concept in concepts)
    for concept in entry.concepts:
        if not (is_classed and concept.scheme == "ICD10CM" and _LEFT_OPEN.search(concept.name or "")):
            concepts.append(concept)
    return Entry(finer[0].group, tuple(dict.fromkeys(concepts)))


def is_in_capitals(word: str) -> bool:
    """Whether a word is in capitals. A plural such as "PVCs" is, but "Is" is not."""
    return word.isupper() or (len(word) > 2 and word.removesuffix("s").isupper())


def is_among_capitals(words: list[str], start: int, stop: int) -> bool:
    """Whether the words around these are in capitals too, and are not all abbreviations."""
    around = [word for word in words[max(0, start - 3) : start] + words[stop : stop + 3] if word[:1].isalpha()]
    has_ordinary_word = any(len(word) > 4 or word.lower() in STOP_WORDS for word in around)
    return has_ordinary_word and all(word.isupper() for word in around)


def is_meant(hit: Hit, words: list[str], predicted: list[str]) -> bool:
    """Whether the note means a term that is ambiguous, or that counts only in capitals."""
    is_ambiguous = bool(hit.flags & AMBIGUOUS)
    if hit.flags & CAPITALS:
        if not is_in_capitals("".join(words[hit.start : hit.stop])):
            return False
        is_ambiguous |= is_among_capitals(words, hit.start, hit.stop)
    if not is_ambiguous or broad_group(predicted[hit.stop - 1]) == broad_group(hit.entry.group):
        return True
    return hit.entry.group == "lab" and _has_value(words, hit)


def _has_value(words: list[str], hit: Hit) -> bool:
    after = [word for word in words[hit.stop : hit.stop + 2] if word not in (":", "=", "is", "was", "of")]
    return "".join(after)[:1].isdigit() or words[max(0, hit.start - 1)] == "%"


def _is_ordered(words: list[str]) -> bool:
    """Whether another order would change the meaning, as it does in "cholecystitis without cholelithiasis"."""
    return any(word.lower() == "without" for word in words)


def _is_paraphrase(
    hit: Hit, words: list[str], predicted: list[str], heads: set[tuple[int, str]], edges: set[int]
) -> bool:
    """Reworded, a term must still have a head of its own kind: "pain in the back", but not "the pain back in May"."""
    start, stop, kind = hit.start, hit.stop, broad_group(hit.entry.group)
    if not hit.entry.concepts or hit.flags & CAPITALS or _is_ordered(words[start:stop]):
        return False
    if words[start].isdigit() and words[start - 1 : start] == ["/"]:
        # "Anemia 2/2 CKD" is not of stage 2.
        return False
    if stop - start == 1:
        return kind in _VERBAL and broad_group(predicted[start]) == kind
    if commas := words[start:stop].count(","):
        # Only a whole entry of a problem list is inverted, as in "Hypertension, essential".
        is_entry = (start in edges or not words[start - 1][-1:].isalpha()) and words[start - 1 : start] != [","]
        if commas > 1 or not is_entry or not (stop in edges or words[stop] in _CLAUSE_EDGES):
            return False
        if (stop - 1, kind) in heads:
            return False
    head = next((index - 1 for index in range(start + 1, stop) if words[index].lower() in STOP_WORDS), stop - 1)
    if (head, kind) in heads or broad_group(predicted[head]) == kind:
        return True
    is_long = sum(word.isalnum() and word.lower() not in STOP_WORDS for word in words[start:stop]) > 2
    return (is_long or kind == "procedure") and any((index, kind) in heads for index in range(start, stop))


def choose(by_span: BySpan, predicted: list[str]) -> list[Hit]:
    """Keeps the longest hits, and the anatomical sites inside them."""
    chosen = []
    # For each token, whether a chosen site covers it, and whether another term does.
    sites, taken = bytearray(len(predicted)), bytearray(len(predicted))
    ranked = [(start - stop, hits[0].flags & LOOSE, -start, stop, hits) for (start, stop), hits in by_span.items()]
    for _, _, _, stop, hits in sorted(ranked):
        hit = hits[0] if len(hits) == 1 else next((h for h in hits if h.entry.group == predicted[stop - 1]), hits[0])
        span, group = slice(hit.start, stop), hit.entry.group
        rivals = sites if group == "anatomy" else taken
        # "Gall bladder" holds no other mention, while "chest pain" holds a site.
        if 1 not in rivals[span] and (rivals is sites or 0 in sites[span]):
            rivals[span] = b"\1" * (stop - hit.start)
            if group == NO_GROUP:
                sites[span] = taken[span]
            chosen.append(hit)
    return in_text_order(chosen)


def in_text_order(hits: Iterable[Hit]) -> list[Hit]:
    """Returns the hits sorted by their start, the longest first."""
    return sorted(hits, key=lambda hit: (hit.start, -hit.stop))


@lru_cache(maxsize=20_000)
def whole_hits(dictionaries: Dictionaries, phrase: str) -> tuple[Meaning, ...]:
    """Returns the meanings of the terms that cover all of a phrase, those of the last dictionary first."""
    meanings: list[Meaning] = []
    for dictionary in reversed(dictionaries):
        if isinstance(dictionary, Dictionary):
            meanings += dictionary.whole(phrase)
        else:
            tokens = tokenize(phrase)
            hits = dictionary.search(tokens, [range(len(tokens))])
            meanings += (Meaning(hit.entry, hit.flags) for hit in hits if hit[:2] == (0, len(tokens)))
    return tuple(meanings)


@lru_cache(maxsize=20_000)
def meaning_of(dictionaries: Dictionaries, phrase: str) -> Entry | None:
    """Returns the meaning of a phrase that is a term as it stands, or None."""
    return next((hit.entry for hit in whole_hits(dictionaries, phrase) if not hit.flags & (LOOSE | UNSOUGHT)), None)


def meaning_in_group(dictionaries: Dictionaries, phrase: str, group: str) -> Entry | None:
    """Returns the coded meaning of a mention whose group is known, or None.

    The term's case and ambiguity do not count, since the group settles them. A term in the same words comes before one
    in other words, and one of this very group before one of its family.
    """
    if not (whole := whole_hits(dictionaries, phrase)):
        return None
    hits = [hit for hit in whole if hit.entry.concepts and broad_group(hit.entry.group) == broad_group(group)]
    is_no_term = any(hit.entry.group == NO_GROUP and not hit.flags & LOOSE for hit in whole)
    if len(phrase) < _MIN_LOOSE_LENGTH or is_no_term or _is_ordered(phrase.split()):
        # Stemming would make "CTP" of "CTPE", and "high palate" of "palate elevates".
        hits = [hit for hit in hits if not hit.flags & LOOSE]
    best = min(hits, key=lambda hit: (hit.flags & LOOSE, hit.entry.group != group), default=None)
    return best.entry if best else None
