"""Makes a student of a trained teacher, and has it copy the teacher on labelled and unlabelled notes alike."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from clinicas.stages.clinical.inputs import N_RULE_FEATURES
from clinicas.stages.clinical.labels import MENTION_LABELS, SPAN_LABELS
from clinicas.stages.clinical.model import decode_spans
from training.clinical.examples import Example
from training.clinical.network import DECISIONS_IN_BATCH, ClinicalNetwork
from training.encoder.network import Size
from training.loop import CHECKPOINT

_TEMPERATURE = 2.0
_VECTOR_WEIGHT = 1.5


def load_network(folder: Path) -> ClinicalNetwork:
    weights = torch.load(folder / CHECKPOINT)["weights"]
    n_layers = sum(name.endswith("qkv.bias") for name in weights)
    size = Size(n_layers=n_layers, hidden_width=len(weights["layers.0.expand.bias"]))
    network = ClinicalNetwork(size, len(weights["embedding.pieces.weight"]), len(weights["senses.bias"]))
    network.load_state_dict(weights)
    return network


def student_losses(
    student: ClinicalNetwork, teacher: ClinicalNetwork, batch: Example, window: int, n_rows: int
) -> dict[str, Tensor]:
    """Returns the losses on the batch's labels, and on how far the student is from the teacher."""
    ours = student.encode(batch, window, n_rows)
    with torch.no_grad():
        theirs = teacher.eval().encode(batch, window, n_rows)
        tags = teacher.tags(theirs).float()
        mentions = _as_mentions(batch, tags)
        statuses = teacher.mention_scores(theirs, mentions)["statuses"]
    copying = {
        "vectors": _VECTOR_WEIGHT * functional.mse_loss(ours.float(), theirs.float()),
        "teacher's tags": _divergence(student.tags(student.drop(ours)), tags),
        "teacher's statuses": 2
        * _divergence(student.mention_scores(student.drop(ours), mentions)["statuses"], statuses),
    }
    return student.losses(ours, batch) | copying


def _as_mentions(batch: Example, tags: Tensor) -> Example:
    """Returns the batch with the mentions that the teacher finds, and nothing from the rules."""
    spans = [span for span in decode_spans(tags.softmax(1).numpy()) if span[2] in MENTION_LABELS]
    return replace(
        batch,
        firsts=np.array([span[0] for span in spans], np.int64),
        lasts=np.array([span[1] - 1 for span in spans], np.int64),
        labels=np.array([SPAN_LABELS.index(span[2]) for span in spans], np.int64),
        rules=np.zeros((len(spans), N_RULE_FEATURES), np.float32),
    )


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    ours, theirs = ((scores.float() / _TEMPERATURE).log_softmax(1) for scores in (ours, theirs))
    return functional.kl_div(ours, theirs, reduction="sum", log_target=True) * _TEMPERATURE**2 / DECISIONS_IN_BATCH
