"""cTAKES' types, and reading, writing and validating XMI."""
