"""Decides which of the model's mentions are kept though no dictionary knows them."""

import re
from collections.abc import Iterator

from clinicas.stages.entities.matches import LEARNED
from clinicas.stages.entities.predictions import Predicted
from clinicas.terminology.dictionary import Entry, Hit
from clinicas.terminology.normalization import places_of

# The probability that such a mention needs. The model takes any strange word, such as a device's brand, for a drug, and
# a finding of several words is often only a description.
_LEAST, _LEAST_FOR_DRUG, _LEAST_FOR_DESCRIPTION = 0.9, 0.97, 0.98
# A drug needs less if it has a dose, is named often nearby, or has a name like those of drugs and of trials' compounds.
_LEAST_FOR_PLAIN_DRUG, _MANY_USES, _PASSAGE = 0.75, 3, 1500
_DOSE = re.compile(r"(?i) (?:to |\()?\d[\d.,/-]*+ ?(?:mc?g|g|ml|u(?:nits?)?|tabs?|puffs?|po|iv|daily|[bt]id|q\w+)\b")
_DRUG_NAME = re.compile(
    r"[A-Z]{1,4}[- ]?\d{3,7}|[A-Za-z\d,'() -]{5,80}(?:[aeiou]n|ine|[io]de|ole?|ate|[im][ai]b|vir|one)s?"
)
# A shorter name, such as "CS", may mean something else elsewhere in the note.
_SHORTEST_REPEATED = 3


def is_sure(mention: Predicted, text: str) -> bool:
    """Whether the model is sure enough of a mention that has no code."""
    found = mention.found
    if mention.group == "drug":
        is_plain = _DOSE.match(text, found.end) or _DRUG_NAME.fullmatch(text, found.begin, found.end)
        n_uses = text.count(text[found.begin : found.end], max(0, found.begin - _PASSAGE), found.end + _PASSAGE)
        return found.probability > (_LEAST_FOR_PLAIN_DRUG if is_plain or n_uses >= _MANY_USES else _LEAST_FOR_DRUG)
    is_description = mention.group == "finding" and mention.stop - mention.start > 1
    return found.probability > (_LEAST_FOR_DESCRIPTION if is_description else _LEAST)


def repeated_drugs(words: list[str], mentions: list[Hit]) -> Iterator[Hit]:
    """Yields each further use of a name that is among the `mentions` as a drug with no code, such as a trial's drug."""
    unknown = (hit for hit in mentions if hit.flags == LEARNED and hit.entry.group == "drug")
    names = {tuple(words[hit.start : hit.stop]) for hit in unknown}
    taken = {index for hit in mentions for index in range(hit.start, hit.stop)} if names else set()
    for name in sorted(names, key=lambda name: (-len(name), name)):
        if len("".join(name)) < _SHORTEST_REPEATED:
            continue
        for start in places_of({name[0]}, words):
            stop = start + len(name)
            if tuple(words[start:stop]) == name and taken.isdisjoint(range(start, stop)):
                taken.update(range(start, stop))
                yield Hit(start, stop, Entry("drug", ()), LEARNED)
