"""Recognises the labels and answers of forms: "Fever: no", "Cough ☒", "knee sore"."""

from collections.abc import Container, Sequence

from clinicas.stages.assertion.cues import Cue

_MAX_LABEL_WORDS = 4
_BOXES = frozenset("[ ] ☐ □ ☒ ☑".split())
_SEPARATORS = frozenset(": - – — ? = ( . | _".split())
_ANSWER_ENDS = frozenset(". , ; ) | - (".split())
# After one of these, a word of state is no statement: "bed sore", "feeling dizzy", "pain or red".
_NO_SUBJECTS = frozenset(
    "bed cold canker pressure mouth open a any no not n't non never without denies - / and or nor since on if "
    "feeling being getting".split()
)
_DENY_ADJECTIVES = frozenset("not n't non never nor or longer feeling being appearing".split())
_MAX_LIST = 12
_PLACES = frozenset("on to at in over along around".split())
_STATE_ENDS = _PLACES.union(", . ; ( - and but of with when since for x after today now again overnight".split())


def is_answer(words: Sequence[str], cue: Cue, in_mention: Container[int]) -> bool:
    """Whether a cue is a form's answer: it follows a label, and is followed by nothing or by the next label."""
    if words[cue.start] in _BOXES and words[-1] in _BOXES:
        # In "Fever ☐ Cough ☒" each box follows its label.
        return words[0] not in _BOXES
    before = words[cue.start - 1] if cue.start else ""
    after = words[cue.stop] if cue.stop < len(words) else ""
    if after and after not in _ANSWER_ENDS:
        return before in (":", "?") and opens_label(words, cue.stop)
    # Without a separator, a lone letter or the first half of "no-show" is too likely something else.
    is_plain = (len(words[cue.start]) > 1 or cue.stop > cue.start + 1) and after != "-"
    return before in _SEPARATORS or (is_plain and cue.start - 1 in in_mention)


def opens_label(words: Sequence[str], start: int) -> bool:
    """Whether the words from `start` on are a short label, which ends in a colon or a question mark."""
    for index in range(start, min(len(words), start + _MAX_LABEL_WORDS + 1)):
        if words[index] in (":", "?"):
            return index > start
        if not words[index].isalpha():
            break
    return False


def described_from(words: Sequence[str], start: int, stop: int) -> int | None:
    """Returns where an item opens that follows a comma and ends in these words of state, or None if there is none.

    Such an item is a statement, as in "no fever, knee sore". A list of denials has names: "no fever, sore knee".
    A cue that has the comma in it needs no subject, as in "no deficits, confused", unless adjectives are being denied.
    """
    if stop < len(words) and words[stop] not in _STATE_ENDS:
        return None
    if words[start] == ",":
        return start + 1 if _DENY_ADJECTIVES.isdisjoint(words[max(0, start - _MAX_LIST) : stop + _MAX_LIST]) else None
    for index in range(start - 1, max(-1, start - _MAX_LABEL_WORDS - 2), -1):
        if words[index] == ",":
            has_subject_or_place = index + 1 < start or (stop < len(words) and words[stop] in _PLACES)
            return index + 1 if has_subject_or_place else None
        if words[index] in _NO_SUBJECTS:
            break
    return None
