"""Shows a document's mentions to the clinical model, whoever found them, and asks how they are linked."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from clinicas.document.annotations import Mention
from clinicas.stages.clinical.labels import MENTION_LABELS, OWNERS, group_of
from clinicas.stages.clinical.model import Found, Reading
from clinicas.terminology.groups import PROBLEMS

_LIKELY = 0.5
# The model may take these for a drug. Where they are no mention, what follows is the order of the drug before them.
_WAYS_OF_GIVING = frozenset("inh inhaler mdi neb nebs gtt top supp susp tk".split())
# "Continue" or "daily" can be said of a whole list, but an amount is one drug's.
_UNSHARED = ("strength", "dose", "rate")


def as_found(reading: Reading, mentions: Sequence[Mention]) -> list[Found]:
    """Returns each mention as the model knows it: as its own span of that kind, if the mention touches just one."""
    own = [span for span in reading.spans if span.label in MENTION_LABELS]
    begins, ends = [span.begin for span in own], [span.end for span in own]
    found = []
    for mention in mentions:
        label = mention.group if mention.group in MENTION_LABELS else "finding"
        touched = own[bisect_right(ends, mention.begin) : bisect_left(begins, mention.end)]
        groups = PROBLEMS if label in PROBLEMS else (label,)
        alike = [span for span in touched if group_of(span.label) in groups]
        found.append(alike[0] if len(alike) == 1 else Found(mention.begin, mention.end, label))
    return found


class Linked(NamedTuple):
    """What the model makes of some mentions. Each is given by its index."""

    # Each detail with the mention that it belongs to, in text order. Its probability is that of both span and owner.
    details: list[tuple[Found, int]]
    # The name of each relation, its first and second mention, and its probability.
    relations: list[tuple[str, int, int, float]]


def link_mentions(reading: Reading, mentions: Sequence[Mention], labels: Collection[str]) -> Linked:
    """Finds the details of mentions, and their relations. To the model an anatomical site is a detail.

    Args:
        reading: The model's reading of the note.
        mentions: The note's mentions.
        labels: The kinds of detail to find, and the labels of the mentions whose relations are wanted.
    """
    numbers = [number for number, mention in enumerate(mentions) if mention.group != "anatomy"]
    owners: dict[Found, list[int]] = {}
    for number, span in zip(numbers, as_found(reading, [mentions[number] for number in numbers]), strict=True):
        owners.setdefault(span, []).append(number)
    spans = sorted([*owners, *_other_spans(reading, sorted(owners))])
    linked = Linked([], [])
    likeliest: dict[int, tuple[float, int]] = {}
    links = reading.links(spans, labels) if owners else []
    for link in links:
        if link.name == "owner":
            likeliest[link.first] = max(likeliest.get(link.first, (0, 0)), (link.probability, link.second))
    for name, first, second, probability in links:
        seconds = owners.get(spans[second], [])
        if name != "owner":
            linked.relations.extend((name, a, b, probability) for a in owners.get(spans[first], []) for b in seconds)
            continue
        is_likeliest = likeliest[first] == (probability, second) and probability > _LIKELY / 2
        if is_likeliest or (probability > _LIKELY and spans[first].label not in _UNSHARED):
            detail = spans[first]._replace(probability=spans[first].probability * probability)
            linked.details.extend((detail, number) for number in seconds)
    return linked


def _other_spans(reading: Reading, mentions: list[Found]) -> Iterator[Found]:
    """Yields the details and headings, and those of the model's mentions that no given mention stands for.

    The latter keep their own details, which would otherwise go to a neighbour.
    """
    begins = [mention.begin for mention in mentions]
    for span in reading.spans:
        n_before = bisect_left(begins, span.end)
        is_apart = not n_before or mentions[n_before - 1].end <= span.begin
        if span.label in OWNERS or (is_apart and not _is_part_of_order(reading.text, span)):
            yield span


def _is_part_of_order(text: str, span: Found) -> bool:
    """Whether a span is a way of giving the drug before it, or that drug's other name, in brackets."""
    is_bracketed = "(" in text[span.begin - 1 : span.begin + 1] and ")" in text[span.end - 1 : span.end + 1]
    return (span.label == "drug" and is_bracketed) or text[span.begin : span.end].lower() in _WAYS_OF_GIVING
