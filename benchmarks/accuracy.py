"""Measures accuracy. The last line printed is one JSON object of scores between 0 and 1."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks.assertion_scores import assertion_scores
from benchmarks.cohort_scores import cohort_scores
from benchmarks.concept_scores import concept_scores
from benchmarks.corpora import GUIDE, missing_corpora
from benchmarks.ctakes.peer import Peer, start_peer
from benchmarks.date_scores import date_scores
from benchmarks.fact_scores import fact_scores
from benchmarks.frame_scores import frame_scores, labeller_scores
from benchmarks.note_relation_scores import note_relation_scores
from benchmarks.note_scores import note_scores
from benchmarks.scoring import system_of
from benchmarks.semantic_scores import relation_scores, semantic_scores
from benchmarks.template_scores import template_scores
from benchmarks.time_scores import coreference_scores, time_scores
from benchmarks.treebank_scores import syntax_scores, treebank_scores
from clinicas import load
from clinicas.config.settings import Settings


def _syntax(settings: Settings, data: Path, split: str, peer: Peer | None) -> Iterator[tuple[str, float]]:
    yield from treebank_scores(replace(load(stages=["chunks", "roles"]), settings=settings), data, split)
    yield from note_scores(system_of(replace(load(stages=["pos"]), settings=settings)), data, split)
    if peer:
        # It cannot be given predicates, so its roles are not scored. Its adjusters would cost it chunks.
        parser = partial(peer.annotate, ["addDescription POSTagger", "add Chunker", "dependencies"])
        tagger = partial(peer.annotate, ["sections", "sentences", "tokens", "pos"])
        scores = chain(syntax_scores(parser, data, split), note_scores(tagger, data, split))
        yield from ((f"ctakes_{name}", score) for name, score in scores)


TASKS = {
    "syntax": _syntax,
    "facts": fact_scores,
    "concepts": concept_scores,
    "cohorts": cohort_scores,
    "assertion": assertion_scores,
    "semantics": semantic_scores,
    "relations": relation_scores,
    "note-relations": note_relation_scores,
    "dates": date_scores,
    "time": time_scores,
    "coreference": coreference_scores,
    "templates": template_scores,
    "frames": frame_scores,
    "labeller": labeller_scores,
}
_WITH_PEER = ("syntax", "concepts", "assertion", "semantics", "time")
# The corpus of marked notes has two more splits than the public sets.
_ON_MARKED_NOTES = ("facts", "note-relations", "dates")
# The splits that only some tasks have, with those tasks.
_FURTHER_SPLITS = {"train": ("cohorts",), "calibration": (*_ON_MARKED_NOTES, "cohorts"), "holdout": _ON_MARKED_NOTES}
_SPLITS = ("dev", "test", *_FURTHER_SPLITS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("data", type=Path, help="the folder of the corpora, laid out as in docs/corpora.md")
    parser.add_argument("--split", choices=_SPLITS, default="test", help="never tune on test or holdout")
    parser.add_argument("--encoder", type=Path, default=Settings().encoder, help="an exported model to score")
    parser.add_argument("--no-ctakes", action="store_true", help="leave out that peer, which takes some minutes")
    options = parser.parse_args()
    if options.task not in (tasks := _FURTHER_SPLITS.get(options.split, tuple(TASKS))):
        parser.error(f"only these tasks have a {options.split} split: {', '.join(tasks)}")
    if missing := missing_corpora(options.task, options.data):
        parser.exit(2, "".join(f"The corpus {folder} is missing.\n" for folder in missing) + f"{GUIDE}.\n")
    try:
        print(json.dumps(_scores(options)))
    except FileNotFoundError as error:
        if not Path(error.filename or "").is_relative_to(options.data):
            raise
        parser.exit(2, f"{error.filename} is missing.\n{GUIDE}.\n")


def _scores(options: argparse.Namespace) -> dict[str, float]:
    """Runs the task, and prints each score as it comes."""
    scores = {}
    with start_peer(is_wanted=not options.no_ctakes and options.task in _WITH_PEER) as peer:
        for name, score in TASKS[options.task](Settings(encoder=options.encoder), options.data, options.split, peer):
            print(f"{name:40}{score:.4f}", flush=True)
            scores[name] = round(score, 4)
    return scores


if __name__ == "__main__":
    main()
