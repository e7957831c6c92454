"""The `rules` engine of the `attributes` stage: prescriptions, results, reactions and other details, by rule."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import attrgetter

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.as_needed_lists import as_needed_by_heading
from clinicas.stages.attributes.dated_results import spread_tables
from clinicas.stages.attributes.lab_tables import results_in_tables
from clinicas.stages.attributes.lab_values import results_beside
from clinicas.stages.attributes.medication import attach_to_drugs
from clinicas.stages.attributes.orders import with_as_needed
from clinicas.stages.attributes.prescriptions import route_in_name
from clinicas.stages.attributes.problem_details import find_problem_details, find_reasons
from clinicas.stages.text.layout import layout_of

# A sentence that is only more of the prescription before it.
_GOES_ON = re.compile(
    r"(?i)[ \t\r]*+\n {6,}+[a-z]|\s{0,40}+(?:\d(?!\d?[.)] {0,3}[a-z])|daily|twice|every|by mouth|as needed|"
    r"po\b|[bt]id\b|prn\b|q[\dhadi]\w*\b|mg\b|sig\b|take\b|"
    r"patient taking differently|"
    r"apply\b|inhale\b|inject\b|instill\b|place\b|one\b|two\b|[a-z]\.[a-z]\.|dose\b|route\b|frequency\b|directions\b|"
    r"(?:then|and|for|at bedtime|tab(?:let)?s?|cap(?:sule)?s?|mouth|times|a day|day|hours|units|needed)\b)"
)
_MAX_CONTINUATIONS = 3


def add_rule_attributes(document: Document, settings: Settings) -> None:
    """Adds to each mention the kinds of attribute that it does not have yet."""
    text = document.text
    mentions = sorted(document.mentions, key=lambda mention: (mention.begin, -mention.end))
    if not mentions:
        return
    labs = [mention for mention in mentions if mention.group == "lab"]
    tables = results_in_tables(text, labs)
    found = defaultdict(list, spread_tables(document, settings, ((labs[i], tables[i]) for i in sorted(tables))))
    for mention, attributes in chain(
        _prescriptions(document, mentions),
        results_beside(text, labs, tables),
        find_problem_details(text, mentions),
    ):
        found[id(mention)] += attributes
    headings = as_needed_by_heading(text, mentions)
    for mention in document.mentions:
        attributes = found.get(id(mention), [])
        if id(mention) in headings:
            attributes = with_as_needed(attributes, headings[id(mention)])
        if mention.group == "drug":
            attributes += route_in_name(mention, attributes)
        if attributes:
            add_missing_kinds(mention, attributes)


def add_missing_kinds(mention: Mention, attributes: list[Attribute]) -> None:
    """Gives a mention those of the attributes whose kind it does not have yet, and keeps all in text order."""
    if mention.attributes:
        given = {attribute.kind for attribute in mention.attributes}
        attributes = [*mention.attributes, *(attribute for attribute in attributes if attribute.kind not in given)]
    mention.attributes = tuple(sorted(attributes, key=attrgetter("begin")))


def _prescriptions(document: Document, mentions: Sequence[Mention]) -> Iterator[tuple[Mention, list[Attribute]]]:
    """Takes a note's mentions in text order, and yields drugs with the attributes that the rules find for them."""
    for begin, end, here in drug_passages(document, mentions):
        yield from attach_to_drugs(document.text, begin, end, here)
        yield from find_reasons(document.text, here)


def drug_passages(document: Document, mentions: Sequence[Mention]) -> Iterator[tuple[int, int, Sequence[Mention]]]:
    """Yields the offsets and mentions of each sentence that has a drug, with any sentences that only carry it on."""
    text, layout = document.text, layout_of(document)
    sentences = [span for section in layout.sections for span in layout.sentences(section.begin, section.end)]
    begins = [mention.begin for mention in mentions]
    drugs = [mention.begin for mention in mentions if mention.group == "drug"]
    has_drug = [bisect_left(drugs, begin) < bisect_left(drugs, end) for begin, end in sentences] if drugs else []
    for index in (index for index, is_wanted in enumerate(has_drug) if is_wanted):
        begin, end = sentences[index]
        following = pairwise(sentences[index : index + _MAX_CONTINUATIONS + 1])
        for number, ((_, previous_end), (_, next_end)) in enumerate(following, index + 1):
            if has_drug[number] or not _GOES_ON.match(text, previous_end):
                break
            end = next_end
        yield begin, end, mentions[bisect_left(begins, begin) : bisect_left(begins, end)]
