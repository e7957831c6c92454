"""Finds the codes of a mention that is not a term as it stands: "nausua", "gastric ca", "Lasix (furosemide)"."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product

from clinicas.stages.clinical.lexicon import Lexicon
from clinicas.stages.entities.matches import ABBREVIATION, BROADER, PARTS, SPELLING
from clinicas.terminology.dictionary import Entry
from clinicas.terminology.lookup import meaning_in_group
from clinicas.terminology.opening import Dictionaries

# A meaning, and the flags that say how it was reached.
Linked = tuple[Entry | None, int]
# At these probabilities, the model's sense of an abbreviation overrules the dictionary's, or is used for want of one.
_SURE_SENSE, _LIKELY_SENSE = 0.8, 0.6
_MAX_WORDS, _MAX_WORDINGS = 8, 40
_WORD = re.compile(r"[^\W_]+(?:['’]s)?")
_INGREDIENTS = re.compile(r"\s*[-+/(),&]\s*|\s+(?:and|with)\s+")
# These say nothing of which test or drug is meant.
_FILLERS = {
    "lab": frozenset("level levels lvl count counts ct serum plasma score test value result poc lab labs".split()),
    "drug": frozenset("er xr xl sr cr ec dr la ir odt hcl hfa therapy tx gtt drip infusion".split()),
}
# Without one of these, the rest of a phrase can mean something else, or the opposite.
_REVERSING = re.compile(
    r"(?:non|anti|pseudo|hypo|hyper|un(?!ilat|stable|controlled|specified))\w*|a(?:sym|typ)\w*|in(?:active|adequate)"
    r"|no|not|pre|post|near|mini|low|high|poor|loss|lack|absent|decreased|reduced|impaired|normal|negative|free|false"
    r"|benign|family|risk|fear"
)
_LINKING_WORDS = frozenset("of with in to due from at on after".split())
# Alone, these name no concept that is above a phrase which ends in them.
_VAGUE_HEADS = frozenset(
    "disease disorder syndrome injury attack block failure change shock test study stress angina drainage discharge "
    "sputum urine plaque overgrowth tear depression patch".split()
)


class Linker:
    """Links phrases to the terms of some dictionaries, and remembers recent answers."""

    def __init__(self, dictionaries: Dictionaries, lexicon: Lexicon) -> None:
        self._dictionaries, self._lexicon = dictionaries, lexicon
        self._term = lru_cache(maxsize=20_000)(self._find_term)
        self._reworded = lru_cache(maxsize=20_000)(self._find_reworded)

    def link(
        self, phrase: str, group: str, term: Entry | None, name: str | None, chance: float, inner: list[Entry]
    ) -> Linked:
        """Returns a mention's meaning by the most direct method that finds one, or None.

        Args:
            phrase: The mention's text.
            group: Its group, by the model.
            term: Its meaning by lookup in the note, if any.
            name: What the model takes it to stand for, if it is a known abbreviation.
            chance: The probability of that name, which is 1 if the model knows no other.
            inner: The terms of its group that lookup found inside it.
        """
        is_trusted = name and chance >= _LIKELY_SENSE and not self._is_narrowed(phrase, group, name, chance)
        named = self._named(name, group) if name and is_trusted else None
        if named and _SURE_SENSE <= chance < 1 and not (term and set(term.concepts) & set(named.concepts)):
            return named, ABBREVIATION
        if term and term.concepts:
            return term, 0
        if named:
            return named, ABBREVIATION
        # Lookup has weighed a short word's senses already, and found none, or could not choose.
        if len(phrase) < 4 or (len(phrase) < 5 and phrase.isupper()):
            return None, 0
        if own := self._term(phrase, group):
            return own, 0
        entry, flags = self._reworded(" ".join(phrase.lower().split()), group)
        if not entry and group == "drug" and inner:
            return _joined(inner), PARTS
        return entry, flags

    def _is_narrowed(self, phrase: str, group: str, name: str, chance: float) -> bool:
        """Whether the name is only what an everyday word, such as "scope", happened to mean in the corpus."""
        word = phrase.lower()
        is_everyday = group != "drug" and len(word) > 4 and self._lexicon.is_word(word)
        return is_everyday and chance == 1 and not name.startswith(word[:4])

    def _find_term(self, phrase: str, group: str) -> Entry | None:
        entry = meaning_in_group(self._dictionaries, phrase, group)
        if not entry and group == "finding":
            return meaning_in_group(self._dictionaries, phrase, "organism")
        # A device is of one family with the tests, but is never what a test means.
        return entry if entry and (entry.group == "device") == (group == "device") else None

    def _named(self, name: str, group: str) -> Entry | None:
        if entry := self._term(name, group):
            return entry
        return self._ingredients(name) if group == "drug" else None

    def _ingredients(self, phrase: str) -> Entry | None:
        """A product has the codes of its parts only if every part is known."""
        parts = [self._term(part, "drug") for part in _INGREDIENTS.split(phrase) if part]
        return _joined(filter(None, parts)) if parts and all(parts) else None

    def _find_reworded(self, phrase: str, group: str) -> Linked:
        if group == "drug" and (entry := self._ingredients(phrase)):
            return entry, PARTS
        words = _WORD.findall(phrase)
        words = [word for word in words if word not in _FILLERS.get(group, ())] or words
        if not 0 < len(words) <= _MAX_WORDS:
            return None, 0
        entry, flags = self._respelt(words, group)
        if entry or group in ("drug", "lab"):
            return entry, flags
        for head in _heads(words):
            entry, flags = self._respelt(head, group)
            if entry and (len(head) > 1 or head[0].removesuffix("s") not in _VAGUE_HEADS):
                return entry, flags | BROADER
        return None, 0

    def _respelt(self, words: list[str], group: str) -> Linked:
        if len(phrase := " ".join(words)) > 3 and (entry := self._term(phrase, group)):
            return entry, 0
        expansions = [self._lexicon.expansions(word, group, is_alone=len(words) == 1) for word in words]
        entry = self._only_meaning(words, expansions, group)
        # An unknown brand can be the start of another drug's foreign spelling.
        if entry and (group != "drug" or (entry.concepts[0].name or "").lower().startswith(words[0])):
            return entry, ABBREVIATION
        # A slip is mended only if no other term is nearly as close, as a look-alike drug or a hypo- form may be.
        nearest, near = ([self._lexicon.corrections(word, n_edits) for word in words] for n_edits in (1, 2))
        if (entry := self._only_meaning(words, nearest, group)) and self._only_meaning(words, near, group):
            return entry, SPELLING
        return None, 0

    def _only_meaning(self, words: list[str], others: list[list[str]], group: str) -> Entry | None:
        """Tries the other forms of each word, and returns the meaning if all that are terms have the same one."""
        if not any(others):
            return None
        wordings = islice(
            product(*([word, *forms] for word, forms in zip(words, others, strict=True))), 1, _MAX_WORDINGS
        )
        entries = [entry for wording in wordings if (entry := self._term(" ".join(wording), group))]
        is_one = len({entry.concepts[0].name for entry in entries}) == 1
        return max(entries, key=lambda entry: len(entry.concepts)) if is_one else None


def _heads(words: list[str]) -> Iterator[list[str]]:
    """Yields ever shorter phrases that name something broader: "tibial plateau fracture" is a fracture."""
    link = next((index for index, word in enumerate(words) if index and word in _LINKING_WORDS), len(words))
    if words[:3] == ["acute", "on", "chronic"]:
        yield ["acute", *words[3:]]
        link = len(words)
    for start in range(link):
        if start and _REVERSING.fullmatch(words[start - 1]):
            return
        if words[start:link] != words:
            yield words[start:link]


def _joined(entries: Iterable[Entry]) -> Entry:
    return Entry("drug", tuple(dict.fromkeys(concept for entry in entries for concept in entry.concepts)))
