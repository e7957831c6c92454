"""How a network is trained: a teacher learns from labels, and small students from the labels and the teacher."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.networks.loop import DEVICE, Batch, Training
from training.networks.student import Size, StudentBody
from training.networks.teacher import TeacherBody

# Stands for a label that is not given, and is the score of a choice that is ruled out.
UNKNOWN, IMPOSSIBLE = -100, -1e4
_TEMPERATURE = 2.0
_VECTOR_WEIGHT = 1.0
_PRETRAINED_RATE, _NEW_RATE, _STUDENT_RATE = 1e-4, 1.5e-3, 2.5e-3
Scores = dict[str, Tensor]


def divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    """Returns how far the student's scores of some choices are from the teacher's, summed over the rows."""
    ours, theirs = ((scores.float() / _TEMPERATURE).log_softmax(-1) for scores in (ours, theirs))
    return functional.kl_div(ours, theirs, reduction="sum", log_target=True) * _TEMPERATURE


def label_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """Returns the cross entropy, summed over the rows whose label is known."""
    return functional.cross_entropy(scores.float(), labels, ignore_index=UNKNOWN, reduction="sum")


def as_choices(log_odds: Tensor) -> Tensor:
    """Turns log odds into the scores of no and yes."""
    return functional.pad(log_odds[..., None], (1, 0))


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("folder", type=Path, help="for the prepared text, the checkpoints and the exported models")
    parser.add_argument("--teacher-steps", type=int, required=True)
    parser.add_argument("--student-steps", type=int, default=0)
    parser.add_argument("--students", type=Size.parse, nargs="+", default=[], help="layers by width, such as 4x256")
    parser.add_argument("--batch-words", type=int, help="words in every batch; fewer than usual suit a trial on a CPU")
    parser.add_argument("--workers", type=int, default=0, help="further processes that make batches")
    parser.add_argument("--seed", type=int, default=0)
    return parser


@dataclass(kw_only=True)
class Recipe:
    """What is particular to one network.

    Attributes:
        network: Puts the heads on a body. Its `encode` gives a batch's vectors, and its `scores` those of each head.
        pieces: The numbers of the pretrained word pieces that a student has.
        teacher_batches, student_batches: Take the number of words in a batch, and yield batches without end.
        teacher_words, student_words: The usual such numbers.
        prepare: Adds to a batch what to score. It is given the teacher and its vectors, unless that is being trained.
        losses: Takes the scores and the batch. It compares them with the labels, and with any `teacher_scores`.
        export: Writes a student into a folder.
    """

    network: Callable[[nn.Module], nn.Module]
    pieces: list[int]
    teacher_batches: Callable[[int, Random], Iterator[Batch]]
    student_batches: Callable[[int, Random], Iterator[Batch]]
    teacher_words: int
    student_words: int
    prepare: Callable[..., None] = lambda batch, *teacher: None
    losses: Callable[[Scores, Batch], Scores]
    export: Callable[[Any, Path], None]

    def run(self, options: argparse.Namespace) -> Any:
        """Trains the teacher and then the students, or goes on from their checkpoints. Returns the teacher."""
        torch.manual_seed(options.seed)
        teacher = self._train_teacher(options)
        if options.students:
            self._train_students(teacher.eval(), options)
        return teacher

    def _train_teacher(self, options: argparse.Namespace) -> Any:
        teacher: Any = self.network(TeacherBody()).to(DEVICE)
        layers = [teacher.body.norm, *teacher.body.layers]
        # The lower a pretrained layer, the less it needs to change.
        groups = [
            {"params": list(layer.parameters()), "lr": _PRETRAINED_RATE * 0.9**depth}
            for depth, layer in enumerate(reversed(layers))
        ]
        new = _other_parameters(teacher, [parameter for layer in layers for parameter in layer.parameters()])
        (folder := options.folder / "teacher").mkdir(exist_ok=True)
        Training(
            network=teacher,
            optimizers=[adam([*groups, {"params": new, "lr": _NEW_RATE}])],
            batches=partial(self.teacher_batches, options.batch_words or self.teacher_words),
            prepare=self.prepare,
            losses=lambda batch: self.losses(teacher.scores(teacher.encode(batch), batch), batch),
            n_workers=options.workers,
        ).run(folder, options.teacher_steps, options.seed)
        return teacher

    def _train_students(self, teacher: Any, options: argparse.Namespace) -> None:
        """Students of several sizes learn side by side, so that the teacher reads each batch once."""
        students: Any = nn.ModuleDict()
        for size in options.students:
            body = StudentBody(size, len(self.pieces))
            body.embedding.start_from_pretrained(self.pieces)
            to_teacher = nn.Linear(size.width, teacher.body.width)
            students[str(size)] = nn.ModuleList([self.network(body), to_teacher]).to(DEVICE)
        matrices = [p for student, _ in students.values() for p in student.body.layers.parameters() if p.ndim == 2]

        def prepare(batch: Batch) -> None:
            vectors = teacher.encode(batch)
            self.prepare(batch, teacher, vectors)
            batch["teacher_scores"], batch["teacher_vectors"] = teacher.scores(vectors, batch), vectors.bfloat16()

        def losses(batch: Batch) -> Scores:
            found: Scores = {}
            for name, (student, to_teacher) in students.items():
                vectors = student.encode(batch)
                own = self.losses(student.scores(vectors, batch), batch)
                distance = functional.mse_loss(to_teacher(vectors).float(), batch["teacher_vectors"].float())
                found |= {
                    f"{name} {part}": loss for part, loss in (own | {"vectors": _VECTOR_WEIGHT * distance}).items()
                }
            return found

        def export(folder: Path) -> None:
            for name, (student, _) in students.items():
                (folder / name).mkdir(exist_ok=True)
                self.export(student, folder / name)

        (folder := options.folder / "students").mkdir(exist_ok=True)
        Training(
            network=students,
            optimizers=[
                adam([{"params": _other_parameters(students, matrices), "lr": _STUDENT_RATE}]),
                torch.optim.Muon(matrices, _STUDENT_RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            ],
            batches=partial(self.student_batches, options.batch_words or self.student_words),
            prepare=prepare,
            losses=losses,
            export=partial(export, folder),
            n_workers=options.workers,
            n_uses=3,
        ).run(folder, options.student_steps, options.seed)


def _other_parameters(network: nn.Module, taken: list[nn.Parameter]) -> list[nn.Parameter]:
    ids = set(map(id, taken))
    return [parameter for parameter in network.parameters() if id(parameter) not in ids]


def adam(groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
