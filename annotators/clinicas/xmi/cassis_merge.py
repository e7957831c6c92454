"""Makes a dkpro-cassis CAS from XMI, and applies a change made in XMI to one, keeping its owner's objects."""

from collections.abc import Callable
from functools import cache
from typing import Any

from clinicas.errors import InputError
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR, merged_descriptor


@cache
def cassis_types(*, has_extensions: bool = False) -> Any:
    from cassis import load_typesystem

    return load_typesystem((merged_descriptor() if has_extensions else CTAKES_DESCRIPTOR.read_bytes()).decode())


def load_cas(xmi: bytes, *, has_extensions: bool) -> Any:
    from cassis import load_cas_from_xmi
    from cassis.typesystem import TypeNotFoundError

    try:
        return load_cas_from_xmi(xmi.decode(), cassis_types(has_extensions=has_extensions))
    except (TypeNotFoundError, TypeError):
        raise InputError("it has types or features that cTAKES 6 lacks; load to_xmi() with your type system") from None


def _identity(item: Any) -> tuple[Any, ...]:
    return item.xmiID, item.type.name, getattr(item, "begin", None), getattr(item, "end", None)


def _is_structure(value: Any) -> bool:
    return hasattr(value, "xmiID")


def merge_into(cas: Any, change: Callable[[bytes], bytes]) -> None:
    from cassis import Cas, load_cas_from_xmi
    from cassis.typesystem import TypeNotFoundError

    if not isinstance(cas, Cas):
        raise InputError(f"process takes a cassis.Cas, not {type(cas).__name__}; for a text, call the pipeline itself")
    xmi = change(cas.to_xmi().encode())
    try:
        changed = load_cas_from_xmi(xmi.decode(), cas.typesystem)
    except TypeNotFoundError as error:
        remedy = "cTAKES' types, and ours with `extensions`, as in a Document's to_cas().typesystem"
        raise InputError(f"the CAS's type system must hold {remedy}. {error}") from None
    own = {_identity(item): item for sofa in cas.sofas for item in cas.get_view(sofa.sofaID).select_all_fs()}
    adopted: set[int] = set()
    waiting: list[Any] = []

    def adopt(value: Any) -> Any:
        """Returns our twin of a value. A new structure is its own twin, once its references are translated."""
        if isinstance(value, list):
            return list(map(adopt, value))
        if not _is_structure(value) or id(value) in adopted:
            return value
        if (twin := own.get(_identity(value))) is not None:
            return twin
        adopted.add(id(value))
        waiting.append(value)
        value.xmiID = None
        return value

    for sofa in changed.sofas:
        view, target = changed.get_view(sofa.sofaID), cas.get_view(sofa.sofaID)
        gone = {_identity(item): item for item in target.select_all_fs()}
        for item in list(view.select_all_fs()):
            if (twin := gone.pop(_identity(item), None)) is not None:
                _update(twin, item, adopt)
            else:
                target.add(adopt(item))
        for item in gone.values():
            target.remove(item)
    while waiting:
        item = waiting.pop()
        for feature in item.type.all_features:
            if feature.name != "sofa":
                setattr(item, feature.name, adopt(getattr(item, feature.name)))


def _update(twin: Any, item: Any, adopt: Callable[[Any], Any]) -> None:
    for feature in item.type.all_features:
        old, new = getattr(twin, feature.name), getattr(item, feature.name)
        is_kept = _is_structure(old) and _is_structure(new) and (not new.xmiID or _identity(old) == _identity(new))
        if feature.name != "sofa" and not is_kept:
            setattr(twin, feature.name, adopt(new))
