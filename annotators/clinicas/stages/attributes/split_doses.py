"""Reads an order that has an amount for each time of day: "20 units in the morning and 10 at night"."""

import re
from dataclasses import replace

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.normal_forms import read_attributes

NEXT_STEP = re.compile(r"(?i)\bthen\b|followed by|except|alternating")
_TIME_OF_DAY = re.compile(
    r"(?i)[ap]\.?m\b|morning|noon|evening|night|bed|h\.?s\b|breakfast|lunch|dinner|supper|mane|nocte|waking|\d{4}"
)
_AMOUNT = r"(?:\d[\d.]*+|one|two|three)(?: ?(?:mc?g|u(?:nits?)?)\b)?"
_WHEN = (
    r"(?:(?:at|on|in the|in|with|w/|before|ac|every|q) ?|@ ?)?(?:(?:1[0-2]|\d)(?::[03]0)? ?)?"
    r"(?:[ap]\.?m\b\.?|(?:morning|waking|noon|midday|afternoon|evening|night|bedtime|hs|breakfast|lunch|dinner|supper|mane|nocte)\b)"
    r"|(?:at |@ ?)(?:[01]\d|2[0-3]):?[03]0\b"
)
_TO_TIME = re.compile(r"(?i)(?: (?:tab|cap)\w*)?(?: by mouth| po)?\s")
_FIRST = re.compile(rf"(?i) (?P<when>{_WHEN})")
_FURTHER = re.compile(
    rf"(?i)(?:,? (?:and|&|plus)| ?[,+/])?(?: take| inject)?(?: |(?<=/))(?P<amount>{_AMOUNT})"
    rf"(?: (?:tab|cap)\w*)? (?P<when>{_WHEN})"
)


def with_further_times(text: str, parts: list[Attribute]) -> list[Attribute]:
    """Returns the parts with any steps that were not found, since one step alone would understate the day's doses."""
    amount = next((part for part in parts if part.kind in ("strength", "dose") and _follows(text, part, parts)), None)
    if not amount or not (end := _follows(text, amount, parts)):
        return parts
    found = read_attributes(text, amount.end + 1, end, "frequency")
    while step := _FURTHER.match(text, end):
        found += (replace(part, kind=amount.kind) for part in read_attributes(text, *step.span("amount"), amount.kind))
        found += read_attributes(text, *step.span("when"), "frequency")
        end = step.end()
    # Every step is of the first one's kind, though the model may take a bare "6" for a count.
    steps = {part.begin for part in found if part.kind == amount.kind}
    parts = [replace(part, kind=amount.kind) if part.begin in steps and part.kind == "dose" else part for part in parts]
    new = [part for part in found if not any(part.begin < other.end and other.begin < part.end for other in parts)]
    return sorted([*parts, *new], key=lambda part: part.begin)


def _follows(text: str, amount: Attribute, parts: list[Attribute]) -> int | None:
    """Returns where the amount's time of day ends, if a further step follows it."""
    following = (part for part in parts if _TO_TIME.fullmatch(text, amount.end, part.begin))
    ends = [part.end for part in following if _TIME_OF_DAY.search(part.text)]
    if not ends and (first := _FIRST.match(text, amount.end)):
        ends = [first.end()]
    return ends[0] if ends and _FURTHER.match(text, ends[0]) else None


def with_daily_total(text: str, parts: list[Attribute]) -> list[Attribute]:
    """Makes one frequency of "20 units in the morning and 10 units at night"."""
    times = [part for part in parts if part.kind == "frequency"]
    is_split = len({part.text.lower() for part in times}) == len(times) > 1 and all(
        part.unit == "day" and part.value.isdecimal() and (_TIME_OF_DAY.search(part.text) or "meals" in part.text)
        for part in times
    )
    if not is_split or NEXT_STEP.search(text, times[0].end, times[-1].begin):
        return parts
    begin, end = times[0].begin, times[-1].end
    total = Attribute(begin, end, text[begin:end], "frequency", str(sum(int(part.value) for part in times)), "day")
    return [total if part is times[0] else part for part in parts if part is times[0] or part.kind != "frequency"]
