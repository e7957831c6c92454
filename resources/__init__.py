"""Models, the dictionary and rule files."""
