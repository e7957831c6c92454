"""Times XMI against dkpro-cassis, and adding one stage to XMI against annotating the text with all of them."""

import argparse
import gc
import json
import lzma
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cassis

import clinicas
from clinicas.xmi.cassis_merge import cassis_types
from clinicas.xmi.reading import read_xmi
from clinicas.xmi.removal import without_layers
from clinicas.xmi.xmi_file import XmiFile

# Those of `default` that no other stage of it reads.
_LAST_STAGES = ("norms", "chunks", "attributes", "relations")
_FROM_TEXT, _CASSIS = "text to all layers", "load and save, cassis"


def _seconds(work: Callable[[Sequence[Any]], Iterable[object]], items: Sequence[Any]) -> float:
    # Otherwise one task would pay for the garbage of the one before.
    gc.collect()
    started = time.process_time()
    for _ in work(items):
        pass
    return time.process_time() - started


def _annotate(pipeline: clinicas.Pipeline, notes: Iterable[str | clinicas.Document]) -> Iterable[bytes]:
    """Takes the notes in batches, as the command's workers do."""
    return (document.to_xmi() for document in pipeline.pipe(notes, batch_size=32))


def _add(pipeline: clinicas.Pipeline, files: Iterable[bytes]) -> Iterable[bytes]:
    return _annotate(pipeline, map(read_xmi, files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinical/")
    parser.add_argument("--notes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with lzma.open(options.data / "clinical/mtsamples/notes.jsonl.xz") as lines:
        texts = [json.loads(line)["text"] for line in random.Random(options.seed).sample(list(lines), options.notes)]
    nlp, types = clinicas.load(), cassis_types()
    documents = list(nlp.pipe(texts))
    files = [document.to_xmi() for document in documents]
    tasks: dict[str, tuple[Callable[[Sequence[Any]], Iterable[object]], Sequence[Any]]] = {
        _CASSIS: (partial(map, lambda xmi: cassis.load_cas_from_xmi(xmi.decode(), types).to_xmi().encode()), files),
        "load and save": (partial(map, lambda xmi: read_xmi(xmi).to_xmi()), files),
        # Copying a document uses each of its fields.
        "load, use every layer and save": (partial(map, lambda xmi: replace(read_xmi(xmi)).to_xmi()), files),
        _FROM_TEXT: (partial(_annotate, nlp), texts),
        "write a new file": (partial(map, clinicas.Document.to_xmi), documents),
    }
    for stage in _LAST_STAGES:
        lacking = [without_layers(XmiFile(xmi), [stage]) for xmi in files]
        tasks[f"add {stage}"] = (partial(_add, clinicas.load(stages=[stage])), lacking)
    rules = clinicas.load("fast", stages=["attributes"])
    tasks["add attributes by rules"] = (partial(_add, rules), tasks["add attributes"][1])
    tasks["replace relations"] = (partial(_add, clinicas.load(replace=["relations"])), files)
    rounds = [{name: _seconds(*task) for name, task in tasks.items()} for _ in range(options.rounds)]
    best = {name: min(times[name] for times in rounds) for name in tasks}
    print(f"{len(texts)} notes, {sum(len(text.split()) for text in texts):,} words; best of {options.rounds} rounds")
    print(f"| | CPU ms | Times as fast as cassis | Share of {_FROM_TEXT} |\n|---|---|---|---|")
    for name, seconds in best.items():
        speed = f"{best[_CASSIS] / seconds:.1f}" if name.startswith("load") else ""
        print(f"| {name} | {1000 * seconds:,.0f} | {speed} | {seconds / best[_FROM_TEXT]:.2f} |")


if __name__ == "__main__":
    main()
