"""The `assertion` stage: each mention's polarity, uncertainty, history, subject and so on."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Evidence, Mention
from clinicas.models.folders import folders_of
from clinicas.stages.assertion import spacy_engines
from clinicas.stages.assertion.cue_files import load_cues
from clinicas.stages.assertion.cues import CueIndex
from clinicas.stages.assertion.evidence import find_evidence
from clinicas.stages.assertion.goals import results_after_goals
from clinicas.stages.assertion.learned import model_evidence
from clinicas.stages.assertion.newborns import mother_and_baby
from clinicas.stages.assertion.overreach import missed_orders, missed_owners, overreached
from clinicas.stages.assertion.pronouns import same_person
from clinicas.stages.assertion.remarks import verdicts
from clinicas.stages.assertion.site_classifiers import classifiers_for, corrected
from clinicas.stages.clinical.model import read_note
from clinicas.stages.text.layout import layout_of


def add_assertion(document: Document, settings: Settings) -> None:
    """Sets each mention's status by the clinical model. A user's cues, and then a site's classifiers, overrule it."""
    models = classifiers_for(document, folders_of(settings.models, "assertion"))

    def engine(_: str, mentions: Sequence[Mention]) -> list[list[Evidence]]:
        found = default_evidence(document, mentions, settings)
        if not models:
            return found
        changed = [corrected(document, *pair, models) for pair in zip(mentions, found, strict=True)]
        return _overruled(mentions, found, changed)

    _assess(document, engine)


def default_evidence(document: Document, mentions: Sequence[Mention], settings: Settings) -> list[list[Evidence]]:
    """Returns the evidence for the status of each of the mentions, which are in text order."""
    text, layout = document.text, layout_of(document)
    by_rule = partial(find_evidence, text, mentions, layout=layout)
    ours = by_rule(load_cues(()))
    decided = model_evidence(read_note(document, settings), layout, mentions, ours)
    for number in [
        *_wrong_person(text, mentions, decided),
        *overreached(text, mentions, ours, decided, layout),
        *(number for find in (verdicts, results_after_goals) for number, _ in find(text, mentions)),
        *missed_orders(mentions, ours, decided),
        *missed_owners(text, mentions, ours, decided),
        *(number for number, person in same_person(text, mentions, decided) if person in ours[number]),
    ]:
        decided[number], mentions[number].confidence = ours[number], None
    if not settings.cues:
        return decided
    # Wherever a user's cue applies, or changes what the rules find, the rules' answer stands.
    index = load_cues(settings.cues)
    final = [
        own if own != shipped or any(_is_users(item, index) for item in own) else model
        for model, shipped, own in zip(decided, ours, by_rule(index), strict=True)
    ]
    return _overruled(mentions, decided, final)


def _is_users(evidence: Evidence, index: CueIndex) -> bool:
    """Whether the user lists this cue, which we may list too."""
    return any(rule.is_users and rule.effect == evidence.effect for rule in index.rules_for(evidence.text))


def _wrong_person(text: str, mentions: Sequence[Mention], by_model: list[list[Evidence]]) -> Iterator[int]:
    """Yields the mentions where the model takes a mother for her baby, or the reverse. The corpus has few births."""
    for number, evidence in mother_and_baby(text, mentions):
        if (evidence.effect == "family") != any(item.effect == "family" for item in by_model[number]):
            yield number


def _overruled(
    mentions: Sequence[Mention], by_model: list[list[Evidence]], final: list[list[Evidence]]
) -> list[list[Evidence]]:
    """Returns the final evidence. Where it is not the model's, the model's confidence no longer applies."""
    for mention, before, after in zip(mentions, by_model, final, strict=True):
        if before != after:
            mention.confidence = None
    return final


def add_rule_assertion(document: Document, settings: Settings) -> None:
    """Sets each mention's status from cues, sections and list structure alone."""
    _assess(document, partial(find_evidence, index=load_cues(settings.cues), layout=layout_of(document)))


def add_negex_assertion(document: Document, _: Settings) -> None:
    """Sets each mention's polarity with negspacy."""
    _assess(document, spacy_engines.negex_evidence)


def add_context_assertion(document: Document, _: Settings) -> None:
    """Sets each mention's status with medspaCy's ConText."""
    _assess(document, spacy_engines.context_evidence)


def _assess(document: Document, engine: Callable[[str, Sequence[Mention]], list[list[Evidence]]]) -> None:
    mentions = sorted(document.mentions, key=lambda mention: (mention.begin, -mention.end))
    for mention, evidence in zip(mentions, engine(document.text, mentions) if mentions else [], strict=True):
        if not mention.polarity:
            _record(mention, evidence)


def _record(mention: Mention, evidence: list[Evidence]) -> None:
    """Adds to whatever status the mention came with."""
    if not evidence:
        mention.polarity, mention.subject, mention.evidence = 1, mention.subject or "patient", ()
        return
    effects = {item.effect for item in evidence}
    if "negated" in effects:
        effects -= {"affirmed", "uncertain", "stopped", "planned", "resolved", "normal"}
    mention.evidence = tuple(item for item in evidence if item.effect in effects)
    mention.polarity = -1 if "negated" in effects else 1
    mention.uncertainty = mention.uncertainty or int("uncertain" in effects)
    mention.history = mention.history or int(not effects.isdisjoint(("history", "stopped", "resolved")))
    mention.conditional |= "conditional" in effects
    mention.generic |= "generic" in effects
    mention.allergy |= "allergy" in effects
    mention.stopped |= "stopped" in effects
    mention.planned |= "planned" in effects
    mention.resolved |= "resolved" in effects
    mention.normal |= "normal" in effects
    subject = "family_member" if "family" in effects else "other" if "other" in effects else "patient"
    mention.subject = mention.subject or subject
