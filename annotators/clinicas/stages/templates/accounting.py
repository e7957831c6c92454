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
_REFERRING_BACK = frozenset("it its they them these one another others rest remainder elsewhere however too".split())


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
        sentence = self._clauses.sentence(*match.reach)
        return not self._clauses.find(self._template.warnings, sentence, [self._read, *asides])

    def is_likely(self, match: Match) -> bool:
        """Whether an unclear match is of a telling rule, and no cue, hedge or warning bears on it."""
        begin, end = match.span
        if match.is_uncertain or not match.rule.is_telling or self._report.cues(begin, end):
            return False
        first, last = self._clauses.statement(begin, end, self._statements, is_count=False)
        core = match.span
        if "part" in match.groups:
            # A count means nothing without the word that leads to it: "every one of 11", "two or three of 15".
            start, stop = match.reach
            core = min(start, max(first, self._report.clean.text.rfind(" ", 0, max(0, start - 1)) + 1)), stop
        if self._clauses.unknown_words(core, [Ranges(match.pieces)], self._known(match)):
            return False
        near = max(first, begin - _HEDGE_REACH), min(last, end + _HEDGE_REACH)
        so_far = self._clauses.sentence(begin, end)[0], last
        return not (
            self._clauses.find(_HEDGES, near, [self._read])
            or self._clauses.find(self._template.warnings, so_far, [self._read])
        )

    def is_continued(self, own: Field, match: Match) -> bool:
        """Whether unknown words go on about a clear match, as in "Elsewhere it lies deeper", and so could add to it."""
        can_grow = own.choose == "sum" or (own.choose == "largest" and own.values)
        if not (self._template.vocabulary and can_grow):
            return False
        asides = [self._read, *(self._report.passages[name] for name in match.rule.not_in)]
        span = self._clauses.sequel(self.statement(own, match)[1], self._statements)
        refers_back = bool(self._clauses.find(_REFERRING_BACK, span, asides))
        return refers_back and bool(self._clauses.unknown_words(span, asides, self._known(match)))

    def has_unknown_label(self, match: Match) -> bool:
        """Whether a clear match follows a label such as "Trial eligibility:", which no rule read and is not known."""
        label = self._clauses.label(match.reach[0])
        if not self._template.vocabulary or self._statements.overlaps(*label):
            return False
        asides = [self._report.passages[name] for name in match.rule.not_in]
        known = [self._rubbish, *self._template.vocabulary.values()]
        return bool(self._clauses.unknown_words(label, asides, known))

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
