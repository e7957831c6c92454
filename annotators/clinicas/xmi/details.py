"""Finds the modifiers that give a mention's attributes, and the parts of its status that have no feature.

A mention refers to a modifier by cTAKES' feature for it. Where its type has none, or the feature is taken, a relation
links the two, and its category names the kind.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from clinicas.xmi import mapping
from clinicas.xmi.selection import mention_ids
from clinicas.xmi.typesystem import known_types
from clinicas.xmi.xmi_file import Row, XmiFile, type_of


@dataclass(slots=True)
class Detail:
    """A modifier of one mention, as a file has it."""

    # An attribute's kind, or one of `mapping.FLAGS`.
    kind: str
    modifier: Row
    # The mention's feature that leads to it, if one does.
    feature: str | None = None
    # The id of the relation between the two, or 0.
    relation: int = 0
    # The stage that it goes with.
    layer: str = "attributes"


@cache
def features_of(type_name: str) -> dict[str, str]:
    """Returns the feature that a type of mention has for each kind of detail."""
    features = known_types().features(type_name)
    return {
        kind: form.feature
        for kind, form in mapping.DETAILS.items()
        if form.feature in features and features[form.feature].range == (form.relation or form.modifier).type
    }


def find_details(file: XmiFile) -> dict[int, list[Detail]]:
    """Returns the details of those mentions that have any, by the mention's id."""
    found: dict[int, list[Detail]] = defaultdict(list)
    mentions = file.derived(mention_ids)
    for xmi_id in mentions:
        element = file.elements[xmi_id]
        kinds = _kinds_by_feature(type_of(element))
        for feature in filter(kinds.__contains__, element.keys()):
            target = file.columns(mapping.MENTION, [xmi_id], [feature])[feature][0]
            found[xmi_id] += _by_feature(file, xmi_id, kinds[feature], target)
    known = set(mentions)
    for link in file.rows(mapping.RELATION, mapping.DETAIL_LINK_TYPES):
        if kind := mapping.kind_of_link(link["category"] or ""):
            mention, modifier = (_argument(file, link[end]) for end in ("first", "second"))
            if mention in known and file.is_a(modifier, mapping.ANY_MODIFIER.type):
                row = file.row(mapping.ANY_MODIFIER, modifier)
                found[mention].append(Detail(kind, row, None, link["xmi_id"], _layer_of(kind)))
    return dict(found)


def plan_elements(file: XmiFile) -> set[int]:
    """Returns the planned mentions whose `event` is there only to say that they come after the note."""
    details = file.derived(find_details)
    planned = [xmi_id for xmi_id, own in details.items() if any(detail.kind == "planned" for detail in own)]
    return {
        xmi_id
        for xmi_id, element in zip(*file.columns(mapping.MENTION, planned, ["event"]).values(), strict=True)
        if element and file.row(mapping.EVENT_ELEMENT, element)["mentions"] == [xmi_id]
    }


@cache
def _kinds_by_feature(type_name: str) -> dict[str, str]:
    return {feature: kind for kind, feature in features_of(type_name).items() if kind != "stopped"}


def _layer_of(kind: str) -> str:
    return "assertion" if kind in mapping.FLAGS else "attributes"


def _argument(file: XmiFile, end: int) -> int:
    return int(file.row(mapping.RELATION_END, end)["target"]) if end else 0


def _by_feature(file: XmiFile, mention: int, kind: str, target: int) -> list[Detail]:
    form = mapping.DETAILS[kind]
    if not file.is_a(target, (form.relation or form.modifier).type):
        return []
    relation = 0
    if form.relation:
        relation, target = target, _argument(file, file.row(mapping.RELATION, target)["second"])
        if not target:
            return []
    modifier = file.row(mapping.ANY_MODIFIER, target)
    value = normal_form(file, modifier)[0].lower() if kind in ("resolved", "change") else ""
    if (kind == "resolved" and value != "resolved") or (kind == "allergy" and not modifier["indicated"]):
        return []
    if kind == "change" and value == mapping.STOP:
        owner = file.row(mapping.ANY_SPAN, mention)
        has_own_words = (owner["begin"], owner["end"]) != (modifier["begin"], modifier["end"])
        kinds = ["stopped", kind] if has_own_words else ["stopped"]
        return [Detail(name, modifier, form.feature, layer="assertion") for name in kinds]
    return [Detail(kind, modifier, form.feature, relation, _layer_of(kind))]


def split_unit(normal: str) -> tuple[str, str | None]:
    """Divides a string such as `5 mL` into its value and its unit, which only a number can have."""
    if not normal.lstrip("<>=-")[:1].isdigit():
        return normal, None
    value, _, unit = normal.partition(" ")
    return value, unit or None


def normal_form(file: XmiFile, modifier: Row) -> tuple[str, str | None]:
    """Returns a modifier's value and unit. Without a normal form or a category, the value is its text."""
    normal = dict(file.element(modifier["normal"]).items()) if modifier["normal"] else {}
    if number := normal.get("number"):
        return number, normal.get("unit") or None
    return split_unit(normal.get("value") or modifier["category"] or modifier["value"] or file.covered(modifier))
