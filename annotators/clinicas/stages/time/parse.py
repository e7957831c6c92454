"""What the time stage asks of a note's parse."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from clinicas.config.settings import RESOURCES
from clinicas.document import Document
from clinicas.document.annotations import Mention, Proposition
from clinicas.text_files import read_rules

SUBJECTS = ("nsubj", "nsubjpass")
OBJECTS = ("dobj", "attr", "acomp", "oprd", "xcomp", "ccomp")
# A verb with one of these labels heads no clause.
_NOT_PREDICATES = ("aux", "auxpass", "amod", "nn", "hmod", "prep")
_MAX_DEPTH = 12
_MAX_MARKS = 3


@cache
def words_of(kind: str) -> frozenset[str]:
    """Returns the lemmas of one row of `event-words.tsv`."""
    rows = read_rules(RESOURCES / "rules/event-words.tsv")
    return next(frozenset(words.split()) for name, words in rows if name == kind)


class Parse:
    """A note's dependencies, with its mentions and propositions by their head tokens."""

    def __init__(self, document: Document) -> None:
        tokens = document.tokens
        self.document, self.tokens = document, tokens
        self.children, self.sentences = tokens.children(), document.sentence_ranges()
        self.lemmas = [tokens.lemma(index) for index in range(len(tokens))]
        self.tags = [tag or "" for tag in tokens.pos]
        self._starts = [sentence.start for sentence in self.sentences]
        # By their head tokens. Sites are no events, and of a table's results the first is the latest.
        firsts = (next(same) for _, same in groupby(document.mentions, key=lambda m: (m.begin, m.end, m.group)))
        self.mentions: dict[int | None, Mention] = {tokens.head_in(m): m for m in firsts if m.group != "anatomy"}
        self.propositions: dict[int | None, Proposition] = {tokens.head_in(p): p for p in document.propositions}
        # Whom or what the word at an offset means, where the note's chains say so.
        self.names = {m.begin: chain.name for chain in document.chains for m in chain.members if " " not in m.text}

    def sentence_of(self, index: int) -> int:
        """Returns the number of a token's sentence."""
        return bisect_right(self._starts, index) - 1

    def is_in_heading(self, index: int) -> bool:
        """Whether a token lies between the bodies of two sections."""
        sections, offset = self.document.sections, self.tokens.begins[index]
        return bool(sections) and offset < sections[-1].begin and self.document.section_at(offset) is None

    def mention_of(self, index: int) -> Mention | None:
        """Returns the mention that a word heads or, as for "aspirin therapy", that is a part of its name."""
        if index in self.mentions:
            return self.mentions[index]
        heads = reversed(self.below(index, "nn", "hmod"))
        return next((self.mentions[head] for head in heads if head in self.mentions), None)

    def word_before(self, index: int) -> str:
        """Returns the lemma before a token, past the marks that open a placeholder such as `[**2151-7-16**]`."""
        lemmas = reversed(self.lemmas[max(0, index - _MAX_MARKS - 1) : index])
        return next((lemma for lemma in lemmas if lemma.strip("[*")), "")

    def below(self, index: int, *labels: str) -> list[int]:
        """Returns a token's children that have one of these dependency labels."""
        return [child for child in self.children[index] if self.tokens.deprels[child] in labels]

    def upward(self, index: int) -> Iterator[int]:
        """Yields the token and its nearest heads."""
        for _ in range(_MAX_DEPTH):
            if index < 0:
                return
            yield index
            index = self.tokens.heads[index]

    def with_conjuncts(self, indices: list[int]) -> list[int]:
        """Returns these tokens, and then those that are conjoined or in apposition to them."""
        found = dict.fromkeys(indices)
        waiting = list(found)
        for index in waiting:
            fresh = [other for other in self.below(index, "conj", "appos") if other not in found]
            found |= dict.fromkeys(fresh)
            waiting += fresh
        return waiting

    def is_verb(self, index: int) -> bool:
        """Whether a token is a verb that heads a clause, and not an auxiliary or a modifier."""
        return self.tags[index].startswith("VB") and self.tokens.deprels[index] not in _NOT_PREDICATES

    def verb_above(self, index: int) -> int | None:
        """Returns the token itself if it is a verb, or else the nearest verb above it, or None."""
        return next(filter(self.is_verb, self.upward(index)), None)
