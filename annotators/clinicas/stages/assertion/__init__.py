"""Negation and status."""
