"""The annotators, a folder each."""
