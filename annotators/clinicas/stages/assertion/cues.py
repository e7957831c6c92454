"""Finds cue phrases in a sentence."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

# Cues have their own plain words, so that they read the same whoever tokenised the note.
_WORD = re.compile(
    r"[^\W_]{1,8}?(?=n['’]t\b)|n['’]t\b|\d++\.\d+|[^\W_]++(?:[\u0300-\u036f]++[^\W_]*+)*+|\S", re.IGNORECASE
)
_RULES = ""
_YEAR = re.compile(r"(?:19|20)\d\d")
LIMITS = ("end", "pause")


@dataclass(frozen=True, slots=True)
class Rule:
    """What a phrase does. `resources/rules/cues.tsv` explains the values."""

    effect: str
    reach: str
    groups: frozenset[str]
    max_words: int | None = None
    max_mentions: int | None = None


@dataclass(frozen=True, slots=True)
class Cue:
    start: int
    stop: int
    rule: Rule


class Sentence:
    def __init__(self, text: str, begin: int, end: int) -> None:
        matches = list(_WORD.finditer(text, begin, end))
        self.text, self.begin, self.end = text, begin, end
        self.words = [match[0].lower().replace("’", "'") for match in matches]
        if not text[begin:end].isascii():
            self.words = [normalize("NFC", word) for word in self.words]
        self.begins = [match.start() for match in matches]
        self.ends = [match.end() for match in matches]

    def is_joined_to_next(self, index: int) -> bool:
        return self.begins[index + 1 : index + 2] == [self.ends[index]]

    def overlapping(self, begin: int, end: int) -> tuple[int, int]:
        return bisect_right(self.ends, begin), bisect_left(self.begins, end)


def _keys(word: str) -> list[str]:
    """In a phrase, after its first word, `*` stands for any word or number and `yyyy` for a year."""
    return [word, *(["*"] if word.isalnum() else []), *(["yyyy"] if _YEAR.fullmatch(word) else [])]


class CueIndex:
    def __init__(self) -> None:
        # Maps a word to the words that can follow it, and `_RULES` to the rules of a phrase that ends there.
        self._trie: dict[str, Any] = {}
        self._patterns: list[tuple[re.Pattern[str], Rule]] = []

    def rules_of(self, phrase: str) -> list[Rule]:
        """Returns the phrase's own list of rules, to add to or remove from."""
        node = self._trie
        for word in Sentence(phrase, 0, len(phrase)).words:
            node = node.setdefault(word, {})
        rules: list[Rule] = node.setdefault(_RULES, [])
        return rules

    def add_pattern(self, pattern: re.Pattern[str], rule: Rule) -> None:
        self._patterns.append((pattern, rule))

    def find(self, sentence: Sentence, fits: Callable[[Cue], bool]) -> list[Cue]:
        """Returns the cues that fit their place, in order. One that lies inside a longer cue is left out."""
        matches = defaultdict(list)
        for start, stop, rule in self._matches(sentence):
            if fits(Cue(start, stop, rule)):
                matches[start, stop].append(rule)
        cues = []
        reached = hidden = 0
        for start, stop in sorted(matches, key=lambda span: (span[0], -span[1])):
            if stop > reached and start >= hidden:
                rules = matches[start, stop]
                # An exception to a phrase with a wildcard is as long as that phrase.
                ignored = {rule.effect for rule in rules if rule.reach == "ignore"}
                cues += [Cue(start, stop, rule) for rule in rules if rule.effect not in ignored or rule.reach in LIMITS]
                # The end of a scope hides nothing: "and has no" ends one scope and opens another.
                if any(rule.reach not in (*LIMITS, "lift") for rule in rules):
                    reached = stop
                if ignored:
                    hidden = stop
        return cues

    def _matches(self, sentence: Sentence) -> Iterator[tuple[int, int, Rule]]:
        words = sentence.words
        for start in [index for index, word in enumerate(words) if word in self._trie]:
            nodes, stop = [self._trie[words[start]]], start + 1
            while nodes:
                yield from ((start, stop, rule) for node in nodes for rule in node.get(_RULES, ()))
                keys = _keys(words[stop]) if stop < len(words) else []
                nodes, stop = [node[key] for node in nodes for key in keys if key in node], stop + 1
        for pattern, rule in self._patterns:
            for match in pattern.finditer(sentence.text, sentence.begin, sentence.end):
                if match[0].strip():
                    yield *sentence.overlapping(*match.span()), rule
