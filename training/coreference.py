"""Trains the two coreference classifiers on CRAFT, over the shipped encoder's trees."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from clinicas import load
from clinicas.models.linear import fit
from clinicas.stages.coreference import features
from clinicas.stages.coreference.markables import find_phrases
from clinicas.stages.coreference.stage import MODELS
from training.corpora.files import read_jsonl

# A mention's offsets. One with a gap has more than two.
Place = tuple[int, ...]
_REGULARIZATION = {"repeat": 1 / 0.15, "link": 1 / 0.3}


def craft_chains(data: Path, split: str) -> Iterator[tuple[str, list[list[Place]]]]:
    for row in read_jsonl(data / f"corpora/craft/{split}.docs.jsonl.xz"):
        yield (
            row["text"],
            [[tuple(edge for span in spans for edge in span) for spans in chain] for chain in row["chains"]],
        )


def _examples(data: Path) -> Iterator[tuple[str, list[str], bool]]:
    parser = load(stages=["constituents", "assertion"])
    for text, chains in craft_chains(data, "train"):
        document, numbers = parser(text), {place: number for number, chain in enumerate(chains, 1) for place in chain}
        tokens, phrases = document.tokens, find_phrases(document)
        chain_of = {id(p): numbers.get((tokens.begins[p.tokens.start], tokens.ends[p.tokens[-1]]), 0) for p in phrases}
        twins = Counter((phrase.gist, chain_of[id(phrase)]) for phrase in phrases)
        for phrase, *counts in features.repeated(phrases):
            number = chain_of[id(phrase)]
            yield (
                "repeat",
                features.describe_repeat(tokens, phrase, *counts),
                bool(number) and twins[phrase.gist, number] > 1,
            )
        for position, phrase in enumerate(phrases):
            for rank, other in enumerate(features.antecedents(phrases, position)):
                yield (
                    "link",
                    features.describe_link(tokens, phrase, other, rank),
                    0 < chain_of[id(phrase)] == chain_of[id(other)],
                )


def train(data: Path, folder: Path) -> None:
    examples = list(_examples(data))
    for name, regularization in _REGULARIZATION.items():
        rows, answers = zip(*((row, answer) for kind, row, answer in examples if kind == name), strict=True)
        fit(rows, answers, regularization, min_count=5).save(folder / f"{name}.json")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds corpora/")
    train(arguments.parse_args().data, MODELS)
