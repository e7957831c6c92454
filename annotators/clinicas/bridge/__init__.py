"""Our stages inside a running cTAKES pipeline, over its Python bridge."""

from clinicas.bridge.annotator import Annotator

__all__ = ["Annotator"]
