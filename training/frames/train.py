"""Trains the frame parser for a set time. Running the same command again resumes from the last checkpoint."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from clinicas.config.settings import Settings
from clinicas.models.lattice import SequenceModel
from clinicas.models.tags import bio_from_spans
from clinicas.stages.frames.inventory import Inventory
from clinicas.stages.frames.shipped import DECODER_FILE, Numbering
from training.corpora.framenet import read_inventory
from training.encoder.network import shapes_of
from training.frames.network import FrameNetwork, export
from training.frames.sentences import Sentence, encoded, training_rows
from training.loop import CHECKPOINT, Training

# A batch has this many exemplars, and a few sentences of running text, which have six targets each.
_EXEMPLARS, _RUNNING = 112, 8
_TAGS = {"O": 0, "B-x": 1, "I-x": 2}
# The best on the dev split.
_TARGET_THRESHOLD, _ELEMENT_THRESHOLD = -1.0, 0.4


def _groups(sentences: list[Sentence], size: int, random: Random) -> Iterator[list[Sentence]]:
    """Sentences of one length go through the LSTM together."""
    while True:
        ordered = sorted(sentences, key=lambda sentence: (len(sentence.pieces), random.random()))
        groups = [ordered[start : start + size] for start in range(0, len(ordered), size)]
        random.shuffle(groups)
        yield from groups


def _batches(sentences: list[Sentence], random: Random) -> Iterator[list[Sentence]]:
    exemplars = _groups([s for s in sentences if s.is_exemplar], _EXEMPLARS // 2, random)
    running = _groups([s for s in sentences if not s.is_exemplar], _RUNNING // 2, random)
    while True:
        yield [sentence for source in (exemplars, exemplars, running, running) for sentence in next(source)]


def _losses(network: FrameNetwork, numbering: Numbering, batch: list[Sentence]) -> dict[str, Tensor]:
    words = network.words(torch.cat([s.vectors for s in batch]), torch.cat([s.pieces for s in batch]))
    placed = list(zip(batch, accumulate((len(s.pieces) for s in batch), initial=0), strict=False))
    rows, units, answers = torch.tensor([(first + i, unit, yes) for s, first in placed for i, unit, yes in s.units]).T
    odds, _ = network.choose(words[rows], units, torch.zeros(len(rows)))
    losses = {
        "targets": 0.5 * functional.binary_cross_entropy_with_logits(odds.float(), answers.float(), reduction="sum")
    }

    marked = [(m, first, len(s.pieces), s.is_exemplar) for s, first in placed for m in s.marked]
    rows, units, frames, styles = torch.tensor([(first + m.target, m.unit, m.frame, e) for m, first, _, e in marked]).T
    scores = network.choose(words[rows], units * (torch.rand(len(units)) > 0.05), styles)[1].float()
    allowed = torch.zeros_like(scores, dtype=torch.bool)
    allowed[*torch.tensor([(n, f) for n, (m, *_) in enumerate(marked) for f in (m.frame, *m.rivals)]).T] = True
    among_rivals = functional.cross_entropy(scores.masked_fill(~allowed, -1e4), frames, reduction="none")
    # How often a frame occurs can only be learnt from running text.
    losses["frames"] = (among_rivals * (1 - 0.5 * styles)).sum() + 0.15 * functional.cross_entropy(
        scores, frames, reduction="sum"
    )

    finished = torch.tensor([m.elements is not None for m, *_ in marked])
    marked = [entry for entry in marked if entry[0].elements is not None]
    rows, frames = rows[finished], frames[finished]
    told = network.frames(frames) + styles[finished][:, None] * network.exemplar
    firsts, lengths = torch.tensor([entry[1] for entry in marked]), [entry[2] for entry in marked]
    states = network.read(words, rows, firsts, told, shapes_of(lengths))
    tags = [
        _TAGS[t] for m, _, n, _ in marked for t in bio_from_spans([(a, b + 1, "x") for a, b, _ in m.elements or []], n)
    ]
    losses["tags"] = functional.cross_entropy(network.tags(states).float(), torch.tensor(tags), reduction="sum")

    owners, starts, lasts, places = torch.tensor(
        [(n, *e) for n, (m, *_) in enumerate(marked) for e in m.elements or []]
    ).T
    in_states, in_words = torch.tensor([0, *accumulate(lengths)])[owners], firsts[owners]
    sums = functional.pad(words.float().cumsum(0), (0, 0, 1, 0))
    means = (sums[in_words + lasts + 1] - sums[in_words + starts]) / (lasts - starts + 1)[:, None]
    spans = torch.cat([states[in_states + starts], states[in_states + lasts], means, words[rows[owners]]], 1)
    candidates, is_real = map(torch.from_numpy, numbering.element_rows(frames[owners].numpy().astype(np.int32)))
    scores = network.label(spans, told[owners], candidates).float().masked_fill(~is_real, -1e4)
    losses["labels"] = functional.cross_entropy(scores, places, reduction="sum")
    return {name: loss / len(marked) for name, loss in losses.items()}


def _write_decoder(sentences: list[Sentence], inventory: Inventory, folder: Path) -> None:
    names = Numbering(inventory).names
    marked = (m for sentence in sentences if not sentence.is_exemplar for m in sentence.marked)
    sequence = SequenceModel.fit(
        (m.target, [(a, b, names[m.frame][n]) for a, b, n in m.elements or []]) for m in marked
    )
    # FrameNet repeats an element for each part of a split one, and most elements are too rare to show which do.
    sequence = replace(sequence, unique=[], threshold=_ELEMENT_THRESHOLD)
    content = {"target_threshold": _TARGET_THRESHOLD, "sequence": asdict(sequence)}
    (folder / DECODER_FILE).write_text(json.dumps(content, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/")
    parser.add_argument("folder", type=Path, help="where the checkpoint and the exported model go")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--encoder", type=Path, default=Settings().encoder, help="an exported model")
    parser.add_argument("--start-from", type=Path, help="a folder with a checkpoint, as for an earlier encoder")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    running, exemplars = training_rows(options.data)
    (inventory := read_inventory(options.data, running)).save(options.folder)
    sentences = list(encoded(running + exemplars, inventory, Settings(encoder=options.encoder)))
    _write_decoder(sentences, inventory, options.folder)
    torch.manual_seed(0)
    network = FrameNetwork(inventory)
    if options.start_from:
        network.load_state_dict(torch.load(options.start_from / CHECKPOINT)["weights"])
    Training(
        network=network,
        optimizers=[torch.optim.AdamW(network.parameters(), options.rate, (0.9, 0.98), weight_decay=0.05, fused=True)],
        batches=partial(_batches, sentences),
        losses=partial(_losses, network, Numbering(inventory)),
        export=partial(export, network, options.folder),
    ).run(options.folder, options.steps)


if __name__ == "__main__":
    main()
