"""The `frames` layer, which has our own types."""

from typing import Any

from clinicas.document.annotations import Element, Frame
from clinicas.xmi.layers.contract import Content, Input, Layer, Output, snapshot_of
from clinicas.xmi.mapping import EXTENSION, Table
from clinicas.xmi.xmi_builder import runs
from clinicas.xmi.xmi_file import records_of

FRAME = Table(f"{EXTENSION}Frame", {name: name for name in ("begin", "end", "name", "elements")})
FRAME_ELEMENT = Table(
    f"{EXTENSION}FrameElement", {name: name for name in ("begin", "end", "name", "confidence")} | {"is_core": "core"}
)


def _read(source: Input) -> list[Frame]:
    file = source.file
    rows = file.sorted_columns(FRAME, file.indexed(FRAME.type))
    parts = file.columns(FRAME_ELEMENT, [xmi_id for ids in rows["elements"] for xmi_id in ids])
    names, confidences = (name or "" for name in parts["name"]), (value or None for value in parts["confidence"])
    fields = (parts["begin"], parts["end"], file.texts(parts), names, parts["is_core"], confidences)
    elements = runs(records_of(Element, parts["xmi_id"], *fields), map(len, rows["elements"]))
    names = (name or "" for name in rows["name"])
    return records_of(Frame, rows["xmi_id"], rows["begin"], rows["end"], file.texts(rows), names, elements)


def _elements(frame: Frame) -> list[tuple[Any, ...]]:
    return [(e.xmi_id, e.begin, e.end, e.name, e.is_core, e.confidence) for e in frame.elements]


def _write(output: Output) -> None:
    if not (output.document.xmi_style.has_extensions or output.indexed(FRAME.type)):
        return
    changes = output.changes("frames")
    frames = changes.written
    elements = [element for frame in frames for element in frame.elements]
    ids = output.ids_of_parts(elements, {old[0] for own in output.old_values("frames", "elements") for old in own})
    output.add_records(FRAME_ELEMENT, elements, ids, confidence=[element.confidence or 0.0 for element in elements])
    output.add_records(FRAME, frames, changes.written_ids, elements=runs(ids, (len(f.elements) for f in frames)))


_CONTENT = Content(_read, _write, snapshot_of("begin", "end", "name", elements=_elements))
LAYERS = [Layer("frames", [FRAME.type, FRAME_ELEMENT.type], {"frames": _CONTENT})]
