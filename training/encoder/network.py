"""The encoder and its heads in PyTorch. `export.py` writes the same computation for ONNX Runtime."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby, product

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from clinicas.models import word_features as columns
from clinicas.models.labels import ENTITY_STYLES, MAX_DISTANCE, MAX_PHRASE_LENGTH, N_NUMBERED_ROLES, Labels

WIDTH = 384
N_ATTENTION_HEADS = 12
NORM_EPSILON = 1e-12
# The role head is told which corpus it is reading, and is exported as it reads style 0.
ROLE_STYLES = {"masc": 1, "frames": 2}
_DROPOUT = 0.1

# The sentence count and padded length of each run of equally long sentences in a flat batch.
Shapes = list[tuple[int, int]]


@dataclass(frozen=True, kw_only=True)
class Size:
    n_layers: int
    n_role_layers: int = 1
    hidden_width: int = 4 * WIDTH


@cache
def _noise(rate: float, dtype: torch.dtype) -> Tensor:
    return functional.dropout(torch.ones(1 << 23, dtype=dtype), rate)


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Cuts its mask from stored noise, since drawing a new one costs a tenth of a training step."""
    if not training:
        return values
    noise = _noise(rate, values.dtype)
    if values.numel() >= len(noise):
        return functional.dropout(values, rate)
    start = int(torch.randint(len(noise) - values.numel(), ()))
    return values * noise[start : start + values.numel()].view_as(values)


def unflatten(flat: Tensor, shapes: Shapes) -> list[Tensor]:
    parts = flat.split([count * length for count, length in shapes])
    return [part.unflatten(0, shape) for part, shape in zip(parts, shapes, strict=True)]


def run_lstm(lstm: nn.LSTM, flat: Tensor, shapes: Shapes) -> Tensor:
    return torch.cat([lstm(part)[0].flatten(0, 1) for part in unflatten(flat, shapes)])


def sentence_rows(firsts: Tensor, shapes: Shapes) -> tuple[Tensor, Tensor]:
    """For sentences that start at the given rows, returns the sentence and the row of each of their words."""
    lengths = torch.tensor([length for count, length in shapes for _ in range(count)])
    owners = torch.repeat_interleave(lengths)
    return owners, torch.arange(len(owners)) + (firsts - lengths.cumsum(0) + lengths)[owners]


def shapes_of(lengths: Iterable[int]) -> Shapes:
    return [(len(list(equals)), length) for length, equals in groupby(lengths)]


class WordEmbedding(nn.Module):
    """Pools a word's pieces before the first layer, so that the layers run once a word, not once a piece."""

    def __init__(self, n_pieces: int = 30522) -> None:
        super().__init__()
        self.pieces = nn.Embedding(n_pieces, WIDTH, sparse=True)
        self.suffixes = nn.Embedding.from_pretrained(torch.zeros(columns.N_SUFFIXES, WIDTH), freeze=False, sparse=True)
        self.shapes = nn.Parameter(torch.zeros(columns.N_SHAPES, WIDTH))
        self.gates = nn.Parameter(torch.ones(columns.N_PIECES + 1, columns.N_PIECES, WIDTH))
        self.positions = nn.Parameter(torch.zeros(512, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, NORM_EPSILON)

    @staticmethod
    def slot_weights() -> Tensor:
        """For each count of pieces, the weight of each slot. It keeps the sum's scale and hides padding."""
        counts = torch.arange(columns.N_PIECES + 1)[:, None]
        return ((torch.arange(columns.N_PIECES) < counts) / counts.clamp(min=1).sqrt())[..., None]

    def forward(self, features: Tensor, word_numbers: Tensor, positions: Tensor) -> Tensor:
        gates = (self.gates * self.slot_weights()).index_select(0, features[:, columns.COUNT_COLUMN])
        words = (self.pieces(features[:, : columns.N_PIECES]) * gates).sum(1)
        words = words + self.suffixes(features[:, columns.SUFFIX_COLUMN])
        words = words + self.shapes.index_select(0, features[:, columns.SHAPE_COLUMN])
        tokens = words.index_select(0, word_numbers) + self.positions.index_select(0, positions)
        return dropout(self.norm(tokens), _DROPOUT, self.training)


class Layer(nn.Module):
    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.expand = nn.Linear(width, hidden_width)
        self.contract = nn.Linear(hidden_width, width)
        self.output_norm = nn.LayerNorm(width, NORM_EPSILON)

    def forward(self, tokens: Tensor, shapes: Shapes) -> Tensor:
        attended = []
        for part in unflatten(self.qkv(tokens), shapes):
            query, key, value = part.float().unflatten(2, (3, N_ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
            # On a CPU this kernel's backward pass is five times faster in float32 than in bfloat16.
            with torch.autocast("cpu", enabled=False):
                context = functional.scaled_dot_product_attention(query, key, value)
            attended.append(context.transpose(1, 2).flatten(2).flatten(0, 1).to(part.dtype))
        update = self.merge(torch.cat(attended))
        tokens = self.attention_norm(tokens + dropout(update, _DROPOUT, self.training))
        update = self.contract(functional.gelu(self.expand(tokens)))
        output: Tensor = self.output_norm(tokens + dropout(update, _DROPOUT, self.training))
        return output


class Pair(nn.Module):
    """Describes a word in relation to another, its head or its predicate."""

    def __init__(self, width: int, input_width: int = WIDTH) -> None:
        super().__init__()
        self.word = nn.Linear(input_width, 2 * width)
        self.other = nn.Linear(input_width, 2 * width)

    def forward(self, vectors: Tensor, words: Tensor, others: Tensor) -> Tensor:
        word_sum, word_product = self.word(vectors).index_select(0, words).chunk(2, -1)
        other_sum, other_product = self.other(vectors).index_select(0, others).chunk(2, -1)
        mixed: Tensor = word_sum + other_sum + word_product * other_product
        return mixed


def _signatures(labels: Labels) -> Tensor:
    """Numbers each pair of a numbered argument and its name, so that a rare roleset is read like common ones."""
    rows = [
        list(enumerate((names + "," * N_NUMBERED_ROLES).split(",")[:N_NUMBERED_ROLES])) for names in labels.role_names
    ]
    numbers = {pair: number for number, pair in enumerate(sorted({pair for row in rows for pair in row}))}
    return torch.tensor([[numbers[pair] for pair in row] for row in rows])


class Network(nn.Module):
    def __init__(self, size: Size, labels: Labels) -> None:
        super().__init__()
        self.embedding = WordEmbedding()
        self.layers = nn.ModuleList(Layer(WIDTH, size.hidden_width) for _ in range(size.n_layers))
        self.context = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True, batch_first=True)
        self.context_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.pos = nn.Linear(WIDTH, len(labels.pos))
        self.lemma_rules = nn.Linear(WIDTH, len(labels.lemma_rules))
        self.chunks = nn.Linear(WIDTH, len(labels.chunks))
        self.predicates = nn.Linear(WIDTH, 2)
        self.entity_hidden = nn.Linear(WIDTH, 128)
        self.entity_styles = nn.Embedding(max(ENTITY_STYLES.values()) + 1, 128, padding_idx=0)
        self.entities = nn.Linear(128, len(labels.entities))
        self.arc_dependent = nn.Linear(WIDTH, 192)
        self.arc_head = nn.Linear(WIDTH, 192)
        self.arc_bilinear = nn.Linear(192, 192)
        self.deprel_pair = Pair(96)
        self.deprels = nn.Linear(96, len(labels.deprels))
        self.tree_context = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True, batch_first=True)
        self.tree_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.span_pair = Pair(128)
        self.span_lengths = nn.Embedding(MAX_PHRASE_LENGTH + 1, 128)
        self.is_phrase = nn.Linear(128, 1)
        self.phrase_pair = Pair(128)
        self.phrases = nn.Linear(128, len(labels.phrases))
        self.functions = nn.Linear(128, len(labels.functions))
        self.role_pair = Pair(128)
        self.signatures = _signatures(labels)
        self.role_signatures = nn.Embedding(int(self.signatures.max()) + 1, 128)
        self.role_distances = nn.Embedding(2 * MAX_DISTANCE + 1, 128)
        self.role_styles = nn.Embedding(len(ROLE_STYLES) + 1, 128, padding_idx=0)
        self.role_context = nn.LSTM(128, 128, size.n_role_layers, bidirectional=True, batch_first=True)
        self.roles = nn.Linear(256, len(labels.roles))
        self.sense_query = nn.Linear(WIDTH, 48)
        self.rolesets = nn.Embedding(len(labels.rolesets), 48)
        for table in (self.entity_styles, self.role_styles, self.role_signatures, self.rolesets, self.span_lengths):
            nn.init.zeros_(table.weight)
        nn.init.zeros_(self.arc_bilinear.weight)
        nn.init.constant_(self.is_phrase.bias, -3)

    def encode(self, features: Tensor, word_numbers: Tensor, positions: Tensor, shapes: Shapes) -> Tensor:
        """Returns one vector a token, shaped (tokens, WIDTH)."""
        tokens = self.embedding(features, word_numbers, positions)
        if torch.is_autocast_enabled("cpu"):
            tokens = tokens.bfloat16()
        for layer in self.layers:
            tokens = layer(tokens, shapes)
        tokens = self.context_norm(tokens + run_lstm(self.context, self._drop(tokens), shapes))
        return self._drop(tokens)

    def entity_scores(self, vectors: Tensor, styles: Tensor) -> Tensor:
        scores: Tensor = self.entities((self.entity_hidden(vectors) + self.entity_styles(styles)).relu())
        return scores

    def arc_scores(self, vectors: Tensor, shapes: Shapes) -> list[Tensor]:
        """Returns scores shaped (sentences, dependents, heads) for each run of sentences."""
        dependents = unflatten(self.arc_bilinear(self._drop(self.arc_dependent(vectors).relu())), shapes)
        heads = unflatten(self._drop(self.arc_head(vectors).relu()), shapes)
        return [dependent @ head.transpose(1, 2) for dependent, head in zip(dependents, heads, strict=True)]

    def deprel_scores(self, vectors: Tensor, words: Tensor, heads: Tensor) -> Tensor:
        scores: Tensor = self.deprels(self.deprel_pair(vectors, words, heads).relu())
        return scores

    def fenceposts(self, vectors: Tensor, shapes: Shapes) -> Tensor:
        """A word's row stands for the gap after it, and the root's for the gap before the first word."""
        return self._drop(self.tree_norm(vectors + run_lstm(self.tree_context, vectors, shapes)))

    def span_scores(self, posts: Tensor, starts: Tensor, stops: Tensor) -> Tensor:
        lengths = self.span_lengths((stops - starts).clamp(max=MAX_PHRASE_LENGTH)).to(posts.dtype)
        scores: Tensor = self.is_phrase((self.span_pair(posts, starts, stops) + lengths).relu())
        return scores[:, 0]

    def phrase_scores(self, posts: Tensor, starts: Tensor, stops: Tensor) -> tuple[Tensor, Tensor]:
        pairs = self.phrase_pair(posts, starts, stops).relu()
        return self.phrases(pairs), self.functions(pairs)

    def role_scores(
        self, vectors: Tensor, predicates: Tensor, firsts: Tensor, rolesets: Tensor, styles: Tensor, shapes: Shapes
    ) -> Tensor:
        """Scores a BIO tag for each word of each predicate's sentence, which starts at the row in `firsts`."""
        owners, words = sentence_rows(firsts, shapes)
        predicates = predicates[owners]
        told = self.role_styles(styles) + self.role_signatures(self.signatures[rolesets]).sum(1)
        distances = (words - predicates).clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        pairs = self.role_pair(vectors, words, predicates) + self.role_distances(distances)
        pairs = (pairs + told.index_select(0, owners)).relu()
        scores: Tensor = self.roles(self._drop(run_lstm(self.role_context, pairs, shapes)))
        return scores

    def sense_scores(self, vectors: Tensor, predicates: Tensor, candidates: Tensor) -> Tensor:
        queries = self.sense_query(vectors.index_select(0, predicates))
        scores: Tensor = (self.rolesets(candidates) * queries[:, None]).sum(-1)
        return scores

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, 1.5 * _DROPOUT, self.training)

    def load_pretrained(self, name: str) -> None:
        """Takes the embeddings and the lowest layers of a 384-wide BERT model."""
        self.load_state_dict(pretrained_weights(name, len(self.layers)), strict=False)


def pretrained_weights(name: str, n_layers: int) -> dict[str, Tensor]:
    """Downloads a BERT model, and returns its embeddings and lowest layers under the names that they have here."""
    source = load_file(hf_hub_download(name, "model.safetensors"))
    segment = source["embeddings.token_type_embeddings.weight"][0]
    state = {
        "embedding.pieces.weight": source["embeddings.word_embeddings.weight"],
        "embedding.positions": source["embeddings.position_embeddings.weight"] + segment,
    }
    state |= {f"embedding.norm.{part}": source[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")}
    return state | bert_layers(source, n_layers)


def bert_layers(source: dict[str, Tensor], count: int) -> dict[str, Tensor]:
    """Gives the weights of a BERT model's lowest layers the names that they have here."""
    state = {}
    for number, part in product(range(count), ("weight", "bias")):
        theirs = f"encoder.layer.{number}"
        qkv = [source[f"{theirs}.attention.self.{role}.{part}"] for role in ("query", "key", "value")]
        state[f"layers.{number}.qkv.{part}"] = torch.cat(qkv)
        for ours, suffix in _BERT_NAMES.items():
            state[f"layers.{number}.{ours}.{part}"] = source[f"{theirs}.{suffix}.{part}"]
    return state


_BERT_NAMES = {
    "merge": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}
