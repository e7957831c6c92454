"""Scores tags and sentence ends on MTSamples notes, from raw text, against the labels in `labels/`."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.scoring import accuracy, f1
from clinicas import Pipeline, load
from clinicas.text_files import read_rules
from training.corpora.notes import read_mtsamples

_LABELS = Path(__file__).with_name("labels")
_WRAP_WIDTH = 72


def tagged_words(pipeline: Pipeline, notes: dict[str, str]) -> Iterator[tuple[str, str, str | None]]:
    """Yields each labelled word with its label and our tag, which is None if we cut it otherwise."""
    for note, offset, labels in read_rules(_LABELS / "mtsamples-pos.tsv"):
        if note in notes:
            tokens = pipeline(notes[note]).tokens
            ours = dict(zip(zip(tokens.begins, tokens.ends, strict=True), tokens.pos, strict=True))
            for start, length, tag in re.findall(r"(\d+)\+(\d+)=(\S+)", labels):
                begin = int(offset) + int(start)
                end = begin + int(length)
                yield notes[note][begin:end], tag, ours.get((begin, end))


def _hard_wrap(text: str) -> str:
    """Turns spaces into line breaks, which keeps every offset."""
    return re.sub(rf"(?=[^\n]{{{_WRAP_WIDTH + 1}}})([^\n]{{1,{_WRAP_WIDTH}}}) ", "\\1\n", text)


def sentence_ends(
    notes: dict[str, str], retype: Callable[[str], str]
) -> tuple[set[tuple[str, int]], set[tuple[str, int]]]:
    """Returns the labelled ends and ours."""
    pipeline = load(stages=["sentences"])
    gold: set[tuple[str, int]] = set()
    ours: set[tuple[str, int]] = set()
    for note, begin, end, ends, unscored in read_rules(_LABELS / "mtsamples-sentences.tsv"):
        if note in notes:
            gold.update((note, int(offset)) for offset in ends.split())
            found = (sentence.end for sentence in pipeline(retype(notes[note])).sentences)
            ours.update((note, e) for e in found if int(begin) < e <= int(end) and str(e) not in unscored.split())
    return gold, ours


def note_scores(pipeline: Pipeline, data: Path, split: str) -> Iterator[tuple[str, float]]:
    notes = read_mtsamples(data, split)
    _, gold, ours = zip(*tagged_words(pipeline, notes), strict=True)
    yield "clinical_pos", accuracy(gold, ours)
    yield "clinical_sentence_f1", f1(*sentence_ends(notes, str))
    yield "clinical_wrapped_sentence_f1", f1(*sentence_ends(notes, _hard_wrap))
