"""Finds the parts of a prescription in running text: amounts, form, route, frequency, duration and change."""

import re
from collections.abc import Iterable
from dataclasses import replace

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.amounts import find_amounts
from clinicas.stages.attributes.durations import find_durations
from clinicas.stages.attributes.excerpt import Excerpt
from clinicas.stages.attributes.phrases import find_phrases, telling_words
from clinicas.stages.attributes.schedules import find_frequencies
from clinicas.word_cache import word_cache

AS_NEEDED = "as needed"
_SHORT_ROUTE = r"\b(?:po|iv|im|pr|sl|sc|sq|ng)\b"
_OR_ROUTE, _ROUTE_OR = (
    re.compile(rf"(?i)(?:/| or ){_SHORT_ROUTE}"),
    re.compile(rf"(?i)(?:{_SHORT_ROUTE}|\.[ov]\.)(?: or |/)\Z"),
)
# Every amount, duration and schedule has one of these.
_HINT = re.compile(
    r"\d|[½¼¾]|da[iy]|dly|week|month|year|hour|night|morning|evening|bed|meal|dose|cycle|course|continuous|gram|unit|"
    r"(?<![a-z])(?:q|[bt]\.?[id]\.?[dsw]?\b|h\.?s\b|m?c?g\b|one\b|two\b|three\b|mane|nocte|tab|cap|pill|puff)"
)
_ROUTE_IN_NAME = re.compile(
    r"(?i)^iv(?=f?s?\b|ig\b)|^(?P<subcutaneous>s[qc](?=h?\b))|(?<= )(?:gtt|(?P<vague>in(?:fus|ject)ion)s?)$"
)
_LETTERS = re.compile(r"[a-z]+")
_COUNT_BEFORE = re.compile(r"(?i)(?:\b[1-9]|\bone|\btwo|\bi{1,3})\s?\Z")


def find_parts(text: str, begin: int, end: int) -> list[Attribute]:
    """Returns the parts in `text[begin:end]`, in text order and with none inside another."""
    excerpt = Excerpt(text, begin, end)
    phrases = find_phrases(excerpt, "route", "form", "frequency", "dose", "duration", "change")
    parts = [*find_frequencies(excerpt), *find_amounts(excerpt), *find_durations(excerpt)]
    parts += (drop_or_drip(text, phrase) for phrase in phrases if not is_one_of_two_routes(text, phrase))
    return [part for part in longest_parts(parts) if part.value]


def is_one_of_two_routes(text: str, part: Attribute) -> bool:
    """Whether the order leaves a choice, as in "PO/IV"."""
    return part.kind == "route" and bool(
        _OR_ROUTE.match(text, part.end) or _ROUTE_OR.search(text, max(0, part.begin - 7), part.begin)
    )


def longest_parts(parts: Iterable[Attribute]) -> list[Attribute]:
    """Returns the parts in text order. Of those that overlap, the first and then the longest is kept."""
    kept: list[Attribute] = []
    for part in sorted(parts, key=lambda part: (part.begin, -part.end)):
        if not kept or part.begin >= kept[-1].end:
            kept.append(part)
    return kept


def drop_or_drip(text: str, part: Attribute) -> Attribute:
    """Returns the part, as a route if it is a "gtt" that means a drip ("heparin gtt") and not a drop ("1 gtt")."""
    if part.text.lower() == "gtt" and not _COUNT_BEFORE.search(text, max(0, part.begin - 4), part.begin):
        return replace(part, kind="route", value="intravenous")
    return part


def route_in_name(drug: Mention, parts: list[Attribute]) -> list[Attribute]:
    """Returns the route that is part of a name, as in "IV fluids", "SQH" or "hep gtt", if the order has no other."""
    match = _ROUTE_IN_NAME.search(drug.text)
    if not match or drug.allergy or any(part.kind == "route" for part in parts):
        return []
    route = "subcutaneous" if match["subcutaneous"] else (match["vague"] or "intravenous").lower()
    return [Attribute(drug.begin + match.start(), drug.begin + match.end(), match[0], "route", route)]


def may_hold_part(words: str) -> bool:
    """A quick test, which is true of any words in which `find_parts` could find more than a form or a change."""
    return any(map(_is_hint, words.split()))


@word_cache
def _is_hint(word: str) -> bool:
    lower, telling = word.lower(), telling_words("route", "dose", "duration", "frequency")
    return bool(_HINT.search(lower)) or not telling.isdisjoint(_LETTERS.findall(lower.replace(".", "")))
