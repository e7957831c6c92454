"""The `entities` stage, where the clinical model and the dictionaries combine, and the `norms` stage."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from clinicas.config.settings import EMBEDDED, Settings
from clinicas.document import Document
from clinicas.document.annotations import ANNOTATOR, DICTIONARY_LOOKUP, Mention, Span
from clinicas.models.folders import folders_of
from clinicas.stages.clinical.context import link_mentions
from clinicas.stages.clinical.labels import group_of
from clinicas.stages.clinical.lexicon import Lexicon
from clinicas.stages.clinical.model import Reading, read_note
from clinicas.stages.entities.allergens import settle_allergens
from clinicas.stages.entities.bare_vitals import bare_vitals
from clinicas.stages.entities.composition import EVENT_GROUPS, with_sites
from clinicas.stages.entities.coordination import shortened_terms, slash_lists
from clinicas.stages.entities.definitions import Definitions, apply_definitions, find_definitions
from clinicas.stages.entities.drug_names import with_names_joined
from clinicas.stages.entities.false_mentions import is_false
from clinicas.stages.entities.infections import listed_tests, past_infections, settle_vaccines
from clinicas.stages.entities.learned import Merger
from clinicas.stages.entities.linking import Linker
from clinicas.stages.entities.matches import CERTAIN, COORDINATED, NOT_LOOKED_UP, USERS_TERM, method_of
from clinicas.stages.entities.predictions import groups_by_token, predicted_mentions
from clinicas.stages.entities.senses import disambiguate
from clinicas.stages.entities.shorthand import cased_disorders, counted_procedures, disorders_in_shorthand, supplements
from clinicas.stages.entities.site_candidates import ShippedView
from clinicas.stages.entities.site_model import load_site_model
from clinicas.stages.entities.substances import levels_and_doses, settle_substances
from clinicas.stages.entities.typed_notes import correct_mentions
from clinicas.stages.text.layout import layout_of
from clinicas.terminology import lookup
from clinicas.terminology.ctakes_dictionary import CtakesDictionary
from clinicas.terminology.dictionary import LISTED, LOOSE, NO_GROUP, Hit
from clinicas.terminology.normalization import singular, spelling
from clinicas.terminology.opening import Dictionaries, open_dictionaries
from clinicas.word_cache import MAX_WORDS


def add_entities(document: Document, settings: Settings, definitions: Definitions | None = None) -> None:
    """The default engine: the clinical model's mentions, coded by the dictionaries, which a site's models correct."""
    terms = add_shipped_entities(document, settings, definitions)
    for folder in folders_of(settings.models, "entities"):
        reading = read_note(document, settings)
        linker = _linker(open_dictionaries(settings.dictionaries), reading.model.lexicon)
        view = ShippedView(document, reading, terms)
        document.mentions = load_site_model(folder).corrected(view, document.mentions, linker)


def add_shipped_entities(document: Document, settings: Settings, definitions: Definitions | None = None) -> list[Hit]:
    """Adds the mentions as they are without a site's models, and returns the terms that lookup found."""
    dictionaries, tokens = open_dictionaries(settings.dictionaries), document.tokens
    # The model's input needs a search too. That is much quicker straight after this one, from the processor's cache.
    matches = _search(document, settings)
    reading = read_note(document, settings)
    predicted = predicted_mentions(reading, tokens, settings.cues)
    terms = _chosen_terms(dictionaries, document, matches, groups_by_token(reading, predicted, tokens))
    hits = Merger(reading, tokens, predicted, _linker(dictionaries, reading.model.lexicon)).merge(terms)
    add_mentions(document, _composed(document, reading, dictionaries, lookup.in_text_order(hits)), definitions)
    document.mentions = with_names_joined(document.text, document.mentions)
    return terms


def load_site_models(settings: Settings) -> None:
    """Reads the site's models of mentions, so that a damaged one fails before the first note."""
    for folder in folders_of(settings.models, "entities"):
        load_site_model(folder)


@lru_cache(maxsize=4)
def _linker(dictionaries: Dictionaries, lexicon: Lexicon) -> Linker:
    return Linker(dictionaries, lexicon)


def _search(document: Document, settings: Settings) -> lookup.Matches:
    """Returns all that the dictionaries have in a note, with the terms of the user's own flagged."""
    matches = lookup.search(open_dictionaries(settings.dictionaries), document)
    for path, hits in zip(settings.dictionaries, matches.hits, strict=True):
        if path != EMBEDDED:
            hits[:] = (hit._replace(flags=hit.flags | USERS_TERM) for hit in hits)
    return matches


def _composed(document: Document, reading: Reading, dictionaries: Dictionaries, hits: list[Hit]) -> list[Hit]:
    """Gives each finding and procedure the finer concept that its site makes of it."""
    hits = [hit for hit in hits if hit.entry.group != NO_GROUP]
    if not any(span.label == "site" for span in reading.spans):
        return hits
    sites: dict[int, list[range]] = {}
    for detail, number in link_mentions(reading, list(_mentions(document, hits)), ["site"]).details:
        if hits[number].entry.group in EVENT_GROUPS:
            sites.setdefault(number, []).append(document.tokens.overlapping(Span(detail.begin, detail.end)))
    for number, places in sites.items():
        hits[number] = with_sites(dictionaries, document.tokens.words, hits[number], filter(None, places))
    return hits


def add_dictionary_entities(document: Document, settings: Settings) -> None:
    """Sets the mentions from the dictionaries alone, with no network."""
    hits = dictionary_hits(document, settings, None)
    add_mentions(document, hits)
    # A site that uses only its own dictionary gets only its own terms.
    if EMBEDDED in settings.dictionaries:
        listed = {document.tokens.begins[hit.start] for hit in hits if hit.flags & LISTED}
        corrected = correct_mentions(document, open_dictionaries(settings.dictionaries), listed)
        document.mentions = with_names_joined(document.text, corrected)


def add_ctakes_entities(document: Document, settings: Settings) -> None:
    """Sets a mention for every hit, as cTAKES' lookup does."""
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
    """Returns the terms that lookup chooses. `predicted` is each token's group, if a model ran."""
    dictionaries = open_dictionaries(settings.dictionaries)
    return _chosen_terms(dictionaries, document, _search(document, settings), predicted)


def _chosen_terms(
    dictionaries: Dictionaries, document: Document, matches: lookup.Matches, predicted: list[str] | None
) -> list[Hit]:
    tokens, sections = document.tokens, _section_names(document)
    groups = predicted or [""] * len(tokens)
    by_span = lookup.meant_hits(matches, tokens.words, groups)
    listed = {span: hits for span, hits in by_span.items() if hits[0].flags & LISTED}
    disambiguate(dictionaries, tokens.words, by_span, predicted, sections)
    for hit in slash_lists(dictionaries, tokens):
        by_span[hit[:2]] = [hit._replace(flags=CERTAIN)]
        # The dictionary may have "H&H" as one term, but each half has its own result.
        by_span.pop((hit.start, hit.start + 3), None)
    for find in (disorders_in_shorthand, cased_disorders, counted_procedures, supplements):
        by_span.update((hit[:2], [hit]) for hit in find(dictionaries, tokens.words))
    by_span.update((hit[:2], [hit]) for hit in bare_vitals(dictionaries, document))
    settle_substances(tokens.words, by_span)
    by_span.update({hit[:2]: [hit] for hit in levels_and_doses(dictionaries, document, by_span)})
    settle_vaccines(dictionaries, tokens.words, by_span)
    settle_allergens(dictionaries, document, by_span, sections)
    if predicted:
        by_span.update((hit[:2], [hit]) for hit in past_infections(dictionaries, tokens.words, groups, sections))
        by_span.update((hit[:2], [hit]) for hit in listed_tests(dictionaries, tokens.words, groups))
    # A term that the user listed means that, whatever these rules made of it.
    hits = lookup.choose(by_span | listed, groups)
    shortened = shortened_terms(dictionaries, tokens.words, hits, {sentence.start for sentence in matches.sentences})
    return hits + [hit._replace(flags=COORDINATED) for hit in shortened]


def _section_names(document: Document) -> list[str]:
    """Returns the name of each token's section, or "". A heading has no tokens, so no word nearby shows it."""
    sections = [""] * len(document.tokens)
    for section in layout_of(document).sections:
        indices = document.tokens.overlapping(Span(section.begin, section.end))
        sections[indices.start : indices.stop] = [section.name or ""] * len(indices)
    return sections


def add_mentions(document: Document, hits: list[Hit], definitions: Definitions | None = None) -> None:
    """Sets the mentions from these hits. Without `definitions`, it finds the note's own abbreviations."""
    words = document.tokens.words
    definitions = find_definitions(words) if definitions is None else definitions
    hits = apply_definitions(words, hits, definitions)
    listed = {document.tokens.begins[hit.start] for hit in hits if hit.flags & (USERS_TERM | LISTED)}
    document.mentions = [m for m in _mentions(document, hits) if m.begin in listed or not is_false(document.text, m)]


def _mentions(document: Document, hits: Iterable[Hit]) -> Iterator[Mention]:
    for start, stop, entry, flags in lookup.in_text_order(hits):
        if entry.group != NO_GROUP:
            begin, end = document.tokens.begins[start], document.tokens.ends[stop - 1]
            discovery = ANNOTATOR if flags & NOT_LOOKED_UP else DICTIONARY_LOOKUP
            method = method_of(flags) if entry.concepts else None
            yield Mention(
                begin, end, document.text[begin:end], group_of(entry.group), entry.concepts, discovery, coded_by=method
            )


def add_norms(document: Document, _: Settings) -> None:
    """Sets each token's normalised form."""
    tokens = document.tokens
    tokens.norms = list(map(_norm, tokens.words, tokens.lemmas, tokens.pos))


@lru_cache(maxsize=MAX_WORDS)
def _norm(word: str, lemma: str | None, tag: str | None) -> str:
    """The lemmatiser knows few Latin plurals, so a noun's form is taken from the same rules that lookup uses."""
    if tag == "NNS" and lemma and len(lemma) >= len(word) - 2:
        return singular(spelling(word)) or word
    return spelling(lemma or word) or word
