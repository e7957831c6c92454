"""Puts a note's events in order."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from math import inf

from clinicas.document.annotations import Event, Happening, Relation, Span, Time
from clinicas.stages.roles.stage import content_word
from clinicas.stages.time.events import AFTER, BEFORE, PATIENT, SAYING
from clinicas.stages.time.parse import Parse, words_of
from clinicas.stages.time.values import days_after_note, earliest_date, exact_date

_ASPECTS = {"INITIATES": "starts", "REINITIATES": "starts", "TERMINATES": "ends", "CONTINUES": None}
_EDGES = {"BEGINS-ON": "starts", "ENDS-ON": "ends"}
_UNDATED = {BEFORE: -inf, AFTER: inf}
_PARTICLES = frozenset("back up out home off down".split())


def _description(parse: Parse, index: int) -> tuple[str, int | None]:
    """Returns a mention's words, or a verb with its particle and what it acts on or where; and the latter's head."""
    tokens = parse.tokens
    if mention := parse.mentions.get(index):
        return " ".join(mention.text.split()), None
    parts, meant, theme = {index, *parse.below(index, "nn")}, dict[int, str](), None
    if parse.is_verb(index):
        parts.update(i for i in parse.children[index] if parse.lemmas[i] in _PARTICLES and i == index + 1)
        roles = parse.propositions[index].roles if index in parse.propositions else []
        heads = [(role, tokens.head_in(role.head)) for role in roles if role.name in ("theme", "location")]
        for role, head in heads:
            word = content_word(tokens, head, tokens.overlapping(role)) if head is not None else index
            if parse.lemmas[word] in ("it", "they", "them") and role.filler != tokens.words[word]:
                meant[word] = role.filler
            if word in meant or (parse.tags[word].startswith("NN") and parse.lemmas[word] not in (PATIENT, "pt")):
                parts.update([head or word, word, *parse.below(word, "nn")])
                parts.update(tokens.overlapping(parse.mentions[word]) if word in parse.mentions else ())
                theme = word if role.name == "theme" else None
                break
    return " ".join(meant.get(part, tokens.words[part]) for part in sorted(parts)), theme


def _purpose(parse: Parse, index: int) -> Span | None:
    if (proposition := parse.propositions.get(index)) and (role := proposition.role("purpose")):
        return role
    # After a verb of coming, "for" gives the purpose, whatever PropBank numbers it.
    for preposition in parse.below(index, "prep") if parse.lemmas[index] in words_of("visiting") else ():
        objects = parse.below(preposition, "pobj") if parse.lemmas[preposition] == "for" else []
        if objects and not parse.below(objects[0], "num"):
            return parse.tokens.span(preposition, parse.with_conjuncts(objects)[-1] + 1)
    return None


def _happening(parse: Parse, event: Event, index: int) -> Happening:
    mention, purpose = parse.mentions.get(index), _purpose(parse, index)
    words = parse.document.covered_text(purpose).split() if purpose else []
    return Happening(
        *((mention.begin, mention.end) if mention else (event.begin, event.end)),
        document=parse.document.name,
        what=_description(parse, index)[0],
        subject=event.subject or PATIENT,
        status="negated" if event.polarity < 0 else (event.modality or "actual").lower(),
        relative_to_note=event.relative_to_note,
        purpose=" ".join(words[words[0].lower() == "for" :]) if words else None,
        cui=next((concept.cui for concept in mention.concepts if concept.cui), None) if mention else None,
    )


def _place(happening: Happening, time: Time, category: str, note: date | None) -> None:
    if time.kind == "DURATION":
        happening.duration = happening.duration or (None if category in _EDGES else time.value)
    elif time.kind == "SET":
        happening.frequency = happening.frequency or time.value
    elif time.kind in ("DATE", "TIME") and category != "BEFORE" and time.value:
        day = days_after_note(time.value, note)
        if not happening.when or (day is not None and happening.day is None):
            happening.when, happening.day, happening.date = time.value, day, exact_date(time.value)
            happening.aspect = _EDGES.get(category, happening.aspect)


def _inherit(heir: Happening, other: Happening) -> None:
    heir.duration, heir.frequency = heir.duration or other.duration, heir.frequency or other.frequency


def _absorbed(parse: Parse, found: dict[int, Happening], heads: dict[int, int], hidden: set[int]) -> Iterator[int]:
    """ "The marrow was harvested" is one happening. Yields the nouns that a verb's happening already tells of."""
    keys = {head: key for key, head in heads.items()}
    for key, verb in found.items():
        theme = None if key in hidden else _description(parse, heads[key])[1]
        if theme is None or theme not in keys or keys[theme] in hidden or theme == heads[key]:
            continue
        noun = found[keys[theme]]
        if any(parse.lemmas[i] == "no" for i in parse.below(theme, "det")):
            verb.status = noun.status
        if noun.when in (None, verb.when) and noun.subject == verb.subject and not noun.aspect:
            _inherit(verb, noun)
            verb.cui = verb.cui or noun.cui
            verb.status = noun.status if verb.status == "actual" and noun.status != "negated" else verb.status
            yield keys[theme]


def note_timeline(parse: Parse) -> list[Happening]:
    document, tokens = parse.document, parse.tokens
    heads = {id(event): head for event in document.events if (head := tokens.head_in(event)) is not None}
    found = {id(event): _happening(parse, event, heads[id(event)]) for event in document.events if id(event) in heads}
    # The end of what also has a start, as in "from May 1 to May 4", is a happening of its own.
    endings: dict[int, Time] = {}
    for link in document.time_links:
        event, time = (link.second, link.first) if isinstance(link.first, Time) else (link.first, link.second)
        if isinstance(time, Time) and id(event) in found:
            if link.category == "ENDS-ON" and time.kind == "DATE" and found[id(event)].aspect == "starts":
                endings[id(event)] = time
            _place(found[id(event)], time, link.category, document.date)
    merged = set()
    for link in (link for link in document.time_links if id(link.first) in found and id(link.second) in found):
        first, second = found[id(link.first)], found[id(link.second)]
        if link.category in _ASPECTS:
            # "Will finish her cisplatin today" is one happening: the end of cisplatin.
            second.aspect, second.status = (
                _ASPECTS[link.category],
                first.status if first.status != "actual" else second.status,
            )
            second.relative_to_note = first.relative_to_note
            _inherit(second, first)
            merged.add(id(link.first))
        # What a dated visit or test found was there on that day.
        known, other = (first, second) if first.when else (second, first)
        if (
            (link.category in _ASPECTS or link.category == "CONTAINS")
            and not other.when
            and other.relative_to_note == known.relative_to_note
        ):
            other.when, other.day, other.date = known.when, known.day, known.date
    purposes = [span for key in found if (span := _purpose(parse, heads[key]))]
    for_purpose = {index for span in purposes for index in tokens.overlapping(span)}
    # "Showed" and "developed" add nothing to the finding that follows them.
    telling = words_of("reporting") | words_of("experiencing") | SAYING
    is_report = {
        key
        for key in found
        if parse.lemmas[heads[key]] in telling
        and any(i in parse.mentions or tokens.deprels[i] == "ccomp" for i in parse.below(heads[key], "dobj", "ccomp"))
    }
    hidden = merged | is_report | {key for key in found if heads[key] in for_purpose and not found[key].when}
    hidden |= set(_absorbed(parse, found, heads, hidden))
    for key, time in endings.items():
        if key not in hidden:
            ending = replace(found[key], when=None)
            _place(ending, time, "ENDS-ON", document.date)
            found.update({id(ending): ending} if ending.when else {})
    ordered = _in_order(found, document.time_links, document.date)
    return _with_sort_dates([found[key] for key in ordered if key not in hidden], document.date)


def _rough_day(happening: Happening, note: date | None) -> float | None:
    day = days_after_note(happening.when, note, is_rough=True)
    # Without the note's date, a calendar date can only be put before or after all relative ones.
    if day is None and (start := earliest_date(happening.when)):
        return start.toordinal() + (1e7 if happening.relative_to_note == AFTER else -1e7)
    return day


def _in_order(found: dict[int, Happening], links: list[Relation], note: date | None) -> list[int]:
    """By day, with each undated event after those that it is linked to follow, and otherwise as the text has them."""
    days = {key: day for key, happening in found.items() if (day := _rough_day(happening, note)) is not None}
    later: dict[int, list[int]] = defaultdict(list)
    n_earlier = dict.fromkeys(found, 0)
    for link in links:
        first, second = id(link.first), id(link.second)
        is_denied = first in days and second in days and days[first] > days[second]
        if link.category == "BEFORE" and first in found and second in found and not is_denied:
            later[first].append(second)
            n_earlier[second] += 1

    def entry(key: int, floor: float = -inf) -> tuple[float, int, int]:
        return days.get(key, max(floor, _UNDATED.get(found[key].relative_to_note or "", 0))), found[key].begin, key

    ready = sorted(entry(key) for key, count in n_earlier.items() if not count)
    placed: dict[int, float] = {}
    while ready:
        day, _, key = heapq.heappop(ready)
        placed[key] = day
        for other in later[key]:
            n_earlier[other] -= 1
            if not n_earlier[other]:
                heapq.heappush(ready, entry(other, day))
    # Links from XMI may run in a circle.
    placed |= {key: entry(key)[0] for key in found if key not in placed}
    # A day outweighs a chain of links, so an undated event is moved back before any day that it is said to precede.
    for key in reversed(placed):
        if key not in days:
            placed[key] = min([placed[key], *(placed[other] for other in later[key])])
    return sorted(placed, key=placed.__getitem__)


def _with_sort_dates(happenings: list[Happening], note: date | None) -> list[Happening]:
    latest = ""
    for happening in happenings:
        known = earliest_date(happening.when)
        is_current = note and happening.relative_to_note != BEFORE
        latest = known.isoformat() if known else max(latest, note.isoformat()) if note and is_current else latest
        happening.sort_date = latest
    return happenings
