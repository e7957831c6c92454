"""Tells the terms that mean something else where they stand: "5 feet", "H&E", "p < 0.05"."""

import re
from functools import cache

from clinicas.config.settings import RESOURCES
from clinicas.document.annotations import Mention
from clinicas.text_files import read_rules

# How many characters before a term its pattern may start.
_REACH = 32
# How many characters on each side of it are its passage.
_PASSAGE = 300
# The start of a person's name, or of what a placeholder such as "**NAME[AAA]" holds.
_NAMING = re.compile(r"(?:\b(?:Mrs?|MRS|Ms|Dr|Prof|Rev|Sgt|Capt)\.? [A-Z]|\*\*[A-Z-]{3,9}\[.)\Z")
# A name in capitals shows by what follows it too: "MR. DOE IS A 45", "Name: DOE, JANE".
_NAME_IN_CAPITALS = re.compile(
    r"\b(?:M[RS]|DR)\.? [A-Z]++ IS AN? |\b(?i:name): *+[A-Z]++, ?[A-Z]|: *+[A-Z]++, ?[A-Za-z]++\s++(?:MRN|DOB)\b"
)
_DRUG, _UNCODED_DRUG = "<drug with a capital>", "<drug without a code>"


@cache
def _patterns() -> dict[str, list[tuple[str, str, str]]]:
    patterns: dict[str, list[tuple[str, str, str]]] = {}
    for terms, *sides in read_rules(RESOURCES / "rules/not-mentions.tsv"):
        before, after, unless, *_ = ("" if side == "-" else side for side in [*sides, "-"])
        for term in terms.split("|"):
            patterns.setdefault(term, []).append((rf"(?:{before})\Z", after, unless))
    return patterns


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def _is_name_in_capitals(text: str, mention: Mention) -> bool:
    name = _NAME_IN_CAPITALS.search(text, max(0, mention.begin - _REACH), mention.end + _REACH)
    return bool(name and name.start() <= mention.begin and mention.end <= name.end())


def is_false(text: str, mention: Mention) -> bool:
    """Whether a mention is a name, or `not-mentions.tsv` rules it out."""
    if mention.text[:1].isupper() and _NAMING.search(text, max(0, mention.begin - 12), mention.begin + 1):
        return True
    if mention.text.isupper() and _is_name_in_capitals(text, mention):
        return True
    patterns = _patterns().get(mention.text.lower(), [])
    if mention.group == "drug" and mention.text.istitle():
        patterns = patterns + _patterns()[_DRUG]
    if mention.group == "drug" and not mention.concepts:
        patterns = patterns + _patterns()[_UNCODED_DRUG]
    for before, after, unless in patterns:
        start = max(0, mention.begin - _REACH)
        if _compiled(after).match(text, mention.end) and _compiled(before).search(text, start, mention.begin):
            passage = text[max(0, mention.begin - _PASSAGE) : mention.end + _PASSAGE]
            if not unless or not _compiled(unless).search(passage):
                return True
    return False
