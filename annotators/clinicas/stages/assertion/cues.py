"""Finds cue phrases in a sentence."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from unicodedata import normalize

from clinicas.stages.assertion.vocabulary import CANCELS
from clinicas.word_cache import word_cache

# Cues have their own plain words, so that they read the same whoever tokenised the note.
_WORD = re.compile(
    r"(?! )([a-z]++(?=[ ,.:/])|[^\W_]{1,8}?(?=n['’]t\b)|n['’]t\b|\d++\.\d+|[^\W_]++(?:[\u0300-\u036f]++[^\W_]*+)*+|\S)",
    re.IGNORECASE,
)
# Keys of the trie that are no words: a phrase's rules, and the sign that a wildcard can follow. No phrase has `_END`.
_RULES, _OPEN, _END = "", " ", "  "
_YEAR = re.compile(r"(?:19|20)\d\d")
LIMITS = ("end", "pause")
_HIDE_NOTHING = (*LIMITS, "lift", "topic")


@dataclass(frozen=True, slots=True)
class Rule:
    """What a phrase does. `resources/rules/cues.tsv` explains the values."""

    effect: str
    reach: str
    groups: frozenset[str]
    max_words: int | None = None
    max_mentions: int | None = None
    is_sure: bool = False
    is_users: bool = False

    @property
    def is_veto(self) -> bool:
        """Whether it takes an effect away, as `not-stopped!` does, even where the clinical model gives that effect."""
        return self.is_sure and self.effect in CANCELS

    @property
    def hides_others(self) -> bool:
        """Whether the cues inside its phrase are passed over.

        The end of a scope hides nothing: "and has no" ends one scope and opens another. Nor does "pending cultures",
        which affirms the drug before it, hide that the cultures are pending.
        """
        return not (
            self.reach in _HIDE_NOTHING or self.is_veto or (self.effect, self.reach) == ("affirmed", "backward")
        )


@dataclass(slots=True)
class Cue:
    """A rule's phrase, found at the words of a sentence from `start` up to `stop`."""

    start: int
    stop: int
    rule: Rule


Matches = dict[tuple[int, int], list[Rule]]


class Sentence:
    """The words of `text[begin:end]` in lower case, with their offsets, as cues are matched against them."""

    def __init__(self, text: str, begin: int, end: int) -> None:
        self.text, self.begin, self.end = text, begin, end
        own = text[begin:end]
        is_ascii = own.isascii()
        # Gaps and words alternate.
        self._pieces = _WORD.split(own.lower() if is_ascii else own)
        self._offsets: list[int] = []
        self.words = self._pieces[1::2]
        if not is_ascii:
            self.words = [normalize("NFC", word.lower().replace("’", "'")) for word in self.words]

    @property
    def offsets(self) -> list[int]:
        """Where each gap and each word starts, in turn. Most sentences have no cue, and never need them."""
        if not self._offsets:
            self._offsets = list(accumulate(map(len, self._pieces), initial=self.begin))
        return self._offsets

    def span(self, start: int, stop: int) -> tuple[int, int]:
        """Returns the offsets in the text of the words from `start` up to `stop`."""
        offsets = self.offsets
        return offsets[2 * start + 1], offsets[2 * stop]

    def is_joined_to_next(self, index: int) -> bool:
        """Whether the word at this index touches the one after it."""
        return index + 1 < len(self.words) and not self._pieces[2 * index + 2]

    def overlapping(self, begin: int, end: int) -> tuple[int, int]:
        """Returns the index of the first word that a span touches, and the index after the last."""
        offsets, n_words = self.offsets, len(self.words)
        start = (bisect_right(offsets, begin, 1, 2 * n_words + 1) - 1) // 2
        return start, bisect_left(offsets, end, 1, 2 * n_words + 1) // 2


@word_cache
def _words_of(piece: str) -> list[str]:
    """Cuts a piece of a phrase that has no space. Tens of thousands of phrases share a thousand such pieces."""
    return Sentence(piece, 0, len(piece)).words


class CueIndex:
    """The phrases and patterns of cues, each with its rules."""

    def __init__(self) -> None:
        # Maps a word to the words that can follow it.
        self._trie: dict[str, Any] = {}
        # By their first word, the phrases that no text has needed yet. Putting them all in the trie is slow.
        self._waiting: dict[str, list[tuple[str, Rule]]] = {}
        self._patterns: list[tuple[re.Pattern[str], Rule]] = []

    def add_phrase(self, phrase: str, rule: Rule) -> None:
        """Adds a rule that applies wherever the words of a phrase stand together."""
        words = _words_of(phrase.lstrip().partition(" ")[0])
        if words and words[0] in self._trie:
            _own_rules(self._trie, phrase).append(rule)
        elif words:
            self._waiting.setdefault(words[0], []).append((phrase, rule))

    def rules_of(self, phrase: str) -> list[Rule]:
        """Returns the phrase's own list of rules, to remove from."""
        self._add_branches(Sentence(phrase, 0, len(phrase)).words[:1])
        return _own_rules(self._trie, phrase)

    def _add_branches(self, words: list[str]) -> None:
        """Moves the phrases that start with any of these words into the trie."""
        for word in self._waiting.keys() & words:
            # Another thread must never see half a branch.
            trie: dict[str, Any] = {}
            for phrase, rule in self._waiting.get(word, ()):
                _own_rules(trie, phrase).append(rule)
            self._trie.update(trie)
            self._waiting.pop(word, None)

    def add_pattern(self, pattern: re.Pattern[str], rule: Rule) -> None:
        """Adds a rule that applies wherever a regular expression matches a sentence's text."""
        self._patterns.append((pattern, rule))

    def rules_for(self, phrase: str) -> list[Rule]:
        """Returns the rules that match the whole of a phrase."""
        words = Sentence(phrase, 0, len(phrase))
        return self.matches(words).get((0, len(words.words)), [])

    def matches(self, sentence: Sentence) -> Matches:
        """Returns the rules of every phrase and pattern in the sentence, by the span of words."""
        found: Matches = {}
        self._add_branches(sentence.words)
        words, trie = [*sentence.words, _END], self._trie
        for start, word in enumerate(words):
            # Most words that can open a phrase are common ones, which the next word does not bear out.
            if word in trie and (_RULES in (node := trie[word]) or words[start + 1] in node or _OPEN in node):
                _follow(node, words, start, start + 1, found)
        for pattern, rule in self._patterns:
            for match in pattern.finditer(sentence.text, sentence.begin, sentence.end):
                if match[0].strip():
                    span = sentence.overlapping(*match.span())
                    found[span] = [*found.get(span, ()), rule]
        return found


def _own_rules(trie: dict[str, Any], phrase: str) -> list[Rule]:
    """Returns the list of rules at the end of a phrase's path, which it makes if need be."""
    node = trie
    for piece in phrase.split(" "):
        for word in _words_of(piece):
            if word in ("*", "yyyy"):
                node[_OPEN] = True
            node = node.setdefault(word, {})
    rules: list[Rule] = node.setdefault(_RULES, [])
    return rules


def _follow(node: dict[str, Any], words: list[str], start: int, stop: int, found: Matches) -> None:
    """Adds the phrases at and below a node. After a phrase's first word, `*` is any word and `yyyy` a year."""
    while True:
        if _RULES in node and (rules := node[_RULES]):
            found[start, stop] = [*found[start, stop], *rules] if (start, stop) in found else rules
        word = words[stop]
        stop += 1
        if _OPEN in node:
            if "*" in node and (word.isalnum() or word[:1].isdigit()):
                _follow(node["*"], words, start, stop, found)
            if "yyyy" in node and len(word) == 4 and _YEAR.fullmatch(word):
                _follow(node["yyyy"], words, start, stop, found)
        if word not in node:
            return
        node = node[word]


def longest_cues(matches: Matches, fitting: Callable[[int, int, list[Rule]], list[Rule]]) -> list[Cue]:
    """Returns the cues in order, leaving out any that lies inside a longer one.

    Args:
        matches: From `CueIndex.matches`.
        fitting: Takes a span of words and its rules, and returns those that fit that place.
    """
    cues = []
    reached = hidden = 0
    for start, negative_stop in sorted([(start, -stop) for start, stop in matches]):
        if (stop := -negative_stop) > reached and start >= hidden:
            rules = fitting(start, stop, matches[start, stop])
            # An exception to a phrase with a wildcard is as long as that phrase.
            ignored: tuple[str, ...] = ()
            for rule in rules:
                if rule.reach == "ignore":
                    ignored += (rule.effect,)
            for rule in rules:
                if rule.effect not in ignored or rule.reach in LIMITS:
                    cues.append(Cue(start, stop, rule))
                if rule.hides_others:
                    reached = stop
            if ignored:
                hidden = stop
    return cues
