"""The `attributes` stage: what a note says of each drug's use, and each lab test's result."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.lab_values import find_results
from clinicas.stages.attributes.medication import attach_to_drugs
from clinicas.stages.text.sectionizer import find_sections
from clinicas.stages.text.splitter import sentence_spans

_HAS_ATTRIBUTES = ("drug", "lab")
# A sentence that is only more of the prescription before it.
_GOES_ON = re.compile(
    r"(?i)\s{0,3}(?:\d|daily|twice|every|by mouth|as needed|po\b|[bt]id\b|prn\b|mg\b|sig\b|take\b|apply\b|"
    r"inhale\b|inject\b|instill\b|one\b|two\b|[a-z]\.[a-z]\.)(?!\d?[.)] )"
)


def add_attributes(document: Document, _: Settings) -> None:
    text = document.text
    mentions = sorted(document.mentions, key=lambda mention: (mention.begin, -mention.end))
    begins = [mention.begin for mention in mentions]
    wanted = [mention.begin for mention in mentions if mention.group in _HAS_ATTRIBUTES]
    sentences = list(_sentences(document)) if wanted else []
    for (begin, end), (next_begin, next_end) in zip(sentences, [*sentences[1:], (len(text), len(text))], strict=False):
        if bisect_left(wanted, begin) == bisect_left(wanted, end):
            continue
        here = mentions[bisect_left(begins, begin) : bisect_left(begins, end)]
        has_no_drug = bisect_left(wanted, next_begin) == bisect_left(wanted, next_end)
        if has_no_drug and _GOES_ON.match(text, end) and here[-1].group == "drug":
            end = next_end
        for mention, found in [*attach_to_drugs(text, begin, end, here), *find_results(text, end, here)]:
            _record(mention, found)


def _sentences(document: Document) -> Iterator[tuple[int, int]]:
    """cTAKES ends a sentence at every line break, so those of XMI input are found again."""
    if not (document.sentences and document.sentences[0].xmi_id):
        return ((sentence.begin, sentence.end) for sentence in document.sentences)
    text = document.text
    return (span for section in find_sections(text) for span in sentence_spans(text, section.begin, section.end))


def _record(mention: Mention, found: list[Attribute]) -> None:
    given = {attribute.kind for attribute in mention.attributes}
    new = [attribute for attribute in found if attribute.kind not in given]
    mention.attributes = tuple(sorted([*mention.attributes, *new], key=lambda attribute: attribute.begin))
