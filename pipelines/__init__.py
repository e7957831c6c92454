"""Ready-made job files."""
