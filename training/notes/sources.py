"""The notes that people wrote, by the names that their labels give."""

import csv
import io
from pathlib import Path

from training.corpora.files import read_text
from training.corpora.notes import training_notes


def source_texts(data: Path) -> dict[str, str]:
    """Maps the name of each note in the public sets' training splits to its text."""
    texts = dict(training_notes(data))
    for row in csv.DictReader(io.StringIO(read_text(data / "clinical/mts-dialog/train.csv.xz"))):
        texts[f"mts-dialog-{row['ID']}"] = row["section_text"]
    return texts
