"""Finds the result that stands beside a lab test's name."""

import re
from collections.abc import Iterator, Sequence

from clinicas.document.annotations import Attribute, Mention

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,9})(?:\.\d{1,6})?|\.\d{1,6}"
_AMOUNT = r"(?:[mnpµμuk]?(?:g|mol|eq|iu|u|units?)|mcg|gm|cells|copies|k|thou|mill?|m[lm]|[x×] ?10\^?[\d³⁶⁹]{1,2})"
_PER = r"(?:[dmµμu]?l|mcl|mm[3³]|cu ?mm|hpf|lpf|kg|g|min|h(?:ou)?r?|24 ?h(?:ou)?rs?|day|1\.73 ?m[2²])"
_UNIT = (
    rf"%|percent\b|{_AMOUNT}?(?: ?/ ?{_PER}){{1,2}}(?!\w)|kg/m[2²]|° ?[CF]?|degrees?(?: (?:fahrenheit|celsius|"
    r"[CF])\b)?|"
    r"(?:mm ?hg|bpm|fl|pg|kg|lbs?|pounds|grams|cm|inches|sec(?:ond)?s?|kpa|k|[CF]|(?:beats|breaths)? ?per minute)\b"
)
_WORDS = (
    "negative|neg|positive|pos|normal|abnormal|elevated|low|high|trace|wnl|within normal limits|unremarkable|"
    "(?:sub|supra)?therapeutic|non-?reactive|reactive|undetectable|not detected"
)
# What may stand between the name and its value. "From 1.1 to" is passed over, as the later value is the result.
_LINK = (
    r"(?:[\s:=~-]{1,8}+|\([A-Za-z][\w -]{0,11}\)|(?:on|from) (?:\d{1,2}/\d{1,2}(?:/\d{2,4})?|admission|arrival|"
    r"discharge)\b|"
    rf"(?:from|(?:{_WORDS})(?= (?:at|to) ))(?: (?:{_NUMBER})(?: ?(?:{_UNIT}))?)?|"
    r"(?:levels?|counts?|values?|results?|concentrations?|was|is|were|are|of|at|to|be|been|has|had|found|noted|"
    r"measured|"
    r"today|yesterday|now|then|again|still|currently|initially|about|around|approximately|only|up|down|also|"
    r"remain(?:s|ed)|"
    r"slightly|mildly|markedly|stable|came|back|returned|showed|rose|fell|dropped|increased|decreased|improved|"
    r"peaked)\b){0,14}"
)
# As in "blood pressure today in the office was".
_ASIDE = r",?(?: (?!(?:and|or|but|was|is|were|when|dose|goal|target|that|which)\b)[a-z]{1,15}){1,7},?(?= (?:was|is) )"
_NOT_A_RESULT = (
    r"(?![\w/:'’]| ?f(?:ee|oo)?t\b|[.,]\d|\s?-?\s?(?:days?|weeks?|months?|years?|hours?|minutes|times|[ap]\.?m\b|"
    r"m?c?g(?! ?/ ?[dm]?l)\b|meq(?!/)|tab))"
)
_AFTER = re.compile(
    rf"(?i)(?:{_ASIDE})??{_LINK}(?P<all>(?P<number>(?:[<>≤≥]=? ?)?(?:{_NUMBER})(?:/\d{{2,3}}|:\d{{1,4}}|"
    rf"-(?:{_NUMBER})|\+)?)"
    rf"(?: ?(?P<unit>{_UNIT})|{_NOT_A_RESULT})|(?P<word>{_WORDS})(?=\s*(?:[.,;)\r\n]|$|and\b|for\b|but\b)))"
)
_BEFORE = re.compile(rf"(?i)(?<![\w./])(?P<all>(?P<number>{_NUMBER}) ?(?P<unit>%)|(?P<word>[1-4]\+|trace)) $")
# An item of a list such as "53 RBC, 2 WBC".
_COUNTED = re.compile(rf"(?:, |with |and )(?P<all>(?P<number>{_NUMBER})(?P<unit>)(?P<word>)) $")
_LOOK_BACK = 14


def find_results(text: str, end: int, mentions: Sequence[Mention]) -> Iterator[tuple[Mention, list[Attribute]]]:
    """Takes one sentence's mentions, in order. A value follows its name, unless it is like "70% segs"."""
    used = 0
    labs = [mention for mention in mentions if mention.group == "lab"]
    for lab, limit in zip(labs, [*(lab.begin for lab in labs[1:]), end], strict=False):
        before = text, max(used, lab.begin - _LOOK_BACK), lab.begin
        # A test that is named again in brackets, as in "blood pressure (BP) 120/80", shares its value.
        limit = end if text[lab.end : limit].strip() == "(" else limit
        after = _AFTER.match(text, lab.end + text.startswith(")", lab.end), limit)
        is_listed = text[lab.end : lab.end + 1] in ",."
        if match := _BEFORE.search(*before) or after or (is_listed and _COUNTED.search(*before)):
            used = max(match.end(), lab.end)
            value = (match["number"] or match["word"].lower()).replace(",", "").replace(" ", "")
            yield lab, [Attribute(*match.span("all"), match["all"], "value", value, match["unit"] or None)]
