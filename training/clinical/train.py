"""Trains the clinical model, as a teacher or as a teacher's student, and writes its folder.

python -m training.clinical.train DATA FOLDER --steps N [--teacher FOLDER]
"""

import argparse
import json
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

import torch

from clinicas.config.settings import EMBEDDED, Settings
from clinicas.models.word_features import N_PIECES, WordFeatures
from clinicas.stages.clinical.inputs import split_words
from clinicas.stages.clinical.model import FORMAT_VERSION
from clinicas.terminology.opening import plain_terms
from training.clinical.batches import batches, case_reports, everyday_words
from training.clinical.distillation import load_network, student_losses
from training.clinical.examples import Example, ExampleMaker
from training.clinical.export import export
from training.clinical.lexicon import Senses, write_lexicon
from training.clinical.network import SPAN_WIDTH, ClinicalNetwork
from training.encoder.network import Size, pretrained_weights
from training.encoder.shrinking import shrink
from training.loop import CHECKPOINT, Training
from training.notes.corpus import labelled_notes, written_notes
from training.notes.markup import MarkedNote
from training.notes.sources import source_texts

_HEAD_RATE = 2e-3
# The examples, the length of their windows, and their number of rows.
Batch = tuple[Example, int, int]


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


def new_teacher(base: str, n_layers: int, folder: Path, n_senses: int) -> ClinicalNetwork:
    """Starts from the lowest layers of `base`, a 384-wide BERT model, with the word pieces that `folder` lists."""
    weights = pretrained_weights(base, n_layers)
    numbers = {piece: number for number, piece in enumerate(_read_pieces(Settings().encoder))}
    pieces = [numbers[piece] for piece in _read_pieces(folder)]
    weights["embedding.pieces.weight"] = weights["embedding.pieces.weight"][pieces]
    network = ClinicalNetwork(Size(n_layers=n_layers), len(pieces), n_senses)
    network.load_state_dict(weights, strict=False)
    return network


def new_student(teacher: Path, size: Size, n_senses: int, sample: Iterator[Batch]) -> ClinicalNetwork:
    """Starts from the teacher's own weights, cut down to `size`. Its senses are learnt anew."""
    network = load_network(teacher)
    network.eval()
    shrink(network.layers, size, lambda: [network.encode(*batch) for batch in islice(sample, 12)])
    network.senses = torch.nn.Linear(SPAN_WIDTH, n_senses)
    return network


def _optimizers(network: ClinicalNetwork, rate: float) -> list[torch.optim.Optimizer]:
    tables = [network.embedding.pieces.weight, network.embedding.suffixes.weight]
    pretrained: list[torch.Tensor] = []
    heads: list[torch.Tensor] = []
    for name, parameter in network.named_parameters():
        if not any(parameter is table for table in tables):
            (pretrained if name.startswith(("layers", "embedding")) else heads).append(parameter)
    groups = [{"params": pretrained, "lr": rate}, {"params": heads, "lr": _HEAD_RATE}]
    return [
        torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True),
        torch.optim.SparseAdam(tables, lr=2 * rate),
    ]


def write_inventories(folder: Path, senses: Senses, notes: list[MarkedNote], texts: list[str]) -> None:
    """Writes all of a model's folder but its graphs. `texts` are further notes, which need no labels."""
    write_lexicon(folder, senses, notes, texts)
    inventory = {"format": FORMAT_VERSION, "sense_names": senses.ambiguous}
    (folder / "model.json").write_text(json.dumps(inventory, separators=(",", ":")) + "\n", encoding="utf-8")
    pieces = used_pieces([*(note.text for note in notes), *texts, *plain_terms((EMBEDDED,))])
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in pieces), encoding="utf-8")


def train(options: argparse.Namespace) -> None:
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    notes = [*written_notes("train"), *labelled_notes(options.data)]
    notes = [note for note in notes if Random(note.header.get("author", note.name)).random() < options.share]
    print(f"{len(notes):,} notes, {sum(len(note.text.split()) for note in notes):,} words", flush=True)
    senses, texts = Senses(notes), source_texts(options.data)
    if not (folder / CHECKPOINT).exists():
        write_inventories(folder, senses, notes, list(texts.values()))
        if options.teacher:
            shutil.copy(options.teacher / "vocab.txt", folder)
    sense_names = json.loads((folder / "model.json").read_bytes())["sense_names"]
    maker = ExampleMaker(WordFeatures(folder / "vocab.txt"), senses, sense_names)
    others = [list(case_reports(options.data))]
    if options.teacher:
        others.append([MarkedNote(name, text, {"labels": "none"}) for name, text in texts.items()])
    make_batches = partial(batches, notes, others, everyday_words(options.data), maker)

    torch.manual_seed(options.seed)
    teacher = load_network(options.teacher) if options.teacher else None
    if teacher:
        size = Size(n_layers=options.layers, hidden_width=options.hidden_width)
        network = new_student(options.teacher, size, len(sense_names), make_batches(Random(0)))
    else:
        network = new_teacher(options.base, options.layers, folder, len(sense_names))

    def losses(batch: Batch) -> dict[str, torch.Tensor]:
        return student_losses(network, teacher, *batch) if teacher else network.losses(network.encode(*batch), batch[0])

    Training(
        network=network,
        optimizers=_optimizers(network, options.rate),
        batches=make_batches,
        losses=losses,
        export=partial(export, network, folder),
    ).run(folder, options.steps, options.seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("folder", type=Path, help="where the checkpoint and the exported model go")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--base", default="sentence-transformers/all-MiniLM-L12-v2", help="what a teacher starts from")
    parser.add_argument("--teacher", type=Path, help="a trained folder, to make a student of")
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--hidden-width", type=int, default=768, help="units that a student keeps in each layer")
    parser.add_argument("--rate", type=float, default=1.5e-4, help="peak learning rate of the pretrained layers")
    parser.add_argument("--share", type=float, default=1, help="how much of the corpus to use, for a learning curve")
    parser.add_argument("--seed", type=int, default=0)
    train(parser.parse_args())


if __name__ == "__main__":
    main()
