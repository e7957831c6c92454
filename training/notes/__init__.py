"""The corpus of marked notes."""
