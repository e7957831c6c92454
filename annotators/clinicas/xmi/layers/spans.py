"""Layers whose annotations are little more than spans: sections, sentences, chunks, paragraphs, lists, quantities."""

from collections.abc import Callable
from typing import Any

from clinicas.document.annotations import Chunk, Section, Span
from clinicas.xmi.layers.contract import Content, Input, Layer, Output, snapshot_of
from clinicas.xmi.mapping import SECTION, Table, span_table
from clinicas.xmi.xmi_file import records_of

SENTENCE = span_table("textspan.Sentence", number="sentenceNumber")
CHUNK = span_table("syntax.Chunk", label="chunkType")
PARAGRAPH = span_table("textspan.Paragraph")
LIST = span_table("textspan.List", items="items")
LIST_ENTRY = span_table("textspan.ListEntry")
LIST_NODE = Table("uima.cas.NonEmptyFSList", {"head": "head", "tail": "tail"})
LIST_END = Table("uima.cas.EmptyFSList")
_QUANTITIES = {
    f"{name}Annotation": span_table(f"textsem.{name}Annotation")
    for name in ("Date", "Time", "Range", "Fraction", "Measurement", "RomanNumeral", "PersonTitle")
}


def _span_layer(name: str, table: Table, kind: Callable[..., Any], *columns: str) -> Layer:
    """Declares a layer with one row for each record, whose fields are `begin`, `end` and these columns."""
    columns = ("begin", "end", *columns)

    def read(source: Input) -> list[Any]:
        found = source.file.sorted_columns(table, source.file.indexed(table.type), columns)
        return records_of(kind, found["xmi_id"], *(found[column] for column in columns))

    def write(output: Output) -> None:
        changes = output.changes(name)
        if "number" in table.features and (changes.new or changes.deleted):
            # Sentences are numbered, so all are written again.
            pairs = sorted(changes.with_ids(), key=lambda pair: pair[0].begin)
            output.add_records(table, [record for record, _ in pairs], [i for _, i in pairs], number=range(len(pairs)))
        else:
            output.add_records(table, changes.written, changes.written_ids)

    return Layer(name, [table.type], {name: Content(read, write, snapshot_of(*columns))})


def write_marks(output: Output) -> None:
    """Writes the document's marks, which are all new: those of its source are not read."""
    marks = output.document.marks
    if not marks:
        return
    for kind, table in {"Paragraph": PARAGRAPH, **_QUANTITIES}.items():
        output.add_records(table, [mark for mark in marks if mark.kind == kind])
    for mark in (mark for mark in marks if mark.items):
        # Alone among cTAKES' lists, this one may be shared, and so is written node by node.
        entries = output.add_records(LIST_ENTRY, mark.items)
        nodes = output.new_ids(len(entries) + 1)
        output.add(LIST_NODE, nodes[:-1], is_indexed=False, head=entries, tail=nodes[1:])
        output.add(LIST_END, nodes[-1:], is_indexed=False)
        output.add_records(LIST, [mark], items=nodes[:1])


def _mark_layer(name: str, *tables: Table) -> Layer:
    types = [table.type for table in tables]
    return Layer(name, types, is_present=lambda source: any(map(source.file.indexed, types)))


LAYERS = [
    _span_layer("sections", SECTION, Section, "name", "title", "heading"),
    _span_layer("sentences", SENTENCE, Span),
    _span_layer("chunks", CHUNK, Chunk, "label"),
    _mark_layer("paragraphs", PARAGRAPH),
    _mark_layer("lists", LIST, LIST_ENTRY),
    _mark_layer("quantities", *_QUANTITIES.values()),
]
