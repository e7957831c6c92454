"""Trains the encoder for a set time. Running the same command again resumes from the last checkpoint."""

import argparse
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from random import Random

import torch
from huggingface_hub import hf_hub_download

from clinicas.models.word_features import WordFeatures
from training.corpora.example import Example, load_examples
from training.corpora.leaks import LeakFilter
from training.encoder.augment import augment
from training.encoder.export import CHECKPOINT, export, import_weights
from training.encoder.gold import training_examples
from training.encoder.inventory import collect_labels
from training.encoder.network import Network, Size
from training.encoder.objective import Batch, Objective
from training.encoder.written import written_examples

# How often a sentence of each source is seen in one pass.
_SAMPLING = {
    "craft": 1.0, "ewt": 1.4, "gum": 0.4, "masc": 0.7, "frames": 0.2, "maccrobat": 2.0, "chia": 0.4,
    "bc5cdr": 1.3, "biored": 1.0, "ncbi-disease": 1.3, "written": 0.7, "silver": 0.55, "silver-entities": 0.4,
}  # fmt: skip
_MAX_WORDS = 100
_WORDS_A_RUN = 400
_WORDS_A_BATCH = 1300
_HEAD_RATE = 2e-3
_WARM_UP = 0.04
_CHECKPOINT_SECONDS = 300


def batches(examples: list[Example], random: Random) -> Iterator[Batch]:
    while True:
        drawn = [e for e in examples for _ in range(int(_SAMPLING[e.source] + random.random()))]
        random.shuffle(drawn)
        by_length = defaultdict(list)
        for example in (augment(example, random) for example in drawn):
            by_length[len(example.words)].append(example)
        runs = []
        for length, equals in by_length.items():
            count = max(1, _WORDS_A_RUN // (length + 1))
            runs += [equals[start : start + count] for start in range(0, len(equals), count)]
        random.shuffle(runs)
        batch: Batch = []
        for run in runs:
            batch.append(run)
            if _count_words(batch) >= _WORDS_A_BATCH:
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
    for group in (group for optimizer in optimizers for group in optimizer.param_groups):
        group["peak"] = group["lr"]
    return optimizers


def _step(
    network: Network,
    objective: Objective,
    optimizers: list[torch.optim.Optimizer],
    batch: Batch,
    scale: float,
) -> dict[str, float]:
    with torch.autocast("cpu", torch.bfloat16):
        losses = objective.losses(network, batch)
    (torch.stack(list(losses.values())).sum() / _WORDS_A_BATCH).backward()  # type: ignore[no-untyped-call]
    dense = [parameter for group in optimizers[0].param_groups for parameter in group["params"]]
    torch.nn.utils.clip_grad_norm_(dense, 2.0)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * scale
        optimizer.step()
        optimizer.zero_grad()
    return {name: loss.item() for name, loss in losses.items()}


def train(options: argparse.Namespace) -> None:
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    extra = [example for path in options.silver for example in load_examples(path)]
    examples = LeakFilter(options.data).keep(training_examples(options.data) + written_examples() + extra)
    examples = [example for example in examples if 0 < len(example.words) <= _MAX_WORDS]
    labels = collect_labels([example for example in examples if not example.source.startswith("silver")])
    examples = [example for example in examples if not options.sources or example.source in options.sources]
    labels.save(folder)
    shutil.copyfile(hf_hub_download(options.base, "vocab.txt"), folder / "vocab.txt")

    torch.manual_seed(0)
    size = Size(n_layers=options.layers, n_role_layers=options.role_layers)
    network = Network(size, labels)
    optimizers = _optimizers(network, options.rate)
    checkpoint = folder / CHECKPOINT
    seconds, n_words = 0.0, 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        network.load_state_dict(state["weights"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        seconds, n_words = state["seconds"], state["n_words"]
    elif options.start_from:
        import_weights(network, labels, options.start_from)
    else:
        network.load_pretrained(options.base)

    objective = Objective(labels, WordFeatures(folder / "vocab.txt"))
    started, saved_at, words_before = time.monotonic() - seconds, seconds, n_words
    totals: Counter[str] = Counter()
    for batch in batches(examples, Random(n_words + options.seed)):
        seconds = time.monotonic() - started
        progress = seconds / (60 * options.minutes)
        if progress >= 1 or seconds - saved_at > _CHECKPOINT_SECONDS:
            state = {
                "weights": network.state_dict(),
                "optimizers": [optimizer.state_dict() for optimizer in optimizers],
                "size": asdict(size),
                "seconds": seconds,
                "n_words": n_words,
            }
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            export(network, folder)
            losses = " ".join(f"{name} {total / (n_words - words_before):.3f}" for name, total in totals.items())
            print(f"{seconds / 60:.1f} min, {n_words:,} words: {losses}", flush=True)
            totals, saved_at, words_before = Counter(), seconds, n_words
        if progress >= 1:
            return
        totals.update(_step(network, objective, optimizers, batch, min(progress / _WARM_UP, 1 - progress)))
        n_words += _count_words(batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("folder", type=Path, help="where the checkpoint and the exported model go")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--base", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--role-layers", type=int, default=1)
    parser.add_argument("--rate", type=float, default=3e-4, help="peak learning rate of the pretrained layers")
    parser.add_argument("--start-from", type=Path, help="a trained or shipped model to continue")
    parser.add_argument("--silver", type=Path, nargs="*", default=[], help="files from label_text")
    parser.add_argument("--sources", nargs="+", choices=_SAMPLING, help="train on these alone")
    parser.add_argument("--seed", type=int, default=0)
    train(parser.parse_args())


if __name__ == "__main__":
    main()
