"""Combines the clinical model's mentions with the dictionaries' terms.

The model says which words are a mention, and of which group. The dictionaries give codes, longer terms and body sites.
"""

import re
from collections.abc import Iterator

from clinicas.document.annotations import Span
from clinicas.document.tokens import Tokens
from clinicas.stages.clinical.labels import MENTION_LABELS, OWNERS, group_of
from clinicas.stages.clinical.model import Reading
from clinicas.stages.entities.context import Context, Note
from clinicas.stages.entities.linking import Linker, Query
from clinicas.stages.entities.matches import CERTAIN, CLEAR, COORDINATED, LEARNED, PARTS, USERS_TERM
from clinicas.stages.entities.predictions import Predicted
from clinicas.stages.entities.senses import ambiguous_key
from clinicas.stages.entities.unknown_names import is_sure, repeated_drugs
from clinicas.stages.entities.word_senses import SAME, term_in_context
from clinicas.terminology.dictionary import NO_GROUP, Entry, Hit
from clinicas.terminology.groups import family
from clinicas.terminology.lookup import PLACING

# A dictionary's term is kept without the model's mention if the model gives it at least this probability.
_LEAST_FOR_TERM, _LEAST_FOR_ABBREVIATION, _LEAST_FOR_SITE = 0.3, 0.02, 0.05
# A drug's name of this many letters needs no support from the model.
_SHORTEST_DRUG_NAME = 7
# A drug's name that the model takes for a lab is a drug after all, if the model gives that this probability.
_LEAST_FOR_DRUG = 0.3
# A site that no dictionary knows needs this probability.
_LEAST_FOR_UNKNOWN_SITE = 0.95
# A term gives way if the model sees a dose or a result in it with this probability.
_LEAST_FOR_VALUE = 0.25
_SURE = 0.8
_SITE_LABELS = ("site", "side", "section", *MENTION_LABELS)
# These sites are common in figures of speech, and adjectives in the names of services, so the model must agree that
# they are meant.
_FIGURATIVE = frozenset("arm back body eye face foot hand head heart".split())
_ADJECTIVE_ENDINGS = ("al", "ar", "ac", "ic", "nary", "ous")
_JOINTS = frozenset(["/", "&", "and", "or", "with"])
_TESTS = {"lab", "procedure"}
_INNER_STRENGTH = re.compile(r"(?i) [\d.]+ ?(?:mg|mcg|g|meq|units?|%)?(?=/[a-z]{3}|\Z)")
_VITAMIN = re.compile(r"(?i)(?:\bvit(?:amins?|\.)? ?|(?<![^/-]))\b(B-?(?:[1-3679]|12)|D3)\b")
# A drug is given or held "pending cultures", while its level is "pending" or "pending from today".
_UNTIL = re.compile(
    r"(?i) (?:pending|awaiting) (?!(?:and|as|at|but|for|from|in|on|per|since|so|still|this|today|will|with|x)\b)[a-z]"
)
# What an abbreviation stands for, if the model knows it, and the probability of that.
FullName = tuple[str | None, float]


class Merger:
    """Decides one note's mentions."""

    def __init__(self, reading: Reading, tokens: Tokens, predicted: list[Predicted], linker: Linker) -> None:
        self._reading, self._tokens, self._linker = reading, tokens, linker
        self._predicted, self._note = predicted, Note(reading.text)
        self._at = {index: mention for mention in predicted for index in range(mention.start, mention.stop)}
        names = reading.full_names([mention.found for mention in predicted])
        self._full_names = dict(zip(predicted, _with_one_name_per_drug(reading.text, predicted, names), strict=True))

    def merge(self, terms: list[Hit]) -> list[Hit]:
        """Takes the terms that lookup chose, and returns the note's mentions."""
        mentions, settled = [], set()
        inside: dict[Predicted, list[Hit]] = {}
        for term in terms:
            touched = list(dict.fromkeys(self._at[i] for i in range(term.start, term.stop) if i in self._at))
            if term.flags & (USERS_TERM | CERTAIN) or self._stands(term, touched):
                mentions.append(term if term.flags & (USERS_TERM | CERTAIN) else self._in_context(term))
                settled.update(touched if term.entry.group != "anatomy" else self._covered(term, touched))
            elif len(touched) == 1:
                inside.setdefault(touched[0], []).append(term)
        for mention in self._predicted:
            terms_inside = inside.get(mention, [])
            if mention in settled:
                mentions += (term for term in terms_inside if _is_same_kind(term.entry.group, mention.group))
            else:
                mentions += self._coded(mention, terms_inside)
        mentions += list(repeated_drugs(self._tokens.words, mentions))
        return [*mentions, *self._further_sites(mentions)]

    def _in_context(self, term: Hit) -> Hit:
        """Returns a term that is a mention as it stands, with the sense that the words around it give it."""
        if (group := term.entry.group) == "anatomy":
            return term
        span = self._tokens.span(term.start, term.stop)
        phrase, context = self._reading.text[span.begin : span.end], Context(self._note, span.begin, span.end)
        if term_in_context(phrase, group, context) == SAME:
            return term
        entry, _ = self._linker.link(Query(phrase, group, term.entry, context=context))
        return term._replace(entry=entry or term.entry)

    def _further_sites(self, mentions: list[Hit]) -> Iterator[Hit]:
        """Yields the model's sites that hold no term, such as "RLE"."""
        taken = {index for hit in mentions for index in range(hit.start, hit.stop)}
        for found in (span for span in self._reading.spans if span.label == "site"):
            indices = self._tokens.overlapping(Span(found.begin, found.end))
            if indices and taken.isdisjoint(indices):
                phrase = self._reading.text[found.begin : found.end]
                entry, flags = self._linker.link(Query(phrase, "anatomy"))
                if entry or found.probability > _LEAST_FOR_UNKNOWN_SITE:
                    yield Hit(indices.start, indices.stop, entry or Entry("anatomy", ()), flags if entry else LEARNED)
                    taken.update(indices)

    def _covered(self, term: Hit, touched: list[Predicted]) -> list[Predicted]:
        """Returns the model's mentions that a site replaces: those that lie wholly inside it."""
        return [mention for mention in touched if term.start <= mention.start and mention.stop <= term.stop]

    def _is_weighed(self, term: Hit) -> bool:
        """Whether it is an abbreviation whose sense lookup chose, with the model's answer in mind."""
        word = self._tokens.words[term.start]
        if term.stop - term.start > 1 or not ambiguous_key(word):
            return False
        return word.isupper() or not self._reading.model.lexicon.is_word(word.lower())

    def _stands(self, term: Hit, touched: list[Predicted]) -> bool:
        """Whether a term is a mention as it is, in place of the model's mentions that it touches."""
        group = term.entry.group
        if group == NO_GROUP:
            return False
        if group == "anatomy":
            return self._is_site(term, touched)
        if group == "drug" and self._tokens.words[term.stop - 1].lower().endswith(("ized", "ization")):
            # "Heparinized" says that the drug was given, though the model may take it for a verb or a procedure.
            return all(term.start <= mention.start and mention.stop <= term.stop for mention in touched)
        if not touched:
            return self._was_overlooked(term)
        first, last = touched[0], touched[-1]
        if not _is_same_kind(last.group, group) and term[:2] == last[:2]:
            return self._was_mistaken(term, last)
        if term.flags & COORDINATED:
            # "Vitamin B1/B6/B12" as one mention is one product.
            return _is_same_kind(last.group, group) and (group != "drug" or len(touched) > 1)
        is_longer = term.start <= first.start and last.stop <= term.stop and term[:2] != (first.start, first.stop)
        if not is_longer or not _is_same_kind(last.group, group) or self._holds_value(term):
            return False
        # "Nausea and vomiting" is two mentions, and so is a definition, though a dictionary may have either as a term.
        joints = _JOINTS if group in ("drug", "lab") else _JOINTS | {"("}
        return len(touched) == 1 or joints.isdisjoint(map(str.lower, self._tokens.words[term.start : term.stop]))

    def _is_site(self, term: Hit, touched: list[Predicted]) -> bool:
        # The model takes the "Pupils" of "Pupils are equal" for the normal finding itself.
        is_whole_mention = any(mention.found.label != "normal" for mention in self._covered(term, touched))
        is_in_drug = any(mention.group in ("drug", "lab") for mention in touched)
        word = self._tokens.words[term.start].lower()
        is_doubtful = term.stop - term.start == 1 and (word in _FIGURATIVE or word.endswith(_ADJECTIVE_ENDINGS))
        is_meant = not is_doubtful or self._chance(term, _SITE_LABELS) > _LEAST_FOR_SITE
        return is_meant and not is_in_drug and (self._is_weighed(term) or not is_whole_mention)

    def _was_overlooked(self, term: Hit) -> bool:
        """Whether a term is a mention, though the model found none there."""
        is_weighed = self._is_weighed(term)
        if (is_weighed and term.flags & CLEAR) or self._is_drug_name(term):
            return True
        labels = [label for label in MENTION_LABELS if _is_same_kind(group_of(label), term.entry.group)]
        return self._chance(term, labels) > (_LEAST_FOR_ABBREVIATION if is_weighed else _LEAST_FOR_TERM)

    def _was_mistaken(self, term: Hit, mention: Predicted) -> bool:
        """Whether a term's group is right, though the model gives the same words another."""
        if self._is_weighed(term):
            # The context outweighed the model, as it does for "IDC of the breast", which is no catheter.
            return bool(term.entry.concepts)
        if term.entry.group != "drug" or mention.group != "lab":
            return False
        if _UNTIL.match(self._reading.text, mention.found.end):
            return True
        is_unsure = mention.found.probability < _SURE
        return (is_unsure and self._is_drug_name(term)) or self._chance(term, ["drug"]) > _LEAST_FOR_DRUG

    def _is_drug_name(self, term: Hit) -> bool:
        is_long = term.entry.group == "drug" and len(self._tokens.words[term.start]) >= _SHORTEST_DRUG_NAME
        return is_long and any(concept.scheme == "RXNORM" for concept in term.entry.concepts)

    def _holds_value(self, term: Hit) -> bool:
        return term.entry.group in ("drug", "lab") and self._chance(term, list(OWNERS)) > _LEAST_FOR_VALUE

    def _chance(self, term: Hit, labels: list[str] | tuple[str, ...]) -> float:
        """Returns the model's probability that a term has one of these labels."""
        probabilities = self._reading.label_probabilities(self._tokens.span(term.start, term.stop))
        return sum(probabilities[label] for label in labels)

    def _coded(self, mention: Predicted, terms: list[Hit]) -> Iterator[Hit]:
        """Yields what one of the model's mentions becomes, given the terms that lookup found in it."""
        alike = [term for term in terms if _is_same_kind(term.entry.group, mention.group)]
        listed = [term for term in terms if term.entry.group not in ("anatomy", NO_GROUP)]
        whole = next((term for term in alike if term[:2] == (mention.start, mention.stop)), None)
        if mention.found.label == "normal":
            # A normal finding is worth a mention only where a dictionary would take it for a problem.
            # A disease's abbreviation is then some other shorthand, as in "wound CDI".
            meant = (term for term in terms if term.entry.group != "disorder" or not self._is_weighed(term))
            yield from (term for term in meant if family(term.entry.group) == "problem" or self._is_drug_name(term))
        elif mention.group != "drug" and not whole and self._is_list_of(mention, listed):
            yield from listed
        elif not whole and (placed := self._placed(mention, alike)):
            yield placed
        else:
            found = mention.found
            phrase = self._reading.text[found.begin : found.end]
            phrase = _product_name(phrase) if mention.group == "drug" and not whole else phrase
            inner = [term.entry for term in alike if term.start >= mention.start and term.stop <= mention.stop]
            # The inventory of ambiguous words knows more senses than the corpus shows.
            name, chance = (None, 0.0) if whole and ambiguous_key(phrase) else self._full_names[mention]
            known = whole.entry if whole else None
            context = Context(self._note, found.begin, found.end)
            entry, flags = self._linker.link(Query(phrase, mention.group, known, name, chance, inner, context))
            if flags == PARTS and (named := self._after_other_words(mention, alike)) and named.entry == entry:
                yield named
            elif entry:
                # A test that the model takes for a lab can have a result, whatever the dictionary calls it.
                is_lab = mention.group == "lab" and found.probability > _SURE and entry.group != "lab"
                yield Hit(mention.start, mention.stop, Entry("lab", entry.concepts) if is_lab else entry, flags)
            elif is_sure(mention, self._reading.text):
                yield Hit(mention.start, mention.stop, Entry(mention.group, ()), LEARNED)
            else:
                # The model is unsure of the span, but "XRT" is a term whatever "salvage XRT" is.
                yield from (self._in_context(term) for term in alike if term.entry.concepts)

    def _after_other_words(self, mention: Predicted, terms: list[Hit]) -> Hit | None:
        """Returns the "saline" of "sterile saline": a mention's only term, if plain words alone come before it."""
        if len(terms) != 1 or terms[0].stop != mention.stop:
            return None
        return terms[0] if all(map(str.isalpha, self._tokens.words[mention.start : terms[0].start])) else None

    def _placed(self, mention: Predicted, terms: list[Hit]) -> Hit | None:
        """Returns the "pain" of "pain in the knee", which stays the mention so that it relates to its site."""
        heads = (term for term in terms if term.start == mention.start and term.stop < mention.stop)
        return next((term for term in heads if self._tokens.words[term.stop].lower() in PLACING), None)

    def _is_list_of(self, mention: Predicted, terms: list[Hit]) -> bool:
        """Whether the model ran several terms together, as in "nausea/vomiting"."""
        covered = {index for term in terms for index in range(term.start, term.stop)}
        rest = [self._tokens.words[index] for index in range(mention.start, mention.stop) if index not in covered]
        if not rest:
            # A table's heading, as in "Na K Cl".
            return len(terms) > 2 and all(term.entry.group == "lab" for term in terms)
        return len(terms) > 1 and all(word.lower() in _JOINTS or word == "," for word in rest)


def _with_one_name_per_drug(text: str, predicted: list[Predicted], names: list[FullName]) -> list[FullName]:
    """Gives every "pred" of a note the name of the one that the model is surest of."""
    keys = [m.group == "drug" and text[m.found.begin : m.found.end].lower() for m in predicted]
    surest: dict[str, FullName] = {}
    for key, name in zip(keys, names, strict=True):
        if key and (key not in surest or name[1] > surest[key][1]):
            surest[key] = name
    return [surest[key] if key else name for key, name in zip(keys, names, strict=True)]


def _product_name(phrase: str) -> str:
    """Returns a combination's name as its ingredients' full names, without the strengths that stand among them."""
    if "/" not in phrase and "-" not in phrase:
        return phrase
    return _VITAMIN.sub(r"vitamin \1", _INNER_STRENGTH.sub("", phrase))


def _is_same_kind(first: str, second: str) -> bool:
    return family(first) == family(second) or {first, second} <= _TESTS
