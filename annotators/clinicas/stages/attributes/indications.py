"""Checks a problem that the clinical model gives as a drug's indication against the words between the two."""

import re

from clinicas.document.annotations import Mention

_NEW_ITEM = re.compile(r"\n[ \t]*+(?:#|\*|\(?\d\d?[.)])")
_CAUSED_BY = re.compile(
    r"(?i) (?:with|from|despite|due to|2/2|secondary to|induced by|caused by|after|on account of which)(?: \w+){0,2} "
)
_TRIGGER_BEFORE = re.compile(
    r"(?i)\b(?:(?:triggered|precipitated|set off|brought on|provoked|preceded) by|following|after|setting of|i/s/o|iso)"
    r"(?: (?:an?|his|her|the|recent|likely|viral)){0,3} \Z"
)
_FEARED_BEFORE = re.compile(r"(?i)\b(?:(?:check|watch|monitor|look)\w* for|risk of|doesn't get)(?: \w+)? \Z")
_CUT_BACK_FOR = re.compile(r"(?i)\b(?:reduced|decreased|lowered|halved|held|stopped|discontinued) for \Z")
_PURPOSE = re.compile(
    r"(?i)\b(?:for|prn|p\.r\.n|needed|treat\w*|prevent\w*|ppx|prophyla\w+|against|if|cover\w*|to)\b|[(:]"
)
_PURPOSE_AFTER = re.compile(r"(?i) (?:ppx|prophyla|prevent|control|relief)")
_NEW_CLAUSE = re.compile(r"[,;] |\. [A-Z]")
_LOOK_BACK = 40


def is_plausible_indication(text: str, drug: Mention, problem: Mention) -> bool:
    """Whether nothing shows the problem to be another item's, the drug's effect, or a neighbouring clause's."""
    start = max(0, problem.begin - _LOOK_BACK)
    if any(words.search(text, start, problem.begin) for words in (_TRIGGER_BEFORE, _FEARED_BEFORE, _CUT_BACK_FOR)):
        return False
    if problem.end <= drug.begin:
        gap = text[problem.end : drug.begin]
        return not (_CAUSED_BY.fullmatch(gap) or _is_in_later_item(text, problem, gap))
    gap = text[drug.end : problem.begin]
    has_purpose = _PURPOSE.search(gap) or _PURPOSE_AFTER.match(text, problem.end)
    return not _NEW_ITEM.search(gap) and bool(has_purpose or not _NEW_CLAUSE.search(gap))


def _is_in_later_item(text: str, problem: Mention, gap: str) -> bool:
    """Whether a line between them starts as the problem's own does. Other marks start the steps of its plan."""
    line = text.rfind("\n", 0, problem.begin)
    own = _NEW_ITEM.match(f"\n{text[line + 1 : line + 12]}")
    return own is not None and any(item[0][-1] == own[0][-1] for item in _NEW_ITEM.finditer(gap))
