"""Gathers what the corpus says each abbreviation, brand and clipped word stands for."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from clinicas.config.settings import EMBEDDED
from clinicas.stages.clinical.senses import sense_key
from clinicas.terminology.lookup import meaning_of
from clinicas.terminology.opening import open_dictionaries
from training.notes.markup import MarkedMention, MarkedNote


def full_name(note: MarkedNote, mention: MarkedMention) -> str | None:
    """Returns the name that the label gives, or the text where that is a name already. Synonyms get one name."""
    text = " ".join(note.text[mention.begin : mention.end].lower().split())
    name = mention.values.get("is", text if len(text) > 5 else "").lower()
    entry = meaning_of(open_dictionaries((EMBEDDED,)), name) if name else None
    if entry and entry.concepts and entry.group == mention.groups[0]:
        return _FIRST_NAMES.setdefault(entry.concepts[0].name, name)
    return name or None


_FIRST_NAMES: dict[str | None, str] = {}


def gather_senses(notes: Iterable[MarkedNote]) -> dict[str, list[str]]:
    """Maps each `sense_key` that was ever spelt out to its names, the commonest first. Drugs are left to the dictionary
    unless they are abbreviated, since it knows brands better."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    spelt_out = set()
    for note in notes:
        for mention in note.mentions:
            if mention.groups and (name := full_name(note, mention)):
                key = sense_key(note.text[mention.begin : mention.end], mention.groups[0])
                counts[key][name] += 1
                if "is" in mention.values:
                    spelt_out.add(key)
    return {key: [name for name, _ in counts[key].most_common()] for key in sorted(spelt_out)}
