"""Fits the PropBank decoder: the labels that do not repeat on EWT train, and its threshold and calibration on dev."""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from sklearn.isotonic import IsotonicRegression

from clinicas import load
from clinicas.config.settings import Settings
from clinicas.evaluation.counts import f1
from clinicas.models.lattice import SequenceModel
from clinicas.models.role_head import read_roles
from clinicas.models.shared import encode
from clinicas.stages.roles.stage import DECODER_FILE, possible_rolesets
from training.corpora.documents import as_documents
from training.corpora.treebanks import read_propbank_ewt

_THRESHOLDS = (0.35, 0.4, 0.45, 0.5, 0.55)


def train(data: Path, settings: Settings) -> None:
    structures = ((p.predicate, p.arguments) for e in read_propbank_ewt(data, "train") for p in e.propositions)
    fitted, tagger = SequenceModel.fit(structures), replace(load(stages=["pos", "lemmas"]), settings=settings)
    lattices, gold = [], set()
    for number, (document, sentences) in enumerate(as_documents(read_propbank_ewt(data, "dev"))):
        given = {start + p.predicate: (start, p) for start, example in sentences for p in example.propositions}
        gold |= {(number, i, s + a, s + b, label) for i, (s, p) in given.items() for a, b, label in p.arguments}
        encoding = encode(document := tagger(document), settings)
        rolesets = possible_rolesets(document.tokens, encoding.encoder.labels, list(given))
        lattices += [(number, index, lattice) for index, _, lattice in read_roles(encoding, rolesets)]

    def decoded(model: SequenceModel) -> dict[tuple[object, ...], float]:
        return {(n, i, *c[:3]): c.probability for n, i, lattice in lattices for c in model.best(lattice, i)}

    trials = [SequenceModel(unique=fitted.unique, threshold=threshold, weight=0) for threshold in _THRESHOLDS]
    ours = decoded(best := max(trials, key=lambda model: f1(gold, decoded(model))))
    # With both ends given, there is a curve even for the encoder of a short trial run, which finds no roles.
    probabilities, are_right = [0, 1, *ours.values()], [False, True, *(item in gold for item in ours)]
    curve = IsotonicRegression().fit(probabilities, are_right)
    content = {"sequence": asdict(best), "calibration": curve.predict(np.linspace(0, 1, 21)).round(3).tolist()}
    (settings.encoder / DECODER_FILE).write_text(json.dumps(content, separators=(",", ":")) + "\n")
    print(f"dev F1 {f1(gold, ours):.4f} at threshold {best.threshold}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/")
    parser.add_argument("--encoder", type=Path, default=Settings().encoder, help="an exported model")
    options = parser.parse_args()
    train(options.data, Settings(encoder=options.encoder))
