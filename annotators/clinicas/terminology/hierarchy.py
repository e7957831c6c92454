"""Says what a name or code means, and what a concept is a kind of.

A concept is known by its keys: its CUI, and `scheme|code` for each of its codes. These are the values in the `cui` and
`codes` columns of the `mentions` table. A mention is a kind of a category if their keys meet:

    hierarchy = open_hierarchy()
    wanted = hierarchy.resolve("anticoagulant")
    hierarchy.expand(concept_keys(mention.concepts)).intersection(wanted.keys)
"""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from clinicas.config.settings import EMBEDDED
from clinicas.document.annotations import Concept
from clinicas.errors import UsageError
from clinicas.graphs import reachable
from clinicas.terminology.dictionary import AMBIGUOUS, LOOSE, NO_GROUP, UNSOUGHT, Dictionary, Entry
from clinicas.terminology.graph import Node
from clinicas.terminology.lookup import whole_hits
from clinicas.terminology.opening import Dictionaries, open_dictionaries
from clinicas.xmi.mapping import GROUPS

__all__ = ["Category", "Hierarchy", "TermError", "concept_keys", "open_hierarchy"]

# The schemes in which a code is sought when it is given without one.
_SCHEMES = ("ICD10CM", "RXNORM", "LNC", "CVX", "NCI", "MSH", "SNOMEDCT_US", "MONDO", "HPO", "DOID", "UBERON")
_OTHER_SCHEME_NAMES = {"LOINC": "LNC", "NCIT": "NCI", "MESH": "MSH", "ICD10": "ICD10CM", "ICD-10-CM": "ICD10CM"}
# A class of ICD-10-CM holds more than the concept that is coded with it.
_CLASSIFICATION = "ICD10CM"
_CUI = re.compile(r"C[\dL]\d{6}")
_N_SUGGESTIONS = 5


@dataclass(frozen=True, slots=True)
class Category:
    """A concept, standing for itself and all that is below it.

    Attributes:
        name: Its preferred name.
        keys: Its identifiers, each a CUI or `scheme|code`.
    """

    name: str
    keys: tuple[str, ...]


class TermError(UsageError):
    """A name or code is unknown or ambiguous. `suggestions` holds terms to try in its place."""

    def __init__(self, message: str, suggestions: Iterable[str] = (), *, is_ambiguous: bool = False) -> None:
        self.suggestions, self.is_ambiguous = tuple(suggestions), is_ambiguous
        choices = ", ".join(f"'{suggestion}'" for suggestion in self.suggestions)
        super().__init__(f"{message}; try {choices}" if choices else message)


def concept_keys(concepts: Iterable[Concept]) -> tuple[str, ...]:
    """Returns the concepts' CUIs and `scheme|code` keys, in order and without repeats."""
    keys = (key for c in concepts for key in (c.code and f"{c.scheme}|{c.code}", c.cui) if key)
    return tuple(dict.fromkeys(keys))


class Hierarchy:
    """The is-a links of some dictionaries. One without links, such as cTAKES', still resolves its own terms."""

    def __init__(self, dictionaries: Dictionaries) -> None:
        self._dictionaries = dictionaries
        self._graphs = [d.graph for d in dictionaries if isinstance(d, Dictionary) and d.graph]
        self._nodes = lru_cache(maxsize=100_000)(self._read_nodes)
        self._above = lru_cache(maxsize=100_000)(self._read_above)
        self._resolved = lru_cache(maxsize=10_000)(self._resolve)

    def _read_nodes(self, key: str) -> tuple[Node, ...]:
        """Returns a key's concept in each dictionary. A code that several concepts share says too little to follow."""
        return tuple(nodes[0] for graph in self._graphs if len(nodes := graph.nodes(key)) == 1)

    def _read_above(self, key: str) -> tuple[Category, ...]:
        """Follows the links breadth first, and from one dictionary into another where they share a key."""
        nodes = (node for above in reachable([key], self._linked_keys) for node in self._nodes(above))
        return tuple(dict.fromkeys(Category(node.name, node.keys) for node in nodes))

    def _linked_keys(self, key: str) -> Iterator[str]:
        for node in self._nodes(key):
            if len(self._graphs) > 1:
                yield from node.keys
            yield from node.parents

    def ancestors(self, keys: Iterable[str]) -> list[Category]:
        """Returns the concepts that have these keys, and all that are above them. Unknown keys give nothing."""
        return list(dict.fromkeys(category for key in keys for category in self._above(key)))

    def expand(self, keys: Iterable[str]) -> frozenset[str]:
        """Returns these keys with those of all their ancestors, to test against a category's keys or a value set."""
        own = tuple(keys)
        return frozenset(own).union(*(category.keys for category in self.ancestors(own)))

    def is_a(self, keys: Iterable[str], term: str) -> bool:
        """Whether a concept with these keys is `term` or a kind of it. Raises TermError as `resolve` does."""
        return not self.expand(keys).isdisjoint(self.resolve(term).keys)

    def ancestor_rows(self, keys: Iterable[str]) -> Iterator[tuple[str, str, str]]:
        """Yields (key, ancestor's key, ancestor's name) for each key, and for each key of each of its ancestors.

        A concept counts as its own ancestor, so that one join finds a concept and all that is below it.
        """
        for key in dict.fromkeys(keys):
            names = {other: category.name for category in self._above(key) for other in category.keys}
            yield from ((key, other, name) for other, name in names.items())

    def resolve(self, term: str) -> Category:
        """Finds the concept that a user means.

        Args:
            term: A name (`statin`), a name after its group (`lab:potassium`), a CUI, a code with its scheme
                (`RXNORM|1191` or `RXNORM:1191`), or a code that only one scheme has (`I50`).

        Raises:
            TermError: The term is unknown, has no code, or has several meanings.
        """
        return self._resolved(term.strip())

    def is_sought(self, name: str) -> bool:
        """Whether a name has a meaning that notes are searched for, which an abbreviation with many may not."""
        return any(not hit.flags & UNSOUGHT for hit in whole_hits(self._dictionaries, name))

    def _resolve(self, term: str) -> Category:
        prefix, rest = [*re.split(r"\s*[|:]\s*", term, maxsplit=1), ""][:2]
        if rest and prefix.lower() in GROUPS:
            meanings = self._by_name(rest, prefix.lower())
        else:
            meanings = self._by_name(term, None) or self._by_code(term, prefix, rest)
            # The plural of an abbreviation, and a code of ICD-10-CM as claims write it.
            if not meanings and re.fullmatch(r"[A-Z\d-]+s", term):
                meanings = self._by_name(term[:-1], None)
            elif not meanings and re.fullmatch(r"(?i)[A-Z]\d\w{2,5}", term):
                meanings = self._by_code(f"{term[:3]}.{term[3:]}", "", "")
        if not meanings:
            raise TermError(f"'{term}' is not a name or code that the dictionary has", self._similar(term))
        if len(meanings) > 1:
            names = " or ".join(f"{category.name} ({spelling})" for spelling, category in meanings.items())
            raise TermError(f"'{term}' could mean {names}", meanings, is_ambiguous=True)
        return next(iter(meanings.values()))

    def _by_code(self, term: str, prefix: str, code: str) -> dict[str, Category]:
        scheme = _OTHER_SCHEME_NAMES.get(prefix.upper(), prefix.upper())
        stated = [f"{scheme}|{code}", f"{scheme}|{code.upper()}", f"{prefix}|{term}", term] if code else []
        if _CUI.fullmatch(term.upper()):
            stated = [term.upper()]
        for keys in (stated, [f"{name}|{term.upper()}" for name in _SCHEMES]):
            named = {key: [node for graph in self._graphs for node in graph.nodes(key)] for key in keys}
            if meanings := {key: _merged(nodes) for key, nodes in named.items() if nodes}:
                return meanings
        # A dictionary without a hierarchy cannot say which codes it has.
        can_list_codes = len(self._graphs) == len(self._dictionaries)
        return {} if can_list_codes or not stated else {stated[0]: Category(stated[0], (stated[0],))}

    def _by_name(self, name: str, group: str | None) -> dict[str, Category]:
        """Returns each meaning under the term that would choose it."""
        hits = [hit for hit in whole_hits(self._dictionaries, name) if hit.entry.group != NO_GROUP]
        hits = [hit for hit in hits if hit.entry.concepts and group in (None, hit.entry.group)]
        for doubt in (LOOSE, UNSOUGHT, AMBIGUOUS):
            hits = [hit for hit in hits if not hit.flags & doubt] or hits
        meanings: dict[str, Category] = {}
        # The last dictionary's meaning in a group stands, as it does in a note.
        for entry in {hit.entry.group: hit.entry for hit in reversed(hits)}.values():
            categories = self._narrowest(entry)
            for category in categories:
                meanings[f"{entry.group}:{name}" if len(categories) == 1 else category.keys[0]] = category
        return meanings

    def _narrowest(self, entry: Entry) -> list[Category]:
        """Leaves out the broader codes that an entry carries, such as those of a brand's ingredient."""
        concepts = [concept for concept in entry.concepts if concept.scheme != _CLASSIFICATION] or entry.concepts
        by_name: dict[str, list[Concept]] = {}
        for concept in concepts:
            by_name.setdefault(concept.name or "", []).append(concept)
        categories = [self._category(name, keys) for name, same in by_name.items() if (keys := concept_keys(same))]
        reach = {category: self.expand(category.keys) for category in categories}
        narrowest = [c for c in categories if not any(reach[c] < reach[other] for other in categories)]
        return list({reach[category]: category for category in reversed(narrowest)}.values())[::-1]

    def _category(self, name: str, keys: tuple[str, ...]) -> Category:
        """Leaves out a key that a broader concept has too, as chronic renal failure has one of ESRD's CUIs."""
        nodes = [node for key in keys for node in self._nodes(key)]
        own = _merged([*nodes, Node(name, keys)])
        above = self.ancestors(parent for node in nodes for parent in node.parents)
        shared = {key for category in above if not set(category.keys) <= set(own.keys) for key in category.keys}
        return Category(own.name, tuple(key for key in own.keys if key not in shared) or own.keys)

    def _similar(self, term: str) -> list[str]:
        """Returns the names that are spelt most like a term."""
        wanted = term.lower()
        names = {
            name.lower()
            for dictionary in self._dictionaries
            if isinstance(dictionary, Dictionary)
            for name in dictionary.spellings()
            if name[:1].lower() == wanted[:1] and abs(len(name) - len(wanted)) < 6
        }
        close = difflib.get_close_matches(wanted, sorted(names), 3 * _N_SUGGESTIONS, 0.75)
        return [name for name in close if self._by_name(name, None)][:_N_SUGGESTIONS]


def _merged(nodes: Sequence[Node]) -> Category:
    return Category(nodes[0].name, tuple(dict.fromkeys(key for node in nodes for key in node.keys)))


@cache
def open_hierarchy(paths: tuple[Path, ...] = (EMBEDDED,)) -> Hierarchy:
    """Returns the hierarchy of these dictionaries, once in each process."""
    return Hierarchy(open_dictionaries(paths))
