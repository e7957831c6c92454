"""Trains the clinical model on the marked notes."""
