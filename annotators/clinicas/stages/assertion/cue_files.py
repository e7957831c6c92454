"""Loads our cues, and then a user's own."""

import re
from functools import cache
from itertools import product
from pathlib import Path

from clinicas.config.settings import RESOURCES
from clinicas.errors import UsageError
from clinicas.garbage import collector_paused
from clinicas.stages.assertion.context_rules import add_context_rules
from clinicas.stages.assertion.cues import CueIndex, Rule, Sentence
from clinicas.stages.assertion.vocabulary import EFFECTS, REACHES, groups_named
from clinicas.text_files import numbered_user_rules

_SHIPPED = RESOURCES / "rules/cues.tsv"
_COLUMNS = ("effect", "reach", "groups", "phrases")
_ALTERNATIVES = re.compile(r"\(([^()]*\|[^()]*)\)")
# Removing a phrase as a negation also removes it as a sign that something has ended, and so on.
_FINER_EFFECTS = {"negated": ("resolved", "stopped"), "family": ("other",)}


@cache
@collector_paused()
def load_cues(user_files: tuple[Path, ...]) -> CueIndex:
    """Returns an index of our cues and then the user's. Raises UsageError, with the file and line, for a bad rule."""
    index = CueIndex()
    for path in (_SHIPPED, *user_files):
        try:
            if path.suffix.lower() == ".json":
                add_context_rules(index, path)
            else:
                _add_table(index, path)
        except OSError as error:
            raise UsageError(f"cannot read the cue file {path}: {error.strerror}") from error
        except ValueError as error:
            raise UsageError(f"{path}: {error}") from error
    return index


def without_users_cues(text: str, begin: int, end: int, user_files: tuple[Path, ...]) -> tuple[int, int]:
    """Returns the offsets of a phrase without the user's own cues at its start and end, unless nothing else is left."""
    phrase = Sentence(text, begin, end)
    start, stop = 0, len(phrase.words)
    for (first, last), rules in sorted(load_cues(user_files).matches(phrase).items()):
        reaches = {rule.reach for rule in rules if rule.is_users}
        if first == start and last < stop and reaches & {"forward", "next"}:
            start = last
        elif first > start and last == stop and reaches & {"backward", "last"}:
            stop = first
    return phrase.span(start, stop) if stop else (begin, end)


def _add_table(index: CueIndex, path: Path) -> None:
    rows = list(numbered_user_rules(path))
    # Below a header, the columns may be in any order, and among others.
    headers = (place for place, (_, cells) in enumerate(rows) if set(_COLUMNS) <= set(map(str.lower, cells)))
    if (header := next(headers, None)) is not None:
        names = [name.lower() for name in rows[header][1]]
        order = [names.index(column) for column in _COLUMNS]
        rows = [(number, [cells[i] for i in order if i < len(cells)]) for number, cells in rows[header + 1 :]]
    for number, cells in rows:
        try:
            if [cell.lower() for cell in cells[:2]] != ["effect", "reach"]:
                _add_line(index, cells, is_users=path != _SHIPPED)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from error


def _add_line(index: CueIndex, cells: list[str], *, is_users: bool) -> None:
    if len(cells) != 4:
        raise ValueError("a cue has four columns, divided by tabs or commas: effect, reach, groups, phrases")
    effect, reach, groups = (cell.lower() for cell in cells[:3])
    effect, is_sure = effect.removesuffix("!"), effect.endswith("!")
    for column, value, choices in [("effect", effect, EFFECTS), ("reach", reach, REACHES)]:
        if value not in choices:
            raise ValueError(f"there is no {column} '{value}'; use one of {', '.join(choices)}")
    rule = Rule(effect, reach, groups_named(groups.replace(",", " ").split()), is_sure=is_sure, is_users=is_users)
    patterns = re.split(r"(?<=\S)\s*;\s+", cells[3])
    for phrase in (phrase for pattern in patterns for phrase in _expand(pattern) if phrase.strip()):
        if reach == "remove":
            _remove(index, phrase, effect)
        else:
            index.add_phrase(phrase, rule)


def _remove(index: CueIndex, phrase: str, effect: str) -> None:
    rules = index.rules_of(phrase)
    kept = [rule for rule in rules if rule.effect not in (effect, *_FINER_EFFECTS.get(effect, ()))]
    if kept == rules:
        raise ValueError(f"'{phrase}' is not a cue for {effect}, so it cannot be removed")
    rules[:] = kept


def _expand(pattern: str) -> list[str]:
    """Returns each phrase that a pattern such as "(no|denies) (any |)pain" stands for."""
    # Plain text and sets of alternatives take turns.
    pieces = _ALTERNATIVES.split(pattern)
    if len(pieces) == 1:
        return pieces
    choices = [piece.split("|") if number % 2 else [piece] for number, piece in enumerate(pieces)]
    phrases = list(map("".join, product(*choices)))
    is_nested = "|" in "".join(pieces[::2])
    if not is_nested:
        return phrases
    # An outer alternative comes up once for each inner one.
    return list(dict.fromkeys(inner for phrase in phrases for inner in _expand(phrase)))
