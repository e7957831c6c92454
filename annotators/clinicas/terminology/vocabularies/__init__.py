"""Compiles the vocabularies that users own or download into a dictionary."""
