"""A note and its layers. Nothing here knows of XML."""

from clinicas.document.document import Document, XmiStyle

__all__ = ["Document", "XmiStyle"]
