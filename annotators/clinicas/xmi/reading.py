"""Makes a document from XMI. Most layers are read only when something asks for them."""

import weakref
from collections import deque
from typing import Any

from clinicas.document import Document, XmiStyle
from clinicas.garbage import collector_paused
from clinicas.xmi.layers import CONTENTS, LAYERS, identity
from clinicas.xmi.layers.contract import Layer, Original
from clinicas.xmi.xmi_file import XmiFile

# A parsed file is over ten times the size of its bytes, so a program that holds many documents keeps only a few.
MAX_PARSED_FILES = 4
_with_parsed_file: deque["weakref.ref[XmiSource]"] = deque()


class XmiSource:
    """The XMI behind a document: its parsed file, and each field as it was read."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._file: XmiFile | None = None
        self._originals: dict[str, Original] = {}

    @property
    def file(self) -> XmiFile:
        """The parsed file, which is parsed again if it has been let go. It must not be changed."""
        file = self._file
        if file is None:
            file = self._file = XmiFile(self.data)
            _with_parsed_file.append(weakref.ref(self))
            if len(_with_parsed_file) > MAX_PARSED_FILES and (oldest := _with_parsed_file.popleft()()):
                oldest._file = None
        return file

    def take_file(self) -> XmiFile:
        """Returns a parsed file that the caller may change."""
        file, self._file = self._file, None
        return file or XmiFile(self.data)

    def original(self, name: str) -> Original:
        """Reads a field of the document, unless it has been read. Raises InputError if its annotations are broken."""
        if name not in self._originals:
            with collector_paused():
                value = CONTENTS[name].read(self)
                self._originals[name] = Original(value, CONTENTS[name].snapshot(value))
        return self._originals[name]

    def has_read(self, name: str) -> bool:
        """Whether anything has read this field of the document."""
        return name in self._originals

    def read(self, name: str) -> Any:
        """Returns the value of one of the document's fields."""
        return self.original(name).value

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_file": None}


@collector_paused()
def read_xmi(data: bytes, name: str = "") -> Document:
    """Reads XMI from cTAKES 4 to 7, or any UIMA tool.

    Args:
        data: The file's bytes.
        name: The document's name.

    Raises:
        InputError: The file, its text or its mentions are broken. A fault in another layer is raised when that
            layer is first used.
    """
    source = XmiSource(data)
    document = Document(source.file.text, name)
    document.read_later(source, CONTENTS)
    document.mentions = source.read("mentions")
    identity.read(source.file, document)
    document.layers = {name for name, layer in LAYERS.items() if _is_present(layer, source)}
    document.xmi_style = XmiStyle(has_extensions="frames" in document.layers)
    return document


def _is_present(layer: Layer, source: XmiSource) -> bool:
    return bool(layer.is_present(source) if layer.is_present else source.file.indexed(layer.types[0]))
