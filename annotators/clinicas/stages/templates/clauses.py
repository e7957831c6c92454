"""Divides a report into sentences, clauses and words, and finds the words that nothing explains."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise

from clinicas.stages.templates.cleaning import CleanText
from clinicas.stages.templates.template import Vocabulary

Range = tuple[int, int]

# "This proved to be an artefact" goes on about the sentence before it.
_SENTENCE_END = re.compile(
    r"(?:[.;] |(?<=\))\.|(?<=[a-z]{3})\.(?=[a-z]{3})|\.(?=\()| [-*•] (?=[a-z]{4})| \(?(?:\d|[a-f])\) )"
    r"(?!(?:this|these|it|they|however|but|none(?! of the )|all (?:are|were|of them|but)|of (?:these|them)|which)\b)"
)
_CLAUSE_START = re.compile(r"[,:;(]|\)|\.(?!\d)| (?=(?:and|with|without|but|as well as|although|whereas|while) )")
_AND = (" and ", " as well as ")
_DENIAL = re.compile(r"\b(?:not|none|negative|absent|neither)\b")
_MAX_ITEM_WORDS = 5
_DELAYED_VERB = re.compile(r", (?:is|are|was|were) (?:not|absent|negative|lacking)\b")
_ABBREVIATIONS = ("cm", "em", "ern", "mm", "max", "approx")
_NEW_LINE = re.compile(r"\n[ \t]*(?=[A-Z][a-z])")
_NEW_PARAGRAPH = re.compile(r"(?<=[^:\s])[ \t\r]*\n[ \t\r]*\n\s*(?=[A-Z][a-z])")
_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)?|[?<>%]|(?<=[a-z] )/(?= [a-z])(?! or )")
# A scan loses full stops, so a sentence is read no further than this from a match.
_REACH = 250


def hull(spans: Sequence[Range]) -> Range:
    """Returns the least span that holds them all."""
    return min(begin for begin, _ in spans), max(end for _, end in spans)


def _is_new(clause: str) -> bool:
    """Whether a clause adds something new, and is neither a denial nor one more item, as "and the bladder" is."""
    if _DENIAL.search(clause):
        return False
    return clause.startswith(" with") or (clause.startswith(_AND) and len(clause.split()) > _MAX_ITEM_WORDS)


class Ranges:
    """Spans of a text, which may overlap."""

    def __init__(self, spans: Iterable[Range]) -> None:
        self._merged: list[Range] = []
        for begin, end in sorted(spans):
            if self._merged and begin <= self._merged[-1][1]:
                self._merged[-1] = self._merged[-1][0], max(end, self._merged[-1][1])
            else:
                self._merged.append((begin, end))

    def overlaps(self, begin: int, end: int) -> bool:
        """Whether any of them shares a character with a span."""
        count = bisect_left(self._merged, (end, 0))
        return count > 0 and begin < self._merged[count - 1][1]


def _is_in(word: re.Match[str], explained: Sequence[Ranges]) -> bool:
    return any(spans.overlaps(*word.span()) for spans in explained)


class Clauses:
    """The sentences and clauses of a report's clean text."""

    def __init__(self, clean: CleanText, written: str, label: re.Pattern[str] | None) -> None:
        self._text = text = clean.text
        self._labels = [0, *(match.start() for match in (label.finditer(text) if label else ())), len(text) + 1]
        ends = (
            match.end()
            for match in _SENTENCE_END.finditer(text)
            if not text.endswith(_ABBREVIATIONS, 0, match.start())
            or not written[clean.original(match.end(), match.end())[0]].islower()
            or match[0] != ". "
        )
        lines, paragraphs = (
            [clean.cleaned(gap.end(), gap.end() + 1)[0] for gap in pattern.finditer(written)]
            for pattern in (_NEW_LINE, _NEW_PARAGRAPH)
        )
        self._sentence_starts = sorted([0, *ends, *paragraphs, len(text) + 1])
        self._clause_starts = sorted([*lines, *(match.start() for match in _CLAUSE_START.finditer(text))])
        self._words = list(_WORD.finditer(text))
        self._word_starts = [word.start() for word in self._words]

    def sentence(self, begin: int, end: int) -> Range:
        """Returns the span of the sentence around a span."""
        starts = self._sentence_starts
        first, after = starts[bisect_right(starts, begin) - 1], starts[bisect_left(starts, end)]
        return max(first, begin - _REACH), min(after, end + _REACH, len(self._text))

    def statement(self, begin: int, end: int, others: Ranges, is_count: bool) -> Range:
        """Returns the clauses of a span, and their neighbours as far as one that makes a statement of its own.

        In "invades the fat, probably, with free margins", the statement of the depth takes in "probably".

        Args:
            begin: The start of the span.
            end: Its end.
            others: Where the report makes its other statements.
            is_count: Whether "and" and "with" go on about it, as in "3 nodes with granulomas". Otherwise they add
                something new, as a rule.
        """
        first, last = self.sentence(begin, end)
        first = max(first, self._labels[bisect_right(self._labels, begin) - 1])
        last = min(last, self._labels[bisect_left(self._labels, end)])
        cuts = self._clause_starts
        before = [first, *cuts[bisect_right(cuts, first) : bisect_right(cuts, begin)]]
        after = [*cuts[bisect_left(cuts, end) : bisect_left(cuts, last)], last]
        while len(before) > 1 and not others.overlaps(before[-2], before[-1]):
            if not is_count and self._text.startswith(_AND, before[-1]):
                break
            before.pop()
        while len(after) > 1 and not others.overlaps(after[0], after[1]):
            if not is_count and _is_new(self._text[after[0] : after[1]]):
                break
            after.pop(0)
        # The verb may come after an aside: "venous invasion, unlike perineural invasion, is absent".
        if verb := _DELAYED_VERB.search(self._text, after[0], last):
            return before[-1], next(cut for cut in after if cut >= verb.end())
        return before[-1], after[0]

    def label(self, offset: int) -> Range:
        """Returns the clause before the last colon that precedes an offset in its sentence. It may be empty."""
        first, _ = self.sentence(offset, offset + 1)
        if (colon := self._text.rfind(":", first, offset)) <= first:
            return first, first
        count = bisect_left(self._clause_starts, colon)
        return max(first, self._clause_starts[count - 1] if count else 0), colon

    def sequel(self, begin: int, others: Ranges) -> Range:
        """Returns the clauses from an offset to the end of the next sentence, as far as one that holds a statement."""
        _, end = self.sentence(begin, begin)
        _, last = self.sentence(min(end + 1, len(self._text)), min(end + 1, len(self._text)))
        cuts = self._clause_starts
        edges = [begin, *cuts[bisect_right(cuts, begin) : bisect_left(cuts, last)], last]
        return begin, next((start for start, stop in pairwise(edges) if others.overlaps(start, stop)), last)

    def find(self, wanted: Container[str], span: Range, explained: Sequence[Ranges]) -> list[re.Match[str]]:
        """Returns the wanted words in a span that lie in none of `explained`."""
        return [word for word in self._within(span) if word[0] in wanted and not _is_in(word, explained)]

    def unknown_words(
        self, span: Range, explained: Sequence[Ranges], known: Sequence[Vocabulary]
    ) -> list[re.Match[str]]:
        """Returns the words in a span that are neither explained nor in a vocabulary."""
        unlisted = (word for word in self._within(span) if not any(word[0] in own.words for own in known))
        if not (rest := [word for word in unlisted if not _is_in(word, explained)]):
            return []
        phrases = Ranges(m.span() for own in known if own.phrases for m in own.phrases.finditer(self._text, *span))
        return [
            word
            for word in rest
            if not phrases.overlaps(*word.span())
            and not any(joined in own.words for joined in self._joined(word) for own in known)
        ]

    def _within(self, span: Range) -> list[re.Match[str]]:
        return self._words[bisect_left(self._word_starts, span[0]) : bisect_left(self._word_starts, span[1])]

    def _joined(self, word: re.Match[str]) -> Iterator[str]:
        """Yields what a word makes with each neighbour, as a scan breaks words: "dent ate"."""
        number = bisect_left(self._word_starts, word.start())
        for first in range(max(0, number - 1), min(number + 1, len(self._words) - 1)):
            yield self._words[first][0] + self._words[first + 1][0]
