"""Turns a document's new annotations into cTAKES feature structures."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Any, TypeVar

from clinicas.cas import mapping
from clinicas.cas.document import Document, Mark, Modifier, Proposition, Relation, Span, Tokens
from clinicas.cas.modifiers import add_modifiers
from clinicas.cas.semantic_types import group_of_mention
from clinicas.cas.token_types import CONTRACTION, token_type
from clinicas.cas.xmi_builder import XmiBuilder

Record = TypeVar("Record", bound=Span | Relation)


def write_xmi(document: Document) -> bytes:
    """Returns the XMI that the document came from, if any, with its new annotations added."""
    builder = XmiBuilder(document.text, document.source)
    _add_identity(builder, document)
    _add_records(builder, mapping.SECTION, _new(document.sections))
    sentences = _new(document.sentences)
    _add_records(builder, mapping.SENTENCE, sentences, number=range(len(sentences)))
    _add_tokens(builder, document)
    _add_records(builder, mapping.CHUNK, _new(document.chunks))
    if document.tokens.node_xmi_ids:
        builder.fill(mapping.NODE, document.tokens.node_xmi_ids, lemma=document.tokens.lemmas)
    elif "dependencies" in document.layers:
        _add_nodes(builder, document.tokens, document.sentence_ranges())
    mention_ids = _add_mentions(builder, document)
    _add_propositions(builder, _new(document.propositions))
    _add_relations(builder, _new(document.relations), mention_ids)
    _add_marks(builder, document.marks)
    return builder.finish()


def _new(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if not record.xmi_id]


def _columns(records: Sequence[object], names: Iterable[str]) -> dict[str, Any]:
    return {name: list(map(attrgetter(name), records)) for name in names}


def _add_records(
    builder: XmiBuilder,
    table: mapping.Table,
    records: Sequence[object],
    ids: range | None = None,
    **given: Any,
) -> range:
    """Takes each column that is not given from the records' attribute of that name."""
    ids = builder.new_ids(len(records)) if ids is None else ids
    if records:
        names = [name for name in table.features if name not in given and hasattr(records[0], name)]
        builder.add(table, ids, **_columns(records, names), **given)
    return ids


def _runs(ids: Iterable[int], lengths: Iterable[int]) -> Iterator[list[int]]:
    remaining = iter(ids)
    return (list(islice(remaining, length)) for length in lengths)


def _add_identity(builder: XmiBuilder, document: Document) -> None:
    if not builder.file:
        _add_records(builder, mapping.DOCUMENT, [Span(0, len(document.text))])
    if document.name and not (builder.file and builder.file.indexed(mapping.DOCUMENT_ID.type)):
        path = PurePosixPath(document.name.removesuffix(".xmi") or document.name)
        builder.add(mapping.DOCUMENT_ID, builder.new_ids(1), name=[document.id or path.stem])
        if not (builder.file and builder.file.indexed(mapping.DOCUMENT_FOLDER.type)):
            folder = "" if document.id else "/".join(path.parts[:-1])
            builder.add(mapping.DOCUMENT_FOLDER, builder.new_ids(1), folder=[folder])
    if (document.patient or document.date) and not (builder.file and builder.file.indexed(mapping.METADATA.type)):
        source = builder.new_ids(1)
        builder.add(mapping.SOURCE_DATA, source, is_indexed=False, date=[document.iso_date])
        builder.add(mapping.METADATA, builder.new_ids(1), patient=[document.patient], source=source)


def _add_tokens(builder: XmiBuilder, document: Document) -> None:
    tokens = document.tokens
    # cTAKES keeps lemmas on dependency nodes, and on tokens only where there are no nodes.
    columns: dict[str, Any] = {"pos": tokens.pos}
    if "dependencies" not in document.layers and "lemmas" in document.layers:
        columns["lemma"] = tokens.lemmas
    if "norms" in document.layers:
        columns["lemma"] = columns["norm"] = tokens.norms
    if tokens.xmi_ids:
        builder.fill(mapping.TOKEN, tokens.xmi_ids, **columns)
        return
    has_breaks = builder.file and builder.file.indexed(mapping.LINE_BREAK.type)
    breaks = [] if has_breaks else [Span(*span) for span in document.line_breaks]
    break_begins = [begin for begin, _ in document.line_breaks]
    numbers = [index + bisect_left(tokens.begins, span.begin) for index, span in enumerate(breaks)]
    if tokens:
        kinds = list(map(token_type, tokens.words))
        # The second half of "cannot" or "gonna" is the only word that touches the word before it.
        for index in [i for i, end in enumerate(tokens.ends[:-1], 1) if end == tokens.begins[i]]:
            if tokens.words[index].isalpha() and tokens.words[index - 1].isalpha():
                kinds[index] = CONTRACTION
        types, capitalization, digit_position, number_type = zip(*kinds, strict=True)
        builder.add(
            mapping.TOKEN,
            builder.new_ids(len(tokens)),
            types=types,
            begin=tokens.begins,
            end=tokens.ends,
            number=[index + bisect_left(break_begins, begin) for index, begin in enumerate(tokens.begins)],
            capitalization=capitalization,
            digit_position=digit_position,
            number_type=number_type,
            **columns,
        )
    _add_records(builder, mapping.LINE_BREAK, breaks, number=numbers)


def _add_nodes(builder: XmiBuilder, tokens: Tokens, sentences: list[range]) -> None:
    roots = [Span(tokens.begins[sentence[0]], tokens.ends[sentence[-1]]) for sentence in sentences]
    root_ids = _add_records(builder, mapping.ROOT_NODE, roots)
    ids = builder.new_ids(len(tokens))
    heads = [
        root_id if head < 0 else ids.start + head
        for root_id, sentence in zip(root_ids, sentences, strict=True)
        for head in tokens.heads[sentence.start : sentence.stop]
    ]
    builder.add(
        mapping.NODE,
        ids,
        spans_of=tokens.xmi_ids,
        begin=tokens.begins,
        end=tokens.ends,
        number=[number for sentence in sentences for number in range(1, len(sentence) + 1)],
        word=tokens.words,
        lemma=tokens.lemmas,
        coarse_pos=tokens.pos,
        pos=tokens.pos,
        head=heads,
        deprel=tokens.deprels,
    )


def _add_mentions(builder: XmiBuilder, document: Document) -> dict[int, int]:
    """Returns the xmi:id of each new mention, by the mention's identity."""
    new = _new(document.mentions)
    given = [mention for mention in document.mentions if mention.xmi_id]
    rows = [builder.file.row(mapping.MENTION, mention.xmi_id) for mention in given] if builder.file else []
    if assessed := [
        mention for mention, row in zip(given, rows, strict=True) if mention.polarity and not row["polarity"]
    ]:
        builder.fill(mapping.MENTION, [mention.xmi_id for mention in assessed], **_columns(assessed, mapping.STATUS))
    ids = builder.new_ids(len(new))
    links = add_modifiers(
        builder, [*ids, *(mention.xmi_id for mention in given)], new + given, [None] * len(new) + rows
    )
    if given:
        builder.fill(mapping.MENTION, [m.xmi_id for m in given], **{name: c[len(new) :] for name, c in links.items()})
    concepts = [concept for mention in new for concept in mention.concepts]
    kinds = list(map(group_of_mention, new))
    # cTAKES' pretty-text writer fails on a concept whose CUI is unset.
    cuis = [concept.cui or "" for concept in concepts]
    concept_ids = _add_records(builder, mapping.CONCEPT, concepts, is_indexed=False, cui=cuis)
    _add_records(
        builder,
        mapping.MENTION,
        new,
        ids,
        types=[kind.type for kind in kinds],
        type_id=[kind.type_id for kind in kinds],
        concepts=[run or None for run in _runs(concept_ids, (len(mention.concepts) for mention in new))],
        **{name: column[: len(new)] for name, column in links.items()},
    )
    return dict(zip(map(id, new), ids, strict=True))


def _add_propositions(builder: XmiBuilder, propositions: list[Proposition]) -> None:
    roles = [role for proposition in propositions for role in proposition.roles]
    counts = [len(proposition.roles) for proposition in propositions]
    labels = [role.label for role in roles]
    link_ids = builder.new_ids(len(roles))
    predicate_ids = _add_records(builder, mapping.PREDICATE, propositions, links=list(_runs(link_ids, counts)))
    argument_ids = _add_records(builder, mapping.ARGUMENT, [role.head for role in roles], label=labels, link=link_ids)
    predicates = [xmi_id for xmi_id, count in zip(predicate_ids, counts, strict=True) for _ in range(count)]
    builder.add(mapping.ROLE_LINK, link_ids, label=labels, predicate=predicates, argument=argument_ids)


def _add_relations(builder: XmiBuilder, relations: list[Relation], new_ids: dict[int, int]) -> None:
    ends = [end for relation in relations for end in (relation.first, relation.second)]
    modifiers = list({id(end): end for end in _new(ends) if isinstance(end, Modifier)}.values())
    new_ids = new_ids | dict(zip(map(id, modifiers), _add_records(builder, mapping.MODIFIER, modifiers), strict=True))
    end_ids = builder.new_ids(len(ends))
    targets = [end.xmi_id or new_ids[id(end)] for end in ends]
    builder.add(mapping.RELATION_END, end_ids, target=targets, role=mapping.RELATION_ROLES * len(relations))
    types = [mapping.RELATION_TYPES[relation.category] for relation in relations]
    _add_records(builder, mapping.RELATION, relations, types=types, first=end_ids[::2], second=end_ids[1::2])


def _add_marks(builder: XmiBuilder, marks: list[Mark]) -> None:
    for kind, table in mapping.MARKS.items() if marks else []:
        _add_records(builder, table, [mark for mark in marks if mark.kind == kind])
    for mark in (mark for mark in marks if mark.items):
        # Alone among cTAKES' lists, this one may be shared, and so is written node by node.
        entries = _add_records(builder, mapping.LIST_ENTRY, mark.items)
        nodes = builder.new_ids(len(entries) + 1)
        builder.add(mapping.LIST_NODE, nodes[:-1], is_indexed=False, head=entries, tail=nodes[1:])
        builder.add(mapping.LIST_END, nodes[-1:], is_indexed=False)
        _add_records(builder, mapping.LIST, [mark], items=nodes[:1])
