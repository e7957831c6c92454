"""The default engine of the `attributes` stage. The clinical model says which words are a detail, and whose."""

import re
from collections import defaultdict
from dataclasses import replace

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.document.annotations import Attribute, Mention, Span
from clinicas.stages.attributes.as_needed_lists import as_needed_by_heading
from clinicas.stages.attributes.dated_results import drop_earlier_dates, keep_own_dates, spread_tables
from clinicas.stages.attributes.descriptions import is_false_description
from clinicas.stages.attributes.false_results import is_false_result, without_false_range
from clinicas.stages.attributes.indications import is_plausible_indication
from clinicas.stages.attributes.lab_tables import TableResults, results_in_tables
from clinicas.stages.attributes.lab_values import HIGHEST_READING, results_beside
from clinicas.stages.attributes.medication import attach_to_drugs
from clinicas.stages.attributes.normal_forms import read_attributes
from clinicas.stages.attributes.orders import combine_parts, with_as_needed, with_count_of_bags
from clinicas.stages.attributes.prescriptions import may_hold_part, route_in_name
from clinicas.stages.attributes.rule_stage import add_missing_kinds, drug_passages
from clinicas.stages.attributes.shared_orders import share_orders
from clinicas.stages.attributes.strays import without_strays
from clinicas.stages.clinical.context import Linked, as_found, link_mentions
from clinicas.stages.clinical.labels import OWNERS
from clinicas.stages.clinical.model import Found, Reading, read_note
from clinicas.stages.time.dates import add_dates

# Sites and severities are relations, and an earlier value is no longer true.
_LINKED = {"drug", *OWNERS} - {"site", "severity", "earlier"}
# The model seldom takes an article for a dose.
_TAKE_ONE = re.compile(r"(?i)\b(?:takes?|swallow|chew|give|use|insert|apply) (an?) \Z")
# After a result, these show that it is the latest.
_LATEST = re.compile(
    r"(?i) (?:(?:today|now|this (?:am|morning))\b|(?:at|@) ?\d\d:?\d\d\b|<-|←|< ?\d|\(?(?:(?:up|down) )?from \d)"
)
# The model may take these for a test, though their result is that of the test before.
_REPEAT = re.compile(r"(?i)re-?check|repeat|rpt")
_PLAIN_NUMBER = re.compile(r"\d{1,3}+(?:\.\d+)?+(?![-/:]|[MF]\b)")
_PRESCRIBED = ("strength", "dose", "route", "frequency", "duration", "rate")
# In "increase to 40 to 80 mg" the first number is no earlier dose, as it is after "from".
_LOW_END = re.compile(r"(?i)\bto (\d[\d.]*) to \Z")
_NO_LIST = re.compile(r"\+|(?<![\w-])\d")
_FOR = re.compile(r"(?i)\sfor\s")
_GAP = re.compile(r" ?[ :=] {0,3}")
_NUMBERS = ("strength", "dose", "value")
_SURE, _LIKELY, _POSSIBLE = 0.8, 0.5, 0.3
_NEAR = 16
# Attributes by the `id` of their mention.
_ById = dict[int, list[Attribute]]


def add_learned_attributes(document: Document, settings: Settings) -> None:
    """Adds to each mention the details that the clinical model links to it, of the kinds that it lacks."""
    text, reading, mentions = document.text, read_note(document, settings), document.mentions
    if not len(reading.words):
        return
    linked = link_mentions(reading, mentions, _LINKED)
    details, doubtful = _read_details(text, mentions, linked)
    problems: _ById = defaultdict(list)
    for name, first, second, probability in linked.relations:
        if probability > _LIKELY and (kind := _kind_of_problem(text, name, mentions[first], mentions[second])):
            problems[id(mentions[first])].append(_covering(mentions[second], kind))
    in_order = sorted(mentions, key=lambda mention: (mention.begin, -mention.end))
    tables, beside = _results_by_layout(reading, mentions)
    in_tables = spread_tables(document, settings, tables)
    placed = {beside[id(lab)][0].begin: lab for lab in in_order if id(lab) in beside}
    overlooked = _overlooked_parts(document, reading, in_order, details, doubtful)
    headings = as_needed_by_heading(text, in_order)
    drugs = [mention for mention in in_order if mention.group == "drug"]
    share_orders(text, drugs, [details[id(drug)] for drug in drugs])
    for mention in document.mentions:
        found = details.get(id(mention), [])
        if mention.group == "drug":
            found = _order(text, mention, [part for part in found if part.begin not in placed], in_order)
            found = [part for part in found if part.begin not in doubtful]
            kinds = {part.kind for part in found}
            by_rule = overlooked.get(id(mention), ())
            found += (part for part in by_rule if part.kind not in kinds or part.begin in doubtful)
            found += route_in_name(mention, found)
            if id(mention) in headings:
                found = with_as_needed(found, headings[id(mention)])
        elif id(mention) in in_tables:
            found = [*in_tables[id(mention)], *(part for part in found if part.kind == "relative")]
        elif mention.group == "lab":
            found = without_false_range(text, mention, _firsts(found))
            found = [part for part in found if not _belongs_to_later_test(text, mention, part, placed)]
            by_layout = beside.get(id(mention), [])
            found = _with_checked_result(reading, mention, found, by_layout)
            found = [part for part in found if part.begin not in doubtful or part.begin in (p.begin for p in by_layout)]
        elif found:
            found = _firsts(found)
        if found or id(mention) in problems:
            add_missing_kinds(mention, [*found, *problems[id(mention)]])
    dates = ((Span(d.begin, d.end), mentions[number]) for d, number in linked.details if d.label == "date")
    add_dates(document, settings, [Span(s.begin, s.end) for s in reading.spans if s.label == "date"], dates)
    keep_own_dates(tables)
    for mention in document.mentions:
        if mention.group == "lab" and id(mention) not in in_tables:
            drop_earlier_dates(text, mention)


def _read_details(text: str, mentions: list[Mention], linked: Linked) -> tuple[_ById, set[int]]:
    """Returns each mention's details, and the offsets of the amounts and results that the model is not sure of.

    Those are kept only if the rules find them too.
    """
    details: _ById = defaultdict(list)
    doubtful: set[int] = set()
    for detail, number in linked.details:
        parts = _read(text, mentions[number], detail) if detail.label != "date" else []
        details[id(mentions[number])] += parts
        if detail.label in _NUMBERS and detail.probability < _SURE:
            doubtful.update(part.begin for part in parts if part.value[-1].isdigit())
    return details, doubtful


def _overlooked_parts(
    document: Document, reading: Reading, mentions: list[Mention], details: _ById, doubtful: set[int]
) -> _ById:
    """Returns each drug's parts that the rules find in words which the model has made nothing of.

    Those are wordings of prose that the corpus seldom has, such as "long-term high-dose oral".
    """
    overlooked: _ById = defaultdict(list)
    named = [span for span in reading.spans if span.label in ("earlier", "date", "value", "exposure", "section")]
    read = [part for parts in details.values() for part in parts if part.begin not in doubtful]
    taken = bytearray(document.text, "ascii", "replace")
    spans: list[Span | Found] = [*named, *read, *(mention for mention in mentions if mention.group == "drug")]
    for span in spans:
        taken[span.begin : span.end] = b"\0" * (span.end - span.begin)
    for begin, end, here in drug_passages(document, mentions):
        # In a list of drugs, the model has usually read every word.
        if may_hold_part(taken[begin:end].decode().replace("\0", " ")):
            for drug, parts in attach_to_drugs(document.text, begin, end, here):
                unread = (part for part in parts if 0 not in taken[part.begin : part.end])
                overlooked[id(drug)] += (
                    part for part in unread if _is_sure_alone(drug, part, details.get(id(drug), []))
                )
    return overlooked


def _is_sure_alone(drug: Mention, part: Attribute, read: list[Attribute]) -> bool:
    """Whether a rule is to be believed against the model. Far from its drug, "overdose" or "daily" is not its own."""
    # The rules give a drug the parts before it only where nothing but words such as "doses of" stand between.
    is_near = part.begin - drug.end <= _NEAR
    if part.kind == "route" and any(drug.end < part.begin < other.begin <= part.end + 1 for other in read):
        return True
    return part.kind in _PRESCRIBED and (is_near or (part.value[0].isdigit() and part.normal != "1 per day"))


def _results_by_layout(reading: Reading, mentions: list[Mention]) -> tuple[list[tuple[Mention, TableResults]], _ById]:
    """Returns the results that the rules find in tables, and those that they find beside their test."""
    named = (mention for mention in mentions if mention.group == "lab" and not _REPEAT.fullmatch(mention.text))
    labs = sorted(named, key=lambda lab: lab.begin)
    # A mention covers whole tokens, so that of "CRP1.4" takes in a digit of its value. The model's span does not.
    names = [
        replace(lab, end=span.end) if reading.text[span.end : lab.end].isdigit() else lab
        for lab, span in zip(labs, as_found(reading, labs), strict=True)
    ]
    ids = {id(name): id(lab) for name, lab in zip(names, labs, strict=True)}
    in_tables = results_in_tables(reading.text, names)
    beside = {ids[id(name)]: results for name, results in results_beside(reading.text, names, in_tables)}
    return [(labs[index], in_tables[index]) for index in sorted(in_tables)], beside


def _belongs_to_later_test(text: str, lab: Mention, part: Attribute, placed: dict[int, Mention]) -> bool:
    """Whether a result stands at a later test's name, and is not shared as the last word of a plain list is."""
    other = placed.get(part.begin, lab)
    # "INR (PT) 1.3" names one test twice.
    if other.begin <= lab.begin or (between := text[lab.end : other.begin]) in ("", " ", "/", "-", "(", " ("):
        return False
    return part.value[-1].isdigit() or part.begin < other.begin or bool(_NO_LIST.search(between))


def _with_checked_result(
    reading: Reading, lab: Mention, found: list[Attribute], by_layout: list[Attribute]
) -> list[Attribute]:
    """Lets the layout say whose a value is, as in "AST/ALT 52/87" or a trend, if the model agrees that it is one."""
    values = [part for part in found if part.kind == "value" and not is_false_result(reading.text, lab, part)]
    placed = next((part for part in by_layout if part.kind == "value"), None)
    same = [part for part in values if placed and (part.begin, part.value) == (placed.begin, placed.value)]
    if placed and same:
        values = [placed if placed.unit else same[0]]
        found = _firsts([*found, *by_layout[1:]])
    elif placed:
        chances = reading.label_probabilities(placed)
        # The rules have passed over the model's choice only if words say that this one is later.
        is_later = bool(values) and lab.end <= values[-1].begin < placed.begin
        is_limit = bool(values) and placed.end < values[-1].begin and values[-1].value.startswith(("<", ">"))
        if (
            chances["value"] > _POSSIBLE
            or is_later
            or is_limit
            or any(part.begin <= value.begin < part.end for part in by_layout[1:] for value in values)
            or HIGHEST_READING.fullmatch(lab.text)
            or placed.text[-1] in "+-"
            or (placed.end < lab.begin and reading.text.startswith(",", lab.end))
            or (not values and _is_plainly_its_own(reading, lab, placed))
            or _LATEST.match(reading.text, placed.end)
        ):
            return by_layout
    # Of several values that the layout does not settle, the latest is usually last. One in brackets is an aside.
    values = [part for part in values if reading.text[part.begin - 1 : part.begin] != "("] or values
    # In "positive for morphine and negative for cocaine" each word is said of the tests after it.
    values = [part for part in values if part.end < lab.begin and _FOR.match(reading.text, part.end)] or values
    return [*values[-1:], *(part for part in found if part.kind != "value")]


def _is_plainly_its_own(reading: Reading, lab: Mention, result: Attribute) -> bool:
    """Whether a number stands right after the name, and the model does not take it for a date."""
    is_next = _GAP.fullmatch(reading.text, lab.end, result.begin) and _PLAIN_NUMBER.match(reading.text, result.begin)
    return bool(is_next) and reading.label_probabilities(result)["date"] < _POSSIBLE


def _kind_of_problem(text: str, relation: str, first: Mention, second: Mention) -> str | None:
    if first.group != "drug":
        return None
    if first.allergy:
        return "reaction" if relation in ("reaction", "causes") else None
    return "indication" if relation in ("treats", "prevents") and is_plausible_indication(text, first, second) else None


def _covering(problem: Mention, kind: str) -> Attribute:
    return Attribute(problem.begin, problem.end, problem.text, kind, " ".join(problem.text.split()))


def _read(text: str, mention: Mention, detail: Found) -> list[Attribute]:
    if detail.label == "relative":
        is_read = mention.subject not in (None, "patient")
    else:
        # An allergen has no prescription, and a goal or threshold is no result.
        is_read = not (mention.allergy or (mention.group == "lab" and mention.conditional))
    if not is_read or is_false_description(text, mention, detail.label, Span(detail.begin, detail.end)):
        return []
    low_end = detail.label in ("strength", "dose") and _LOW_END.search(text, max(0, detail.begin - 16), detail.begin)
    parts = read_attributes(text, low_end.start(1) if low_end else detail.begin, detail.end, detail.label)
    if detail.label == "form" and (article := _TAKE_ONE.search(text, max(0, detail.begin - 12), detail.begin)):
        return [*read_attributes(text, *article.span(1), "dose"), *parts]
    return parts


def _distinct(parts: list[Attribute]) -> list[Attribute]:
    in_order = sorted(parts, key=lambda part: part.begin)
    return list({(part.kind, part.value, part.unit, part.begin): part for part in in_order}.values())


def _order(text: str, drug: Mention, parts: list[Attribute], mentions: list[Mention]) -> list[Attribute]:
    parts = _distinct(parts)
    own = without_strays(text, drug, [part for part in parts if part.kind != "change"], mentions)
    return [*combine_parts(text, with_count_of_bags(text, drug, own)), *_change(drug, parts)]


def _firsts(parts: list[Attribute]) -> list[Attribute]:
    firsts: dict[tuple[str, str | None], Attribute] = {}
    for part in sorted(parts, key=lambda part: part.begin):
        # "1 ppd" and "30 pack-years" are both kept, and so are two relatives.
        firsts.setdefault((part.kind, part.normal if part.kind in ("exposure", "relative", "value") else None), part)
    return list(firsts.values())


def _change(mention: Mention, parts: list[Attribute]) -> list[Attribute]:
    """Returns the last change that agrees with the drug's status: "hold if" and "held, then restarted" are no stop."""
    if mention.negated:
        return []
    changes = [part for part in parts if part.kind == "change" and (part.value == "stop") == mention.stopped]
    cues = [item for item in mention.evidence if item.effect == "stopped" and item.source == "cue"]
    return changes[-1:] or [Attribute(cue.begin, cue.end, cue.text, "change", "stop") for cue in cues[:1]]
