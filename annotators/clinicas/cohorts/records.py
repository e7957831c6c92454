"""The parts of the `documents`, `mentions` and `sentences` tables that a query needs."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from clinicas.document import Document
from clinicas.terminology.hierarchy import concept_keys, open_hierarchy
from clinicas.writers.csv_text import exact_csv
from clinicas.writers.rows import TABLES, keys_of, locator

TABLE_NAMES = ("documents", "mentions", "sentences")
# The lists of diagnoses before and after an operation or a stay. One is read against the other, so a query keeps all
# their mentions, whatever its terms.
FIRST_SECTIONS = ("Preoperative Diagnosis", "Diagnosis")
FINAL_SECTIONS = ("Post Procedure Diagnosis", "Final Diagnosis")
WHOLE_SECTIONS = FIRST_SECTIONS + FINAL_SECTIONS
# Takes a table's name and some of its columns, and yields Arrow tables or record batches of them.
TableReader = Callable[[str, Sequence[str]], Iterable[Any]]


class NoteRow(NamedTuple):
    """The columns of the `documents` table that a query reads."""

    document: str
    patient: str | None
    date: datetime.date | None
    smoking: str | None
    pack_years: float | None
    smoking_evidence: str | None


class MentionRow(NamedTuple):
    """The columns of the `mentions` table that a query reads."""

    document: str
    begin: int
    text: str
    group: str
    status: str
    cui: str | None
    codes: str | None
    value: str | None
    unit: str | None
    sentence: int | None
    section: str | None


@dataclass(frozen=True)
class Selection:
    """The concepts that a query is about. It can be sent to a worker."""

    keys: frozenset[str]
    dictionaries: tuple[Path, ...]

    def matching_keys(self, keys: Iterable[str]) -> frozenset[str]:
        """Returns those of the query's keys that a concept with these keys has, or lies below."""
        return frozenset().union(*map(self._above, keys))

    @cached_property
    def _above(self) -> Callable[[str], frozenset[str]]:
        hierarchy = open_hierarchy(self.dictionaries)
        return cache(lambda key: hierarchy.expand([key]) & self.keys if self.keys else self.keys)

    def table_parts(self, document: Document) -> dict[str, bytes]:
        """Returns a document's rows of each table, leaving out the mentions and sentences that are not needed."""
        section_of = locator([section for section in document.sections if section.name in WHOLE_SECTIONS])
        mentions = [
            mention
            for mention in document.mentions
            if self.matching_keys(concept_keys(mention.concepts)) or section_of(mention) is not None
        ]
        return {name: exact_csv(TABLES[name].rows(replace(document, mentions=mentions))) for name in TABLE_NAMES}


@dataclass
class Records:
    """What one input holds for a query."""

    notes: dict[str, NoteRow] = field(default_factory=dict)
    mentions: list[MentionRow] = field(default_factory=list)
    # The offset and text of each mention's sentence, by the document's name and the sentence's number.
    sentences: dict[tuple[str, int | None], tuple[int, str]] = field(default_factory=dict)
    n_failed: int = 0

    def sentence_of(self, mention: MentionRow) -> tuple[int, str]:
        """Returns the offset and text of a mention's sentence, or its own if the run has no sentences."""
        return self.sentences.get((mention.document, mention.sentence), (mention.begin, mention.text))


def load_records(read: TableReader, selection: Selection, restore: Callable[[str], str] | None = None) -> Records:
    """Reads every note's row, and the mentions that are selected or in `WHOLE_SECTIONS`, with their sentences.

    Args:
        read: Gives the tables.
        selection: The concepts to keep.
        restore: Undoes what the tables' format did to a text cell.
    """
    import pyarrow
    from pyarrow import compute

    def has_apostrophe(column: Any) -> bool:
        return column.type == pyarrow.string() and bool(compute.any(compute.match_substring(column, "'")).as_py())

    def rows(batch: Any) -> Iterator[tuple[Any, ...]]:
        columns = []
        for column in batch.columns:
            cells = column.to_pylist()
            if restore and has_apostrophe(column):
                cells = [cell and restore(cell) for cell in cells]
            columns.append(cells)
        return zip(*columns, strict=True)

    def is_selected(column: Any) -> Any:
        wanted = [cell for cell in compute.unique(column).to_pylist() if selection.matching_keys(keys_of(cell, None))]
        return compute.is_in(column, pyarrow.array(wanted, pyarrow.string()))

    def sentence_ids(batch: Any) -> Any:
        return compute.binary_join_element_wise(batch["sentence"].cast(pyarrow.string()), batch["document"], " ")

    records = Records()
    for batch in read("documents", NoteRow._fields):
        records.notes.update((row[0], NoteRow._make(row)) for row in rows(batch))
    wanted_ids: set[str | None] = set()
    for batch in read("mentions", MentionRow._fields) if selection.keys else ():
        is_wanted = compute.or_(is_selected(batch["cui"]), is_selected(batch["codes"]))
        is_listed = compute.is_in(batch["section"].cast(pyarrow.string()), pyarrow.array(WHOLE_SECTIONS))
        selected = batch.filter(compute.or_(is_wanted, is_listed))
        records.mentions += map(MentionRow._make, rows(selected))
        wanted_ids.update(sentence_ids(selected).to_pylist())
    wanted = pyarrow.array(wanted_ids - {None}, pyarrow.string())
    for batch in read("sentences", ("document", "sentence", "begin", "text")) if len(wanted) else ():
        selected = batch.filter(compute.is_in(sentence_ids(batch), wanted))
        records.sentences.update(((name, number), (begin, text)) for name, number, begin, text in rows(selected))
    return records
