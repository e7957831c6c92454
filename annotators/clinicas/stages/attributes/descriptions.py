"""Reads a problem's size and stage, and how much tobacco or alcohol is used."""

import re
from collections.abc import Iterator

from clinicas.document.annotations import Attribute, Mention, Span
from clinicas.stages.attributes.durations import PERIOD, find_durations, period_name
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.numerals import COUNT, DIGITS, normal_number
from clinicas.stages.attributes.phrases import find_phrases
from clinicas.stages.attributes.schedules import find_frequencies

_SIZE_UNITS = {
    "mm": r"mm|millimet(?:er|re)s?",
    "cm": r"cms?|centimet(?:er|re)s?",
    "in": r"in(?:ch(?:es)?)?|\"",
    "Fr": r"fr(?:ench)?|f",
    "gauge": r"gauge|ga",
    "mL": r"ml|cc",
    "% TBSA": r"% ?tbsa",
    "%": r"%",
    "fingerbreadths": r"fb|finger ?breadths?",
}
_SIZE_UNIT = rf"(?:{'|'.join(_SIZE_UNITS.values())})(?![a-wyz])"
_DIMENSION = Pattern(rf"({COUNT})(?:[ -]?({_SIZE_UNIT}))?")
_SIZE = Pattern(
    rf"(?<![\d.])(?:[<>] ?)?{COUNT}(?:(?:[ -]?{_SIZE_UNIT})? ?(?:x|by) ?{COUNT}){{0,2}}(?:[ -]?{_SIZE_UNIT})?"
)
# After these kinds of detail, words that make them no description of a mention.
_NO_DESCRIPTION = {
    "side": re.compile(r"(?i)(?<=right) (?:after|before|now|away|then|when|at|back to)\b|[- ]hand(?:ed| dominant)"),
    "size": re.compile(r"(?i) (?:margins?|(?:away )?from the)\b"),
}
_DENIED_ITEM = re.compile(r"(?i)[,;] (?:no|without) ")
_LEVEL = r"(?:(?:iv|vi{0,3}|i{1,3}|[0-6])(?:[a-e][1-3]?)?|[a-e])"
_STAGE = Pattern(
    rf"(?:(?P<scale>[a-z]+(?:[-/][a-z]{{3,}})?(?: [a-z]+){{0,2}}?)\.?[ -]?)??"
    rf"(?P<level>(?<![a-z]){_LEVEL}(?:[-/+]{_LEVEL})?|\d{{1,2}})"
    r"(?P<sum> ?= ?\d+)?"
)
_SCALES = {"gr": "grade", "g": "grade", "stg": "stage", "st": "stage"}
_TNM = Pattern(r"(?:[ ,]{0,2}(?:y?[cpr])?[tnm](?:is|[0-4xa](?:mi|[a-d])?)(?:\([a-z+-]{1,4}\)){0,2}){1,3}")
_DEGREE = Pattern(r"(?:([1-4])(?:st|nd|rd|th)|(first|second|third|fourth))[ -]degree")
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_MEASURES = {
    "pack-years": r"(?:pack|pk)s?[ /-]?(?:years?|yrs?)|pyh?",
    "packs/day": r"ppd",
    "cigarettes/day": r"cpd",
    "six-packs": r"(?:6|six)[ -]?(?:pack|pk)s?",
    "packs": r"packs?|pks?",
    "cigarettes": r"cig(?:arette)?s?|roll[ -]?ups?",
    "cigars": r"cigar(?:illo)?s?",
    "drinks": r"(?:standard |mixed )?drinks?|beers?|glass(?:es)?|shots?|cocktails?|highballs?|martinis?|"
    "bourbons?|whiske?ys?|sherr(?:y|ies)|vodkas?",
    "units": r"units?|u",
    "pints": r"pints?",
    "fifths": r"fifths?",
    "bottles": r"bottles?",
    "cans": r"cans?|tins?",
    "pods": r"pods?",
    "joints": r"joints?|blunts?",
    "bags": r"bags?",
    "g": r"g|grams?",
    "oz": r"oz|ounces?",
}
_MEASURE = rf"(?:{'|'.join(_MEASURES.values())})(?![a-z])"
_USE = Pattern(
    r"(?<![\w./])(?:(?P<comparator>[<>]) ?)?(?:(?P<whole>(?:6|six)[ -]?(?:pack|pk)\b(?![ /-]?y))|"
    rf"(?P<count>{COUNT}(?: of)?(?: an?\b)?|an?(?= ))\+?[ -]?(?P<measure>{_MEASURE})"
    rf"(?P<half> and a half)?(?P<two> or two)?|(?P<bare>{COUNT})(?= ?/| a | per | daily| nightly))"
)
_PER_PERIOD = Pattern(rf"(?:/ ?|\b(?:a|per|each) )({PERIOD}|d)\b")


def _name_of(words: str, spellings: dict[str, str]) -> str:
    return next(name for name, typed in spellings.items() if re.fullmatch(typed, " ".join(words.split())))


def read_size(excerpt: Excerpt) -> Attribute | None:
    """Returns the size in words such as "2.3 cm", "4 x 6 cm", "14 Fr" or "small", or None."""
    if not (match := _SIZE.search(excerpt.text)):
        return next(find_phrases(excerpt, "size", is_known=True), None)
    dimensions = _DIMENSION.findall(match[0])
    numbers = [normal_number(number) or "" for number, _ in dimensions]
    units = {_name_of(unit, _SIZE_UNITS) for _, unit in dimensions if unit}
    if len(units) > 1 or not all(numbers):
        return None
    span = match.span()
    # A cannula's "20g" is its gauge, but a prostate's is its weight, so the letter is kept as it is.
    if not units and (letter := re.match(r"\s?g\b", excerpt.text[match.end() :])):
        units, span = {"g"}, (match.start(), match.end() + letter.end())
    comparator = match[0][0] if match[0][0] in "<>" else ""
    return excerpt.attribute(span, "size", comparator + " x ".join(numbers), next(iter(units), None))


def read_stage(excerpt: Excerpt) -> Attribute | None:
    """Returns the stage or grade with its scale, such as `stage IIIA`, `Gleason 3+4` or `pT3 pN1b`, or None."""
    # What follows in brackets, as in "stage IIIB (cT2 cN1 M0)", restates it.
    text = excerpt.text.partition(" (")[0]
    span = 0, len(text)
    written = " ".join(excerpt.written(*span).split())
    if _TNM.fullmatch(text):
        return excerpt.attribute(span, "stage", re.sub(r"[tnm](?=[\dxX]|is|a\b)", lambda m: m[0].upper(), written))
    if degree := _DEGREE.fullmatch(text):
        return excerpt.attribute(span, "stage", f"degree {degree[1] or _ORDINALS[degree[2]]}")
    if match := _STAGE.fullmatch(text) or _STAGE.fullmatch(re.sub(r"(?<=[a-z])(?=\d)", " ", text, count=1)):
        names = written.split()[: len((match["scale"] or "").split())]
        scale = [_scale_word(word, name) for word, name in zip((match["scale"] or "").split(), names, strict=False)]
        return excerpt.attribute(span, "stage", " ".join([*scale, match["level"].upper()]))
    return next(find_phrases(excerpt, "stage", is_known=True), None)


def _scale_word(word: str, written: str) -> str:
    """A scale's name keeps its capitals."""
    word = _SCALES.get(word, word)
    return word if word in ("stage", "grade", "class", "group", "type") else written[: len(word)]


def read_exposure(excerpt: Excerpt) -> Iterator[Attribute]:
    """Yields how much is used, such as `0.5 packs/day` or `30 pack-years`; how often; and for how long."""
    lengths = [found for found in find_durations(excerpt, is_known=True) if found.text[0] not in "aA"]
    uses = list(_USE.finditer(excerpt.text))
    if uses:
        yield from _amount_used(excerpt, uses[0])
    elif word := next(find_phrases(excerpt, "exposure", is_known=True), None):
        yield word
    elif (often := next(find_frequencies(excerpt), None)) and _is_all_that_is_said(often, excerpt):
        yield Attribute(often.begin, often.end, often.text, "exposure", often.value, f"times/{often.unit}")
    for length in lengths:
        if length.unit == "year":
            yield Attribute(length.begin, length.end, length.text, "exposure", length.value, "years")


def _is_all_that_is_said(often: Attribute, excerpt: Excerpt) -> bool:
    """Tells "nightly" from "a few cigars a day" and "2-3 on Fridays", whose amounts were not read."""
    has_other_number = sum(map(str.isdigit, excerpt.text)) > sum(map(str.isdigit, often.text))
    return bool(often.unit) and not often.text.startswith(("a ", "per ")) and not has_other_number


def _amount_used(excerpt: Excerpt, use: re.Match[str]) -> Iterator[Attribute]:
    count = use["count"] or use["bare"] or "a"
    value = "1" if count in ("a", "an") else normal_number(count)
    if not value:
        return
    if use["two"]:
        value += "-2"
    elif use["half"] and re.fullmatch(DIGITS, value):
        value = f"{float(value) + 0.5:g}"
    unit = _name_of(use["measure"] or use["whole"], _MEASURES) if not use["bare"] else ""
    end = excerpt.offset(use.end())
    if unit != "pack-years" and "/" not in unit:
        often = next((found for found in find_frequencies(excerpt) if found.begin >= end), None)
        if per := _PER_PERIOD.search(excerpt.text, use.end()):
            unit, end = f"{unit}/{period_name(per[1])}", excerpt.offset(per.end())
        elif often and often.value == "1":
            unit, end = f"{unit}/{often.unit}", often.end
        if often and often.value != "1" and often.begin < end:
            # "2 beers 3 times a week" is not 2 a week.
            unit, end = unit.partition("/")[0], excerpt.offset(use.end())
    if unit:
        begin = excerpt.offset(use.start())
        words = excerpt.written(use.start(), len(excerpt.text))[: end - begin]
        yield Attribute(begin, end, words, "exposure", (use["comparator"] or "") + value, unit)


def is_false_description(text: str, mention: Mention, kind: str, words: Span) -> bool:
    """Whether a side or size is none, as in "right after" and "1 cm margins", or is that of a later, denied item."""
    pattern = _NO_DESCRIPTION.get(kind)
    return bool(pattern and (pattern.match(text, words.end) or _DENIED_ITEM.search(text, mention.end, words.begin)))
