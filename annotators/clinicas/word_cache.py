"""Remembers a function's results for recent words."""

from functools import lru_cache

# Enough for nearly every word of a note, and soon full, so that a long run's memory stays flat.
word_cache = lru_cache(maxsize=30_000)
