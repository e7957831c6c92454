"""A report's text, ready to be searched by a template's patterns."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from clinicas.config.settings import Settings
from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.cue_files import load_cues
from clinicas.stages.assertion.evidence import find_evidence
from clinicas.stages.templates.clauses import Clauses, Ranges
from clinicas.stages.templates.cleaning import CleanText
from clinicas.stages.templates.template import Rule, Template

CONTEXT = 60
_SPECIMEN = re.compile(
    r"(?m)(?:^[ \t]*|(?<=[.:)] )(?=(?:(?i:part|specimen) \w|[A-L]|(?<=[.:] )\d)[.:)] [A-Z]))"
    r"(?:(?i:part|specimen) )?\(?([A-L]|\d\d?) ?[.:)]\.?[ \t]|\b(?i:part|specimen) ([A-L])\b"
)
_SPECIMEN_REACH = 600
_SENTENCE_END = re.compile(r"[.;] | [-*•] (?=[a-z]{4})| \(?(?:\d|[a-f])\) ")


class Report:
    """A report as written, in `text`, and as patterns see it, in `clean`."""

    def __init__(self, text: str, template: Template, settings: Settings) -> None:
        self.text, self.clean = text, CleanText(text, template.words)
        self.clauses = Clauses(self.clean, text, template.label)
        self._cues = load_cues(settings.cues)
        self._specimens = list(_SPECIMEN.finditer(text))
        self._specimen_starts = [match.start() for match in self._specimens]
        # Fields share rules.
        self._found: dict[re.Pattern[str], list[re.Match[str]]] = {}
        self.passages = {
            name: Ranges(match.span() for match in pattern.finditer(self.clean.text))
            for name, pattern in template.passages.items()
        }
        # These three are offsets in `text`.
        self.corrections = [end for _, end, _ in self.find(template.correction)]
        self.sentence_ends = [end for _, end, _ in self.find(_SENTENCE_END)]
        self.headings = [begin for begin, _, _ in self.find(template.heading)]

    def find(self, pattern: re.Pattern[str] | None, not_in: Sequence[str] = ()) -> Iterator[tuple[int, int, str]]:
        """Yields each match's span in `text`, and what its groups hold, unless it ends in one of the passages."""
        for match in pattern.finditer(self.clean.text) if pattern else ():
            if match[0] and not self._is_in(not_in, match.end()):
                yield *self.clean.original(*match.span()), "".join(match.groups(""))

    def matches(self, rule: Rule) -> Iterator[re.Match[str]]:
        """Yields a rule's matches in the clean text, but for those that it rules out."""
        if rule.pattern not in self._found:
            self._found[rule.pattern] = list(rule.pattern.finditer(self.clean.text))
        for match in self._found[rule.pattern]:
            if not match[0] or self.is_barred(rule, *match.span()):
                continue
            if not rule.written or rule.written.match(self.text, self.clean.original(*match.span())[0]):
                yield match

    def is_barred(self, rule: Rule, begin: int, end: int) -> bool:
        """Whether the words around a span of the clean text, or the passage that it ends in, rule it out."""
        text = self.clean.text
        if rule.not_after and rule.not_after.search(text, max(0, begin - CONTEXT), begin):
            return True
        return bool(rule.not_before and rule.not_before.match(text, end)) or self._is_in(rule.not_in, end)

    def cues(self, begin: int, end: int) -> list[Evidence]:
        """Returns the assertion cues that would bear on a finding at a span. All offsets are in the clean text."""
        text, earliest = self.clean.text, max(0, begin - CONTEXT)
        start = max(earliest, *(text.rfind(mark, earliest, begin) + 1 for mark in ":;("))
        mention = Mention(begin - start, end - start, text[begin:end], "finding")
        found = find_evidence(text[start : end + CONTEXT], [mention], self._cues)[0]
        return [Evidence(cue.begin + start, cue.end + start, cue.text, cue.effect, cue.source) for cue in found]

    def affirms(self, pattern: re.Pattern[str]) -> bool:
        """Whether the report has a match that no cue negates."""
        matches = self.matches(Rule(pattern=pattern))
        return any(all(cue.effect != "negated" for cue in self.cues(*match.span())) for match in matches)

    def specimen(self, offset: int) -> str | None:
        """Returns the letter or number of the specimen that an offset in `text` stands under. A correction ends one."""
        if not (count := bisect_right(self._specimen_starts, offset)):
            return None
        label = self._specimens[count - 1]
        is_corrected = bisect_right(self.corrections, label.start()) < bisect_right(self.corrections, offset)
        return None if is_corrected or offset - label.start() >= _SPECIMEN_REACH else label[1] or label[2]

    def _is_in(self, passages: Sequence[str], end: int) -> bool:
        return any(self.passages[name].overlaps(end - 1, end) for name in passages)
