"""Fills the data elements of a template, such as a cancer protocol, from a report."""
