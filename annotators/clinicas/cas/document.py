"""A note and its layers. Offsets count code points, so `text[begin:end]` is what a span covers."""

import datetime
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any


@dataclass(slots=True)
class Span:
    begin: int
    end: int
    # Its id in the XMI file it was read from; 0 for a new annotation.
    xmi_id: int = field(default=0, kw_only=True, repr=False, compare=False)


@dataclass(slots=True)
class Section(Span):
    name: str | None = None
    title: str | None = None
    heading: str | None = None


@dataclass(slots=True)
class Chunk(Span):
    label: str | None = None


@dataclass(slots=True)
class Mark(Span):
    """A span that is no more than its cTAKES type, such as `Paragraph` or `MeasurementAnnotation`."""

    kind: str
    # A list's entries.
    items: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class Concept:
    name: str | None = None
    scheme: str | None = None
    code: str | None = None
    cui: str | None = None
    tui: str | None = None


@dataclass(slots=True)
class Evidence(Span):
    """The words behind one part of a mention's status."""

    text: str
    effect: str
    # "cue", or "section" for a heading.
    source: str


@dataclass(slots=True)
class Attribute(Span):
    """A drug's strength, dose, form, route, frequency, duration or change, or a lab test's value."""

    text: str
    kind: str
    value: str
    unit: str | None = None

    @property
    def normal(self) -> str:
        """The value with its unit, such as `20 mg` or `2 per day`."""
        return f"{self.value}{' per ' if self.kind == 'frequency' else ' '}{self.unit}" if self.unit else self.value


@dataclass(slots=True)
class Mention(Span):
    """A clinical entity. Its status is unassessed while `polarity` is 0."""

    text: str
    group: str
    concepts: tuple[Concept, ...] = ()
    discovery: int = 0
    polarity: int = 0
    uncertainty: int = 0
    history: int = 0
    conditional: bool = False
    generic: bool = False
    subject: str | None = None
    # A drug that the patient is allergic to, and so does not take.
    allergy: bool = False
    # A drug that was stopped or held. It is history too.
    stopped: bool = False
    # At most one of each kind.
    attributes: tuple[Attribute, ...] = ()
    # XMI has no place for this, so a status that was read from XMI has none.
    evidence: tuple[Evidence, ...] = field(default=(), compare=False)

    def attribute(self, kind: str) -> Attribute | None:
        return next((attribute for attribute in self.attributes if attribute.kind == kind), None)

    @property
    def negated(self) -> bool:
        return self.polarity == -1

    @property
    def status(self) -> str:
        """One word for all of the above, which is `current` only if the patient has or takes it now."""
        reasons = {
            "negated": self.negated,
            "family": self.subject in ("family_member", "donor_family_member"),
            "other_person": self.subject not in (None, "", "patient"),
            "hypothetical": self.conditional,
            "generic": self.generic,
            "uncertain": self.uncertainty,
            "allergy": self.allergy,
            "stopped": self.stopped,
            "past": self.history,
            "unassessed": not self.polarity,
        }
        return next((word for word, holds in reasons.items() if holds), "current")


@dataclass(slots=True)
class Modifier(Span):
    text: str


@dataclass(slots=True)
class Role(Span):
    """An argument of a predicate. XMI keeps only its head, so a role read from XMI spans just that."""

    label: str
    head: Span


@dataclass(slots=True)
class Proposition(Span):
    """A predicate, which is the span, and its arguments."""

    roleset: str | None
    roles: list[Role]


@dataclass(slots=True)
class Relation:
    category: str
    first: Span
    second: Span
    xmi_id: int = field(default=0, kw_only=True, repr=False, compare=False)


@dataclass(slots=True)
class Tokens:
    """One column for each property, in text order. Line breaks are not among these tokens."""

    begins: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    pos: list[str | None] = field(default_factory=list)
    lemmas: list[str | None] = field(default_factory=list)
    # The index of each token's head; -1 for the top word of a sentence.
    heads: list[int] = field(default_factory=list)
    deprels: list[str | None] = field(default_factory=list)
    # Ids in the XMI file that the tokens and their dependency nodes came from. Empty if they are new.
    xmi_ids: list[int] = field(default_factory=list)
    node_xmi_ids: list[int] = field(default_factory=list)
    # Empty until the `norms` stage has run.
    norms: list[str | None] = field(default_factory=list)

    @classmethod
    def over(cls, text: str, spans: list[tuple[int, int]]) -> "Tokens":
        count = len(spans)
        begins, ends = [begin for begin, _ in spans], [end for _, end in spans]
        words = [text[begin:end] for begin, end in spans]
        return cls(begins, ends, words, [None] * count, [None] * count, [-1] * count, [None] * count)

    def __len__(self) -> int:
        return len(self.words)

    def overlapping(self, span: Span) -> range:
        return range(bisect_right(self.ends, span.begin), bisect_left(self.begins, span.end))

    def head_of(self, indices: range) -> int:
        """Returns the token that governs the others: the one nearest the top, and of those the last word."""
        if len(indices) == 1:
            return indices[0]
        governed_outside = [index for index in indices if self.heads[index] not in indices] or list(indices)
        if len(governed_outside) == 1:
            return governed_outside[0]
        return max(governed_outside, key=lambda i: (self.words[i][:1].isalnum(), -len(self.ancestors(i)), i))

    def ancestors(self, index: int) -> list[int]:
        """Lists the token and its heads up to the top. It stops early at a cycle, which XMI input may hold."""
        path = {index: None}
        while (index := self.heads[index]) >= 0 and index not in path:
            path[index] = None
        return list(path)


@dataclass(eq=False, repr=False)
class Document:
    text: str
    # Its id or, if it has none, its path below the folder it was found in, with forward slashes.
    name: str = ""
    # These come only from a table or a FHIR resource. cTAKES makes them up from folder names and file times.
    id: str | None = field(default=None, kw_only=True)
    patient: str | None = field(default=None, kw_only=True)
    date: datetime.date | None = field(default=None, kw_only=True)
    # The layers that are complete. A complete layer may be empty.
    layers: set[str] = field(default_factory=set)
    sections: list[Section] = field(default_factory=list)
    sentences: list[Span] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    line_breaks: list[tuple[int, int]] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    propositions: list[Proposition] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    # Only those added here; any that came in XMI stay in `source`.
    marks: list[Mark] = field(default_factory=list)
    # The XMI that the document came from, which holds whatever the layers do not.
    source: bytes | None = None
    # Work that the stages of one run share.
    scratch: dict[str, Any] = field(default_factory=dict)

    @property
    def iso_date(self) -> str | None:
        return self.date.isoformat() if self.date else None

    def covered_text(self, span: Span) -> str:
        return self.text[span.begin : span.end]

    def sentence_ranges(self) -> list[range]:
        """Divides the tokens by sentence. Tokens that lie between two sentences get a range of their own."""
        begins = self.tokens.begins
        cuts = {bisect_left(begins, edge) for s in self.sentences for edge in (s.begin, s.end)}
        return [range(*pair) for pair in pairwise(sorted(cuts | {0, len(begins)}))]

    def to_xmi(self) -> bytes:
        """Returns the document as cTAKES XMI, in UTF-8."""
        from clinicas.cas.writing import write_xmi

        return write_xmi(self)

    def to_json(self) -> bytes:
        """Returns the layers as one line of JSON, with code-point offsets."""
        from clinicas.cas.json_writing import write_json

        return write_json(self)
