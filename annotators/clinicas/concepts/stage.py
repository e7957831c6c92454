"""The `entities` stage: dictionary hits, checked and completed by the encoder's entity head."""

from collections import defaultdict
from collections.abc import Iterable

from clinicas.cas.document import Concept, Document, Mention, Tokens
from clinicas.concepts.ctakes_dictionary import CtakesDictionary
from clinicas.concepts.dictionary import AMBIGUOUS, CAPITALS, NO_GROUP, Hit
from clinicas.concepts.opening import open_dictionary
from clinicas.models.shared import encode
from clinicas.stage import Settings

_DICTIONARY_LOOKUP, _ANNOTATOR = 1, 3
_MIN_CONFIDENCE = 0.8
# Groups that the head's training data does not tell apart reliably.
_KIN = {"disorder": "finding", "finding": "disorder", "device": "procedure", "lab": "procedure"}


def add_dictionary_entities(document: Document, settings: Settings) -> None:
    """Without the encoder, an ambiguous term gives no mention."""
    hits = _choose_hits(document, settings, [""] * len(document.tokens))
    document.mentions = _coded_mentions(document, hits)


def add_ctakes_entities(document: Document, settings: Settings) -> None:
    """Keeps every hit, as cTAKES' lookup does."""
    tokens, sentences = document.tokens, document.sentence_ranges()
    hits: list[Hit] = []
    for dictionary in map(open_dictionary, settings.dictionaries):
        if isinstance(dictionary, CtakesDictionary):
            hits += dictionary.search_as_ctakes(document, settings.lookup)
        else:
            unknown = [""] * len(tokens)
            hits += (hit for hit in dictionary.search(tokens, sentences) if _is_meant(hit, tokens, unknown))
    document.mentions = _coded_mentions(document, sorted(hits, key=lambda hit: (hit.start, -hit.stop)))


def add_entities(document: Document, settings: Settings) -> None:
    learned = [item for item in encode(document, settings).entities() if item[0][2] != "severity"]
    predicted = [""] * len(document.tokens)
    for (start, stop, group), _ in learned:
        predicted[start:stop] = [group] * (stop - start)
    hits = _choose_hits(document, settings, predicted)
    mentions = _coded_mentions(document, hits)
    # A longer finding may be built around a coded site, but nothing else overlaps a hit.
    sites = _covered(hit for hit in hits if hit.entry.group == "anatomy")
    others = _covered(hit for hit in hits if hit.entry.group != "anatomy")
    for (start, stop, group), confidence in learned:
        indices = range(start, stop)
        is_free = others.isdisjoint(indices) and (
            sites.isdisjoint(indices) or (group != "anatomy" and not sites.issuperset(indices))
        )
        if is_free and confidence >= _MIN_CONFIDENCE and _is_well_formed(document.tokens.words[start:stop]):
            mentions.append(_mention(document, start, stop, group, (), _ANNOTATOR))
    document.mentions = sorted(mentions, key=lambda mention: (mention.begin, -mention.end))


def _covered(hits: Iterable[Hit]) -> set[int]:
    return {index for hit in hits for index in range(hit.start, hit.stop)}


def _is_well_formed(words: list[str]) -> bool:
    has_letters = sum(character.isalpha() for word in words for character in word) > 1
    return has_letters and words[0][:1].isalnum() and words[-1][:1].isalnum() and words.count("(") == words.count(")")


def _choose_hits(document: Document, settings: Settings, predicted: list[str]) -> list[Hit]:
    """Keeps the longest hits, and the anatomical sites inside them. `predicted` is each token's group."""
    tokens = document.tokens
    by_span: dict[tuple[int, int], list[Hit]] = {}
    sentences = document.sentence_ranges()
    for dictionary in map(open_dictionary, settings.dictionaries):
        own = defaultdict(list)
        for hit in dictionary.search(tokens, sentences):
            if _is_meant(hit, tokens, predicted):
                own[hit.start, hit.stop].append(hit)
        by_span.update(own)
    chosen = []
    taken: set[int] = set()
    sites: set[int] = set()
    for start, stop in sorted(by_span, key=lambda span: (span[0] - span[1], -span[0])):
        hits = by_span[start, stop]
        hit = next((hit for hit in hits if hit.entry.group == predicted[stop - 1]), hits[0])
        rivals = sites if hit.entry.group == "anatomy" else taken
        # "Gall bladder" holds no other mention, while "chest pain" holds a site.
        if rivals.isdisjoint(range(start, stop)) and (rivals is sites or not sites.issuperset(range(start, stop))):
            rivals.update(range(start, stop))
            sites.update(range(start, stop) if hit.entry.group == NO_GROUP else ())
            chosen.append(hit)
    return sorted(chosen, key=lambda hit: (hit.start, -hit.stop))


def _is_meant(hit: Hit, tokens: Tokens, predicted: list[str]) -> bool:
    is_ambiguous = hit.flags & AMBIGUOUS
    if hit.flags & CAPITALS:
        if not "".join(tokens.words[hit.start : hit.stop]).removesuffix("s").isupper():
            return False
        # Capitals say nothing where the words on both sides have them too.
        neighbours = tokens.words[max(0, hit.start - 1) : hit.stop + 1]
        is_ambiguous |= len(neighbours) > 1 and all(word.isupper() for word in neighbours)
    group = hit.entry.group
    return not is_ambiguous or predicted[hit.stop - 1] in (group, _KIN.get(group))


def _coded_mentions(document: Document, hits: list[Hit]) -> list[Mention]:
    return [
        _mention(document, hit.start, hit.stop, hit.entry.group, hit.entry.concepts, _DICTIONARY_LOOKUP)
        for hit in hits
        if hit.entry.group != NO_GROUP
    ]


def _mention(
    document: Document, start: int, stop: int, group: str, concepts: tuple[Concept, ...], discovery: int
) -> Mention:
    begin, end = document.tokens.begins[start], document.tokens.ends[stop - 1]
    return Mention(begin, end, document.text[begin:end], group, concepts, discovery)
