"""Trains the encoder for a set time. Running the same command again resumes from the last checkpoint."""

import argparse
import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

import torch
from huggingface_hub import hf_hub_download

from clinicas.models.labels import Labels
from clinicas.models.word_features import WordFeatures
from training.corpora.example import Example, load_examples
from training.corpora.leaks import LeakFilter
from training.corpora.rolesets import read_rolesets
from training.encoder.augment import augment
from training.encoder.export import export, load_network
from training.encoder.gold import training_examples
from training.encoder.inventory import collect_labels
from training.encoder.network import WIDTH, Network, Size
from training.encoder.objective import Batch, Objective
from training.encoder.shrinking import shrink
from training.encoder.written import written_examples
from training.loop import Training

# How often a sentence of each source is seen in one pass.
_SAMPLING = {
    "craft": 1.0, "ewt": 1.4, "gum": 0.4, "masc": 0.7, "frames": 0.2, "maccrobat": 2.0, "chia": 0.4,
    "bc5cdr": 1.3, "biored": 1.0, "ncbi-disease": 1.3, "written": 0.7, "silver": 0.55, "silver-entities": 0.4,
    "silver-roles": 1.2,
}  # fmt: skip
_MAX_WORDS = 100
_RUNS_A_BATCH = 3
_WORDS_A_BATCH = 1300
_HEAD_RATE = 2e-3


def batches(
    examples: list[Example], random: Random, sampling: dict[str, float] = _SAMPLING, n_words: int = _WORDS_A_BATCH
) -> Iterator[Batch]:
    while True:
        drawn = [e for e in examples for _ in range(int(sampling.get(e.source, 0) + random.random()))]
        random.shuffle(drawn)
        by_length = defaultdict(list)
        for example in (augment(example, random) for example in drawn):
            by_length[len(example.words)].append(example)
        runs = []
        for length, equals in by_length.items():
            count = max(1, n_words // _RUNS_A_BATCH // (length + 1))
            runs += [equals[start : start + count] for start in range(0, len(equals), count)]
        random.shuffle(runs)
        batch: Batch = []
        for run in runs:
            batch.append(run)
            if _count_words(batch) >= n_words:
                yield batch
                batch = []


def _count_words(batch: Batch) -> int:
    return sum(len(run) * len(run[0].words) for run in batch)


def _optimizers(network: Network, rate: float) -> list[torch.optim.Optimizer]:
    tables = [network.embedding.pieces.weight, network.embedding.suffixes.weight]
    pretrained, heads = [], []
    for name, parameter in network.named_parameters():
        if name.startswith(("layers", "embedding.positions", "embedding.norm", "embedding.shapes")):
            pretrained.append(parameter)
        elif not any(parameter is table for table in tables):
            heads.append(parameter)
    groups = [{"params": pretrained, "lr": rate}, {"params": heads, "lr": _HEAD_RATE}]
    optimizers = [
        torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        torch.optim.SparseAdam(tables, lr=2 * rate),
    ]
    return optimizers


def read_examples(data: Path, silver: list[Path]) -> tuple[list[Example], Labels]:
    extra = [example for path in silver for example in load_examples(path)]
    examples = LeakFilter(data).keep(training_examples(data) + written_examples() + extra)
    examples = [example for example in examples if 0 < len(example.words) <= _MAX_WORDS]
    gold = [example for example in examples if not example.source.startswith("silver")]
    return examples, collect_labels(gold, read_rolesets(data))


def train(options: argparse.Namespace) -> None:
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    examples, labels = read_examples(options.data, options.silver)
    examples = [example for example in examples if not options.sources or example.source in options.sources]
    labels.save(folder)
    shutil.copyfile(hf_hub_download(options.base, "vocab.txt"), folder / "vocab.txt")
    objective = Objective(labels, WordFeatures(folder / "vocab.txt"))

    torch.manual_seed(0)
    if options.start_from:
        network = load_network(labels, options.start_from)
    else:
        network = Network(Size(n_layers=options.layers, n_role_layers=options.role_layers), labels)
        network.load_pretrained(options.base)
    size = Size(n_layers=options.layers, hidden_width=options.hidden_width)
    sample = islice(batches(examples[::10], Random(0)), 20)
    shrink(network.layers, size, lambda: [objective.encode(network.eval(), batch) for batch in sample])
    Training(
        network=network,
        optimizers=_optimizers(network, options.rate),
        batches=partial(batches, examples),
        losses=lambda batch: {name: loss / _WORDS_A_BATCH for name, loss in objective.losses(network, batch).items()},
        export=partial(export, network, folder),
    ).run(folder, options.steps, options.seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("folder", type=Path, help="where the checkpoint and the exported model go")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--base", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--hidden-width", type=int, default=4 * WIDTH, help="units to keep in each layer")
    parser.add_argument("--role-layers", type=int, default=1)
    parser.add_argument("--rate", type=float, default=3e-4, help="peak learning rate of the pretrained layers")
    parser.add_argument("--start-from", type=Path, help="a trained or shipped model to continue")
    parser.add_argument("--silver", type=Path, nargs="*", default=[], help="files from label_text")
    parser.add_argument("--sources", nargs="+", choices=_SAMPLING, help="train on these alone")
    parser.add_argument("--seed", type=int, default=0)
    train(parser.parse_args())


if __name__ == "__main__":
    main()
