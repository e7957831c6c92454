"""Says what "it" and "they" cannot mean."""

from clinicas.document.tokens import Tokens
from clinicas.stages.coreference.markables import Phrase
from clinicas.stages.coreference.people import person_word
from clinicas.terminology.groups import PROBLEMS

_PEOPLE = frozenset(
    "i me my myself you your yourself we us our he him his she her man woman nurse surgeon family".split()
)
# "It is unclear whether ...", "it is important to ...", "it was felt that ...".
_JUDGEMENTS = frozenset(
    """important necessary possible impossible likely unlikely unclear clear uncertain unknown difficult hard easy safe
    reasonable appropriate advisable best better prudent essential helpful worth okay ok fine pleasure time early late
    seem appear sound look turn think feel felt believe decide recommend note agree explain determine suggest expect
    hope advise discuss conclude emphasize stress hurt wish preference intention opinion impression understanding
    goal plan decision""".split()
)
# "It took an hour to ...", "it has been a week since ...".
_LENGTHS = frozenset("minute hour day week month year".split())
_CLAUSE_OPENERS = frozenset("that to whether if how why what when like as".split())
_ALWAYS_EMPTY = frozenset("rain snow pleasure".split())
# What a lesion or a symptom does, and no test or drug.
_OF_PROBLEMS = frozenset("grow enlarge shrink spread measure hurt itch bleed drain radiate heal resolve recur".split())
_DONE_TO_PROBLEMS = frozenset("resect excise biopsy drain aspirate ablate treat repair debride".split())
_CLAUSE_REACH = 8


def is_empty(tokens: Tokens, phrase: Phrase) -> bool:
    """Whether it is an "it" that only holds the place of a later clause, or of nothing."""
    if tokens.words[phrase.head].lower() != "it":
        return False
    following = range(phrase.head + 1, min(len(tokens), phrase.head + 1 + _CLAUSE_REACH))
    for index in following:
        lemma, tag = tokens.lemma(index), tokens.pos[index] or ""
        if lemma in _ALWAYS_EMPTY:
            return True
        if (lemma in _JUDGEMENTS or lemma in _LENGTHS) and _opens_clause(tokens, index):
            return True
        if tag in (".", ",", ":", "CC", "IN", "PRP"):
            break
    return False


def _opens_clause(tokens: Tokens, index: int) -> bool:
    """Whether a clause follows a word. After most verbs "to" opens none: "it appears to be benign" is of something."""
    lemma = tokens.lemma(index)
    word = next((word.lower() for word in tokens.words[index + 1 : index + 3] if word != "out"), "")
    if lemma in _LENGTHS:
        return word in ("since", "to")
    if lemma == "hurt":
        return word == "to"
    if (tokens.pos[index] or "").startswith("VB") and word in ("to", "like", "as"):
        return lemma in ("decide", "agree", "recommend", "advise")
    return word in _CLAUSE_OPENERS or word in ("for", "he", "she", "we", "you")


def can_mean(tokens: Tokens, pronoun: Phrase, other: Phrase, problems: set[int]) -> bool:
    """Whether a pronoun for things can refer to a phrase. `problems` are the head tokens of such mentions."""
    word = tokens.words[other.head].lower()
    if word in _PEOPLE or person_word(word):
        return word == "family" and not pronoun.key.startswith("it")
    verb = tokens.heads[pronoun.head]
    if verb < 0 or not other.mention or other.mention.group in PROBLEMS:
        return True
    if tokens.lemma(verb) != "be":
        is_subject = tokens.deprels[pronoun.head] == "nsubj"
        is_of_problem = tokens.lemma(verb) in (_OF_PROBLEMS if is_subject else _DONE_TO_PROBLEMS)
        return not (is_of_problem and other.mention.group in ("procedure", "drug"))
    # What "is an area of tenderness" is no drug or procedure.
    return not any(_describes(tokens, index, verb) for index in range(verb, verb + _CLAUSE_REACH) if index in problems)


def _describes(tokens: Tokens, index: int, verb: int) -> bool:
    """Whether a word is the complement of "be", or follows it with "of"."""
    if tokens.deprels[index] == "pobj" and tokens.lemma(tokens.heads[index]) == "of":
        index = tokens.heads[tokens.heads[index]]
    return index >= 0 and tokens.heads[index] == verb and tokens.deprels[index] == "attr"
