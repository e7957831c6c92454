"""Labels unannotated sentences with a larger model, for the shipped one to learn from."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from clinicas import Pipeline, load
from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Span
from clinicas.models.shared import encode
from clinicas.models.tags import LabelledSpan
from training.corpora import treebanks
from training.corpora.entities import read_brat
from training.corpora.example import Example, Proposition, save_examples
from training.corpora.files import read_jsonl, read_lines
from training.corpora.notes import training_notes

_SENTENCES_A_TEXT = 40
# A sentence keeps its entity labels only if the teacher is this sure of every mention.
_MIN_CONFIDENCE = 0.7


def _texts(data: Path, kind: str) -> Iterator[tuple[str, str]]:
    if kind == "notes":
        yield from training_notes(data)
        cases = read_brat(data / "clinical/phee/train.tar.xz")
        yield from ((case.name.partition("_")[0], case.text) for case in cases)
        return
    if kind == "abstracts":
        sentences = [line.split("\t")[2] for line in read_lines(data / "corpora/genia/train.trees.tsv.xz")]
    else:
        examples = [*treebanks.read_gum(data, "train"), *treebanks.read_frame_examples(data)[::2]]
        sentences = [" ".join(example.words) for example in examples]
        sentences += [row["text"] for row in read_jsonl(data / "corpora/framenet-1.7/exemplars-train.jsonl.xz")[::10]]
    remaining = iter(sentences)
    while group := list(islice(remaining, _SENTENCES_A_TEXT)):
        yield kind, "\n\n".join(group)


def _name_relative_pronouns(example: Example) -> None:
    """CRAFT labels them `dep`, which a teacher picks up. cTAKES, like our other corpora, gives their role."""
    assert example.heads and example.deprels and example.pos
    for index, head in enumerate(example.heads):
        if example.deprels[index] == "dep" and example.pos[index] in ("WDT", "WP"):
            siblings = {label for other, label in zip(example.heads, example.deprels, strict=True) if other == head}
            has_subject = siblings & {"nsubj", "nsubjpass"}
            example.deprels[index] = "dobj" if has_subject else "nsubjpass" if "auxpass" in siblings else "nsubj"


def _examples(document: Document, entities: list[tuple[LabelledSpan, float]], kind: str) -> Iterator[Example]:
    tokens = document.tokens

    def within(sentence: range, spans: list[tuple[Span, str | None]]) -> list[LabelledSpan]:
        located = ((tokens.overlapping(span), label) for span, label in spans)
        return [
            (indices.start - sentence.start, indices.stop - sentence.start, label)
            for indices, label in located
            if indices.start in sentence and label and label != "O"
        ]

    for sentence in document.sentence_ranges():
        first, words = sentence.start, slice(sentence.start, sentence.stop)
        begin, end = tokens.begins[first], tokens.ends[sentence[-1]]
        example = Example(
            source="silver",
            document=document.name,
            words=tokens.words[words],
            pos=tokens.pos[words],
            lemmas=tokens.lemmas[words],
            chunks=within(sentence, [(c, c.label) for c in document.chunks if begin <= c.begin < end]),
            heads=[head - first + 1 if head >= 0 else 0 for head in tokens.heads[words]],
            deprels=tokens.deprels[words],
        )
        if kind != "abstracts":
            _name_relative_pronouns(example)
            example.predicates_marked = "all"
            example.propositions = [
                Proposition(
                    tokens.overlapping(p).start - first,
                    p.roleset or "",
                    within(sentence, [(r, r.label) for r in p.roles]),
                )
                for p in document.propositions
                if begin <= p.begin < end
            ]
        mentions = [(span, confidence) for span, confidence in entities if span[0] in sentence]
        if kind == "notes" and all(confidence >= _MIN_CONFIDENCE for _, confidence in mentions):
            example.entities = [(start - first, stop - first, group) for (start, stop, group), _ in mentions]
        yield example


def label(pipeline: Pipeline, tagger: Settings, data: Path, kind: str) -> Iterator[Example]:
    splitter = load(stages=["tokens"])
    seen = set()
    for name, text in _texts(data, kind):
        entities = encode(splitter(text), tagger).entities() if kind == "notes" else []
        for example in _examples(pipeline(Document(text, name)), entities, kind):
            if (words := tuple(example.words)) not in seen:
                seen.add(words)
                yield example


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and clinical/")
    parser.add_argument("teacher", type=Path, help="an exported model")
    parser.add_argument("tagger", type=Path, help="an exported model, for the mentions of notes")
    parser.add_argument("kind", choices=["notes", "abstracts", "general"])
    parser.add_argument("output", type=Path, help="holds corpus text, so keep it out of the repository")
    options = parser.parse_args()
    stages = ["chunks", "dependencies"] if options.kind == "abstracts" else ["chunks", "roles"]
    pipeline = replace(load(stages=stages), settings=Settings(encoder=options.teacher))
    save_examples(label(pipeline, Settings(encoder=options.tagger), options.data, options.kind), options.output)


if __name__ == "__main__":
    main()
