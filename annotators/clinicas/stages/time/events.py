"""Finds events, and says whose they are and how they stand to the note's date."""

import re
from collections.abc import Iterator

from clinicas.document.annotations import Event, Mention
from clinicas.models.encoder import Encoding
from clinicas.stages.assertion.predicates import PredicateCues
from clinicas.stages.coreference.people import OTHERS, person_word
from clinicas.stages.time.parse import SUBJECTS, Parse, words_of

BEFORE, OVERLAP, AFTER, UNTIL_NOW = "BEFORE", "OVERLAP", "AFTER", "BEFORE/OVERLAP"
PATIENT = "patient"
_FUTURE = frozenset("will shall 'll should must".split())
_MODALITIES = {"conditional": "HYPOTHETICAL", "uncertain": "HEDGED"}
_PREMODIFIERS = ("nn", "amod", "hmod", "nmod")
_FRAGMENTS = ("root", "conj", "appos", "dep")
_MODIFIERS = (*_PREMODIFIERS, "poss", "npadvmod", "num")
_LABEL_START = re.compile(r"(?:\A|\n)[A-Za-z/ ]*\Z")
_LABEL = 30
SAYING = frozenset("say report state note deny think feel notice describe tell".split())


def event_heads(parse: Parse, encoding: Encoding) -> Iterator[int]:
    """Yields the head token of each event. As in THYME, states and results are events too.

    The encoder's entity head learnt from MACCROBAT what case reports treat as events, which is more than mentions.
    """
    tokens = parse.tokens
    learned = {
        tokens.head_of(range(start, stop))
        for (start, stop, group), _ in encoding.entities()
        if group not in ("anatomy", "severity", "drug")
    }
    inside = {i for head, mention in parse.mentions.items() for i in tokens.overlapping(mention) if i != head}
    sites = {
        i for mention in parse.document.mentions if mention.group == "anatomy" for i in tokens.overlapping(mention)
    }
    for index, lemma in enumerate(parse.lemmas):
        if index in inside or not any(map(str.isalpha, lemma)):
            continue
        if mention := parse.mentions.get(index):
            # In "pain medication" the event is the medication. A device is one only when it is dated.
            head = tokens.heads[index]
            # The parse of a fragment cannot tell a modifier from an item of a list.
            is_joined = head > index and {",", "and", "or"}.isdisjoint(parse.lemmas[index:head])
            is_plain = is_joined and parse.verb_above(index) is not None
            is_modifier = tokens.deprels[index] in _PREMODIFIERS and (
                is_plain or head in learned or head in parse.mentions
            )
            is_event = bool(mention.attribute("date")) or not (
                is_modifier or mention.group == "device" or _is_short_form(parse, index)
            )
        elif parse.is_verb(index):
            is_event = not _is_light(parse, index) and not parse.is_in_heading(index)
        else:
            is_event = index not in sites and _names_event(parse, index, index in learned)
        if is_event:
            yield index


def _is_short_form(parse: Parse, index: int) -> bool:
    """Whether a word only abbreviates the mention before it, as in "computed tomography (CT)"."""
    words = parse.tokens.words
    return index - 2 in parse.mentions and words[index - 1 : index + 2 : 2] == ["(", ")"] and words[index].isupper()


def _is_light(parse: Parse, verb: int) -> bool:
    """Whether a verb only carries another event, as in "a CT was performed". "Follow up" does not."""
    forms = {parse.lemmas[verb], parse.lemmas[verb].removesuffix("ed")}
    return not forms.isdisjoint(words_of("light")) and parse.lemmas[verb + 1 : verb + 2] != ["up"]


def _is_label(parse: Parse, index: int) -> bool:
    """Whether a word is in a heading, or ends a label that opens its line, as in "Vital signs:"."""
    if parse.tokens.words[index + 1 : index + 2] != [":"]:
        return parse.is_in_heading(index)
    begin = parse.tokens.begins[index]
    return parse.is_in_heading(index) or bool(_LABEL_START.search(parse.document.text, max(0, begin - _LABEL), begin))


def _is_stated_quality(parse: Parse, adjective: int) -> bool:
    """Whether an adjective is a predicate, as in "his abdomen is soft and flat", and not just a lab test's result."""
    tokens = parse.tokens
    first = tokens.heads[adjective] if tokens.deprels[adjective] == "conj" else adjective
    if first < 0 or tokens.deprels[first] != "acomp":
        # An examination is told without verbs: "Abdomen: soft and flat".
        return tokens.deprels[adjective] in _FRAGMENTS and parse.verb_above(adjective) is None
    subjects = map(parse.mention_of, parse.below(tokens.heads[first], *SUBJECTS))
    return not any(mention and mention.group == "lab" for mention in subjects)


def _stands_alone(parse: Parse, index: int) -> bool:
    """Whether a word is an item of a list of findings, and modifies no noun."""
    before, after = parse.lemmas[max(0, index - 1)], "".join(parse.lemmas[index + 1 : index + 2])
    return before in (":", ",", ".", "and") and after in ("", ".", ",", ";", "and", "to", "with", "without")


def _names_event(parse: Parse, index: int, is_learned: bool) -> bool:
    """Whether a word that is neither a mention nor a verb is an event."""
    lemma, tag, label = parse.lemmas[index], parse.tags[index], parse.tokens.deprels[index]
    if lemma in words_of("quality") and _stands_alone(parse, index):
        return True
    # A hyphen parts "follow-up" into three tokens.
    if lemma in ("follow", "work", "check") and parse.lemmas[index + 1 : index + 3] == ["-", "up"]:
        return index + 2 >= parse.tokens.heads[index] and not _is_label(parse, index + 2)
    if label in _MODIFIERS or "date" in parse.lemmas[max(0, index - 2) : index + 1] or lemma in words_of("not-event"):
        return False
    if parse.lemmas[index : index + 2] == ["status", "post"]:
        return False
    if _is_label(parse, index) and not any(lemma in words_of(kind) for kind in ("admission", "discharge", "operation")):
        return False
    if tag.startswith("JJ"):
        return _is_stated_quality(parse, index) or (is_learned and label != "acomp")
    is_noun = tag.startswith("NN") and lemma not in words_of("not-noun")
    return is_learned or (is_noun and (lemma in words_of("noun") or index in parse.propositions))


def _auxiliaries(parse: Parse, verb: int) -> list[int]:
    """A conjunct without its own shares those of the first: "will finish today and come back"."""
    for index in parse.upward(verb):
        own = parse.below(index, "aux", "auxpass")
        if own or parse.tokens.deprels[index] != "conj" or parse.tags[index] in ("VBD", "VBZ", "VBP"):
            return own
    return []


def tense(parse: Parse, index: int) -> str | None:
    """Returns how the nearest finite verb above a token places it."""
    for above in filter(parse.is_verb, parse.upward(index)):
        auxiliaries = _auxiliaries(parse, above)
        words, tags = {parse.lemmas[i] for i in auxiliaries}, {parse.tags[i] for i in [*auxiliaries, above]}
        is_planned = above != index and parse.lemmas[above] in words_of("planning") and "VBD" not in tags
        is_order = parse.tags[above] == "VB" and not auxiliaries and parse.tokens.deprels[above] in ("root", "conj")
        is_going_to = above != index and parse.tokens.words[above].lower() == "going"
        if words & _FUTURE or is_planned or is_order or is_going_to:
            return AFTER
        if "VBD" in tags or (parse.tags[above] == "VBN" and not auxiliaries and parse.tokens.deprels[above] == "root"):
            return BEFORE
        if tags & {"VBZ", "VBP", "MD"}:
            return UNTIL_NOW if "have" in words else OVERLAP
    return None


def _owner(parse: Parse, index: int) -> str:
    """Returns whom the parse gives a word to."""
    tokens = parse.tokens
    for above in parse.upward(index):
        if above != index and parse.lemmas[above] in SAYING:
            break
        for owner in parse.below(above, *SUBJECTS) or parse.below(above, "poss"):
            name = parse.names.get(tokens.begins[owner]) or person_word(tokens.words[owner])
            if name in OTHERS:
                return name
            if name or parse.tags[owner].startswith("PRP"):
                return PATIENT
    return PATIENT


def _subject(mention: Mention, owner: str) -> str:
    """The mention says whether it is the patient's. `owner`, from the parse, can only say which other person's."""
    if mention.subject in (None, "", PATIENT):
        return PATIENT
    relative = mention.attribute("relative")
    if relative and relative.value != "family":
        return relative.value
    cues = (person_word(word) for item in mention.evidence for word in item.text.split())
    return next((name for name in [*cues, owner] if name and name != PATIENT), mention.subject or "")


def _cue_effects(parse: Parse, cues: PredicateCues, index: int) -> set[str]:
    """Returns the effects of the cues on an event that has no mention, and on the verb that it belongs to."""
    words = cues.modifiers(index)
    verb = parse.verb_above(index)
    of_verb = [*cues.modifiers(verb), *_auxiliaries(parse, verb)] if verb is not None else []
    # What "should" be done is planned, and not in doubt.
    effects = cues.effects_of(word for word in of_verb if word != index and parse.lemmas[word] not in _FUTURE)
    if verb not in (index, parse.tokens.heads[index]):
        effects.discard("negated")
    return effects if verb == index else effects | cues.effects_of(words)


def _bare_event(parse: Parse, index: int) -> Event:
    tokens = parse.tokens
    return Event(tokens.begins[index], tokens.ends[index], tokens.words[index], tense(parse, index) or OVERLAP)


def mention_event(parse: Parse, index: int, mention: Mention) -> Event:
    """Returns the event that a token heads, with the status of its mention."""
    event = _bare_event(parse, index)
    doubts = {"HYPOTHETICAL": mention.conditional, "GENERIC": mention.generic, "HEDGED": mention.uncertainty}
    event.polarity = -1 if mention.negated else 1
    event.modality = next((name for name, holds in doubts.items() if holds), "ACTUAL")
    event.subject = _subject(mention, _owner(parse, index))
    if mention.planned:
        event.relative_to_note = AFTER
    elif mention.history or mention.resolved:
        event.relative_to_note = BEFORE
    return event


def make_event(parse: Parse, index: int, cues: PredicateCues) -> Event:
    """Returns the event that a token heads. Its status is its mention's; only without one do `cues` decide."""
    if mention := parse.mention_of(index):
        return mention_event(parse, index, mention)
    event, effects = _bare_event(parse, index), _cue_effects(parse, cues, index)
    event.polarity = -1 if "negated" in effects else 1
    event.modality = next((name for effect, name in _MODALITIES.items() if effect in effects), "ACTUAL")
    event.subject = _owner(parse, index)
    return event
