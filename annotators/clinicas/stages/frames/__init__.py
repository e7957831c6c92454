"""Frame-semantic parsing."""
