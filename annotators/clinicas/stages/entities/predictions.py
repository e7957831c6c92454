"""Turns the clinical model's spans into mentions of whole tokens, and mends those that are badly cut."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clinicas.document.annotations import Span
from clinicas.document.tokens import Tokens
from clinicas.stages.assertion.cue_files import without_users_cues
from clinicas.stages.clinical.labels import MENTION_LABELS, group_of
from clinicas.stages.clinical.model import Found, Reading
from clinicas.stages.entities.definitions import find_definitions
from clinicas.stages.entities.senses import ambiguous_key
from clinicas.terminology.groups import PROBLEMS

# A mention neither starts nor ends with these.
_STRAY_MARKS = " \t\r\n-,/;:"
# What stands before these is a cause, and no part of a problem's name unless a dictionary says so.
_CAUSED = frozenset(["induced", "associated", "related"])
_CUTS = _CAUSED | {"(", ")"}
# A result that the model ran into its mention, as in "weak 3/5", and one that has no space before it.
_VALUE, _GLUED_NUMBER = re.compile(r" \d+[./]\d+\Z"), re.compile(r"\d+(?:[./]\d+)?")
# What the model may run into a mention: a placeholder, the "aka" before another name, or the next item's number.
_TRAILER, _ITEM_END = re.compile(r"(?: (?:XXX+|aka|\[\**)|(?<=[a-z]{4})\d\d?)\Z"), re.compile(r"[.)] ?[A-Z]")
# A compound in a trial, such as "MK-3475".
_COMPOUND = re.compile(r"[A-Z]{1,3}-\d{3,7}\b(?<!00)(?<!25)(?<!50)(?! ?m)")


class Predicted(NamedTuple):
    """One of the model's mentions, widened to whole tokens."""

    start: int
    stop: int
    group: str
    found: Found


def predicted_mentions(reading: Reading, tokens: Tokens, cue_files: tuple[Path, ...]) -> list[Predicted]:
    """Returns the model's mentions in text order. Of two that lie in one token, the first is kept."""
    mentions: list[Predicted] = []
    for found in (span for span in reading.spans if span.label in MENTION_LABELS):
        if cue_files:
            # The model may take a site's own cue, which it has never seen, for part of a name.
            begin, end = without_users_cues(reading.text, found.begin, found.end, cue_files)
            found = found._replace(begin=begin, end=end)
        phrase, group = reading.text[found.begin : found.end], group_of(found.label)
        if not phrase[0].isalnum() or not phrase[-1].isalnum():
            end = found.begin + len(phrase.rstrip(_STRAY_MARKS + "("))
            found = found._replace(begin=found.end - len(phrase.lstrip(_STRAY_MARKS + ")")), end=end)
        if trailer := _TRAILER.search(reading.text, found.begin, found.end):
            is_of_name = trailer[0].isdigit() and not _ITEM_END.match(reading.text, found.end)
            found = found if is_of_name else found._replace(end=trailer.start())
        if phrase[-1].isdigit() and group != "drug" and (value := _VALUE.search(phrase)):
            found = found._replace(end=found.end - len(value[0]))
        # The tokens of "T37.8" are "T37" and ".8". The mention must take in the first, so it takes the whole number.
        glued = _GLUED_NUMBER.match(reading.text, found.end) if group == "lab" else None
        if group == "drug" and (code := _COMPOUND.match(reading.text, found.begin)) and code.end() > found.end:
            found = found._replace(end=code.end())
        span = Span(found.begin, glued.end() if glued else found.end)
        indices = tokens.overlapping(span) if found.begin < found.end else range(0)
        if not indices or (mentions and indices.start < mentions[-1].stop):
            continue
        if len(indices) == 1 or _CUTS.isdisjoint(tokens.words[indices.start : indices.stop]):
            mentions.append(Predicted(indices.start, indices.stop, group, found))
            continue
        for part in _parts(tokens.words, indices, group):
            begin, end = max(found.begin, tokens.begins[part.start]), min(found.end, tokens.ends[part[-1]])
            mentions.append(Predicted(part.start, part.stop, group, found._replace(begin=begin, end=end)))
    return mentions


def _parts(words: list[str], indices: range, group: str) -> Iterator[range]:
    """Yields the mentions in a span that holds a bracket, or a word such as "induced"."""
    start, stop = indices.start, indices.stop
    own = words[start:stop]
    if group in PROBLEMS and (causes := [index for index in indices[:-1] if words[index] in _CAUSED]):
        is_joined = causes[-1] == start or words[causes[-1] - 1] == "-"
        start = causes[-1] + 1 if is_joined else start
    if ")" in own[:-1] and "(" not in own:
        start = max(start, indices.start + own.index(")") + 1)
    elif own[-1] == ")" and "(" not in own[1:]:
        start, stop = start + (own[0] == "("), stop - 1
    # A definition is two mentions. But "hemoglobin (Hb) 9" has one result, and "isoniazid (INH) 300 mg" is one order.
    is_one = group in ("drug", "lab") and any(word[:1].isdigit() for word in words[stop : stop + 2])
    defined = [] if is_one else list(find_definitions([*words[start:stop], ")"]))
    if defined and defined[0][0].start > defined[0][1].start:
        short = defined[0][0]
        yield range(start, start + short.start - 1)
        yield range(start + short.start, start + short.stop)
    elif "(" in words[start + 1 : stop - 1] and ")" not in words[start:stop]:
        # The span ends within a bracket, so it takes all of that or none.
        yield range(start, stop + 1 if words[stop : stop + 1] == [")"] else words.index("(", start + 1))
    elif start < stop:
        yield range(start, stop)


def groups_by_token(reading: Reading, predicted: list[Predicted], tokens: Tokens) -> list[str]:
    """Returns the group that the model gives each token, or "" for none."""
    groups = [""] * len(tokens)
    for found in reading.spans:
        if found.label == "site":
            indices = tokens.overlapping(Span(found.begin, found.end))
            groups[indices.start : indices.stop] = ["anatomy"] * len(indices)
    for start, stop, group, _ in predicted:
        groups[start:stop] = [group] * (stop - start)
        # An abbreviation before the head of a finding is most often its site, as in "CVA tenderness".
        for index in range(start, stop - 1) if group == "finding" else ():
            if ambiguous_key(tokens.words[index]):
                groups[index] = "anatomy"
    return groups
