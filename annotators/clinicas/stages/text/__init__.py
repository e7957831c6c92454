"""Sections, sentences and tokens, all by rule."""
