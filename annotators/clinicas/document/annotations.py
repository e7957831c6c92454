"""What the layers are made of. Offsets count code points, so `text[begin:end]` is what a span covers."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

# The values of a mention's `discovery`, which are cTAKES'.
DICTIONARY_LOOKUP, GOLD_DISCOVERY, ANNOTATOR = 1, 2, 3


@dataclass(slots=True)
class Span:
    """A stretch of the text. Every annotation with offsets is one.

    Attributes:
        begin: The offset of its first character.
        end: The offset just after its last character.
        xmi_id: Its id in the XMI file that it was read from, or 0 if it is new.
    """

    begin: int
    end: int
    xmi_id: int = field(default=0, kw_only=True, repr=False, compare=False)


@dataclass(slots=True)
class Section(Span):
    """The body of a section.

    Attributes:
        name: Its id, which is cTAKES' where cTAKES has the section.
        title: Its standard title.
        heading: The heading as it is written in the note.
    """

    name: str | None = None
    title: str | None = None
    heading: str | None = None


@dataclass(slots=True)
class Chunk(Span):
    """A flat phrase.

    Attributes:
        label: Its kind, such as `NP`.
    """

    label: str | None = None


@dataclass(slots=True)
class Mark(Span):
    """A span that has only a cTAKES type and offsets.

    Attributes:
        kind: The type's short name, such as `Paragraph` or `MeasurementAnnotation`.
        items: The entries of a list.
    """

    kind: str
    items: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class Concept:
    """A code in one vocabulary. Any field may be unknown.

    Attributes:
        name: The concept's preferred name.
        scheme: The vocabulary, such as `RXNORM`.
        code: Its code in that vocabulary.
        cui: Its UMLS concept id.
        tui: Its UMLS semantic type.
    """

    name: str | None = None
    scheme: str | None = None
    code: str | None = None
    cui: str | None = None
    tui: str | None = None


@dataclass(slots=True)
class Evidence(Span):
    """The words behind one part of a mention's status, or behind a template's value.

    Attributes:
        text: The words.
        effect: What they say, such as `negated` or `family`.
        source: `cue`, `section` for a heading, `model` for the clinical model or a site's classifier, or `template`.
    """

    text: str
    effect: str
    source: str


@dataclass(slots=True)
class Attribute(Span):
    """Words that give a detail of a mention, with their normal form.

    The kinds are, by what they describe:

    - A drug: `strength`, `dose`, `form`, `route`, `frequency`, `rate`, `duration`, `change` and `indication`.
    - An allergen: `reaction`. It and `indication` cover the mention of that problem.
    - A lab test: `value`, `flag` (`high`, `low`, `abnormal`, `critical` or `normal`) and `range`.
    - A problem, procedure or device: `side` (`left`, `right` or `bilateral`), `size` and `stage`.
    - The use of tobacco or alcohol: `exposure`, such as "30 pack-years".
    - Any mention: `relative`, such as `mother`, and `date`, in ISO 8601 as far as the note gives it, with
      the forms of a `Time`'s value: `2024-03-09`, `2016/2018`, `XXXX-03-09` or `DOC-P1D`.

    Attributes:
        text: The words, as they are written.
        kind: One of the kinds above.
        value: The normal form, without its unit.
        unit: The unit or, for a frequency, the period.
    """

    text: str
    kind: str
    value: str
    unit: str | None = None

    @property
    def normal(self) -> str:
        """The value with its unit, such as `20 mg` or `2 per day`."""
        if not self.unit:
            return self.value
        return f"{self.value} per {self.unit}" if self.kind == "frequency" else f"{self.value} {self.unit}"


@dataclass(slots=True)
class Mention(Span):
    """A clinical entity, with its codes, its status and its details. `status` sums up the status fields.

    Attributes:
        text: The words.
        group: `disorder`, `finding`, `drug`, `lab`, `procedure`, `device`, `anatomy` or, from XMI input, `other`.
        concepts: Its code in each vocabulary that has it.
        discovery: cTAKES' `discoveryTechnique`: 1 for a dictionary term, 2 for gold, 3 if a model found it.
        polarity: -1 if it is negated, 1 if it is affirmed, and 0 if its status has not been assessed.
        uncertainty: 1 if it is in doubt.
        history: 1 if it is told as history.
        conditional: Whether it is only a possibility, as in "return if fever develops".
        generic: Whether it is about no patient, as in "diabetes clinic".
        subject: Whom it is about: `patient`, `family_member` or `other`.
        allergy: Whether it is something that the patient is allergic to.
        stopped: Whether it is a drug that was stopped or held. It is then history too.
        planned: Whether it is ordered, pending, scheduled or recommended, and not yet done or taken.
        resolved: Whether it is a problem that has ended. It is then history too.
        normal: Whether it is a finding that is stated as normal, such as "bowel sounds present".
        attributes: Its details, in text order. A kind is repeated for each step of a split dose or taper, and for
            each reaction or indication.
        evidence: The cues and headings behind its status. XMI does not store these.
        coded_by: How its codes were reached: `term`, `abbreviation`, `spelling`, `parts`, `broader` or `site`. XMI
            does not store this.
        confidence: The clinical model's probability that its status is right and, if it has no code, that it is a
            mention at all. None if something else decided.
    """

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
    allergy: bool = False
    stopped: bool = False
    planned: bool = False
    resolved: bool = False
    normal: bool = False
    attributes: tuple[Attribute, ...] = ()
    evidence: tuple[Evidence, ...] = field(default=(), compare=False)
    coded_by: str | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)

    def attribute(self, kind: str) -> Attribute | None:
        """Returns the first attribute of that kind, or None if the mention has none."""
        return next((attribute for attribute in self.attributes if attribute.kind == kind), None)

    def is_a(self, term: str, dictionaries: Sequence[str | Path] = ("embedded",)) -> bool:
        """Tells whether the mention is of a concept or of a kind of it, whatever its status.

        Args:
            term: A name or a code, such as `anticoagulant` or `ICD10CM|I50`.
            dictionaries: The dictionaries whose hierarchy to use.

        Raises:
            UsageError: The term is unknown or ambiguous. The message suggests others.
        """
        from clinicas.stages.entities.senses import check_one_sense
        from clinicas.terminology.hierarchy import concept_keys, open_hierarchy

        hierarchy = open_hierarchy(tuple(map(Path, dictionaries)))
        check_one_sense(term, hierarchy)
        return hierarchy.is_a(concept_keys(self.concepts), term)

    @property
    def negated(self) -> bool:
        """Whether its polarity is -1."""
        return self.polarity == -1

    @property
    def status(self) -> str:
        """One word for its status, which is `current` only if the patient has or takes it now.

        It is the first of these that holds: `negated`, `family`, `other_person`, `hypothetical`, `generic`,
        `uncertain`, `allergy`, `stopped`, `planned`, `resolved`, `normal`, `past`, `unassessed` and `current`.
        """
        reasons = {
            "negated": self.negated,
            "family": self.subject in ("family_member", "donor_family_member"),
            "other_person": self.subject not in (None, "", "patient"),
            "hypothetical": self.conditional,
            "generic": self.generic,
            "uncertain": self.uncertainty,
            "allergy": self.allergy,
            "stopped": self.stopped,
            "planned": self.planned,
            "resolved": self.resolved,
            "normal": self.normal,
            "past": self.history,
            "unassessed": not self.polarity,
        }
        return next((word for word, holds in reasons.items() if holds), "current")


@dataclass(slots=True)
class Modifier(Span):
    """Words that a relation joins to a mention, such as "severe"."""

    text: str


@dataclass(slots=True)
class Role(Span):
    """An argument of a predicate. The span is its whole phrase.

    Attributes:
        label: Its PropBank label, such as `A0` or `AM-TMP`.
        head: The word that governs the rest, which in "to the patient" is "to".
        text: The words.
        name: What the label means for this predicate, such as `agent` or `time`.
        filler: The word or mention that it is about, such as "patient". With the `coreference` stage, a pronoun is
            replaced by what it means.
        confidence: The probability that both the span and the label are right. None if it was read from XMI.
    """

    label: str
    head: Span
    text: str = ""
    name: str = ""
    filler: str = ""
    confidence: float | None = field(default=None, compare=False)

    @property
    def is_core(self) -> bool:
        """Whether it is a numbered argument, such as `A0`, and not a modifier."""
        return self.label[1:].isdigit()


@dataclass(slots=True)
class Proposition(Span):
    """A predicate, which is the span, and its arguments.

    Attributes:
        roleset: Its PropBank sense, such as `give.01`.
        roles: Its arguments.
    """

    roleset: str | None
    roles: list[Role]

    @property
    def negated(self) -> bool:
        """Whether the predicate has a word of negation."""
        return any(role.label == "AM-NEG" for role in self.roles)

    @property
    def formula(self) -> str:
        """The predicate with its numbered arguments in order, as in `give(nurse, morphine, patient)`."""
        core = sorted((role.label, role.filler) for role in self.roles if role.is_core)
        predicate = (self.roleset or "").partition(".")[0]
        formula = f"{predicate}({', '.join(filler for _, filler in core)})"
        return f"not {formula}" if self.negated else formula

    def role(self, *names: str) -> Role | None:
        """Returns the first role that has one of these labels or names, or None."""
        return next((role for role in self.roles if role.label in names or role.name in names), None)


@dataclass(slots=True)
class Relation:
    """A relation between two annotations, to be read as "`first` treats `second`".

    Attributes:
        category: Its kind, such as `treats` or, for a time link, `BEFORE`.
        first: Its subject, which is `arg1` in XMI.
        second: Its object, which is `arg2` in XMI.
        negated: Whether the note denies it.
        uncertain: Whether it is in doubt.
        conditional: Whether it is only a possibility.
    """

    category: str
    first: Span
    second: Span
    negated: bool = False
    uncertain: bool = False
    conditional: bool = False
    xmi_id: int = field(default=0, kw_only=True, repr=False, compare=False)

    @property
    def status(self) -> str:
        """One of `negated`, `hypothetical`, `uncertain` and `affirmed`."""
        reasons = {"negated": self.negated, "hypothetical": self.conditional, "uncertain": self.uncertain}
        return next((word for word, holds in reasons.items() if holds), "affirmed")


@dataclass(slots=True)
class Fact:
    """A finding or procedure at a site, in words that do not depend on how the note put it.

    Attributes:
        what: The finding or procedure, as a noun, such as `enlargement`.
        site: The site, such as `spleen`.
        mention: The mention that it comes from, which has its status and codes.
    """

    what: str
    site: str
    mention: Mention


@dataclass(slots=True)
class Element(Span):
    """A phrase that fills one of a frame's roles.

    Attributes:
        text: The words.
        name: The role, such as `Donor`.
        is_core: Whether FrameNet counts the role as essential to the frame.
        confidence: The probability that both the span and the name are right.
    """

    text: str
    name: str
    is_core: bool = False
    confidence: float | None = field(default=None, compare=False)


@dataclass(slots=True)
class Frame(Span):
    """A target, which is the span, with the frame that it evokes.

    Attributes:
        text: The target's words.
        name: The frame, such as `Giving`.
        elements: Its elements, in text order.
    """

    text: str
    name: str
    elements: list[Element] = field(default_factory=list)


@dataclass(slots=True)
class Markable(Span):
    """A phrase that can refer to the same thing as another."""

    text: str


@dataclass(slots=True)
class Chain:
    """Phrases that mean the same person or thing.

    Attributes:
        members: The phrases, in text order.
        name: `patient`, a word such as `mother` or `donor`, or the first member that is not a pronoun.
    """

    members: list[Markable]
    name: str
    xmi_id: int = field(default=0, kw_only=True, repr=False, compare=False)


@dataclass(slots=True)
class Time(Span):
    """A time expression.

    Attributes:
        text: The words.
        kind: `DATE`, `TIME`, `DURATION`, `SET`, `QUANTIFIER` or `PREPOSTEXP`.
        value: The time in ISO 8601, or as an anchor and a shift: `DOC-P1D` is the day before the note.
    """

    text: str
    kind: str | None
    value: str | None = None


@dataclass(slots=True)
class Event(Span):
    """The head word of something that happens or holds.

    Attributes:
        text: The word.
        relative_to_note: How it stands to the note's date: `BEFORE`, `OVERLAP`, `BEFORE/OVERLAP` or `AFTER`.
        polarity: -1 if it is negated, and otherwise 1.
        modality: `ACTUAL`, `HEDGED`, `HYPOTHETICAL` or `GENERIC`.
        subject: Whom it is about, as for a mention.
    """

    text: str
    relative_to_note: str | None = None
    polarity: int = 1
    modality: str | None = "ACTUAL"
    subject: str | None = None


@dataclass(slots=True, kw_only=True)
class Happening(Span):
    """An event on a timeline.

    Attributes:
        document: The name of the note that tells of it.
        what: Its concept's name, its words if it has no concept, or a kind of encounter such as `admission`.
        subject: Whom it is about: `patient`, `donor`, `mother` and so on.
        status: `actual`, `negated`, `hedged`, `hypothetical`, `planned`, `resolved` or `stopped`.
        relative_to_note: As for an `Event`.
        day: Days after the note's date. It can be known even if that date is not.
        date: The exact day, if it is known.
        when: The value of the time that places it, which may be only a month or a year.
        aspect: `starts` or `ends`, if the time is that of its start or end.
        duration: How long it lasts.
        frequency: How often it recurs.
        purpose: What it is for.
        cui: Its UMLS concept id.
        sort_date: The first day that `when` can mean, by which notes are merged. Empty if that is no calendar date.
        dated: Whether its time gives it a place in the order. Undated happenings come last.
    """

    document: str
    what: str
    subject: str
    status: str
    relative_to_note: str | None
    day: int | None = None
    date: datetime.date | None = None
    when: str | None = None
    aspect: str | None = None
    duration: str | None = None
    frequency: str | None = None
    purpose: str | None = None
    cui: str | None = None
    sort_date: str = ""
    dated: bool = False


@dataclass(slots=True)
class Finding:
    """One field of a filled template.

    Attributes:
        value: None if the note gives no value, or gives several that disagree.
        basis: `stated`, `derived`, `unconfirmed` or `disputed`; or, with no value, `missing`, `unclear` or
            `contradictory`.
        evidence: The words that give the value.
        relations: The relations whose arguments lie in the evidence, and the treatments that they result in.
    """

    value: str | None = None
    basis: str = "missing"
    evidence: list[Evidence] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
