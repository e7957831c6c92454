"""The `frames` layer, which has our own types."""

from clinicas.document.annotations import Element, Frame
from clinicas.xmi import mapping
from clinicas.xmi.xmi_builder import XmiBuilder, runs
from clinicas.xmi.xmi_file import XmiFile, record_of


def write(builder: XmiBuilder, frames: list[Frame]) -> None:
    elements = [element for frame in frames for element in frame.elements]
    ids = builder.add_records(mapping.FRAME_ELEMENT, elements, confidence=[e.confidence or 0.0 for e in elements])
    builder.add_records(mapping.FRAME, frames, elements=runs(ids, (len(frame.elements) for frame in frames)))


def read(file: XmiFile) -> list[Frame]:
    def element(xmi_id: int) -> Element:
        row = file.row(mapping.FRAME_ELEMENT, xmi_id)
        return record_of(
            Element, row, text=file.covered(row), name=row["name"] or "", confidence=row["confidence"] or None
        )

    return [
        record_of(
            Frame, row, text=file.covered(row), name=row["name"] or "", elements=list(map(element, row["elements"]))
        )
        for row in file.rows(mapping.FRAME)
    ]
