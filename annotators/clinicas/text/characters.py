"""Character classes shared by the section, sentence and token rules."""

# Written for use inside a regular expression's [...]. Control and zero-width characters count as blanks.
BLANKS = r"\s\x00-\x1f\x7f-\x9f\u200b\u2060\ufeff\ufffe\uffff"
LINE_BREAK = r"(?:\r\n|\r|\n)"
