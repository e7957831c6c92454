"""Trains the relation classifiers, over the shipped encoder's parses and roles."""

import argparse
from itertools import chain
from pathlib import Path

from clinicas import load
from clinicas.config.settings import Settings
from clinicas.learning.relations import fit_relations
from training.relations import corpora
from training.relations.written import written_cases

# Real notes are few, and what matters most.
_NOTE_REPEATS = 3


def train(data: Path, folder: Path) -> None:
    parser = load(stages=["roles"])
    cases = chain(
        corpora.maccrobat_cases(parser, data, "train"),
        corpora.marked_pairs(parser, data),
        corpora.phee_cases(parser, data, "train"),
        list(corpora.note_cases(parser, data, "train")) * _NOTE_REPEATS,
        written_cases(parser),
    )
    for name, model in fit_relations(cases).items():
        model.save(folder / f"{name}.json")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds clinical/")
    train(arguments.parse_args().data, Settings().relations)
