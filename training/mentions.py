"""Trains the filter on the entity head's spans, from unlabelled notes.

A wording that the dictionary has is a concept. One that several notes use and the dictionary lacks is none, since the
supplement was written from those wordings.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from clinicas import load
from clinicas.config.settings import Settings
from clinicas.models.linear import LinearModel, fit
from clinicas.models.shared import encode, load_encoder
from clinicas.stages.entities import learned
from clinicas.stages.entities.stage import dictionary_hits
from training.corpora.notes import training_notes

_MIN_NOTES = 2
_REGULARIZATION = 2.0
# Added to the log odds of a wording that is known to be no concept.
_REJECTED = -20.0
_MIN_NOTES_TO_REJECT = 3


def train(data: Path, path: Path) -> None:
    settings, splitter = Settings(), load(stages=["tokens"])
    features = load_encoder(settings.encoder).features
    # For each wording and answer, its description in each note that has it.
    seen: dict[tuple[str, bool], dict[int, list[str]]] = defaultdict(dict)
    for number, text in enumerate(dict.fromkeys(text for _, text in training_notes(data))):
        document = splitter(text)
        words, tags = document.tokens.words, encode(document, settings).pos()
        spans = learned.learned_hits(document, settings)
        hits = dictionary_hits(document, settings, learned.groups_by_token(spans, len(words)))
        known = {hit[:2] for hit in hits}
        answers = [(hit, True) for hit, _ in spans if hit[:2] in known]
        for hit, answer in answers + [(hit, False) for hit in learned.unknown_to_dictionary(spans, hits, words)]:
            seen[learned.identity(hit, words), answer][number] = learned.describe(hit, words, tags, features)
    # Each wording counts once, as the filter is for the rare ones.
    rows = [
        (next(iter(uses.values())), answer) for (_, answer), uses in seen.items() if answer or len(uses) >= _MIN_NOTES
    ]
    model = fit([row for row, _ in rows], [answer for _, answer in rows], _REGULARIZATION, is_balanced=True)
    rejected = {
        wording: _REJECTED
        for (wording, answer), uses in seen.items()
        if not answer and len(uses) >= _MIN_NOTES_TO_REJECT and model.score(next(iter(uses.values()))) > -2
    }
    LinearModel(model.weights | rejected, model.bias).save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinical/")
    train(parser.parse_args().data, learned.MODEL)
