"""cTAKES' semantic groups, which decide a mention's type."""

from dataclasses import dataclass
from functools import cache

from clinicas.document.annotations import Mention
from clinicas.text_files import read_rules
from clinicas.xmi.mapping import CTAKES, GROUPS
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR


@dataclass(frozen=True)
class SemanticGroup:
    """One of cTAKES' groups of semantic types, with the type and `typeID` of its mentions."""

    name: str
    # What `Mention.group` calls it.
    ours: str
    type: str
    type_id: int


_GROUPS = {group.title(): SemanticGroup(group.title(), group, *kind) for group, kind in GROUPS.items()} | {
    name: SemanticGroup(name, ours, f"{CTAKES}textsem.{kind}", type_id)
    for name, ours, kind, type_id in [
        ("Attribute", "finding", "SignSymptomMention", 7),
        ("Phenomenon", "other", "EventMention", 10),
        ("Subject", "other", "SubjectModifier", 1001),
        ("Title", "other", "PersonTitleAnnotation", 1002),
        ("Event", "other", "EventMention", 1003),
        ("Entity", "other", "EntityMention", 1004),
        ("Time", "other", "TimeAnnotation", 1005),
        ("Modifier", "other", "Modifier", 1006),
        ("LabModifier", "other", "LabValueModifier", 1007),
        ("Unknown", "other", "IdentifiedAnnotation", 0),
    ]
}


@cache
def _types() -> dict[str | None, tuple[SemanticGroup, str]]:
    rows = read_rules(CTAKES_DESCRIPTOR.with_name("semantic-types.tsv"))
    return {tui: (_GROUPS[group], name) for tui, group, name in rows}


def group_of_tui(tui: str | None) -> SemanticGroup:
    """Returns the group of a semantic type such as `T047`, which is `Unknown` for one that cTAKES lacks."""
    return _types()[tui][0] if tui in _types() else _GROUPS["Unknown"]


def name_of_tui(tui: str | None) -> str | None:
    """Returns the name of a semantic type, or None if it is unknown."""
    return _types()[tui][1] if tui in _types() else None


def group_of_mention(mention: Mention) -> SemanticGroup:
    """Returns the group in cTAKES. It has more groups than we do, so the first concept tells which is meant."""
    if mention.concepts and (group := group_of_tui(mention.concepts[0].tui)).ours == mention.group:
        return group
    return _GROUPS.get(mention.group.title(), _GROUPS["Unknown"])
