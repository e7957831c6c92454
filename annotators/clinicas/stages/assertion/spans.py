"""Chooses the words whose status is asked for, when a mention is not one of the clinical model's own spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.cue_files import load_cues
from clinicas.stages.assertion.cues import Sentence
from clinicas.stages.assertion.vocabulary import PROBLEM_GROUPS
from clinicas.stages.clinical.labels import MENTION_LABELS, group_of
from clinicas.stages.clinical.model import Found, Reading

_DENYING_REACHES = ("forward", "next", "backward", "last", "self")
# Room for a word such as "as" or "very".
_DENIAL_GAP = 6


def heads_of(reading: Reading, mentions: Sequence[Mention]) -> Iterator[Found]:
    """Yields for each mention the model's first span in it, by preference of its own kind, or else the mention.

    The model has only learnt the status of spans such as its own, and a longer phrase opens with what it names:
    "headache with nausea".
    """
    own = [span for span in reading.spans if span.label in MENTION_LABELS]
    begins, ends = [span.begin for span in own], [span.end for span in own]
    for mention in mentions:
        touched = own[bisect_right(ends, mention.begin) : bisect_left(begins, mention.end)]
        if len(touched) == 1 and (touched[0].label == mention.group or mention.group in PROBLEM_GROUPS):
            yield touched[0]
            continue
        groups = PROBLEM_GROUPS if mention.group in PROBLEM_GROUPS else (mention.group,)
        label = mention.group if mention.group in MENTION_LABELS else "finding"
        alike = (span for span in touched if group_of(span.label) in groups)
        yield next(alike, Found(mention.begin, mention.end, label))


def is_denied_from_outside(mention: Mention, head: Found, by_rule: Sequence[Evidence]) -> bool:
    """Whether a denial stands just before a mention, or is the rest of its head.

    "Liver not palpable" is a normal finding, but its "palpable" alone is negated.
    """
    return any(
        item.effect == "negated"
        and item.begin < mention.begin
        and min(head.begin, mention.begin - _DENIAL_GAP) <= item.end
        for item in by_rule
    )


def states_absence(text: str, mention: Mention, head: Found) -> bool:
    """Whether a phrase holds the denial of its head, as "sclerae anicteric" and "pain free" do.

    To negate such a phrase would say the opposite. One that opens with its denial, as "no acute distress" does, is
    taken for what it denies, and so is a line of a form.
    """
    is_wider = mention.begin < head.begin or head.end < mention.end
    if not is_wider or ":" in mention.text or "\n" in mention.text:
        return False
    phrase = Sentence(text, mention.begin, mention.end)
    denials = [
        (start, stop, rule.reach)
        for (start, stop), rules in load_cues(()).matches(phrase).items()
        for rule in rules
        if rule.effect == "negated" and rule.reach in _DENYING_REACHES
    ]
    opens_with_denial = any(start == 0 and phrase.words[0] in ("no", "not", "without") for start, _, _ in denials)
    return bool(denials) and not opens_with_denial
