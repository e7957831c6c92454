"""Finds the patients whose notes meet some criteria: `clinicas cohort`."""
