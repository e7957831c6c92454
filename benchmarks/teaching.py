"""Measures what `clinicas train` gains from 30 corrected notes: `python -m benchmarks.teaching`.

It trains on three notes of each of the ten authors of the dev notes, and scores on their other notes. It does so twice,
with each author's first three notes and with their last three.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import clinicas
from clinicas.document.annotations import Mention
from clinicas.review.notes import with_status
from clinicas.stages.clinical.labels import group_of
from training.notes.corpus import written_notes
from training.notes.markup import MarkedNote

_TASKS = ("entities", "assertion")


def corrected(note: MarkedNote, found: Sequence[Mention]) -> list[Mention]:
    """Returns the mentions that a reviewer would leave, who changes only what the note's labels show to be wrong."""
    by_span = {(m.begin, m.end): m for m in found if m.group != "anatomy"}
    gold = [mention for mention in found if mention.group == "anatomy"]
    for marked in note.mentions:
        groups = list(map(group_of, marked.groups))
        if not marked.is_scored or marked.groups[0] == "normal":
            gold += [m for m in by_span.values() if m.begin < marked.end and marked.begin < m.end]
            continue
        mention = by_span.get((marked.begin, marked.end))
        mention = mention or Mention(marked.begin, marked.end, note.text[marked.begin : marked.end], groups[0])
        if mention.group not in groups:
            mention = replace(mention, group=groups[0], concepts=())
        gold.append(mention if mention.status in marked.statuses else with_status(mention, marked.statuses[0]))
    return sorted({(m.begin, m.end, m.group): m for m in gold}.values(), key=lambda m: (m.begin, -m.end))


def count_errors(notes: Sequence[MarkedNote], models: Sequence[Path]) -> Counter[str]:
    """A mention with the wrong span or group is both missed and false."""
    pipeline, errors = clinicas.load(stages=["assertion"], models=models), Counter[str]()
    for note in notes:
        found = pipeline(note.text).mentions
        ours, gold = ({(m.begin, m.end, m.group): m.status for m in side} for side in (found, corrected(note, found)))
        errors["missed"] += len(gold.keys() - ours.keys())
        errors["false"] += len(ours.keys() - gold.keys())
        errors["status"] += sum(ours[key] != gold[key] for key in ours.keys() & gold.keys())
    return errors


def teach(notes: Sequence[MarkedNote], folder: Path) -> list[Path]:
    """Trains each task on the notes, by way of XMI, and returns the models' folders."""
    pipeline = clinicas.load(stages=["assertion"])
    (folder / "gold").mkdir()
    for note in notes:
        document = pipeline(note.text)
        document.mentions = corrected(note, document.mentions)
        (folder / "gold" / f"{note.name}.xmi").write_bytes(document.to_xmi())
    for task in _TASKS:
        started = time.process_time()
        clinicas.train(folder / "gold", folder / task, task=task)
        print(f"{task}: trained on {len(notes)} notes in {time.process_time() - started:.1f} s of CPU time")
    return [folder / task for task in _TASKS]


def main() -> None:
    authors = [list(own) for _, own in groupby(written_notes("dev"), key=lambda note: note.header["author"])]
    before, after = Counter[str](), Counter[str]()
    for part in (slice(3), slice(-3, None)):
        taught = [note for own in authors for note in own[part]]
        others = [note for own in authors for note in own if note not in taught]
        with TemporaryDirectory() as name:
            after += count_errors(others, teach(taught, Path(name)))
        before += count_errors(others, [])
    for kind, n_before, n_after in [
        *((k, before[k], after[k]) for k in before),
        ("all", before.total(), after.total()),
    ]:
        print(f"{kind}: {n_before} errors before, {n_after} after, {1 - n_after / n_before:.1%} removed")


if __name__ == "__main__":
    main()
