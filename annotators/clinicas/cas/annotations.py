"""`Span`, which is also `clinicas.Span`."""

from clinicas.document.annotations import Span

__all__ = ["Span"]
