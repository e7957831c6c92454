"""Annotates many files, on all cores."""
