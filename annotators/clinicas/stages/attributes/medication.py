"""Gives each part of a prescription to the drug that it belongs to."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.numerals import ends_in_list_number
from clinicas.stages.attributes.orders import combine_parts, with_count_of_bags
from clinicas.stages.attributes.prescriptions import find_parts
from clinicas.stages.attributes.shared_orders import share_orders
from clinicas.stages.attributes.strays import without_strays

# What may stand between a part and the drug after it, as in "80 mg of oral propranolol".
_LEADS_IN = re.compile(
    r"(?i)(?:[\s()]{1,4}+|'|of (?:aqueous|plain|regular|additional|buffered|unfractionated)\b|(?:of|with|an?|the|"
    r"her|his|doses?|dosages?|course|taper|trial|administration|administered|"
    r"use|treatment|therapy|regimen|application|intermittent|adjuvant|prophylactic|cumulative|bolus|pulse|"
    r"maintenance|(?:sustained|extended|immediate|slow|modified)[ -]release|(?:long|short)[ -]acting)\b){0,10}"
)
# Past one of these, a part is about something else.
_BARRIER = re.compile(
    r"(?i);(?! (?:take|sig|apply|in[hjs]|place|give|\d))|\b(?:but|because|who|which|when|developed|"
    r"presented|complain\w*|reports?|denies|induced|associated)\b"
)
# A word between a list's separator and an amount is most likely a drug that the dictionary lacks.
_UNKNOWN_DRUG = re.compile(
    r"(?i)(?:[,+]|\b(?:and|plus|with|add|start|then|cont))\s(?!(?:then|now|take[sn]?|give|given|at|to|of|was|is|dose|"
    r"total|max|up|about|another|use|uses|only|currently|usually|by|for|from|inject|apply|inhale|place|instill|chew|an?|"
    r"swallow|insert|dissolve|mix|drink|spray|administer|infuse|tk|sometimes|just|"
    r"half|tab\w*|cap\w*|oral|sig|\w+ed|\w+ing|increase|decrease|reduce)\b)"
    r"[a-z][\w-]*+\s(?:(?:at|@) ?|(?P<number>[\d.]+\s))?\Z"
)
_LIST_JOINT = re.compile(r"(?i)[\s,]{0,4}(?:(?:and|or|plus)\s{1,3})?")
_TO_DRUG = re.compile(
    r"(?i)(?:\s{1,3}+|(?:on|with|the|an?|her|his|him|their|them|patient(?:'s)?|dos(?:e|age)|of|in|back|taking|to|"
    r"take|use|"
    r"using|home|current|some|empiric(?:ally)?|trial|course|today|also|again)\b){0,12}"
)
_FROM_DRUG = re.compile(
    r"(?i)(?:[\s,:(-]{1,3}+|(?:dos(?:e|age)|therapy|was|were|is|are|has|have|had|been|will|be|to|should|then|also|now|"
    r"which|being|recently|gradually|slowly|subsequently|further)\b){0,12}"
)
_REFUSED = re.compile(r"(?i)(?:\bnot|n't|\bnever|\bno|\bdeclined|\brefused)(?: \w+){0,2} $")
_BARE_NUMBER = re.compile(
    r"(?i)(?: (?:[xs][lr]|[ec]r|cd|la|odt|patch|gtt|drip(?: at)?|(?:up |down )?to))? (?:[\d.]{1,5} ?(?:-+>|→) ?)?"
    r"((?:\d{1,4}(?:\.\d{1,3})?|\.\d{1,3})(?:/(?:\d{1,3}\.\d{1,2}|\d{3,4}|[2-9]0|25))?)(?![\w/]|\.\d)"
)
_NOW_NUMBER = re.compile(
    r"(?i),? (?:and |but )?(?:now (?:on |(?:up|down) to )?|(?:only|actually) (?:takes|uses|injects) )"
    r"(\d{1,4}+(?:\.\d++)?+)"
)
_GIVEN_OF = re.compile(
    r"(?i)(?:[a-z],|\b(?:gave|given|got|received|took|chewed|with|[a-z]{3,} and)) (\d{1,4}(?:\.\d+)?) of \Z"
)
_ITEM_ENDS = re.compile(
    r",\s|;|\.?[ \t]*(?:[\r\n]|\Z)|\. [A-Z]| (?:and|\+|-) [a-zA-Z]| \((?![\d.]+ ?-)|"
    r" (?i:x ?\d|(?:for|given|then|once|only|unchanged|load|bolus|supp|which|when|with|without|starts?|today|"
    r"yesterday|overnight|as|since|until|instead)\b)"
)
# After these drugs a bare number may be a level in the blood, and after any drug a year.
_MEASURED = re.compile(
    r"(?i)(?-i:(?!ASA)[A-Z]{2,3}$)|lithium|dig|vanc|gent|tobra|amik|tac|fk|ciclo|cyclos|siro|evero|phen[yo]|"
    r"dilantin|valp|vpa|depak|carbam|theo|"
    r"aceta|apap|parac|salic|iron|fol|vit|b12|calc|magn|pota|sod|phos|zinc|alb|insulin|gluc|cort|testo|estr|prog|etha"
)
_YEAR = re.compile(r"(?:19|20)(?!00)\d\d|0\d.*|0")
# After a number, these show that it is a count: "3 x 500 mg", "3 tabs".
_COUNTS_UNITS = re.compile(r"(?i) ?[x×] ?[\d.]+ ?mc?g|(?<=\b\d) (?:tab|cap|pill|puff|spray|drop)")
_MAX_GAP = 60
_MAX_LISTED = 8
# These describe something else, such as an oral ulcer, when a mention follows them.
_ADJECTIVAL = ("route", "form", "duration")


def attach_to_drugs(
    text: str, begin: int, end: int, mentions: Sequence[Mention]
) -> Iterator[tuple[Mention, list[Attribute]]]:
    """Yields each drug of the sentence `text[begin:end]` with its attributes. The mentions are in text order."""
    drugs = [mention for mention in mentions if mention.group == "drug"]
    if all(drug.allergy for drug in drugs):
        return
    # Nothing further than this before the first drug can be its own.
    begin = max(begin, text.rfind(" ", begin, max(begin, drugs[0].begin - 2 * _MAX_GAP)))
    parts = _outside_mentions(find_parts(text, begin, end), mentions)
    changes = [part for part in parts if part.kind == "change"]
    owned: dict[int, list[Attribute]] = {number: [] for number in range(len(drugs))}
    for number, part in _owners(text, drugs, [part for part in parts if part.kind != "change"], mentions):
        owned[number].append(part)
    for number, change in _changes(text, drugs, changes, owned):
        owned[number].append(change)
    share_orders(text, drugs, list(owned.values()))
    for number, drug in enumerate(drugs):
        if drug.allergy:
            continue
        stop = next((e for e in drug.evidence if e.effect == "stopped" and e.source == "cue"), None)
        own = _with_new_strength(text, drug, _with_bare_strength(text, drug, owned[number]))
        found = [p for p in without_strays(text, drug, own, mentions) if not (drug.stopped and p.kind == "change")]
        if stop and drug.stopped:
            found.append(Attribute(stop.begin, stop.end, stop.text, "change", "stop"))
        yield drug, combine_parts(text, with_count_of_bags(text, drug, found))


def _outside_mentions(parts: list[Attribute], mentions: Sequence[Mention]) -> list[Attribute]:
    """Returns the parts that are not words of a longer mention. An infusion is both a procedure and a route."""
    kept = []
    begins = [mention.begin for mention in mentions]
    for part in parts:
        index = bisect_right(begins, part.end + 1)
        near = mentions[max(0, index - 4) : index]
        is_inside = any(
            m.begin <= part.begin < m.end
            and m.end - m.begin > part.end - part.begin
            and m.concepts
            and (m.group != "procedure" or part.kind != "route")
            for m in near
        )
        describes = part.kind in _ADJECTIVAL and any(
            m.begin == part.end + 1 and m.group in ("disorder", "finding", "anatomy") for m in near
        )
        if not is_inside and not describes:
            kept.append(part)
    return kept


def _owners(
    text: str, drugs: list[Mention], parts: list[Attribute], mentions: Sequence[Mention]
) -> Iterator[tuple[int, Attribute]]:
    begins = [drug.begin for drug in drugs]
    others = [mention.begin for mention in mentions if mention.group == "lab"]
    between: dict[int, list[Attribute]] = {}
    for part in parts:
        between.setdefault(bisect_right(begins, part.begin), []).append(part)
    for following, here in between.items():
        leading: list[Attribute] = []
        edge = begins[following] if following < len(drugs) else -1
        while here and here[-1].end <= edge and _LEADS_IN.fullmatch(text, here[-1].end, edge):
            edge = here[-1].begin
            leading.insert(0, here.pop())
        if following and leading:
            # In a list without commas, and in "A 5 mg with B", the parts follow their drugs.
            previous, gap = (here[-1] if here else drugs[following - 1]).end, text[leading[-1].end : begins[following]]
            # An export may have turned each line break into spaces.
            ends_line = ("\n" in gap or "  " in gap) and gap.strip() in ("", ")", "(")
            if ends_line or not (text[previous : leading[0].begin].strip(" (") or "of" in gap.lower().split()):
                here, leading = here + leading, []
        yield from ((following, part) for part in leading)
        if not following:
            continue
        reached = drugs[following - 1].end
        for part in here:
            has_test = bisect_right(others, part.begin) > bisect_right(others, reached)
            if part.begin - reached > _MAX_GAP or has_test or _BARRIER.search(text, reached, part.begin):
                break
            unknown = _UNKNOWN_DRUG.search(text, reached, part.begin)
            if unknown and (unknown["number"] or part.kind in ("strength", "dose", "rate")):
                break
            is_next = not any(map(str.isalpha, text[reached : part.begin]))
            if not is_next and (part.unit == "%" or part.text.lower().startswith("chronic")):
                continue
            # "For pain for two days" tells how long the pain lasted.
            if (
                is_next
                or part.kind != "duration"
                or not re.search(r"\bfor\b.*\bfor\b|\bof\b|\bafter\b", text[reached : part.begin])
            ):
                yield following - 1, part
            reached = part.end


def _changes(
    text: str, drugs: list[Mention], changes: list[Attribute], owned: dict[int, list[Attribute]]
) -> Iterator[tuple[int, Attribute]]:
    """Yields each verb of change with its drug's index: the drug or list after it, or else the drug before it."""
    begins = [drug.begin for drug in drugs]

    def extent(number: int) -> tuple[int, int]:
        spans = [drugs[number], *owned[number][:1], *owned[number][-1:]]
        return min(span.begin for span in spans), max(span.end for span in spans)

    for change in changes:
        number = bisect_right(begins, change.begin)
        if _REFUSED.search(text, max(0, change.begin - _MAX_GAP), change.begin):
            continue
        if number < len(drugs) and _TO_DRUG.fullmatch(text, change.end, max(change.end, extent(number)[0])):
            yield number, change
            for listed in range(number + 1, min(len(drugs), number + _MAX_LISTED)):
                if not _LIST_JOINT.fullmatch(text, extent(listed - 1)[1], extent(listed)[0]):
                    break
                yield listed, change
        elif number:
            ends = (
                span.end for span in (drugs[number - 1], *owned[number - 1][:_MAX_LISTED]) if span.end <= change.begin
            )
            if _FROM_DRUG.fullmatch(text, max(ends, default=change.begin), change.begin):
                yield number - 1, change


def _with_bare_strength(text: str, drug: Mention, parts: list[Attribute]) -> list[Attribute]:
    """Returns the parts with a strength that has no unit, as in "Percocet 5/325" or "4 of morphine"."""
    given = _GIVEN_OF.search(text, max(0, drug.begin - 20), drug.begin)
    if given and not any(part.kind == "strength" or part.begin == given.start(1) for part in parts):
        return [Attribute(*given.span(1), given[1], "strength", given[1]), *parts]
    if not (match := _BARE_NUMBER.match(text, drug.end)) or _is_count(text, match):
        return parts
    begin, end = match.span(1)
    if _COUNTS_UNITS.match(text, end):
        return parts
    others = [part for part in parts if (part.begin, part.end, part.unit) != (begin, end, None)]
    is_dosed = "/" in match[1] or any(0 < part.begin - end < 3 and part.kind != "form" for part in others)
    is_dosed |= text[end : end + 4].lower() in (" am ", " am,")
    if not is_dosed and _ITEM_ENDS.match(text, end):
        is_dosed = not (_MEASURED.match(drug.text) or _YEAR.fullmatch(match[1]) or ends_in_list_number(text, end))
    if not is_dosed or any(part.begin <= begin < part.end for part in others):
        return parts
    return [Attribute(begin, end, match[1], "strength", re.sub(r"^\.", "0.", match[1])), *others]


def _with_new_strength(text: str, drug: Mention, parts: list[Attribute]) -> list[Attribute]:
    """Returns the parts with the bare number of "sertraline 50 mg, now 100", which takes the place of the first."""
    if not any(part.kind == "strength" for part in parts):
        return parts
    new = next(filter(None, (_NOW_NUMBER.match(text, span.end) for span in (drug, *parts))), None)
    if not new or any(part.begin == new.start(1) for part in parts) or not _ITEM_ENDS.match(text, new.end()):
        return parts
    return sorted([*parts, Attribute(*new.span(1), new[1], "strength", new[1])], key=lambda part: part.begin)


def _is_count(text: str, number: re.Match[str]) -> bool:
    """Whether it may count tablets, as the "2" of "bumex 2 IV" cannot."""
    return number[1] in ("1", "2", "1/2") and text[number.end() : number.end() + 3].upper() not in (" IV", " IM")
