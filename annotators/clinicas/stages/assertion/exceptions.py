"""Reads an exception to an order, which turns that order round: "stop everything but not prednisone"."""

from collections.abc import Container, Sequence

_STOPPING = frozenset(
    "stop stopped stopping hold held holding withhold withheld discontinue discontinued dc d/c quit off suspend".split()
)
_GOING_ON = frozenset(
    "continue continued continuing cont resume resumed restart restarted take takes taking give given gave compliant "
    "adherent".split()
)
_DENIALS = frozenset("no not n't never none nothing".split())
# Without one of these, "other than" may mean "as well as".
_WHOLES = frozenset("all everything any anything nothing meds medications medicines but".split())
_BEFORE_NAME = frozenset("for the his her your home".split())
_PASSIVES = frozenset("were was are is be been on".split())
# What a list of drugs has beside their names and amounts.
_IN_LIST = _BEFORE_NAME.union(", and or & / + ( ) mg mcg units po daily bid tid qhs nightly prn".split())
_REACH, _MAX_LIST = 12, 60


def effects_of_exception(words: Sequence[str], start: int, stop: int, in_mention: Container[int]) -> tuple[str, ...]:
    """Returns the effects that words such as "except" have on the drugs after them, or none if there is no order.

    Args:
        words: The words of a sentence.
        start: The first word of the cue.
        stop: The word after its last.
        in_mention: The words that lie in mentions.
    """
    before, after = range(start - 1, max(-1, start - _REACH), -1), range(stop, min(len(words), stop + _REACH))
    name = next((index for index in after if words[index] not in _BEFORE_NAME), None)
    if name not in in_mention or _WHOLES.isdisjoint(words[before.stop + 1 : stop if start else after.stop]):
        return ()
    # The order can follow: "except for A, stop all", "all but A were held".
    for index in (*before, *(index for index in after if not start or words[index - 1] in _PASSIVES)):
        verb = "d/c" if words[index : index + 3] == ["d", "/", "c"] else words[index]
        if verb == ";":
            break
        if verb in _STOPPING or verb in _GOING_ON:
            lead = words[max(0, index - 2) : index]
            stops = not _STOPPING.isdisjoint([*lead, verb])
            is_denied = not _DENIALS.isdisjoint([*lead, *words[index + 1 : min(index + 2, start)]])
            return ("stopped",) if stops == is_denied else ("not-stopped", "not-negated")
    return ()


def end_of_exception(words: Sequence[str], start: int, in_mention: Container[int]) -> int:
    """Returns the index after the last word of the list of drugs that starts at `start`."""
    stop = min(len(words), start + _MAX_LIST)
    for index in range(start, stop):
        if index not in in_mention and words[index] not in _IN_LIST and not words[index][0].isdigit():
            return index
    return stop
