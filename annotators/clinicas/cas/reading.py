"""Builds a document's layers from XMI."""

from dataclasses import fields
from typing import Any, TypeVar

from clinicas.cas import mapping
from clinicas.cas.document import (
    Chunk,
    Concept,
    Document,
    Mention,
    Modifier,
    Proposition,
    Relation,
    Role,
    Section,
    Span,
    Tokens,
)
from clinicas.cas.modifiers import read_modifiers
from clinicas.cas.xmi_file import XmiFile

Record = TypeVar("Record", bound=Span | Concept)
Row = dict[str, Any]
_GROUP_OF_TYPE = {name: group for group, (name, _) in mapping.GROUPS.items()}
_GROUP_OF_TYPE_ID = {type_id: group for group, (_, type_id) in mapping.GROUPS.items()}


def read_xmi(data: bytes, name: str = "") -> Document:
    """Reads XMI from cTAKES 4 to 7, or any UIMA tool. Raises InputError if the file is broken."""
    file = XmiFile(data)
    document = Document(file.text, name, source=data)
    document.sections = [_record(Section, row) for row in file.rows(mapping.SECTION)]
    document.sentences = [_record(Span, row) for row in file.rows(mapping.SENTENCE)]
    document.chunks = [_record(Chunk, row) for row in file.rows(mapping.CHUNK)]
    document.tokens = _tokens(file)
    document.mentions = [_mention(file, row) for row in select_mentions(file)]
    document.propositions = _propositions(file)
    document.relations = _relations(file, document.mentions)
    tokens = document.tokens
    is_complete = {
        "sections": document.sections,
        "sentences": document.sentences,
        "tokens": tokens,
        "pos": tokens and all(tokens.pos),
        "lemmas": tokens and all(tokens.lemmas),
        "norms": tokens.norms,
        "chunks": document.chunks,
        "dependencies": tokens.node_xmi_ids,
        "entities": document.mentions,
        "assertion": document.mentions and all(mention.polarity for mention in document.mentions),
        # A change may have come from the assertion stage.
        "attributes": any(a.kind != "change" for mention in document.mentions for a in mention.attributes),
        "roles": document.propositions,
        "relations": document.relations,
        **{layer: any(map(file.indexed, types)) for layer, types in mapping.MARK_LAYERS.items()},
    }
    document.layers = {layer for layer, content in is_complete.items() if content}
    return document


def _record(kind: type[Record], row: Row, **values: Any) -> Record:
    columns = {field.name: row[field.name] for field in fields(kind) if field.name in row}
    return kind(**columns | values)


def _tokens(file: XmiFile) -> Tokens:
    all_nodes = file.rows(mapping.NODE)
    nodes = {(row["begin"], row["end"]): row for row in all_nodes if row["number"] or row["head"]}
    rows = [row for row in file.rows(mapping.TOKEN) if row["type"] != mapping.LINE_BREAK.type]
    spans = [(row["begin"], row["end"]) for row in rows] or list(nodes)
    tokens = Tokens.over(file.text, spans)
    if rows:
        tokens.xmi_ids = [row["xmi_id"] for row in rows]
        tokens.pos = [row["pos"] for row in rows]
        # Beside canonical forms, the feature that can hold a lemma holds a norm.
        if any(row["norm"] for row in rows):
            tokens.norms = [row["norm"] or row["lemma"] for row in rows]
        else:
            tokens.lemmas = [row["lemma"] for row in rows]
    if nodes:
        tokens.node_xmi_ids = [nodes[span]["xmi_id"] if span in nodes else 0 for span in spans]
    index_of_node = {xmi_id: index for index, xmi_id in enumerate(tokens.node_xmi_ids) if xmi_id}
    for index in index_of_node.values():
        node = nodes[spans[index]]
        tokens.heads[index], tokens.deprels[index] = index_of_node.get(node["head"], -1), node["deprel"]
        tokens.pos[index] = tokens.pos[index] or node["pos"]
        tokens.lemmas[index] = node["lemma"] or tokens.lemmas[index]
    return tokens


def select_mentions(file: XmiFile) -> list[Row]:
    """Leaves out modifiers, dates and the like, and the events of cTAKES' temporal module."""
    types = mapping.GENERAL_MENTION_TYPES | set(_GROUP_OF_TYPE)
    return [
        row
        for row in file.rows(mapping.MENTION)
        if row["type"] in types
        and not (row["type"] in mapping.GENERAL_MENTION_TYPES and row["event"] and not row["type_id"])
    ]


def _mention(file: XmiFile, row: Row) -> Mention:
    is_general = row["type"] in mapping.GENERAL_MENTION_TYPES
    concepts = (file.row(mapping.CONCEPT, xmi_id) for xmi_id in row["concepts"])
    return _record(
        Mention,
        row,
        text=file.text[row["begin"] : row["end"]],
        group=_GROUP_OF_TYPE_ID.get(row["type_id"], "other") if is_general else _GROUP_OF_TYPE[row["type"]],
        concepts=tuple(_record(Concept, concept, cui=concept["cui"] or None) for concept in concepts),
        **read_modifiers(file, row),
    )


def _propositions(file: XmiFile) -> list[Proposition]:
    propositions = []
    for row in file.rows(mapping.PREDICATE):
        roles = []
        for link in (file.row(mapping.ROLE_LINK, xmi_id) for xmi_id in row["links"]):
            if link["argument"]:
                argument = file.row(mapping.ARGUMENT, link["argument"])
                label = argument["label"] or link["label"] or ""
                roles.append(_record(Role, argument, label=label, head=_record(Span, argument)))
        propositions.append(_record(Proposition, row, roles=roles))
    return propositions


def _relations(file: XmiFile, mentions: list[Mention]) -> list[Relation]:
    by_id = {mention.xmi_id: mention for mention in mentions}

    def end(xmi_id: int) -> Span:
        target = file.row(mapping.RELATION_END, xmi_id)["target"] if xmi_id else 0
        if not target or target in by_id:
            return by_id.get(target, Span(0, 0))
        row = file.row(mapping.MODIFIER, target)
        return _record(Modifier, row, text=file.text[row["begin"] : row["end"]])

    return [
        Relation(category, end(row["first"]), end(row["second"]), xmi_id=row["xmi_id"])
        for category, type_name in mapping.RELATION_TYPES.items()
        for row in (file.row(mapping.RELATION, xmi_id) for xmi_id in file.indexed(type_name))
    ]
