"""Reads a template's TOML file, and checks it."""

import re
import tomllib
from collections.abc import Container, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from clinicas.config.settings import RESOURCES
from clinicas.errors import UsageError
from clinicas.stages.templates.template import Derivation, Field, Override, Rule, Template, Tumours, Vocabulary
from clinicas.stages.text.numbers import NUMBER_IN_WORDS, TEENS, TENS
from clinicas.text_files import decode

FORMAT_VERSION = 1
_FOLDER = RESOURCES / "templates"
_READINGS = ("text", "number", "centimetres")
_CHOICES = ("agree", "vote", "largest", "first", "sum")
_RESERVED = ("document", "flags")
# Each of these, and each entry of a table of patterns, may be a list of alternatives.
_PATTERNS = """pattern not_after not_before written requires must_agree correction prefix until several heading addition
place label""".split()
_PATTERN_TABLES = ("terms", "values", "passages")
_TYPES = {
    **dict.fromkeys(_PATTERNS, str),
    **dict.fromkeys("value negated column read choose group source at_most rules_of words warnings".split(), str),
    **dict.fromkeys("when site kind size attribute".split(), str),
    **dict.fromkeys("assessed derived located named hidden doubt hint telling".split(), bool),
    **dict.fromkeys([*_PATTERN_TABLES, "implies", "table", "derive", "exception", "tumours", "vocabulary"], dict),
    **dict.fromkeys("include columns depth spread labels not_in also_in after beside knows prefix_from".split(), list),
    **{"rank": int, "format": int, "field": list, "rule": list},
}
_TYPE_NAMES = {str: "a string", bool: "true or false", dict: "a table", int: "a whole number", list: "a list"}
_NESTED = ("derive", "exception", "tumours")
_CAPITAL = re.compile(r"(?<!\\)(?<!\(\?)[A-Z]")
_TERM = re.compile(r"\{([a-z_]+)\}")
_CORRECTION = r"(?:addend(?:um|a)|amend(?:ed|ment)|correct(?:ed|ion))(?![a-z ]{0,20} (?:to|will) (?:follow|be))"


def template_path(name: str) -> Path:
    """Returns the file of a shipped template's name, or of a path. Raises UsageError if there is none."""
    ours = {path.stem: path for path in sorted(_FOLDER.glob("[!_]*.toml"))}
    if not (path := ours.get(name, Path(name))).is_file():
        raise UsageError(f"'{name}' is not a template file, nor one of {', '.join(ours)}")
    return path


@cache
def load_template(name: str) -> Template:
    """Returns a template, read once per process. Raises UsageError, with the field at fault, for a faulty one."""
    path, place = template_path(name), ""
    try:
        content = _read(path)
        if (version := content.pop("format")) != FORMAT_VERSION:
            raise UsageError(
                f"the template {path} has format {version}, but this clinicas reads format {FORMAT_VERSION}"
            )
        terms = {"in_words": NUMBER_IN_WORDS, **content.pop("terms", {})}
        fields: list[Field] = []
        for_all = {name: content.pop(name, []) for name in ("not_in", "knows")}
        for table in content.pop("field"):
            place = f", field {len(fields) + 1}"
            fields.append(_field(_inherited(_checked(table), for_all), terms, fields))
        place, words = "", frozenset([*content.pop("words", "").lower().split(), *TEENS, *TENS])
        columns = {own.column for own in fields}
        for own in fields:
            _check_names(own, columns, content)
        if "tumours" in content:
            content["tumours"] = _tumours(_checked(content["tumours"]), terms, columns)
        content.setdefault("correction", _CORRECTION)
        for name in ("correction", "addition", "place", "label", "heading"):
            content[name] = _compiled(content.get(name), terms)
        content["passages"] = _each_compiled(content.get("passages", {}), terms)
        content["vocabulary"] = {name: _vocabulary(own, terms) for name, own in content.get("vocabulary", {}).items()}
        content["warnings"] = frozenset(content.get("warnings", "").split())
        return Template(fields=fields, words=words, **content)
    except KeyError as error:
        raise UsageError(f"the template {path}{place}: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, re.error, OSError) as error:
        cause = re.sub(r"\w+\.__init__\(\) got an unexpected keyword argument", "there is no setting", str(error))
        raise UsageError(f"the template {path}{place}: {cause}") from error


def _read(path: Path) -> dict[str, Any]:
    """Returns a file's settings, on top of those of the shipped files that it includes."""
    own = _checked(tomllib.loads(decode(path.read_bytes())))
    content: dict[str, Any] = {}
    for name in own.pop("include", []):
        if not (shared := _FOLDER / f"_{name}.toml").is_file():
            raise ValueError(f"there is nothing named '{name}' to include")
        content = _merged(content, _read(shared))
    return _merged(content, own)


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Words and lists add up. A pattern of the second replaces the first's."""
    merged = first | second
    for key in first.keys() & second.keys():
        if key in ("words", "warnings"):
            merged[key] = f"{first[key]} {second[key]}"
        elif isinstance(first[key], list):
            merged[key] = first[key] + second[key]
        elif isinstance(first[key], dict):
            merged[key] = first[key] | second[key]
    for name in first.get("vocabulary", {}).keys() & second.get("vocabulary", {}).keys():
        merged["vocabulary"][name] += f" {first['vocabulary'][name]}"
    return merged


def _inherited(table: dict[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    """Returns a field or a rule with what it takes from the template or the field around it."""
    also_in = table.pop("also_in", [])
    not_in = [name for name in (*outer["not_in"], *table.get("not_in", [])) if name not in also_in]
    knows = [*outer["knows"], *table.get("knows", [])]
    return outer | table | {"not_in": not_in, "knows": knows}


def _check_names(own: Field, columns: set[str], content: dict[str, Any]) -> None:
    """Raises ValueError if a field refers to something that the template lacks."""
    sources = [other.source for other in (own.derive, own.exception) if other]
    references: list[tuple[str, Container[str], Sequence[str | None]]] = [
        ("column", columns, [own.at_most, *sources, *own.prefix_from]),
        ("passage", content.get("passages", {}), [*own.not_in, *(name for rule in own.rules for name in rule.not_in)]),
        ("vocabulary", content.get("vocabulary", {}), [name for rule in own.rules for name in rule.knows]),
    ]
    for kind, known, names in references:
        if unknown := [name for name in names if name is not None and name not in known]:
            raise ValueError(f"'{own.column}' refers to '{unknown[0]}', which is no {kind}")


def _vocabulary(entries: str, terms: dict[str, str]) -> Vocabulary:
    words = entries.lower().split()
    phrases = [
        word if _TERM.fullmatch(word) else word.replace("_", " ") for word in words if "_" in word or "{" in word
    ]
    return Vocabulary(frozenset(words), _compiled("|".join(phrases) or None, terms))


def _checked(table: object) -> dict[str, Any]:
    """Returns a copy. A value of the wrong type would otherwise fail later, on every report."""
    if not isinstance(table, dict):
        raise ValueError("fields and rules are tables, headed [[field]] and [[field.rule]]")
    table = {name: _joined(value) if name in _PATTERNS else value for name, value in table.items()}
    for name in _PATTERN_TABLES:
        if isinstance(table.get(name), dict):
            table[name] = {key: _joined(value) for key, value in table[name].items()}
    for name, value in table.items():
        if name not in _TYPES:
            raise ValueError(f"there is no setting '{name}'")
        if type(value) is not _TYPES[name]:
            raise ValueError(f"'{name}' must be {_TYPE_NAMES[_TYPES[name]]}")
        if isinstance(value, dict) and name not in _NESTED and not all(isinstance(v, str) for v in value.values()):
            raise ValueError(f"each entry of '{name}' must be a string")
    return table


def _joined(pattern: Any) -> Any:
    return "|".join(pattern) if isinstance(pattern, list) else pattern


def _expanded(pattern: str, terms: dict[str, str], depth: int = 0) -> str:
    if depth > len(terms):
        raise ValueError("a term is defined by itself")
    if unknown := set(_TERM.findall(pattern)) - terms.keys():
        raise ValueError(f"there is no term {{{unknown.pop()}}}")
    return _TERM.sub(lambda match: f"(?:{_expanded(terms[match[1]], terms, depth + 1)})", pattern)


def _compiled(pattern: str | None, terms: dict[str, str], frame: str = "(?<![a-z])(?:{})") -> re.Pattern[str] | None:
    if pattern is None:
        return None
    # A pattern may have many gaps, but each group needs a name of its own.
    numbers = count()
    whole = frame.format(_expanded(pattern, terms))
    whole = re.sub(r"\(\?P<_gap>", lambda _: f"(?P<_gap{next(numbers)}>", whole)
    try:
        # The text is in lower case, and ignoring case is slow.
        return re.compile(whole, re.IGNORECASE if _CAPITAL.search(whole) else 0)
    except re.error as error:
        raise ValueError(f"the pattern '{pattern}' is faulty: {error.msg}") from error


def _each_compiled(patterns: dict[str, str], terms: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {name: compiled for name, words in patterns.items() if (compiled := _compiled(_joined(words), terms))}


def _rule(table: dict[str, Any], outer: dict[str, Any], terms: dict[str, str], group: str) -> Rule:
    if table.get("hint") or table.get("doubt"):
        # The words that are harmless beside a value, such as the tumour's, may be the very cause for doubt.
        table = _inherited(table | {"doubt": True, "telling": False}, outer) | {"knows": table.get("knows", [])}
    else:
        table = _inherited(table, outer)
    frames = {"pattern": "(?<![a-z])(?:{})", "not_after": r"(?:{})\Z", "not_before": "{}"}
    patterns: dict[str, Any] = {name: _compiled(table.get(name), terms, frame) for name, frame in frames.items()}
    flags = {"is_derived": table.pop("derived", False), "is_assessed": table.pop("assessed", True)}
    flags |= {f"is_{name}": table.pop(name, False) for name in ("doubt", "hint", "telling")}
    patterns |= {name: tuple(_compiled(own, terms) for own in table.get(name, [])) for name in ("after", "beside")}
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
    for_rules: dict[str, Any] = {name: table.pop(name) for name in ("knows", "assessed", "telling") if name in table}
    for_rules["not_in"], group = table["not_in"], table.get("group", "value")
    rules = rules + [_rule(_checked(rule), for_rules, terms, group) for rule in table.pop("rule", [])]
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
