"""Mixes the corpus, the patterns and other text into the batches that the clinical model learns from."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from clinicas.config.settings import EMBEDDED
from clinicas.stages.clinical.labels import STATUSES
from clinicas.stages.clinical.model import SHORTEST_ROW, WINDOW
from clinicas.terminology.opening import plain_terms
from training.clinical.augment import Augmenter
from training.clinical.examples import Example, ExampleMaker
from training.clinical.passages import lone_sentences, passages
from training.clinical.patterns import Patterns
from training.corpora.entities import read_brat
from training.corpora.splits import split_of
from training.corpora.treebanks import read_ud_ewt
from training.notes.markup import MarkedMention, MarkedNote

_LONG_ROW, _WORDS_IN_BATCH = 3 * WINDOW, 12 * WINDOW
# The share of batches that hold lone sentences, and the share of those that come from patterns.
_SHORT_BATCHES, _PATTERNS = 0.22, 0.7
# The share of the case reports, and of the unlabelled notes, in each pass.
_OTHERS = 0.1


def case_reports(data: Path) -> Iterator[MarkedNote]:
    """Yields MACCROBAT's training reports, of whose labels only the negation of problems is learnt."""
    groups = {"Sign_symptom": "finding", "Disease_disorder": "disorder"}
    affirmed = [status for status in STATUSES if status not in ("negated", "resolved", "normal")]
    for case in read_brat(data / "clinical/maccrobat/all.tar.xz"):
        if split_of("maccrobat", case.name) == "train":
            note = MarkedNote(case.name, case.text, {"labels": "status"})
            for key, (begin, end, kind) in sorted(case.spans.items(), key=lambda item: item[1]):
                if kind in groups and (not note.mentions or note.mentions[-1].end <= begin):
                    statuses = ["negated", "resolved"] if case.polarities.get(key) == "NEG" else affirmed
                    note.mentions.append(MarkedMention(begin, end, [groups[kind]], statuses, False, {}))
            yield note


def everyday_words(data: Path) -> list[str]:
    """Lists the nouns and names of web text that are no part of any clinical term."""
    clinical = {word for term in plain_terms((EMBEDDED,)) for word in term.split()}
    tagged = {
        pair
        for example in read_ud_ewt(data, "train").values()
        for pair in zip(example.words, example.pos or [], strict=False)
    }
    nouns = {
        word
        for word, tag in tagged
        if tag in ("NN", "NNS", "NNP") and word.isalpha() and word.isascii() and len(word) > 2
    }
    return sorted(
        word for word in nouns if word.lower() not in clinical and word.lower().removesuffix("s") not in clinical
    )


def batches(
    notes: list[MarkedNote], others: list[list[MarkedNote]], everyday: list[str], maker: ExampleMaker, random: Random
) -> Iterator[tuple[Example, int, int]]:
    """Yields batches without end, each with its window's length and its number of rows.

    Each pass reads all of `notes`, and a share of each list in `others`. `everyday` words are no mentions.
    """
    augmenter, patterns = Augmenter(notes, everyday), Patterns(notes)
    sentences = [sentence for note in notes for sentence in lone_sentences(note) if sentence.text.strip()]
    sentences += (note for note in notes if len(note.text) < 8 * SHORTEST_ROW)

    def long_examples() -> Iterator[Example]:
        while True:
            chosen = notes + [note for more in others for note in random.sample(more, int(_OTHERS * len(more)))]
            parts = [part for note in chosen for part in passages(note, _LONG_ROW - 24, random)]
            parts += (patterns.note(random) for _ in range(len(notes)))
            random.shuffle(parts)
            yield from (maker.example(augmenter.vary(part, random), random) for part in parts)

    def short_examples() -> Iterator[Example]:
        while True:
            sentence = patterns.note(random) if random.random() < _PATTERNS else random.choice(sentences)
            yield maker.example(augmenter.vary(sentence, random), random)

    long_batches = maker.packed_batches(long_examples(), _LONG_ROW, _WORDS_IN_BATCH // _LONG_ROW)
    short_batches = maker.padded_batches(short_examples(), SHORTEST_ROW, _WORDS_IN_BATCH // SHORTEST_ROW)
    while True:
        if random.random() < _SHORT_BATCHES:
            yield next(short_batches), SHORTEST_ROW, _WORDS_IN_BATCH // SHORTEST_ROW
        else:
            yield next(long_batches), WINDOW, _WORDS_IN_BATCH // _LONG_ROW
