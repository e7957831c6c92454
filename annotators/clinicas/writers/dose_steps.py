"""Divides a drug's attributes into the steps of a split dose or a taper."""

from dataclasses import replace

from clinicas.document.annotations import Attribute, Mention

_STEP_KINDS = ("strength", "dose", "rate", "frequency", "duration")
_MAX_GAP = 3


def dose_steps(mention: Mention) -> list[list[Attribute]]:
    """Returns the amounts and times of each step, in the note's order. A step ends where a kind is repeated.

    The frequency of "20 units qAM and 10 units qHS" is 2 per day for the whole order, so each step gets its share.
    """
    steps: list[list[Attribute]] = []
    for attribute in mention.attributes:
        if attribute.kind in _STEP_KINDS:
            if not steps or any(other.kind == attribute.kind for other in steps[-1]):
                steps.append([])
            steps[-1].append(attribute)
    for number, step in enumerate(steps):
        if total := next((attribute for attribute in step if attribute.kind == "frequency"), None):
            comes_first = step[0] is total
            sharing = [step, *(later for later in steps[number + 1 :] if _is_within(later, total, comes_first))]
            if len(sharing) > 1:
                _share(total, sharing)
    return steps


def _is_within(step: list[Attribute], total: Attribute, comes_first: bool) -> bool:
    """Whether a step starts inside the words of a frequency or, where the times come first, right after them."""
    limit = total.end + _MAX_GAP if comes_first else total.end
    return step[0].begin < limit and all(part.kind != "frequency" for part in step)


def _share(total: Attribute, steps: list[list[Attribute]]) -> None:
    """Where the steps are not one time each, a step has only its words, since its count is not known."""
    steps[0].remove(total)
    amounts = [[part for part in step if part.kind != "duration"] or step or [total] for step in steps]
    if total.begin < amounts[0][0].begin:
        spans = zip([total.begin, *(own[-1].end for own in amounts)], (own[0].begin for own in amounts), strict=False)
    else:
        spans = zip((own[-1].end for own in amounts), [*(own[0].begin for own in amounts[1:]), total.end], strict=True)
    for step, (begin, end) in zip(steps, spans, strict=True):
        begin = max(begin, total.begin)
        words = total.text[begin - total.begin : end - total.begin].strip(" ,;.").removesuffix(" and")
        value, unit = ("1", total.unit) if total.value == str(len(steps)) else (words, None)
        step.append(replace(total, begin=begin, end=end, text=words, value=value, unit=unit))
        step.sort(key=lambda part: part.begin)
