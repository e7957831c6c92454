"""Corrects a dictionary's mentions for the habits of typed notes: "T 38.4", "furosemide (LASIX)", placeholders."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate, chain
from typing import NamedTuple

from clinicas.config.settings import RESOURCES
from clinicas.document import Document
from clinicas.document.annotations import DICTIONARY_LOOKUP, Concept, Mention
from clinicas.stages.text.layout import Layout, layout_of
from clinicas.terminology.groups import PROBLEMS
from clinicas.terminology.lookup import meaning_of
from clinicas.terminology.opening import Dictionaries
from clinicas.text_files import read_rules

# A short name, and the number after it.
_MEASUREMENT = re.compile(
    r"\b(?<!/)(?P<name>[A-Za-z][A-Za-z/]{0,7}+(?:(?<=[OoTt])[24](?![\d.])| (?:[Cc]t|[Mm]ax|MAX|[Oo]x)\b)?+)"
    r"(?: (?:of|was|is) |\.?+ ?+[:=-]?+ {0,3}+)"
    r"(?:[<>] ?)?(?P<number>-?\d{1,3}(?:\.\d+)?)(?![\d)]|\. [a-z]| ?(?:mg|mcg|cm|mm\b|days?|weeks?|y))"
)
_MAX_NEIGHBOUR_GAP = 24
_ALLERGEN = re.compile(
    r"(?i)\b(?:latex|(?:pea|tree )?nuts?|cashews?|walnuts?|shellfish|shrimp|seafood|fish|eggs?|milk|dairy|soy|wheat|"
    r"gluten|sesame|strawberr(?:y|ies)|bananas?|kiwi|(?:bee|wasp) (?:stings?|venom)|bees|(?:adhesive )?tape|adhesives?|"
    r"(?:iv |iodinated )?contrast(?: dye| media)?|dye|nickel|(?:grass )?pollen|ragweed|dust(?: mites?)?|mold|"
    r"(?:cat|dog|pet) dander|cats|dogs)\b"
)
_MAX_ALLERGY_LIST = 400
_ALLERGIC_TO = re.compile(r"(?:llerg|LLERG)(?i:(?:ic|y|ies) to )[\w ,/()-]{1,120}")
_PLACEHOLDER = re.compile(r"\[\*\*[^\]]{0,80}+\]|<[A-Z_]{3,30}+>")
_PLACES = (" ER", " ED", " Hospital", " Medical Center")
_PLACE_BEFORE = re.compile(r"(?i)\b(?:to|at|from) (?:the )?\Z")
_COMBINED_STRENGTH = re.compile(r" [\d.]+ ?(?:mg)?[/-]\d")
_MAX_PRODUCT_NAME = 80
_OTHER_NAME = re.compile(r" ?[(\[][A-Za-z][A-Za-z ,/-]{1,40}[)\]]")
_NON = re.compile(r"-(?<=\b(?:[Nn]on|NON)-)([A-Za-z]{4,20})\b(?![ -](?:cell|type))")
_HAS_RESULT = re.compile(r"(?i)(?::| was| were| is)? (?:neg(?:ative)?|pos(?:itive)?|no growth|ngtd|nilm)\b")
_LAB_NAME = re.compile(r"(?i)culture|stain|smear|occult blood|screen|swab")
_DOSE_UNIT = re.compile(r"(?i) ?(?:mc?g|g|ml|meq|units?)\b")
# The rest of an order: "Sinemet CR", "Definity 2 mL IV", "timolol 0.5 % ophthalmic solution".
_IN_ORDER = re.compile(r" (?:[\d./]{1,9} ?(?:%|[A-Za-z/]{1,8})? ?)?")
_PART_OF_ORDER = re.compile(
    r"CR|ER|(?i:m[lg] [a-z]{2}|(?:(?:ophthalmic|nasal|oral|topical) )?(?:solution|spray|powder|cream|ointment|gel))"
)
_SALT = re.compile(r"(?<=[A-Z] )(?:CA|NA|K) [\d.]++ ?(?:MC?G\b(?!/D?L)|%)")
_LEVEL_WORDS = ("depressed", "suppressed")


class _ShortName(NamedTuple):
    term: str
    low: float
    high: float
    # A single letter is a test only beside another.
    needs_neighbour: bool


@cache
def _short_names() -> dict[str, _ShortName]:
    rows = read_rules(RESOURCES / "rules/measurements.tsv")
    return {
        name.rstrip("?"): _ShortName(term, float(low), float(high), name.endswith("?"))
        for term, low, high, names in rows
        for name in names.split("|")
    }


def correct_mentions(document: Document, dictionaries: Dictionaries, listed: set[int]) -> list[Mention]:
    """Returns a document's mentions in text order, corrected but for the user's, which begin at `listed` offsets.

    It adds the measurements and allergens that only their context shows, drops words that are no mention where they
    stand, and joins the names of one drug.
    """
    text, mentions = document.text, document.mentions
    added = [*_measurements(text, mentions, dictionaries), *_denied_by_prefix(text, mentions, dictionaries)]
    added += _allergens(text, mentions, dictionaries, layout_of(document))
    added = [mention for mention in added if mention.begin not in listed]
    covered = sorted([(m.begin, m.end) for m in added] + [match.span() for match in _PLACEHOLDER.finditer(text)])
    if covered:
        begins, reach = [begin for begin, _ in covered], [0, *accumulate((end for _, end in covered), max)]
        mentions = [m for m in mentions if reach[bisect_left(begins, m.end)] <= m.begin]
        mentions = sorted(mentions + added, key=lambda mention: (mention.begin, -mention.end))
    kept: list[Mention] = []
    typed = ([term] if term.begin in listed else _as_typed(text, term, dictionaries) for term in mentions)
    for mention in chain.from_iterable(typed):
        if mention.group == "drug" and kept and (joined := _joined(text, kept[-1], mention, dictionaries)):
            kept[-1] = joined
        elif mention.begin in listed or not _is_false(text, mention, kept[-1] if kept else None):
            kept.append(mention)
    return kept


def _as_typed(text: str, mention: Mention, dictionaries: Dictionaries) -> list[Mention]:
    """Returns what a term is, given the dose or result after it."""
    if mention.group == "procedure" and _HAS_RESULT.match(text, mention.end):
        is_lab = any(concept.tui == "T059" or _LAB_NAME.search(concept.name or "") for concept in mention.concepts)
        return [replace(mention, group="lab") if is_lab else mention]
    if mention.group == "drug" and mention.text.rpartition(" ")[2].isdecimal() and _DOSE_UNIT.match(text, mention.end):
        # The number of "vitamin K 1 mg" is no part of its name.
        spans = [(mention.begin, mention.begin + len(mention.text.rpartition(" ")[0]))]
    elif mention.group == "lab" and (joint := mention.text.lower().find(" and ")) > 0:
        # Each half of "hemoglobin and hematocrit" has its own result.
        spans = [(mention.begin, mention.begin + joint), (mention.begin + joint + len(" and "), mention.end)]
    else:
        return [mention]
    parts = [
        replace(mention, begin=begin, end=end, text=name, concepts=_concepts(dictionaries, name, mention.group))
        for begin, end in spans
        for name in [text[begin:end]]
    ]
    return parts if all(part.concepts for part in parts) else [mention]


def _concepts(dictionaries: Dictionaries, term: str, *groups: str) -> tuple[Concept, ...]:
    entry = meaning_of(dictionaries, term)
    return entry.concepts if entry and entry.group in groups else ()


def _measurements(text: str, mentions: list[Mention], dictionaries: Dictionaries) -> Iterator[Mention]:
    """Finds the short names that are a test because a fitting number follows."""
    names = _short_names()
    lab_ends = {mention.end for mention in mentions if mention.group == "lab"}
    found = [
        (match, name)
        for match in _MEASUREMENT.finditer(text)
        if match.end("name") not in lab_ends
        and (name := names.get(match["name"].lower()))
        and name.low <= abs(float(match["number"])) <= name.high
        and match["name"] != "be"
    ]
    if not found:
        return
    starts = sorted({m.begin for m in mentions if m.group == "lab"} | {match.start() for match, _ in found})
    long_terms = {offset for m in mentions if " " in m.text and m.concepts for offset in (m.begin, m.end)}
    for match, name in found:
        begin, end = match.span("name")
        index = bisect_left(starts, begin)
        has_neighbour = any(
            0 < abs(start - begin) <= _MAX_NEIGHBOUR_GAP for start in starts[max(0, index - 1) : index + 2]
        )
        is_known = end in long_terms or (begin in long_terms and " " not in match["name"])
        if not is_known and (has_neighbour or not name.needs_neighbour):
            concepts = _concepts(dictionaries, name.term, "lab")
            yield Mention(begin, end, match["name"], "lab", concepts, DICTIONARY_LOOKUP)


def _allergens(text: str, mentions: list[Mention], dictionaries: Dictionaries, layout: Layout) -> Iterator[Mention]:
    """Foods and materials are mentions only as allergens."""
    spans = [(section.begin, section.end) for section in layout.sections if section.role == "allergies"]
    spans = [(begin, min(end, begin + _MAX_ALLERGY_LIST)) for begin, end in spans]
    spans += (match.span() for match in _ALLERGIC_TO.finditer(text))
    found = {match.span(): match[0] for span in spans for match in _ALLERGEN.finditer(text, *span)}
    known = [m for m in mentions if m.group == "drug" or "allerg" in m.text.lower()] if found else []
    taken = {offset for mention in known for offset in range(mention.begin, mention.end)}
    for (begin, end), words in found.items():
        if begin not in taken and end - 1 not in taken:
            yield Mention(begin, end, words, "drug", _concepts(dictionaries, words.lower(), "drug"), DICTIONARY_LOOKUP)


def _denied_by_prefix(text: str, mentions: list[Mention], dictionaries: Dictionaries) -> Iterator[Mention]:
    """Finds the problem in "non-diabetic", which is one token."""
    for match in _NON.finditer(text):
        entry = meaning_of(dictionaries, match[1].lower())
        if entry and entry.group in PROBLEMS:
            index = bisect_left(mentions, match.end(), key=lambda mention: mention.begin)
            if all(mention.end < match.start() - 2 for mention in mentions[max(0, index - 3) : index]):
                yield Mention(*match.span(1), match[1], entry.group, entry.concepts, DICTIONARY_LOOKUP)


def _is_false(text: str, mention: Mention, previous: Mention | None) -> bool:
    """Whether the words mean something else here, such as a receptor or a place."""
    words = mention.text.lower()
    follows_drug = previous and previous.group == "drug" and _IN_ORDER.fullmatch(text, previous.end, mention.begin)
    if follows_drug and (_PART_OF_ORDER.fullmatch(mention.text) or _SALT.match(text, mention.begin)):
        return True
    if mention.group == "drug":
        is_inside_brackets = previous is not None and previous.group == "drug" and mention.end <= previous.end
        return is_inside_brackets or text.startswith((" receptor", " Receptor", " RECEPTOR"), mention.end)
    if words in _LEVEL_WORDS and previous:
        return previous.group == "lab" and text[previous.end : mention.begin] in (" ", " was ", " is ")
    is_before_place = mention.group == "lab" and text.startswith(_PLACES, mention.end)
    return is_before_place and bool(_PLACE_BEFORE.search(text, max(0, mention.begin - 9), mention.begin))


def _joined(text: str, first: Mention, second: Mention, dictionaries: Dictionaries) -> Mention | None:
    """Returns one mention for "furosemide (LASIX)" or "oxycodone-acetaminophen", and None for two drugs."""
    if first.group != "drug" or len(first.text) > _MAX_PRODUCT_NAME:
        return None
    gap = text[first.end : second.begin]
    if gap == "-" or (gap == "/" and _COMBINED_STRENGTH.match(text, second.end)):
        words = text[first.begin : second.end]
        concepts = _concepts(dictionaries, words, "drug") or tuple(dict.fromkeys(first.concepts + second.concepts))
        return replace(first, end=second.end, text=words, concepts=concepts)
    other_name = _OTHER_NAME.match(text, first.end) if gap.strip() in ("(", "[") else None
    if not other_name:
        return None
    is_brand = second.text.isupper() and not first.text.isupper() and len(second.text) > 3
    if not (is_brand or _keys(first) & _keys(second)):
        return None
    end = other_name.end()
    return replace(first, end=end, text=text[first.begin : end], concepts=first.concepts or second.concepts)


def _keys(mention: Mention) -> set[str]:
    return {key.lower() for c in mention.concepts for key in (c.cui, c.name, c.code and f"{c.scheme}|{c.code}") if key}
