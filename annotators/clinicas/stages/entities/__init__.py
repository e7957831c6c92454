"""Finds clinical entities and their codes."""
