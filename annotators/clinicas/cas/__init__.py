"""Holds one name that the manual gave in release 0.2.0."""
