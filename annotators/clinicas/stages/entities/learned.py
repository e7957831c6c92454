"""Decides which of the entity head's spans become mentions."""

from collections.abc import Iterable, Iterator

from clinicas.config.settings import RESOURCES, Settings
from clinicas.document import Document
from clinicas.models.linear import load_linear_model
from clinicas.models.shared import encode, load_encoder
from clinicas.models.word_features import WordFeatures
from clinicas.stages.attributes.prescriptions import find_parts
from clinicas.stages.entities.senses import ambiguous_key
from clinicas.terminology.dictionary import Entry, Hit
from clinicas.terminology.groups import family
from clinicas.terminology.normalization import plain_form

# A hit's flag, beside those of the dictionary.
LEARNED = 256
MODEL = RESOURCES / "mentions/filter.json"
_MIN_CONFIDENCE = 0.6
_MIN_SCORE = 0.0


def learned_hits(document: Document, settings: Settings) -> list[tuple[Hit, float]]:
    return [
        (Hit(start, stop, Entry(group, ()), LEARNED), confidence)
        for (start, stop, group), confidence in encode(document, settings).entities()
        if group != "severity"
    ]


def groups_by_token(learned: list[tuple[Hit, float]], n_tokens: int) -> list[str]:
    groups = [""] * n_tokens
    for hit, _ in learned:
        groups[hit.start : hit.stop] = [hit.entry.group] * (hit.stop - hit.start)
    return groups


def describe(hit: Hit, words: list[str], tags: list[str], features: WordFeatures) -> list[str]:
    """Lists what tells a concept from the rest. Its own words count only as a whole, or as the head of several."""
    own = [word.lower() for word in words[hit.start : hit.stop]]
    head, written = own[-1], words[hit.stop - 1]
    is_rare = features.is_rare(written)
    shape = "short capitals" if written.isupper() and len(written) < 6 else "short" if len(head) < 5 else "long"
    following = "".join(words[hit.stop : hit.stop + 1])[:1]
    facts = [
        f"words {min(len(own), 4)} rare {is_rare}",
        f"{shape} rare {is_rare}",
        f"rare before {any(map(features.is_rare, words[hit.start : hit.stop - 1]))}",
        f"last tag {tags[hit.stop - 1]} alone {len(own) == 1}",
        f"first tag {tags[hit.start]}",
        f"number follows {following.isdigit()}",
        f"has digit {any(character.isdigit() for word in own for character in word)}",
        *(f"ends {head[-size:]}" for size in (2, 3, 4) if len(head) > size + 2),
        *([f"head {plain_form(head)}"] if len(own) > 1 else []),
    ]
    return [*(f"{family(hit.entry.group)}: {fact}" for fact in facts), *facts[:5], hit.entry.group]


def accepted(learned: list[tuple[Hit, float]], hits: list[Hit], document: Document, settings: Settings) -> list[Hit]:
    """The head learnt from case reports, where every word of an examination is marked, so its spans are filtered."""
    words = document.tokens.words
    if not (candidates := list(unknown_to_dictionary(learned, hits, words))):
        return []
    model, features = load_linear_model(MODEL), load_encoder(settings.encoder).features
    tags = encode(document, settings).pos()
    return [
        hit
        for hit in candidates
        if model.score([*describe(hit, words, tags, features), identity(hit, words)]) > _MIN_SCORE
    ]


def identity(hit: Hit, words: list[str]) -> str:
    return "is " + " ".join(map(plain_form, words[hit.start : hit.stop]))


def unknown_to_dictionary(learned: list[tuple[Hit, float]], hits: list[Hit], words: list[str]) -> Iterator[Hit]:
    """A longer finding may be built around a coded site, but nothing else overlaps a hit."""
    sites = _covered(hit for hit in hits if hit.entry.group == "anatomy")
    others = _covered(hit for hit in hits if hit.entry.group != "anatomy")
    for hit, confidence in learned:
        indices = range(hit.start, hit.stop)
        is_free = others.isdisjoint(indices) and (
            sites.isdisjoint(indices) or (hit.entry.group != "anatomy" and not sites.issuperset(indices))
        )
        # A word with known senses has no hit only if it means none of them here.
        is_free &= not (len(indices) == 1 and ambiguous_key(words[hit.start]))
        if is_free and confidence >= _MIN_CONFIDENCE and _is_well_formed(words[hit.start : hit.stop]):
            yield hit


def _covered(hits: Iterable[Hit]) -> set[int]:
    return {index for hit in hits for index in range(hit.start, hit.stop)}


def _is_well_formed(words: list[str]) -> bool:
    has_letters = sum(character.isalpha() for word in words for character in word) > 1
    # "88mcg" and "Discontinue" stand where a drug might.
    if len(words) == 1 and any(part.text == words[0] for part in find_parts(words[0], 0, len(words[0]))):
        return False
    return has_letters and words[0][:1].isalnum() and words[-1][:1].isalnum() and words.count("(") == words.count(")")
