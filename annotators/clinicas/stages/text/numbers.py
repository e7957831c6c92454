"""Numbers in words."""

UNITS = "zero one two three four five six seven eight nine".split()
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBERS = {word: n for n, word in enumerate(UNITS + TEENS)} | {word: 10 * n for n, word in enumerate(TENS, 2)}
# A pattern for those below a hundred.
NUMBER_IN_WORDS = rf"(?:(?:{'|'.join(TENS)})(?: ?[- ] ?(?:{'|'.join(UNITS[1:])}))?|{'|'.join(TEENS + UNITS)})"
