"""Finds and normalises the parts of a prescription: strength, dose, form, route, frequency and duration."""

import re
from collections.abc import Iterator
from functools import cache

from clinicas.config.settings import RESOURCES
from clinicas.document.annotations import Attribute
from clinicas.text_files import read_rules

_NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)
} | {
    "a": "1",
    "an": "1",
    "once": "1",
    "single": "1",
    "twice": "2",
    "other": "2",
    "thrice": "3",
    "half": "0.5",
    "one-half": "0.5",
}
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?:\.\d{1,4})?|\.\d{1,4}"
_ONE = (
    rf"(?:\d{{1,2}}[ -][13]/[24]|{_DIGITS}|one-half|half|one|two|three|four|five|six|seven|eight|nine|ten|eleven|"
    r"twelve)"
)
_COUNT = rf"{_ONE}(?: ?(?:-|–|to|or|/) ?{_ONE})?"
_MASS = r"(?:[mµμun]?g|mcg|gm|(?:milli|micro)?grams?|meq|mmol|(?:million )?(?:[im]?u|(?:international )?units?))"
_VOLUME = r"(?:ml|cc|(?:milli)?lit(?:er|re)s?|l|tsp|tbsp|(?:tea|table)spoons?(?:ful)?|ounces?|oz)"
_PER = (
    r"(?: ?(?:/|per) ?(?:kg|kilo(?:gram)?|m ?[2²]|m\(2\)|(?:\d(?:\.\d)? ?)?ml|cc|dose|d(?:ay)?|h(?:ou)?r?|"
    r"min(?:ute)?|w(?:ee)?k)(?!\w)){0,3}"
)
_PERIOD = r"(?:min(?:ute)?|h(?:ou)?r|day|w(?:ee)?k|mo(?:nth)?|y(?:ea)?r|night|cycle|course)s?"
_ITEM = (
    r"(?:tab(?:let)?|cap(?:sule)?|pill|puff|spray|drop|gtt|patch(?:e)?|inhalation|suppositor(?:y|ie)|vial|lozenge|"
    r"amp(?:ule)?)s?"
)
_ENDED = r"(?:stop|discontinu|withdraw|abstin)"
_VAGUE = r"several|many|some|a few|few"
_PERIODS = {"mi": "minute", "h": "hour", "da": "day", "d": "day", "w": "week", "mo": "month", "y": "year", "n": "day"}
_NUMERIC = re.compile(
    r"(?i)(?<![\w.,/])(?:"
    + "|".join(
        [
            rf"(?P<interval>(?:q\.? ?|every )(?P<every>{_COUNT}|other)[ -]?(?P<span>{_PERIOD}|h\.?|d)(?!\w))",
            rf"(?P<spaced>(?P<gap>{_COUNT})[ -]hourly\b)",
            rf"(?P<times>(?:(?P<n>{_COUNT}) ?(?:times|x)|(?P<word>once|twice|thrice))[ -]?(?:(?:an?|per|each|every|"
            r"/)[ -]?)?"
            r"(?P<each>daily|day|nightly|week(?:ly)?|month(?:ly)?|year(?:ly)?)\b)",
            rf"(?P<strength>(?P<amount>{_COUNT})[ -]?(?P<unit>(?:{_MASS})(?!\w| ?/ ?d?l\b){_PER}|%))",
            rf"(?P<volume>(?P<poured>{_COUNT})[ -]?(?P<measure>{_VOLUME}(?!\w){_PER}))",
            rf"(?P<doses>(?P<n_doses>{_COUNT}) doses\b)",
            rf"(?P<items>{_COUNT})(?= {_ITEM}\b| (?:p\.?o\b|by mouth|q\.?[dh\d]|[btq]\.?i\.?d|daily|twice|every|"
            r"at bedtime|a day))",
            r"(?:(?:for|over|after|x|times) ?(?:the (?:next|past|last) |another |about |approximately |"
            r"a total of |more than |over )?)"
            rf"(?P<duration>(?:{_COUNT}|an?|{_VAGUE})(?: more| consecutive)?[ -]?{_PERIOD})\b(?! (?:ago|old|later|"
            rf"of age|of {_ENDED}))",
            rf"(?<!within )(?P<course>{_COUNT}[ -]{_PERIOD})\b(?='? (?:course|taper|supply|trial|of (?!age|gest|"
            rf"life|{_ENDED})|treatment|therapy))",
        ]
    )
    + ")"
)
_FORMER_AMOUNT = re.compile(rf"(?i)\bfrom {_ONE}(?= to )")
_LENGTH = re.compile(rf"(?i)({_COUNT}|an?|{_VAGUE})\D*?({_PERIOD})$")
_FRACTION = re.compile(r"\b(?:(\d+)[ -])?([13])/([24])\b")
_RANGE = re.compile(r" ?(?:–|-(?!half)|(?<=[\d ])(?:to|or)(?=[\d ])) ?")
_WORD = re.compile(r"[^\W_]+")


def _number(text: str) -> str:
    text = _FRACTION.sub(lambda match: f"{int(match[1] or 0) + int(match[2]) / int(match[3]):g}", text.replace(",", ""))
    return "-".join(_NUMBER_WORDS.get(word, word) for word in _RANGE.split(text.lower()))


def _period(word: str) -> str:
    word = word.lower()
    if word.startswith(("cycle", "course")):
        return word.removesuffix("s")
    return _PERIODS.get(word[:2]) or _PERIODS[word[0]]


def _periods(count: str, period: str) -> str:
    return period if count == "1" else f"{count} {period}s"


def _read(match: re.Match[str]) -> tuple[str, str, str | None]:
    """Returns the kind, value and unit. A frequency is a number of times and the period that they fall in."""
    match match.lastgroup:
        case "interval":
            return "frequency", "1", _periods(_number(match["every"]), _period(match["span"]))
        case "spaced":
            return "frequency", "1", _periods(_number(match["gap"]), "hour")
        case "times":
            return "frequency", _number(match["n"] or match["word"]), _period(match["each"])
        case "strength":
            return "strength", _number(match["amount"]), match["unit"]
        case "volume":
            return "dose", _number(match["poured"]), match["measure"]
        case "doses":
            return "duration", _number(match["n_doses"]), "dose"
        case "items":
            return "dose", _number(match["items"]), None
    length = _LENGTH.match(match[match.lastgroup or 0])
    assert length
    return "duration", _number(length[1]), _period(length[2])


@cache
def _phrases() -> tuple[re.Pattern[str], dict[str, tuple[str, str, str | None]]]:
    meanings: dict[str, tuple[str, str, str | None]] = {}
    for kind, normal, phrases in read_rules(RESOURCES / "rules/prescriptions.tsv"):
        value, _, unit = normal.partition("/")
        meanings |= dict.fromkeys(phrases.split("|"), (kind, value, unit or None))
    by_letter: dict[str, list[str]] = {}
    for phrase in sorted(meanings, key=len, reverse=True):
        # A stop in a phrase may be left out, and a space may be a hyphen or a line break.
        by_letter.setdefault(phrase[0], []).append(
            phrase[1:].replace(".", r"\.? ?").replace("\\.? ? ", r"\.? ").replace(" ", r"[\s-]")
        )
    choices = "|".join(f"{letter}(?:{'|'.join(rests)})" for letter, rests in by_letter.items())
    pattern = re.compile(rf"(?i)(?<![\w/])(?:{choices})(?<![\s-])(?![\w])")
    return pattern, {_bare(phrase): meaning for phrase, meaning in meanings.items()}


def _bare(phrase: str) -> str:
    return "".join(_WORD.findall(phrase.lower()))


def find_parts(text: str, begin: int, end: int) -> list[Attribute]:
    """Returns them in text order, none inside another."""
    kept: list[Attribute] = []
    for part in sorted(_candidates(text, begin, end), key=lambda part: (part.begin, -part.end)):
        if not kept or part.begin >= kept[-1].end:
            kept.append(part)
    return kept


def _candidates(text: str, begin: int, end: int) -> Iterator[Attribute]:
    # A line wrap inside a part reads as a space, which keeps every offset.
    flat = text[begin:end].replace("\n", " ").replace("\r", " ")

    def attribute(first: int, last: int, meaning: tuple[str, str, str | None]) -> Attribute:
        return Attribute(begin + first, begin + last, text[begin + first : begin + last], *meaning)

    # In "from 50 to 100 mg" the two amounts are no range, and the first is past.
    flat = _FORMER_AMOUNT.sub(lambda match: "from".ljust(len(match[0])), flat)
    for match in _NUMERIC.finditer(flat):
        yield attribute(*match.span(match.lastgroup or 0), _read(match))
    pattern, meanings = _phrases()
    for match in pattern.finditer(flat):
        if meaning := meanings.get(_bare(match[0])):
            yield attribute(*match.span(), meaning)
