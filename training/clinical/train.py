"""Trains the clinical model, and writes its folder.

python -m training.clinical.train DATA FOLDER --steps N
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from random import Random

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from clinicas.config.settings import EMBEDDED, Settings
from clinicas.models.word_features import N_PIECES, WordFeatures
from clinicas.stages.clinical.inputs import split_words
from clinicas.stages.clinical.labels import STATUSES
from clinicas.stages.clinical.model import FORMAT_VERSION, SHORTEST_ROW, WINDOW
from clinicas.terminology.opening import plain_terms
from training.clinical.augment import Augmenter
from training.clinical.examples import Example, ExampleMaker
from training.clinical.export import export
from training.clinical.network import ClinicalNetwork
from training.clinical.passages import lone_sentences, passages
from training.clinical.senses import gather_senses
from training.corpora.entities import read_brat
from training.corpora.splits import split_of
from training.encoder.graph import read_weights
from training.encoder.network import Size, bert_layers
from training.loop import Training
from training.notes.corpus import labelled_notes, written_notes
from training.notes.markup import MarkedMention, MarkedNote
from training.notes.sources import source_texts

_LONG_ROW, _WORDS_IN_BATCH = 3 * WINDOW, 12 * WINDOW
# The share of batches that hold lone sentences, and of case reports that each pass reads.
_SHORT_BATCHES, _CASE_REPORTS = 0.15, 0.12
_HEAD_RATE = 2e-3


def case_reports(data: Path) -> Iterator[MarkedNote]:
    """Yields MACCROBAT's training reports, of whose labels only the negation of problems is learnt."""
    groups = {"Sign_symptom": "finding", "Disease_disorder": "disorder"}
    affirmed = [status for status in STATUSES if status not in ("negated", "resolved", "normal")]
    for case in read_brat(data / "clinical/maccrobat/all.tar.xz"):
        if split_of("maccrobat", case.name) == "train":
            note = MarkedNote(case.name, case.text, {"labels": "status"})
            for key, (begin, end, kind) in sorted(case.spans.items(), key=lambda item: item[1]):
                if kind in groups and (not note.mentions or note.mentions[-1].end <= begin):
                    statuses = ["negated", "resolved"] if case.polarities.get(key) == "NEG" else affirmed
                    note.mentions.append(MarkedMention(begin, end, [groups[kind]], statuses, False, {}))
            yield note


def used_pieces(texts: Iterable[str]) -> list[int]:
    """Numbers the encoder's word pieces that these texts use, and the shortest ones, which can spell any word."""
    vocabulary = Settings().encoder / "vocab.txt"
    words = {word for text in texts for word in split_words(text).words}
    used = set(WordFeatures(vocabulary).rows(words)[:, :N_PIECES].ravel().tolist())
    pieces = vocabulary.read_text(encoding="utf-8").split("\n")
    short = {number for number, piece in enumerate(pieces) if piece.isascii() and 0 < len(piece.removeprefix("##")) < 4}
    return sorted(used | short | {pieces.index("[CLS]"), pieces.index("[UNK]")})


def new_network(base: str | None, n_layers: int, pieces: list[int], n_senses: int) -> ClinicalNetwork:
    """Starts from the shipped encoder, or from the lowest layers of `base`, a 384-wide BERT model."""
    weights = {name: torch.tensor(values) for name, values in read_weights(Settings().encoder / "encoder.onnx").items()}
    if base:
        source = load_file(hf_hub_download(base, "model.safetensors"))
        segment = source["embeddings.token_type_embeddings.weight"][0]
        weights = bert_layers(source, n_layers) | {
            "embedding.pieces.weight": source["embeddings.word_embeddings.weight"],
            "embedding.positions": source["embeddings.position_embeddings.weight"] + segment,
            **{f"embedding.norm.{part}": source[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")},
        }
    weights["embedding.pieces.weight"] = weights["embedding.pieces.weight"][pieces]
    size = Size(n_layers=n_layers, hidden_width=len(weights["layers.0.expand.bias"]))
    network = ClinicalNetwork(size, len(pieces), n_senses)
    network.load_state_dict(weights, strict=False)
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


def batches(
    notes: list[MarkedNote], reports: list[MarkedNote], maker: ExampleMaker, random: Random
) -> Iterator[tuple[Example, int, int]]:
    """Yields batches without end, each with its window's length and its number of rows."""
    augmenter = Augmenter(notes)
    sentences = [sentence for note in notes for sentence in lone_sentences(note) if sentence.text.strip()]
    sentences += (note for note in notes if len(note.text) < 8 * SHORTEST_ROW)

    def long_examples() -> Iterator[Example]:
        while True:
            chosen = notes + random.sample(reports, int(_CASE_REPORTS * len(reports)))
            parts = [part for note in chosen for part in passages(note, _LONG_ROW - 24, random)]
            random.shuffle(parts)
            yield from (maker.example(augmenter.vary(part, random), random) for part in parts)

    def short_examples() -> Iterator[Example]:
        while True:
            yield maker.example(augmenter.vary(random.choice(sentences), random), random)

    long_batches = maker.packed_batches(long_examples(), _LONG_ROW, _WORDS_IN_BATCH // _LONG_ROW)
    short_batches = maker.padded_batches(short_examples(), SHORTEST_ROW, _WORDS_IN_BATCH // SHORTEST_ROW)
    while True:
        if random.random() < _SHORT_BATCHES:
            yield next(short_batches), SHORTEST_ROW, _WORDS_IN_BATCH // SHORTEST_ROW
        else:
            yield next(long_batches), WINDOW, _WORDS_IN_BATCH // _LONG_ROW


def train(options: argparse.Namespace) -> None:
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    notes = [*written_notes("train"), *labelled_notes(options.data)]
    notes = [note for note in notes if Random(note.header.get("author", note.name)).random() < options.share]
    print(f"{len(notes):,} notes, {sum(len(note.text.split()) for note in notes):,} words", flush=True)
    senses = gather_senses(notes)
    sense_names = sorted({name for names in senses.values() if len(names) > 1 for name in names})
    inventory = {"format": FORMAT_VERSION, "senses": senses, "sense_names": sense_names}
    (folder / "model.json").write_text(json.dumps(inventory, separators=(",", ":")) + "\n", encoding="utf-8")
    pieces = used_pieces([*(n.text for n in notes), *source_texts(options.data).values(), *plain_terms((EMBEDDED,))])
    vocabulary = (Settings().encoder / "vocab.txt").read_text(encoding="utf-8").split("\n")
    (folder / "vocab.txt").write_text("".join(f"{vocabulary[number]}\n" for number in pieces), encoding="utf-8")

    torch.manual_seed(options.seed)
    network = new_network(options.base, options.layers, pieces, len(sense_names))
    maker = ExampleMaker(WordFeatures(folder / "vocab.txt"), senses, sense_names)
    Training(
        network=network,
        optimizers=_optimizers(network, options.rate),
        batches=partial(batches, notes, list(case_reports(options.data)), maker),
        losses=lambda batch: network.losses(*batch),
        export=partial(export, network, folder),
    ).run(folder, options.steps, options.seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("folder", type=Path, help="where the checkpoint and the exported model go")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--base", help="a BERT model of width 384 to start from, in place of the shipped encoder")
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--rate", type=float, default=3e-4, help="peak learning rate of the pretrained layers")
    parser.add_argument("--share", type=float, default=1, help="how much of the corpus to use, for a learning curve")
    parser.add_argument("--seed", type=int, default=0)
    train(parser.parse_args())


if __name__ == "__main__":
    main()
