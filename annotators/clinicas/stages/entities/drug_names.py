"""Makes one mention of an order that names its drug twice: "Lasix/furosemide", "sertraline 50 mg (Zoloft)"."""

import re
from dataclasses import replace

from clinicas.document.annotations import Mention

_ALIAS = re.compile(r"(?i) ?[/=–—-] ?| |,? \(?(?:aka|a\.k\.a\.|a/k/a|also known as|generic for|sold as):? ")
# The dose and form that a record system prints before the other name, in its brackets.
_DOSE_AND_BRACKET = re.compile(r"(?i) \d[\w .,/%-]{0,40}[(\[](?:aka |generic for |for )?")
_MAX_NAME = 80


def with_names_joined(text: str, mentions: list[Mention]) -> list[Mention]:
    """Takes and returns mentions in text order. A second name that stands apart, after the dose, is left out."""
    kept: list[Mention] = []
    for mention in mentions:
        first = kept[-1] if kept and mention.group == "drug" else None
        if not first or not _are_brand_and_generic(first, mention):
            kept.append(mention)
        elif _ALIAS.fullmatch(text, first.end, mention.begin) and len(first.text) < _MAX_NAME:
            is_bracketed = "(" in text[first.end : mention.begin] and text.startswith(")", mention.end)
            end = mention.end + is_bracketed
            concepts = max(first.concepts, mention.concepts, key=len)
            kept[-1] = replace(first, end=end, text=text[first.begin : end], concepts=concepts)
        elif not (
            _DOSE_AND_BRACKET.fullmatch(text, first.end, mention.begin) and text.startswith((")", "]"), mention.end)
        ):
            kept.append(mention)
    return kept


def _are_brand_and_generic(first: Mention, second: Mention) -> bool:
    """A brand has its ingredient's codes and its own. Two brands, or two salts, may be different products."""
    if first.group != "drug" or not first.concepts or not second.concepts:
        return False
    return set(first.concepts) < set(second.concepts) or set(second.concepts) < set(first.concepts)
