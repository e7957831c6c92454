"""A site's own model of mentions, which corrects the shipped engine: remembered phrases and a classifier of spans."""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from clinicas.document.annotations import ANNOTATOR, Concept, Mention
from clinicas.models.folders import model_cache, read_manifest, write_manifest
from clinicas.models.linear import LinearModel, load_linear_model
from clinicas.models.style import Style, load_style
from clinicas.stages.entities.linking import Linker, Query
from clinicas.stages.entities.matches import method_of
from clinicas.stages.entities.site_candidates import Candidate, Place, ShippedView
from clinicas.terminology.groups import family

LONGEST_PHRASE = 12
_PHRASES_FILE, _CLASSIFIER_FILE = "phrases.json", "spans.json"

# The classifier's log odds must be above the first to add a mention, and below the second to drop one.
_ADD_ABOVE, _DROP_BELOW = 0.5, -1.0
# One rejection may be due to its sentence alone, as with "cold" in "cold weather".
_REJECTIONS_TO_DROP = 2
# A score that outranks any of the classifier's.
_CERTAIN = 1000.0


@dataclass(frozen=True)
class Phrase:
    """What a site's annotators made of some words, wherever those were not part of a longer mention."""

    group: str
    n_marked: int = 0
    n_unmarked: int = 0
    # How often they marked it where the shipped engine had not, and removed it where that had.
    n_added: int = 0
    n_rejected: int = 0
    # Whether they always gave it this group, and the shipped engine did not.
    is_regrouped: bool = False
    # If they gave it several groups: each neighbour that went with just one of them, and that group.
    groups_by_neighbour: dict[str, str] = field(default_factory=dict)
    # The codes that they always gave it, if the shipped engine did not.
    concepts: tuple[Concept, ...] = ()
    # Whether it is unlikely to mean anything else in another style of note.
    is_distinctive: bool = False


def find_phrases(view: ShippedView, phrases: Collection[str], first_words: Collection[str]) -> Iterator[Place]:
    """Yields each place where one of the phrases stands, unless a blank line divides it."""
    for start, key in enumerate(view.keys):
        if key in first_words:
            for stop in range(start + 1, min(start + LONGEST_PHRASE, len(view.keys)) + 1):
                if view.phrase((start, stop)) in phrases and view.words((start, stop)).count("\n") < 2:
                    yield start, stop


def first_words_of(phrases: Collection[str]) -> set[str]:
    """Returns the words that these phrases start with."""
    return {phrase.partition(" ")[0] for phrase in phrases}


@dataclass(frozen=True)
class SiteModel:
    """What `clinicas train --task entities` learned from a site's annotations."""

    # The families of group that the annotators marked. Mentions of the others stay as shipped.
    families: tuple[str, ...]
    phrases: dict[str, Phrase]
    classifier: LinearModel = field(default_factory=lambda: LinearModel({}, 0.0))
    style: Style = field(default_factory=Style)

    @cached_property
    def _first_words(self) -> set[str]:
        return first_words_of(self.phrases)

    @cached_property
    def _for_other_styles(self) -> "SiteModel":
        """The part of this model that holds in any note: distinctive phrases that were missed, or given other codes."""
        phrases = {
            words: replace(phrase, is_regrouped=False, groups_by_neighbour={})
            for words, phrase in self.phrases.items()
            if phrase.is_distinctive and (phrase.n_added or phrase.concepts)
        }
        return SiteModel(self.families, phrases)

    def candidates(self, view: ShippedView) -> dict[Place, Candidate]:
        """Returns the spans that this model may keep, drop or add."""
        known = ((p, self.phrases[view.phrase(p)]) for p in find_phrases(view, self.phrases, self._first_words))
        found = view.candidates((place, phrase.group) for place, phrase in known if phrase.n_marked)
        return {place: own for place, own in found.items() if family(own.group) in self.families}

    def describe(self, view: ShippedView, place: Place, candidate: Candidate) -> list[str]:
        """Returns a candidate's features, with what is remembered of its words."""
        features = view.describe(place, candidate)
        if phrase := self.phrases.get(view.phrase(place)):
            features += [f"marked {n}" for n in (1, 2, 4) if phrase.n_marked >= n]
            features += [f"unmarked {n}" for n in (1, 2, 4) if phrase.n_unmarked >= n]
            features.append(f"mostly marked {phrase.n_marked > phrase.n_unmarked}")
        return features

    def corrected(self, view: ShippedView, mentions: list[Mention], linker: Linker) -> list[Mention]:
        """Returns a note's mentions as the site would have them, in text order. A user's dictionary terms stay.

        Args:
            view: What the shipped engine made of the note.
            mentions: Its mentions.
            linker: Gives codes to an added mention that has none remembered.
        """
        if not self.style.fits(view.tokens.words):
            return self._for_other_styles.corrected(view, mentions, linker)
        candidates = self.candidates(view)
        holders: dict[int, list[Place]] = {}
        for place in view.mentions:
            for index in range(*place):
                holders.setdefault(index, []).append(place)
        rivals = {place: _rivals(view, holders, place, own.group) for place, own in candidates.items()}
        scores = {place: self._score(view, place, own, rivals[place]) for place, own in candidates.items()}
        scores |= dict.fromkeys(view.users_terms & view.mentions.keys(), float("inf"))
        dropped = {place for place in view.mentions if scores.get(place, 0) < _DROP_BELOW}
        added: list[Mention] = []
        taken: set[tuple[int, bool]] = set()
        for place in sorted(candidates.keys() - view.mentions.keys(), key=lambda place: (-scores[place], place)):
            group = candidates[place].group
            # An anatomical site may lie inside another mention.
            tokens = {(index, group == "anatomy") for index in range(*place)}
            needed = max([_ADD_ABOVE, *(scores.get(rival, _CERTAIN) for rival in rivals[place])])
            if scores[place] > needed and taken.isdisjoint(tokens):
                added.append(_new_mention(view, place, group, linker))
                dropped |= rivals[place]
                taken |= tokens
        kept = [mention for mention in mentions if view.place(mention) not in dropped]
        return sorted((self._relabelled(view, m) for m in kept + added), key=lambda m: (m.begin, -m.end))

    def _score(self, view: ShippedView, place: Place, candidate: Candidate, rivals: set[Place]) -> float:
        """A correction that the annotators made every time is certain. The classifier decides the rest."""
        start, stop = place
        if phrase := self.phrases.get(view.phrase(place)):
            is_in_no_longer_mention = all(start <= first and last <= stop for first, last in rivals)
            # The shipped engine may have found it in the training notes, and yet miss it here.
            is_missed = phrase.is_distinctive and phrase.n_marked and not rivals and place not in view.mentions
            if (phrase.n_added or is_missed) and not phrase.n_unmarked and is_in_no_longer_mention:
                return _CERTAIN + stop - start
            if phrase.n_rejected >= _REJECTIONS_TO_DROP and not phrase.n_marked:
                return -_CERTAIN
        # The network has no mention label for a site, so the classifier has little to go by.
        return 0.0 if candidate.group == "anatomy" else self.classifier.score(self.describe(view, place, candidate))

    def _relabelled(self, view: ShippedView, mention: Mention) -> Mention:
        phrase = self.phrases.get(view.phrase(place := view.place(mention)))
        if not phrase or place in view.users_terms:
            return mention
        by_neighbour = filter(None, map(phrase.groups_by_neighbour.get, view.neighbours(place)))
        group = phrase.group if phrase.is_regrouped else next(by_neighbour, mention.group)
        if family(group) != family(mention.group):
            # Its codes were those of another kind of thing.
            mention = replace(mention, concepts=(), coded_by=None)
        mention = replace(mention, group=group)
        # A code that comes from the mention's body site is finer than any that its words alone can have.
        if phrase.concepts and mention.coded_by != "site" and family(phrase.group) == family(mention.group):
            mention = replace(mention, concepts=phrase.concepts, coded_by="term")
        return mention

    def save(self, folder: Path) -> None:
        """Writes the model's files and its manifest into an empty folder."""
        phrases = {words: asdict(phrase) for words, phrase in sorted(self.phrases.items())}
        (folder / _PHRASES_FILE).write_text(json.dumps(phrases) + "\n")
        self.classifier.save(folder / _CLASSIFIER_FILE)
        write_manifest(folder, "entities", families=self.families, style=self.style.as_json())


@model_cache
def load_site_model(folder: Path) -> SiteModel:
    """Reads a folder from `clinicas train --task entities`. Raises ResourceError if it is damaged."""
    families = tuple(read_manifest(folder)["families"])
    phrases = {
        words: Phrase(**fields | {"concepts": tuple(Concept(**concept) for concept in fields["concepts"])})
        for words, fields in dict(json.loads((folder / _PHRASES_FILE).read_bytes())).items()
    }
    return SiteModel(families, phrases, load_linear_model(folder / _CLASSIFIER_FILE), load_style(folder))


def _rivals(view: ShippedView, holders: dict[int, list[Place]], place: Place, group: str) -> set[Place]:
    """Returns the shipped mentions that cannot stand beside one at this place."""
    touched = {other for index in range(*place) for other in holders.get(index, ())} - {place}
    return {other for other in touched if (view.mentions[other].group == "anatomy") == (group == "anatomy")}


def _new_mention(view: ShippedView, place: Place, group: str, linker: Linker) -> Mention:
    words, span, term = view.words(place), view.tokens.span(*place), view.terms.get(place)
    known = term.entry if term and family(term.entry.group) == family(group) else None
    entry, flags = linker.link(Query(words, group, known))
    concepts = entry.concepts if entry else ()
    method = method_of(flags) if concepts else None
    return Mention(span.begin, span.end, words, group, concepts, ANNOTATOR, coded_by=method)
