"""The frame parser's networks in PyTorch, and the same computation as ONNX graphs."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from clinicas.models import word_features as columns
from clinicas.models.labels import MAX_DISTANCE
from clinicas.stages.frames.inventory import Inventory
from clinicas.stages.frames.shipped import Numbering
from training.encoder.export import pair
from training.encoder.graph import FLOAT, INT32, Graph
from training.encoder.network import WIDTH, Pair, Shapes, dropout, run_lstm, sentence_rows

_WORD, _STATE, _TABLE = 256, 96, 64
_SPAN = 4 * _STATE + 2 * _WORD


class FrameNetwork(nn.Module):
    def __init__(self, inventory: Inventory) -> None:
        super().__init__()
        numbering = Numbering(inventory)
        names = [name for own in numbering.names for name in own]
        numbers = {name: number for number, name in enumerate(sorted(set(names)))}
        self.name_of = torch.tensor([numbers[name] for name in names])
        # The encoder's top layer was never asked what words mean, so they are embedded again.
        self.pieces = nn.Embedding(30522, _TABLE)
        self.piece_input = nn.Linear(_TABLE, 2 * _WORD)
        self.word_hidden = nn.Linear(WIDTH, 2 * _WORD)
        self.word_output = nn.Linear(2 * _WORD, _WORD)
        self.units = nn.Embedding(len(numbering.unit) + 1, _TABLE)
        self.unit_input = nn.Linear(_TABLE, _WORD)
        self.choice_hidden = nn.Linear(_WORD, _WORD)
        self.is_target = nn.Linear(_WORD, 1)
        self.frame_query = nn.Linear(_WORD, _TABLE)
        self.frame_keys = nn.Embedding(len(numbering.frames), _TABLE)
        self.frames = nn.Embedding(len(numbering.frames), _TABLE)
        self.frame_input = nn.Linear(_TABLE, _STATE)
        self.pair = Pair(_STATE, _WORD)
        self.distances = nn.Embedding(2 * MAX_DISTANCE + 1, _STATE)
        self.context = nn.LSTM(_STATE, _STATE, bidirectional=True, batch_first=True)
        self.tags = nn.Linear(2 * _STATE, 3)
        self.span_hidden = nn.Linear(_SPAN, _WORD)
        self.span_frame = nn.Linear(_TABLE, _WORD)
        self.span_query = nn.Linear(_WORD, _TABLE)
        self.elements = nn.Embedding(len(names), _TABLE)
        # An element shares a part of its vector with those of the same name in other frames.
        self.names = nn.Embedding(len(numbers), _TABLE)
        # Exemplars mark elements a little differently from running text.
        self.exemplar = nn.Parameter(torch.zeros(_TABLE))
        for table in (self.pieces, self.units, self.frame_keys, self.frames, self.elements, self.names, self.distances):
            nn.init.normal_(table.weight, std=0.02)

    def _drop(self, values: Tensor, rate: float = 0.2) -> Tensor:
        return dropout(values, rate, self.training)

    def words(self, vectors: Tensor, pieces: Tensor) -> Tensor:
        hidden = self.word_hidden(self._drop(vectors, 0.1)) + self.piece_input(self._drop(self.pieces(pieces), 0.3))
        return self._drop(self.word_output(hidden.relu()), 0.1)

    def choose(self, words: Tensor, units: Tensor, is_exemplar: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the log odds of being a target, and a score for every frame."""
        known = self._drop(self.units(units), 0.3) + is_exemplar[:, None] * self.exemplar
        hidden = self._drop((self.choice_hidden(words) + self.unit_input(known)).relu(), 0.3)
        return self.is_target(hidden)[:, 0], self.frame_query(hidden) @ self.frame_keys.weight.T

    def read(self, words: Tensor, targets: Tensor, firsts: Tensor, frames: Tensor, shapes: Shapes) -> Tensor:
        """Returns a state for each word of each target's sentence. `frames` are vectors."""
        owners, rows = sentence_rows(firsts, shapes)
        distances = (rows - targets[owners]).clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        told = self.distances(distances) + self.frame_input(frames).index_select(0, owners)
        return self._drop(run_lstm(self.context, (self.pair(words, rows, targets[owners]) + told).relu(), shapes), 0.1)

    def label(self, spans: Tensor, frames: Tensor, candidates: Tensor) -> Tensor:
        queries = self.span_query(self._drop((self.span_hidden(spans) + self.span_frame(frames)).relu()))
        keys = self.elements(candidates) + self.names(self.name_of[candidates])
        scores: Tensor = (keys * queries[:, None]).sum(-1)
        return scores


def export(network: FrameNetwork, folder: Path) -> None:
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    weights["elements.weight"] = weights["elements.weight"] + weights["names.weight"][network.name_of]
    for name, build in {"words": _words, "choice": _choice, "boundaries": _boundaries, "labels": _labels}.items():
        build(graph := Graph(weights))
        graph.save(folder / f"{name}.onnx")


def _hidden(graph: Graph, layer: str, value: str, table_layer: str, table: str, rows: str) -> str:
    added = graph.apply("Add", graph.linear(layer, value), graph.linear(table_layer, graph.lookup(table, rows)))
    return graph.apply("Relu", added)


def _scores(graph: Graph, table: str, queries: str) -> tuple[str, str]:
    candidates = graph.input("candidates", INT32, "rows", "choices")
    scores = graph.apply("MatMul", graph.lookup(table, candidates), graph.reshape(queries, 0, -1, 1))
    return candidates, graph.reshape(scores, 0, 0)


def _words(graph: Graph) -> None:
    pieces = graph.apply(
        "Gather", graph.input("features", INT32, "tokens", columns.N_COLUMNS), graph.constant(np.int64(0)), axis=1
    )
    hidden = _hidden(
        graph, "word_hidden", graph.input("vectors", FLOAT, "tokens", WIDTH), "piece_input", "pieces", pieces
    )
    graph.output("words", graph.linear("word_output", hidden))


def _choice(graph: Graph) -> None:
    words, units = graph.input("words", FLOAT, "rows", _WORD), graph.input("units", INT32, "rows")
    hidden = _hidden(graph, "choice_hidden", words, "unit_input", "units", units)
    graph.output("odds", graph.reshape(graph.linear("is_target", hidden), -1))
    candidates, scores = _scores(graph, "frame_keys", graph.linear("frame_query", hidden))
    graph.output("frames", graph.best_of(candidates, scores), INT32)


def _boundaries(graph: Graph) -> None:
    vectors, targets = graph.input("vectors", FLOAT, "tokens", _WORD), graph.input("predicates", INT32, "targets")
    pairs = pair(graph, "pair", vectors, graph.input("words", INT32, "longest", "targets"), targets)
    distances = graph.apply(
        "Gather", graph.parameter("distances.weight"), graph.input("distances", INT32, "longest", "targets")
    )
    frames = graph.linear("frame_input", graph.lookup("frames", graph.input("frames", INT32, "targets")))
    steps = graph.apply("Relu", graph.apply("Add", graph.apply("Add", pairs, distances), frames))
    states = graph.lstm("context", 0, steps, graph.input("lengths", INT32, "targets"))
    graph.output("tags", graph.linear("tags", states))
    graph.output("states", states)


def _labels(graph: Graph) -> None:
    spans, frames = graph.input("spans", FLOAT, "rows", _SPAN), graph.input("frames", INT32, "rows")
    hidden = _hidden(graph, "span_hidden", spans, "span_frame", "frames", frames)
    graph.output("scores", _scores(graph, "elements", graph.linear("span_query", hidden))[1])
