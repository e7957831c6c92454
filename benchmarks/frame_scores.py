"""Scores the shipped frame parser and the trainable labeller."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.scoring import Scores, ours
from clinicas import Document
from clinicas.config.settings import Settings
from clinicas.document.annotations import Element, Frame
from clinicas.evaluation.counts import Counts
from clinicas.evaluation.frames import score_steps
from clinicas.learning.job import TrainingJob
from clinicas.learning.run import cross_validated
from clinicas.learning.tasks import TASKS
from clinicas.stages.frames.gold import UNFINISHED
from clinicas.stages.frames.shipped import shipped_inventory, shipped_parser
from training.corpora.framenet import framenet_documents, framenet_rows, huric_documents
from training.corpora.treebanks import read_propbank_ewt

_KERNELS = {"linear": ("linear",), "polynomial": ("polynomial",), "tree": ("tree",), "sum": ("polynomial", "tree")}
_N_SENTENCES, _N_PROPBANK_SENTENCES = 500, 3000


def _f1(counts: list[Counts]) -> float:
    return sum(counts, Counts()).f1


def frame_scores(settings: Settings, data: Path, split: str, _: object) -> Scores:
    documents = map(ours(settings, "lemmas").__call__, framenet_documents(framenet_rows(data, f"fulltext-{split}")))
    steps = score_steps(shipped_parser(settings), documents)
    yield from {
        "target_f1": _f1(steps["targets"]),
        "frame_accuracy": _f1(steps["frames"]),
        "element_f1": _f1(steps["elements"]),
    }.items()
    # HuRIC has no splits, so its English half stands for dev.
    language, name = ("it", "italian") if split == "test" else ("en", "english")
    steps = cross_validated(list(huric_documents(data, language)), TrainingJob(parser="tags", folds=5))
    yield from ((f"{name}_{step.removesuffix('s')}_f1", _f1(steps[step])) for step in ("targets", "frames", "elements"))


def _trial(name: str, job: TrainingJob, training: Sequence[Document], tests: Sequence[Document]) -> Scores:
    with TemporaryDirectory() as folder:
        started = time.process_time()
        TASKS[job.task].train(training, Path(folder), job)
        print(f"{name}: trained on {len(training):,} sentences in {time.process_time() - started:.0f} s", flush=True)
        yield f"{name}_element_f1", _f1(TASKS[job.task].score(tests, Path(folder))["elements"])


def _framenet_sentences(data: Path, part: str) -> list[Document]:
    documents = list(framenet_documents(framenet_rows(data, f"fulltext-{part}"), 1))
    for document in documents:
        document.frames = [f for n, f in enumerate(document.frames) if n not in document.extras.get(UNFINISHED, ())]
    return documents


def _propbank_sentences(data: Path, split: str) -> list[Document]:
    documents = []
    for example in read_propbank_ewt(data, split):
        documents.append(document := Document.of_words([example.words]))
        for p in example.propositions:
            spans = [
                (document.tokens.span(a, b), label)
                for a, b, label in [(p.predicate, p.predicate + 1, ""), *p.arguments]
            ]
            elements = [Element(span.begin, span.end, "", label) for span, label in spans]
            document.frames.append(Frame(elements[0].begin, elements[0].end, "", p.roleset, elements[1:]))
    return documents


def labeller_scores(settings: Settings, data: Path, split: str, _: object) -> Scores:
    """Compares the kernels and the pooling schemes on a few hundred of FrameNet's sentences, and then scales up."""
    job, prepare = TrainingJob(), TASKS["frames"].prepare
    everything, tests = (prepare(_framenet_sentences(data, part), job) for part in ("train", split))
    few = Random(0).sample(everything, _N_SENTENCES)
    for name, kernels in _KERNELS.items():
        yield from _trial(name, replace(job, kernels=kernels), few, tests)
    yield from _trial("vectors", replace(job, vectors=True), few, tests)
    yield from _trial("by_frame", replace(job, pooling="frame"), few, tests)
    with TemporaryDirectory() as name:
        inventory, groups = shipped_inventory(settings.frames), Path(name, "groups.txt")
        tops = (frame for frame in inventory.elements if not inventory.parents(frame))
        groups.write_text("\n".join(" ".join([top, *sorted(inventory.family(top))]) for top in tops))
        yield from _trial("by_family", replace(job, pooling="group", groups=groups), few, tests)
    yield from _trial("all_framenet", replace(job, kernels=("linear", "tree")), everything, tests)
    job = replace(job, task="roles", kernels=("linear", "tree"))
    training = Random(0).sample(_propbank_sentences(data, "train"), _N_PROPBANK_SENTENCES)
    yield from _trial("propbank", job, prepare(training, job), prepare(_propbank_sentences(data, split), job))
