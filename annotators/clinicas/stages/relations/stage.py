"""The `relations` stage: sites, severities, and the UMLS relations that a sentence states."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import cache, partial

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Modifier, Relation, Span
from clinicas.models.folders import folders_of, load_classifiers
from clinicas.models.linear import LinearModel
from clinicas.models.shared import encode
from clinicas.stages.entities.composition import SITED
from clinicas.stages.relations.facts import add_facts
from clinicas.stages.relations.pairs import Argument, as_arguments, describe, find_pairs
from clinicas.stages.relations.relation_status import stated_relation
from clinicas.stages.relations.statements import describe_statement, find_statements, roles_by_head

Classifiers = Mapping[str, LinearModel]
_SEVERITY_WORDS = frozenset(
    "mild mildly moderate moderately severe severely slight slightly minimal minimally marked markedly trace "
    "profound excruciating".split()
)
# In log odds. Below 0, since the corpora leave many stated relations unmarked.
_LEAST_STATED = -0.5
_RANGE_WORDS = frozenset(["to", "-"])


def add_relations(document: Document, settings: Settings) -> None:
    spans: list[tuple[Span, str]] = [(mention, mention.group) for mention in document.mentions]
    spans += [(modifier, "severity") for modifier in _severity_modifiers(document, settings)]
    document.relations = find_relations(document, spans, settings)
    add_facts(document, settings)


def find_relations(document: Document, spans: list[tuple[Span, str]], settings: Settings) -> list[Relation]:
    """Takes the spans to relate, each with its group."""
    arguments, models = as_arguments(document.tokens, spans), classifiers(settings)
    relations = [*_described(document, arguments, models), *_stated(document, arguments, models)]
    return sorted(relations, key=lambda relation: relation.first.begin)


def classifiers(settings: Settings) -> Classifiers:
    """A site's own take the place of ours, category by category."""
    return ChainMap(*map(load_classifiers, [*folders_of(settings.models, "relations")[::-1], settings.relations]))


def classifier_name(category: str, is_forward: bool) -> str:
    return f"{category}-{'forward' if is_forward else 'backward'}"


def _described(document: Document, arguments: list[Argument], models: Classifiers) -> Iterator[Relation]:
    pairs, composed = list(find_pairs(document, arguments)), set(document.scratch.get(SITED, ()))
    # The site in "chest pain" is that pain's, and no neighbour's.
    claimed = {id(pair.second) for pair in pairs if pair.is_nested}
    for pair in pairs:
        if id(pair.second) in claimed:
            is_related = pair.is_nested
        else:
            is_composed = (
                pair.category == "location_of" and (pair.first.indices[-1], pair.second.indices[-1]) in composed
            )
            is_related = is_composed or models[pair.category].score(describe(document.tokens, pair)) > 0
        if is_related:
            yield Relation(pair.category, pair.first.span, pair.second.span)


def _stated(document: Document, arguments: list[Argument], models: Classifiers) -> Iterator[Relation]:
    tokens = document.tokens
    roles, children = cache(partial(roles_by_head, document)), cache(tokens.children)
    for statement in find_statements(document, [argument for argument in arguments if argument.group != "severity"]):
        if readings := [reading for reading in statement.readings() if classifier_name(*reading) in models]:
            features = describe_statement(tokens, statement, roles())
            score, (category, is_forward) = max((models[classifier_name(*r)].score(features), r) for r in readings)
            if score > _LEAST_STATED:
                ends = (statement.left, statement.right)[:: 1 if is_forward else -1]
                yield stated_relation(tokens, children(), statement, category, *ends)


def _severity_modifiers(document: Document, settings: Settings) -> Iterator[Modifier]:
    """Takes the plain severity words and those that the entity head finds. "Mild to moderate" is one."""
    tokens = document.tokens
    indices = {index for index, word in enumerate(tokens.words) if word.lower() in _SEVERITY_WORDS}
    for (start, stop, group), _ in encode(document, settings).entities():
        if group == "severity":
            indices.update(range(start, stop))
    runs: list[list[int]] = []
    for index in sorted(indices):
        gap = tokens.words[runs[-1][-1] + 1 : index][:4] if runs else None
        if gap is not None and _RANGE_WORDS.issuperset(word.lower() for word in gap):
            runs[-1].append(index)
        else:
            runs.append([index])
    for run in runs:
        begin, end = tokens.begins[run[0]], tokens.ends[run[-1]]
        yield Modifier(begin, end, document.text[begin:end])
