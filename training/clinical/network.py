"""The clinical model in PyTorch. `export.py` writes the same computation for ONNX Runtime."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from clinicas.stages.clinical import inputs
from clinicas.stages.clinical.labels import LINKS, SPAN_LABELS, STATUSES, TAGS
from clinicas.stages.clinical.pairs import N_PAIR_ROWS
from training.clinical.examples import Example
from training.encoder.network import NORM_EPSILON, WIDTH, Layer, Pair, Size, WordEmbedding, dropout

SPAN_WIDTH, PAIR_WIDTH = 256, 96
DECISIONS_IN_BATCH = 500
_DROPOUT = 0.2
_SMOOTHING = 0.02


class ClinicalNetwork(nn.Module):
    """Transformer layers read windows of words, across sentences. An LSTM then reads the whole note."""

    def __init__(self, size: Size, n_pieces: int, n_senses: int) -> None:
        super().__init__()
        self.embedding = WordEmbedding(n_pieces)
        self.context_rows = nn.Embedding(inputs.N_CONTEXT_ROWS, WIDTH)
        self.layers = nn.ModuleList(Layer(WIDTH, size.hidden_width) for _ in range(size.n_layers))
        self.context = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True, batch_first=True)
        self.context_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.tags = nn.Linear(WIDTH, len(TAGS))
        self.span_edges = nn.Linear(2 * WIDTH, SPAN_WIDTH)
        self.span_labels = nn.Embedding(len(SPAN_LABELS), SPAN_WIDTH)
        self.rules = nn.Linear(inputs.N_RULE_FEATURES, SPAN_WIDTH)
        self.statuses = nn.Linear(SPAN_WIDTH, len(STATUSES))
        self.rule_statuses = nn.Linear(inputs.N_RULE_FEATURES, len(STATUSES))
        self.senses = nn.Linear(SPAN_WIDTH, n_senses)
        self.link_edges = nn.Linear(2 * WIDTH, SPAN_WIDTH)
        self.link_labels = nn.Embedding(len(SPAN_LABELS), SPAN_WIDTH)
        self.pair = Pair(PAIR_WIDTH, SPAN_WIDTH)
        self.pair_rows = nn.Embedding(N_PAIR_ROWS, PAIR_WIDTH)
        self.pair_hidden = nn.Linear(PAIR_WIDTH, PAIR_WIDTH)
        self.links = nn.Linear(PAIR_WIDTH, len(LINKS))
        nn.init.zeros_(self.context_rows.weight)
        for table in (self.span_labels, self.link_labels, self.pair_rows):
            nn.init.normal_(table.weight, std=0.3)
        nn.init.constant_(self.links.bias, -4)

    def encode(self, batch: Example, window: int, n_rows: int) -> Tensor:
        """Returns a vector for each word of `n_rows` equal rows, each a whole number of windows."""
        places = torch.arange(len(batch.features))
        words = self.embedding(torch.tensor(batch.features), places, places % window)
        rows = torch.tensor(batch.context) + torch.tensor(inputs.COLUMN_OFFSETS)
        words = words + functional.embedding_bag(rows, self.context_rows.weight, mode="sum")
        if torch.is_autocast_enabled("cpu"):
            words = words.bfloat16()
        for layer in self.layers:
            words = layer(words, [(len(words) // window, window)])
        states = self.context(self.drop(words).unflatten(0, (n_rows, -1)))[0].flatten(0, 1)
        vectors: Tensor = self.context_norm(words + states)
        return vectors

    def mention_scores(self, vectors: Tensor, batch: Example) -> dict[str, Tensor]:
        """Scores the statuses and senses of each of the batch's spans."""
        spans = self.span_edges(_edges(vectors, batch)) + self.span_labels(torch.tensor(batch.labels))
        rules = torch.tensor(batch.rules)
        statuses = self.statuses(self.drop((spans + self.rules(rules)).relu())) + self.rule_statuses(rules)
        return {"statuses": statuses.float(), "senses": self.senses(spans.relu()).float()}

    def link_scores(self, vectors: Tensor, batch: Example) -> Tensor:
        ends = (self.link_edges(_edges(vectors, batch)) + self.link_labels(torch.tensor(batch.labels))).relu()
        layout = functional.embedding_bag(torch.tensor(batch.pair_features).long(), self.pair_rows.weight, mode="sum")
        pairs = (self.pair(self.drop(ends), *torch.tensor(batch.pair_ends).T) + layout).relu()
        scores: Tensor = self.links(self.pair_hidden(pairs).relu()).float()
        return scores

    def losses(self, vectors: Tensor, batch: Example) -> dict[str, Tensor]:
        """Every loss is a sum over its decisions, divided by the same constant, so that each decision counts alike."""
        vectors = self.drop(vectors)
        scores, senses = self.mention_scores(vectors, batch), torch.tensor(batch.senses)
        links = self.link_scores(vectors, batch), torch.tensor(batch.links), torch.tensor(batch.possible_links).float()
        losses = {
            "tags": _choice_loss(self.tags(vectors).float(), torch.tensor(batch.tags), _SMOOTHING),
            "statuses": 2 * _choice_loss(scores["statuses"], torch.tensor(batch.statuses), _SMOOTHING),
            "senses": _choice_loss(scores["senses"].masked_fill(senses == 0, -1e4), (senses == 2).float(), 0),
            "links": functional.binary_cross_entropy_with_logits(*links, reduction="sum"),
        }
        return {name: loss / DECISIONS_IN_BATCH for name, loss in losses.items()}

    def drop(self, values: Tensor) -> Tensor:
        return dropout(values, _DROPOUT, self.training)


def _edges(vectors: Tensor, batch: Example) -> Tensor:
    """Joins the vectors of each span's first and last word."""
    return torch.cat([vectors.index_select(0, torch.tensor(words)) for words in (batch.firsts, batch.lasts)], 1)


def _choice_loss(scores: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """The negative log of the weighted probability of the right answers. A row without weights counts for nothing."""
    is_labelled = weights.sum(1) > 0
    logs = scores[is_labelled].log_softmax(1)
    right = (logs + weights[is_labelled].log()).logsumexp(1)
    return -((1 - smoothing) * right + smoothing * logs.mean(1)).sum()
