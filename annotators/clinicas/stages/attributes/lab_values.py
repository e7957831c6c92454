"""Finds the result that stands beside a lab test's name: alone, in a pair, in a trend or in a table's row."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.false_results import is_false_result, without_false_range
from clinicas.stages.attributes.normal_forms import read_attributes
from clinicas.stages.attributes.numerals import DIGITS
from clinicas.stages.attributes.phrases import phrase_at
from clinicas.stages.attributes.results import (
    BLOOD_GROUP,
    as_written,
    has_minus_sign,
    read_range,
    result_at,
    unit_after,
)
from clinicas.stages.attributes.trends import latest_result

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_FULL_DATE = rf"\d\d?/\d\d?/\d{{2,4}}|\d{{4}}-\d\d-\d\d|\[\*\*[^]]{{1,30}}\]|{_MONTH} (?:\d{{4}}|\d\d?(?:,? \d{{4}})?)"
_DATE = rf"(?:{_FULL_DATE}|(?:1[0-2]|0?\d)/(?:\d{{4}}|\d\d?))(?: \d\d:?\d\d)?(?![\d.]\d|/|\d)"
_YEAR, _TIME = r"(?:19[89]|20[0-4])\d\b", r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
_LEVELS = (
    r"(?:sub|supra)?therapeutic|elevated|raised|high|low|depressed|suppressed|normal|abnormal|positive|negative|reduced"
)
_LINK_WORDS = (
    r"levels?|counts?|values?|results?|concentrations?|score|index|ratio|total|trough|peak|nadir|max|test|screen|"
    r"was|is|were|are|of|at|to|be|been|has|had|found|noted|measured|checked|drawn|resulted|estimated|recorded|"
    r"today|yesterday|yest|this (?:am|morning)|overnight|now|then|again|still|currently|initially|here|repeat|"
    r"about|around|approximately|approx|only|up|down|also|remain(?:s|ed)|slightly|mildly|markedly|critically|very|just|"
    r"stable|stayed|risen|fallen|a little|came|come|back|"
    r"returned|showed|rose|fell|dropped|increased|decreased|improved|peaked|bumped|trended|cleared|climbed|"
    r"corrected|drifted|crept|jumped|reached(?: a)?|reads|equals|calculated|obtained|(?:creep|ris|fall|trend)ing|"
    r"most recently|all|both|which|there|baseline(?= [\d.]+, (?:now|today))|quant(?:itative)?|biplane|sat(?:uration)?|"
    r"slowly|in the(?= \d+0'?s)|running|(?:on|at) (?:admission|arrival|discharge|presentation)|in (?:the )?(?:ed|"
    r"er|office|clinic)|"
    r"last (?:week|month|year|visit)|serum|plasma|blood|bld|poc|venous|arterial|auto|calc|lvl|pcr|lying|"
    r"standing|sitting|supine"
)
# What may stand between a name and its value. "From 1.1 to" is passed over, as the later value is the result.
_LINK = Pattern(
    r"(?:(?:,| -)? \(?(?:high sensitivity|(?:ifcc|dcct)(?: standardi[sz]ed| aligned)?)\)?|"
    r", (?:ua|urine|ur|direct|total|free|random|fasting|serum|poc|ionized)\b|[\t:=~,]| (?<!\n)|"
    rf"\n(?=[a-z]|\d++(?:\.\d|(?![.)])))|\.{{2,}}+|-(?! ?ve)|\((?:[a-z!*%/][\w /%^-]{{0,14}}|{_DATE})\)|"
    r"^\+(?= \d)|^\.(?= (?<!\n)\d{2, 3}\b)|"
    r"\((?=[\d<>])|"
    rf"(?:(?:on|from|in) )(?:{_DATE}|{_MONTH}\b|{_YEAR})|{_YEAR}(?=:? (?:was |of )?[<\d])|"
    rf"(?:{_FULL_DATE})(?: {_TIME})?|"
    rf"(?:o[dsu]|h|[lr]t?(?: arm)?)(?= \d)|(?:on|@) ?(?:ra|room air|\d\d? ?l(?:pm)?(?: nc)?)\b|"
    r"(?:at )?\d\d? (?:hours?|hrs?|min)(?: of (?:life|age))?(?=:? (?:was )?\d)|"
    rf"(?<![\d.]){_DATE}(?=:| =| (?:was|is|of) \d| \d+\.\d)|"
    rf"(?:goal|target) [<>]?{DIGITS}(?:-{DIGITS})?%?,(?= (?:today|now|currently|most recently|last)\b)|"
    rf"from {DIGITS}(?: ?[a-z%/]+)?(?: in {_MONTH})?(?= to )|"
    rf"(?:{_LEVELS})(?=,? (?:at |to |\(?\d))|(?:{_LINK_WORDS})\b){{0,24}}+"
)
# As in "blood pressure today in the office was".
_ASIDE = Pattern(
    r",?(?: (?!(?:and|or|but|was|is|were|when|dose|goal|target|that|which)\b)[a-z]{1,15}){1,7}?,?(?= (?:was|is) )"
)
_AFTER_WORD = Pattern(r" ?(?:[.,;)(\n\t*]|/ |$|(?:and|for|but|x ?\d|on|in|at|today|so|except|with|\d)\b)")
# Elsewhere these are not results, but straight after a test's name they are.
_SHORT_RESULT = Pattern(r"(?:nr|nad|nl|ng|ngtd|nilm|clear|bland|absent|present|immune)\b")
# The numbers of "488 / 402 / 296" and "29/27.5/24.8" are in order of time.
_SERIES = Pattern(rf"(?!\d\d?/\d\d?/\d+(?![\d.]\d))(?:{DIGITS} ?/ ?){{2,5}}(?=\d)")
_FLAG = Pattern(
    r" ?(?:\((?:[hla!*]|hh|ll|high|low|critical|abnormal)\)|[*↑↓]|(?<![\n])(?:hh?|ll?(?! \(\d+ ?%)|hi|lo|high|low|"
    r"crit(?:ical)?|abn)\*?"
    r"(?=[\t\n,;)]|$|\.(?!\w)| [\d(<>%]| [a-z]+/))"
)
_BEFORE_RANGE = Pattern(
    r" ?[(\[](?:(?:ref(?:erence)?|normal|nl|range)[ :]+)*(?=[\d.<>])|(?:\t| (?<!\n)(?=[\d.]+ ?- ?\d))"
)
_BEFORE = re.compile(rf"(?i)(?<![\w./])(?:{DIGITS} ?%|[1-4]\+|trace)(?= \Z)")
# An item of a list such as "53 RBC, 2 WBC".
_COUNTED = re.compile(rf"(?:(?<=, )|(?<=with )|(?<=and )|(?<=: ))[<>]?{DIGITS}(?:-\d{{1,3}})?(?= \Z)")
_ENDS_ITEM = re.compile(r"[,.](?! ?\d+\b(?! [A-Za-z]))|\Z| \(\d+%? [A-Za-z]")
_IN_RUN = re.compile(r" ?[/&] ?|\+|,? and |, |\s{0,3}\(\s{0,3}")
_ROW = re.compile(r"\*?(?:[ \t]++(?:\d{2,3}+/[4-9]\d|[\d.]++)\*?){1,11}+(?:  [A-Z]|[ \t]*+(?:[\r\n]|\Z))")
_LISTED_VALUE = Pattern(r",? and |, ")
# The tests whose result is written with a slash. After any other name, "3/14" is a date.
_HAS_SLASH = re.compile(
    r"(?i)bp|b/p|pressure|[avc]bg|gas|pain|score|scale|acuity|moca|mmse|slums|bili|apgar|orthostat|pap\b|^va$|gtt|tolerance"
)
# "Climbed 44 to 57" is no range.
_MOVES, _MOVED_TO = Pattern(r"rose|fell|dropped|creased|improved|climbed|bumped|trended"), Pattern(rf"{DIGITS} to ")
# After any other test, "L" means low.
_IN_LITRES, _LITRES = (
    re.compile(r"(?i)fev|fvc|tlc|frc|forced|.*(?:capacity|volume|output|loss)"),
    Pattern(r" ?l\b(?!/)"),
)
_SIGN = re.compile(r"\+(?![+\dv])|-(?=[/,;)]|\.?(?:\s*\Z|\r?\n)|\. | (?!pos|neg)[a-zA-Z]{2})")
_MARKER = re.compile(
    r"(?i)[ep]r|her-?2|cd\d{1,3}|tdt|alk|braf|kras|brca\d?|p16|hla-\w+|ttf-?1|ck\d\d?|gbs|ana|rf|ccp|hpv"
)
# In "Tmax 38.9, now 37.1" the later reading is not the highest.
HIGHEST_READING = re.compile(r"(?i)t[ -]?m(?:ax)?")
_TYPING = re.compile(r"(?i)\b(?:type|group|abo|rh|[bm]bt)\b")
# The capital keeps "a positive screen" from being a group.
_GROUP_AFTER = re.compile(rf"(?::| is| was)? (?=[ABO])((?i:{BLOOD_GROUP}))")
_THREE_NUMBERS = Pattern(r" \d+/\d+/\d{1,3}(?![\d/:]| \d)")
_DATE_ALONE = Pattern(_DATE)
_COMPARED = ("less than", "greater than", "more than")
_LOOK_BACK = 14
_MAX_REACH = 130

_Found = tuple[Mention, list[Attribute]]


def results_beside(text: str, labs: Sequence[Mention], left_out: Container[int]) -> Iterator[_Found]:
    """Yields the tests that have a result next to their name, other than those whose index is `left_out`."""
    used = first = 0
    for index, lab in enumerate(labs):
        if index in left_out:
            first = index + 1
            continue
        limit = labs[index + 1].begin if index + 1 < len(labs) else len(text)
        if sign := _sign_of_marker(text, lab):
            after, first = [(lab, [sign])], index + 1
        elif index + 1 < len(labs) and _IN_RUN.fullmatch(text, lab.end, limit):
            after = []
        else:
            after = list(_results_after(text, labs[first : index + 1], limit))
            first = index + 1
        before = _result_before(text, lab, used)
        results = [(lab, before), *(pair for pair in after if pair[0] is not lab)] if before else after
        # It has its result, so it shares none with the names after it.
        first = index + 1 if before else first
        for mention, attributes in results:
            if not is_false_result(text, mention, attributes[0]):
                used = max(used, lab.end, attributes[-1].end)
                # A goal or threshold is no result.
                if not mention.conditional:
                    yield mention, attributes


def _sign_of_marker(text: str, lab: Mention) -> Attribute | None:
    """Reads "ER+/HER2-". After other names the sign is an ion's charge, as in "K+", or a mere dash."""
    if not (sign := _SIGN.match(text, lab.end)) or not _MARKER.fullmatch(lab.text):
        return None
    return Attribute(*sign.span(), sign[0], "value", "positive" if sign[0] == "+" else "negative")


def _result_before(text: str, lab: Mention, used: int) -> list[Attribute]:
    """Reads "70% neutrophils", "2+ protein" and the items of "53 RBC, 2 WBC"."""
    start = max(used, lab.begin - _LOOK_BACK)
    match = _BEFORE.search(text, start, lab.begin)
    if not match and _ENDS_ITEM.match(text, lab.end):
        match = _COUNTED.search(text, start, lab.begin)
    has_own = re.match(r":? ?\d", text[lab.end : lab.end + 3])
    return read_attributes(text, *match.span(), "value") if match and not has_own else []


def _results_after(text: str, run: Sequence[Mention], limit: int) -> Iterator[_Found]:
    """Reads what follows a name, or a run of names such as "AST/ALT" or "sodium and potassium"."""
    lab = run[-1]
    if group := _GROUP_AFTER.match(text, lab.end) if _TYPING.search(lab.text) else None:
        yield from ((lab, [found]) for found in read_attributes(text, *group.span(1), "value"))
        return
    excerpt = Excerpt(text, lab.end, min(limit, lab.end + _MAX_REACH))
    # After three names, "22/18/90" is no date.
    is_triple = len(run) > 2 and text[run[-3].end] == text[run[-2].end] == "/" and _THREE_NUMBERS.match(excerpt.text)
    start = 1 if is_triple else _value_start(text, excerpt)
    if start is None:
        return
    joint = text[run[-2].end : lab.begin].strip() if len(run) > 1 else ""
    if joint not in ("", "(") and (shared := _shared_out(text, excerpt, start, run)):
        yield from shared
    elif found := _own_result(text, excerpt, start, lab):
        is_word = not found[0].value[-1].isdigit() and not found[0].unit and found[0].value[0].isalpha()
        # A test that is named again in brackets shares its value, and a list shares a word such as "negative".
        owners = run if is_word else [lab]
        if joint == "(" and text[lab.end : lab.end + 1] == ")":
            owners = run[-2:]
        # "PT/INR 2.4" gives the INR, but "TC/HDL 4.2" is a ratio.
        is_own = "/" not in found[0].value and (joint not in ("/", "&", "+") or lab.text.upper() == "INR")
        if joint in ("", "(", ",") or is_word or is_own:
            yield from ((owner, found) for owner in owners)


def _value_start(text: str, excerpt: Excerpt) -> int | None:
    start = 1 if excerpt.text.startswith(")") else 0
    link = _LINK.match(excerpt.text, start)
    assert link
    if not _opens_value(excerpt, link.end()) and (aside := _ASIDE.match(excerpt.text, start)):
        link = _LINK.match(excerpt.text, aside.end())
        assert link
    if not _opens_value(excerpt, link.end()) or _is_next_item(excerpt, link):
        return None
    return link.end() - 1 if has_minus_sign(text, excerpt.offset(link.end())) else link.end()


def _is_next_item(excerpt: Excerpt, link: re.Match[str]) -> bool:
    """Whether a comma parts the name from a number, as in "nitrite, >100 WBC"."""
    return link[0].rstrip().endswith(",") and excerpt.text[link.end()] in "0123456789<>"


def _opens_value(excerpt: Excerpt, start: int) -> bool:
    opening = excerpt.text[start : start + 2]
    is_number = opening[:1] in set("0123456789<>≤≥+") or (opening[:1] == "." and opening[1:].isdigit())
    return is_number or excerpt.text.startswith(_COMPARED, start) or bool(_word_result(excerpt, start))


def _word_result(excerpt: Excerpt, start: int) -> Attribute | None:
    found = phrase_at(excerpt, start, "value")
    if not found and (short := _SHORT_RESULT.match(excerpt.text, start)):
        found = excerpt.attribute(short.span(), "value", short[0]), short.end()
    return as_written(found[0]) if found and _AFTER_WORD.match(excerpt.text, found[1]) else None


def _own_result(text: str, excerpt: Excerpt, start: int, lab: Mention) -> list[Attribute]:
    is_alone = text[lab.begin - 1 : lab.begin] != "/" and "/" not in lab.text
    if (series := _SERIES.match(excerpt.text, start)) and not _HAS_SLASH.search(lab.text) and is_alone:
        start = series.end()
    if not (number := result_at(excerpt, start)):
        word = _word_result(excerpt, start)
        return [word] if word else []
    has_slash = "/" in number[0].value or _DATE_ALONE.match(excerpt.text, start)
    # The number of "CA19-9" is part of its name.
    if (has_slash and not _HAS_SLASH.search(lab.text)) or (start == 0 and "-" in number[0].value):
        return []
    # Numbers in a row, with no dates above them, could run either way.
    if _ROW.match(text, number[0].end):
        return []
    if (moved := _MOVED_TO.match(excerpt.text, start)) and _MOVES.search(excerpt.text[:start]):
        number = result_at(excerpt, moved.end()) or number
    value, end = number if HIGHEST_READING.fullmatch(lab.text) else latest_result(excerpt, number[0], start, number[1])
    if _IN_LITRES.match(lab.text) and (litres := _LITRES.match(excerpt.text, end)):
        return [excerpt.attribute((excerpt.index(value.begin), litres.end()), "value", value.value, "L")]
    return without_false_range(text, lab, _with_flag_and_range(text, excerpt, value, end))


def _with_flag_and_range(text: str, excerpt: Excerpt, value: Attribute, end: int) -> list[Attribute]:
    found = [value]
    if flag := _FLAG.match(excerpt.text, end):
        end = flag.end()
        found += read_attributes(text, excerpt.offset(flag.start()), excerpt.offset(end), "flag")
        # A table may have a column of units after that of flags.
        if not value.unit:
            unit, end = unit_after(excerpt, end, end, "")
            found[0] = value = replace(value, unit=unit)
    gap = _BEFORE_RANGE.match(excerpt.text, end)
    if gap and not _DATE_ALONE.match(excerpt.text, gap.end()) and (limits := read_range(excerpt, gap.end())):
        found.append(limits)
        # A table gives the unit once, after the range.
        found[0] = replace(value, unit=value.unit or limits.unit)
    return found


def _shared_out(text: str, excerpt: Excerpt, start: int, run: Sequence[Mention]) -> list[_Found]:
    """Gives each name its own number in "AST/ALT 52/87" and in "sodium and potassium were 131 and 5.2"."""
    if not (number := result_at(excerpt, start)):
        return []
    if "/" in number[0].value:
        number = latest_result(excerpt, number[0], start, number[1])
        begin = number[0].begin
        n_values = number[0].value.count("/") + 1
        spans = [match.span() for match in re.finditer(rf"[<>]?{DIGITS}", number[0].text)][:n_values]
        values = [read_attributes(text, begin + first, begin + last, "value") for first, last in spans]
    else:
        values = [[number[0]]]
        while (joint := _LISTED_VALUE.match(excerpt.text, number[1])) and (number := result_at(excerpt, joint.end())):
            values.append([number[0]])
            if "and" in joint[0]:
                break
    # The pair of "HR/BP 120/70" is the pressure's alone, but that of "SBP/DBP" or "T bili/D bili" is not.
    belongs_to_last = _HAS_SLASH.search(run[-1].text) and not (
        _HAS_SLASH.search(run[-2].text) and text[run[-2].end] == "/"
    )
    if not 1 < len(values) <= len(run) or not all(values) or belongs_to_last:
        return []
    return list(zip(run[-len(values) :], values, strict=True))
