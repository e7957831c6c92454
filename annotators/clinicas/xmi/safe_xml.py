"""Parses XML without expanding entities, and without quoting its content in errors."""

import re
from contextlib import suppress

from lxml import etree

from clinicas.errors import InputError

# libxml2's own messages can quote the file, so causes are told from its error codes.
_CAUSES = {
    "ERR_INVALID_CHAR": "it holds a control character that XML 1.0 does not allow",
    "ERR_INVALID_ENCODING": "its bytes do not match its declared encoding",
    "ERR_DOCUMENT_EMPTY": "it does not start with an XML element",
    "ERR_TAG_NOT_FINISHED": "it is cut short",
    "ERR_ATTRIBUTE_NOT_FINISHED": "it is cut short",
    "ERR_GT_REQUIRED": "it is cut short, or a tag is not closed",
    "ERR_RESOURCE_LIMIT": "it is nested deeper than the limit of 2,048 elements",
    "ERR_UNDECLARED_ENTITY": "it uses an undeclared entity",
}
_PROLOG_BYTES = 2048
_XML_1_1 = re.compile(rb"""(?:\xef\xbb\xbf)?<\?xml\s+version\s*=\s*["']1\.1""")
_CONTROL_REFERENCE = re.compile(rb"(?i)&#(?:x0*(?:[1-8bcef]|1[0-9a-f])|0*(?:[1-8]|1[124-9]|2[0-9]|3[01]));")


class _RootReachedError(Exception):
    pass


class _PrologCheck:
    """Stops at a DOCTYPE before its entities are read, or else at the first element."""

    def doctype(self, *_: object) -> None:
        raise InputError("it has a DOCTYPE, which is refused so that no entity is expanded; remove it")

    def start(self, *_: object) -> None:
        raise _RootReachedError

    def close(self) -> None:
        pass


def _refuse_doctype(data: bytes) -> None:
    parser = etree.XMLParser(target=_PrologCheck(), resolve_entities=False, huge_tree=True)  # type: ignore[call-overload]
    # libxml2 reads all that it is given, even once the check has stopped, so it gets a little at a time.
    with suppress(_RootReachedError, etree.XMLSyntaxError):
        for start in range(0, len(data), _PROLOG_BYTES):
            parser.feed(data[start : start + _PROLOG_BYTES])
        parser.close()


def parse_xml(data: bytes) -> etree._Element:
    """Returns the root element. Raises InputError if the XML is malformed or has a DOCTYPE."""
    if _XML_1_1.match(data):
        # libxml2 reads only XML 1.0. As in the XMI that we write, a control character becomes a space, keeping offsets.
        data = _CONTROL_REFERENCE.sub(b" ", data)
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
    _refuse_doctype(data)
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        errors = parser.error_log.filter_from_errors()
        code = errors[0].type_name if errors else "ERR_DOCUMENT_EMPTY"
        if code == "ERR_NO_MEMORY":
            raise MemoryError from None
        cause = _CAUSES.get(code, code.removeprefix("ERR_").replace("_", " ").lower())
        line, column = error.position
        raise InputError(f"not well-formed XML at line {line}, column {column}: {cause}") from None
