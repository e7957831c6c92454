"""Chooses a mention's term from the words around it, by `word-senses.tsv`: a "rub" is pleural or pericardial."""

import re
from functools import cache

from clinicas.config.settings import RESOURCES
from clinicas.stages.entities.context import Context
from clinicas.terminology.groups import PROBLEMS
from clinicas.text_files import read_rules

# In place of a term: the mention keeps its own meaning, or gets no code.
SAME, NO_TERM = "=", "-"
_MENTION = "@"


@cache
def _senses() -> dict[tuple[str, str], list[tuple[str, str]]]:
    """Returns, by group and word, each term with its cues."""
    cue_sets: dict[str, str] = {}
    senses: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for row in read_rules(RESOURCES / "rules/word-senses.tsv"):
        if len(row) == 2:
            cue_sets[row[0]] = row[1]
            continue
        group, words, term, cues, *_ = [*row, ""]
        for name, pattern in cue_sets.items():
            cues = cues.replace(name, pattern)
        for word in words.split("|"):
            senses.setdefault((group, word), []).append((term, cues))
    return senses


@cache
def _compiled(cues: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![a-z])(?:{cues})")


def term_in_context(phrase: str, group: str, context: Context) -> str:
    """Returns the term that the nearest cue makes of a mention, `NO_TERM`, or `SAME` if its words need no context."""
    senses = _senses().get(("problem" if group in PROBLEMS else group, phrase.lower()))
    # "GIST", "PAD" and "METs" are not the everyday words.
    if not senses or (group in PROBLEMS and len(phrase) < 5 and phrase.removesuffix("s").isupper()):
        return SAME
    # What follows the end of the sentence is mostly about the next organ.
    before, after = (side.replace(_MENTION, " ") for side in (context.before, re.split(r"\.(?!\d)", context.after)[0]))
    found = [
        (max(len(before) - cue.end(), cue.start() - len(before), 0), term)
        for term, cues in senses
        if cues
        for cue in _compiled(cues).finditer(before + _MENTION + after)
    ]
    return min(found)[1] if found else next((term for term, cues in senses if not cues), NO_TERM)
