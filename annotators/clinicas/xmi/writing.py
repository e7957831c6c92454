"""Turns a document's new annotations into cTAKES feature structures."""

from bisect import bisect_left
from pathlib import PurePosixPath
from typing import Any

from clinicas.document import Document
from clinicas.document.annotations import Mark, Span
from clinicas.document.tokens import Tokens
from clinicas.xmi import mapping
from clinicas.xmi.layers import coreference, frames, identity, relations, roles, temporal, trees
from clinicas.xmi.modifiers import Owner, add_details, status_columns
from clinicas.xmi.selection import mention_details
from clinicas.xmi.semantic_types import group_of_mention
from clinicas.xmi.token_types import CONTRACTION, token_type
from clinicas.xmi.xmi_builder import XmiBuilder, new_only, runs


def write_xmi(document: Document) -> bytes:
    """Returns the XMI that the document came from, if any, with its new annotations added."""
    style = document.xmi_style
    builder = XmiBuilder(document.text, document.source, has_extensions=style.has_extensions)
    _add_identity(builder, document)
    builder.add_records(mapping.SECTION, new_only(document.sections))
    sentences = new_only(document.sentences)
    builder.add_records(mapping.SENTENCE, sentences, number=range(len(sentences)))
    _add_tokens(builder, document)
    builder.add_records(mapping.CHUNK, new_only(document.chunks))
    if document.tokens.node_xmi_ids:
        builder.fill(mapping.NODE, document.tokens.node_xmi_ids, lemma=document.tokens.lemmas)
    elif "dependencies" in document.layers:
        _add_nodes(builder, document.tokens, document.sentence_ranges())
    trees.write(builder, new_only(document.trees))
    umls = new_only(document.relations)
    umls_ids = builder.new_ids(len(umls))
    event_ids, elements = temporal.write_events(builder, document)
    new_ids = _add_mentions(builder, document, relations.owned(umls, umls_ids) | {"event": elements})
    roles.write(builder, new_only(document.propositions), has_spans=style.has_role_spans)
    relations.write_umls(builder, umls, umls_ids, new_ids)
    new_ids |= event_ids | temporal.write_times(builder, new_only(document.times))
    relations.write_temporal(builder, new_only(document.time_links), new_ids)
    coreference.write(builder, new_only(document.chains))
    frames.write(builder, new_only(document.frames) if style.has_extensions else [])
    _add_marks(builder, document.marks)
    return builder.finish()


def _add_identity(builder: XmiBuilder, document: Document) -> None:
    if not builder.file:
        builder.add_records(mapping.DOCUMENT, [Span(0, len(document.text))])
    if document.name and not (builder.file and builder.file.indexed(mapping.DOCUMENT_ID.type)):
        path = PurePosixPath(document.name.removesuffix(".xmi") or document.name)
        builder.add(mapping.DOCUMENT_ID, builder.new_ids(1), name=[document.id or path.stem])
        if not (builder.file and builder.file.indexed(mapping.DOCUMENT_FOLDER.type)):
            folder = "" if document.id else "/".join(path.parts[:-1])
            builder.add(mapping.DOCUMENT_FOLDER, builder.new_ids(1), folder=[folder])
    identity.write(builder, document)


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
    builder.add_records(mapping.LINE_BREAK, breaks, number=numbers)


def _add_nodes(builder: XmiBuilder, tokens: Tokens, sentences: list[range]) -> None:
    roots = [Span(tokens.begins[sentence[0]], tokens.ends[sentence[-1]]) for sentence in sentences]
    root_ids = builder.add_records(mapping.ROOT_NODE, roots)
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


def _add_mentions(builder: XmiBuilder, document: Document, references: dict[str, dict[int, int]]) -> dict[int, int]:
    """Returns the xmi:id of each new mention. That, and each column of `references`, is keyed by `id(mention)`."""
    new = new_only(document.mentions)
    given = [mention for mention in document.mentions if mention.xmi_id]
    rows = [builder.file.row(mapping.MENTION, mention.xmi_id) for mention in given] if builder.file else []
    if assessed := [
        mention for mention, row in zip(given, rows, strict=True) if mention.polarity and not row["polarity"]
    ]:
        builder.fill(mapping.MENTION, [mention.xmi_id for mention in assessed], **status_columns(assessed))
    ids = builder.new_ids(len(new))
    kinds = list(map(group_of_mention, new))
    owners = [Owner(mention, xmi_id, kind.type) for mention, xmi_id, kind in zip(new, ids, kinds, strict=True)]
    details = mention_details(builder.file) if builder.file else {}
    for mention, row in zip(given, rows, strict=True):
        taken = [column for column, value in row.items() if value and column not in mapping.FLAGS]
        flags = [detail.kind for detail in details.get(mention.xmi_id, [])]
        owners.append(Owner(mention, mention.xmi_id, row["type"], frozenset(taken + flags)))
    targets = add_details(builder, owners)
    for column, by_identity in references.items():
        others = {o.xmi_id: by_identity[id(o.mention)] for o in owners if id(o.mention) in by_identity}
        targets[column] = others | targets[column]
    links = {column: [found.get(owner.xmi_id) for owner in owners] for column, found in sorted(targets.items())}
    if given:
        builder.fill(mapping.MENTION, [m.xmi_id for m in given], **{name: c[len(new) :] for name, c in links.items()})
    concepts = [concept for mention in new for concept in mention.concepts]
    # cTAKES' pretty-text writer fails on a concept whose CUI is unset.
    cuis = [concept.cui or "" for concept in concepts]
    concept_ids = builder.add_records(mapping.CONCEPT, concepts, is_indexed=False, cui=cuis)
    builder.add_records(
        mapping.MENTION,
        new,
        ids,
        types=[kind.type for kind in kinds],
        type_id=[kind.type_id for kind in kinds],
        concepts=[run or None for run in runs(concept_ids, (len(mention.concepts) for mention in new))],
        **status_columns(new),
        **{name: column[: len(new)] for name, column in links.items()},
    )
    return dict(zip(map(id, new), ids, strict=True))


def _add_marks(builder: XmiBuilder, marks: list[Mark]) -> None:
    for kind, table in mapping.MARKS.items() if marks else []:
        builder.add_records(table, [mark for mark in marks if mark.kind == kind])
    for mark in (mark for mark in marks if mark.items):
        # Alone among cTAKES' lists, this one may be shared, and so is written node by node.
        entries = builder.add_records(mapping.LIST_ENTRY, mark.items)
        nodes = builder.new_ids(len(entries) + 1)
        builder.add(mapping.LIST_NODE, nodes[:-1], is_indexed=False, head=entries, tail=nodes[1:])
        builder.add(mapping.LIST_END, nodes[-1:], is_indexed=False)
        builder.add_records(mapping.LIST, [mark], items=nodes[:1])
