"""Cuts marked notes into the passages that are trained on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from random import Random

from clinicas.stages.clinical.inputs import split_words
from clinicas.stages.text.splitter import sentence_spans
from training.notes.markup import Detail, MarkedMention, MarkedNote

# Under these headings a sentence means the same when it stands alone.
_NEUTRAL_SECTIONS = {"hpi", "course", "impression", "findings", "exam", "labs", "vitals", "medications", "social"}


def excerpt(note: MarkedNote, begin: int, end: int) -> MarkedNote:
    """Returns `note.text[begin:end]` with the labels that lie wholly in it."""
    kept = [index for index, mention in enumerate(note.mentions) if begin <= mention.begin and mention.end <= end]
    numbers = {index: number for number, index in enumerate(kept)}
    return replace(
        note,
        text=note.text[begin:end],
        mentions=[replace(m, begin=m.begin - begin, end=m.end - begin) for m in map(note.mentions.__getitem__, kept)],
        details=[
            replace(d, begin=d.begin - begin, end=d.end - begin, owners=[numbers[o] for o in d.owners if o in numbers])
            for d in note.details
            if begin <= d.begin and d.end <= end
        ],
        relations=[(link, numbers[a], numbers[b]) for link, a, b in note.relations if a in numbers and b in numbers],
    )


def _is_inside_span(note: MarkedNote, offset: int) -> bool:
    spans: list[MarkedMention | Detail] = [*note.mentions, *note.details]
    return any(span.begin < offset < span.end for span in spans)


def passages(note: MarkedNote, max_words: int, random: Random) -> Iterator[MarkedNote]:
    """Divides a note into parts of at most `max_words`: at a heading if it can, else at a line or sentence."""
    begins = split_words(note.text).begins
    choices = [
        [detail.begin for detail in note.details if detail.kind == "section"],
        *([match.end() for match in re.finditer(gap, note.text)] for gap in (r"\n\s*\n", r"\. |\n", r"\s")),
    ]
    start = 0
    while len(rest := [begin for begin in begins if begin >= start]) > max_words:
        lowest, highest = rest[max_words // 4], rest[max_words]
        allowed = ([c for c in cuts if lowest <= c <= highest and not _is_inside_span(note, c)] for cuts in choices)
        cut = random.choice(next(filter(None, allowed), [highest])[-3:])
        yield excerpt(note, start, cut)
        start = cut
    yield excerpt(note, start, len(note.text))


def lone_sentences(note: MarkedNote) -> Iterator[MarkedNote]:
    """Yields the lines and sentences that need no heading above them, since users also annotate single sentences."""
    headings = [detail for detail in note.details if detail.kind == "section"]
    for heading, following in pairwise([*headings, None]):
        assert heading
        end = following.begin if following else len(note.text)
        if heading.value in _NEUTRAL_SECTIONS:
            for first, last in sentence_spans(note.text, heading.end, end):
                if not _is_inside_span(note, first) and not _is_inside_span(note, last):
                    yield excerpt(note, first, last)
        else:
            yield excerpt(note, heading.begin, end)
