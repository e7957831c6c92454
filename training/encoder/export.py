"""Writes the network as int8 ONNX graphs: the encoder, and the heads that take a further input."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from clinicas.models import word_features as columns
from clinicas.models.labels import MAX_PHRASE_LENGTH, Labels
from training.encoder.graph import FLOAT, INT32, Graph, Weights, read_weights
from training.encoder.network import N_ATTENTION_HEADS, WIDTH, Network, Size, WordEmbedding
from training.loop import CHECKPOINT

_MASKED = 10_000
# A span with lower log odds of being a phrase is not labelled.
_LEAST_PHRASE_SCORE = -3.0


def export(network: Network, folder: Path) -> None:
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    _encoder(weights, len(network.layers)).save(folder / "encoder.onnx")
    _deprels(weights).save(folder / "deprels.onnx")
    _entities(weights).save(folder / "entities.onnx")
    _constituents(weights).save(folder / "constituents.onnx")
    _roles(weights, network).save(folder / "roles.onnx")


def load_network(labels: Labels, folder: Path) -> Network:
    """Loads a trained or shipped model. Labels that it lacks, and role styles, keep their initial weights."""
    if (folder / CHECKPOINT).exists():
        weights = torch.load(folder / CHECKPOINT)["weights"]
    else:
        weights = {n: torch.tensor(v) for path in folder.glob("*.onnx") for n, v in read_weights(path).items()}
    size = Size(
        n_layers=sum(name.endswith("qkv.bias") for name in weights),
        n_role_layers=sum(name.startswith("role_context.bias_ih") for name in weights) // 2,
        hidden_width=len(weights["layers.0.expand.bias"]),
    )
    network = Network(size, labels)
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
    return network


def embed_words(graph: Graph, positions: str) -> str:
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


def transformer_layer(graph: Graph, layer: str, tokens: str, attend: Callable[[str], str]) -> str:
    attended = attend(graph.linear(f"{layer}.qkv", tokens))
    tokens = graph.add_and_norm(f"{layer}.attention_norm", tokens, graph.linear(f"{layer}.merge", attended))
    hidden = graph.apply("Gelu", graph.linear(f"{layer}.expand", tokens))
    return graph.add_and_norm(f"{layer}.output_norm", tokens, graph.linear(f"{layer}.contract", hidden))


def _encoder(weights: Weights, n_layers: int) -> Graph:
    """Tokens lie flat, without padding. Only attention, the LSTM and the arcs see a padded grid."""
    graph = Graph(weights)
    positions = graph.input("positions", INT32, "tokens")
    tokens = embed_words(graph, positions)
    grid, cells, lengths = graph.layout()

    def pad(flat: str) -> str:
        return graph.apply("Gather", flat, grid)

    attend = _attention(graph, grid, cells, positions)
    for layer in (f"layers.{number}" for number in range(n_layers)):
        tokens = transformer_layer(graph, layer, tokens, attend)
    vectors = graph.add_and_norm("context_norm", tokens, graph.context("context", tokens, grid, cells, lengths))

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


def pair(graph: Graph, layer: str, vectors: str, words: str, others: str, others_repeat: bool = False) -> str:
    """Rows that repeat are projected before they are gathered, and others after."""

    def halves(part: str, inputs: str, rows: str) -> list[str]:
        projected = graph.split(graph.linear(f"{layer}.{part}", inputs), 2)
        return [graph.apply("Gather", half, rows) if rows else half for half in projected]

    word_sum, word_product = halves("word", vectors, words)
    other_sum, other_product = (
        halves("other", vectors, others)
        if others_repeat
        else halves("other", graph.apply("Gather", vectors, others), "")
    )
    product = graph.apply("Mul", word_product, other_product)
    return graph.apply("Add", graph.apply("Add", word_sum, other_sum), product)


def _deprels(weights: Weights) -> Graph:
    graph = Graph(weights)
    vectors = graph.input("vectors", FLOAT, "tokens", WIDTH)
    pairs = pair(graph, "deprel_pair", vectors, "", graph.input("heads", INT32, "tokens"))
    graph.output("deprels", graph.linear("deprels", graph.apply("Relu", pairs)))
    return graph


def _constituents(weights: Weights) -> Graph:
    graph = Graph(weights)
    vectors = graph.input("vectors", FLOAT, "tokens", WIDTH)
    context = graph.context("tree_context", vectors, *graph.layout())
    posts = graph.add_and_norm("tree_norm", vectors, context)
    starts, stops = graph.input("starts", INT32, "spans"), graph.input("stops", INT32, "spans")
    lengths = graph.apply("Min", graph.apply("Sub", stops, starts), graph.constant(np.int32(MAX_PHRASE_LENGTH)))
    lengths = graph.apply("Gather", graph.parameter("span_lengths.weight"), lengths)
    spans = graph.apply("Relu", graph.apply("Add", pair(graph, "span_pair", posts, starts, stops, True), lengths))
    scores = graph.reshape(graph.linear("is_phrase", spans), -1)
    # The best span is always among them, so that there is something to label.
    least = graph.apply(
        "Min", graph.constant(np.array([_LEAST_PHRASE_SCORE], np.float32)), graph.apply("ReduceMax", scores)
    )
    likely = graph.reshape(graph.apply("NonZero", graph.apply("GreaterOrEqual", scores, least)), -1)
    starts, stops, scores = (graph.apply("Gather", column, likely) for column in (starts, stops, scores))
    graph.output("phrase_starts", starts, INT32)
    graph.output("phrase_stops", stops, INT32)
    graph.output("scores", scores)
    phrases = graph.apply("Relu", pair(graph, "phrase_pair", posts, starts, stops, True))
    for head in ("phrases", "functions"):
        graph.output(head, graph.argmax(graph.linear(head, phrases)), INT32)
    return graph


def _roles(weights: Weights, network: Network) -> Graph:
    graph = Graph(weights)
    vectors = graph.input("vectors", FLOAT, "tokens", WIDTH)
    predicates = graph.input("predicates", INT32, "predicates")
    lengths = graph.input("lengths", INT32, "predicates")
    queries = graph.linear("sense_query", graph.apply("Gather", vectors, predicates))
    candidates = graph.input("candidates", INT32, "predicates", "choices")
    scores = graph.apply("MatMul", graph.lookup("rolesets", candidates), graph.reshape(queries, 0, -1, 1))
    rolesets = graph.best_of(candidates, graph.reshape(scores, 0, 0))
    graph.output("senses", rolesets, INT32)

    signatures = graph.apply("Gather", graph.constant(network.signatures.numpy().astype(np.uint8)), rolesets)
    told = graph.apply("Gather", graph.parameter("role_signatures.weight"), graph.apply("Cast", signatures, to=INT32))
    told = graph.apply("ReduceSum", told, graph.constant([1]), keepdims=0)
    pairs = pair(graph, "role_pair", vectors, graph.input("words", INT32, "longest", "predicates"), predicates)
    distances = graph.input("distances", INT32, "longest", "predicates")
    pairs = graph.apply("Add", pairs, graph.apply("Gather", graph.parameter("role_distances.weight"), distances))
    states = graph.apply("Relu", graph.apply("Add", pairs, told))
    for depth in range(network.role_context.num_layers):
        states = graph.lstm("role_context", depth, states, lengths)
    graph.output("roles", graph.linear("roles", states))
    return graph
