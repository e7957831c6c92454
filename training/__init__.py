"""Builds everything in resources/ that is not written by hand."""
