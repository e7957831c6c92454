"""The `entities` stage, where dictionary hits and the encoder's entity head combine, and the `norms` stage."""

from collections.abc import Iterable, Iterator

from clinicas.config.settings import EMBEDDED, Settings
from clinicas.document import Document
from clinicas.document.annotations import Mention
from clinicas.models.shared import encode
from clinicas.stages.entities.composition import SITED, compose
from clinicas.stages.entities.coordination import shortened_terms, slash_lists
from clinicas.stages.entities.definitions import Definitions, apply_definitions, find_definitions
from clinicas.stages.entities.learned import LEARNED, accepted, groups_by_token, learned_hits
from clinicas.stages.entities.senses import disambiguate
from clinicas.stages.entities.substances import settle_substances
from clinicas.stages.entities.typed_notes import correct_mentions
from clinicas.stages.text.layout import layout_of
from clinicas.terminology import lookup
from clinicas.terminology.ctakes_dictionary import CtakesDictionary
from clinicas.terminology.dictionary import LOOSE, NO_GROUP, Hit
from clinicas.terminology.normalization import singular, spelling
from clinicas.terminology.opening import open_dictionaries
from clinicas.word_cache import word_cache

DICTIONARY_LOOKUP, ANNOTATOR = 1, 3


def add_entities(document: Document, settings: Settings, definitions: Definitions | None = None) -> None:
    learned = learned_hits(document, settings)
    hits = dictionary_hits(document, settings, predicted := groups_by_token(learned, len(document.tokens)))
    hits += accepted(learned, hits, document, settings)
    dictionaries, encoding = open_dictionaries(settings.dictionaries), encode(document, settings)
    hits, document.scratch[SITED] = compose(dictionaries, document.tokens.words, encoding, hits, predicted)
    add_mentions(document, hits, definitions)
    _correct_for_typed_notes(document, settings)


def add_dictionary_entities(document: Document, settings: Settings) -> None:
    add_mentions(document, dictionary_hits(document, settings, None))
    _correct_for_typed_notes(document, settings)


def _correct_for_typed_notes(document: Document, settings: Settings) -> None:
    """A site that uses only its own dictionary gets only its own terms."""
    if EMBEDDED in settings.dictionaries:
        dictionaries = open_dictionaries(settings.dictionaries)
        document.mentions = correct_mentions(document.text, document.mentions, dictionaries, layout_of(document))


def add_ctakes_entities(document: Document, settings: Settings) -> None:
    """Keeps every hit, as cTAKES' lookup does."""
    tokens, sentences = document.tokens, document.sentence_ranges()
    unknown = [""] * len(tokens)
    hits: list[Hit] = []
    for dictionary in open_dictionaries(settings.dictionaries):
        if isinstance(dictionary, CtakesDictionary):
            hits += dictionary.search_as_ctakes(document, settings.lookup)
        else:
            found = dictionary.search(tokens, sentences)
            hits += (hit for hit in found if not hit.flags & LOOSE and lookup.is_meant(hit, tokens.words, unknown))
    document.mentions = list(_mentions(document, hits))


def dictionary_hits(document: Document, settings: Settings, predicted: list[str] | None) -> list[Hit]:
    dictionaries = open_dictionaries(settings.dictionaries)
    tokens, sentences = document.tokens, lookup.unwrapped_sentences(document)
    groups = predicted or [""] * len(tokens)
    by_span = lookup.search(dictionaries, tokens, sentences, groups)
    disambiguate(dictionaries, tokens.words, by_span, predicted)
    for hit in slash_lists(dictionaries, tokens):
        by_span[hit[:2]] = [hit]
        # The dictionary may have "H&H" as one term, but each half has its own result.
        by_span.pop((hit.start, hit.start + 3), None)
    settle_substances(tokens.words, by_span)
    hits = lookup.choose(by_span, groups)
    return hits + list(shortened_terms(dictionaries, tokens.words, hits, {sentence.start for sentence in sentences}))


def add_mentions(document: Document, hits: list[Hit], definitions: Definitions | None = None) -> None:
    words = document.tokens.words
    definitions = find_definitions(words) if definitions is None else definitions
    document.mentions = list(_mentions(document, apply_definitions(words, lookup.in_text_order(hits), definitions)))


def _mentions(document: Document, hits: Iterable[Hit]) -> Iterator[Mention]:
    for start, stop, entry, flags in lookup.in_text_order(hits):
        if entry.group != NO_GROUP:
            begin, end = document.tokens.begins[start], document.tokens.ends[stop - 1]
            discovery = ANNOTATOR if flags & LEARNED else DICTIONARY_LOOKUP
            yield Mention(begin, end, document.text[begin:end], entry.group, entry.concepts, discovery)


def add_norms(document: Document, _: Settings) -> None:
    tokens = document.tokens
    tokens.norms = list(map(_norm, tokens.words, tokens.lemmas, tokens.pos))


@word_cache
def _norm(word: str, lemma: str | None, tag: str | None) -> str:
    """The lemmatiser knows few Latin plurals, so a noun's form is taken from the same rules that lookup uses."""
    return (
        singular(spelling(word)) if tag == "NNS" and lemma and len(lemma) >= len(word) - 2 else spelling(lemma or word)
    ) or word
