"""Parses XML without expanding entities, and without quoting its content in errors."""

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


def parse_xml(data: bytes) -> etree._Element:
    """Returns the root element. Raises InputError if the XML is malformed or has a DOCTYPE."""
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
    with suppress(_RootReachedError, etree.XMLSyntaxError):
        etree.fromstring(data, etree.XMLParser(target=_PrologCheck(), resolve_entities=False, huge_tree=True))  # type: ignore[call-overload]
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        errors = parser.error_log.filter_from_errors()
        code = errors[0].type_name if errors else "ERR_DOCUMENT_EMPTY"
        cause = _CAUSES.get(code, code.removeprefix("ERR_").replace("_", " ").lower())
        line, column = error.position
        raise InputError(f"not well-formed XML at line {line}, column {column}: {cause}") from None
