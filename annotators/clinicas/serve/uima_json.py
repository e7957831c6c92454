"""UIMA's older JSON form of a CAS, which web-rest gives for `full` and `filtered`."""

from collections import Counter, defaultdict
from typing import Any

from clinicas.document import Document
from clinicas.serve.ctakes_json import as_json
from clinicas.xmi.typesystem import FS_ARRAY, FS_LIST, PRIMITIVES, SOFA, ctakes_types
from clinicas.xmi.writing import as_xmi_file
from clinicas.xmi.xmi_file import DEFAULT_VIEW, parse_boolean, parse_ids, type_of


def write_uima_json(document: Document, *, has_syntax: bool) -> bytes:
    """Returns a document as UIMA's older JSON, with its tokens and parses only if `has_syntax` is set.

    A structure with one reference is written in its place, and any other under `_referenced_fss`.
    """
    file, types = as_xmi_file(document), ctakes_types()
    kinds = {i: type_of(e) for i, e in file.elements.items() if i and (has_syntax or ".syntax." not in type_of(e))}
    members = [i for i in (file.members(file.view) if file.view is not None else []) if i in kinds]
    references = Counter(members)
    for xmi_id, kind in kinds.items():
        for name, feature in types.features(kind).items():
            if types.target_type(feature):
                references.update(parse_ids(file.elements[xmi_id].get(name, "")))
    shared = [i for i, kind in kinds.items() if references[i] > 1 or kind == SOFA]
    is_shared = set(shared).__contains__

    def short(xmi_id: int) -> str:
        return kinds[xmi_id].rpartition(".")[2]

    def target(xmi_id: int) -> Any:
        return 0 if xmi_id not in kinds else xmi_id if is_shared(xmi_id) else {"_type": short(xmi_id)} | fields(xmi_id)

    def fields(xmi_id: int) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, feature in types.features(kinds[xmi_id]).items():
            if (value := file.elements[xmi_id].get(name)) is None:
                continue
            if not types.target_type(feature):
                kind = PRIMITIVES.get(feature.range, str)
                values[name] = parse_boolean(value) if kind is bool else kind(value)
            elif feature.range in (FS_ARRAY, FS_LIST) and not feature.is_shared:
                values[name] = list(map(target, parse_ids(value)))
            else:
                values[name] = target(int(value))
        return values

    view = defaultdict(list)
    for member in members:
        view[short(member)].append(member if is_shared(member) else fields(member))
    context = {"_types": {short(xmi_id): {"_id": kind} for xmi_id, kind in kinds.items()}}
    referenced = {str(xmi_id): {"_type": short(xmi_id)} | fields(xmi_id) for xmi_id in shared}
    return as_json({"_context": context, "_views": {DEFAULT_VIEW: view}, "_referenced_fss": referenced})
