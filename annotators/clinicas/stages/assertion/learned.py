"""The clinical model's decision on each mention's status, with the cues that bear it out."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.cue_files import load_cues
from clinicas.stages.assertion.spans import heads_of, is_denied_from_outside, states_absence
from clinicas.stages.assertion.vocabulary import CANCELS, PROBLEM_GROUPS
from clinicas.stages.assertion.wording import Wording, load_wording_model
from clinicas.stages.clinical.labels import MENTION_LABELS, STATUSES, group_of
from clinicas.stages.clinical.model import Found, Reading
from clinicas.stages.text.layout import Layout
from clinicas.terminology.groups import family
from clinicas.word_cache import word_cache

# The effect behind each status, in the order in which `Mention.status` ranks them.
_EFFECTS = {
    "negated": "negated",
    "family": "family",
    "other_person": "other",
    "hypothetical": "conditional",
    "generic": "generic",
    "uncertain": "uncertain",
    "allergy": "allergy",
    "stopped": "stopped",
    "planned": "planned",
    "resolved": "resolved",
    "normal": "normal",
    "past": "history",
    "current": "affirmed",
}
_RANKS = {effect: rank for rank, effect in enumerate(_EFFECTS.values())}
# These can hold beside a status that outranks them, as in "her mother had no history of stroke".
_COMPATIBLE = {"family", "other", "conditional", "uncertain", "allergy", "planned", "history"}
# What the model's probability of a status is multiplied by where the rules give that status. They know wordings that
# the corpus lacks, but are often wrong on history.
_CUE_WEIGHT, _WEAK_WEIGHT, _SURE_WEIGHT = 30, 10, 1e9
# And where they do not. A wrong one of these hides what the patient has or takes, and they seldom go without a cue.
_UNCUED_WEIGHTS = np.array([{"negated": 0.3, "resolved": 0.1, "stopped": 0.5}.get(status, 1) for status in STATUSES])
# Below this probability the linear model is asked too, and the two models' probabilities are raised to these powers.
_BEYOND_DOUBT, _NETWORK_POWER, _WORDING_POWER = 0.98, 0.6, 0.5
# Both have learnt that most mentions are current, which should count only once. Chosen on the calibration notes.
_PRIOR_WEIGHTS = np.array([{"current": 0.4, "past": 1.3}.get(status, 1) for status in STATUSES])
_COLUMNS = {_EFFECTS[status]: column for column, status in enumerate(STATUSES)}
_CURRENT, _PAST, _NORMAL = _COLUMNS["affirmed"], _COLUMNS["history"], _COLUMNS["normal"]
# The network marks a normal finding's span as such. It gives that status to other words too, as to a removed tumour.
_UNMARKED_NORMAL = 0.03
ONLY_FOR = {"allergy": ("drug",), "stopped": ("drug",), "resolved": PROBLEM_GROUPS, "normal": PROBLEM_GROUPS}


def model_evidence(
    reading: Reading, layout: Layout, mentions: Sequence[Mention], by_rule: list[list[Evidence]]
) -> list[list[Evidence]]:
    """Returns the evidence for the status that the model gives each mention, and records its `confidence`.

    Args:
        reading: The model's reading of the note.
        layout: Its sections and sentences.
        mentions: The mentions to assess. An anatomical site keeps what the rules say.
        by_rule: What our cues and sections say of each. The model weighs it, and what agrees is kept. Where nothing
            does, the evidence is the mention itself.
    """
    evidence = list(by_rule)
    numbers = [number for number, mention in enumerate(mentions) if mention.group != "anatomy"]
    if not numbers or not len(reading.words):
        return evidence
    assessed, ruled = [mentions[number] for number in numbers], [_without_vetoes(by_rule[n]) for n in numbers]
    heads = list(heads_of(reading, assessed))
    columns, chances = _likeliest(assessed, _chances(reading, layout, heads, ruled))
    for number, mention, head, own, column, chance in zip(
        numbers, assessed, heads, ruled, columns, chances, strict=True
    ):
        status = STATUSES[column]
        if status == "normal" and is_denied_from_outside(mention, head, own):
            status = "negated"
        elif (
            status == "negated"
            and not any(item.effect == "negated" for item in own)
            and states_absence(reading.text, mention, head)
        ):
            status = "normal" if mention.group in PROBLEM_GROUPS else "current"
        if any(_EFFECTS[status] in _vetoed(item) for item in by_rule[number]):
            continue
        if own or column != _CURRENT:
            evidence[number] = _evidence_for(status, mention, own)
        if not mention.polarity:
            mention.confidence = round(chance if mention.concepts else chance * _chance_of_span(reading, mention), 2)
    return evidence


@word_cache
def _sure_effects(cue: str) -> set[str]:
    return {rule.effect for rule in load_cues(()).rules_for(cue) if rule.is_sure}


def _vetoed(evidence: Evidence) -> list[str]:
    """Returns the effects that a cue forbids. If the model gives one of them, the rules' answer stands."""
    effects = _sure_effects(evidence.text) if evidence.effect == "affirmed" else ()
    return [CANCELS[effect] for effect in effects if effect in CANCELS]


def _without_vetoes(evidence: list[Evidence]) -> list[Evidence]:
    """Returns the evidence without its vetoes, which say only what a status is not."""
    return [item for item in evidence if not _vetoed(item)] if evidence else evidence


def _weight(evidence: Evidence) -> float:
    if evidence.source == "cue" and evidence.effect in _sure_effects(evidence.text):
        return _SURE_WEIGHT
    return _WEAK_WEIGHT if evidence.effect in ("history", "affirmed") else _CUE_WEIGHT


def _cue_weights(by_rule: list[list[Evidence]]) -> NDArray[np.float64]:
    weights = np.tile(_UNCUED_WEIGHTS, (len(by_rule), 1))
    for row, evidence in enumerate(by_rule):
        if evidence:
            top = min((item.effect for item in evidence), key=_RANKS.__getitem__)
            weights[row, _COLUMNS[top]] = max(_weight(item) for item in evidence if item.effect == top)
    return weights


def _chances(
    reading: Reading, layout: Layout, heads: list[Found], by_rule: list[list[Evidence]]
) -> NDArray[np.float64]:
    """Returns each mention's probability of each status, from the network, the cues and, if in doubt, the wording."""
    by_network, weights = reading.status_probabilities(heads, by_rule), _cue_weights(by_rule)
    weights[[head.label != "normal" for head in heads], _NORMAL] *= _UNMARKED_NORMAL
    chances: NDArray[np.float64] = by_network * weights
    # Whether a test was done now or earlier matters too little to ask.
    is_test = np.array([head.label in ("lab", "procedure") for head in heads])
    likeliest = np.maximum(chances.max(1), (chances[:, _CURRENT] + chances[:, _PAST]) * is_test)
    if doubtful := np.flatnonzero(likeliest < _BEYOND_DOUBT * chances.sum(1)).tolist():
        wording, model = Wording(reading, layout), load_wording_model()
        scores = np.array([model.scores(wording.features(heads[row])) for row in doubtful])
        by_wording = np.exp(_WORDING_POWER * (scores - scores.max(1, keepdims=True))) * _PRIOR_WEIGHTS
        chances[doubtful] = by_network[doubtful] ** _NETWORK_POWER * by_wording * weights[doubtful]
    chances /= chances.sum(1, keepdims=True)
    return chances


@cache
def _possible_statuses(group: str) -> list[bool]:
    return [group in ONLY_FOR.get(status, (group,)) for status in STATUSES]


def _likeliest(mentions: list[Mention], chances: NDArray[np.float64]) -> tuple[list[int], list[float]]:
    """Returns the number of each mention's likeliest status, and its probability."""
    chances = chances * [_possible_statuses(mention.group) for mention in mentions]
    # These two are often both right, so the likelier stands for both.
    both, is_past = chances[:, _CURRENT] + chances[:, _PAST], chances[:, _PAST] > chances[:, _CURRENT]
    chances[:, _CURRENT], chances[:, _PAST] = both * ~is_past, both * is_past
    return chances.argmax(1).tolist(), chances.max(1).tolist()


def _chance_of_span(reading: Reading, mention: Mention) -> float:
    labels = reading.label_probabilities(mention)
    return sum(labels[label] for label in MENTION_LABELS if family(group_of(label)) == family(mention.group))


def _evidence_for(status: str, mention: Mention, by_rule: list[Evidence]) -> list[Evidence]:
    effect = _EFFECTS[status]
    kept = [
        item
        for item in by_rule
        if item.effect == effect or (item.effect in _COMPATIBLE and _RANKS[item.effect] > _RANKS[effect])
    ]
    if status == "current" or any(item.effect == effect for item in kept):
        return kept
    return [*kept, Evidence(mention.begin, mention.end, mention.text, effect, "model")]
