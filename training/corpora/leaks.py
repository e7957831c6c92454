"""Keeps evaluation documents and sentences out of the training data."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from clinicas.stages.text.splitter import sentence_spans
from training.corpora.entities import read_brat, read_pubtator
from training.corpora.example import Example
from training.corpora.files import read_columns, read_jsonl, read_text
from training.corpora.splits import split_of

# Shorter sentences, such as "Thanks." or "No fever.", recur by chance.
_MIN_LETTERS = 20


def _fingerprint(sentence: str) -> str:
    return re.sub(r"[^a-z0-9]", "", sentence.lower())


class LeakFilter:
    """Knows every dev and test document and sentence, including those of sets that no head trains on."""

    def __init__(self, data: Path) -> None:
        self._documents: set[str | None] = set()
        self._sentences: set[str] = set()
        for document, sentences in _evaluation_texts(data):
            self._documents.add(document)
            self._sentences.update(map(_fingerprint, sentences))

    def keep(self, examples: Iterable[Example]) -> list[Example]:
        return [example for example in examples if not self._leaks(example)]

    def _leaks(self, example: Example) -> bool:
        fingerprint = _fingerprint("".join(example.words))
        repeated = len(fingerprint) >= _MIN_LETTERS and fingerprint in self._sentences
        return repeated or _document_key(example.document) in self._documents


def _document_key(name: str) -> str:
    """FrameNet names MASC's documents with a collection prefix, and its calls with a suffix."""
    return re.sub(r"^\w.*?__|\.ascii.*", "", name)


def _sentences(text: str) -> list[str]:
    return [text[begin:end] for begin, end in sentence_spans(text, 0, len(text))]


def _evaluation_texts(data: Path) -> Iterator[tuple[str | None, list[str]]]:
    for split in ("dev", "test"):
        for corpus in ("craft", "ud-ewt", "gum"):
            for comments, _ in read_columns(data / f"corpora/{corpus}/{split}.conllu.xz"):
                yield comments.get("newdoc id"), [comments["text"]]
        for row in read_jsonl(data / f"corpora/framenet-1.7/fulltext-{split}.jsonl.xz"):
            yield _document_key(row["doc"]), [row["text"]]
        for corpus in ("bc5cdr", "biored", "ncbi-disease"):
            for abstract in read_pubtator(data / f"clinical/{corpus}/{split}.pubtator.xz"):
                yield abstract.name, []
        mentions = read_text(data / f"clinical/medmentions-types/{split}.conll.xz")
        yield from ((pmid, []) for pmid in re.findall(r"-DOCSTART- \((\d+)\)", mentions))
        for case in read_brat(data / f"clinical/phee/{split}.tar.xz"):
            yield case.name.partition("_")[0], [case.text]
    for _, rows in read_columns(data / "corpora/challenge-srl/test.conll.xz"):
        yield None, ["".join(row[2] for row in rows)]
    for note in read_jsonl(data / "clinical/mtsamples/notes.jsonl.xz"):
        if split_of("mtsamples", str(note["id"])) != "train":
            yield f"mtsamples-{note['id']}", _sentences(note["text"])
