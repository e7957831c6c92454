"""Builds the embedded dictionary."""
