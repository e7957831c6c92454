"""Reads what lists and tables put after a name: a result, a culture's sensitivity, or whether it is taken."""

import re
from collections.abc import Iterator, Sequence

from clinicas.document.annotations import Evidence, Mention

_RESULT = re.compile(
    r"(?i)(?:[ \t:=(-]++|(?:level|was|is|of|now|today|at|up|down|to|from|still|stable)\b){0,6}+"
    r"(?P<words>[<>]? ?\d*\.?\d++(?!/\d\d?\b| ?(?:d|days?|w(?:ee)?ks?|mos?|months?|h|hrs?|hours?|x|[ap]m)\b|\) ))"
)
_SENSITIVITY = re.compile(
    r"[ \t:.-]++(?:[<>=≤≥]{0,2} ?[\d./]++[ \t]++)?"
    r"(?P<words>(?:[SR]|I(?![ \t]+[a-z]))(?![A-Z])(?=[ \t]*+(?:[,;\r\n()]|\.(?!\w)|\Z|[SRI]\b|[<>=\d]))|"
    r"(?i:susceptible|sensitive|resistant|intermediate)(?=[ \t]*+(?:[,;.\r\n(<>=\d]|\Z)))"
)
# A verb that has no drug of its own is about the last one: "patient not taking", "it was restarted on day 3".
_NO_SUBJECT = (
    r"(?:[,;.(>→-]|\b(?:and|but|then|(?:it|this|which)(?= (?:was|is|has|had) )))"
    r"(?: (?:was|were|is|has|have|had|been|to be|since|now|then|later|[a-z]{3,12}ly|she|he|we|pt|patient)\b)*+ ?"
)
_NOT_TAKEN = (
    r"(?:(?:not|n['’]t) (?:currently |actually |been )?taking|(?:does not|doesn['’]t) take|(?:has not|hasn['’]t) taken)"
    r"(?: it| this(?: med(?:ication|icine)?)?| them)?|"
    r"(?:does not use|doesn['’]t use|(?:not|n['’]t) (?:been )?using) (?:it|this|them)"
)
_RESUMED = (
    r"re-?start(?:ed|ing)|resum(?:ed|ing)|reinstated|reintroduced|recommenced|(?:put (?:him|her) )?back on|"
    r"(?:added|turned) back|(?:running|infusing) again"
)
_VERDICT_END = (
    r"[ \t]*(?:[:;.,)(\r\n]|- |\Z)|"
    r" (?:at this|at present|any ?more|now|currently|due to|because|since|d/t|(?:in|for) (?:weeks|months))\b"
)
_TIME = (
    r" (?:on |at |before |prior to |the )?"
    r"(?:\d|(?:(?:pod|hd)\d*|discharge|d/c|noon|midnight|bedtime|(?:home|half|a lower) dose|"
    r"next|following|[a-z]{0,6}day|[a-z]{3}self)\b)"
)
_VERDICT = re.compile(
    rf"(?i)(?P<negated>{_NOT_TAKEN})(?={_VERDICT_END})|"
    rf"{_NO_SUBJECT}(?:(?P<affirmed>{_RESUMED})|"
    r"(?P<stopped>(?:held|stopped|discontinued|paused) again|no longer tak(?:ing|es)))"
    rf"(?: it)?(?={_VERDICT_END}|{_TIME}|(?<=again) for|(?<=ed) (?:after|once|when|without)\b)"
)
# Searching for the pattern itself would be slow.
_VERB = re.compile(r" taking|[rt] take|t us|n using|re-?start|resum|rein[st]|recommenc|back on|ed back| again")
# A verb that heads the next drugs: "Not taking: omeprazole", or a line that is "Not Taking".
_LABEL = re.compile(r"(?im)(?:[a-z'’ ]+:|^not taking[ \t]*[\r\n])[\s•*-]*")
# After one of these it is no longer the drug that is resumed: "Chantix stopped. He quit smoking but resumed".
_OTHER_SUBJECT = re.compile(r"(?i)\b(?:smok|drink|feed|diet|exercis|work\b)")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")
_MAX_ENTRY = 250


def sensitivities(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[int, Evidence]]:
    """Yields the number of each drug that is followed by a culture's result for it, with that result."""
    for number, mention in enumerate(mentions):
        if mention.group == "drug" and (match := _SENSITIVITY.match(text, mention.end)):
            yield number, Evidence(*match.span("words"), match["words"], "generic", "cue")


def verdicts(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[int, Evidence]]:
    """Yields the number of each drug with a remark on whether it is taken, and the last such remark.

    The mentions are in text order.
    """
    drugs = [number for number, mention in enumerate(mentions) if mention.group == "drug"]
    for number, limit in zip(drugs, [*(mentions[later].begin for later in drugs[1:]), len(text)], strict=False):
        begin = mentions[number].end
        if verdict := _last_verdict(text, begin, min(begin + _MAX_ENTRY, limit)):
            yield number, verdict


def _last_verdict(text: str, begin: int, end: int) -> Evidence | None:
    """Returns the last remark on whether a drug is taken that starts between two offsets, in their first paragraph."""
    if not _VERB.search(text[begin:end].lower()):
        return None
    entry = _PARAGRAPH_END.split(text[begin:end], 1)[0]
    # A pattern must see what follows the entry, which may be the verb's own drug.
    matches = [m for m in _VERDICT.finditer(text, begin, end + _MAX_ENTRY) if m.start() < begin + len(entry)]
    if not matches or _LABEL.fullmatch(text, matches[-1].start(), end):
        return None
    effect = str(matches[-1].lastgroup)
    if effect == "affirmed" and _OTHER_SUBJECT.search(text, begin, matches[-1].start()):
        return None
    return Evidence(*matches[-1].span(effect), matches[-1][effect], effect, "cue")


def has_result(text: str, mention: Mention) -> bool:
    """Whether a number follows a lab test's name, which shows that the test was done."""
    return mention.group == "lab" and bool(_RESULT.match(text, mention.end))
