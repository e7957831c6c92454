"""Reads the syntax and PropBank corpora."""

from collections.abc import Iterator
from pathlib import Path

from clinicas.document.tree import TOP, Tree
from clinicas.models.tags import LabelledSpan
from clinicas.readers.clearnlp import Word, ctakes_labels, sure_from_universal
from clinicas.readers.conll import PREDICATE_LABELS, bracket_spans, column_trees, word_rows
from clinicas.readers.penn import BRACKETS, read_trees
from training.corpora.chunks import chunk_spans
from training.corpora.example import Example, Proposition
from training.corpora.files import read_columns, read_jsonl, read_lines

_ROUND_BRACKETS = {"-LSB-": "-LRB-", "-RSB-": "-RRB-"}
_INFLECTED = {"NNS", "NNPS", "VBD", "VBG", "VBN", "VBP", "VBZ", "JJR", "JJS", "RBR", "RBS"}
_CLIPPED = {"n't", "n’t", "ca", "wo", "'ll", "’ll", "'d", "’d", "'ve", "’ve"}


def role_label(propbank_label: str) -> str:
    """Gives cTAKES' spelling: `ARG0` is `A0` and `ARGM-TMP` is `AM-TMP`."""
    return propbank_label.replace("ARG", "A").removesuffix("-DSP")


def _lemma(form: str, word: Word) -> str | None:
    """Only inflection is undone. The corpora disagree on the rest, such as numbers and pronouns."""
    inflects = word.pos in _INFLECTED or (word.pos in ("MD", "RB", "VB") and form.lower() in _CLIPPED)
    if not inflects:
        return form.lower()
    return word.lemma if word.lemma.isalpha() else None


def _conllu(path: Path, source: str) -> Iterator[tuple[str, Example]]:
    document = ""
    for comments, rows in read_columns(path):
        document = comments.get("newdoc id", document)
        rows = word_rows(rows)
        words = [Word(int(row[0]), row[2].lower(), row[4], int(row[6]), row[7]) for row in rows]
        example = Example(source=source, document=document, words=[row[1] for row in rows])
        example.pos = [word.pos for word in words]
        example.lemmas = [_lemma(form, word) for form, word in zip(example.words, words, strict=True)]
        if source == "craft":
            example.heads, example.deprels = [word.head for word in words], list(ctakes_labels(words))
        else:
            example.heads, example.deprels = sure_from_universal(words)
        yield comments["sent_id"], example


def _trees(path: Path) -> Iterator[Tree]:
    return (next(read_trees(line.split("\t")[2]), Tree(0, 0, TOP)) for line in read_lines(path))


def read_craft(data: Path, split: str) -> list[Example]:
    examples = [example for _, example in _conllu(data / f"corpora/craft/{split}.conllu.xz", "craft")]
    for example, tree in zip(examples, _trees(data / f"corpora/craft/{split}.trees.tsv.xz"), strict=True):
        if len(tree.leaves()) == len(example.words):
            example.chunks, example.phrases = chunk_spans(tree), tree.phrases()
    return examples


def read_gum(data: Path, split: str) -> list[Example]:
    return [example for _, example in _conllu(data / f"corpora/gum/{split}.conllu.xz", "gum")]


def read_ud_ewt(data: Path, split: str) -> dict[str, Example]:
    return dict(_conllu(data / f"corpora/ud-ewt/{split}.conllu.xz", "ewt"))


def read_propbank_ewt(data: Path, split: str) -> list[Example]:
    """Reads roles and chunks, with UD's tags, lemmas and converted dependencies where the words agree."""
    universal = read_ud_ewt(data, split)
    examples = []
    for sentence_id, example in _propbank(data / f"corpora/propbank-ewt/{split}.conll.xz", "ewt"):
        example.predicates_marked = "all"
        if (twin := universal.get(sentence_id)) and twin.words == example.words:
            example.pos, example.lemmas = twin.pos, twin.lemmas
            example.heads, example.deprels = twin.heads, twin.deprels
        examples.append(example)
    return examples


def read_masc(data: Path) -> list[Example]:
    examples = [example for _, example in _propbank(data / "corpora/masc/propbank-train.conll.xz", "masc")]
    trees = _trees(data / "corpora/masc/train.trees.tsv.xz")
    with_functions = {tuple(leaf.word for leaf in tree.leaves()): tree.phrases() for tree in trees}
    for example in examples:
        example.predicates_marked = "verbs"
        example.phrases = with_functions.get(tuple(example.words))
    return examples


def read_frame_examples(data: Path) -> list[Example]:
    """Reads the frame files' illustrations, which mark one predicate each."""
    return [
        Example(
            source="frames",
            document=row["id"],
            words=[BRACKETS.get(token, token) for token in row["tokens"]],
            propositions=[
                Proposition(
                    row["rel"][0],
                    row["roleset"],
                    [(span["start"], span["end"], role_label(span["label"])) for span in row["args"]],
                )
            ],
        )
        for row in read_jsonl(data / "corpora/propbank-frames/examples-general.jsonl.xz")
        if row["rel"] and not row["has_traces"]
    ]


def _propbank(path: Path, source: str) -> Iterator[tuple[str, Example]]:
    for comments, rows in read_columns(path):
        (tree,) = column_trees([row[5] for row in rows], [row[4] for row in rows])
        predicates = [index for index, row in enumerate(rows) if row[7] != "-"]
        yield (
            comments["sent_id"],
            Example(
                source=source,
                document=rows[0][0],
                words=[BRACKETS.get(row[3], row[3]) for row in rows],
                pos=[_ROUND_BRACKETS.get(row[4], row[4]) for row in rows],
                chunks=chunk_spans(tree),
                phrases=tree.phrases(),
                propositions=[
                    Proposition(index, rows[index][7], _arguments([row[9 + column] for row in rows]))
                    for column, index in enumerate(predicates)
                ],
            ),
        )


def _arguments(column: list[str]) -> list[LabelledSpan]:
    spans = bracket_spans(column)
    return [(start, stop, role_label(label)) for start, stop, label in spans if label not in PREDICATE_LABELS]
