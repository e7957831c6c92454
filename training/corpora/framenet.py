"""Reads FrameNet 1.7 and HuRIC into documents that have tokens and frames."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any

from clinicas import Document
from clinicas.document.tokenizer import token_spans
from clinicas.readers.framenet_xml import add_frame
from clinicas.stages.frames.gold import UNFINISHED
from clinicas.stages.frames.inventory import Inventory
from training.corpora.files import read_jsonl

Row = dict[str, Any]
_SENTENCES_A_DOCUMENT = 40


def unit_key(name: str) -> str:
    """Gives `give up` for `give up.v`, and `a little` for `a little (bit).n`."""
    name = re.sub(r"[\[(].*?[\])]", "", name.rpartition(".")[0]).replace("_", " ").lower()
    return " ".join(name[begin:end] for begin, end in token_spans(f"{name} ", 0, len(name) + 1))


def framenet_rows(data: Path, part: str) -> list[Row]:
    """Returns the sentences that have a frame. `part` is `exemplars-train`, or `fulltext-` and a split."""
    return [row for row in read_jsonl(data / f"corpora/framenet-1.7/{part}.jsonl.xz") if row["frames"]]


def read_inventory(data: Path, training: list[Row]) -> Inventory:
    frames = read_jsonl(data / "corpora/framenet-1.7/frames.jsonl.xz")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for frame in frames:
        for unit in frame["lus"]:
            counts[unit_key(unit["name"])][frame["name"]] += 0
    names = {frame["name"] for frame in frames}
    for frame in (frame for row in training for frame in row["frames"] if frame["frame"] in names):
        counts[unit_key(frame["lu"])][frame["frame"]] += 1
    relations = read_jsonl(data / "corpora/framenet-1.7/relations.jsonl.xz")
    return Inventory(
        elements={f["name"]: ["*" * e["core"].startswith("Core") + e["name"] for e in f["fes"]] for f in frames},
        units={unit: [frame for frame, _ in counts[unit].most_common()] for unit in sorted(counts) if unit},
        relations=[[row["type"], row["parent"], row["child"]] for row in relations],
    )


def framenet_documents(rows: list[Row], size: int = _SENTENCES_A_DOCUMENT) -> Iterator[Document]:
    """Our tokenizer cuts the text. Only elements of rank 1 count."""
    for _, numbered in groupby(enumerate(rows), lambda pair: (pair[1].get("doc"), pair[0] // size)):
        group = [row for _, row in numbered]
        text = "\n".join(row["text"] for row in group)
        starts = list(accumulate((len(row["text"]) + 1 for row in group), initial=0))
        document = Document.of_sentences(text, [token_spans(text, begin, end - 1) for begin, end in pairwise(starts)])
        document.name = group[0].get("doc", "")
        for frame, shift in (
            (frame, start) for row, start in zip(group, starts, strict=False) for frame in row["frames"]
        ):
            elements = (
                ((e["start"] + shift, e["end"] + shift), e["name"], False) for e in frame["fes"] if e["rank"] == 1
            )
            target = [(begin + shift, end + shift) for begin, end in frame["target"]]
            if add_frame(document, frame["frame"], target, elements) and frame["status"] == "UNANN":
                document.extras.setdefault(UNFINISHED, set()).add(len(document.frames) - 1)
        yield document


def huric_documents(data: Path, language: str) -> Iterator[Document]:
    for row in read_jsonl(data / f"corpora/huric/{language}.jsonl.xz"):
        document = Document.of_words([row["tokens"]])
        tokens = document.tokens
        tokens.pos, tokens.lemmas = row["pos"], row["lemmas"]
        for frame in row["frames"]:
            own = (e for e in frame["fes"] if e["tokens"])
            elements = [
                ((tokens.begins[min(e["tokens"])], tokens.ends[max(e["tokens"])]), e["name"], False) for e in own
            ]
            add_frame(document, frame["frame"], [(tokens.begins[i], tokens.ends[i]) for i in frame["target"]], elements)
        yield document
