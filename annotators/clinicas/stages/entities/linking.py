"""Finds the codes of a mention that is not a term as it stands: "nausua", "gastric ca", "Lasix (furosemide)"."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from clinicas.stages.clinical.lexicon import Lexicon
from clinicas.stages.entities import implied
from clinicas.stages.entities.context import WORD, Context, Note
from clinicas.stages.entities.derivation import standard_site
from clinicas.stages.entities.matches import ABBREVIATION, BROADER, PARTS, SITE, SPELLING
from clinicas.stages.entities.rewording import broader_wordings, content_words, other_wordings, spelt_out
from clinicas.stages.entities.senses import ambiguous_key, senses_of
from clinicas.stages.entities.word_senses import NO_TERM, SAME, term_in_context
from clinicas.terminology.dictionary import AMBIGUOUS, LOOSE, NO_GROUP, UNSOUGHT, Entry
from clinicas.terminology.groups import PROBLEMS
from clinicas.terminology.lookup import meaning_in_group, refined, whole_hits
from clinicas.terminology.normalization import norm
from clinicas.terminology.opening import Dictionaries

# A meaning, and the flags that say how it was reached.
Linked = tuple[Entry | None, int]
# The model's sense of an abbreviation is used from this probability. `python -m benchmarks.linking` calibrates it.
LEAST_SENSE = 0.95
_MAX_WORDS, _MAX_WORDINGS = 8, 40
_INGREDIENTS = re.compile(r"\s*[-+/(),&]\s*|\s+(?:and|with)\s+")
_ACRONYM = re.compile(r"[A-Z]{2,5}")
_PLURAL_ACRONYM = re.compile(r"[A-Z]{3,}s")
_LIST_MARK = re.compile(r"[/+&,]")
_VERB_ENDING = re.compile(r"(?:ed|ing)$")
_COPULAS = frozenset("is are was were".split())
_OF_BLOOD = re.compile(r"(?i)(?:serum|plasma|blood) ")


class Candidate(NamedTuple):
    """A meaning that a phrase may have."""

    entry: Entry
    flags: int
    # The words that the note must have elsewhere, because another meaning is as likely.
    support: tuple[str, ...] = ()


class Query(NamedTuple):
    """A mention to link, with what is known of it."""

    phrase: str
    # Its group, by the model.
    group: str
    # Its meaning by lookup in the note, if any.
    term: Entry | None = None
    # What the model takes a known abbreviation to stand for, and the probability, which is 1 if it knows no other name.
    name: str | None = None
    chance: float = 0
    # The terms of its group that lookup found inside it.
    inner: Sequence[Entry] = ()
    # It gives a lab's specimen or a finding's organ, and chooses among meanings that are equally close.
    context: Context = Context(Note(""), 0, 0)


class Linker:
    """Links phrases to the terms of some dictionaries, and remembers recent answers."""

    def __init__(self, dictionaries: Dictionaries, lexicon: Lexicon) -> None:
        self._dictionaries, self._lexicon = dictionaries, lexicon
        self._term = lru_cache(maxsize=20_000)(self._find_term)
        self._candidates = lru_cache(maxsize=20_000)(self._find_candidates)

    def link(self, query: Query) -> Linked:
        """Returns a mention's meaning by the most direct method that finds one, or None."""
        phrase, group, term, _, _, inner, context = query
        if " " in phrase and group in PROBLEMS and context.before[-4:].lower() == "non-":
            # The model may start its span within the word, but a "non-malignant tumor" is no malignant tumor.
            entry, flags = self._looked_up(f"non-{phrase}", group, context)
            return entry or _uncoded(group, term), flags
        shown = term_in_context(phrase, group, context)
        if shown == NO_TERM or implied.is_normal_curve(phrase, context.before, context.after):
            return _uncoded(group, term), 0
        if shown == SAME:
            entry, flags = self._meaning(query)
        else:
            phrase, entry, flags = shown, self._term(shown, group), 0
        concept = (entry.concepts[0].name or "").lower() if entry and entry.concepts else ""
        if group == "lab":
            entry, flags = self._measured(phrase, concept, context) or (entry, flags)
            # The "pressure" of "venous pressure" is no more a blood pressure than the whole is.
            is_misleading = inner and implied.is_no_test(phrase.lower().split()[-1], context.before, context.after)
            return entry or _uncoded(group, inner[-1] if is_misleading else term), flags
        if entry and entry.group == "lab" and implied.is_no_test(phrase.lower(), context.before, context.after):
            # A procedure may be a test, but the "pain" of "pain control" is no score.
            return _uncoded(group, term), 0
        if entry and implied.may_have_organ(concept):
            finer = implied.with_organ(concept, f"{context.before} {phrase} {context.after}", context.note.opening)
            if finer and (placed := self._term(finer, group)):
                return refined(entry, [placed]), SITE
        return entry, flags

    def _measured(self, phrase: str, concept: str, context: Context) -> Linked | None:
        """Returns what its context makes of a lab, or None if it leaves the lab as its name has it."""
        word = phrase.lower()
        if implied.is_no_test(word, context.before, context.after):
            return None, 0
        test = next(filter(implied.may_have_specimen, (word, implied.analyte_of(concept))), None)
        if not test or _OF_BLOOD.match(phrase):
            return None
        specimen = implied.specimen_of(test, context.results_before, context.after)
        if not specimen and implied.is_blood_ph(test, context.after):
            specimen = "blood"
        # The test's plain name would make a percentage of a count.
        names = (phrase,) if word.startswith("absolute ") else (phrase, test)
        return (self._of_specimen(names, specimen), 0) if specimen else None

    def _of_specimen(self, names: tuple[str, ...], specimen: str) -> Entry | None:
        """A test that has no code for its specimen gets none, as that of blood would be false."""
        specimens = (specimen, "body fluid") if specimen.endswith("fluid") else (specimen,)
        return next(filter(None, (self._term(" ".join(words), "lab") for words in product(specimens, names))), None)

    def _meaning(self, query: Query) -> Linked:
        phrase, group, term, name, chance, inner, context = query
        named = self._named(name, group) if name and self._is_trusted(query, name) else None
        if named and chance < 1 and not (term and set(term.concepts) & set(named.concepts)):
            return named, ABBREVIATION
        if term and term.concepts:
            return (self._as_lab(phrase, term) if group == "lab" else term), 0
        if named and (chance < 1 or not self._was_rejected(phrase, group, named)):
            return named, ABBREVIATION
        entry, flags = self._looked_up(phrase, group, context)
        if not entry and group == "drug" and inner:
            return _joined(inner), PARTS
        return (entry, flags) if entry else self._spelt_out_in_note(phrase, group, context)

    def _spelt_out_in_note(self, phrase: str, group: str, context: Context) -> Linked:
        """An unknown acronym means the one term of its group that the note has with those initials."""
        if group not in (*PROBLEMS, "procedure") or not _ACRONYM.fullmatch(phrase) or ambiguous_key(phrase):
            return None, 0
        entries = (self._term(words, group) for words in context.note.long_forms(phrase))
        best = _only([Candidate(entry, ABBREVIATION) for entry in entries if entry])
        return (best.entry, best.flags) if best else (None, 0)

    def _as_lab(self, phrase: str, term: Entry) -> Entry:
        """A test such as urinalysis is both a procedure and a lab, and only the lab has a LOINC code."""
        names = () if term.group == "lab" else (term.concepts[0].name or phrase, phrase)
        meanings = (self._term(name, "lab") for name in names)
        return next((entry for entry in meanings if entry and entry.group == "lab"), term)

    def _was_rejected(self, phrase: str, group: str, entry: Entry) -> bool:
        """Whether lookup weighed this sense of an ambiguous word against its context, and did not choose it.

        The group of a lab or a drug says more than the context does.
        """
        key = ambiguous_key(phrase)
        if not key or group in ("lab", "drug"):
            return False
        return any(self._term(sense.name, group) == entry for sense in senses_of(key)[1] if sense.is_concept)

    def _looked_up(self, phrase: str, group: str, context: Context) -> Linked:
        if _PLURAL_ACRONYM.fullmatch(phrase) and not self._term(phrase, group):
            # Lookup takes no "s" off a word such as "MRIs", which might be Latin.
            phrase = phrase.removesuffix("s")
        is_short = len(phrase) < 4 or (len(phrase) < 5 and phrase.isupper())
        # Lookup has weighed an ambiguous word's senses already, and found none, or could not choose.
        if len(phrase) < 3 or (ambiguous_key(phrase) and (is_short or group != "lab")):
            return None, 0
        if (own := self._term(phrase, group)) or is_short:
            return own, 0
        if self._has_no_code(phrase, group):
            return None, 0
        for rivals in self._candidates(" ".join(phrase.lower().split()), group):
            if best := _only([rival for rival in rivals if all(word in context.note.words for word in rival.support)]):
                return best.entry, best.flags
        return None, 0

    def _has_no_code(self, phrase: str, group: str) -> bool:
        """Whether a dictionary lists the phrase as no term, or as a test with no code: a "T-score" is not a "T"."""
        groups = (hit.entry.group for hit in whole_hits(self._dictionaries, phrase) if not hit.flags & LOOSE)
        return any(listed == NO_GROUP or listed == group == "lab" for listed in groups)

    def _is_trusted(self, query: Query, name: str) -> bool:
        """An everyday word may have had a narrow meaning in the corpus, as "leak" had "anastomotic leak".

        It keeps that meaning only if the name's other words are nearby.
        """
        phrase, group, _, _, chance, _, context = query
        word = phrase.lower()
        if chance < LEAST_SENSE:
            return False
        if group in PROBLEMS and self._is_something_else(phrase, group, name, context):
            return False
        is_shorthand = len(word) < 3 or (phrase.isupper() and len(word) < 5) or not re.search("[aeiou]", word)
        others = WORD.findall(name.lower())
        if group == "drug" or is_shorthand or not (self._lexicon.is_word(word) or word in others):
            return True
        if group == "lab" and chance < 1 and self._term(phrase, group):
            # The model chose among the specimens of a test.
            return True
        is_clipped = word not in others and _has_letters(name.lower(), word[:4])
        nearby = f"{context.before} {word} {context.after}".lower()
        return is_clipped or all(other in nearby for other in others)

    def _is_something_else(self, phrase: str, group: str, name: str, context: Context) -> bool:
        """Whether it only looks like a problem's shorthand: a letter outside a list, or a term such as "iris"."""
        if len(phrase) == 1:
            return not _LIST_MARK.search(context.before[-2:] + context.after[:2])
        terms = [hit.entry for hit in whole_hits(self._dictionaries, phrase) if not hit.flags & ~AMBIGUOUS]
        is_initials = phrase.lower() == "".join(word[0] for word in name.lower().split())
        return is_initials and not phrase.isupper() and bool(terms) and self._term(name, group) not in terms

    def _find_term(self, phrase: str, group: str) -> Entry | None:
        entry = meaning_in_group(self._dictionaries, phrase, group)
        if not entry and group in PROBLEMS:
            return meaning_in_group(self._dictionaries, phrase, "organism")
        if entry and " " not in phrase and self._is_alias(phrase, entry, LOOSE):
            return None
        # A device is of one family with the tests, but is never what a test means.
        return entry if entry and (entry.group == "device") == (group == "device") else None

    def _is_alias(self, phrase: str, entry: Entry, flag: int = 0) -> bool:
        """Whether an everyday phrase, whose hit has this flag, means the concept only in just those words.

        "Crack" may be cocaine, but neither "cracked" nor "cortical crack" is.
        """
        flags = next((hit.flags for hit in whole_hits(self._dictionaries, phrase) if hit.entry == entry), 0)
        if not flags & (AMBIGUOUS | UNSOUGHT) or flags & flag != flag or entry.group in ("drug", "lab"):
            return False
        stem, name = phrase.split()[-1].lower()[:4], norm(entry.concepts[0].name or "").split()
        return not any(word.startswith(stem.rstrip("es")) for word in name) or (bool(flag) and len(name) > 1)

    def _named(self, name: str, group: str) -> Entry | None:
        if entry := self._term(name, group):
            return entry
        if group == "drug":
            return self._ingredients(name)
        for rivals in self._candidates(name.lower(), group):
            if best := _only([rival for rival in rivals if not rival.support and not rival.flags & SPELLING]):
                return best.entry
        return None

    def _ingredients(self, phrase: str) -> Entry | None:
        """A product has the codes of its parts only if every part is known."""
        parts = [self._term(part, "drug") for part in _INGREDIENTS.split(phrase) if part]
        return _joined(filter(None, parts)) if parts and all(parts) else None

    def _find_candidates(self, phrase: str, group: str) -> list[list[Candidate]]:
        """Lists a phrase's meanings in ranks, the closest first. The list ends at a rank that needs no context."""
        if group == "drug" and (entry := self._ingredients(phrase)):
            return [[Candidate(entry, PARTS)]]
        words = content_words(phrase, group)
        if not 0 < len(words) <= _MAX_WORDS:
            return []
        ranks = [self._respelt(words, group)]
        if not _is_settled(ranks[-1]) and (full := spelt_out(words, group)) != words:
            words = full
            ranks.append([rival._replace(flags=rival.flags | ABBREVIATION) for rival in self._respelt(words, group)])
        if not _is_settled(ranks[-1]):
            wordings = (" ".join(wording) for wording in other_wordings(words, group, self._lexicon.is_word))
            found = ((wording, self._term(wording, group)) for wording in wordings)
            ranks.append([Candidate(e, ABBREVIATION) for wording, e in found if e and not self._is_alias(wording, e)])
        heads = () if group == "drug" else broader_wordings(words, group, self._is_site)
        for head in heads:
            if _is_settled(ranks[-1]):
                break
            rivals = (rival for rival in self._respelt(head, group) if self._is_head(head, rival.entry, phrase))
            ranks.append([rival._replace(flags=rival.flags | BROADER) for rival in rivals])
        return [rank for rank in ranks if rank]

    def _is_head(self, words: list[str], entry: Entry, phrase: str) -> bool:
        """Whether some words keep their meaning in a longer phrase.

        "Retention" is urinary, but not in "esophageal retention"; nor is "depressed" a mood in "voltage is depressed".
        """
        head = " ".join(words)
        if self._is_alias(head, entry):
            return False
        rest = [word for word in WORD.findall(phrase) if word not in words]
        added = set(norm(entry.concepts[0].name or "").split()) - set(norm(phrase).split())
        if len(words) > 1 or not added or entry.group not in PROBLEMS:
            return True
        is_everyday = any(hit.flags & (AMBIGUOUS | UNSOUGHT) for hit in whole_hits(self._dictionaries, head))
        has_own_site = "urinary" in added or any(map(self._is_site, added))
        is_elsewhere = is_everyday and has_own_site and any(map(self._is_site, rest))
        return not is_elsewhere and _COPULAS.isdisjoint(rest)

    def _is_plain_term(self, phrase: str) -> bool:
        hits = whole_hits(self._dictionaries, phrase)
        return len(phrase) == 3 and len(hits) == 1 and not hits[0].flags

    def _is_site(self, words: str) -> bool:
        return bool(self._term(words, "anatomy") or self._term(standard_site(words.split()), "anatomy"))

    def _respelt(self, words: list[str], group: str) -> list[Candidate]:
        """Returns the terms that these words are, or are short for, or are one slip from."""
        phrase = " ".join(words)
        # A word of three letters counts only if it has one meaning, as the "UTI" of "ESBL UTI" has.
        is_clear = len(phrase) > 3 or (not ambiguous_key(phrase) and self._is_plain_term(phrase))
        if is_clear and (entry := self._term(phrase, group)):
            return [Candidate(entry, 0)]
        expansions = [self._lexicon.expansions(word, group, is_alone=len(words) == 1) for word in words]
        rivals = self._terms_among(words, expansions, group, ABBREVIATION)
        if group == "drug":
            # An unknown brand can be the start of another drug's foreign spelling.
            rivals = [rival for rival in rivals if _name(rival).lower().startswith(words[0])]
        if rivals:
            return _freed(rivals) if _only(rivals) else rivals
        if words[-1].removesuffix("s").endswith(("tomy", "tomie")):
            # One letter tells a gastrotomy from a gastrostomy.
            return []
        if any(map(self._is_inflected, words)):
            return []
        nearest, near = ([self._lexicon.corrections(word, n_edits) for word in words] for n_edits in (1, 2))
        rivals = self._terms_among(words, nearest, group, SPELLING)
        # A slip needs no context only if no other term is nearly as close, as a look-alike drug may be.
        is_alone = rivals and _only(self._terms_among(words, near, group, SPELLING))
        return _freed(rivals) if is_alone else [rival for rival in rivals if _may_be_mended(words, rival, group)]

    def _is_inflected(self, word: str) -> bool:
        """Whether it is an unlisted form of a listed verb, and so no slip: "kicked" is not "kinked"."""
        stem = _VERB_ENDING.sub("", word)
        return stem != word and not self._lexicon.is_word(word) and any(map(self._lexicon.is_word, (stem, f"{stem}e")))

    def _terms_among(self, words: list[str], others: list[list[str]], group: str, flag: int) -> list[Candidate]:
        """Tries the other forms of each word, and returns the wordings that are terms."""
        wordings = product(*([word, *forms] for word, forms in zip(words, others, strict=True)))
        texts = (" ".join(wording) for wording in islice(wordings, 1, _MAX_WORDINGS))
        return [Candidate(e, flag, tuple(WORD.findall(text))) for text in texts if (e := self._term(text, group))]


def _uncoded(group: str, term: Entry | None) -> Entry | None:
    """Overrules a term whose codes are wrong here. With no answer at all, the mention would fall back on them."""
    return Entry(group, ()) if term and term.concepts else None


def _name(candidate: Candidate) -> str:
    return candidate.entry.concepts[0].name or ""


def _only(rivals: list[Candidate]) -> Candidate | None:
    """Returns the candidate with the most codes, if all are the same concept."""
    is_one = len(set(map(_name, rivals))) == 1
    return max(rivals, key=lambda rival: len(rival.entry.concepts)) if is_one else None


def _freed(rivals: list[Candidate]) -> list[Candidate]:
    """Returns the candidates, no longer needing support from the note."""
    return [rival._replace(support=()) for rival in rivals]


def _is_settled(rivals: list[Candidate]) -> bool:
    """Whether the candidates that need no support from the note are all one concept."""
    return _only([rival for rival in rivals if not rival.support]) is not None


def _may_be_mended(words: list[str], rival: Candidate, group: str) -> bool:
    """A note may name both of two look-alike drugs, or both a hypo- and a hyper- form, so it cannot choose there."""
    return group != "drug" and not any(word.startswith("hyp") for word in (*words, *rival.support))


def _has_letters(name: str, letters: str) -> bool:
    """Whether a name starts with the first of these letters, and has the rest in order."""
    return re.match(".*".join(map(re.escape, letters)), name) is not None


def _joined(entries: Iterable[Entry]) -> Entry:
    return Entry("drug", tuple(dict.fromkeys(concept for entry in entries for concept in entry.concepts)))
