"""Trains the frame parser's teacher, and then its students. Running the same command again resumes.

    python -m training.frames.train DATA FOLDER --teacher-steps N --student-steps N --students 3x192

Each student's model is written to FOLDER/students/SIZE.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from random import Random

from clinicas.config.settings import Settings
from clinicas.garbage import collector_paused
from clinicas.models.lattice import SequenceModel
from clinicas.models.word_features import WordFeatures
from clinicas.stages.frames.inventory import Inventory
from clinicas.stages.frames.shipped import DECODER_FILE, Numbering
from training.corpora.framenet import framenet_rows, read_inventory
from training.frames.export import export
from training.frames.network import FrameNetwork
from training.frames.objective import Targets, ask, losses
from training.frames.sentences import Sentence, all_sentences, load_sentences, save_sentences
from training.networks.loop import Batch
from training.networks.recipe import Recipe, argument_parser
from training.networks.sentences import in_runs

# How often a sentence of each source is seen in one pass.
_TEACHER_SAMPLING = {"running": 6, "exemplar": 1}
_STUDENT_SAMPLING = {"running": 4, "exemplar": 1, "unlabelled": 1}
_TEACHER_WORDS, _STUDENT_WORDS = 6000, 10000
_SENTENCES = "sentences.jsonl"
# The best on the dev split.
_TARGET_THRESHOLD, _ELEMENT_THRESHOLD = -1.0, 0.4


def batches(
    sentences: list[Sentence], targets: Targets, sampling: dict[str, int], n_words: int, random: Random
) -> Iterator[Batch]:
    """Yields batches without end."""
    drawn = [sentence for sentence in sentences for _ in range(sampling.get(sentence.source, 0))]

    def shuffled() -> Iterator[Sentence]:
        while True:
            yield from random.sample(drawn, len(drawn))

    return (targets.batch(batch, random) | {"n_words": n_words} for batch in in_runs(shuffled(), n_words))


def _write_decoder(sentences: list[Sentence], numbering: Numbering, folder: Path) -> None:
    sequence = SequenceModel.fit(
        (unit.word, [(first, last, numbering.names[unit.frame][place]) for first, last, place in unit.elements or []])
        for sentence in sentences
        for unit in (sentence.units if sentence.source == "running" else [])
        if unit.frame is not None
    )
    # FrameNet repeats an element for each part of a split one, and most elements are too rare to show which do.
    sequence = replace(sequence, unique=[], threshold=_ELEMENT_THRESHOLD)
    content = {"target_threshold": _TARGET_THRESHOLD, "sequence": asdict(sequence)}
    (folder / DECODER_FILE).write_text(json.dumps(content, separators=(",", ":")) + "\n")


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    folder: Path = options.folder
    if not (folder / _SENTENCES).exists():
        folder.mkdir(parents=True, exist_ok=True)
        read_inventory(options.data, framenet_rows(options.data, "fulltext-train")).save(folder)
        save_sentences(all_sentences(options.data, Inventory.load(folder)), folder / _SENTENCES)
    with collector_paused():
        inventory, sentences = Inventory.load(folder), load_sentences(folder / _SENTENCES)
    # The parser is given the encoder's word pieces.
    vocabulary = Settings().encoder / "vocab.txt"
    numbering, targets = Numbering(inventory), Targets(inventory, WordFeatures(vocabulary))

    def write(student: FrameNetwork, destination: Path) -> None:
        export(student, destination)
        inventory.save(destination)
        _write_decoder(sentences, numbering, destination)

    Recipe(
        network=partial(FrameNetwork, numbering),
        pieces=list(range(vocabulary.read_bytes().count(b"\n"))),
        teacher_batches=partial(batches, sentences, targets, _TEACHER_SAMPLING),
        student_batches=partial(batches, sentences, targets, _STUDENT_SAMPLING),
        teacher_words=_TEACHER_WORDS,
        student_words=_STUDENT_WORDS,
        prepare=ask,
        losses=losses,
        export=write,
    ).run(options)


if __name__ == "__main__":
    main()
