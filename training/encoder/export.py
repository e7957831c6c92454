"""Writes the network as int8 ONNX graphs: the encoder, and the three heads that take a further input."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from clinicas.models import word_features as columns
from clinicas.models.labels import Labels
from training.encoder.graph import FLOAT, INT32, Graph, Weights, read_weights
from training.encoder.network import N_ATTENTION_HEADS, WIDTH, Network, WordEmbedding

CHECKPOINT = "checkpoint.pt"
_MASKED = 10_000


def export(network: Network, folder: Path) -> None:
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    _encoder(weights, len(network.layers)).save(folder / "encoder.onnx")
    _deprels(weights).save(folder / "deprels.onnx")
    _entities(weights).save(folder / "entities.onnx")
    _roles(weights, network.role_context.num_layers).save(folder / "roles.onnx")


def import_weights(network: Network, labels: Labels, folder: Path) -> None:
    """Loads a trained or shipped model. Labels that it lacks, and role styles, keep their initial weights."""
    if (folder / CHECKPOINT).exists():
        weights = torch.load(folder / CHECKPOINT)["weights"]
    else:
        weights = {n: torch.tensor(v) for path in folder.glob("*.onnx") for n, v in read_weights(path).items()}
    old_labels, state = Labels.load(folder), network.state_dict()
    for name, tensor in weights.items():
        # A head that scores labels is named after their inventory, and has a row for each.
        if old := getattr(old_labels, inventory := name.partition(".")[0], None):
            rows = {label: row for row, label in enumerate(old)}
            for row, label in enumerate(getattr(labels, inventory)):
                if label in rows:
                    state[name][row] = tensor[rows[label]]
        else:
            state[name] = tensor
    network.load_state_dict(state)


def _embed(graph: Graph, positions: str) -> str:
    features = graph.input("features", INT32, "distinct words", columns.N_COLUMNS)

    def column(index: int | list[int]) -> str:
        return graph.apply("Gather", features, graph.constant(index), axis=1)

    slots = graph.constant(WordEmbedding.slot_weights().numpy())
    gates = graph.apply("Mul", graph.parameter("embedding.gates"), slots)
    pieces = graph.lookup("embedding.pieces", column(list(range(columns.N_PIECES))))
    pieces = graph.apply("Mul", pieces, graph.apply("Gather", gates, column(columns.COUNT_COLUMN)))
    words = graph.apply(
        "Sum",
        graph.apply("ReduceSum", pieces, graph.constant([1]), keepdims=0),
        graph.lookup("embedding.suffixes", column(columns.SUFFIX_COLUMN)),
        graph.apply("Gather", graph.parameter("embedding.shapes"), column(columns.SHAPE_COLUMN)),
    )
    tokens = graph.apply("Gather", words, graph.input("word_numbers", INT32, "tokens"))
    places = graph.apply("Gather", graph.parameter("embedding.positions"), positions)
    return graph.add_and_norm("embedding.norm", tokens, places)


def _attention(graph: Graph, grid: str, cells: str, positions: str) -> Callable[[str], str]:
    """Gathers pad and transpose in one copy, which makes this a third faster than the fused operator."""
    head_width, heads = WIDTH // N_ATTENTION_HEADS, np.arange(N_ATTENTION_HEADS, dtype=np.int32)

    def times(value: str, factor: object) -> str:
        return graph.apply("Mul", value, graph.constant(np.asarray(factor, np.int32)))

    # A token's projections are one row for each head of the query, the key and the value.
    first_rows = times(graph.reshape(grid, 0, 1, -1), 3 * len(heads))
    rows = [graph.apply("Add", first_rows, graph.constant(heads[:, None] + part * len(heads))) for part in range(3)]
    # Padding repeats a sentence's last token, so its position falls behind that of the longest sentence.
    places = graph.apply("Gather", positions, grid)
    lag = graph.apply("Sub", places, graph.apply("ReduceMax", places, graph.constant([0])))
    mask = graph.apply(
        "Add", graph.reshape(times(lag, _MASKED), 0, 1, 1, -1), graph.reshape(times(lag, 0), 0, 1, -1, 1)
    )
    mask = graph.apply("Cast", mask, to=FLOAT)
    longest = graph.apply("Cast", graph.apply("Shape", grid, start=1), to=INT32)
    own_rows = graph.apply("Add", times(graph.apply("Sub", cells, positions), len(heads)), positions)
    back = graph.apply("Add", graph.reshape(own_rows, -1, 1), times(longest, heads))

    def attend(projections: str) -> str:
        flat = graph.reshape(projections, -1, head_width)
        query, key, value = (graph.apply("Gather", flat, part) for part in rows)
        scores = graph.apply("FusedMatMul", query, key, transB=1, alpha=head_width**-0.5)
        context = graph.apply("MatMul", graph.apply("Softmax", graph.apply("Add", scores, mask)), value)
        return graph.reshape(graph.apply("Gather", graph.reshape(context, -1, head_width), back), -1, WIDTH)

    return attend


def _encoder(weights: Weights, n_layers: int) -> Graph:
    """Tokens lie flat, without padding. Only attention, the LSTM and the arcs see a padded grid."""
    graph = Graph(weights)
    positions = graph.input("positions", INT32, "tokens")
    tokens = _embed(graph, positions)
    grid = graph.input("grid", INT32, "sentences", "longest")
    cells = graph.input("cells", INT32, "tokens")
    lengths = graph.input("lengths", INT32, "sentences")

    def pad(flat: str) -> str:
        return graph.apply("Gather", flat, grid)

    attend = _attention(graph, grid, cells, positions)
    for layer in (f"layers.{number}" for number in range(n_layers)):
        attended = attend(graph.linear(f"{layer}.qkv", tokens))
        tokens = graph.add_and_norm(f"{layer}.attention_norm", tokens, graph.linear(f"{layer}.merge", attended))
        hidden = graph.apply("Gelu", graph.linear(f"{layer}.expand", tokens))
        tokens = graph.add_and_norm(f"{layer}.output_norm", tokens, graph.linear(f"{layer}.contract", hidden))
    context = graph.lstm("context", 0, graph.apply("Gather", tokens, graph.apply("Transpose", grid)), lengths)
    context = graph.reshape(graph.apply("Transpose", context, perm=[1, 0, 2]), -1, WIDTH)
    vectors = graph.add_and_norm("context_norm", tokens, graph.apply("Gather", context, cells))

    graph.output("vectors", vectors)
    for head in ("pos", "lemma_rules", "predicates"):
        graph.output(head, graph.argmax(graph.linear(head, vectors)), INT32)
    graph.output("chunks", graph.linear("chunks", vectors))
    dependents = graph.linear("arc_bilinear", graph.apply("Relu", graph.linear("arc_dependent", vectors)))
    heads = graph.apply("Transpose", pad(graph.apply("Relu", graph.linear("arc_head", vectors))), perm=[0, 2, 1])
    graph.output("arcs", graph.apply("MatMul", pad(dependents), heads))
    return graph


def _entities(weights: Weights) -> Graph:
    graph = Graph(weights)
    hidden = graph.linear("entity_hidden", graph.input("vectors", FLOAT, "tokens", WIDTH))
    style = graph.apply("Gather", graph.parameter("entity_styles.weight"), graph.input("style", INT32, 1))
    scores = graph.linear("entities", graph.apply("Relu", graph.apply("Add", hidden, style)))
    graph.output("entities", graph.apply("LogSoftmax", scores))
    return graph


def _pair(graph: Graph, layer: str, vectors: str, words: str, others: str) -> str:
    word_sum, word_product = (
        graph.apply("Gather", half, words) if words else half
        for half in graph.split(graph.linear(f"{layer}.word", vectors), 2)
    )
    other_sum, other_product = graph.split(graph.linear(f"{layer}.other", graph.apply("Gather", vectors, others)), 2)
    product = graph.apply("Mul", word_product, other_product)
    return graph.apply("Add", graph.apply("Add", word_sum, other_sum), product)


def _deprels(weights: Weights) -> Graph:
    graph = Graph(weights)
    vectors = graph.input("vectors", FLOAT, "tokens", WIDTH)
    pairs = _pair(graph, "deprel_pair", vectors, "", graph.input("heads", INT32, "tokens"))
    graph.output("deprels", graph.linear("deprels", graph.apply("Relu", pairs)))
    return graph


def _roles(weights: Weights, n_layers: int) -> Graph:
    graph = Graph(weights)
    vectors = graph.input("vectors", FLOAT, "tokens", WIDTH)
    predicates = graph.input("predicates", INT32, "predicates")
    lengths = graph.input("lengths", INT32, "predicates")
    pairs = _pair(graph, "role_pair", vectors, graph.input("words", INT32, "longest", "predicates"), predicates)
    distances = graph.input("distances", INT32, "longest", "predicates")
    pairs = graph.apply("Add", pairs, graph.apply("Gather", graph.parameter("role_distances.weight"), distances))
    states = graph.apply("Relu", pairs)
    for depth in range(n_layers):
        states = graph.lstm("role_context", depth, states, lengths)
    graph.output("roles", graph.linear("roles", states))

    queries = graph.linear("sense_query", graph.apply("Gather", vectors, predicates))
    rolesets = graph.lookup("rolesets", graph.input("candidates", INT32, "predicates", "choices"))
    scores = graph.apply("MatMul", rolesets, graph.reshape(queries, 0, -1, 1))
    graph.output("senses", graph.argmax(graph.reshape(scores, 0, 0)), INT32)
    return graph
