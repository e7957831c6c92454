"""Trains RoBERTa on PropBank alone, then has it label the roles of text that the encoder will learn from."""

import argparse
from collections.abc import Iterator
from functools import cache, partial
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from clinicas.config.settings import Settings
from clinicas.models.decoding import best_bio
from clinicas.models.labels import Labels
from clinicas.models.tags import spans_from_bio
from clinicas.models.word_features import WordFeatures
from training.corpora.example import Example, Proposition, load_examples, save_examples
from training.encoder.network import WIDTH, Layer, Network, Size, bert_layers, dropout, run_lstm, shapes_of
from training.encoder.objective import Batch, Objective, root_rows
from training.encoder.train import batches, read_examples
from training.loop import CHECKPOINT, Training, fast_arithmetic

_BASE = "FacebookAI/roberta-base"
_BASE_WIDTH = 768
# The top layers serve RoBERTa's own task, and the lowest need no change.
_N_LAYERS, _N_FROZEN = 9, 2
_START, _END = 0, 2
_SAMPLING = {"ewt": 1.0, "masc": 0.6, "frames": 0.12, "written": 0.15}
_WORDS_A_BATCH = 550
_SENTENCES_A_PASS = 48


class Teacher(nn.Module):
    """RoBERTa under the encoder's own PropBank heads."""

    def __init__(self, labels: Labels) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(_BASE, "model.safetensors"))
        source = {name.removeprefix("roberta."): tensor for name, tensor in weights.items()}
        self._embeddings = {name.partition(".")[2]: t for name, t in source.items() if name.startswith("embeddings")}
        tokenizer = Tokenizer.from_file(hf_hub_download(_BASE, "tokenizer.json")).compile()
        self._pieces = cache(lambda word: list(tokenizer.encode(word, add_special_tokens=False).ids)[:5])
        self.layers = nn.ModuleList(Layer(_BASE_WIDTH, 4 * _BASE_WIDTH) for _ in range(_N_LAYERS))
        self.load_state_dict(bert_layers(source, _N_LAYERS))
        self.layers[:_N_FROZEN].requires_grad_(False)
        self.project = nn.Linear(_BASE_WIDTH, WIDTH)
        self.heads = Network(Size(n_layers=0, n_role_layers=2), labels)

    def forward(self, examples: list[Example]) -> Tensor:
        """Returns a row for each sentence's root and words, from the mean of a word's first and last piece."""
        words: list[list[int]] = []
        lengths = []
        for example in examples:
            # Punctuation and clitics follow no space in the text that RoBERTa knows.
            spaced = (word if word[0] in ".,;:!?)'’" or word == "n't" else f" {word}" for word in example.words)
            words += (sentence := [[_START], *map(self._pieces, spaced), [_END]])
            lengths.append(sum(map(len, sentence)))
        table = self._embeddings
        positions = torch.cat([torch.arange(2, length + 2) for length in lengths])
        tokens = table["word_embeddings.weight"][[piece for word in words for piece in word]]
        tokens += table["position_embeddings.weight"][positions] + table["token_type_embeddings.weight"]
        tokens = nn.functional.layer_norm(tokens, [_BASE_WIDTH], table["LayerNorm.weight"], table["LayerNorm.bias"])
        tokens = dropout(tokens.bfloat16(), 0.1, self.training)
        for layer in self.layers:
            tokens = layer(tokens, shapes_of(lengths))
        edges = zip(words, accumulate(map(len, words)), strict=True)
        ends = torch.tensor([(stop - len(word), stop - 1) for word, stop in edges if word != [_END]])
        vectors = self.project(tokens[ends].mean(1))
        context = run_lstm(self.heads.context, vectors, shapes_of(len(example.words) + 1 for example in examples))
        return dropout(self.heads.context_norm(vectors + context), 0.1, self.training)


def train(data: Path, folder: Path, n_steps: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    examples, labels = read_examples(data, [])
    labels.save(folder)
    teacher, objective = Teacher(labels), Objective(labels, WordFeatures(Settings().encoder / "vocab.txt"))

    def losses(batch: Batch) -> dict[str, Tensor]:
        flat = [example for run in batch for example in run]
        summed = objective.propbank_losses(teacher.heads, teacher(flat), flat)
        return {name: loss / _WORDS_A_BATCH for name, loss in summed.items()}

    groups = [
        {"params": list(teacher.layers[_N_FROZEN:].parameters()), "lr": 9e-5},
        {"params": [*teacher.project.parameters(), *teacher.heads.parameters()], "lr": 1.5e-3},
    ]
    Training(
        network=teacher,
        optimizers=[torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)],
        batches=partial(batches, [e for e in examples if e.propositions], sampling=_SAMPLING, n_words=_WORDS_A_BATCH),
        losses=losses,
    ).run(folder, n_steps)


def _label(teacher: Teacher, labels: Labels, examples: list[Example]) -> None:
    vectors, heads = teacher(examples), teacher.heads
    is_predicate = heads.predicates(vectors).argmax(1).tolist()
    found, rows = [], []
    for example, root in zip(examples, root_rows(examples), strict=False):
        example.propositions, example.predicates_marked, example.source = [], "all", "silver-roles"
        for index, word in enumerate(example.words):
            if is_predicate[root + 1 + index] and example.lemmas and example.pos:
                choices = labels.candidates(word, example.lemmas[index] or "", example.pos[index] or "") or [0]
                scores = heads.sense_scores(vectors, torch.tensor([root + 1 + index]), torch.tensor([choices]))
                rows.append((root + 1 + index, root + 1, choices[int(scores.argmax())], 0))
                found.append((example, index))
    if not found:
        return
    lengths = [len(example.words) for example, _ in found]
    predicates, firsts, rolesets, styles = torch.tensor(rows).T
    scores = heads.role_scores(vectors, predicates, firsts, rolesets, styles, shapes_of(lengths))
    starts = np.cumsum(lengths) - lengths
    tags = best_bio(scores.float().numpy(), starts)
    for (example, index), roleset, numbers in zip(found, rolesets, np.split(tags, starts[1:]), strict=True):
        spans = [span for span in spans_from_bio([labels.roles[n] for n in numbers]) if not span[0] <= index < span[1]]
        example.propositions.append(Proposition(index, labels.rolesets[roleset], spans))


def relabel(folder: Path, examples: list[Example]) -> Iterator[Example]:
    """Replaces the predicates and roles of tagged sentences."""
    labels = Labels.load(folder)
    teacher = Teacher(labels).eval()
    teacher.load_state_dict(torch.load(folder / CHECKPOINT)["weights"])
    examples = sorted((e for e in examples if len(e.words) <= 80), key=lambda example: len(example.words))
    with torch.no_grad(), fast_arithmetic():
        teacher.layers.bfloat16()
        for _, numbered in groupby(enumerate(examples), lambda pair: pair[0] // _SENTENCES_A_PASS):
            _label(teacher, labels, group := [example for _, example in numbered])
            yield from group


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("folder", type=Path, help="where the checkpoint goes")
    parser.add_argument("--steps", type=int, help="how many batches to train on")
    parser.add_argument("--relabel", type=Path, nargs=2, metavar=("FROM", "TO"), help="a file from label_text")
    options = parser.parse_args()
    if options.steps:
        train(options.data, options.folder, options.steps)
    if options.relabel:
        save_examples(relabel(options.folder, load_examples(options.relabel[0])), options.relabel[1])


if __name__ == "__main__":
    main()
