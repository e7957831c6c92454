"""Gathers the gold examples that the encoder trains on and is checked against."""

from pathlib import Path

from training.corpora import treebanks
from training.corpora.entities import entity_examples, read_brat, read_pubtator
from training.corpora.example import Example
from training.corpora.splits import split_of


def brat_examples(data: Path, corpus: str, split: str) -> list[Example]:
    documents = read_brat(data / f"clinical/{corpus}/all.tar.xz")
    return [e for d in documents if split_of(corpus, d.name) == split for e in entity_examples(d, corpus)]


def training_examples(data: Path) -> list[Example]:
    """Returns every training sentence, before leaks are removed."""
    examples = [
        *treebanks.read_craft(data, "train"),
        *treebanks.read_propbank_ewt(data, "train"),
        *treebanks.read_gum(data, "train"),
        *treebanks.read_masc(data),
        *treebanks.read_frame_examples(data),
        *brat_examples(data, "maccrobat", "train"),
        *brat_examples(data, "chia", "train"),
    ]
    for corpus in ("bc5cdr", "biored", "ncbi-disease"):
        for abstract in read_pubtator(data / f"clinical/{corpus}/train.pubtator.xz"):
            examples += entity_examples(abstract, corpus)
    return examples
