"""Builds the word-sense model."""
