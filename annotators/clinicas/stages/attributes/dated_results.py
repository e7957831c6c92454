"""Gives each dated result of a table a mention of its own, so that every format has it with its date."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.lab_tables import TableResults
from clinicas.stages.time.dates import read_dates

_AFTER_RESULT = re.compile(r"\d ?(?:%|[A-Za-z]+/[A-Za-z]+)?(?: in| on| ?\()? ?\Z")
_RESULT_IN_BRACKETS = re.compile(r" \((?:[a-z]++ )?\d[^()\n]{0,40} (?:in |on )?")
_NUMBER = re.compile(r"(?<![\w:])\d{1,3}+(?![\d:/]| ?[ap]m| ?h)")


def spread_tables(
    document: Document, settings: Settings, tables: Iterable[tuple[Mention, TableResults]]
) -> dict[int, list[Attribute]]:
    """Repeats a test's mention for each of its results whose date can be read. The latest comes first.

    Args:
        document: The note, whose mentions are added to.
        settings: Gives the order of month and day.
        tables: Each test that is in a table, with its results, in text order.

    Returns:
        The result and date of each of those mentions, by its `id`.
    """
    tables = list(tables)
    dates = read_dates(document, settings, [(day, lab) for lab, table in tables for day, _ in table.dated])
    found: dict[int, list[Attribute]] = {}
    further: dict[int, list[Mention]] = {}
    # XMI that we wrote has the repeats already.
    for _, alike in groupby(tables, key=lambda pair: (pair[0].begin, pair[0].end, pair[0].concepts)):
        pairs = list(alike)
        labs, table = [lab for lab, _ in pairs], pairs[0][1]
        results = [[*result, dates[day.begin]] for day, result in table.dated if day.begin in dates]
        latest = [result for result in results if result[:-1] == table.latest] or [table.latest]
        results = [result for result in latest if result] + [result for result in results if result not in latest]
        # A result that came with the mention is kept, and may be any of these.
        if not any(lab.attribute("value") for lab in labs):
            further[id(labs[-1])] = [replace(labs[0], attributes=()) for _ in results[len(labs) :]]
            labs += further[id(labs[-1])]
        found |= {id(lab): results[number] if number < len(results) else [] for number, lab in enumerate(labs)}
    if any(further.values()):
        document.mentions = [own for mention in document.mentions for own in (mention, *further.get(id(mention), ()))]
    return found


def keep_own_dates(tables: Iterable[tuple[Mention, TableResults]]) -> None:
    """Takes from each test any date that was given to it, and belongs to another of its results."""
    for lab, table in tables:
        if value := lab.attribute("value"):
            others = {day.begin for day, result in table.dated if result and result[0].begin != value.begin}
            # Two hours of one day share its date.
            others -= {day.begin for day, result in table.dated if result and result[0].begin == value.begin}
            lab.attributes = tuple(part for part in lab.attributes if part.kind != "date" or part.begin not in others)


def drop_earlier_dates(text: str, lab: Mention) -> None:
    """Takes from a test the dates of its earlier results, as in "EF 25% in 2019, recovered to 55%"."""
    if lab.attribute("date") and (value := lab.attribute("value")):
        lab.attributes = tuple(
            part for part in lab.attributes if part.kind != "date" or not _dates_other_result(text, lab, value, part)
        )


def _dates_other_result(text: str, lab: Mention, value: Attribute, date: Attribute) -> bool:
    if date.begin > value.begin:
        return bool(_RESULT_IN_BRACKETS.fullmatch(text, value.end, date.begin))
    is_between = date.begin >= lab.end
    return is_between and bool(
        _AFTER_RESULT.search(text, lab.end, date.begin) or _NUMBER.search(text, date.end, value.begin)
    )
