"""Trains the encoder's teacher, and then its students. Running the same command again resumes.

    python -m training.encoder.train DATA FOLDER --teacher-steps N --student-steps N --students 4x192

Each student's model is written to FOLDER/students/SIZE.
"""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from huggingface_hub import hf_hub_download

from clinicas.garbage import collector_paused
from clinicas.models.labels import Labels
from clinicas.models.word_features import WordFeatures
from training.corpora.example import Example, load_examples, save_examples
from training.corpora.leaks import LeakFilter
from training.corpora.rolesets import read_rolesets
from training.encoder.augment import augment
from training.encoder.export import export
from training.encoder.inventory import collect_labels
from training.encoder.network import Network
from training.encoder.objective import ask, losses
from training.encoder.targets import Targets
from training.encoder.texts import labelled_examples, unlabelled_examples
from training.networks.loop import Batch
from training.networks.recipe import Recipe, argument_parser
from training.networks.sentences import in_runs
from training.networks.student import EMBEDDINGS

# How often a sentence of each source is seen in one pass.
_LABELLED = {
    "craft": 1.0, "ewt": 1.8, "gum": 0.4, "masc": 0.7, "frames": 0.3, "maccrobat": 1.5, "chia": 0.3,
    "bc5cdr": 1.0, "biored": 0.7, "ncbi-disease": 1.0, "written": 0.4, "labelled-notes": 3.0,
}  # fmt: skip
_UNLABELLED = {"notes": 1.6, "cases": 1.5, "abstracts": 0.7, "general": 0.6}
_MAX_WORDS = 100
# The words in a batch.
_TEACHER_WORDS, _STUDENT_WORDS = 4000, 12000
_EXAMPLES = "examples.jsonl"


def batches(
    examples: list[Example], targets: Targets, sampling: dict[str, float], n_words: int, random: Random
) -> Iterator[Batch]:
    """Yields batches without end."""

    def sentences() -> Iterator[Example]:
        while True:
            drawn = [e for e in examples for _ in range(int(sampling.get(e.source, 0) + random.random()))]
            random.shuffle(drawn)
            yield from (augment(example, random) for example in drawn)

    return (targets.batch(batch, random) | {"n_words": n_words} for batch in in_runs(sentences(), n_words))


def prepare(data: Path, folder: Path) -> None:
    """Writes the sentences, the label inventory and the word pieces into the folder."""
    leaks = LeakFilter(data)
    labelled, unlabelled = (
        [example for example in leaks.keep(read(data)) if 0 < len(example.words) <= _MAX_WORDS]
        for read in (labelled_examples, unlabelled_examples)
    )
    folder.mkdir(parents=True, exist_ok=True)
    collect_labels(labelled, read_rolesets(data)).save(folder)
    shutil.copyfile(hf_hub_download(EMBEDDINGS, "vocab.txt"), folder / "vocab.txt")
    save_examples([*labelled, *unlabelled], folder / _EXAMPLES)


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    folder: Path = options.folder
    if not (folder / _EXAMPLES).exists():
        prepare(options.data, folder)
    with collector_paused():
        labels, examples = Labels.load(folder), load_examples(folder / _EXAMPLES)
    targets = Targets(labels, WordFeatures(folder / "vocab.txt"), examples)

    def write(student: Network, destination: Path) -> None:
        export(student, destination)
        labels.save(destination)
        shutil.copy(folder / "vocab.txt", destination)

    Recipe(
        network=partial(Network, labels),
        pieces=list(range((folder / "vocab.txt").read_bytes().count(b"\n"))),
        teacher_batches=partial(batches, examples, targets, _LABELLED),
        student_batches=partial(batches, examples, targets, _LABELLED | _UNLABELLED),
        teacher_words=_TEACHER_WORDS,
        student_words=_STUDENT_WORDS,
        prepare=ask,
        losses=partial(losses, labels),
        export=write,
    ).run(options)


if __name__ == "__main__":
    main()
