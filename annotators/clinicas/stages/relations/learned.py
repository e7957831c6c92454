"""The clinical model's relations, which need no cue word and may cross sentences."""

from bisect import bisect_left, bisect_right

from clinicas.document.annotations import Mention, Span
from clinicas.stages.clinical.context import link_mentions
from clinicas.stages.clinical.labels import MENTION_LABELS
from clinicas.stages.clinical.model import Reading
from clinicas.stages.relations.pairs import Argument

# A category, and the indexes of its first and second argument.
Key = tuple[str, int, int]
# The kind of detail behind each of two relations, and the group of argument that stands for it.
_DETAILS = {"site": ("location_of", "anatomy"), "severity": ("degree_of", "severity")}


def model_relations(reading: Reading, arguments: list[Argument]) -> dict[Key, float]:
    """Returns the probability of each relation among the arguments that is not very unlikely."""
    numbers = [number for number, argument in enumerate(arguments) if argument.group != "severity"]
    mentions = [Mention(*_edges(arguments[number].span), "", arguments[number].group) for number in numbers]
    linked = link_mentions(reading, mentions, [*_DETAILS, *MENTION_LABELS])
    found: dict[Key, float] = {}
    for name, first, second, probability in linked.relations:
        key = "causes" if name == "reaction" else name, numbers[first], numbers[second]
        found[key] = max(probability, found.get(key, 0))
    begins = [argument.span.begin for argument in arguments]
    for detail, owner in linked.details:
        category, group = _DETAILS[detail.label]
        # An argument may start a little before the model's span, as "left knee" does before "knee".
        nearby = range(max(0, bisect_right(begins, detail.begin) - 3), bisect_left(begins, detail.end))
        for number in nearby:
            if arguments[number].group == group and arguments[number].span.end > detail.begin:
                found[category, numbers[owner], number] = 1
    return found


def _edges(span: Span) -> tuple[int, int]:
    return span.begin, span.end
