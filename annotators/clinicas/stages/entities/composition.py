"""Joins a finding or procedure to the site that it is said of, so that every wording of a fact gets one concept."""

from collections.abc import Iterable
from functools import lru_cache

from clinicas.stages.entities.derivation import possible_nouns, standard_site, wordings
from clinicas.stages.entities.matches import BROADER, LEARNED, SITE, USERS_TERM
from clinicas.terminology.dictionary import CAPITALS, Entry, Hit
from clinicas.terminology.groups import broad_group
from clinicas.terminology.lookup import meaning_of, refined, whole_hits
from clinicas.terminology.normalization import plain_form
from clinicas.terminology.opening import Dictionaries

EVENT_GROUPS = frozenset(["finding", "disorder", "procedure"])
_SIDES = frozenset("left right bilateral".split())
# What is true of such a part of a site is true of the site.
_PARTS = _SIDES | frozenset("distal proximal mid medial lateral anterior posterior".split())
# A cancer that has spread to the liver is no liver cancer.
_SPREADING = frozenset(
    "metastatic metastasized metastasizing mets metastases metastasis spread spreading invading invades invasion "
    "infiltrating".split()
)


@lru_cache(maxsize=20_000)
def composite(dictionaries: Dictionaries, noun: str, site: str) -> Entry | None:
    """Returns the concept of a finding or procedure at a site, if a dictionary has a term for just that."""
    wider = (" ".join(word for word in site.split() if word not in dropped) for dropped in (_SIDES, _PARTS))
    for place in filter(None, dict.fromkeys([site, *wider])):
        for term in wordings(noun, place):
            for hit in whole_hits(dictionaries, term):
                if hit.entry.group in EVENT_GROUPS and _is_concept(hit.entry) and not hit.flags & CAPITALS:
                    return hit.entry
    return None


def _is_concept(entry: Entry) -> bool:
    """A residual class of ICD-10-CM, such as "Other fibroblastic disorders", says less than the finding alone."""
    first = entry.concepts[0] if entry.concepts else None
    return first is not None and not (first.scheme == "ICD10CM" and (first.name or "").startswith("Other"))


@lru_cache(maxsize=20_000)
def noun_of(dictionaries: Dictionaries, word: str, site: str) -> tuple[str, Entry] | None:
    """Returns the noun of a verb's form or an adjective, with its meaning, if it names a finding or procedure."""
    for noun in possible_nouns(word):
        if (entry := meaning_of(dictionaries, noun)) and entry.group in EVENT_GROUPS:
            return noun, entry
    known = ((noun, composite(dictionaries, noun, site)) for noun in possible_nouns(word)[:2])
    return next(((noun, Entry(entry.group, ())) for noun, entry in known if entry), None)


def with_sites(dictionaries: Dictionaries, words: list[str], hit: Hit, sites: Iterable[range]) -> Hit:
    """Returns the hit with the finer concepts that its sites give it, before its own.

    Args:
        dictionaries: Where the finer concepts are looked up.
        words: The note's tokens.
        hit: A finding, disorder or procedure.
        sites: The tokens of each site that it is said of.
    """
    noun = " ".join(map(plain_form, words[hit.start : hit.stop]))
    # A "buckle fracture" has the codes of a fracture, and so is one of its site.
    # But the vocabularies take an abnormality of a site to be one of its shape.
    qualifier, _, head = noun.rpartition(" ")
    is_head = head != "abnormality" and any((concept.name or "").lower() == head for concept in hit.entry.concepts)
    nouns = [noun, head] if is_head and not _is_site(dictionaries, qualifier) else [noun]
    finer = []
    for site in sites:
        if not _SPREADING.isdisjoint(map(str.lower, words[hit.stop : site.start])):
            continue
        place = standard_site(words[site.start : site.stop])
        derived = None if " " in noun else noun_of(dictionaries, noun, place)
        for name in [noun, derived[0]] if derived else nouns:
            entry = composite(dictionaries, name, place)
            if entry and broad_group(entry.group) == broad_group(hit.entry.group):
                finer.append(entry)
                break
    if all(set(entry.concepts) <= set(hit.entry.concepts) for entry in finer):
        return hit
    entry = refined(hit.entry, finer)
    entry = Entry(hit.entry.group, entry.concepts) if hit.flags & USERS_TERM else entry
    return Hit(hit.start, hit.stop, entry, hit.flags & ~(LEARNED | BROADER) | SITE)


def _is_site(dictionaries: Dictionaries, words: str) -> bool:
    """Whether the words name a site. A "renal mass" that reaches the adrenal gland is no adrenal mass."""
    entry = meaning_of(dictionaries, words) if words else None
    return entry is not None and entry.group == "anatomy"
