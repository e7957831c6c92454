"""Runs cTAKES' piper files with our stages and writers."""
