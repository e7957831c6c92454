"""Scores each relation on the corpus' dev or test notes, from raw text and with its direction."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from clinicas import load
from clinicas.config.settings import Settings
from clinicas.evaluation.counts import Counts
from clinicas.xmi.mapping import RELATION_TYPES
from training.notes.corpus import written_notes
from training.notes.markup import MarkedNote

# A category, and the offsets of its two ends.
Marked = tuple[str, int, int, int, int]
_DETAILS = {"site": "location_of", "severity": "degree_of"}


def _gold(note: MarkedNote) -> Iterator[Marked]:
    for name, *ends in note.relations:
        first, second = (note.mentions[number] for number in ends)
        yield "causes" if name == "reaction" else name, first.begin, first.end, second.begin, second.end
    for detail in note.details:
        for owner in map(note.mentions.__getitem__, detail.owners if detail.kind in _DETAILS else ()):
            yield _DETAILS[detail.kind], owner.begin, owner.end, detail.begin, detail.end


def _matches(a: Marked, b: Marked) -> bool:
    return a[0] == b[0] and a[1] < b[2] and b[1] < a[2] and a[3] < b[4] and b[3] < a[4]


def note_relation_scores(settings: Settings, _: Path, split: str, __: object) -> Iterator[tuple[str, float]]:
    """Both ends must overlap the marked ones. A site inside its mention, as in "chest pain", is not scored."""
    pipeline = replace(load(), settings=settings)
    gold: list[tuple[str, Marked]] = []
    found: list[tuple[str, Marked]] = []
    for note in written_notes(split):
        marked = list(_gold(note))
        gold += ((note.name, relation) for relation in marked)
        for r in pipeline(note.text).relations:
            if not r.first.begin <= r.second.begin < r.first.end:
                ours = r.category, r.first.begin, r.first.end, r.second.begin, r.second.end
                found.append((note.name, next((relation for relation in marked if _matches(ours, relation)), ours)))
    for category in RELATION_TYPES:
        counts = Counts.of(*({item for item in side if item[1][0] == category} for side in (gold, found)))
        yield f"{category}_precision", counts.precision
        yield f"{category}_f1", counts.f1
