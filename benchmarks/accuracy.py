"""Measures accuracy. The last line printed is one JSON object of scores between 0 and 1."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.assertion_scores import assertion_scores
from benchmarks.mention_scores import maccrobat_scores
from benchmarks.note_scores import note_scores
from benchmarks.treebank_scores import treebank_scores
from clinicas import load
from clinicas.stage import Settings


def _syntax(settings: Settings, data: Path, split: str) -> Iterator[tuple[str, float]]:
    yield from treebank_scores(replace(load(stages=["chunks", "roles"]), settings=settings), data, split)
    yield from note_scores(replace(load(stages=["pos"]), settings=settings), data, split)


_TASKS = {"syntax": _syntax, "mentions": maccrobat_scores, "assertion": assertion_scores}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=_TASKS)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="tune on dev only")
    parser.add_argument("--encoder", type=Path, default=Settings().encoder, help="an exported model to score")
    options = parser.parse_args()
    if not (options.data / "corpora").is_dir():
        parser.error(f"{options.data} has no corpora/ folder")
    scores = {}
    for name, score in _TASKS[options.task](Settings(encoder=options.encoder), options.data, options.split):
        print(f"{name:36}{score:.4f}", flush=True)
        scores[name] = round(score, 4)
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
