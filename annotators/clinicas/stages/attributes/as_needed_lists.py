"""Finds the lists whose heading says that all their drugs are taken as needed, such as Epic's "PRN Meds:"."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.prescriptions import AS_NEEDED

# The list is the rest of the heading's sentence or, if there is none, the lines below up to a blank one or a heading.
_LIST = re.compile(
    r"(?:[\n.][ \t]*+| (?=PRN M\w++:))(?P<words>PRN|[Pp]rn|As [Nn]eeded|AS NEEDED)"
    r"(?i:(?:'?s| med(?:ication|icine)?s?)?(?: given| used| received)?:|s| med(?:ication|icine)?s?)"
    r"(?:(?<=:)[ \t.]*+[^\s.](?:(?!\. +[A-Z]|(?<!,)  |[A-Z][a-z]++:)[^\r\n]){0,600}+|"
    r"(?:[ \t.]*+\r?\n(?![A-Za-z/ ]{2,24}:|(?i:sched|continuous))[^\r\n]{1,300}+){1,40}+)"
)


def as_needed_by_heading(text: str, mentions: Sequence[Mention]) -> dict[int, Attribute]:
    """Maps the `id` of each drug in such a list to its heading, as a frequency. The mentions are in text order."""
    found: dict[int, Attribute] = {}
    # With a line break before the note, each offset is one too high.
    for listed in _LIST.finditer(f"\n{text}"):
        first, last = (bisect_left(mentions, offset - 1, key=lambda m: m.begin) for offset in listed.span())
        heading = Attribute(listed.start("words") - 1, listed.end("words") - 1, listed["words"], "frequency", AS_NEEDED)
        found |= {id(drug): heading for drug in mentions[first:last] if drug.group == "drug" and not drug.allergy}
    return found
