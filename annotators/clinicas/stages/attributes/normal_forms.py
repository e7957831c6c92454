"""Turns the words of a dose, a result or another detail into its normal form."""

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.prescriptions import find_parts


def read_attributes(text: str, begin: int, end: int, kind: str) -> list[Attribute]:
    """Reads `text[begin:end]`, which is known to be a detail of the given kind.

    Args:
        text: The note. The words just outside the span may complete it, as a unit does a number.
        begin: Where the detail starts.
        end: Where it ends.
        kind: One of the kinds that `Attribute` lists, other than `date`, `indication` and `reaction`; or `prn`.

    Returns:
        What the words say: nothing if they cannot be read for certain, and several attributes if they say several
        things, as "2x250mg" does. `prn` gives a frequency whose value is `as needed`.
    """
    wanted = "frequency" if kind == "prn" else kind
    return [part for part in find_parts(text, begin, end) if part.kind == wanted]
