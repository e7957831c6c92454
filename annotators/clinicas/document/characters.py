"""What the section, sentence and token rules take for a blank."""

# Written for use inside a regular expression's [...]. Control and zero-width characters count as blanks.
BLANKS = r"\s\x00-\x1f\x7f-\x9f\u200b\u2060\ufeff\ufffe\uffff"
