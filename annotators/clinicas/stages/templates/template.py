"""The parts of a template, as its file gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Vocabulary:
    """An entry of `[vocabulary]`: words, and a pattern for any longer phrases."""

    words: frozenset[str]
    phrases: re.Pattern[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A `[[field.rule]]` of a template: a pattern, and what its match means."""

    # Over the report's cleaned text. With `located`, `named` or `attribute`, it is what a mention must match.
    pattern: re.Pattern[str]
    # What a match means, with its groups in angle brackets. By default, the group `value`.
    value: str | None = None
    # What a match implies for groups that its pattern lacks.
    implies: dict[str, str] = field(default_factory=dict)
    # What it means if the assertion cues negate it. By default, nothing.
    negated: str | None = None
    # Whether those cues apply, which they do not to a match that holds its own "no".
    is_assessed: bool = True
    # It must not match the end of the text before, nor the start of the text after.
    not_after: re.Pattern[str] | None = None
    not_before: re.Pattern[str] | None = None
    # The names of the template's passages that it does not read.
    not_in: Sequence[str] = ()
    # The sentence must have each of `after` before the match, and each of `beside` anywhere.
    after: Sequence[re.Pattern[str]] = ()
    beside: Sequence[re.Pattern[str]] = ()
    # The names of the vocabularies whose words may stand in its clause.
    knows: Sequence[str] = ()
    # Its match says much by itself, as `pT3` does. Beside unknown words that hold no cue, it fills with a flag.
    is_telling: bool = False
    # It fills nothing. It marks what the field's other rules must have read, or else the value may be this one's.
    is_doubt: bool = False
    # A doubt so slight that it only flags the value.
    is_hint: bool = False
    # It must match the report's own text where the match starts, with case.
    written: re.Pattern[str] | None = None
    # Whether the value is the site that `location_of` gives the mention.
    located: bool = False
    # Whether the value is the name of the mention's concept, as "low anterior resection" is of "LAR".
    named: bool = False
    # The kind of the mention's attribute that is the value, such as `size`.
    attribute: str | None = None
    # Only the lowest rank that matches anything counts.
    rank: int = 1
    is_derived: bool = False

    @property
    def reads_mentions(self) -> bool:
        """Whether it is matched against mentions, and not against the text."""
        return self.located or self.named or self.attribute is not None


@dataclass(frozen=True, kw_only=True)
class Derivation:
    """How a field's value follows from that of the column `source`."""

    source: str
    # A value, or a range such as `2-3` or `7-`, and what follows from it.
    table: dict[str, str]
    # A pattern whose match in a stated value must equal its match in the derived one.
    must_agree: re.Pattern[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Override:
    """Where the column `source` has the value `when`, each value in `table` gives way to another."""

    source: str
    when: str
    table: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Tumours:
    """How to tell a report's tumours apart."""

    # Those that describe one tumour, and not the case.
    columns: list[str]
    # Tumours are compared by `spread` if each has its own, then by `depth`, then by `size`. The weightiest is first.
    depth: list[str]
    spread: list[str] = field(default_factory=list)
    size: str | None = None
    # A description of a tumour starts with one of these two columns.
    site: str | None = None
    kind: str | None = None
    # For each way of naming tumours: each name, and the words that start a passage about it.
    labels: list[dict[str, re.Pattern[str]]]
    # The words that end such a passage, as a heading does.
    until: re.Pattern[str] | None = None
    # The words that say there are several, by which the highest stage is taken even if they cannot be told apart.
    several: re.Pattern[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Field:
    """A `[[field]]` of a template: one column, and how its value is found and chosen."""

    column: str
    rules: list[Rule]
    # The passages that its prefix, and by default its rules, do not read.
    not_in: Sequence[str] = ()
    # Each allowed value, and the words for it. With `largest`, a later one is larger.
    values: dict[str, re.Pattern[str]] = field(default_factory=dict)
    read: str = "text"
    choose: str = "agree"
    group: str = "value"
    derive: Derivation | None = None
    # The field stays empty unless the report has this, and does not negate it.
    requires: re.Pattern[str] | None = None
    # A column whose number this one's cannot exceed.
    at_most: str | None = None
    exception: Override | None = None
    # What its groups capture anywhere in the report goes before the value, as the y of `ypT2` does.
    prefix: re.Pattern[str] | None = None
    # The columns whose values go before a derived value that has no such prefix.
    prefix_from: Sequence[str] = ()
    # It serves other fields, and is no column of the result.
    hidden: bool = False


@dataclass(frozen=True, kw_only=True)
class Template:
    """A template's file, checked and with its patterns compiled."""

    fields: list[Field]
    # Those that are mended where OCR has split or misread them.
    words: frozenset[str]
    # After this, as after "addendum", a value overrules an earlier one.
    correction: re.Pattern[str] | None
    # Words in or before a count that make it an addition to the earlier ones.
    addition: re.Pattern[str] | None
    # Words in or before a match that say where in the specimen it was. Equal counts of two places are no repeats.
    place: re.Pattern[str] | None
    # What starts a new statement, even where no full stop has ended the last.
    label: re.Pattern[str] | None
    # What starts a section.
    heading: re.Pattern[str] | None
    # By name, those that some rules do not read, such as the clinical history.
    passages: dict[str, re.Pattern[str]]
    # By name. Without any, the words around a match are not accounted for.
    vocabulary: dict[str, Vocabulary]
    # Words that unsettle their whole sentence, such as "previous".
    warnings: frozenset[str]
    tumours: Tumours | None = None
