"""Accounts for the words around a match, so that a value is never taken from a clause that was only half read."""

from bisect import bisect_right
from collections.abc import Iterable

from clinicas.document import Document
from clinicas.stages.templates.clauses import Range, Ranges
from clinicas.stages.templates.matches import Match
from clinicas.stages.templates.report import Report
from clinicas.stages.templates.scans import rubbish
from clinicas.stages.templates.template import Field, Template, Vocabulary

# This near a match, these are likely to turn it round.
_HEDGES = frozenset("no not nor never cannot but including versus vs than ?".split())
_HEDGE_REACH = 20


class Accounts:
    """What the words of a report are explained by. `matches` are those of every field."""

    def __init__(self, document: Document, report: Report, template: Template, matches: Iterable[Match]) -> None:
        self._report, self._clauses, self._template = report, report.clauses, template
        self._rubbish = Vocabulary(frozenset())
        if template.vocabulary:
            # The learned mentions know diseases that no word list has.
            named = (word for mention in document.mentions if mention.concepts for word in mention.text.lower().split())
            known = template.warnings.union(named, *(own.words for own in template.vocabulary.values()))
            self._rubbish = Vocabulary(rubbish(report.clean.text, known))
        firm = [match for match in matches if not match.rule.is_doubt]
        self._statements = Ranges(match.span for match in firm)
        self._read = Ranges(piece for match in firm if not match.rule.reads_mentions for piece in match.pieces)

    def statement(self, own: Field, match: Match) -> Range:
        """Returns the span of the clauses that a match of a field must account for."""
        return self._clauses.statement(*match.reach, self._statements, is_count=own.choose == "sum")

    def is_clear(self, own: Field, match: Match) -> bool:
        """Whether every word of a match's statement is read or known, and the rest of its sentence has no warning."""
        if match.is_uncertain or (match.rule.is_doubt and not match.rule.knows):
            return False
        if not self._template.vocabulary:
            return True
        asides = [self._report.passages[name] for name in match.rule.not_in]
        if self._clauses.unknown_words(self.statement(own, match), [Ranges(match.pieces), *asides], self._known(match)):
            return False
        rest = self._clauses.words(self._clauses.sentence(*match.reach), [self._read, *asides])
        return self._template.warnings.isdisjoint(word[0] for word in rest)

    def is_likely(self, match: Match) -> bool:
        """Whether an unclear match is of a telling rule, and no cue, hedge or warning bears on it."""
        begin, end = match.span
        if match.is_uncertain or not match.rule.is_telling or self._report.cues(begin, end):
            return False
        if self._clauses.unknown_words(match.span, [Ranges(match.pieces)], self._known(match)):
            return False
        first, last = self._clauses.statement(begin, end, self._statements, is_count=False)
        near = range(max(first, begin - _HEDGE_REACH), end + _HEDGE_REACH)
        return not any(
            word[0] in self._template.warnings or (word[0] in _HEDGES and word.start() in near)
            for word in self._clauses.words((self._clauses.sentence(begin, end)[0], last), [self._read])
        )

    def last_unread_correction(self, understood: Ranges) -> int:
        """Returns the number of the last correction that has unknown words outside `understood`, or 0."""
        report, vocabulary = self._report, self._template.vocabulary
        if not (vocabulary and report.corrections):
            return 0
        _, begin = report.clean.cleaned(report.corrections[0] - 1, report.corrections[0])
        # A size or a count that no rule took is unknown here, so the vocabularies' phrases are left out.
        known = [self._rubbish, *(Vocabulary(own.words) for own in vocabulary.values())]
        explained = [understood, *report.passages.values()]
        unknown = self._clauses.unknown_words((begin, len(report.clean.text)), explained, known)
        return bisect_right(report.corrections, report.clean.original(*unknown[-1].span())[0]) if unknown else 0

    def _known(self, match: Match) -> list[Vocabulary]:
        return [self._rubbish, *(self._template.vocabulary[name] for name in match.rule.knows)]
