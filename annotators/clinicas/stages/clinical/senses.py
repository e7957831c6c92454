"""Names the entries of the clinical model's inventory of abbreviations."""

import re

from clinicas.stages.clinical.labels import family

_IGNORED = re.compile(r"[\s.'’-]+")


def sense_key(text: str, label: str) -> str:
    """Returns a key that is the same for "H.R.", "hr" and "HR" as a lab, and another for a problem of that name."""
    return f"{family(label)} {_IGNORED.sub('', text.lower())}"
