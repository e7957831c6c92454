"""Reads medspaCy's ConText rule files, without spaCy."""

import json
import re
from pathlib import Path
from typing import Any

from clinicas.stages.assertion.cues import CueIndex, Rule
from clinicas.stages.assertion.vocabulary import CONTEXT_EFFECTS, groups_named
from clinicas.text_files import decode

_REACHES = {
    "FORWARD": ["forward"],
    "BACKWARD": ["backward"],
    "BIDIRECTIONAL": ["forward", "backward"],
    "TERMINATE": ["end"],
    "PSEUDO": ["ignore"],
}
_TEXT_ATTRIBUTES = {"LOWER", "TEXT", "ORTH", "NORM"}
_KINDS = {"IS_DIGIT": r"\d+", "LIKE_NUM": r"\d[\d.,/]*", "IS_ALPHA": r"[^\W\d]+", "IS_PUNCT": r"[^\w\s]"}
_ANY_TOKEN = r"\w+|[^\w\s]"
# Repeats are bounded, so that no rule can make a long sentence slow.
_REPEATS = {"*": "{0,20}", "+": "{1,20}"}
_EDGE = r"(?:(?<!\w)|(?!\w)|(?=n['’]t\b))"


def add_context_rules(index: CueIndex, path: Path) -> None:
    """Adds the rules of a ConText file to the index. Raises ValueError, naming the rule, if one cannot be used."""
    content = json.loads(decode(path.read_bytes()))
    if not isinstance(content, dict) or not isinstance(content.get("context_rules"), list):
        raise ValueError('a ConText rule file is an object with a list under "context_rules"')
    for number, entry in enumerate(content["context_rules"], 1):
        try:
            _add_rule(index, entry)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"rule {number} needs a literal, a category and one of {', '.join(_REACHES)}") from error
        except (ValueError, re.error) as error:
            raise ValueError(f"rule {number}: {error}") from error


def _add_rule(index: CueIndex, entry: dict[str, Any]) -> None:
    # A category that cTAKES has no feature for changes nothing, but shows among a mention's evidence.
    effect = CONTEXT_EFFECTS.get(entry["category"].upper(), entry["category"].lower())
    groups = groups_named(entry.get("allowed_types") or ["-"]) - groups_named(entry.get("excluded_types") or [])
    pattern = entry.get("pattern")
    for reach in _REACHES[entry.get("direction", "BIDIRECTIONAL").upper()]:
        rule = Rule(effect, reach, groups, entry.get("max_scope"), entry.get("max_targets"), is_users=True)
        if not pattern:
            index.add_phrase(entry["literal"], rule)
        else:
            source = pattern if isinstance(pattern, str) else _EDGE + "".join(map(_token_regex, pattern))
            index.add_pattern(re.compile(source, re.IGNORECASE), rule)


def _token_regex(token: dict[str, Any]) -> str:
    """Translates one token of a spaCy Matcher pattern into a regular expression over the text."""
    token = {key.upper(): value for key, value in token.items()}
    operator = token.pop("OP", "")
    conditions = [_condition(attribute, value) for attribute, value in token.items()] or [_ANY_TOKEN]
    body = "".join(f"(?=(?:{condition}){_EDGE})" for condition in conditions[1:]) + f"(?:{conditions[0]}){_EDGE}"
    if operator == "!":
        body, operator = f"(?!{body})(?:{_ANY_TOKEN}){_EDGE}", ""
    return rf"(?:\s*+{body}){_REPEATS.get(operator, operator)}"


def _condition(attribute: str, value: Any) -> str:
    if attribute in _KINDS:
        return _KINDS[attribute] if value else f"(?!{_KINDS[attribute]})(?:{_ANY_TOKEN})"
    if attribute in _TEXT_ATTRIBUTES:
        tests: dict[str, Any] = value if isinstance(value, dict) else {"IN": [value]}
        ((test, operand),) = tests.items()
        if test == "REGEX":
            before, after = ("" if operand.startswith("^") else r"\w*?"), ("" if operand.endswith("$") else r"\w*")
            return f"{before}(?:{operand.removeprefix('^').removesuffix('$')}){after}"
        if test in ("IN", "NOT_IN"):
            words = "|".join(re.escape(word).replace("'", "['’]") for word in operand)
            return words if test == "IN" else f"(?!(?:{words}){_EDGE})(?:{_ANY_TOKEN})"
    raise ValueError(f"its {attribute} test needs spaCy; write the rule with LOWER, or with a regular expression")
