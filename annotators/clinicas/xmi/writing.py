"""Turns a document into XMI."""

from clinicas.document import Document
from clinicas.errors import InputError
from clinicas.garbage import collector_paused
from clinicas.xmi.layers import CONTENTS, identity
from clinicas.xmi.layers.contract import Output
from clinicas.xmi.layers.spans import write_marks
from clinicas.xmi.reading import XmiSource
from clinicas.xmi.xmi_file import XmiFile

_ACTION = "this edit"


@collector_paused()
def write_xmi(document: Document) -> bytes:
    """Returns the document as XMI. One that was read from XMI gives that file, with every change since.

    Raises:
        InputError: Its text was changed, or an annotation was deleted that one outside our layers refers to.
    """
    return _write_layers(document).finish(_ACTION)


@collector_paused()
def as_xmi_file(document: Document) -> XmiFile:
    """Returns what `write_xmi` gives, parsed, for the caller to change. An unchanged file is not parsed again."""
    output = _write_layers(document)
    xmi = output.finish(_ACTION)
    return output.file if xmi is document.source else XmiFile(xmi)


def _write_layers(document: Document) -> Output:
    source, file = document.reader, None
    assert source is None or isinstance(source, XmiSource)
    if source:
        # A field that was assigned without being read is compared with the file too.
        for name in CONTENTS.keys() & vars(document).keys():
            source.original(name)
        file = source.take_file()
    if file and file.text != document.text:
        raise InputError("the text of a document that was read from XMI cannot change; annotate the new text instead")
    output = Output(document, source, file, CONTENTS)
    identity.write(output)
    for content in CONTENTS.values():
        content.write(output)
    write_marks(output)
    return output
