"""Turns the words of a dose, a result or another detail into its normal form."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.amounts import find_amounts, read_shorthand_amount
from clinicas.stages.attributes.descriptions import read_exposure, read_size, read_stage
from clinicas.stages.attributes.durations import find_durations
from clinicas.stages.attributes.excerpt import Excerpt
from clinicas.stages.attributes.numerals import DIGITS
from clinicas.stages.attributes.phrases import find_phrases
from clinicas.stages.attributes.prescriptions import drop_or_drip, is_one_of_two_routes, longest_parts
from clinicas.stages.attributes.results import has_minus_sign, read_range, read_result
from clinicas.stages.attributes.schedules import find_frequencies

# How far outside its span a detail's words may reach.
_MARGIN = 40
_MAX_LENGTH = 200
_NUMBER = re.compile(DIGITS, re.ASCII)
_IN_NUMBER = re.compile(r"[.,]?\d")
_STRAY_START = re.compile(r"(?:(?<=[A-Za-z])\d{1,2}\s++|(?<=[\d ][-=])> ?)(?=\S)")
_RANGE_END = re.compile(r"(?<=\d)-\.?\d")
_FRACTION = re.compile(r"[13]/[24]\b|[½¼¾]")
_WHOLE_BEFORE = re.compile(r"(?i)(?<![\w./])[1-4](?: and)? ?\Z")
_DENIAL_BEFORE = re.compile(r"(?i)\b(?:no[nt]?|none)[ -]\Z")
_BLANK = re.compile(r"\s")
_NUMBER_BEFORE = re.compile(rf"(?<![\w.,]){DIGITS} ?\Z")
_UNIT_ALONE = re.compile(r"(?i)(?:m?c?g|ml|meq|units?)\b")
_LENGTH_UNIT = re.compile(r"(?i)(?<=\d)[ -]?[cm]m\b")
_GRADE = re.compile(r"[1-4]\+(?! ?\d)")
_RANGE_START = re.compile(r"[-<>≤≥.\d]|less|greater|more|below|above|under|over")
_SCALE_BEFORE = re.compile(r"(?i)\b(?:stage|grade|class):? \Z")
_SIDE_OF_FAMILY = re.compile(r"(?i)\b[mp]at(?:ernal|\.)?\s\Z")
_KIN = r"(?:(?:grand)?(?:mother|father)|m[ou]m|dad|wife|husband|brother|sister|son|daughter|aunt|uncle|cousin)"
_OF_RELATIVE, _ITS_RELATIVE = re.compile(rf"(?i)\b{_KIN}['’]s \Z"), re.compile(rf"(?i)['’]s (?:{_KIN}|side)| side")
_HAS_SIDE = ("grandmother", "grandfather", "grandparent", "aunt", "uncle", "cousin")
_EXPOSURE_LABEL = re.compile(
    r"(?i)(?:(?P<per_day>packs?(?:/| per )day|ppd)|(?P<total>pack[ -]years?)|(?P<years>years))[:\s]{1,20}\Z"
)
_AMOUNT_BEFORE = re.compile(r"(?<![\w./])(?:\d[\d.,]{0,9}[-/]){1,3}\Z")
_COMPARATOR_BEFORE = re.compile(r"(?<![-=<>])(?<!\d)(?<!\d )(?<!\d\) )(?:[<>]=?|[≤≥]) ?\Z")
_PRESSURE_BEFORE = re.compile(r"(?i)(?:\b(?:n?i?bp|b/p)|blood pressure)[^\d/]{0,12}(\d{2,3}/)?\Z")
_RANGE_FROM = re.compile(rf"(?i)\brang(?:e[sd]?|ing) (?:from |of )?({DIGITS}) to \Z")
_RANGE_OF_PERCENT = re.compile(r"\d{1,3}% ?(?:-|to) ?\d{1,3}%")
_DIASTOLIC = re.compile(r"/\d{2,3}\b")
_DENIED = re.compile(r"(?i)\b(?:not?|never|non)\b|n['’]t\b")
_PLACEHOLDER = re.compile(r"\[\*\*")
_NEW_LINE = re.compile(r"(?<!ACTIVE)[\r\n](?!\n? {4,}+[A-Z]{2})[ \t]*+(?![a-z(])")
_REPEATS = re.compile(r"(?i)(?<![a-z])x ?([2-9])\b(?! ?/|\.\d| (?:an?|per|daily)\b)")
# These are routes only when they are the whole span.
_EVERYDAY_WORDS = ("in", "it")
_VAGUE_ROUTES = ("injection", "infusion")
# As in "q6 day 3 of 5".
_DAY_OF_COURSE = re.compile(r"(?i)(?<=\d) day #?\d")
_PER_DAY = re.compile(r"(?i)\s(?:per|a)\s(?:day|week)\b")


def read_attributes(text: str, begin: int, end: int, kind: str) -> list[Attribute]:
    """Reads `text[begin:end]`, which is known to be a detail of the given kind.

    Args:
        text: The note. The words just outside the span may complete it, as a unit does a number.
        begin: Where the detail starts.
        end: Where it ends.
        kind: One of the kinds that `Attribute` lists, other than `date`, `indication` and `reaction`; or `prn`.

    Returns:
        What the words say, in text order: nothing if they cannot be read for certain, and several attributes if they
        say several things, as "2x250mg" does. Where the words show another kind, as "5 mg/hr" does for `strength`,
        they get that one. `prn` gives a frequency whose value is `as needed`, and a single dose is the frequency
        `once`. Two spans that are parts of one phrase give equal attributes.
    """
    if not 0 < end - begin <= _MAX_LENGTH or _PLACEHOLDER.search(text, max(0, begin - 3), begin + 3):
        return []
    distinct: dict[tuple[str, str], Attribute] = {}
    for found in _READERS[kind](text, begin, end, kind):
        if found and found.value:
            distinct.setdefault((found.kind, found.normal), found)
    return list(distinct.values())


def _search_before(regex: re.Pattern[str], text: str, begin: int) -> int:
    """Returns where a match that ends at `begin` starts, or else `begin`."""
    match = regex.search(text, max(0, begin - _MARGIN), begin)
    return match.start() if match else begin


def _whole_numbers(text: str, begin: int, end: int) -> tuple[int, int]:
    """Widens a span that starts or ends inside a number or range, and drops the end of a name such as "B12"."""
    if stray := _STRAY_START.match(text, begin, end):
        begin = stray.end()
    elif _RANGE_END.match(text, begin):
        begin -= 1
    if text[begin - 1 : begin].isspace() and not _IN_NUMBER.match(text, end):
        return begin, end
    for start in range(max(0, begin - 12), begin):
        is_start = not text[start - 1 : start].isdigit() and not (
            text[start] == "." and text[start - 1 : start].isalnum()
        )
        number = _NUMBER.match(text, start) if is_start else None
        if number and number.end() > begin:
            begin = start
            break
    for number in _NUMBER.finditer(text, begin, end + 12):
        if number.start() < end < number.end():
            end = number.end()
    return begin, end


def _amounts(text: str, begin: int, end: int, kind: str) -> Iterable[Attribute]:
    begin, end = _whole_numbers(text, begin, end)
    if text[begin].isdigit():
        begin = _search_before(_AMOUNT_BEFORE, text, begin)
    if _FRACTION.match(text, begin):
        begin = _search_before(_WHOLE_BEFORE, text, begin)
    if _UNIT_ALONE.match(text, begin):
        begin = _search_before(_NUMBER_BEFORE, text, begin)
    amounts = []
    for found in find_amounts(Excerpt(text, begin, end + _MARGIN), kind):
        if (found.begin, found.end) == (begin, end) and not _PER_DAY.match(text, end):
            return [found]
        if found.begin >= end:
            break
        amounts.append(found)
    inside = Excerpt(text, begin, end)
    if shorthand := list(read_shorthand_amount(inside)):
        return shorthand
    if not amounts:
        return find_phrases(inside, "dose", is_known=True)
    # The number of "every 6 hours" or "for 3 days" is no amount.
    if per_day := _PER_DAY.match(text, amounts[-1].end):
        end = max(end, per_day.end())
    inside = Excerpt(text, begin, end)
    return longest_parts([*amounts, *find_frequencies(inside), *find_durations(inside)])


def _schedule(text: str, begin: int, end: int, kind: str) -> Iterable[Attribute]:
    if day := _DAY_OF_COURSE.search(text, begin, end + 3):
        end = min(end, day.start())
    for found in find_frequencies(_surroundings(text, begin, end)):
        if (found.begin, found.end) == (begin, end) and found.unit:
            return [found]
        if found.begin < end and begin < found.end:
            begin, end = min(begin, found.begin), max(end, found.end)
    inside = Excerpt(text, begin, end)
    schedules = list(find_frequencies(inside, is_known=kind == "frequency"))
    others = [*find_phrases(inside, "frequency", is_known=kind == "prn"), *find_durations(inside)]
    if repeats := _REPEATS.search(text, begin, end):
        others.append(Attribute(*repeats.span(), repeats[0], "duration", repeats[1], "dose"))
    return longest_parts([*schedules, *others])


def _surroundings(text: str, begin: int, end: int) -> Excerpt:
    """Returns the span with the words around it, up to any line break that is not a mere wrap."""
    start = _word_start(text, begin - _MARGIN)
    start = max(
        (line.end() for line in _NEW_LINE.finditer(text, start, begin + 1) if line.end() <= begin), default=start
    )
    line = _NEW_LINE.search(text, end, end + _MARGIN)
    return Excerpt(text, start, line.start() if line else end + _MARGIN)


def _word_start(text: str, offset: int) -> int:
    """Returns the start of the first whole word from `offset` on, since half a word or number could be misread."""
    if offset <= 0:
        return 0
    blank = _BLANK.search(text, offset - 1, offset + _MARGIN)
    return blank.end() if blank else offset + _MARGIN


def _duration(text: str, begin: int, end: int, _: str) -> Iterable[Attribute]:
    begin, end = _whole_numbers(text, begin, end)
    lengths = [
        found for found in find_durations(Excerpt(text, begin, end + _MARGIN), is_known=True) if found.begin < end
    ]
    return lengths[:1] or find_phrases(Excerpt(text, begin, end), "duration", is_known=True)


def _form_or_route(text: str, begin: int, end: int, kind: str) -> Iterable[Attribute]:
    inside = Excerpt(text, begin, end)
    # These say how it is given. "Injection" is also the name of a product's form.
    kind = "route" if inside.text in ("infusion", "infusions", "injections") else kind
    other = "form" if kind == "route" else "route"
    found = list(find_phrases(inside, kind, is_known=True)) or list(find_phrases(inside, other))
    found = [part for part in found if part.text.lower() not in _EVERYDAY_WORDS or len(part.text) == end - begin]
    exact = [part for part in found if part.value not in _VAGUE_ROUTES] or found
    # "PO/IV" and "cap/tab" leave the choice open.
    if len({part.value for part in exact}) > 1 and re.search(r"/|\bor\b", inside.text):
        return []
    return [drop_or_drip(text, part) for part in exact[:1] if not is_one_of_two_routes(text, part)]


def _word(text: str, begin: int, end: int, kind: str) -> Iterable[Attribute]:
    """Reads a change, flag or side. Words that deny it, or name two, give nothing."""
    found = list(find_phrases(Excerpt(text, begin, end), kind, is_known=True))
    if kind == "flag":
        begin = _search_before(_DENIAL_BEFORE, text, begin)
    if not found or _DENIED.search(text, begin, found[0].begin):
        return []
    values = {part.value for part in found}
    whole = replace(found[0], end=found[-1].end, text=text[found[0].begin : found[-1].end])
    if kind == "side" and len(values) > 1:
        return [] if re.search(r"(?i)\b(?:or|to)\b", whole.text) else [replace(whole, value="bilateral")]
    if kind == "flag" and len(values) > 1:
        values = {"critical"} if "critical" in values else values - {"abnormal"}
    return [replace(whole, value=values.pop())] if len(values) == 1 else []


def _relatives(text: str, begin: int, end: int, kind: str) -> Iterable[Attribute]:
    relatives: list[Attribute] = []
    for found in find_phrases(Excerpt(text, begin, end), kind, is_known=True):
        # A "mother's sister" is neither the patient's mother nor their sister.
        if _ITS_RELATIVE.match(text, found.end) or _search_before(_OF_RELATIVE, text, found.begin) < found.begin:
            continue
        side = _SIDE_OF_FAMILY.search(text, max(0, found.begin - 10), found.begin)
        if side and found.value in _HAS_SIDE:
            value = f"{'maternal' if side[0][0] in 'mM' else 'paternal'} {found.value}"
            relatives = [other for other in relatives if other.end <= side.start()]
            relatives.append(Attribute(side.start(), found.end, text[side.start() : found.end], kind, value))
        else:
            relatives.append(found)
    return relatives


def _value(text: str, begin: int, end: int, _: str) -> Iterable[Attribute | None]:
    begin, end = _whole_numbers(text, begin, end)
    if text[begin] in "-–−" and text[begin + 1 : begin + 2].isdigit() and text[begin - 1 : begin].isalnum():
        begin += 1
    elif text[begin].isdigit() or text[begin] == ".":
        begin = begin - 1 if has_minus_sign(text, begin) else _search_before(_COMPARATOR_BEFORE, text, begin)
    elif text[begin].isalpha():
        begin = _search_before(_DENIAL_BEFORE, text, begin)
    if pressure := _PRESSURE_BEFORE.search(text, max(0, begin - _MARGIN), begin):
        if pressure[1]:
            begin = pressure.start(1)
        if diastolic := _DIASTOLIC.match(text, end):
            end = diastolic.end()
    if low := _RANGE_FROM.search(text, max(0, begin - _MARGIN), begin):
        begin = low.start(1)
    if percent := _RANGE_OF_PERCENT.match(text, begin):
        end = max(end, percent.end())
    if _GRADE.match(text, begin) and end == begin + 1:
        end += 1
    return [read_result(text, begin, end)]


def _range(text: str, begin: int, end: int, _: str) -> Iterable[Attribute | None]:
    begin, end = _whole_numbers(text, begin, end)
    inside = Excerpt(text, begin, end)
    if start := _RANGE_START.search(inside.text):
        return [read_range(Excerpt(text, begin, end + _MARGIN), start.start())]
    return [replace(word, kind="range") for word in find_phrases(inside, "value", is_known=True)][:1]


def _size(text: str, begin: int, end: int, _: str) -> Iterable[Attribute | None]:
    begin, end = _whole_numbers(text, begin, end)
    unit = _LENGTH_UNIT.match(text, end)
    return [read_size(Excerpt(text, begin, unit.end() if unit else end))]


def _stage(text: str, begin: int, end: int, _: str) -> Iterable[Attribute | None]:
    if text[begin - 1 : begin].isalnum() and end - begin == 1:
        # The "c" of "T1c" is no stage.
        return []
    return [read_stage(Excerpt(text, _search_before(_SCALE_BEFORE, text, begin), end))]


def _exposure(text: str, begin: int, end: int, _: str) -> Iterable[Attribute]:
    begin, end = _whole_numbers(text, begin, end)
    inside = Excerpt(text, begin, end)
    # A form gives the unit first: "Packs/day: 0.50".
    label = _EXPOSURE_LABEL.search(text, max(0, begin - _MARGIN), begin)
    if label and _NUMBER.fullmatch(inside.text):
        unit = {"per_day": "packs/day", "total": "pack-years", "years": "years"}[label.lastgroup or ""]
        return [inside.attribute((0, len(inside.text)), "exposure", f"{float(inside.text.replace(',', '')):g}", unit)]
    return read_exposure(inside)


_READERS: dict[str, Callable[[str, int, int, str], Iterable[Attribute | None]]] = {
    **dict.fromkeys(["strength", "dose", "rate"], _amounts),
    **dict.fromkeys(["form", "route"], _form_or_route),
    **dict.fromkeys(["frequency", "prn"], _schedule),
    **dict.fromkeys(["change", "flag", "side"], _word),
    "duration": _duration,
    "value": _value,
    "range": _range,
    "size": _size,
    "stage": _stage,
    "exposure": _exposure,
    "relative": _relatives,
}
