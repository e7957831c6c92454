"""Reads for how long a drug is taken."""

from collections.abc import Iterator

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.numerals import SIMPLE_COUNT, normal_number

PERIOD = r"(?:(?:min(?:ute)?|h(?:ou)?r|day|w(?:ee)?k|mo(?:nth)?|mth|y(?:ea)?r|night|nite|cycle)(?:s|\(s\))?)"
_NAMES = {"mi": "minute", "do": "dose", "cy": "cycle", "co": "course", "°": "hour"}
_INITIALS = {"h": "hour", "d": "day", "n": "day", "w": "week", "m": "month", "y": "year"}
# British notes write five days as 5/7.
_DENOMINATORS = {"7": "day", "52": "week", "12": "month"}
_VAGUE = r"several|many|some|a few|few"
_ENDED = r"(?:stop|discontinu|withdraw|abstin)"
_LENGTH = Pattern(
    r"(?<![\w.,/])(?=[\daefmnostx])"
    r"(?:(?P<lead>(?:for|over|after|x|times) ?)(?:the (?:next|past|last) |another |about |approximately |"
    r"a (?:total of|further) |more than |over )?)?"
    rf"(?P<all>(?P<count>{SIMPLE_COUNT}|(?:an?|{_VAGUE})(?= ))(?: (?:more|consecutive|additional|further))?"
    rf"(?:[ -]?(?P<period>{PERIOD}|doses?|courses?|[dhwy](?!/))|/(?P<denominator>7|52|12)(?!/)))(?![a-z\d])"
    rf"(?! (?:ago|old|later|of age|of {_ENDED}))"
    rf"(?P<course>(?='? (?:course|taper|supply|trial|of (?!age|gest|life)|treatment|therapy)))?"
)
_UNTIL = Pattern(r"(?:until|till?|thru|through|to)\b")


def period_name(word: str) -> str:
    """Returns `day` for "d", "days", "daily" or "nights", and so on."""
    return _NAMES.get(word[:2]) or _INITIALS[word[0]]


def _normal_count(count: str) -> str | None:
    if count in ("a", "an"):
        return "1"
    return count if count in _VAGUE.split("|") else normal_number(count)


def find_durations(excerpt: Excerpt, *, is_known: bool = False) -> Iterator[Attribute]:
    """Yields lengths of time, and numbers of doses or cycles.

    Args:
        excerpt: The words.
        is_known: Whether they are known to be a duration. Otherwise one needs a word such as "for" or "course".
    """
    if is_known and _UNTIL.match(excerpt.text):
        return
    for match in _LENGTH.finditer(excerpt.text):
        count = match["count"]
        period = period_name(match["period"]) if match["period"] else _DENOMINATORS[match["denominator"]]
        is_course = match["course"] is not None and count[0] != "a" and not match["denominator"]
        is_course = is_course and not excerpt.text.endswith("within ", 0, match.start())
        is_doses = period == "dose" and count not in ("a", "an")
        is_british = excerpt.text.endswith((" od ", " bd ", " tds ", " qds "), 0, match.start())
        value = _normal_count(count)
        if value and (is_known or match["lead"] or is_course or is_doses or is_british):
            yield excerpt.attribute(match.span("all"), "duration", value, period)
