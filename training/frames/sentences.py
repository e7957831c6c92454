"""FrameNet's sentences with the encoder's vectors, ready to train on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from torch import Tensor

from clinicas.config.settings import Settings
from clinicas.models.encoder import MAX_WINDOW
from clinicas.models.shared import encode
from clinicas.stages.frames.gold import UNFINISHED
from clinicas.stages.frames.inventory import Inventory
from clinicas.stages.frames.shipped import Numbering
from training.corpora.framenet import Row, framenet_documents, framenet_rows

# A frame with more exemplars than this gains little from the rest.
_EXEMPLARS_A_FRAME = 260


@dataclass
class Marked:
    target: int
    unit: int
    frame: int
    # The frames that its unit can evoke.
    rivals: list[int]
    # Each element's first word, last word and place in its frame; None where nobody marked them.
    elements: list[tuple[int, int, int]] | None


@dataclass
class Sentence:
    vectors: Tensor
    pieces: Tensor
    is_exemplar: bool
    marked: list[Marked]
    # In running text, each lexical unit's first word and number, and whether it is a target.
    units: list[tuple[int, int, bool]]


def training_rows(data: Path) -> tuple[list[Row], list[Row]]:
    """Returns the running text, and a sample of the exemplars."""
    exemplars, seen = framenet_rows(data, "exemplars-train"), Counter[str]()
    Random(0).shuffle(exemplars)
    kept = []
    for row in exemplars:
        seen[frame := row["frames"][0]["frame"]] += 1
        if seen[frame] <= _EXEMPLARS_A_FRAME and row["text"].count(" ") < 40:
            kept.append(row)
    return framenet_rows(data, "fulltext-train"), kept


def encoded(rows: list[Row], inventory: Inventory, settings: Settings) -> Iterator[Sentence]:
    numbering = Numbering(inventory)
    for document in framenet_documents(rows):
        tokens, encoding = document.tokens, encode(document, settings)
        tokens.lemmas = list(encoding.lemmas())
        vectors = torch.from_numpy(encoding.vectors()).bfloat16()
        pieces = torch.tensor(encoding.encoder.features.rows(tokens.words)[:, 0], dtype=torch.long)
        unfinished, is_exemplar = document.extras.get(UNFINISHED, ()), not document.name
        frames = [
            (tokens.overlapping(f), f, n in unfinished)
            for n, f in enumerate(document.frames)
            if f.name in numbering.frame
        ]
        for sentence in (sentence for sentence in document.sentence_ranges() if len(sentence) <= MAX_WINDOW):
            first, own, marked = sentence.start, [entry for entry in frames if entry[0].start in sentence], []
            for span, frame, is_unfinished in own:
                unit = inventory.unit_of(tokens, span) or inventory.unit_of(tokens, span[:1]) or ""
                names = numbering.names[number := numbering.frame[frame.name]]
                places = ((tokens.overlapping(e), names.index(e.name)) for e in frame.elements if e.name in names)
                elements = None if is_unfinished else [(s.start - first, s[-1] - first, place) for s, place in places]
                rivals = [numbering.frame[name] for name in inventory.units.get(unit, [])]
                marked.append(Marked(span.start - first, numbering.unit.get(unit, 0), number, rivals, elements))
            targets = {span for span, *_ in own}
            found = [] if is_exemplar else inventory.find_units(tokens, sentence)
            units = [(span.start - first, numbering.unit[unit], span in targets) for span, unit in found]
            if marked:
                yield Sentence(
                    vectors[first : sentence.stop], pieces[first : sentence.stop], is_exemplar, marked, units
                )
