"""The concepts and terms of the embedded dictionary, while they are being put together."""

import csv
import lzma
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from clinicas.terminology.dictionary import UNSOUGHT
from clinicas.terminology.groups import PROBLEMS
from clinicas.terminology.normalization import term_parts

Parts = tuple[int, ...]
# In the supplement, this stands for a code where the one that a name would find is wrong.
NO_CODE = "-"
# The semantic type of a concept that no vocabulary places.
TUIS = {"disorder": "T047", "finding": "T184", "procedure": "T061", "anatomy": "T023", "drug": "T121", "device": "T074"}
parts_of = cache(term_parts)


def meaning_group(group: str) -> str:
    """Returns the group under which a term's meaning is stored. A term has at most one meaning as a problem.

    An organism stays apart from the disease that it causes, and a lab test from a procedure.
    """
    return "disorder" if group in PROBLEMS else group


def read_table(data: Path, name: str) -> Iterator[dict[str, str]]:
    """Yields the rows of one of the data folder's open vocabularies, such as `ncit/labels`."""
    with lzma.open(data / f"terminology/{name}.tsv.xz", "rt", encoding="utf-8") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


@dataclass(eq=False)
class Draft:
    """One concept."""

    group: str
    name: str
    tui: str | None = None
    cui: str | None = None
    # A second CUI, where the UMLS has two concepts of this name.
    other_cui: str | None = None
    # By scheme, the codes that mean just this.
    codes: dict[str, str] = field(default_factory=dict)
    # The class of ICD-10-CM that it falls in, which may hold more.
    icd: str | None = None
    parents: list["Draft"] = field(default_factory=list, repr=False)
    # Concepts that its last words name, but that links.tsv says are not above it.
    not_below: list["Draft"] = field(default_factory=list, repr=False)
    # Broader concepts whose codes its mentions get too, such as a brand's ingredients.
    carried: list["Draft"] = field(default_factory=list, repr=False)
    # Concepts that mean just the same under another CUI, whose codes it gets too.
    synonyms: list["Draft"] = field(default_factory=list, repr=False)
    # A brand or a salt, whose mentions are named after what it carries.
    is_product: bool = False
    # Its name in the supplement, which is the one that clinicians use.
    label: str | None = None
    merged_into: "Draft | None" = field(default=None, repr=False)

    @property
    def current(self) -> "Draft":
        """The concept that it is now a part of, or itself."""
        return self.merged_into.current if self.merged_into else self

    def can_absorb(self, other: "Draft") -> bool:
        """Whether no vocabulary tells the two apart."""
        return self.codes.keys().isdisjoint(other.codes) and (not self.cui or other.cui in (None, self.cui))

    def absorb(self, other: "Draft") -> None:
        self.codes = self.codes | other.codes
        self.cui, self.icd = self.cui or other.cui, self.icd or other.icd
        self.parents += other.parents
        other.merged_into = self


@dataclass
class Sense:
    """What a term means in one family of groups."""

    spelling: str
    draft: Draft
    flags: int = 0
    # A MeSH entry term belongs under its descriptor, but may be narrower, and so gets its MeSH code alone.
    is_narrower: bool = False
    is_listed: bool = False


class Store:
    def __init__(self) -> None:
        self._drafts: list[Draft] = []
        self.terms: dict[Parts, dict[str, Sense]] = defaultdict(dict)

    def new(self, group: str, name: str, codes: dict[str, str] | None = None) -> Draft:
        self._drafts.append(Draft(group, name, TUIS.get(group), codes=codes or {}))
        return self._drafts[-1]

    def drafts(self) -> list[Draft]:
        return [draft for draft in self._drafts if not draft.merged_into]

    def senses(self) -> list[Sense]:
        return [sense for senses in self.terms.values() for sense in senses.values()]

    def sense(self, term: str, group: str) -> Sense | None:
        return self.terms.get(parts_of(term), {}).get(meaning_group(group))

    def find(self, term: str, group: str) -> Draft | None:
        """Returns the concept that a term means exactly."""
        sense = self.sense(term, group)
        return sense.draft.current if sense and not sense.is_narrower else None

    def put(self, term: str, draft: Draft, flags: int = 0) -> Sense:
        """Gives a term this meaning, in place of any other of the same family."""
        sense = self.terms[parts_of(term)][meaning_group(draft.group)] = Sense(term, draft, flags)
        return sense

    def offer(self, term: str, draft: Draft, flags: int = 0) -> None:
        """Adds a meaning unless the term has one of that family. It is unsought if the term has another."""
        if not self.sense(term, draft.group):
            self.put(term, draft, UNSOUGHT if self.terms.get(parts_of(term)) else flags)

    def concept_of(self, sense: Sense) -> Draft:
        """Returns a term's own concept, which for a narrower term is made now."""
        if sense.is_narrower:
            broader = sense.draft.current
            sense.draft, sense.is_narrower = self.new(broader.group, sense.spelling), False
            sense.draft.tui, sense.draft.parents = broader.tui, [broader]
        return sense.draft.current
