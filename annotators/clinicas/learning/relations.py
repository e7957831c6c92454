"""Fits the relation classifiers to annotated documents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clinicas.document import Document
from clinicas.document.annotations import Modifier, Span
from clinicas.models.linear import LinearModel, fit
from clinicas.stages.relations.pairs import as_arguments, describe, find_pairs
from clinicas.stages.relations.stage import classifier_name
from clinicas.stages.relations.statements import describe_statement, find_statements, roles_by_head

Link = tuple[str, int, int, int, int]
_REGULARIZATION = {"location_of": 2.0, "degree_of": 1.0}
_STATED_REGULARIZATION = 0.5
_MIN_EXAMPLES = 3


def link(category: str, first: Span, second: Span) -> Link:
    return category, first.begin, first.end, second.begin, second.end


@dataclass
class Related:
    """A parsed document, the spans to relate with their groups, and the right answers."""

    document: Document
    spans: list[tuple[Span, str]]
    links: set[Link]
    # The categories that its annotators looked for.
    categories: frozenset[str]

    @classmethod
    def of(cls, document: Document, categories: frozenset[str]) -> "Related":
        severities = {
            (r.second.begin, r.second.end): r.second for r in document.relations if isinstance(r.second, Modifier)
        }
        spans: list[tuple[Span, str]] = [(mention, mention.group) for mention in document.mentions]
        spans += [(modifier, "severity") for modifier in severities.values()]
        return cls(document, spans, {link(r.category, r.first, r.second) for r in document.relations}, categories)

    def examples(self) -> Iterator[tuple[str, list[str], bool]]:
        """Yields a classifier's name, features, and the answer."""
        tokens, roles = self.document.tokens, roles_by_head(self.document)
        arguments = as_arguments(tokens, self.spans)
        for pair in find_pairs(self.document, arguments):
            if pair.category in self.categories:
                yield (
                    pair.category,
                    describe(tokens, pair),
                    link(pair.category, pair.first.span, pair.second.span) in self.links,
                )
        for statement in find_statements(self.document, [a for a in arguments if a.group != "severity"]):
            features = describe_statement(tokens, statement, roles)
            for category, is_forward in statement.readings():
                ends = (statement.left.span, statement.right.span)[:: 1 if is_forward else -1]
                if category in self.categories:
                    yield classifier_name(category, is_forward), features, link(category, *ends) in self.links


def fit_relations(cases: Iterable[Related]) -> dict[str, LinearModel]:
    """Returns the classifiers that have a few examples of each answer."""
    rows, answers = defaultdict(list), defaultdict(list)
    for name, features, answer in (example for case in cases for example in case.examples()):
        rows[name].append(features)
        answers[name].append(answer)
    return {
        name: fit(rows[name], own, _REGULARIZATION.get(name, _STATED_REGULARIZATION))
        for name, own in sorted(answers.items())
        if min(own.count(True), own.count(False)) >= _MIN_EXAMPLES
    }
