"""Trains the relation classifiers, over the shipped networks' mentions, statuses and parses."""

import argparse
from pathlib import Path

from clinicas import load
from clinicas.config.settings import Settings
from clinicas.learning.relations import fit_relations
from clinicas.stages.relations.weighing import KNOWN_FILE, TREES_FILE, WORDING_FILE
from training.relations import corpora
from training.relations.cases import read_cases
from training.relations.stacking import count_pairs, cross_validate, fit_and_measure, fit_trees


def train(data: Path, folder: Path) -> None:
    parser = load(stages=["assertion", "dependencies"])
    described = corpora.maccrobat_cases(parser, data, "train")
    for name, model in fit_relations(e for case in described for e in case.site_and_severity_examples()).items():
        model.save(folder / f"{name}.json")
    wording, measured = fit_and_measure(cases := list(read_cases(parser, data)))
    count_pairs(cases).save(folder / KNOWN_FILE)
    wording.save(folder / WORDING_FILE)
    fit_trees(measured).save(folder / TREES_FILE)
    for category, counts in cross_validate(measured):
        print(f"{category:18}precision {counts.precision:.3f}  F1 {counts.f1:.3f}")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds clinical/")
    train(arguments.parse_args().data, Settings().relations)
