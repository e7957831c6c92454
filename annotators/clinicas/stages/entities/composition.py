"""Joins a finding or procedure to the site that it is said of, so that every wording of a fact gets one concept."""

from collections.abc import Iterator
from functools import lru_cache

from clinicas.models.encoder import Encoding
from clinicas.stages.entities.derivation import is_process, possible_nouns, standard_site, wordings
from clinicas.stages.entities.learned import LEARNED
from clinicas.terminology.dictionary import CAPITALS, Entry, Hit
from clinicas.terminology.groups import family
from clinicas.terminology.lookup import meaning_of, whole_hits
from clinicas.terminology.normalization import plain_form
from clinicas.terminology.opening import Dictionaries

# Where in a document's scratch the `relations` stage finds the pairs that were composed.
SITED = "sited"
EVENT_GROUPS = frozenset(["finding", "disorder", "procedure"])
_LINKING = frozenset("be appear seem remain look feel become".split())
_SHOWING = frozenset("show reveal demonstrate have exhibit contain display".split())
_PLACING = frozenset("of in on at within".split())
# With one of these, a past passive tells what the surgeon did: "was dilated with a balloon".
_MEANS = frozenset("with using by to up".split())
_SIDES = frozenset("left right bilateral".split())
_MAX_CONJUNCTS = 6


class _Parse:
    def __init__(self, words: list[str], encoding: Encoding) -> None:
        self.words, self.tags, self.lemmas = words, encoding.pos(), encoding.lemmas()
        self.heads, self.labels = encoding.dependencies()
        self.children: dict[int, list[int]] = {}
        for index, head in enumerate(self.heads):
            self.children.setdefault(head, []).append(index)

    def below(self, index: int, *labels: str) -> list[int]:
        return [child for child in self.children.get(index, ()) if self.labels[child] in labels]

    def with_conjuncts(self, indices: list[int]) -> list[int]:
        for index in indices:
            if len(indices) < _MAX_CONJUNCTS:
                indices += (other for other in self.below(index, "conj") if not self.below(other, "nsubj", "nsubjpass"))
        return indices

    def said_of(self, site: int) -> Iterator[tuple[int, bool]]:
        """Yields each word whose argument the site is, and whether it is the thing acted on, and no mere place."""
        yield from ((index, True) for index in self.below(site, "amod", "partmod"))
        for _ in range(_MAX_CONJUNCTS):
            site = self.heads[site] if self.labels[site] == "conj" else site
        head, label = self.heads[site], self.labels[site]
        if label in ("nsubj", "nsubjpass"):
            for verb in self.with_conjuncts([head]):
                if self.lemmas[verb] in _LINKING:
                    yield from ((index, True) for index in self.with_conjuncts(self.below(verb, "acomp", "oprd")))
                elif self.lemmas[verb] in _SHOWING:
                    yield from ((index, False) for index in self.with_conjuncts(self.below(verb, "dobj")))
                elif not self.below(verb, "dobj"):
                    yield verb, True
        elif label in ("dobj", "nn", "amod"):
            yield head, True
        elif label == "pobj" and self.lemmas[head] in _PLACING and self.tags[self.heads[head]].startswith("NN"):
            yield from [(self.heads[head], self.lemmas[head] == "of")] if self.heads[head] >= 0 else []

    def is_action(self, index: int) -> bool:
        """Whether somebody did it, as opposed to its being found."""
        if self.tags[index] != "VBN" or self.labels[index] in ("amod", "acomp"):
            return self.tags[index].startswith("VB") and bool(self.below(index, "dobj"))
        return any(
            self.words[child].lower() in _MEANS or self.lemmas[child] == "then"
            for child in self.children.get(index, ())
        )


@lru_cache(maxsize=20_000)
def composite(dictionaries: Dictionaries, noun: str, site: str) -> Entry | None:
    """Returns the concept of a finding or procedure at a site, if a dictionary has a term for just that."""
    for place in dict.fromkeys([site, " ".join(word for word in site.split() if word not in _SIDES)]):
        for term in wordings(noun, place) if place else ():
            for hit in whole_hits(dictionaries, term):
                if hit.entry.group in EVENT_GROUPS and hit.entry.concepts and not hit.flags & CAPITALS:
                    return hit.entry
    return None


@lru_cache(maxsize=20_000)
def noun_of(dictionaries: Dictionaries, word: str, site: str) -> tuple[str, Entry] | None:
    """Returns the noun of a verb's form or an adjective, with its meaning, if it names a finding or procedure."""
    for noun in possible_nouns(word):
        if (entry := meaning_of(dictionaries, noun)) and entry.group in EVENT_GROUPS:
            return noun, entry
    known = ((noun, composite(dictionaries, noun, site)) for noun in possible_nouns(word)[:2])
    return next(((noun, Entry(entry.group, ())) for noun, entry in known if entry), None)


def compose(
    dictionaries: Dictionaries, words: list[str], encoding: Encoding, hits: list[Hit], predicted: list[str]
) -> tuple[list[Hit], list[tuple[int, int]]]:
    """Returns the hits with finer concepts and new mentions, and the last word of each with that of its site."""
    if not (sites := [hit for hit in hits if hit.entry.group == "anatomy"]):
        return hits, []
    parse = _Parse(words, encoding)
    events = {hit.stop - 1: hit for hit in hits if hit.entry.group in EVENT_GROUPS}
    covered = {index for hit in hits for index in range(hit.start, hit.stop)}
    refined: dict[int, Hit] = {}
    pairs = []
    for site in sites:
        name = standard_site(words[site.start : site.stop])
        for index, is_theme in parse.said_of(site.stop - 1):
            hit, is_noun = events.get(index), parse.tags[index].startswith("NN")
            if (hit is None and index in covered) or (hit and hit.start <= site.start < hit.stop):
                continue
            noun = " ".join(map(plain_form, words[hit.start if hit else index : index + 1]))
            entry = hit.entry if hit else meaning_of(dictionaries, noun) if is_process(noun) else None
            if not is_noun and (derived := noun_of(dictionaries, noun, name)):
                noun, entry = derived[0], entry if entry and entry.concepts else derived[1]
            if not entry or (entry.group == "procedure" and not is_theme):
                continue
            finer = composite(dictionaries, noun, name)
            finer = finer if finer and family(finer.group) == family(entry.group) else None
            if not (hit or _is_new_mention(parse, index, noun, entry, finer, predicted[index])):
                continue
            earlier = refined.get(index, hit or Hit(index, index + 1, entry, 0))
            concepts = tuple(dict.fromkeys((finer.concepts if finer else ()) + earlier.entry.concepts + entry.concepts))
            flags = earlier.flags & ~LEARNED if concepts else earlier.flags
            refined[index] = Hit(earlier.start, earlier.stop, Entry((finer or entry).group, concepts), flags)
            pairs.append((index, site.stop - 1))
    kept = [hit for hit in hits if hit.stop - 1 not in refined or hit is not events.get(hit.stop - 1)]
    return kept + list(refined.values()), pairs


def _is_new_mention(parse: _Parse, index: int, noun: str, entry: Entry, finer: Entry | None, predicted: str) -> bool:
    if entry.group == "procedure":
        return bool(finer) and parse.labels[index] != "amod" and (is_process(noun) or predicted == "procedure")
    if parse.is_action(index):
        return False
    is_state = parse.tags[index].startswith(("JJ", "NN")) or parse.labels[index] in ("amod", "acomp")
    is_present = any(parse.words[child].lower() in ("is", "are") for child in parse.below(index, "auxpass"))
    return family(predicted) == "disorder" or (bool(finer) and (is_state or is_present))
