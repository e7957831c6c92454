"""Builds a document's layers from XMI."""

from clinicas.document import Document, XmiStyle
from clinicas.document.annotations import Chunk, Concept, Mention, Section, Span
from clinicas.document.tokens import Tokens
from clinicas.xmi import mapping
from clinicas.xmi.layers import coreference, frames, identity, relations, roles, temporal, trees
from clinicas.xmi.modifiers import apply_details
from clinicas.xmi.selection import mention_details, select_mentions
from clinicas.xmi.xmi_file import Row, XmiFile, record_of

_GROUP_OF_TYPE = {name: group for group, (name, _) in mapping.GROUPS.items()}
_GROUP_OF_TYPE_ID = {type_id: group for group, (_, type_id) in mapping.GROUPS.items()}


def read_xmi(data: bytes, name: str = "") -> Document:
    """Reads XMI from cTAKES 4 to 7, or any UIMA tool. Raises InputError if the file is broken."""
    file = XmiFile(data)
    document = Document(file.text, name, source=data)
    identity.read(file, document)
    document.sections = [record_of(Section, row) for row in file.rows(mapping.SECTION)]
    document.sentences = [record_of(Span, row) for row in file.rows(mapping.SENTENCE)]
    document.chunks = [record_of(Chunk, row) for row in file.rows(mapping.CHUNK)]
    document.tokens = _tokens(file)
    document.mentions = [_mention(file, row) for row in select_mentions(file)]
    details = mention_details(file)
    for mention in document.mentions:
        apply_details(file, mention, details.get(mention.xmi_id, []))
    document.trees = trees.read(file)
    document.propositions = roles.read(file, document.tokens)
    document.events, document.times = temporal.read_events(file), temporal.read_times(file)
    targets = {span.xmi_id: span for layer in (document.mentions, document.events, document.times) for span in layer}
    document.relations = relations.read_umls(file, targets)
    document.time_links = relations.read_temporal(file, targets)
    document.chains = coreference.read(file)
    document.frames = frames.read(file)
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
        # These may have come from the assertion stage.
        "attributes": any(
            a.kind not in ("change", "relative") for mention in document.mentions for a in mention.attributes
        ),
        "roles": document.propositions,
        "relations": document.relations,
        "constituents": document.trees,
        "time": document.events or document.times,
        "coreference": file.indexed(mapping.MARKABLE.type),
        "frames": document.frames,
        **{layer: any(map(file.indexed, types)) for layer, types in mapping.MARK_LAYERS.items()},
    }
    document.xmi_style = XmiStyle(has_extensions=bool(document.frames))
    document.layers = {layer for layer, content in is_complete.items() if content}
    return document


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


def _mention(file: XmiFile, row: Row) -> Mention:
    is_general = row["type"] in mapping.GENERAL_MENTION_TYPES
    concepts = (file.row(mapping.CONCEPT, xmi_id) for xmi_id in row["concepts"])
    return record_of(
        Mention,
        row,
        text=file.covered(row),
        group=_GROUP_OF_TYPE_ID.get(row["type_id"], "other") if is_general else _GROUP_OF_TYPE[row["type"]],
        concepts=tuple(record_of(Concept, concept, cui=concept["cui"] or None) for concept in concepts),
    )
