"""A note and its layers."""

import datetime
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, islice, pairwise
from typing import TYPE_CHECKING, Any, Protocol

from clinicas.document.annotations import (
    Chain,
    Chunk,
    Event,
    Evidence,
    Fact,
    Finding,
    Frame,
    Happening,
    Mark,
    Mention,
    Proposition,
    Relation,
    Section,
    Span,
    Time,
)
from clinicas.document.tokens import Tokens
from clinicas.document.tree import Tree

# Marks a field that holds what a stage found, and so goes into JSON.
_RESULT = {"is_result": True}


@dataclass(frozen=True)
class XmiStyle:
    """How a document is written as XMI."""

    # Whether to write our own types too, which cTAKES refuses.
    has_extensions: bool = False
    # Whether an argument covers its whole phrase, where cTAKES has only the head.
    has_role_spans: bool = False


class LayerReader(Protocol):
    """Gives a document the layers of a file, as they are needed."""

    data: bytes

    def read(self, name: str) -> Any:
        """Returns the value of one of a document's fields."""


@dataclass(eq=False, repr=False)
class Document:
    """A note's text, with a field for each layer. Offsets count code points.

    Attributes:
        text: The note.
        name: Its id or, if it has none, its path below the folder that it was found in, with forward slashes.
        id: Its id, from a table, a message or a resource.
        patient: Its patient's id, from the same sources or from a flag.
        date: Its date, from the same sources or from the note's header.
        layers: The names of the stages whose layers are complete. A complete layer may be empty.
        sections: The bodies of its sections.
        sentences: Its sentences.
        tokens: Its tokens, with their tags, lemmas and dependencies.
        line_breaks: The offsets of its line breaks, which cTAKES counts as tokens.
        chunks: Its flat phrases.
        trees: The phrase structure of each sentence.
        mentions: Its clinical entities.
        propositions: Its predicates, with their PropBank roles.
        relations: The relations between its mentions, such as `treats`.
        facts: Its findings and procedures that have a site.
        chains: Its coreference chains.
        events: Its events.
        times: Its time expressions.
        time_links: The temporal relations between its events and times.
        timeline: Its clinical events, in time order.
        frames: Its FrameNet frames.
        smoking: Whether the patient smokes tobacco: `current`, `former` or `never`. None if the note does not say.
        pack_years: The patient's pack-years, or None.
        smoking_evidence: The sentences that give `smoking` and `pack_years`.
        case: The fields of the job's template, by column.
        extras: What plugins found, by their names. It is written to JSON.
        marks: The spans that the `paragraphs`, `lists` and `quantities` stages added, without those of XMI input.
    """

    text: str
    name: str = ""
    id: str | None = field(default=None, kw_only=True)
    patient: str | None = field(default=None, kw_only=True)
    date: datetime.date | None = field(default=None, kw_only=True)
    layers: set[str] = field(default_factory=set)
    sections: list[Section] = field(default_factory=list, metadata=_RESULT)
    sentences: list[Span] = field(default_factory=list, metadata=_RESULT)
    tokens: Tokens = field(default_factory=Tokens)
    line_breaks: list[tuple[int, int]] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list, metadata=_RESULT)
    trees: list[Tree] = field(default_factory=list, metadata=_RESULT)
    mentions: list[Mention] = field(default_factory=list, metadata=_RESULT)
    propositions: list[Proposition] = field(default_factory=list, metadata=_RESULT)
    relations: list[Relation] = field(default_factory=list, metadata=_RESULT)
    facts: list[Fact] = field(default_factory=list, metadata=_RESULT)
    chains: list[Chain] = field(default_factory=list, metadata=_RESULT)
    events: list[Event] = field(default_factory=list, metadata=_RESULT)
    times: list[Time] = field(default_factory=list, metadata=_RESULT)
    time_links: list[Relation] = field(default_factory=list, metadata=_RESULT)
    timeline: list[Happening] = field(default_factory=list, metadata=_RESULT)
    frames: list[Frame] = field(default_factory=list, metadata=_RESULT)
    smoking: str | None = field(default=None, kw_only=True, metadata=_RESULT)
    pack_years: float | None = field(default=None, kw_only=True, metadata=_RESULT)
    smoking_evidence: tuple[Evidence, ...] = field(default=(), kw_only=True, metadata=_RESULT)
    case: dict[str, Finding] = field(default_factory=dict, metadata=_RESULT)
    extras: dict[str, Any] = field(default_factory=dict, metadata=_RESULT)
    marks: list[Mark] = field(default_factory=list, metadata=_RESULT)
    # The XMI that the document came from, which holds whatever the layers do not.
    reader: LayerReader | None = field(default=None, kw_only=True)
    # In a run that writes pages, the path of its own below the index, without the ending.
    output_stem: str = ""
    xmi_style: XmiStyle = field(default_factory=XmiStyle)
    # Work that the stages of one run share.
    scratch: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_sentences(cls, text: str, sentences: Sequence[Sequence[tuple[int, int]]]) -> "Document":
        """Makes a document that has sentences and tokens.

        Args:
            text: The note.
            sentences: For each sentence, the begin and end of each of its tokens.
        """
        tokens = Tokens.over(text, [span for spans in sentences for span in spans])
        whole = [Span(spans[0][0], spans[-1][1]) for spans in sentences if spans]
        return cls(text, layers={"sentences", "tokens"}, sentences=whole, tokens=tokens)

    @classmethod
    def of_words(cls, sentences: Sequence[Sequence[str]]) -> "Document":
        """Makes a document from each sentence's words. Its text has a sentence on each line."""
        text = "\n".join(map(" ".join, filter(None, sentences)))
        words = list(chain.from_iterable(sentences))
        edges = list(accumulate([len(word) + 1 for word in words], initial=0))
        spans = zip(edges, [edge - 1 for edge in edges[1:]], strict=False)
        return cls.of_sentences(text, [list(islice(spans, len(own))) for own in sentences])

    def read_later(self, reader: LayerReader, names: Iterable[str]) -> None:
        """Leaves these fields unset until they are first used, and then takes them from the reader."""
        self.reader = reader
        for name in names:
            delattr(self, name)

    # Type checkers would take this to mean that any attribute exists.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in self.__dataclass_fields__ or not vars(self).get("reader"):
                raise AttributeError(f"'Document' object has no attribute '{name}'")
            value = vars(self)[name] = self.reader.read(name)
            return value

    @property
    def source(self) -> bytes | None:
        """The XMI that the document was read from, if any."""
        return self.reader.data if self.reader else None

    @property
    def iso_date(self) -> str | None:
        """The note's date as `2024-03-02`, or None."""
        return self.date.isoformat() if self.date else None

    def covered_text(self, span: Span) -> str:
        """Returns the text that a span covers."""
        return self.text[span.begin : span.end]

    def section_at(self, offset: int) -> Section | None:
        """Returns the section whose body holds an offset, or None if it is in a heading or in no section."""
        count = bisect_right(self.sections, offset, key=lambda section: section.begin)
        return self.sections[count - 1] if count and offset < self.sections[count - 1].end else None

    def sentence_ranges(self) -> list[range]:
        """Returns the token indices of each sentence. Tokens between two sentences get a range of their own."""
        begins = self.tokens.begins
        cuts = {bisect_left(begins, edge) for s in self.sentences for edge in (s.begin, s.end)}
        return [range(*pair) for pair in pairwise(sorted(cuts | {0, len(begins)}))]

    def to_xmi(self) -> bytes:
        """Returns the document as cTAKES XMI, in UTF-8.

        If it was read from XMI, everything in that file is kept except what has been changed or deleted.

        Raises:
            InputError: The text was changed, or an annotation that we do not read refers to a deleted one.
        """
        from clinicas.xmi.writing import write_xmi

        return write_xmi(self)

    def to_json(self) -> bytes:
        """Returns the layers as one line of JSON, with code-point offsets."""
        from clinicas.document.json_writing import write_json

        return write_json(self)

    def to_cas(self) -> Any:
        """Returns the document as a dkpro-cassis CAS."""
        from clinicas.xmi.cassis_merge import load_cas

        return load_cas(self.to_xmi(), has_extensions=self.xmi_style.has_extensions)

    def to_dataframe(self, table: str = "mentions") -> Any:
        """Returns a table of `--format csv`, such as `mentions` or `relations`, as a pandas data frame."""
        from clinicas.writers.tables import to_dataframe

        return to_dataframe([self], table)

    def to_html(self) -> bytes:
        """Returns the note as a page of the viewer, in UTF-8. The page needs no other file."""
        from clinicas.viewer.pages import note_page

        return note_page(self)

    def _repr_html_(self) -> str:
        from clinicas.viewer.pages import notebook_frame

        return notebook_frame(self)

    def __repr__(self) -> str:
        """Describes the document without quoting the note, since the result may end up in a log."""
        return f"<Document of {len(self.text):,} characters, with {', '.join(sorted(self.layers)) or 'no layers'}>"
