"""Trains and exports the shared encoder."""
