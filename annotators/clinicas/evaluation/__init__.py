"""Compares two sets of annotations of the same notes."""
