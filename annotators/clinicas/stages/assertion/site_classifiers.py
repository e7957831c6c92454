"""A site's own assertion classifiers, which correct the default engine."""

from collections.abc import Callable, Iterable, Mapping

from clinicas.document.annotations import Evidence, Mention
from clinicas.document.tokens import Tokens
from clinicas.models.linear import LinearModel, fit
from clinicas.stages.assertion.learned import ONLY_FOR

# Each effect that can be learnt, and whether a mention has it.
EFFECTS: dict[str, Callable[[Mention], object]] = {
    "negated": lambda mention: mention.negated,
    "uncertain": lambda mention: mention.uncertainty,
    "history": lambda mention: mention.history,
    "conditional": lambda mention: mention.conditional,
    "generic": lambda mention: mention.generic,
    "family": lambda mention: mention.subject == "family_member",
    "other": lambda mention: mention.subject not in (None, "", "patient", "family_member", "donor_family_member"),
    "allergy": lambda mention: mention.allergy,
    "stopped": lambda mention: mention.stopped,
    "planned": lambda mention: mention.planned,
    "resolved": lambda mention: mention.resolved,
    "normal": lambda mention: mention.normal,
}
_WINDOW = 6
# The rules' answer is given this many times, so that a small training set must have good reason to overrule it.
_RULE_WEIGHT = 4
# And this many made-up examples of each answer agree with the rules, which protects a status that is rare in the set.
_N_AGREEING = 10


def effects_in(evidence: Iterable[Evidence]) -> set[str]:
    """Returns the effects of the evidence. A drug that was stopped, or a problem that has resolved, is history."""
    effects = {item.effect for item in evidence}
    return effects | {"history"} if effects & {"stopped", "resolved"} else effects


def _rule_features(holds: bool) -> list[str]:
    return [f"rules {holds} {copy}" for copy in range(_RULE_WEIGHT)]


def fit_status(rows: list[list[str]], answers: list[bool]) -> LinearModel:
    agreeing = [True, False] * _N_AGREEING
    return fit([*rows, *map(_rule_features, agreeing)], [*answers, *agreeing], 1.0)


def describe_status(tokens: Tokens, mention: Mention, evidence: list[Evidence], effect: str) -> list[str]:
    own = tokens.overlapping(mention)
    cues = [item.text.lower() for item in evidence if effect in effects_in([item])]
    features = _rule_features(bool(cues)) + [f"cue {cue}" for cue in cues]
    features += [f"group {mention.group}", *(f"other {item.effect}" for item in evidence if item.effect != effect)]
    for side, indices in (("before", range(own.start - 1, -1, -1)), ("after", range(own.stop, len(tokens)))):
        words: list[str] = []
        for index in indices[:_WINDOW]:
            if tokens.words[index] in (".", ";"):
                break
            words.append(tokens.lemma(index))
        features += [f"{side} {word}" for word in words] + [f"{side} next {' '.join(words[:size])}" for size in (1, 2)]
    if own:
        features += [f"above {tokens.lemma(index)}" for index in tokens.ancestors(tokens.head_of(own))[1:4]]
    return list(dict.fromkeys(features))


def corrected(
    tokens: Tokens, mention: Mention, evidence: list[Evidence], models: Mapping[str, LinearModel]
) -> list[Evidence]:
    """Where a classifier finds an effect that no cue gave, the evidence is the mention itself."""
    holds = {
        effect: model.score(describe_status(tokens, mention, evidence, effect)) > 0 for effect, model in models.items()
    }
    kept = [item for item in evidence if holds.get(item.effect, True)]
    found = (effect for effect, is_found in holds.items() if is_found and effect not in effects_in(kept))
    added = [effect for effect in found if mention.group in ONLY_FOR.get(effect, (mention.group,))]
    return kept + [Evidence(mention.begin, mention.end, mention.text, effect, "model") for effect in added]
