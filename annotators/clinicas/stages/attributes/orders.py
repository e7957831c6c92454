"""Puts the parts that were found for one drug together as one order."""

import re
from collections.abc import Sequence
from dataclasses import replace

from clinicas.document.annotations import Attribute, Mention
from clinicas.stages.attributes.prescriptions import AS_NEEDED
from clinicas.stages.attributes.split_doses import NEXT_STEP, with_daily_total, with_further_times

_AMOUNTS = ("strength", "dose")
# After these words an amount or schedule is a limit or an old one.
_SET_ASIDE = re.compile(
    r"(?i)\b(?:from|was|previously|prev|instead of|rather than|not|goal|more than|home(?: dose)?|total of|"
    r"(?P<never>max(?:imum)?(?: of| dose| daily dose| daily amount)?|exceed|"
    r"target(?: dose)?(?: of)?|under|nte|disp(?:ensed?)?|qty|quantity))"
    r"[ :#*]{1,3}\Z"
)
# A change that waits on this has not been made.
_IF_AFTER = re.compile(
    r"(?i)(?: [\w/]+){0,2}? (?:if(?! needed| req| nec)|unless|as tolerated|"
    r"(?:in|after) (?:\d+|an?|one|two|three|four) (?:days?|w(?:ee)?ks?|months?))\b"
)
# These make what is taken as needed a dose of its own, beside the regular one.
_EXTRA = re.compile(r"(?i)\b(?:extra|additional|another|second)\b|\bthen \Z|(?:\bplus|\+|\band) \d")
_WAIT_BEFORE = re.compile(r"(?i)\b(?:in|after) (?:\d+|an?|one|two) (?:day|w(?:ee)?k|month)s?,? \w+(?: up)? to \Z")
_FROM_TO = re.compile(r"[\d.]+ to (?=\d)")
_MOVES_DOSE = re.compile(r"(?i)\b(?:inc|dec|up|(?:(?:in|de)cr|reduc|rais|lower)\w*)(?: (?!to\b|by\b)[a-z]+){1,3} \Z")
_COUNT_BEFORE = re.compile(r"(?i)(?:[,(]|\b(?:and|got|gave|given|received|transfused?|s/p)) ([1-9]) \Z")
_BLOOD_PRODUCT = re.compile(r"(?i)ffp|p?rbcs?|plts?|platelets|cryo\w*|plasma|whole blood|wb|pcs?|packed .*")
_LIMIT = re.compile(r"(?i)\bup to \Z")
_CHANGED_TO = re.compile(
    r"(?i)(?:(?<!\bup)\sto|->|→|\b(?:now|currently)(?: on| taking)?|differently: take|"
    r"(?:but|only|actually|\(pt|\(patient) (?:tak|us|inject)(?:e?s|ing)(?: it)?(?: only)?|takes it only)\s?\Z"
)
# What follows one of these is the dose, so a volume before it is what the pen or bottle holds.
_DIRECTED = re.compile(r"(?i)\b(?:take|inject|give|inhale|administer) \Z")
_JOINED = re.compile(r"(?i)(?: scheduled| standing| atc)?\s?(?:,? ?(?:and|&|\+|/|plus)(?: take| inject)?|,)?\s?")
_ROUTE_BETWEEN = re.compile(r"(?i),? (?:orally|by mouth|po|subcutaneous(?:ly)?),? ")
_CONCENTRATION = re.compile(r"%|/[\d. ]*mL")
_PILLS = re.compile(r"(?i) ?(?:tab|cap)")
_RUNS_AT = re.compile(r"(?i)(?:\b(?:gtt|drip)(?: at| @)?|@) ?\Z")
# The name of a product says less than its directions, which may be "per tube" or "sublingual".
_ORAL_PRODUCT = re.compile(r"(?i)oral (?:tab|cap|sol|susp|liq|inh)")
_INHALED = re.compile(r"(?i)\b(?:inhal\w+|inhl|puffs?(?:\(s\))?)(?: [\w-]+)?,? \Z")
_VAGUE_ROUTES = ("injection", "infusion")
_SYSTEMIC_ROUTES = ("oral", "intravenous", "subcutaneous", "intramuscular")
_LOOK_BACK = 24
# The longest taper has fewer, and the bound keeps time linear.
_MAX_PARTS = 60


def combine_parts(text: str, parts: Sequence[Attribute]) -> list[Attribute]:
    """Returns one drug's attributes, from all the parts that belong to it.

    Each kind is kept once, except for the steps of a split dose or taper. What a dose was changed from, and its daily
    limit, are left out. A second amount beside the product's strength is the dose. The frequency of a split dose is
    that of the whole day, and `as needed` joins the frequency.

    Args:
        text: The note.
        parts: The drug's parts, in text order.
    """
    parts = parts[:_MAX_PARTS]
    parts = with_further_times(text, [_new_amount(text, _as_meant(text, part, parts)) for part in parts])
    kept: list[Attribute] = []
    aside_end = changed_at = -1
    for part in parts:
        before = text[max(0, part.begin - _LOOK_BACK) : part.begin]
        is_dosing = part.kind in (*_AMOUNTS, "frequency", "rate") and part.value != AS_NEEDED
        follows_aside = part.kind == "frequency" and 0 <= part.begin - aside_end <= 1
        may_be_aside = is_dosing or (part.kind, part.unit) == ("duration", "dose")
        if may_be_aside and (follows_aside or _is_set_aside(text, before, part, parts, kept)):
            aside_end = part.end
        elif part.value != AS_NEEDED:
            if part.kind in _AMOUNTS and _DIRECTED.search(before):
                kept = _without_container(kept)
            is_changed = is_dosing and bool(_CHANGED_TO.search(before))
            # A new amount's schedule takes the place of the old one's.
            is_changed |= part.kind == "frequency" and changed_at >= 0 and part.begin - changed_at <= _LOOK_BACK
            if part.kind in (*_AMOUNTS, "frequency"):
                changed_at = part.end if is_changed and part.kind in _AMOUNTS else -1
            _add(text, kept, part, is_changed=is_changed)
    kept = with_daily_total(text, kept)
    as_needed = next((part for part in parts if part.value == AS_NEEDED), None)
    if not as_needed:
        return kept
    regular = next((part for part in reversed(kept) if part.kind == "frequency"), None)
    is_extra = regular and _EXTRA.search(text, regular.end, as_needed.begin)
    return [*kept, as_needed] if is_extra else with_as_needed(kept, as_needed)


def _is_set_aside(text: str, before: str, part: Attribute, parts: Sequence[Attribute], kept: list[Attribute]) -> bool:
    """Whether an amount or schedule is a limit, an old one, or one that is still to come."""
    if aside := _SET_ASIDE.search(before):
        return (bool(aside["never"]) and part.kind != "rate") or not _is_only(part, parts)
    if not any(other.kind == part.kind for other in kept):
        return False
    if _WAIT_BEFORE.search(text, max(0, part.begin - 2 * _LOOK_BACK), part.begin):
        return True
    return bool(_LIMIT.search(before) or (_CHANGED_TO.search(before) and _IF_AFTER.match(text, part.end)))


def with_count_of_bags(text: str, drug: Mention, parts: list[Attribute]) -> list[Attribute]:
    """Returns the parts with the bare number of "2 FFP" as a dose, since a blood product has no strength."""
    if not _BLOOD_PRODUCT.fullmatch(drug.text):
        return parts
    count = _COUNT_BEFORE.search(text, max(0, drug.begin - _LOOK_BACK), drug.begin)
    if count and not any(part.kind in _AMOUNTS for part in parts):
        return [Attribute(*count.span(1), count[1], "dose", count[1]), *parts]
    return [replace(part, kind="dose") if part.kind == "strength" else part for part in parts]


def _as_meant(text: str, part: Attribute, parts: Sequence[Attribute]) -> Attribute:
    """Reads a part by its neighbours. "LR @ 125" is a rate, a patch has none, and "puffs by mouth" are inhaled."""
    if (part.kind, part.value) == ("route", "oral") and _INHALED.search(text, max(0, part.begin - 16), part.begin):
        return replace(part, value="inhalation")
    if part.kind == "rate" and part.unit in ("mcg/hr", "mg/hr") and any(other.value == "patch" for other in parts):
        return replace(part, kind="strength")
    is_rate = not part.unit and part.kind == "strength" and _RUNS_AT.search(text, max(0, part.begin - 8), part.begin)
    return replace(part, kind="rate") if is_rate else part


def _new_amount(text: str, part: Attribute) -> Attribute:
    """The "50 to 100 mg" of "increase Zoloft 50 to 100 mg" is no range."""
    moved = _FROM_TO.match(part.text) if part.kind in _AMOUNTS else None
    if not moved or not _MOVES_DOSE.search(text, max(0, part.begin - 2 * _LOOK_BACK), part.begin):
        return part
    value = part.value.partition("-")[2] or part.value
    return replace(part, begin=part.begin + moved.end(), text=part.text[moved.end() :], value=value)


def _without_container(kept: list[Attribute]) -> list[Attribute]:
    is_started = any(part.kind == "frequency" for part in kept)
    return kept if is_started else [part for part in kept if (part.kind, part.unit) != ("dose", "mL")]


def _is_only(part: Attribute, parts: Sequence[Attribute]) -> bool:
    return not any(other is not part and other.kind == part.kind for other in parts)


def _add(text: str, kept: list[Attribute], part: Attribute, *, is_changed: bool) -> None:
    if part.kind == "strength" and any((other.kind, other.unit) == ("dose", part.unit or "") for other in kept):
        # Once the product has a strength and a dose, a further amount in that dose's unit is another dose.
        part = replace(part, kind="dose")
    same = [other for other in kept if other.kind == part.kind]
    if same and same[-1] is kept[-1] and _is_next_ingredient(text, kept[-1], part):
        first = kept[-1]
        kept[-1] = replace(first, end=part.end, text=text[first.begin : part.end], value=f"{first.value}/{part.value}")
        return
    if kept and kept[-1].value == "pen" and part.unit == "mL" and part.begin == kept[-1].end + 1:
        # "Pen 3 mL" is what the pen holds.
        return
    if not same:
        kept.append(part)
    elif part.kind == "route" and _is_new_route(text, kept, same[-1], part):
        kept[kept.index(same[-1])] = part
    elif is_changed and not NEXT_STEP.search(text, same[-1].end, part.begin):
        kept[:] = [*(other for other in kept if other.kind != part.kind), part]
    elif part.kind == "frequency" and _is_counted_anew(text, same[-1], part):
        kept[kept.index(same[-1])] = part
    elif _is_vaguer(text, same[0], part) and (part.kind != "frequency" or kept[-1] is same[0]):
        kept[kept.index(same[0])] = part
    elif part.kind == "dose" and kept[-1] is same[-1] and _is_restated_as_count(text, same[-1], part):
        kept[-1] = part
    elif _is_next_step(text, kept, same[-1], part):
        kept.append(part)
    elif part.kind == "strength" and _is_dose_of_product(kept, same[0], part):
        kept.append(replace(part, kind="dose"))


def _is_next_ingredient(text: str, first: Attribute, part: Attribute) -> bool:
    """Whether it is the "6 mcg/dose" of "100 mcg/dose / 6 mcg/dose"."""
    return part.unit == first.unit and "/" in (part.unit or "") and text[first.end : part.begin].strip() == "/"


def _is_new_route(text: str, kept: list[Attribute], old: Attribute, route: Attribute) -> bool:
    """Whether the route is changed, as in "IV to PO" and "40 mg IV to 80 mg PO"."""
    start = kept[-1].begin if kept[-1].kind in _AMOUNTS and kept[-1].begin > old.begin else route.begin
    is_changed = _CHANGED_TO.search(text, max(old.end, start - _LOOK_BACK), start)
    return route.value in _SYSTEMIC_ROUTES and bool(is_changed) and not NEXT_STEP.search(text, old.end, start)


def _is_counted_anew(text: str, first: Attribute, frequency: Attribute) -> bool:
    """Whether it is the "twice a day" of "with meals orally twice a day"."""
    return first.text.lower().startswith("with ") and bool(_ROUTE_BETWEEN.fullmatch(text, first.end, frequency.begin))


def _is_restated_as_count(text: str, dose: Attribute, count: Attribute) -> bool:
    """Whether it is Cerner's "20 mg = 2 tab(s)". Other orders give the count beside a strength too."""
    is_joined = text[dose.end : count.begin].strip() in ("=", ",", "")
    return is_joined and not count.unit and (dose.unit or "").endswith("g") and bool(_PILLS.match(text, count.end))


def _is_vaguer(text: str, first: Attribute, part: Attribute) -> bool:
    if part.kind == "frequency":
        # "Now and q6h".
        return first.text.lower() in ("now", "stat")
    if part.kind == "route":
        is_vague = first.value in _VAGUE_ROUTES or bool(_ORAL_PRODUCT.match(text, first.begin) and part.value != "oral")
        return is_vague and part.value not in _VAGUE_ROUTES
    return part.kind in ("dose", "duration") and part.value[0].isdigit() and not first.value[0].isdigit()


def _is_next_step(text: str, kept: list[Attribute], last: Attribute, part: Attribute) -> bool:
    if part.kind in _AMOUNTS:
        ends_step = kept[-1].kind in ("frequency", "duration") and part.unit in (last.unit, None)
        is_joined = ends_step and _JOINED.fullmatch(text, kept[-1].end, part.begin)
        is_alike = (
            part.unit == last.unit
            or {part.unit, last.unit} == {"IU", "units"}
            or (not part.unit and part.kind == "strength")
        )
        return bool(is_joined or (is_alike and NEXT_STEP.search(text, kept[-1].end, part.begin)))
    if part.kind in ("frequency", "duration"):
        has_new_amount = any(other.kind in _AMOUNTS and other.begin > last.begin for other in kept)
        is_added = part.kind == "frequency" and text[last.end : part.begin].lower() in (" and ", " + ", " plus ")
        return has_new_amount or is_added or bool(NEXT_STEP.search(text, last.end, part.begin))
    is_other_route = part.value != last.value and {part.value, last.value} <= set(_SYSTEMIC_ROUTES)
    return is_other_route and bool(NEXT_STEP.search(text, last.end, part.begin))


def _is_dose_of_product(kept: list[Attribute], strength: Attribute, part: Attribute) -> bool:
    """Whether a second amount is the dose, as in "100 units/mL, 20 units" or "40 mg tablet, take 80 mg"."""
    kinds = {other.kind for other in kept}
    is_product = "form" in kinds or "/" in (strength.unit or strength.value) or strength.unit == "%"
    # The bare number of "NovoMix 30 24 units" is part of its name.
    is_product |= not strength.unit and part.unit == "units" and part.begin == strength.end + 1
    is_concentration = bool(_CONCENTRATION.search(part.unit or ""))
    return is_product and kinds.isdisjoint(("dose", "frequency")) and not is_concentration


def with_as_needed(parts: list[Attribute], as_needed: Attribute) -> list[Attribute]:
    """Returns the parts with `as needed` joined to their last frequency, or as one more part if they have none."""
    frequency = next((part for part in reversed(parts) if part.kind == "frequency"), None)
    if not frequency:
        return [*parts, as_needed]
    if frequency.normal.endswith(AS_NEEDED):
        return parts
    if frequency.unit:
        joined = replace(frequency, unit=f"{frequency.unit} {AS_NEEDED}")
    else:
        joined = replace(frequency, value=f"{frequency.value} {AS_NEEDED}")
    return [joined if part is frequency else part for part in parts]
