"""Trains the clinical model's teacher, and then its students. Running the same command again resumes.

    python -m training.clinical.train DATA FOLDER --teacher-steps N --student-steps N --students 4x256

Each student's model is written to FOLDER/students/SIZE.
"""

import json
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from random import Random

from clinicas.config.settings import EMBEDDED, Settings
from clinicas.models.word_features import N_PIECES, WordFeatures
from clinicas.stages.clinical.inputs import split_words
from clinicas.stages.clinical.model import FORMAT_VERSION
from clinicas.terminology.opening import plain_terms
from training.clinical.batches import Batches, everyday_words
from training.clinical.dev_scores import dev_scores
from training.clinical.examples import ExampleMaker
from training.clinical.export import export
from training.clinical.lexicon import Senses, write_lexicon
from training.clinical.network import ClinicalNetwork, losses
from training.clinical.other_texts import CHANCES, cached_texts
from training.networks.recipe import Recipe, argument_parser
from training.notes.corpus import labelled_notes, written_notes
from training.notes.markup import MarkedNote

_TEACHER_WORDS, _STUDENT_WORDS = 4096, 12288
_INVENTORIES = ("lexicon.json", "words.txt", "model.json", "vocab.txt")


def _read_pieces(folder: Path) -> list[str]:
    return (folder / "vocab.txt").read_text(encoding="utf-8").rstrip("\n").split("\n")


def used_pieces(texts: Iterable[str]) -> list[str]:
    """Lists the encoder's word pieces that these texts use, and the shortest ones, which can spell any word."""
    words = {word for text in texts for word in split_words(text).words}
    used = set(WordFeatures(Settings().encoder / "vocab.txt").rows(words)[:, :N_PIECES].ravel().tolist())
    return [
        piece
        for number, piece in enumerate(_read_pieces(Settings().encoder))
        if number in used or piece in ("[CLS]", "[UNK]") or (piece.isascii() and len(piece.removeprefix("##")) < 4)
    ]


def write_inventories(folder: Path, senses: Senses, notes: list[MarkedNote], texts: list[str]) -> None:
    """Writes all of a model's folder but its graphs. `texts` are further notes, which need no labels."""
    write_lexicon(folder, senses, notes, texts)
    inventory = {"format": FORMAT_VERSION, "sense_names": senses.ambiguous}
    (folder / "model.json").write_text(json.dumps(inventory, separators=(",", ":")) + "\n", encoding="utf-8")
    pieces = used_pieces([*(note.text for note in notes), *texts, *plain_terms((EMBEDDED,))])
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in pieces), encoding="utf-8")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--share", type=float, default=1, help="how much of the corpus to use, for a learning curve")
    options = parser.parse_args()
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    notes = [*written_notes("train"), *labelled_notes(options.data)]
    notes = [note for note in notes if Random(note.header.get("author", note.name)).random() < options.share]
    print(f"{len(notes):,} notes, {sum(len(note.text.split()) for note in notes):,} words", flush=True)
    others = [(note, CHANCES[note.header["labels"]]) for note in cached_texts(options.data, folder / "texts.jsonl")]
    senses = Senses(notes)
    if not (folder / "vocab.txt").exists():
        write_inventories(folder, senses, notes, [note.text for note, _ in others if note.header["labels"] == "none"])
    maker, features = ExampleMaker(senses, senses.ambiguous), WordFeatures(folder / "vocab.txt")
    batches = Batches(notes, everyday_words(options.data), maker, features)

    def write(student: ClinicalNetwork, destination: Path) -> None:
        export(student, destination)
        for name in _INVENTORIES:
            shutil.copy(folder / name, destination)
        print(destination.name, dev_scores(student, maker, features), flush=True)

    numbers = {piece: number for number, piece in enumerate(_read_pieces(Settings().encoder))}
    recipe = Recipe(
        network=partial(ClinicalNetwork, len(senses.ambiguous)),
        pieces=[numbers[piece] for piece in _read_pieces(folder)],
        teacher_batches=partial(batches.stream, [o for o in others if o[0].header["labels"] != "none"]),
        student_batches=partial(batches.stream, others),
        teacher_words=_TEACHER_WORDS,
        student_words=_STUDENT_WORDS,
        losses=losses,
        export=write,
    )
    print("teacher", dev_scores(recipe.run(options), maker, features))


if __name__ == "__main__":
    main()
