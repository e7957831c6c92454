"""Reads the unlabelled clinical notes."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path

from training.corpora.files import read_archive, read_jsonl, read_text
from training.corpora.splits import split_of


def read_mtsamples(data: Path, split: str) -> dict[str, str]:
    notes = read_jsonl(data / "clinical/mtsamples/notes.jsonl.xz")
    return {str(note["id"]): note["text"] for note in notes if split_of("mtsamples", str(note["id"])) == split}


def training_notes(data: Path) -> Iterator[tuple[str, str]]:
    """Yields the name and text of each note that may be used for distillation."""
    for name, text in read_mtsamples(data, "train").items():
        yield f"mtsamples-{name}", text
    for row in csv.DictReader(io.StringIO(read_text(data / "clinical/aci-bench/train.csv.xz"))):
        yield f"aci-bench-{row['encounter_id']}", row["note"]
    for name, content in sorted(read_archive(data / "clinical/primock57/notes.tar.xz").items()):
        if split_of("primock57", Path(name).stem) == "train":
            yield f"primock57-{name}", json.loads(content)["note"]
