"""Deletes feature structures from a file, with their parts, and never leaves a reference to nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import filterfalse

from clinicas.errors import InputError
from clinicas.graphs import reachable
from clinicas.xmi import mapping
from clinicas.xmi.typesystem import FS_ARRAY, FS_LIST, SOFA, readable_types
from clinicas.xmi.xmi_file import XMI_ID, Element, XmiFile, describe, is_id, type_of


@dataclass
class Deletion:
    """What is to be deleted from a file."""

    # Ids to delete.
    deleted: set[int] = field(default_factory=set)
    # Ids that lost a reference. Each goes if it is only a part, and nothing else refers to it.
    released: set[int] = field(default_factory=set)
    # Parts that new rows refer to.
    kept: set[int] = field(default_factory=set)

    def apply(self, file: XmiFile, action: str) -> None:
        """Deletes the structures from a file, with the parts that only they use.

        Args:
            file: The file, which is changed in place.
            action: What the user did, for the message.

        Raises:
            InputError: A structure that stays refers to one that is deleted.
        """
        if not self.deleted and not self.released:
            return
        targets = {xmi_id: found for xmi_id, element in file.elements.items() if (found := _targets(element))}
        deleted = self.deleted | self._parts(file, targets)
        for xmi_id, own in targets.items():
            if xmi_id not in deleted and not own.isdisjoint(deleted):
                lost, holder = (describe(file.elements[i]) for i in (min(own & deleted), xmi_id))
                raise InputError(f"{action} would delete {lost}, which {holder} refers to; keep it, or remove that too")
        for xmi_id in deleted:
            file.root.remove(file.elements[xmi_id])
        for view in file.views:
            view.set("members", " ".join(str(xmi_id) for xmi_id in file.members(view) if xmi_id not in deleted))

    def _parts(self, file: XmiFile, targets: dict[int, set[int]]) -> set[int]:
        """Returns what exists only for the deleted structures: their concepts, relation arguments and list nodes."""
        indexed = {xmi_id for view in file.views for xmi_id in file.members(view)}

        def may_be_part(xmi_id: int) -> bool:
            if xmi_id not in file.elements:
                return False
            name = type_of(file.elements[xmi_id])
            is_loose = xmi_id not in indexed and name in readable_types() and name != SOFA
            return is_loose or name in mapping.PART_TYPES or _is_collection(name)

        def referred_to(starts: Iterable[int], is_within: Callable[[int], bool]) -> set[int]:
            return set(reachable(filter(is_within, starts), lambda xmi_id: filter(is_within, targets.get(xmi_id, ()))))

        # cTAKES writes the nodes of an inline list, and a tree's array of leaves, a second time, loose.
        holders = (xmi_id for xmi_id, own in targets.items() if not own.isdisjoint(self.deleted))
        loose = {xmi_id for xmi_id in holders if _is_collection(type_of(file.elements[xmi_id]))}
        parts = referred_to(self.released.union(loose, *(targets.get(i, ()) for i in self.deleted)), may_be_part)
        still_used = self.kept.union(*(targets[xmi_id] for xmi_id in targets.keys() - self.deleted - parts))
        return parts - referred_to(still_used & parts, parts.__contains__)


def _is_collection(type_name: str) -> bool:
    return type_name == FS_ARRAY or FS_LIST in readable_types().ancestors(type_name)


@cache
def _value_features(type_name: str) -> frozenset[str]:
    """Returns the names of the XML attributes that are known to hold no reference that matters."""
    types = readable_types()
    values = (name for name, feature in types.features(type_name).items() if not types.target_type(feature))
    return frozenset([*values, "begin", "end", "sofa", XMI_ID])


def referred_ids(element: Element, feature: str) -> list[int]:
    """Returns the ids that a feature holds. A number in a feature that we do not know might be one."""
    return [] if feature in _value_features(type_of(element)) else _ids_in(element, feature)


def _ids_in(element: Element, feature: str) -> list[int]:
    parts = [] if "}" in feature else element.get(feature, "").split()
    return list(filter(None, map(int, parts))) if all(map(is_id, parts)) else []


def _targets(element: Element) -> set[int]:
    features = filterfalse(_value_features(type_of(element)).__contains__, element.keys())
    return {xmi_id for feature in features for xmi_id in _ids_in(element, feature)}
