"""Reads how much of a drug is given: its strength, its dose and the rate of an infusion."""

import re
from collections.abc import Iterator
from functools import cache

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.numerals import DIGITS, NUMBER, NUMBER_START, normal_number

# Each unit's normal spelling, and the ways in which it is typed.
_MASSES = {
    "mg": r"mgs?|milligram(?:me)?s?",
    "mcg": r"mcgs?|ug|mics?|microg(?:ram(?:me)?s?)?",
    "ng": r"ng|nanograms?",
    "g": r"gms?|gram(?:me)?s?|(?<!\n)g",
    "mEq": r"meqs?|milliequivalents?",
    "mmol": r"mmols?|millimoles?",
    "million units": r"million (?:international )?(?:units?|i?u)",
    "milliunits": r"milli-?units?",
    "MU": r"mu",
    "IU": r"iu|i\.u\.|international units?|intl?\.? units?",
    "units": r"units|unit\(s\)|unts?|(?<!\n)u(?!/[soa]\b)",
    "unit": r"unit",
    "grain": r"grains?",
    "mCi": r"mci|millicuries?",
    "ppm": r"ppm",
    "%": r"%|percent",
}
_VOLUMES = {
    "mL": r"mls?|ccs?|millilit(?:er|re)s?",
    "L": r"lit(?:er|re)s?|(?<!\n)l(?! (?:eye|ear|arm|leg|knee|hip|shoulder|deltoid|thigh|nare))",
    "tsp": r"tsps?|teaspoons?(?:fuls?)?",
    "tbsp": r"tbsps?|tablespoons?(?:fuls?)?",
    "oz": r"oz|ounces?",
    "inch": r"inch(?:es)?",
}
_TIMES = {"hr": r"h(?:ou)?rs?|h", "min": r"min(?:ute)?s?", "day": r"days?|d", "week": r"w(?:ee)?k"}
_BASES = {
    "kg": r"kg|kilo(?:gram)?|k",
    "m2": r"m ?\^?2|m\(2\)|sq ?m",
    "dose": r"dose",
    "actuation": r"act(?:uat(?:ion)?)?|puff|spray|inh(?:alation)?",
}
_SPELLINGS = {normal: Pattern(typed) for normal, typed in (_MASSES | _VOLUMES | _TIMES | _BASES).items()}
_UNIT = rf"(?:{'|'.join([*_MASSES.values(), *_VOLUMES.values()])})(?![a-z])"
_DIVISOR = "|".join([_VOLUMES["mL"], "l", rf"(?:{_MASSES['g']})(?![ -]?tube)", *_TIMES.values(), *_BASES.values()])
# "Per day" after a plain amount is its frequency, unless the amount is to be divided.
_PER = (
    r"(?:\.? ?/ ?| per (?!(?:day|week)\b(?!,? (?:in )?(?:\w+ )?divided))|"
    rf" (?=an hour)an )(?:{DIGITS} ?)?(?:{_DIVISOR})(?!(?!x\d)\w)"
)
_PER_WEIGHT_AND_DAY = r"(?:(?<=kg)|(?<=m2)) per day"
# Journals write "mg kg-1".
_INVERSE = r"[ .](?:kg|min|h|d|day)\(?-1\)?"
_NUMBERS = rf"{NUMBER}(?:(?: ?[-/] ?|(?<!/\d\d)(?<!/\d\d\d)(?<!in half) to | or ){NUMBER}){{0,3}}"
ITEM = (
    r"(?:tab(?:let)?|cap(?:sule|let|ful)?|pill|puff|spray|drop|gtt|patch(?:e)?|inhalation|suppositor(?:y|ie)|vial|"
    r"lozenge|pump|amp(?:o?ule)?|packet|pkt|pk|sachet|softgel|gumm(?:y|ie)|app(?:lication)?|scoop|film|troche)s?\b"
)
_DIRECTION = (
    r"(?:p\.?o\b|by mouth|orally|q\.? ?(?:[dh\d]|[ap]\.?m)|[btq]\.?i\.?d|daily|nightly|twice|every|at bedtime|a day|"
    r"w(?:ee)?kly|q ?w|[bt]ds?\b|qds|mane|nocte|hs\b|"
    r"to be taken|in (?:the )?(?:morning|evening|[ap]m)|at (?:night|a time))"
)
_AMOUNT = Pattern(
    rf"(?=[\d.½¼¾⅓⅔aefhinoqst])(?:(?:(?<![\w.,/])|(?<= x)(?=\d ?tab)){NUMBER_START}(?:"
    rf"(?P<multiple>[1-9]\d?)(?: ?x ?(?={DIGITS} ?{_UNIT}))"
    rf"|(?P<ratio>1:(?:\d{{1,3}},)?\d*000)"
    rf"|(?P<numbers>{_NUMBERS})(?:"
    rf"(?P<thousands>k(?= ?(?:i?u|units?)\b))?(?: \([\d.]+ [a-z]+\))?[ -]?(?P<unit>{_UNIT})(?! ?/ ?dl\b)"
    rf"(?P<others>(?:(?:-|/(?![\d.]+ ?(?:ml|cc|g)\b)){DIGITS} ?{_UNIT}|-{_UNIT}){{0,3}})"
    rf"(?P<per>(?:{_PER}|{_PER_WEIGHT_AND_DAY}|{_INVERSE}){{0,3}})"
    rf"|(?P<hourly> ?/ ?h(?:ou)?r?\b)|(?P<bare_thousands>k(?= (?:{_DIRECTION}|s[cq]\b)))"
    rf"|(?P<counted>(?<=tk \d)(?= [tc]s? )|(?=(?: of)?(?: an?)? ?{ITEM}|"
    rf" {_DIRECTION}| \(?{DIGITS}[ -]?mg\)? {ITEM}))"
    r"|(?P<bare>(?![\w:]|[-./]\d|/[km]))))"
    rf"|(?:(?<=take )|(?<=takes )|(?<=swallow )|(?<=chew ))(?P<article>a)(?= {ITEM})"
    rf"|(?<=[\dg] )(?P<strokes>i{{1,3}}|ttt?)(?= (?:{_DIRECTION}|{ITEM})))"
)
_OTHER = Pattern(rf"([-/])({DIGITS})? ?({_UNIT})")
_DIVISION = Pattern(rf"(?:/|per|an|[ .](?=[a-z]+\(?-1)) ?({DIGITS})? ?({_DIVISOR})(?!\w)")
_FORMER = re.compile(rf"from(?<![a-z]from)\s(?:{DIGITS}|1/2|one|two|three|four)(?=\sto\s)")
_SHORTHAND = {"i": "1", "ii": "2", "iii": "3", "t": "1", "tt": "2", "ttt": "3", "a": "1", "an": "1", "single": "1"}
_INSULIN_STRENGTH = Pattern(r"u-?([1-5]00)\b")
# More than this is a strength that lacks its unit, as in "Lasix 40 daily".
_MAX_COUNT = 12


def find_amounts(excerpt: Excerpt, expected: str | None = None) -> Iterator[Attribute]:
    """Yields strengths, doses and rates in text order.

    Args:
        excerpt: The words.
        expected: The kind that the words are known to be, if any. It is used where the words do not show their kind,
            and lets a bare number count.
    """
    # In "from 50 to 100 mg" the two amounts are no range, and the first is past.
    text = _FORMER.sub(lambda match: "from".ljust(len(match[0])), excerpt.text)
    done = 0
    while match := _AMOUNT.search(text, done):
        done = match.end()
        if match["multiple"]:
            # Without the "x" of "2x250mg", the strength is found next.
            text = f"{text[: done - 1]} {text[done:]}"
            yield excerpt.attribute(match.span("multiple"), "dose", match["multiple"])
        elif reading := _read(match, expected):
            yield excerpt.attribute(match.span(), *reading)


def read_shorthand_amount(excerpt: Excerpt) -> Iterator[Attribute]:
    """Yields the amount, if the whole excerpt is one without an ordinary number, such as "ii" or "U-100"."""
    span = 0, len(excerpt.text)
    if excerpt.text in _SHORTHAND:
        yield excerpt.attribute(span, "dose", _SHORTHAND[excerpt.text])
    elif match := _INSULIN_STRENGTH.fullmatch(excerpt.text):
        yield excerpt.attribute(span, "strength", match[1], "units/mL")


def _read(match: re.Match[str], expected: str | None) -> tuple[str, str, str | None] | None:
    if word := match["article"] or match["strokes"]:
        return "dose", _SHORTHAND[word], None
    if match["ratio"]:
        return "strength", match["ratio"].replace(",", ""), None
    if not (value := normal_number(match["numbers"])):
        return None
    if match["thousands"] or match["bare_thousands"]:
        value = re.sub(DIGITS, lambda number: f"{1000 * float(number[0]):.0f}", value)
    if match["unit"]:
        # Oxytocin runs in milliunits a minute. Elsewhere "MU" is left as it is, since it can be a million.
        first_unit = "milliunits" if match["unit"] == "mu" and "min" in match["per"] else _spelling(match["unit"])
        value, unit = _with_other_ingredients(value, first_unit, match["others"])
        divisors = [
            f"{normal_number(count)} {_spelling(name)}" if count else _spelling(name)
            for count, name in _DIVISION.findall(match["per"])
        ]
        return _kind(unit, divisors, expected), value, "/".join([unit, *divisors])
    if match["hourly"]:
        return "rate", value, "/hr"
    if match["bare_thousands"]:
        return "strength", value, None
    # No range runs downwards, as the strength "8-2" does.
    numbers = [] if "/" in value else list(map(float, value.split("-")))
    is_count = bool(numbers) and numbers == sorted(numbers) and numbers[-1] <= _MAX_COUNT
    if match["counted"] is not None:
        is_item = re.match(rf"\s?{ITEM}", match.string[match.end() : match.end() + 16])
        is_strength = not is_count or (expected == "strength" and not (is_item and value in ("0.5", "1", "2", "1-2")))
        return "strength" if is_strength else "dose", value, None
    if expected is None:
        return None
    return "strength" if expected == "dose" and not is_count else expected, value, None


@cache
def _spelling(unit: str) -> str:
    return next(normal for normal, typed in _SPELLINGS.items() if typed.fullmatch(unit))


def _with_other_ingredients(value: str, unit: str, others: str) -> tuple[str, str]:
    """Gives "50 mg-1000 mg" the form of "50-1000 mg". Units that differ are all kept: "0.25-35 mg-mcg"."""
    units = [unit]
    for joint, number, other_unit in _OTHER.findall(others):
        value += f"{joint}{normal_number(number)}" if number else ""
        units.append(_spelling(other_unit))
    return value, unit if len(set(units)) == 1 else "-".join(units)


def _kind(unit: str, divisors: list[str], expected: str | None) -> str:
    last = divisors[-1] if divisors else ""
    if last in ("hr", "min"):
        # A patch's strength is what it releases in an hour.
        is_patch = expected == "strength" and (unit, divisors) == ("mcg", ["hr"])
        return "strength" if is_patch else "rate"
    if expected == "rate" and last.endswith(("hr", "min", "day", "week")):
        return "rate"
    if unit == "%" or last.endswith(("mL", "L", "actuation", "hr")) or last == "g":
        return "strength"
    if expected in ("strength", "dose") and unit not in _VOLUMES:
        return expected
    return "dose" if unit in _VOLUMES else "strength"
