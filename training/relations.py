"""Trains the `location_of` and `degree_of` classifiers on MACCROBAT, over the shipped encoder's parses."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from clinicas import Pipeline, load
from clinicas.cas.document import Document, Span
from clinicas.semantics.pairs import ARGUMENT_GROUPS, describe, find_pairs
from clinicas.stage import Settings
from training.corpora.entities import GROUPS_BY_SOURCE, read_brat
from training.corpora.splits import split_of
from training.linear import fit

_REGULARIZATION = {"location_of": 0.5, "degree_of": 1.0}
Link = tuple[int, int, int, int]


@dataclass
class GoldCase:
    document: Document
    spans: list[tuple[Span, str]]
    # By category, the offsets of each relation's two arguments.
    links: dict[str, set[Link]]


def link(first: Span, second: Span) -> Link:
    return first.begin, first.end, second.begin, second.end


def gold_cases(parser: Pipeline, data: Path, split: str) -> Iterator[GoldCase]:
    """MODIFY from a structure is taken as `location_of`, and from a severity as `degree_of`."""
    groups = {kind: names.partition("|")[0] for kind, names in GROUPS_BY_SOURCE["maccrobat"].items()}
    for case in read_brat(data / "clinical/maccrobat/all.tar.xz"):
        if split_of("maccrobat", case.name) != split:
            continue
        spans = {
            key: (Span(begin, end), groups[kind]) for key, (begin, end, kind) in case.spans.items() if kind in groups
        }
        modified = [
            (spans[b], spans[a]) for kind, a, b in case.relations if kind == "MODIFY" and {a, b} <= spans.keys()
        ]
        links = {
            category: {
                link(first[0], second[0]) for first, second in modified if first[1] in firsts and second[1] == group
            }
            for category, (firsts, group) in ARGUMENT_GROUPS.items()
        }
        yield GoldCase(parser(case.text), list(spans.values()), links)


def train(data: Path, folder: Path) -> None:
    cases = list(gold_cases(load(stages=["dependencies"]), data, "train"))
    pairs = [(case, pair) for case in cases for pair in find_pairs(case.document, case.spans)]
    for category, regularization in _REGULARIZATION.items():
        chosen = [(case, pair) for case, pair in pairs if pair.category == category]
        rows = [describe(case.document.tokens, pair) for case, pair in chosen]
        answers = [link(pair.first.span, pair.second.span) in case.links[category] for case, pair in chosen]
        fit(rows, answers, regularization).save(folder / f"{category}.json")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds clinical/")
    train(arguments.parse_args().data, Settings().relations)
