"""Gathers what the corpus says each abbreviation and brand stands for, and which words are spelt right."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from clinicas.config.settings import EMBEDDED
from clinicas.stages.clinical.lexicon import sense_key
from clinicas.terminology.lookup import whole_hits
from clinicas.terminology.opening import open_dictionaries, plain_terms
from training.notes.markup import MarkedMention, MarkedNote

_WORD = re.compile(r"[a-z]+")
_LEAST_USES = 3


class Senses:
    """The names that mentions stand for. Names of one dictionary concept count as one."""

    def __init__(self, notes: Iterable[MarkedNote]) -> None:
        self._name_of_concept: dict[object, str] = {}
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        spelt_out = set()
        for note in notes:
            for mention in note.mentions:
                if name := self.full_name(note, mention):
                    key = sense_key(note.text[mention.begin : mention.end], mention.groups[0])
                    counts[key][name] += 1
                    if "is" in mention.values:
                        spelt_out.add(key)
        # A whole word, such as "stones", means a narrower thing only in its own note.
        words = {word for term in plain_terms((EMBEDDED,)) for word in term.split() if len(word) > 4}
        spelt_out = {
            key
            for key in spelt_out
            if key.partition(" ")[2] not in words
            or key.startswith(("drug", "lab"))
            or counts[key].total() > _LEAST_USES
        }
        self.by_key = {key: [name for name, _ in counts[key].most_common()] for key in sorted(spelt_out)}
        # The network chooses among these.
        self.ambiguous = sorted({name for names in self.by_key.values() if len(names) > 1 for name in names})

    def full_name(self, note: MarkedNote, mention: MarkedMention) -> str | None:
        """Returns the name that the label gives or, where the text is a name already, the text."""
        text = " ".join(note.text[mention.begin : mention.end].lower().split())
        name = mention.values.get("is", text if len(text) > 5 else "").lower()
        if not name or not mention.groups or mention.groups[0] == "normal":
            return None
        hits = whole_hits(open_dictionaries((EMBEDDED,)), name)
        concepts = next((hit.entry.concepts for hit in hits if hit.entry.group == mention.groups[0]), ())
        return self._name_of_concept.setdefault(concepts, name) if concepts else name


def _expansions(notes: Iterable[MarkedNote]) -> dict[str, list[str]]:
    """Lines up the words of a mention with those of its full name, where they are as many."""
    found: dict[str, set[str]] = defaultdict(set)
    for note in notes:
        for mention in note.mentions:
            words = _WORD.findall(note.text[mention.begin : mention.end].lower())
            full = _WORD.findall(mention.values.get("is", "").lower())
            if len(words) == len(full) and "drug" not in mention.groups:
                for short, long in zip(words, full, strict=True):
                    # "Dz", "fx" and "tx" keep only their first letter.
                    is_short_for = re.match(".*".join(short.rstrip("xz") or short), long)
                    if is_short_for and 1 < len(short) < len(long) - 2:
                        found[short].add(long)
    return {short: sorted(longs) for short, longs in sorted(found.items())}


def write_lexicon(folder: Path, senses: Senses, notes: list[MarkedNote], texts: Iterable[str]) -> None:
    """`texts` are notes, of which only a list of the common words is kept."""
    content = {"senses": senses.by_key, "expansions": _expansions(notes)}
    (folder / "lexicon.json").write_text(json.dumps(content, separators=(",", ":")) + "\n", encoding="utf-8")
    uses = Counter(word for text in texts for word in set(_WORD.findall(text.lower())))
    words = {word for word, count in uses.items() if count >= _LEAST_USES}
    words.update(word for term in plain_terms((EMBEDDED,)) for word in _WORD.findall(term))
    (folder / "words.txt").write_text("".join(f"{word}\n" for word in sorted(words) if len(word) > 3), encoding="utf-8")
