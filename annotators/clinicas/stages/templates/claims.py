"""Finds what a report says of a template's fields."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Mention, Span
from clinicas.stages.assertion.cue_files import load_cues
from clinicas.stages.assertion.evidence import find_evidence
from clinicas.stages.templates.cleaning import CleanText
from clinicas.stages.templates.template import Field, Rule, Template
from clinicas.stages.text.numbers import NUMBERS

_CONTEXT = 60
_DIGITS = str.maketrans("oliz,", "0112.", " ")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_SPECIMEN = re.compile(
    r"(?m)(?:^[ \t]*|(?<=[.:)] )(?=(?:(?i:part|specimen) \w|[A-L]|(?<=[.:] )\d)[.:)] [A-Z]))"
    r"(?:(?i:part|specimen) )?\(?([A-L]|\d\d?) ?[.:)]\.?[ \t]"
)
_SPECIMEN_REACH = 600
_SENTENCE_END = re.compile(r"[.;] | [-*•] (?=[a-z]{4})| \(?(?:\d|[a-f])\) ")
_DEFINITE = re.compile(r"\b(?:the|this) (?:[a-z]+ )?\Z")
_NOT_FOUND_HERE = frozenset("uncertain history conditional family other".split())


@dataclass(frozen=True, slots=True)
class Claim:
    """A value that a span of the report gives a field, by one rule."""

    begin: int
    end: int
    value: str
    rule: Rule
    # The groups `part` and `whole` of a count, as in "2 of 15", by which a repeated statement is known.
    key: tuple[str, ...] = ()
    # The letter or number of the specimen that it stands under.
    specimen: str | None = None
    # How many corrections, headings and ends of sentences come before it.
    revision: int = 0
    section: int = 0
    sentence: int = 0
    # It follows "the" or "this", and so goes on about something that was named before.
    is_definite: bool = False
    # It adds to a count, as "5 more nodes" does.
    is_addition: bool = False
    # The group `about`, or the place of a count. Two claims about the same thing in one specimen must agree.
    about: str = ""


def _number(text: str) -> str | None:
    """Reads digits as OCR leaves them, words, and Roman numerals in capitals that follow "No"."""
    if all(word in NUMBERS for word in re.split("[- ]+", text)):
        return str(sum(NUMBERS[word] for word in re.split("[- ]+", text)))
    if re.fullmatch("i[il]{1,2}", text):
        return str(len(text))
    if re.fullmatch(r"[ivxl]*[vx][ivxl]*", text):
        values = [_ROMAN[letter] for letter in text]
        return str(sum(-own if own < after else own for own, after in zip(values, [*values[1:], 0], strict=True)))
    if text.endswith(("single", "solitary")):
        return "1"
    if text in ("no", "none"):
        return "0"
    digits = text.translate(_DIGITS)
    return str(int(digits)) if digits.isdecimal() else None


def _centimetres(text: str) -> str | None:
    """Gives the greatest of several dimensions."""
    sizes = [
        float(size.translate(_DIGITS)) / (10 if re.search("mm|millim", part) else 1)
        # Each unit is that of the numbers before it, as in "4 cm x 8 mm".
        for part in re.split("(?<=[cem]m)", text)
        for size in re.findall(r"(?:\d+|l(?=\.\d))(?: ?[.,] ?[\do]\d?)?", part)
    ]
    return f"{max(sizes):g}" if sizes else None


def _value(field: Field, text: str) -> str | None:
    if field.values:
        named = (name for name, words in field.values.items() if text == name or words.fullmatch(text))
        return next(named, None) or next((name for name, words in field.values.items() if words.search(text)), None)
    if field.read == "number":
        return _number(text)
    return _centimetres(text) if field.read == "centimetres" else text


def _value_in_context(field: Field, text: str, match: re.Match[str]) -> str | None:
    """Finds the value whose pattern needs the words around it, as "transverse" needs a comma after it."""
    begins = [match.start(name) for name, held in match.groupdict().items() if held == text]
    names = (name for name, words in field.values.items() for begin in begins if words.match(match.string, begin))
    return next(names, None)


def _is_impossible(claim: Claim) -> bool:
    """Whether a count has a part that is larger than its whole, which shows that its numbers were misread."""
    part, whole = (int(number or 0) for number in claim.key)
    return part > whole > 0


def _filled(value: str, groups: dict[str, str]) -> str:
    """Replaces each `<name>` in a rule's value by that group's text."""
    return re.sub(r"<(\w+)>", lambda name: groups[name[1]], value)


class Report:
    """A report's text, ready to be searched by a template's patterns."""

    def __init__(self, document: Document, template: Template, settings: Settings) -> None:
        self._document, self._settings = document, settings
        self._clean = CleanText(document.text, template.words)
        self._specimens = list(_SPECIMEN.finditer(document.text))
        self._specimen_starts = [match.start() for match in self._specimens]
        self._addition, self._place = template.addition, template.place
        self._corrections = [end for _, end, _ in self.find(template.correction)]
        self.sentence_ends = [end for _, end, _ in self.find(_SENTENCE_END)]
        self._passages = {
            name: [match.span() for match in pattern.finditer(self._clean.text)]
            for name, pattern in template.passages.items()
        }
        self.headings = [begin for begin, _, _ in self.find(template.heading)]
        self.text = document.text
        # Fields share rules.
        self._found: dict[re.Pattern[str], list[re.Match[str]]] = {}

    def find(self, pattern: re.Pattern[str] | None, not_in: Sequence[str] = ()) -> Iterator[tuple[int, int, str]]:
        """Yields each match's span in the report, and what its groups hold, unless it ends in one of the passages."""
        for match in pattern.finditer(self._clean.text) if pattern else ():
            if match[0] and not any(self._is_in(name, match.end()) for name in not_in):
                yield *self._clean.original(*match.span()), "".join(match.groups(""))

    def claims(self, field: Field) -> list[Claim]:
        """Returns what the report claims of a field, in text order."""
        if field.requires and not self.affirms(field.requires):
            return []
        found = [(rule, match) for rule in field.rules if not rule.reads_mentions for match in self._matches(rule)]
        # A match inside that of an earlier rule says nothing new.
        taken: set[int] = set()
        claims = []
        for (rule, match), effects in zip(found, self._effects(found), strict=True):
            groups = rule.implies | {name: (text or "").strip() for name, text in match.groupdict().items()}
            text = rule.value if rule.value is not None else groups.get(field.group, "")
            text = _filled(text, groups)
            stated = _value(field, text) or _value_in_context(field, text, match)
            value = rule.negated if "negated" in effects else stated
            is_counted = field.choose == "sum" and not taken.isdisjoint(range(*match.span()))
            if value and effects.isdisjoint(_NOT_FOUND_HERE) and not is_counted:
                claim = self._of_match(match, value, rule, groups)
                if not (rule.is_derived and _is_impossible(claim)):
                    taken.update(range(*match.span()))
                    claims.append(claim)
        claims += (claim for rule in field.rules if rule.reads_mentions for claim in self._of_mentions(field, rule))
        return sorted(claims, key=lambda claim: claim.begin)

    def affirms(self, pattern: re.Pattern[str]) -> bool:
        """Whether the report has a match that no cue negates."""
        rule = Rule(pattern=pattern)
        return any("negated" not in self._effects([(rule, match)])[0] for match in self._matches(rule))

    def _claim(self, begin: int, end: int, value: str, rule: Rule) -> Claim:
        places = self._corrections, self.headings, self.sentence_ends
        revision, section, sentence = (bisect_right(offsets, end - 1) for offsets in places)
        specimen = self._specimen(begin)
        return Claim(begin, end, value, rule, specimen=specimen, revision=revision, section=section, sentence=sentence)

    def _of_match(self, match: re.Match[str], value: str, rule: Rule, groups: dict[str, str]) -> Claim:
        text, earliest = self._clean.text, max(0, match.start() - _CONTEXT)
        clause = max(earliest, *(text.rfind(mark, earliest, match.end()) for mark in ".;"))
        place = self._place.search(text, clause, match.end()) if self._place and "whole" in groups else None
        return replace(
            self._claim(*self._clean.original(*match.span()), value, rule),
            key=tuple(_number(groups.get(name) or "0") or "" for name in ("part", "whole")),
            about=place[0] if place else groups.get("about", ""),
            is_definite=bool(_DEFINITE.search(text, earliest, match.start())),
            is_addition=bool(self._addition and self._addition.search(text, clause, match.end())),
        )

    def _is_barred(self, rule: Rule, begin: int, end: int) -> bool:
        """Whether the words around a span of the clean text, or the passage that it ends in, rule it out."""
        text = self._clean.text
        if rule.not_after and rule.not_after.search(text, max(0, begin - _CONTEXT), begin):
            return True
        if rule.not_before and rule.not_before.match(text, end):
            return True
        is_outside = rule.only_in is not None and not self._is_in(rule.only_in, end)
        return is_outside or any(self._is_in(name, end) for name in rule.not_in)

    def _is_in(self, passage: str, end: int) -> bool:
        count = bisect_right(spans := self._passages[passage], end - 1, key=lambda span: span[0])
        return count > 0 and end <= spans[count - 1][1]

    def _matches(self, rule: Rule) -> Iterator[re.Match[str]]:
        if rule.pattern not in self._found:
            self._found[rule.pattern] = list(rule.pattern.finditer(self._clean.text))
        for match in self._found[rule.pattern]:
            if not match[0] or self._is_barred(rule, *match.span()):
                continue
            if not rule.written or rule.written.match(self.text, self._clean.original(*match.span())[0]):
                yield match

    def _effects(self, found: list[tuple[Rule, re.Match[str]]]) -> list[set[str]]:
        """The assertion rules judge each match as they would a finding, in the sentence that holds it."""
        text, cues, effects = self._clean.text, load_cues(self._settings.cues), []
        for rule, match in found:
            earliest = max(0, match.start() - _CONTEXT)
            begin = max(earliest, *(text.rfind(mark, earliest, match.start()) + 1 for mark in ":;("))
            passage = text[begin : match.end() + _CONTEXT]
            mention = Mention(match.start() - begin, match.end() - begin, match[0], "finding")
            evidence = find_evidence(passage, [mention], cues)[0] if rule.is_assessed else []
            effects.append({item.effect for item in evidence})
        return effects

    def _specimen(self, offset: int) -> str | None:
        last = bisect_right(self._specimen_starts, offset) - 1
        is_near = last >= 0 and offset - self._specimen_starts[last] < _SPECIMEN_REACH
        return self._specimens[last][1] if is_near else None

    def _of_mentions(self, field: Field, rule: Rule) -> Iterator[Claim]:
        """Yields what the learned layers say of the affirmed mentions that a rule's pattern matches."""
        for mention, span, words in self._details(rule):
            names = [mention.text.lower(), *((concept.name or "").lower() for concept in mention.concepts)]
            is_wanted = mention.status == "current" and any(map(rule.pattern.search, names))
            value = _value(field, words.lower()) if is_wanted else None
            if value and not self._is_barred(rule, *self._clean.cleaned(span.begin, span.end)):
                yield self._claim(min(mention.begin, span.begin), max(mention.end, span.end), value, rule)

    def _details(self, rule: Rule) -> Iterator[tuple[Mention, Span, str]]:
        """Yields each mention with the span and the words of the detail that a rule asks for."""
        document = self._document
        if rule.located:
            for relation in document.relations:
                if relation.category == "location_of" and isinstance(relation.first, Mention):
                    yield relation.first, relation.second, document.covered_text(relation.second)
        for mention in document.mentions:
            if rule.named:
                yield from ((mention, mention, concept.name) for concept in mention.concepts[:1] if concept.name)
            yield from ((mention, part, part.text) for part in mention.attributes if part.kind == rule.attribute)
