"""The names that cue files may use."""

from collections.abc import Iterable

from clinicas.terminology.groups import PROBLEMS
from clinicas.xmi.mapping import GROUPS

_STATUS_EFFECTS = (
    "negated uncertain history conditional generic family other allergy stopped planned resolved normal".split()
)
# Each of these takes an effect away from the mentions that it reaches, as "then restarted" does that of "held".
CANCELS = {f"not-{effect}": effect for effect in _STATUS_EFFECTS}
EFFECTS = [*_STATUS_EFFECTS, "affirmed", *CANCELS, "all"]
PERSONS = ("family", "other")
REACHES = "forward next backward last clause topic exception answer state self lift end pause ignore remove".split()
# medspaCy's categories.
CONTEXT_EFFECTS = {
    "NEGATED_EXISTENCE": "negated",
    "POSSIBLE_EXISTENCE": "uncertain",
    "HISTORICAL": "history",
    "HYPOTHETICAL": "conditional",
    "FAMILY": "family",
    "ALLERGY": "allergy",
}
# A mention that XMI input gives no group is taken for a problem.
PROBLEM_GROUPS = frozenset([*PROBLEMS, "other"])
_GROUP_SETS = {group: frozenset([group]) for group in GROUPS} | {
    "-": frozenset(GROUPS).difference(["anatomy"]) | PROBLEM_GROUPS,
    "problem": PROBLEM_GROUPS,
    "medication": frozenset(["drug"]),
    "treatment": frozenset(["drug", "procedure", "device"]),
    "test": frozenset(["procedure", "lab"]),
}


def groups_named(names: Iterable[str]) -> frozenset[str]:
    """Returns the groups that names such as `problem` stand for. Raises ValueError for an unknown name."""
    try:
        return frozenset().union(*(_GROUP_SETS[name.lower()] for name in names))
    except KeyError as error:
        raise ValueError(f"there is no group {error}; use one of {', '.join(_GROUP_SETS)}") from None
