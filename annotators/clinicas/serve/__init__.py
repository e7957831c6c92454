"""Answers HTTP requests: our own, and those that cTAKES' two REST services take."""
