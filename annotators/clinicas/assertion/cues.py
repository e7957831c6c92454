"""Loads the cue phrases and finds them in a sentence."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from clinicas.rule_files import read_rules
from clinicas.stage import RESOURCES

# Cues have their own plain tokens, so that they read the same whoever tokenised the note.
_WORD = re.compile(r"[^\W_]+?(?=n['’]t\b)|n['’]t\b|\d+\.\d+|[^\W_]+|\S", re.IGNORECASE)
_ALTERNATIVES = re.compile(r"\(([^()]*\|[^()]*)\)")
_ALL_BUT_ANATOMY = frozenset(["disorder", "finding", "procedure", "drug", "lab", "device", "other"])
_RULES = ""
_ANY_WORD = "*"


@dataclass(frozen=True, slots=True)
class Rule:
    effect: str
    reach: str
    groups: frozenset[str]


@dataclass(frozen=True, slots=True)
class Cue:
    start: int
    stop: int
    rule: Rule


def find_words(text: str, begin: int, end: int) -> list[re.Match[str]]:
    return list(_WORD.finditer(text, begin, end))


def fold(word: str) -> str:
    return word.lower().replace("’", "'")


def _expand(phrase: str) -> Iterator[str]:
    if choice := _ALTERNATIVES.search(phrase):
        for option in choice[1].split("|"):
            yield from _expand(phrase[: choice.start()] + option + phrase[choice.end() :])
    else:
        yield phrase


@cache
def _trie() -> dict[str, Any]:
    """Maps a word to the words that can follow it, and `_RULES` to the rules of a phrase that ends there."""
    root: dict[str, Any] = {}
    for effect, reach, names, phrases in read_rules(RESOURCES / "rules/cues.tsv"):
        groups = frozenset(names.replace("problem", "disorder,finding,other").split(","))
        rule = Rule(effect, reach, _ALL_BUT_ANATOMY if names == "-" else groups)
        for phrase in (phrase for pattern in phrases.split("; ") for phrase in _expand(pattern)):
            node = root
            for word in _WORD.findall(phrase):
                node = node.setdefault(word, {})
            node.setdefault(_RULES, []).append(rule)
    return root


def _phrases_at(words: Sequence[str], start: int) -> Iterator[tuple[int, list[Rule]]]:
    """Yields the end and the rules of each phrase that starts here, shortest first."""
    nodes = [_trie()]
    for index in range(start, len(words)):
        keys = (words[index], _ANY_WORD) if words[index].isalpha() else (words[index],)
        if not (nodes := [node[key] for node in nodes for key in keys if key in node]):
            return
        if rules := [rule for node in nodes for rule in node.get(_RULES, ())]:
            yield index + 1, rules


def find_cues(words: Sequence[str], in_mention: Container[int]) -> list[Cue]:
    """Returns the cues in order. One that lies inside a longer cue, or inside a mention, is left out."""
    root = _trie()
    cues = []
    reached = 0
    for start in [index for index, word in enumerate(words) if word in root]:
        for stop, rules in reversed(list(_phrases_at(words, start))):
            if all(index in in_mention for index in range(start, stop)):
                rules = [rule for rule in rules if rule.reach == "self"]
            if stop > reached:
                cues += [Cue(start, stop, rule) for rule in rules if rule.reach != "ignore"]
                # The end of a scope hides nothing: "and has no" ends one scope and opens another.
                if any(rule.reach not in ("end", "pause") for rule in rules):
                    reached = stop
    return cues
