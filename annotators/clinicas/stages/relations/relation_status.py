"""Decides whether a stated relation is negated, uncertain or hypothetical."""

from clinicas.document.annotations import Mention, Relation, Span
from clinicas.document.tokens import Tokens
from clinicas.stages.relations.pairs import ARGUMENT_GROUPS, Argument
from clinicas.stages.relations.statements import Statement

_DENIALS = frozenset("not no never neither nor without none unlikely".split())
_FAILURES = frozenset("fail failure unable ineffective unresponsive refractory resistant negative deny doubt".split())
_DOUBTS = frozenset(
    "may might could possible possibly probable probably likely perhaps presumably presume suspect question "
    "questionable whether think believe feel potentially maybe ?".split()
)
_CONDITIONS = frozenset("if unless would can should consider case".split())
_CHECKS = frozenset(["check"])
_CLAUSES = frozenset("xcomp ccomp acomp attr oprd infmod".split())
# Here the problem is absent because the relation holds: "pain resolved with morphine".
_ABOUT_ABSENCE = frozenset(["treats", "prevents", "contraindicates"])


def relation_of_mentions(category: str, first: Span, second: Span) -> Relation:
    """Returns a relation that no word states, with the status that its mentions give it."""
    ends = [first] if category in _ABOUT_ABSENCE else [first, second]
    mentions = [] if category in ARGUMENT_GROUPS else [end for end in ends if isinstance(end, Mention)]
    is_negated = any(mention.negated for mention in mentions)
    is_uncertain = not is_negated and any(mention.uncertainty for mention in mentions)
    return Relation(category, first, second, is_negated, is_uncertain, any(mention.conditional for mention in mentions))


def stated_relation(
    tokens: Tokens, children: list[list[int]], statement: Statement, category: str, first: Argument, second: Argument
) -> Relation:
    cues = [index for index, cue in statement.cues.items() if category in cue.categories]
    core = [index for index in cues if not statement.cues[index].is_weak] or cues
    # The cues, the verbs and adjectives on the path, and the clauses that they complete.
    spine = core + [index for index in statement.passed if (tokens.pos[index] or "").startswith(("VB", "JJ"))]
    for index in spine:
        is_inner = tokens.deprels[index] in _CLAUSES or (
            index in core and tokens.deprels[index] in ("prep", "pobj", "amod")
        )
        if is_inner and tokens.heads[index] >= 0 and tokens.heads[index] not in spine:
            spine.append(tokens.heads[index])
    attached = [child for index in spine for child in children[index] if tokens.deprels[child] != "conj"]
    words = {
        tokens.lemma(index) for index in attached if not children[index] or tokens.deprels[index] in ("advmod", "amod")
    }
    words |= {
        "if" for i in attached if tokens.deprels[i] == "advcl" and any(tokens.lemma(c) == "if" for c in children[i])
    }
    words |= set(map(tokens.lemma, spine))
    ends = [first] if category in _ABOUT_ABSENCE else [first, second]
    mentions = [end.span for end in ends if isinstance(end.span, Mention)]
    has_no = any(tokens.lemma(child) == "no" for end in ends for child in children[end.ancestors[0]])
    is_denied = bool(words & _DENIALS or words & _FAILURES)
    if category == "contraindicates" and not any(
        tokens.lemma(index).startswith(("contraind", "preclu")) for index in core
    ):
        # "Not a candidate for" and "should not be given" are how it is affirmed.
        is_denied, words = False, words - _CONDITIONS
    is_check = any(statement.cues[index].name in _CHECKS for index in core)
    is_negated = is_denied or has_no or any(mention.negated for mention in mentions)
    return Relation(
        category,
        first.span,
        second.span,
        negated=is_negated,
        uncertain=not is_negated and (bool(words & _DOUBTS) or is_check or any(m.uncertainty for m in mentions)),
        conditional=bool(words & _CONDITIONS) or any(mention.conditional for mention in mentions),
    )
