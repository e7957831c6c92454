"""A document as the rows of four tables."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from clinicas.cas.document import Document, Mention, Span

Row = Sequence[Any]
_DRUG_KINDS = ("strength", "dose", "form", "route", "frequency", "duration", "change")


@dataclass(frozen=True)
class TableShape:
    # Each column's name and Arrow type.
    columns: dict[str, str]
    own_cells: Callable[[Document], Iterator[Row]]

    def rows(self, document: Document) -> Iterator[Row]:
        identity = (document.name, document.patient, document.date)
        return ((*identity, *cells) for cells in self.own_cells(document))


def _shape(columns: str, own_cells: Callable[[Document], Iterator[Row]]) -> TableShape:
    pairs = (column.partition(":") for column in f"document patient date:date32 {columns}".split())
    return TableShape({name: kind or "string" for name, _, kind in pairs}, own_cells)


def locator(spans: Sequence[Span]) -> Callable[[Span], int | None]:
    """Returns a function that finds which of the sorted spans another starts in."""
    begins = [span.begin for span in spans]

    def locate(inner: Span) -> int | None:
        index = bisect_right(begins, inner.begin) - 1
        return index if index >= 0 and inner.begin < spans[index].end else None

    return locate


def _joined(values: Iterable[str | None]) -> str | None:
    return ";".join(dict.fromkeys(filter(None, values))) or None


def cuis(mention: Mention) -> str | None:
    return _joined(concept.cui for concept in mention.concepts)


def _attributes(mention: Mention) -> Row:
    """A lab's value is apart from its unit, so that it can be compared."""
    drug = (found.normal if found else None for found in map(mention.attribute, _DRUG_KINDS))
    result = mention.attribute("value")
    return *drug, result and result.value, result and result.unit


def _documents(document: Document) -> Iterator[Row]:
    yield len(document.text), len(document.sentences), len(document.tokens), len(document.mentions)


def _mentions(document: Document) -> Iterator[Row]:
    sentence_of, section_of = locator(document.sentences), locator(document.sections)
    for number, mention in enumerate(document.mentions):
        concepts = mention.concepts
        section = section_of(mention)
        yield (
            *(number, mention.begin, mention.end, mention.text, mention.group, mention.status),
            cuis(mention),
            next((concept.name for concept in concepts if concept.name), None),
            _joined(concept.code and f"{concept.scheme}|{concept.code}" for concept in concepts),
            _joined(concept.tui for concept in concepts),
            *(mention.negated, bool(mention.uncertainty), bool(mention.history), mention.conditional),
            *(mention.generic, mention.subject, mention.allergy, mention.stopped),
            _joined(item.text for item in mention.evidence),
            None if section is None else document.sections[section].name,
            sentence_of(mention),
            *_attributes(mention),
        )


def _relations(document: Document) -> Iterator[Row]:
    numbers = {id(mention): number for number, mention in enumerate(document.mentions)}

    def end(span: Span) -> Row:
        coding = (span.status, cuis(span)) if isinstance(span, Mention) else (None, None)
        return numbers.get(id(span)), span.begin, span.end, document.covered_text(span), *coding

    return ((relation.category, *end(relation.first), *end(relation.second)) for relation in document.relations)


def _roles(document: Document) -> Iterator[Row]:
    tokens, text_of = document.tokens, document.covered_text
    # A finding is preferred to the site inside it.
    ranked = sorted(enumerate(document.mentions), key=lambda pair: pair[1].end - pair[1].begin)
    at_offset = {tokens.begins[i]: (number, m.status) for number, m in ranked for i in tokens.overlapping(m)}
    for number, predicate in enumerate(document.propositions):
        is_negated = any(role.label == "AM-NEG" for role in predicate.roles)
        frame = (number, predicate.begin, predicate.end, text_of(predicate), predicate.roleset, is_negated)
        for role in predicate.roles:
            mention = at_offset.get(role.head.begin, (None, None))
            yield *frame, role.label, role.begin, role.end, text_of(role), text_of(role.head), *mention


_RELATION_END = "{0}_mention:int32 {0}_begin:int32 {0}_end:int32 {0}_text {0}_status {0}_cui"
TABLES = {
    "documents": _shape("characters:int32 sentences:int32 tokens:int32 mentions:int32", _documents),
    "mentions": _shape(
        "mention:int32 begin:int32 end:int32 text group status cui name codes tui negated:bool uncertain:bool "
        "history:bool conditional:bool generic:bool subject allergy:bool stopped:bool cues section sentence:int32 "
        f"{' '.join(_DRUG_KINDS)} value unit",
        _mentions,
    ),
    "relations": _shape(f"category {_RELATION_END.format('first')} {_RELATION_END.format('second')}", _relations),
    "roles": _shape(
        "proposition:int32 predicate_begin:int32 predicate_end:int32 predicate roleset predicate_negated:bool "
        "label begin:int32 end:int32 text head mention:int32 status",
        _roles,
    ),
}
