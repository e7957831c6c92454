"""Reads a lab test's result, its flag and its reference range."""

import re
from dataclasses import replace

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.numerals import DIGITS, normal_number
from clinicas.stages.attributes.phrases import find_phrases

_POWER = r"(?:[x*] ?)?10(?:\^|\*|e|(?=[³⁶⁹])|(?=\())\(?(?:\d{1,2}|[³⁶⁹])\)?"
_AMOUNT = (
    r"(?:[mnpufk]?(?:g|mol|eq|osm|osmol|iu|u|units?)(?: ?(?:feu|hb))?|mcg|gms?|cells|copies|cfu|[ar]u|k|m|"
    r"thou(?:s|sand)?|"
    rf"log(?:10)? (?:iu|copies)|mill?(?:ion)?(?: (?:iu|copies))?|"
    rf"m[lm]|cc|l|beats|br(?:eaths)?|{_POWER}(?: ?(?:iu|cells|copies))?)"
)
_PER = (
    r"(?:[dmu]?l|mcl|mm[3³]|cu ?mm|cmm|hpf|lpf|kg|k|m?g|m?mol|min(?:ute)?|h(?:ou)?r?|24 ?h(?:(?:ou)?rs?)?|day|s|sec|"
    r"1\.73(?: ?m\^?2)?|m\^?2)"
)
_UNIT = (
    rf"%|percent\b|(?:gm?|mg)(?:%| percent)|"
    rf"(?!/ |/(?:hr?|mg|k) ?\b){_AMOUNT}?(?: ?/ ?{_PER}){{1,2}}(?![a-z\d])|° ?[cf]\b|°|"
    r"deg(?:rees?)? ?(?:fahrenheit|celsius|[cf])?\b|"
    r"(?:(?:ml|cc) (?:per|an) (?:hour|day|minute)|mm ?hg|cm ?h2[o0]|bpm|fl|pg|kgs?|lbs?|pounds|grams|gms?|[cm]m|ml|cc|"
    r"inches|sec(?:ond)?s?(?:\(s\))?|ms(?:ec)?|milliseconds?|kpa|million|log|ohms|"
    r"cm[23]|mmol|kcal|(?<=\d)/hr?|(?<=\d{3} )g|"
    rf"pp[mb]|mom|fahrenheit|celsius|(?:beats |breaths )?per minute)(?![a-z\d])|(?=[x*]){_POWER}"
)
# These are also names of tests or flags, as in "Na 138 K 6.8", so they count only in the right place.
_LETTER_UNIT = Pattern(r" ?([cfkgmsl]|in)(?![\w/+-])")
_TEMPERATURES = {"c": (25, 45), "f": (77, 113)}
_COMPARATORS = {
    "<": r"<|less than|below|under",
    ">": r">|(?:greater|more) than|above|over",
    "<=": r"<=|≤|</=|< or =",
    ">=": r">=|≥|>/=|> or =",
}
_COMPARATOR = "|".join(reversed(_COMPARATORS.values()))
_FIGURE = rf"{DIGITS}(?:(?<=0)'?s\b)?"
_NUMERIC = Pattern(
    rf"(?:~ ?)?(?:(?P<comparator>{_COMPARATOR}) ?)?(?P<number>[-+]?{_FIGURE}"
    rf"(?:(?:-|% ?(?:-|to) ?(?=[\d.]+%)| to (?=\d+(?:\.\d+)?(?:[ %.,]|[a-z]{{2}}|$)))(?!\d+/\d+/){_FIGURE})?"
    rf"(?:(?: ?/ ?| over | (?:out )?of (?=\d+$))(?:[-+]?{_FIGURE}(?:-{_FIGURE})?|p(?:alp)?\b)){{0,5}}(?::\d{{1,5}}|"
    r"(?<=\b[1-4])\+(?! ?\d))?)"
)
_UNIT_AFTER = Pattern(rf"[ \t]?(?<!\n)({_UNIT})")
_HEIGHT = Pattern(r"([3-7]) ?(?:'|ft\.?|feet|foot),? ?(\d{1,2}(?:\.\d+)?)(?: ?(?:\"|''|”|in(?:ch(?:es)?)?\b))?")
_POUNDS_AND_OUNCES = Pattern(r"(\d{1,3}) ?(?:lbs?\.?|pounds?),? (?:and )?(\d{1,2}(?:\.\d)?) ?(?:oz|ounces?)\b")
_WEEKS_AND_DAYS = Pattern(r"([1-4]?\d) ?w(?:ee)?k?s?,? ?(?:and )?([0-6]) ?d(?:ays?)?\b")
_WITH_FRACTION = Pattern(r"(\d{1,3})[ -]([13])/([24])(?= (?:in|lb|pound|cm))")
# The two patterns of a Gleason score.
_PATTERNS = Pattern(r"([3-5])(?:\+| \+ )([3-5])(?!\d|\.\d|/)")
BLOOD_GROUP = r"(a|b|ab|o) ?(?:rh ?\(?d?\)? ?)?(pos(?:itive)?\b|neg(?:ative)?\b|[+-](?:ve)?)"
_BLOOD_GROUP = Pattern(BLOOD_GROUP)
# No range has three numbers or runs downwards, so in "12-16-21" and "310 to 96" the last is the result.
_CHAIN = Pattern(rf"(?!\d\d?-\d\d?-\d{{4}}|\d{{4}}-)(?:{DIGITS}-){{2,5}}(?=\d)")
_FROM_TO = Pattern(rf"({DIGITS})(?: ?%)? to (?=({DIGITS})(?![/:]))")
_DEGREE = re.compile(r"(?i)(?:strongly|weakly|faintly)\s(?=pos|reac)")
_PLUSES = Pattern(r"\+{2,4}")
_RANGE = Pattern(
    rf"(?:(?P<comparator>{_COMPARATOR}) ?)?(?P<low>-?{DIGITS})(?:(?: ?- ?| to )(?P<high>[-+]?{DIGITS}))?(?: -)?"
)
_NOT_A_RESULT = Pattern(
    r"[a-z:'](?<!x)|/(?!$)|x\b|[.,]\d|[ -]?(?:days?|w(?:ee)?ks?|months?|mos?\b|y(?:ea)?rs?|hours?|hrs?\b|"
    r"min(?:utes?|s)?\b|times|[ap]\.?m\b|y/?o\b|m?c?g\b(?! ?/ ?[dm]?l)|meq\b(?!/)|tab|units?\b(?!/)|"
    r"views?|sets?|sprays?|puffs?|points?\b(?! to))"
)
_BEFORE_NUMBER = Pattern(
    r"(?:[\W_]|(?:about|around|approx|approximately|only|was|is|of|at|to|in|the|up|down|now|high|low|elevated|normal|"
    r"estimated|mid|max)\b)*+"
)
_IN_NUMBER = re.compile(r"\d ?ng/|[-+]\d|\d[-+]")
_DENIAL = re.compile(r"(?i)\b(?:no|not|non)\b")
_ARROW = re.compile(r"\s?(?:[-=]{0,2}>|→)\s?(?=\d)")
_SECOND_NUMBER = re.compile(r"\s?(?:and|or|[+,&])\s?\d")
_MAX_UNIT = 28
# A dash after a linking word or sign is a minus. Straight after a name it is one only if the test can be negative.
_MINUS_BEFORE = re.compile(
    r"(?i)(?:[(=:/,~-] ?|\b(?:was|is|of|at|to|now|today|still|only|about|around|from|be|excess|xs|deficit|score|rass|"
    r"gls|strain|mip|net|balance|axis|station|nif|sds?|i[/&]os?|md|deviation|[tz]|m?rx|sph(?:ere)?|spine|hip|neck)\s+)"
    r"[-–−]\Z|−\Z"
)


def has_minus_sign(note: str, begin: int) -> bool:
    """Whether the dash before the number at `begin` is its sign, which that of "Na-134" is not."""
    return bool(_MINUS_BEFORE.search(note, max(0, begin - 12), begin))


def read_number(excerpt: Excerpt, start: int, stop: int) -> Attribute | None:
    """Returns the numeric result that starts at `start`, with its sign, comparator and unit, or None.

    Args:
        excerpt: The words.
        start: An index into its text.
        stop: Where the number must end. Its unit may lie beyond.
    """
    text = excerpt.text
    if height := _HEIGHT.match(text, start):
        return excerpt.attribute(height.span(), "value", f"{12 * int(height[1]) + float(height[2]):g}", "in")
    if weight := _POUNDS_AND_OUNCES.match(text, start):
        return excerpt.attribute(weight.span(), "value", f"{int(weight[1]) + float(weight[2]) / 16:g}", "lb")
    if mixed := _WITH_FRACTION.match(text, start):
        unit, end = unit_after(excerpt, mixed.end(), stop, "")
        return excerpt.attribute((start, end), "value", f"{int(mixed[1]) + int(mixed[2]) / int(mixed[3]):g}", unit)
    if weeks := _WEEKS_AND_DAYS.match(text, start):
        return excerpt.attribute(weeks.span(), "value", f"{int(weeks[1]) + int(weeks[2]) / 7:.1f}", "weeks")
    if patterns := _PATTERNS.match(text, start):
        return excerpt.attribute(patterns.span(), "value", f"{patterns[1]}+{patterns[2]}")
    if (later := _past_earlier_results(text, start)) < stop:
        start = later
    if not (match := _NUMERIC.match(text, start, stop)):
        return None
    in_signs = match["number"].replace("over", "/").replace("out", "").replace("of", "/").replace("to", "-")
    number = re.sub(r"[\s,%]", "", in_signs)
    value = _comparator(match["comparator"]) + re.sub(r"(?<!\d)\.", "0.", number).replace("'", "")
    unit, end = unit_after(excerpt, match.end(), stop, number)
    return excerpt.attribute((start, end), "value", value, unit)


def _past_earlier_results(text: str, start: int) -> int:
    if chain := _CHAIN.match(text, start):
        return chain.end()
    moved = _FROM_TO.match(text, start)
    is_fall = moved and float(moved[1].replace(",", "")) > float(moved[2].replace(",", ""))
    return moved.end() if moved and is_fall else start


def result_at(excerpt: Excerpt, start: int) -> tuple[Attribute, int] | None:
    """Returns the numeric result at `start` and the index after it, unless it is a dose, a time or the like."""
    found = read_number(excerpt, start, len(excerpt.text))
    if not found:
        return None
    end = excerpt.index(found.end)
    return (found, end) if found.unit or not _NOT_A_RESULT.match(excerpt.text, end) else None


def _comparator(words: str | None) -> str:
    if not words:
        return ""
    return next(sign for sign, typed in _COMPARATORS.items() if re.fullmatch(typed, " ".join(words.split())))


def unit_after(excerpt: Excerpt, start: int, stop: int, number: str) -> tuple[str | None, int]:
    """Returns the unit as it is written, and where it ends. A letter counts if it lies before `stop`, or fits."""
    match = _UNIT_AFTER.match(excerpt.text, start)
    if not match and (letter := _LETTER_UNIT.match(excerpt.text, start)):
        match = letter if _is_unit(letter, stop, number) else None
    if not match:
        return None, start
    unit = " ".join(excerpt.written(*match.span(1)).split())
    unit = unit.translate(str.maketrans("µμº˚", "uu°°")).replace("° ", "°")
    return unit, match.end()


def _is_unit(letter: re.Match[str], stop: int, number: str) -> bool:
    is_glued = letter.start() == letter.start(1)
    if letter[1] in _TEMPERATURES:
        low, high = _TEMPERATURES[letter[1]]
        return bool(re.fullmatch(DIGITS, number)) and low <= float(number) <= high and "\n" not in letter[0]
    if letter[1] == "k":
        return is_glued
    # "L" after a number most often means low.
    return letter[1] != "l" and (is_glued or (letter.end() <= stop < len(letter.string)))


def read_result(note: str, begin: int, end: int) -> Attribute | None:
    """Returns the result in `note[begin:end]`, a number or words such as "neg", or None if it cannot be read."""
    inside = Excerpt(note, begin, end)
    if group := _BLOOD_GROUP.fullmatch(inside.text):
        rhesus = "positive" if group[2][0] in "p+" else "negative"
        return inside.attribute(group.span(), "value", f"{group[1].upper()} {rhesus}")
    if _PLUSES.fullmatch(inside.text):
        return inside.attribute((0, len(inside.text)), "value", f"{len(inside.text)}+")
    number = _NUMERIC.search(inside.text)
    # The number of "exon 19 deletion" or "C3" is part of a name.
    if number and not _BEFORE_NUMBER.fullmatch(inside.text, 0, number.start()):
        number = None
    if number:
        # The blank that is added tells a letter at the end of the span from one that only follows it.
        wider = Excerpt(note[begin : end + _MAX_UNIT] + " ", 0, end + _MAX_UNIT + 1 - begin)
        found = read_number(wider, number.start(), len(inside.text))
        return found and _checked(note, replace(found, begin=begin + found.begin, end=begin + found.end), end)
    word = next(find_phrases(inside, "value", is_known=True), None)
    # A sign or letter is a result only on its own, as "+" is not in "2+", nor "ng" in "4 ng/mL".
    if (
        word
        and len(word.text) <= 2
        and (len(word.text) < end - begin or _IN_NUMBER.search(note, max(0, begin - 2), end + 1))
    ):
        return None
    if word and _DENIAL.search(note, begin, word.begin):
        return None
    if word and _DEGREE.match(note, begin):
        word = replace(word, begin=begin, text=note[begin : word.end])
    return as_written(word) if word else _number_in_words(inside)


def as_written(word: Attribute) -> Attribute:
    """Gives a result in words its own words, in lower case, as its value. A sign such as "(-)" keeps its meaning."""
    return replace(word, value=" ".join(word.text.lower().split())) if any(map(str.isalpha, word.text)) else word


def _checked(note: str, found: Attribute, end: int) -> Attribute | None:
    """Settles what is left of the span after its first number: a later result, a suffix or a second number."""
    if found.end >= end:
        return found
    if later := _ARROW.match(note, found.end, end):
        return read_result(note, later.end(), end)
    if not found.unit and end - found.end == 1 and note[found.end] in "abcT":
        return replace(found, end=end, text=note[found.begin : end], value=found.value + note[found.end])
    return None if _SECOND_NUMBER.match(note, found.end, end) else found


def _number_in_words(excerpt: Excerpt) -> Attribute | None:
    value = normal_number(excerpt.text) if len(excerpt.text.split()) == 1 else None
    is_whole = value and re.fullmatch(r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten)", excerpt.text)
    return excerpt.attribute((0, len(excerpt.text)), "value", value) if value and is_whole else None


def read_range(excerpt: Excerpt, start: int = 0) -> Attribute | None:
    """Returns the reference range that starts at `start`, such as "3.5 - 5.1 mmol/L" or "<0.5", or None."""
    match = _RANGE.match(excerpt.text, start)
    if not match or not (match["comparator"] or match["high"]) or excerpt.text.startswith(":", match.end()):
        return None
    ends = (re.sub(r"(?<!\d)\.", "0.", number.replace(",", "")) for number in (match["low"], match["high"]) if number)
    unit, end = unit_after(excerpt, match.end(), match.end(), "")
    return excerpt.attribute((start, end), "range", _comparator(match["comparator"]) + "-".join(ends), unit)
