"""Scores `clinicas cohort` on model-labelled notes, each of which counts as a patient."""

import re
from collections import defaultdict
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scoring import Scores
from clinicas import annotate, cohort
from training.corpora.notes import read_mtsamples
from training.notes.corpus import written_notes
from training.notes.markup import MarkedNote

TERMS = ("diabetes", "heart failure", "cancer", "anticoagulant", "statin", "current smoker")
_FOLDER = Path(__file__).parent / "labels"
_FILES = {"train": "mtsamples-cohorts-train.tsv", "dev": "mtsamples-cohorts-dev.tsv", "test": "mtsamples-cohorts.tsv"}
# The corpus' marks give a status but no concept, and the dictionary must not judge itself.
_MARKED_WORDS = {
    "cancer": re.compile(
        r"(?i)cancer|carcinoma|malignancy|malignant(?! hyper| syndrome)|sarcoma|lymphoma|leuka?emia|melanoma|myeloma"
        r"|(?<!amelo)blastoma|metasta|\b(?:mets|ca|cll)\b|glioma|mesothelioma|seminoma|hodgkin|myelodysplas|wilms"
        r"|germ cell|stromal tumor"
    ),
    "anticoagulant": re.compile(r"(?i)parin|warfarin|xaban|gatr|rudin|anticoag|thinner|\b(?:doac|lmwh)"),
    "statin": re.compile(r"(?i)vastatin|\bstatin"),
}


def read_labels(split: str) -> dict[str, dict[str, bool]]:
    """Returns, for each cohort, whether each note is a member. A note that is marked `?` is left out."""
    rows = [line.split("\t") for line in (_FOLDER / _FILES[split]).read_text().splitlines() if not line.startswith("#")]
    if split != "train":
        return {term: {name: term in terms for name, *terms in rows if f"{term}?" not in terms} for term in TERMS}
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for term, answer, names in rows:
        if answer != "?":
            labels[term] |= dict.fromkeys(names.split(), answer == "yes")
    return labels


def _marked_labels(notes: list[MarkedNote]) -> dict[str, dict[str, bool]]:
    """Derives members from marks. A note is left out if its only evidence is a mark that readers could differ on."""
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for (term, words), note in product(_MARKED_WORDS.items(), notes):
        groups = {"disorder", "finding"} if term == "cancer" else {"drug"}
        counted = {"current", "past", "resolved"} if term == "cancer" else {"current"}
        statuses = [
            set(mark.statuses)
            for mark in note.mentions
            if groups.intersection(mark.groups)
            and words.search(f"{note.text[mark.begin : mark.end]} {mark.values.get('is', '')}")
        ]
        is_member = any(allowed <= counted for allowed in statuses)
        if is_member or not any(allowed & counted for allowed in statuses):
            labels[term][note.name] = is_member
    return labels


def cohort_scores(_: object, data: Path, split: str, __: object) -> Scores:
    if split == "calibration":
        marked = list(written_notes(split))
        labels, notes = _marked_labels(marked), {note.name: note.text for note in marked}
    else:
        labels, notes = read_labels(split), read_mtsamples(data, split)
    with TemporaryDirectory() as folder:
        inputs, run = Path(folder, "notes"), Path(folder, "run")
        inputs.mkdir()
        for name in {name for answers in labels.values() for name in answers}:
            (inputs / f"{name}.txt").write_bytes(notes[name].encode())
        annotate(inputs, run, "clinical", formats=["parquet"], workers=1)
        for term, answers in labels.items():
            members = {name for name, is_member in answers.items() if is_member}
            found = {name.removesuffix(".txt") for name in cohort(run, term).patients} & answers.keys()
            n_right, prefix = len(found & members), term.replace(" ", "_")
            print(f"{term}: {n_right} right of {len(found)} found, with {len(members)} members")
            yield f"{prefix}_precision", n_right / max(1, len(found))
            yield f"{prefix}_recall", n_right / len(members)
