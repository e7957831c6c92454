"""Finds events, and says whose they are and how they stand to the note's date."""

from collections.abc import Iterator

from clinicas.document.annotations import Event, Mention
from clinicas.models.encoder import Encoding
from clinicas.stages.coreference.people import OTHERS, person_word
from clinicas.stages.time.parse import SUBJECTS, Parse, words_of

BEFORE, OVERLAP, AFTER, UNTIL_NOW = "BEFORE", "OVERLAP", "AFTER", "BEFORE/OVERLAP"
PATIENT = "patient"
_FUTURE = frozenset("will shall 'll should must".split())
_UNREAL = frozenset("would could may might can".split())
_MODIFIERS = ("nn", "amod", "hmod", "poss", "npadvmod", "num")
SAYING = frozenset("say report state note deny think feel notice describe tell".split())


def event_heads(parse: Parse, encoding: Encoding) -> Iterator[int]:
    """The entity head learnt from MACCROBAT what case reports treat as events, which is more than mentions."""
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
    for index, (lemma, tag) in enumerate(zip(parse.lemmas, parse.tags, strict=True)):
        if index in inside or not any(map(str.isalpha, lemma)):
            continue
        if (mention := parse.mentions.get(index)) and mention.group != "device":
            is_event = tokens.deprels[index] not in ("nn", "hmod") or tokens.heads[index] not in learned
        elif parse.is_verb(index):
            is_event = (
                lemma not in words_of("light") or parse.lemmas[index + 1 : index + 2] == ["up"]
            ) and not _only_reports(parse, index)
        elif (
            tokens.deprels[index] in _MODIFIERS
            or mention
            or index in sites
            or (lemma == "date" or "date" in parse.lemmas[max(0, index - 2) : index])
        ):
            is_event = False
        else:
            is_noun = tag.startswith("NN") and lemma not in words_of("not-noun")
            is_event = index in learned or (is_noun and (lemma in words_of("noun") or index in parse.propositions))
        if is_event:
            yield index


def _only_reports(parse: Parse, verb: int) -> bool:
    """In "a mass was seen" the event is the mass, but in "she was seen" it is the visit."""
    subjects = parse.below(verb, "nsubjpass")
    return parse.lemmas[verb] in words_of("reporting") and any(index in parse.mentions for index in subjects)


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
        if (
            words & _FUTURE
            or is_planned
            or is_order
            or (above != index and parse.tokens.words[above].lower() == "going")
        ):
            return AFTER
        if "VBD" in tags or (parse.tags[above] == "VBN" and not auxiliaries and parse.tokens.deprels[above] == "root"):
            return BEFORE
        if tags & {"VBZ", "VBP", "MD"}:
            return UNTIL_NOW if "have" in words else OVERLAP
    return None


def subject_of(parse: Parse, index: int, names: dict[int, str]) -> str:
    """`names` says whom the word at an offset means, where the `coreference` stage knows."""
    tokens, mention = parse.tokens, parse.mentions.get(index)
    if mention and mention.subject not in (None, "", PATIENT):
        cues = (person_word(word) for item in mention.evidence for word in item.text.split())
        return next(filter(None, cues), mention.subject or "")
    for above in parse.upward(index):
        if above != index and parse.lemmas[above] in SAYING:
            break
        owners = parse.below(above, *SUBJECTS) or parse.below(above, "poss")
        for owner in owners:
            name = names.get(tokens.begins[owner]) or person_word(tokens.words[owner])
            # The assertion stage has already weighed a relative that is named outright.
            if name in OTHERS and (not mention or name == "donor" or parse.tags[owner].startswith("PRP")):
                return name
            if name or parse.tags[owner].startswith("PRP"):
                return PATIENT
    return PATIENT


def _modality(parse: Parse, index: int, mention: Mention | None) -> str:
    if mention and (mention.conditional or mention.generic or mention.uncertainty):
        return "HYPOTHETICAL" if mention.conditional else "GENERIC" if mention.generic else "HEDGED"
    if (verb := parse.verb_above(index)) is None:
        return "ACTUAL"
    clauses = [verb, *parse.below(verb, "advcl")]
    has_condition = any(
        parse.lemmas[mark] in ("if", "unless") for clause in clauses for mark in parse.below(clause, "mark")
    )
    is_unreal = any(parse.lemmas[auxiliary] in _UNREAL for auxiliary in _auxiliaries(parse, verb))
    return "HYPOTHETICAL" if has_condition or is_unreal else "ACTUAL"


def make_event(parse: Parse, index: int, names: dict[int, str]) -> Event:
    tokens, mention, verb = parse.tokens, parse.mentions.get(index), parse.verb_above(index)
    is_direct = verb is not None and (verb == index or (tokens.heads[index] == verb and not mention))
    deniers = parse.below(index, "det") + (parse.below(verb, "neg") if verb is not None and is_direct else [])
    is_negated = mention.negated if mention else any(parse.lemmas[i] in ("no", "not", "never") for i in deniers)
    relative = BEFORE if mention and mention.history else tense(parse, index) or OVERLAP
    return Event(
        tokens.begins[index],
        tokens.ends[index],
        tokens.words[index],
        relative,
        -1 if is_negated else 1,
        _modality(parse, index, mention),
        subject_of(parse, index, names),
    )
