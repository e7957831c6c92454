"""Readers for the training and evaluation corpora."""
