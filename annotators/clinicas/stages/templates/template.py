"""Reads a template's TOML file, and checks it."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from clinicas.config.settings import RESOURCES
from clinicas.errors import UsageError
from clinicas.stages.text.numbers import NUMBER_IN_WORDS, TEENS, TENS
from clinicas.text_files import decode

FORMAT_VERSION = 1
_FOLDER = RESOURCES / "templates"
_READINGS = ("text", "number", "centimetres")
_CHOICES = ("agree", "vote", "largest", "latest", "first", "sum")
_RESERVED = ("document", "flags")
_TYPES = {
    **dict.fromkeys("value negated column read choose group source at_most rules_of".split(), str),
    **dict.fromkeys("pattern not_after not_before written requires must_agree words correction".split(), str),
    **dict.fromkeys("prefix when until site kind size several attribute heading addition place only_in".split(), str),
    **dict.fromkeys(["assessed", "derived", "located", "named", "hidden"], bool),
    **dict.fromkeys(["terms", "values", "implies", "table", "derive", "exception", "tumours", "passages"], dict),
    **dict.fromkeys(["columns", "depth", "spread", "labels", "not_in"], list),
    **{"rank": int, "format": int, "field": list, "rule": list},
}
_TYPE_NAMES = {str: "a string", bool: "true or false", dict: "a table", int: "a whole number", list: "a list"}
_NESTED = ("derive", "exception", "tumours")
_CAPITAL = re.compile(r"(?<!\\)(?<!\(\?)[A-Z]")
_TERM = re.compile(r"\{([a-z_]+)\}")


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
    # The name of the only one that it reads.
    only_in: str | None = None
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
    # Words in or before a count that say where its things were. Equal counts of different places are no repeats.
    place: re.Pattern[str] | None
    # What starts a section.
    heading: re.Pattern[str] | None
    # By name, those that some rules do not read, such as the clinical history.
    passages: dict[str, re.Pattern[str]]
    tumours: Tumours | None = None


def template_path(name: str) -> Path:
    """Returns the file of a shipped template's name, or of a path. Raises UsageError if there is none."""
    ours = {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}
    if not (path := ours.get(name, Path(name))).is_file():
        raise UsageError(f"'{name}' is not a template file, nor one of {', '.join(ours)}")
    return path


@cache
def load_template(name: str) -> Template:
    """Returns a template, read once per process. Raises UsageError, with the field at fault, for a faulty one."""
    path, place = template_path(name), ""
    try:
        content = _checked(tomllib.loads(decode(path.read_bytes())))
        if (version := content.pop("format")) != FORMAT_VERSION:
            raise UsageError(
                f"the template {path} has format {version}, but this clinicas reads format {FORMAT_VERSION}"
            )
        terms = {"in_words": NUMBER_IN_WORDS, **content.pop("terms", {})}
        fields: list[Field] = []
        for table in content.pop("field"):
            place = f", field {len(fields) + 1}"
            fields.append(_field(_checked(table), terms, fields))
        place, words = "", frozenset([*content.pop("words", "").lower().split(), *TEENS, *TENS])
        columns = {own.column for own in fields}
        for own in fields:
            sources = {other.source for other in (own.derive, own.exception) if other}
            if unknown := {own.at_most, *sources} - columns - {None}:
                raise ValueError(f"'{own.column}' refers to '{unknown.pop()}', which is no column")
            passages = {*own.not_in, *(name for rule in own.rules for name in (*rule.not_in, rule.only_in))}
            if unknown := passages - content.get("passages", {}).keys() - {None}:
                raise ValueError(f"'{own.column}' refers to '{unknown.pop()}', which is no passage")
        if "tumours" in content:
            content["tumours"] = _tumours(_checked(content["tumours"]), terms, columns)
        for name in ("correction", "addition", "place", "heading"):
            content[name] = _compiled(content.get(name), terms)
        content["passages"] = _each_compiled(content.get("passages", {}), terms)
        return Template(fields=fields, words=words, **content)
    except KeyError as error:
        raise UsageError(f"the template {path}{place}: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, re.error, OSError) as error:
        cause = re.sub(r"\w+\.__init__\(\) got an unexpected keyword argument", "there is no setting", str(error))
        raise UsageError(f"the template {path}{place}: {cause}") from error


def _checked(table: object) -> dict[str, Any]:
    """Returns a copy. A value of the wrong type would otherwise fail later, on every report."""
    if not isinstance(table, dict):
        raise ValueError("fields and rules are tables, headed [[field]] and [[field.rule]]")
    for name, value in table.items():
        if name not in _TYPES:
            raise ValueError(f"there is no setting '{name}'")
        if type(value) is not _TYPES[name]:
            raise ValueError(f"'{name}' must be {_TYPE_NAMES[_TYPES[name]]}")
        if isinstance(value, dict) and name not in _NESTED and not all(isinstance(v, str) for v in value.values()):
            raise ValueError(f"each entry of '{name}' must be a string")
    return dict(table)


def _expanded(pattern: str, terms: dict[str, str], depth: int = 0) -> str:
    if depth > len(terms):
        raise ValueError("a term is defined by itself")
    if unknown := set(_TERM.findall(pattern)) - terms.keys():
        raise ValueError(f"there is no term {{{unknown.pop()}}}")
    return _TERM.sub(lambda match: f"(?:{_expanded(terms[match[1]], terms, depth + 1)})", pattern)


def _compiled(pattern: str | None, terms: dict[str, str], frame: str = "(?<![a-z])(?:{})") -> re.Pattern[str] | None:
    if pattern is None:
        return None
    whole = frame.format(_expanded(pattern, terms))
    try:
        # The text is in lower case, and ignoring case is slow.
        return re.compile(whole, re.IGNORECASE if _CAPITAL.search(whole) else 0)
    except re.error as error:
        raise ValueError(f"the pattern '{pattern}' is faulty: {error.msg}") from error


def _each_compiled(patterns: dict[str, str], terms: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {name: compiled for name, words in patterns.items() if (compiled := _compiled(words, terms))}


def _rule(table: dict[str, Any], terms: dict[str, str], group: str) -> Rule:
    frames = {"pattern": "(?<![a-z])(?:{})", "not_after": r"(?:{})\Z", "not_before": "{}"}
    patterns: dict[str, Any] = {name: _compiled(table.get(name), terms, frame) for name, frame in frames.items()}
    flags = {"is_derived": table.pop("derived", False), "is_assessed": table.pop("assessed", True)}
    if not (pattern := patterns["pattern"]):
        raise KeyError("pattern")
    patterns["written"] = re.compile(table["written"]) if "written" in table else None
    rule = Rule(**table | patterns | flags)
    needed = re.findall(r"<(\w+)>", rule.value or "")
    if rule.value is None and group == "value" and not rule.reads_mentions:
        needed = [group]
    if missing := set(needed) - pattern.groupindex.keys() - rule.implies.keys():
        raise ValueError(f"a pattern has no group (?P<{missing.pop()}>...)")
    return rule


def _tumours(table: dict[str, Any], terms: dict[str, str], columns: set[str]) -> Tumours:
    named = {*table["columns"], *table["depth"], *table.get("spread", []), *map(table.get, ("site", "kind", "size"))}
    if unknown := named - columns - {None}:
        raise ValueError(f"tumours refers to '{unknown.pop()}', which is no column")
    table["labels"] = [_each_compiled(naming, terms) for naming in table.get("labels", [])]
    table |= {name: _compiled(table.get(name), terms) for name in ("until", "several")}
    return Tumours(**table)


def _read_dependencies(table: dict[str, Any], terms: dict[str, str]) -> None:
    """Turns a field's `derive` and `exception` into objects."""
    if derive := table.pop("derive", None):
        if missing := {"source", "table"} - derive.keys():
            raise KeyError(missing.pop())
        derive = _checked(derive)
        derive["must_agree"] = _compiled(derive.get("must_agree"), terms, "{}")
        table["derive"] = Derivation(**derive)
    if exception := table.pop("exception", None):
        if missing := {"source", "when", "table"} - exception.keys():
            raise KeyError(missing.pop())
        table["exception"] = Override(**_checked(exception))


def _field(table: dict[str, Any], terms: dict[str, str], earlier: list[Field]) -> Field:
    values = dict(table.pop("values", {}))
    terms = terms | {"value": "(?P<value>{any_value})", "any_value": "|".join(values.values())}
    known = {other.column: other for other in earlier}
    if "column" not in table:
        raise KeyError("column")
    if "rules_of" in table and table["rules_of"] not in known:
        raise ValueError(f"rules_of names '{table['rules_of']}', which is no earlier column")
    table["requires"] = _compiled(table.get("requires"), terms)
    table["prefix"] = _compiled(table.get("prefix"), terms)
    rules = known[table.pop("rules_of")].rules if "rules_of" in table else []
    defaults, group = {"not_in": table.get("not_in", [])}, table.get("group", "value")
    rules = rules + [_rule(defaults | _checked(rule), terms, group) for rule in table.pop("rule", [])]
    _read_dependencies(table, terms)
    found = Field(
        rules=rules,
        values={name: re.compile(_expanded(words, terms), re.IGNORECASE) for name, words in values.items()},
        **table,
    )
    if found.column in (*known, *_RESERVED):
        raise ValueError(f"there is already a column '{found.column}'")
    if found.read not in _READINGS or found.choose not in _CHOICES:
        raise ValueError(f"read is one of {', '.join(_READINGS)}, and choose one of {', '.join(_CHOICES)}")
    if (found.choose == "sum" or found.at_most) and (found.read != "number" or found.values):
        raise ValueError('a sum, like at_most, needs read = "number" and no values')
    if unknown := {rule.negated for rule in rules if values} - values.keys() - {None}:
        raise ValueError(f"negated is '{unknown.pop()}', which is not among the values")
    if not values and found.read != "text" and not all((rule.negated or "0").isdecimal() for rule in rules):
        raise ValueError("negated must be a whole number here")
    return found
