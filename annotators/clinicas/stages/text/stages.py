"""The `sections`, `sentences` and `tokens` stages."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Section, Span
from clinicas.document.tokenizer import token_spans
from clinicas.document.tokens import Tokens
from clinicas.stages.text.layout import layout_of
from clinicas.stages.text.section_patterns import find_by_patterns
from clinicas.stages.text.sectionizer import UNTITLED, FoundSection
from clinicas.stages.text.spacy_engines import medspacy_sections, pyrush_sentences

_Splitter = Callable[[str, int, int], Iterable[tuple[int, int]]]
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


def add_single_section(document: Document, _: Settings) -> None:
    """Makes the whole note one untitled section, as cTAKES' default pipeline does."""
    document.sections = [Section(0, len(document.text), UNTITLED, UNTITLED)]


def add_sections(document: Document, settings: Settings) -> None:
    """Sets a document's `sections`, by our headings or by the user's patterns."""
    patterns = settings.section_patterns
    _add_found_sections(
        document, find_by_patterns(document.text, patterns) if patterns else layout_of(document).sections
    )


def add_medspacy_sections(document: Document, _: Settings) -> None:
    """Sets a document's `sections` with medspaCy's sectionizer."""
    _add_found_sections(document, medspacy_sections(document.text))


def _add_found_sections(document: Document, found: list[FoundSection]) -> None:
    if not (document.sentences or document.tokens):
        document.sections = [_section(document.text, s, s.begin, s.end) for s in found if s.begin < s.end or not s.end]
        return
    # The input's sentences and tokens must each lie in one section, so headings stay in and cuts avoid them.
    given = document.sentences or list(map(Span, document.tokens.begins, document.tokens.ends))
    splits_span = _inside(given)
    found = found[:1] + [section for section in found[1:] if not splits_span(section.start)]
    edges = pairwise([0, *(section.start for section in found[1:]), len(document.text)])
    document.sections = [_section(document.text, s, *edge) for s, edge in zip(found, edges, strict=True)]


def _section(text: str, found: FoundSection, begin: int, end: int) -> Section:
    heading = None if found.name == UNTITLED else text[found.start : found.begin]
    return Section(begin, end, found.name, found.name, heading)


def _inside(spans: Sequence[Span]) -> Callable[[int], bool]:
    """Returns a test for whether an offset is strictly inside one of the sorted spans."""
    begins = [span.begin for span in spans]
    reach = [0, *accumulate((span.end for span in spans), max)]
    return lambda offset: reach[bisect_left(begins, offset)] > offset


def _disjoint(spans: Sequence[Span]) -> list[tuple[int, int]]:
    """Trims overlaps, which XMI input may have, so that no text is read twice."""
    reach = accumulate((span.end for span in spans), max, initial=0)
    return [(max(span.begin, done), span.end) for span, done in zip(spans, reach, strict=False) if span.end > done]


def add_sentences(document: Document, _: Settings, split: _Splitter | None = None) -> None:
    """Sets a document's `sentences`, within its sections. `split`, if given, takes the place of our splitter."""
    text, tokens = document.text, document.tokens
    sentences_in = partial(split, text) if split else layout_of(document).sentences
    spans = [span for section in _disjoint(document.sections) for span in sentences_in(*section)]
    if not tokens:
        document.sentences = [Span(*span) for span in spans]
        return
    # Given tokens are never cut or left out: a sentence starts at the first token that starts in it.
    token_begins = set(tokens.begins)
    starts = {bisect_left(tokens.begins, begin) for begin, _ in spans if begin in token_begins}
    starts.update(bisect_left(tokens.begins, section.begin) for section in document.sections)
    ranges = pairwise(sorted(starts | {0, len(tokens)}))
    document.sentences = [Span(tokens.begins[start], max(tokens.ends[start:stop])) for start, stop in ranges]


def add_pyrush_sentences(document: Document, settings: Settings) -> None:
    """Sets a document's `sentences` with medspaCy's splitter, PyRuSH."""
    add_sentences(document, settings, pyrush_sentences)


def add_tokens(document: Document, _: Settings) -> None:
    """Cuts each sentence into tokens, unless the document has tokens, and records the line breaks."""
    text = document.text
    if not document.tokens:
        spans = [span for sentence in _disjoint(document.sentences) for span in token_spans(text, *sentence)]
        document.tokens = Tokens.over(text, spans)
    document.line_breaks = [
        match.span() for section in _disjoint(document.sections) for match in _LINE_BREAK.finditer(text, *section)
    ]
