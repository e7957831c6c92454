"""Dates a note's clinical events, and puts them in order, each once."""

from collections import defaultdict
from dataclasses import replace
from datetime import date
from itertools import product
from operator import itemgetter

from clinicas.document import Document
from clinicas.document.annotations import Event, Happening, Mention, Relation, Time
from clinicas.stages.coreference.things import BARE_OPERATIONS
from clinicas.stages.time.anchoring import OPERATION_WORD
from clinicas.stages.time.encounters import stands_undated, timed_encounters
from clinicas.stages.time.events import AFTER, mention_event
from clinicas.stages.time.happenings import asides, is_background, make_happening, purpose_of, schedule_of
from clinicas.stages.time.inferring import Found, Points, date_by_context, date_by_shift, date_onsets, set_time
from clinicas.stages.time.ordering import ordered
from clinicas.stages.time.own_dates import ENDS, STARTS, own_dates
from clinicas.stages.time.parse import SUBJECTS, Parse
from clinicas.stages.time.sharing import can_date
from clinicas.stages.time.values import VAGUE, days_after_note
from clinicas.terminology.groups import PROBLEMS

_ASPECTS = {"INITIATES": "starts", "REINITIATES": "starts", "TERMINATES": "ends", "CONTINUES": None}
_EDGES = {"BEGINS-ON": "starts", "ENDS-ON": "ends"}
_MEANT = ("actual", "planned")
_ENDING_VERBS = ("resolve", "subside", "clear", "heal", "hold", "remove", "pull")


def _is_day(time: Time) -> bool:
    return time.kind == "DATE" and bool(time.value) and time.value not in VAGUE


def _place(happening: Happening, time: Time, category: str, note: date | None) -> None:
    if time.kind == "DURATION":
        happening.duration = happening.duration or (None if category in _EDGES else time.value)
    elif time.kind == "SET":
        happening.frequency = happening.frequency or time.value
    elif time.kind in ("DATE", "TIME") and category != "BEFORE" and time.value and time.value not in VAGUE:
        day = days_after_note(time.value, note)
        if not happening.when or (day is not None and happening.day is None):
            set_time(happening, time.value, note)
            happening.aspect = _EDGES.get(category, happening.aspect)


def _inherit(heir: Happening, other: Happening) -> None:
    heir.duration, heir.frequency = heir.duration or other.duration, heir.frequency or other.frequency


def _share_date(known: Happening, other: Happening) -> None:
    if known.when and not other.when and not known.when.isalpha():
        other.when, other.day, other.date = known.when, known.day, known.date


def _with_every_mention(parse: Parse) -> list[tuple[int, Event]]:
    """Returns the note's events with their head tokens, and one more for each mention that only modifies another."""
    events = [(head, event) for event in parse.document.events if (head := parse.tokens.head_in(event)) is not None]
    told = {id(parse.mention_of(head)) for head, _ in events}
    for head, mention in parse.mentions.items():
        if head is not None and id(mention) not in told:
            events.append((head, mention_event(parse, head, mention)))
    return sorted(events, key=itemgetter(0))


def note_timeline(parse: Parse) -> list[Happening]:
    """Returns the dated happenings in time order, and then the undated ones."""
    document, tokens = parse.document, parse.tokens
    events = _with_every_mention(parse)
    heads = {id(event): head for head, event in events}
    found = {id(event): make_happening(parse, event, head) for head, event in events}
    mentions = {key: mention for key, head in heads.items() if (mention := parse.mention_of(head))}
    links = [
        link
        for link in document.time_links
        if can_date(document, link, [mentions[id(end)] for end in (link.first, link.second) if id(end) in mentions])
    ]
    endings = _apply_times(found, links, document.date)
    points = _own_points(document, mentions)
    _apply_first_points(found, points, document.date)
    date_by_shift(parse, found, mentions)
    _apply_event_links(found, links)
    _date_arguments(parse, found, heads)
    _hide_asides(parse, found, heads)
    _hide_repeated_operation(parse, found, heads)
    for encounter, value in timed_encounters(document):
        if (head := tokens.head_in(encounter)) is not None:
            set_time(encounter, value, document.date)
            found[id(encounter)], heads[id(encounter)] = encounter, head
    date_onsets(parse, found, mentions, links)
    date_by_context(document, found, mentions, points)
    for key, time in endings.items():
        points.setdefault(key, [(found[key].when or "", STARTS), (time.value or "", ENDS)])
    for key, happening in list(found.items()):
        _tidy(parse, happening, heads[key], mentions.get(key))
        copies = _further_points(happening, points.get(key, []), document.date)
        found |= {id(copy): copy for copy in copies}
        heads |= {id(copy): heads[key] for copy in copies}
        _mark_planned([happening, *copies], mentions.get(key), document.date)
    kept = _each_once(parse, {key: happening for key, happening in found.items() if happening.what}, heads)
    return ordered(found, kept, document.time_links, document.date)


def _own_points(document: Document, mentions: dict[int, Mention]) -> Points:
    """Returns the dates of each mention. A test in a table has a mention on the same words for each of its results."""
    whole_values = {time.value for time in document.times}
    by_span: dict[tuple[int, int], list[tuple[str, str | None]]] = defaultdict(list)
    for mention in document.mentions:
        by_span[mention.begin, mention.end] += own_dates(document.text, mention, whole_values)
    return {key: own for key, mention in mentions.items() if (own := by_span[mention.begin, mention.end])}


def _mark_planned(happenings: list[Happening], mention: Mention | None, note: date | None) -> None:
    """What is to be done on a later day is planned, even for a drug that is already taken."""
    if mention and mention.group in PROBLEMS:
        return
    for happening in happenings:
        is_later = (days_after_note(happening.when, note, is_rough=True) or 0) > 0
        if is_later and happening.status in ("actual", "stopped"):
            happening.status, happening.relative_to_note = "planned", AFTER


def _apply_first_points(found: Found, points: Points, note: date | None) -> None:
    """A mention's own date outranks its links, which can add only the time of day."""
    for key, [(value, _), *_] in points.items():
        found[key].aspect = None
        if not (found[key].when or "").startswith(value):
            set_time(found[key], value, note)


def _further_points(happening: Happening, points: list[tuple[str, str | None]], note: date | None) -> list[Happening]:
    """Gives a happening the aspect of its first point, and returns a copy of it for each other, such as its end."""
    copies = [replace(happening, aspect=aspect) for _, aspect in points[1:]]
    for copy, (value, _) in zip(copies, points[1:], strict=True):
        set_time(copy, value, note)
    if points:
        happening.aspect = points[0][1] or (None if copies else happening.aspect)
    # When it began it was not yet over.
    if happening.status in ("resolved", "stopped") and copies and copies[-1].aspect == "ends":
        happening.status = "actual"
    return copies


def _tidy(parse: Parse, happening: Happening, head: int, mention: Mention | None) -> None:
    """Removes what the links gave a happening that one of its kind cannot have."""
    if mention is None:
        happening.aspect = happening.frequency = None
        if happening.what == "visit":
            happening.duration = None
        if happening.what and not happening.when and not stands_undated(parse, head, happening.what):
            happening.what = ""
    elif mention.group == "drug":
        happening.frequency = schedule_of(mention)
    elif mention.group == "lab":
        happening.aspect = happening.duration = None
    elif not happening.when and is_background(parse.document, mention):
        happening.what = ""


def _apply_times(found: Found, links: list[Relation], note: date | None) -> dict[int, Time]:
    """Returns the end of what also has a start, as in "from May 1 to May 4". That is a happening of its own."""
    endings = {}
    for link in links:
        event, time = (link.second, link.first) if isinstance(link.first, Time) else (link.first, link.second)
        if isinstance(time, Time) and id(event) in found:
            if link.category == "ENDS-ON" and _is_day(time) and found[id(event)].aspect == STARTS:
                endings[id(event)] = time
            _place(found[id(event)], time, link.category, note)
    return endings


def _apply_event_links(found: Found, links: list[Relation]) -> None:
    for link in links:
        if id(link.first) not in found or id(link.second) not in found:
            continue
        first, second = found[id(link.first)], found[id(link.second)]
        if link.category in _ASPECTS and first.status in _MEANT:
            # "Will finish her cisplatin today" is one happening: the end of cisplatin.
            second.aspect, second.relative_to_note = _ASPECTS[link.category], first.relative_to_note
            _inherit(second, first)
            _share_date(first, second)
        elif link.category == "CONTAINS" and first.relative_to_note == second.relative_to_note:
            # What a dated visit or test found was there on that day.
            _share_date(first, second)
            _share_date(second, first)


def _date_arguments(parse: Parse, found: Found, heads: dict[int, int]) -> None:
    """A verb such as "diagnosed" or "resolved" stays off the timeline, and gives its time to what it is said of."""
    at_head = {head: found[key] for key, head in heads.items()}
    for head, verb in at_head.items():
        if verb.what or not parse.is_verb(head) or verb.status not in _MEANT:
            continue
        prepositions = [i for i in parse.below(head, "prep") if parse.lemmas[i] in ("with", "on")]
        objects = [i for preposition in prepositions for i in parse.below(preposition, "pobj")]
        arguments = [i for i in parse.below(head, *SUBJECTS, "dobj") if i in at_head] or objects
        for argument in (at_head[i] for i in parse.with_conjuncts(arguments) if i in at_head):
            argument.duration = argument.duration or verb.duration
            if verb.when and not argument.when:
                _share_date(verb, argument)
                # What is held "until Friday" does not end then.
                is_ending = parse.lemmas[head] in _ENDING_VERBS
                argument.aspect = (None if verb.aspect else "ends") if is_ending else argument.aspect or verb.aspect


def _hide_asides(parse: Parse, found: Found, heads: dict[int, int]) -> None:
    """Takes the name from what is only a part of another's description, such as the purpose of a visit."""
    tokens = parse.tokens
    purposes = [span for key in found if found[key].what and (span := purpose_of(parse, heads[key]))]
    in_purposes = {index for span in purposes for index in tokens.overlapping(span)}
    in_asides = {index for span in asides(parse.document.mentions) for index in tokens.overlapping(span)}
    for key, happening in found.items():
        mention = parse.mention_of(heads[key])
        is_problem = mention and mention.group in PROBLEMS
        if heads[key] in in_asides or (heads[key] in in_purposes and not happening.when and not is_problem):
            happening.what = ""


def _hide_repeated_operation(parse: Parse, found: Found, heads: dict[int, int]) -> None:
    """An undated "the operation" repeats one that the note has already named."""
    is_named = False
    for key, happening in found.items():
        is_bare = parse.lemmas[heads[key]] in BARE_OPERATIONS
        if is_bare and is_named and not happening.when and parse.word_before(heads[key]) == "the":
            happening.what = ""
        is_named = is_named or (not is_bare and bool(OPERATION_WORD.search(happening.what)))


def _identities(parse: Parse, found: Found, heads: dict[int, int]) -> dict[int, tuple[str, str | None]]:
    """Returns each one's name and side. A phrase that refers back, as "the fracture" does, has the first one's."""
    identities = {}
    for key, happening in found.items():
        mention = parse.mention_of(heads[key])
        side = mention.attribute("side") if mention else None
        identities[key] = happening.what.lower(), side.value if side else None
    keys = {heads[key]: key for key in found if parse.mention_of(heads[key])}
    groups = [
        [keys[head] for member in chain.members if (head := parse.tokens.head_in(member)) in keys]
        for chain in parse.document.chains
    ]
    # A timeline needs no chains, so a word that is only repeated after "the" is joined here.
    last: dict[tuple[str, str], int] = {}
    for head, key in keys.items():
        word = parse.lemmas[head], found[key].subject
        if word in last and parse.word_before(head) == "the" and not found[key].when:
            groups.append([last[word], key])
        else:
            last[word] = key
    for members in groups:
        for key in members[1:]:
            identities[key] = identities[members[0]]
            found[key].what, found[key].cui = found[members[0]].what, found[members[0]].cui
    return identities


def _each_once(parse: Parse, found: Found, heads: dict[int, int]) -> set[int]:
    """Returns those to keep. One that only says less than another is left out."""
    identities, kept = _identities(parse, found, heads), set()
    told: dict[tuple[object, ...], Happening] = {}
    details = {key: (not h.when, not h.aspect, not h.frequency, not identities[key][1]) for key, h in found.items()}
    for key, h in sorted(found.items(), key=lambda item: details[item[0]]):
        name, side = identities[key]
        kind = (name, h.subject, h.status)
        if earlier := told.get((*kind, side, h.when, h.aspect, h.frequency)):
            earlier.duration, earlier.purpose = earlier.duration or h.duration, earlier.purpose or h.purpose
        else:
            # A later one that says less, of the side, the time or the schedule, repeats this.
            for less in product(*((part, None) for part in (side, h.when, h.aspect, h.frequency))):
                told.setdefault((*kind, *less), h)
            kept.add(key)
    return kept
