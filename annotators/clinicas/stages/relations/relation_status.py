"""Decides whether a stated relation is negated, uncertain or hypothetical."""

from clinicas.document.annotations import Mention, Relation, Span
from clinicas.document.tokens import Tokens
from clinicas.stages.assertion.predicates import PredicateCues
from clinicas.stages.relations.pairs import ARGUMENT_GROUPS, Argument
from clinicas.stages.relations.statements import Statement

_CHECKS = frozenset(["check"])
_FORBIDDING = ("contraind", "preclu")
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


def _spine(tokens: Tokens, statement: Statement, cue_words: list[int]) -> list[int]:
    """Returns the words that state a relation: its cues, the verbs and adjectives on the path, and their clauses."""
    spine = cue_words + [index for index in statement.passed if (tokens.pos[index] or "").startswith(("VB", "JJ"))]
    for index in spine:
        label, head = tokens.deprels[index], tokens.heads[index]
        is_inner = label in _CLAUSES or (index in cue_words and label in ("prep", "pobj", "amod"))
        if is_inner and head >= 0 and head not in spine:
            spine.append(head)
    return spine


def stated_relation(
    cues: PredicateCues, statement: Statement, category: str, first: Argument, second: Argument
) -> Relation:
    """Returns a relation within a sentence, with the status that its mentions and the cues on its path give it."""
    tokens = cues.tokens
    own = [index for index, cue in statement.cues.items() if category in cue.categories]
    core = [index for index in own if not statement.cues[index].is_weak] or own
    spine = _spine(tokens, statement, core)
    effects = cues.effects_of([*spine, *(modifier for index in spine for modifier in cues.modifiers(index))])
    if category == "contraindicates" and not any(tokens.lemma(index).startswith(_FORBIDDING) for index in core):
        # "Not a candidate for" and "should not be given" are how it is affirmed.
        effects &= {"uncertain"}
    if any(statement.cues[index].name in _CHECKS for index in core):
        effects.add("uncertain")
    # In "neither Zofran nor Reglan helped", both were given, so only the relation is denied.
    if first.indices.start and tokens.lemma(first.indices.start - 1) in ("neither", "nor"):
        effects.add("negated")
    relation = relation_of_mentions(category, first.span, second.span)
    relation.negated |= "negated" in effects or "failed" in effects
    relation.uncertain = not relation.negated and (relation.uncertain or "uncertain" in effects)
    relation.conditional |= "conditional" in effects
    return relation
