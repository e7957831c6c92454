"""Orders stages and runs them on a document."""

from clinicas.pipeline.pipeline import Pipeline, load

__all__ = ["Pipeline", "load"]
