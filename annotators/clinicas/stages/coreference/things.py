"""Links the phrases that mean the same finding, procedure, drug or site, by their concepts."""

import re
from collections.abc import Iterator, Set

from clinicas.document.annotations import Mention
from clinicas.document.tokens import Tokens
from clinicas.stages.coreference.markables import Phrase
from clinicas.terminology.groups import broad_group
from clinicas.terminology.normalization import plain_form

_DEFINITE = frozenset("the this that these those his her".split())
_NEW = frozenset("a an another new second third other additional repeat separate further".split())
_SIDES = frozenset("left right bilateral upper lower".split())
_LUMPS = "mass lesion tumor nodule cyst lump growth neoplasm cancer carcinoma adenocarcinoma polyp opacity malignancy"
# Words that can stand for any mention of a group, or for one with another of these heads.
_STANDING_FOR = {
    **dict.fromkeys("lesion mass tumor growth cancer malignancy".split(), frozenset(_LUMPS.split())),
    **dict.fromkeys("procedure operation surgery study scan test examination".split(), frozenset(["procedure"])),
    **dict.fromkeys("medication drug medicine antibiotic agent".split(), frozenset(["drug"])),
    **dict.fromkeys(
        "symptom condition problem disease episode finding abnormality lesion".split(),
        frozenset(["disorder", *_LUMPS.split()]),
    ),
}
# These mean the last operation, which may have been named far back.
BARE_OPERATIONS = ("operation", "surgery")
_REACH = 3
_SURGERY = re.compile(
    r"(?i)(?:ectom|otom|ostom|plast|pex|rrhaph)(?:y|ies)\b|surg|operat|repair|resect|excis|replace|transplant|bypass|"
    r"graft|fusion\b(?<!infusion)(?<!transfusion)|fixation|amputat|cesarean|debride|reconstruct|"
    r"(?:hartmann|whipple)"
)
_IMAGING = re.compile(
    r"(?i)\b(?:ct|cta|mri?|mra|pet|cxr|ekg|ecg|eeg|scans?|echo\w*|x-? ?rays?|films?)\b|imaging|ultraso|"
    r"(?:radio|tomo|sono|mammo|cardio)gra"
)


def _concept(mention: Mention) -> str:
    code = next((concept.cui or concept.code for concept in mention.concepts), None)
    return code or " ".join(map(plain_form, mention.text.split()))


def _names_surgery(words: str) -> bool:
    """An "ultrasound of the graft" is a scan, but an "ultrasound-guided excision" is an operation."""
    return bool(_SURGERY.search(words)) and not (_IMAGING.match(words) and "guid" not in words)


def is_surgery(mention: Mention) -> bool:
    """Whether a mention is of an operation, by its words or its concepts' names."""
    names = [mention.text, *(concept.name or "" for concept in mention.concepts)]
    return mention.group == "procedure" and _names_surgery(" ".join(names))


def is_real(phrase: Phrase) -> bool:
    """Whether a phrase can be referred back to. What is denied or only supposed cannot, unless it has "the"."""
    return phrase.determiner == "the" or not (phrase.mention and (phrase.mention.negated or phrase.mention.conditional))


def is_new(tokens: Tokens, phrase: Phrase) -> bool:
    """Whether a word such as "another" or "second" shows that a phrase introduces something."""
    return any(tokens.words[index].lower() in _NEW for index in range(phrase.tokens.start, phrase.head))


def _particulars(tokens: Tokens, phrase: Phrase, sites: set[int]) -> tuple[Set[str], Set[str]]:
    words = {index: plain_form(tokens.words[index]) for index in phrase.tokens}
    return _SIDES.intersection(words.values()), {word for index, word in words.items() if index in sites} - _SIDES


def is_same_sort(tokens: Tokens, later: Phrase, earlier: Phrase) -> bool:
    """Whether a word such as "operation" or "scan" fits the earlier phrase."""
    head, mention = plain_form(tokens.words[later.head]), earlier.mention
    names = [tokens.words[earlier.head]]
    if mention:
        names += [mention.text, *(concept.name or "" for concept in mention.concepts)]
    words = " ".join(names)
    if head in BARE_OPERATIONS:
        return _names_surgery(words)
    if head == "scan":
        return bool(_IMAGING.search(words))
    if head == "procedure":
        return not _IMAGING.search(words)
    return head not in ("study", "test", "examination") or not _names_surgery(words)


def _are_two_occasions(tokens: Tokens, phrase: Phrase, later: Mention, earlier: Mention) -> bool:
    """Whether a test or a procedure is told of a second time because it is done a second time."""
    if later.group not in ("lab", "procedure"):
        return False
    if phrase.tokens.start and tokens.words[phrase.tokens.start - 1].lower() in ("repeat", "recheck"):
        return True
    pairs = ((later.attribute(kind), earlier.attribute(kind)) for kind in ("date", "value"))
    return any(own and other and own.value != other.value for own, other in pairs)


def agree(tokens: Tokens, later: Phrase, earlier: Phrase, sites: set[int]) -> bool:
    """Whether they could be the same person's, on the same side, at the same site and on the same occasion."""
    if later.mention and earlier.mention and later.mention.subject != earlier.mention.subject:
        return False
    if later.head == earlier.head or not is_same_sort(tokens, later, earlier):
        return False
    if later.mention and earlier.mention and _are_two_occasions(tokens, later, later.mention, earlier.mention):
        return False
    pairs = zip(_particulars(tokens, later, sites), _particulars(tokens, earlier, sites), strict=True)
    return all(not own or not other or own <= other or other <= own for own, other in pairs)


def _is_still_in_mind(tokens: Tokens, later: Phrase, operation: Phrase) -> bool:
    """An operation that is only an item of a history is soon forgotten. One that the note tells of is not."""
    is_told = tokens.deprels[operation.head] in ("dobj", "nsubjpass")
    return is_told or later.sentence - operation.sentence <= _REACH


def link_things(tokens: Tokens, phrases: list[Phrase], sites: set[int]) -> Iterator[tuple[Phrase, Phrase]]:
    """Yields a phrase, and the earlier one that it refers to. `sites` are the tokens of anatomical mentions."""
    by_concept: dict[str, list[Phrase]] = {}
    recent: list[Phrase] = []
    operations: list[Phrase] = []
    for phrase in (phrase for phrase in phrases if phrase.kind == "phrase" and is_real(phrase)):
        mention, head = phrase.mention, plain_form(tokens.words[phrase.head])
        is_definite = phrase.determiner in _DEFINITE
        candidates = []
        if mention and (is_definite or (mention.group in ("disorder", "drug") and not is_new(tokens, phrase))):
            candidates = by_concept.get(_concept(mention), [])[::-1]
        if is_definite:
            kinds = _STANDING_FOR.get(head, frozenset()) | {head}
            near = (other for other in reversed(recent) if phrase.sentence - other.sentence <= _REACH and other.mention)
            is_bare = len(phrase.tokens) <= 3 and (not mention or " " not in mention.text)
            if head in BARE_OPERATIONS:
                near = (other for other in reversed(operations) if _is_still_in_mind(tokens, phrase, other))
            candidates += (
                o
                for o in near
                if is_bare and o.mention and kinds & {plain_form(tokens.words[o.head]), broad_group(o.mention.group)}
            )
        usable = (
            other
            for other in candidates
            if other.tokens.stop <= phrase.tokens.start and agree(tokens, phrase, other, sites)
        )
        if not (is_definite and is_new(tokens, phrase)) and (earlier := next(usable, None)):
            yield phrase, earlier
        if mention:
            by_concept[_concept(mention)] = [*by_concept.get(_concept(mention), [])[-7:], phrase]
            recent = [*recent[-19:], phrase]
            if is_surgery(mention):
                operations = [*operations[-7:], phrase]
