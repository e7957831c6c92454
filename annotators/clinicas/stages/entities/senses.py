"""Chooses, from its context, what an abbreviation or an ordinary word means."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from clinicas.config.settings import RESOURCES
from clinicas.errors import ResourceError
from clinicas.models.linear import LinearModel
from clinicas.stages.entities.matches import CLEAR, USERS_TERM
from clinicas.terminology.dictionary import NO_GROUP, Entry, Hit
from clinicas.terminology.groups import PROBLEMS, broad_group
from clinicas.terminology.hierarchy import Hierarchy, TermError
from clinicas.terminology.lookup import BySpan, is_among_capitals, is_in_capitals, meaning_in_group, meaning_of
from clinicas.terminology.normalization import places_of
from clinicas.terminology.opening import Dictionaries
from clinicas.text_files import read_rules
from clinicas.word_cache import word_cache

FORMAT_VERSION = 2
MODEL = RESOURCES / "senses/senses.jsonl"
# The weights are whole numbers, so that their order does not change their sum. This many make a log odds of 1.
SCALE = 10
_WINDOW = 12
# A note belongs to a specialty if it has this many of the specialty's words.
_LEAST_SPECIALTY_WORDS = 3
# It is about a child, too, if a child's age is among this many first words.
_OPENING = 40
_CHILDS_AGE = re.compile(
    r"(?<![\d.-])\b(?:(?:1[0-2]|\d)[ -]*(?:y ?[./]? ?o|(?:years?|yrs?)[ -]+old)|\d\d?[ -]*(?:months?|mo)[ -]+old)\b"
)
# These add to a sense's log odds.
_SPELT_OUT_IN_NOTE, _ORDINARY_AMONG_CAPITALS = 2.5, 3.5
# The clinical model takes the word for no mention, for one of the sense's kind, or for one of its very group.
_MODEL_SEES_NONE, _MODEL_SEES_KIND, _MODEL_SEES_GROUP = 1.0, 2.0, 1.7
# A closer call than this gives no code.
_MIN_MARGIN = 0.4
# Nor is there one if the model overrules the context by more than this.
_MOST_OVERRULED = 3.0
# With this margin from its context alone, a sense needs no support from the model.
_CLEAR_MARGIN = 1.5
# In a list of diagnoses, each of these has several common senses, and only what the note is about can choose one.
_DOUBTFUL_DIAGNOSES = frozenset(
    "ai ap arf cd chd cp dd et gbs hd hh hl hp hydro ln mac me mf mr ns om pa pf pi psa rp sca scd st ta ts".split()
)
_DIAGNOSIS_LISTS = ("Past Medical History", "Problem List", "Family Medical History")
_HISTORY_WORDS = frozenset(["pmh", "pmhx"])
_HISTORY_OF = re.compile(r"(?<!\bno )(?<!day )(?<!week )(?<!month )(?<!hour )\b(?:h / o|hx of|history of)\Z")
_ITEM_EDGES = frozenset("and for in including of with".split())
# The lead that such a sense needs from the note's subject. One of its cues gives as much.
_SUBJECT_MARGIN = 1.6


@dataclass(frozen=True)
class Sense:
    """One meaning of an ambiguous word, with the model that scores it from the word's context."""

    # Its long form.
    name: str
    is_concept: bool
    model: LinearModel


@cache
def _inventory() -> dict[str, str]:
    """Returns each word's line of the model file, which is parsed only when a note has the word."""
    header, *lines = MODEL.read_text(encoding="utf-8").splitlines()
    if (version := json.loads(header)["format"]) != FORMAT_VERSION:
        raise ResourceError(f"the model {MODEL} has format {version}; upgrade clinicas to use it")
    return {line[2 : line.index('"', 2)]: line for line in lines}


@cache
def _spellings() -> frozenset[str]:
    """Returns the ambiguous words in lower case, with the plurals and stops that they may have."""
    dotted = [".".join(key) for key in _inventory()]
    return frozenset(word + ending for word in (*_inventory(), *dotted) for ending in ("", "s", "."))


@cache
def specialties() -> dict[str, str]:
    """Returns the specialty that each telling word shows."""
    return {word: name for name, words in read_rules(RESOURCES / "rules/specialties.tsv") for word in words.split()}


@cache
def senses_of(key: str) -> tuple[bool, list[Sense]]:
    """Returns whether the word with this `ambiguous_key` is a concept only in capitals, and its senses."""
    _, needs_capitals, senses = json.loads(_inventory()[key])
    return needs_capitals, [Sense(name, is_concept, LinearModel(w, bias)) for name, is_concept, bias, w in senses]


def check_one_sense(name: str, hierarchy: Hierarchy) -> None:
    """Raises TermError for an abbreviation such as "MS", which only a note's context gives a meaning."""
    if (key := ambiguous_key(name)) and not hierarchy.is_sought(name):
        meanings = [sense.name for sense in senses_of(key)[1] if sense.is_concept]
        if len(meanings) > 1:
            raise TermError(f"'{name}' has several meanings", meanings, is_ambiguous=True)


@word_cache
def ambiguous_key(word: str) -> str | None:
    """Returns a word's key in the inventory of ambiguous words, or None if it is not there."""
    bare = word.replace(".", "")
    key = bare.lower()
    # "CTs" are scans, though "CTS" is in the inventory too.
    if bare.endswith("s") and is_in_capitals(bare) and key[:-1] in _inventory():
        key = key[:-1]
    return key if key in _inventory() else None


class Contexts:
    """Describes what surrounds the words of one note."""

    def __init__(self, words: list[str]) -> None:
        self.words, self.lowered = words, list(map(str.lower, words))

    @cached_property
    def _specialties(self) -> list[str]:
        counts = Counter(map(specialties().get, specialties().keys() & self.lowered))
        if _CHILDS_AGE.search(" ".join(self.lowered[:_OPENING])):
            counts["child"] = _LEAST_SPECIALTY_WORDS
        return [f"@{name}" for name, count in counts.items() if count >= _LEAST_SPECIALTY_WORDS]

    def around(self, start: int, stop: int) -> set[str]:
        """Returns the features of these tokens' context.

        They are the words nearby, those just before (`<`) and after (`>`) with `#` for a number, and the specialties
        of the words nearby (`~`) and of the note (`@`).
        """
        before, after = self.lowered[max(0, start - _WINDOW) : start], self.lowered[stop : stop + _WINDOW]
        features = {*before, *after}
        features.update([f"~{specialties()[word]}" for word in specialties().keys() & features], self._specialties)
        before, after = (["#" if word[:1].isdigit() else word for word in two] for two in (before[-2:], after[:2]))
        features.update(
            ("<" + "_".join(before[-1:]), "<" + "_".join(before), ">" + "_".join(after[:1]), ">" + "_".join(after))
        )
        return features

    def of_word(self, index: int) -> set[str]:
        """Returns the features of a token's context, and of its shape (`^`)."""
        word, features = self.words[index], self.around(index, index + 1)
        features.add(
            "^lower" if word.islower() else "^upper" if word.isupper() else "^title" if word.istitle() else "^mixed"
        )
        if word.endswith("."):
            features.add("^dot")
        if index + 1 < len(self.words) and self.words[index + 1].istitle():
            features.add("^name")
        return features

    def is_listed_diagnosis(self, index: int, sections: list[str]) -> bool:
        """Whether a token is a whole item of a history or a problem list. `sections` has each token's section."""
        before = self.lowered[max(0, index - _WINDOW) : index]
        if _HISTORY_OF.search(" ".join(before)):
            neighbours = [index + 1]
        elif sections[index] in _DIAGNOSIS_LISTS or not _HISTORY_WORDS.isdisjoint(before):
            neighbours = [index - 1, index + 1]
        else:
            return False
        words = (self.words[n] for n in neighbours if 0 <= n < len(sections) and sections[n] == sections[index])
        return all(not word.isalpha() or word in _ITEM_EDGES or (word.isupper() and word != "NO") for word in words)


class _Choice(NamedTuple):
    """A sense, with what it means in some dictionaries."""

    sense: Sense
    entry: Entry | None
    # Its `broad_group`, "" if it is no concept, or None if the dictionaries lack it.
    kind: str | None


class _Scored(NamedTuple):
    # A sense's log odds, with and without the clinical model's say.
    total: float
    by_context: float
    choice: _Choice


@lru_cache(maxsize=2000)
def _choices(dictionaries: Dictionaries, key: str) -> list[_Choice]:
    choices = []
    for sense in senses_of(key)[1]:
        entry = meaning_of(dictionaries, sense.name) if sense.is_concept else None
        choices.append(_Choice(sense, entry, broad_group(entry.group) if entry else None if sense.is_concept else ""))
    return choices


def disambiguate(
    dictionaries: Dictionaries, words: list[str], by_span: BySpan, predicted: list[str] | None, sections: list[str]
) -> None:
    """Replaces the hits on each ambiguous word.

    `predicted` is each token's group, if the clinical model ran, and `sections` is the name of each token's section.
    """
    contexts = Contexts(words)
    spelt_out = {
        hit.entry.concepts[0].code
        for (start, stop), hits in by_span.items()
        if stop - start > 1 or len(words[start]) > 5
        for hit in hits
        if hit.entry.concepts
    }
    for index in places_of(_spellings(), contexts.lowered):
        span, key = (index, index + 1), ambiguous_key(words[index])
        own = by_span.get(span)
        if not key:
            continue
        by_span.pop(span, None)
        needs_capitals = senses_of(key)[0]
        if needs_capitals and not is_in_capitals(words[index]) and not _is_whole_mention(predicted, index):
            continue
        features = contexts.of_word(index)
        if sections[index] == "Past Medical History":
            # A heading has no tokens, so it is put back before the section's first word.
            features.update(["pmh"] if index and sections[index - 1] == sections[index] else ["pmh", "<pmh_:"])
        is_shouted = needs_capitals and is_among_capitals(words, *span)
        ranked = []
        for choice in _choices(dictionaries, key):
            sense, entry, _ = choice
            score = sense.model.score(features) / SCALE
            if entry and entry.concepts and entry.concepts[0].code in spelt_out and sense.name.lower() != key:
                score += _SPELT_OUT_IN_NOTE
            if is_shouted and not sense.is_concept:
                score += _ORDINARY_AMONG_CAPITALS
            agreement = _agreement(dictionaries, choice, predicted[index]) if predicted else 0
            ranked.append(_Scored(score + agreement, score, choice))
        if hits := _verdict(span, sorted(ranked, key=lambda scored: -scored.total), own):
            is_doubtful = key in _DOUBTFUL_DIAGNOSES and hits[0].entry.group in PROBLEMS
            if is_doubtful and contexts.is_listed_diagnosis(index, sections):
                hits = [_by_subject(hits[0], _choices(dictionaries, key), features)]
            by_span[span] = hits


def _by_subject(hit: Hit, choices: list[_Choice], features: set[str]) -> Hit:
    """Returns the hit with the sense that the words nearby and the specialties favour, or with no codes."""
    subject = [feature for feature in features - _HISTORY_WORDS if feature[0].isalpha() or feature[0] in "~@"]
    scored = [((c.sense.model.score(subject) - c.sense.model.bias) / SCALE, c.entry) for c in choices if c.entry]
    scored.sort(key=lambda pair: -pair[0])
    if len(scored) < 2:
        return hit
    (best, entry), (second, _) = scored[:2]
    return hit._replace(entry=entry if best - second >= _SUBJECT_MARGIN else Entry(hit.entry.group, ()))


def _is_whole_mention(predicted: list[str] | None, index: int) -> bool:
    group = predicted[index] if predicted else ""
    return group not in ("", "anatomy") and (predicted or [])[max(0, index - 1) : index + 2].count(group) == 1


def _agreement(dictionaries: Dictionaries, choice: _Choice, group: str) -> float:
    """Returns what the group that the clinical model gives a word adds to a sense's log odds."""
    if choice.kind != broad_group(group):
        return 0
    if not group:
        return _MODEL_SEES_NONE
    # "HCT" as a lab is no head CT, nor is "TTP" as a finding the purpura.
    # The vocabularies call many a disease a finding, so a disorder may be either.
    alike = meaning_in_group(dictionaries, choice.sense.name, group)
    return _MODEL_SEES_KIND + (_MODEL_SEES_GROUP if alike and group in (alike.group, "disorder") else 0)


def _verdict(span: tuple[int, int], ranked: list[_Scored], own: list[Hit] | None) -> list[Hit] | None:
    """Returns the hits for the best of the ranked senses.

    They have no codes if another sense is nearly as good, or if the context alone is much for another.
    """
    best, *others = ranked
    sense, entry, kind = best.choice
    if not sense.is_concept:
        return None
    others = [other for other in others if other.choice[1:] != (entry, kind)]
    rival = next((other for other in others if best.total - other.total < _MIN_MARGIN), None)
    if not entry:
        # A site's dictionary may have the abbreviation without its long form.
        return None if rival else own
    if rival:
        entry = Entry(entry.group if rival.choice.kind == kind else NO_GROUP, ())
    elif any(other.by_context - best.by_context > _MOST_OVERRULED for other in others):
        entry = Entry(entry.group, ())
    is_clear = all(best.by_context - other.by_context > _CLEAR_MARGIN for other in others)
    return [Hit(*span, entry, (CLEAR if is_clear else 0) | (own[0].flags & USERS_TERM if own else 0))]
