"""Finds the patients for whom one term holds."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from clinicas.cohorts.records import MentionRow, NoteRow, Records, Selection
from clinicas.cohorts.terms import Term
from clinicas.writers.rows import keys_of

STATUSES = tuple(
    "current past resolved stopped planned negated uncertain hypothetical allergy family other_person generic normal "
    "unassessed".split()
)
_DEFAULT_STATUSES = frozenset(["current", "past", "resolved"])
_DEFAULT_DRUG_STATUSES = frozenset(["current"])
# How many characters of a long sentence are shown on each side of a mention.
_CONTEXT = 200
# A name, with the number of its input if it is a document's, since only a patient is the same in two inputs.
Patient = tuple[str, int]
_ANY_INPUT = -1


@dataclass(frozen=True)
class Scope:
    """Which notes and mentions count. With no statuses, each group has its default."""

    statuses: frozenset[str] = frozenset()
    since: datetime.date | None = None
    until: datetime.date | None = None

    def has_date(self, date: datetime.date | None) -> bool:
        """Whether a note of this date counts. One without a date counts only if there is no range."""
        if date is None:
            return not self.since and not self.until
        return (self.since or date) <= date <= (self.until or date)

    def has_status(self, mention: MentionRow, term: Term) -> bool:
        """Whether a mention's status counts for a term."""
        default = _DEFAULT_DRUG_STATUSES if mention.group == "drug" else _DEFAULT_STATUSES
        return mention.status in (term.statuses or self.statuses or default)


class Hit(NamedTuple):
    """A mention, or a note's smoking status, that meets a term."""

    note: NoteRow
    begin: int
    words: str
    # The sentence, and where the words begin in it.
    sentence: str
    offset: int = 0

    def evidence(self) -> str:
        """Returns the sentence on one line, cut down to the words' surroundings if it is long."""
        start, stop = max(0, self.offset - _CONTEXT), self.offset + len(self.words) + 2 * _CONTEXT
        words = self.sentence[start:stop].split()
        if start:
            # The first word may have been cut.
            words[:1] = ["..."]
        if stop < len(self.sentence):
            words.append("...")
        return " ".join(words)


@dataclass
class Matches:
    """What a term was taken to mean, and what it found.

    Attributes:
        term: As the user gave it.
        meaning: In words, with its codes.
        words: How often each wording counted, in lower case.
        left_out: How many mentions did not count, by their status or another reason.
        n_without_unit: How many results had no unit, and counted as being in `usual_unit`.
        usual_unit: That of most results, or else of the threshold.
    """

    term: str
    meaning: str
    words: Counter[str] = field(default_factory=Counter, repr=False)
    left_out: Counter[str] = field(default_factory=Counter)
    n_without_unit: int = 0
    usual_unit: str | None = None
    hits: dict[Patient, list[Hit]] = field(default_factory=lambda: defaultdict(list), repr=False)

    def add(self, patient: Patient, hit: Hit) -> None:
        """Records a hit as evidence for a patient."""
        self.hits[patient].append(hit)
        self.words[" ".join(hit.words.lower().split())] += 1


def patient_of(note: NoteRow, input_number: int) -> Patient:
    """Returns the note's patient, or else the note itself."""
    return (note.patient, _ANY_INPUT) if note.patient else (note.document, input_number)


def find_matches(term: Term, inputs: Sequence[Records], selection: Selection, scope: Scope) -> Matches:
    """Returns the patients' hits for one term. Raises UsageError if the term's threshold needs a unit."""
    if term.keys:
        return _match_mentions(term, inputs, selection, scope)
    matches = Matches(term.text, f"{term.meaning} {term.threshold or ''}".strip())
    by_patient = defaultdict(list)
    for number, records in enumerate(inputs):
        for note in records.notes.values():
            if (note.smoking or note.pack_years or note.smoking_evidence) and scope.has_date(note.date):
                by_patient[patient_of(note, number)].append(note)
    for patient, notes in by_patient.items():
        for note, words in _smoking_hits(term, notes, matches.left_out):
            matches.add(patient, Hit(note, 0, words, note.smoking_evidence or words))
    return matches


def _smoking_hits(term: Term, notes: list[NoteRow], left_out: Counter[str]) -> Iterator[tuple[NoteRow, str]]:
    """Takes one patient's notes, and yields those that meet the term, each with its status or amount."""
    if term.threshold:
        most = max(notes, key=lambda note: (note.pack_years or 0, note.document))
        if most.pack_years and term.threshold.holds(most.pack_years):
            yield most, f"{most.pack_years:g} pack-years"
        return
    status = _smoking_status(notes)
    agreeing = [note for note in notes if note.smoking in term.smoking]
    if status in term.smoking:
        # Someone who smoked at one visit and denies it at a later one is a former smoker, though no note says so.
        yield from ((note, status) for note in agreeing or notes)
    elif not status and len(term.smoking) > 1:
        # Pack-years or "a long smoking history" leave only the present open.
        yield from ((note, "has smoked") for note in notes)
    elif agreeing:
        left_out["overruled by another note"] += len(agreeing)


def _smoking_status(notes: list[NoteRow]) -> str | None:
    """The latest notes that give a status decide, but someone who has smoked is not a never-smoker."""
    stated = [note for note in notes if note.smoking]
    if not stated:
        return None
    latest = max((note.date for note in stated if note.date), default=None)
    if any(note.smoking == "current" and note.date == latest for note in stated):
        return "current"
    return "former" if any(note.smoking != "never" for note in notes) else "never"


def _match_mentions(term: Term, inputs: Sequence[Records], selection: Selection, scope: Scope) -> Matches:
    @cache
    def is_term(cui: str | None, codes: str | None) -> bool:
        keys = keys_of(cui, codes)
        return not term.keys.isdisjoint(selection.matching_keys(keys)) or not term.unspecified_keys.isdisjoint(keys)

    matches = Matches(term.text, term.meaning)
    found = []
    for number, records in enumerate(inputs):
        for mention in records.mentions:
            note = records.notes[mention.document]
            if not scope.has_date(note.date):
                continue
            if not is_term(mention.cui, mention.codes):
                broader = term.broader_keys and term.broader_keys.intersection(keys_of(None, mention.codes))
                if broader and scope.has_status(mention, term):
                    matches.left_out[f"coded only as {min(broader)}"] += 1
            elif scope.has_status(mention, term):
                found.append((number, note, mention))
            else:
                matches.left_out[mention.status] += 1
    if term.threshold:
        if term.threshold.pressure:
            found = [item for item in found if term.threshold.applies_to(keys_of(None, item[2].codes), item[2].value)]
        threshold = term.threshold.for_units(term.text, (mention.unit for _, _, mention in found))
        verdict = cache(threshold.verdict)
        matches.meaning += f" {threshold}"
        matches.left_out.update(filter(None, (verdict(mention.value, mention.unit) for _, _, mention in found)))
        found = [item for item in found if not verdict(item[2].value, item[2].unit)]
        if threshold.unit and not (threshold.scales and threshold.scales.boundary):
            matches.n_without_unit = sum(not mention.unit for _, _, mention in found)
            matches.usual_unit = threshold.usual_unit
    for number, note, mention in found:
        words = f"{mention.text} {mention.value} {mention.unit or ''}".strip() if term.threshold else mention.text
        begin, sentence = inputs[number].sentences.get((note.document, mention.sentence), (mention.begin, words))
        matches.add(patient_of(note, number), Hit(note, mention.begin, words, sentence, mention.begin - begin))
    return matches
