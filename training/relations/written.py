"""Fills the sentence patterns of `patterns.txt`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from clinicas import Document, Pipeline
from clinicas.document.annotations import Span
from clinicas.learning.relations import Related, link
from clinicas.stages.relations.statements import GROUPS
from training.dictionary.supplement import read_supplement
from training.notes.corpus import written_notes

# By a slot's letter, terms with their groups.
Terms = dict[str, list[tuple[str, str]]]
_COPIES = 20
_SLOT = re.compile(r"\b([A-Z][1-9])\b")
_TEST_WORDS = re.compile(
    r"(?i)scop|gra(?:m|ph)|biopsy|scan|x-ray|imaging|ultrasound|\b(?:ct|mri|ekg|ecg|eeg)\b|culture"
)
_OPERATION_WORDS = re.compile(r"tomy|plasty|repair|surgery|bypass|transplant|replacement|fusion|ablation|dialysis")
_MICROBES = (
    "Staphylococcus aureus, E. coli, Klebsiella, Pseudomonas aeruginosa, group A streptococcus, Candida albicans, "
    "Mycobacterium tuberculosis, Borrelia burgdorferi, Plasmodium falciparum, Epstein-Barr virus, adenovirus, MRSA, "
    "Helicobacter pylori, Treponema pallidum, Giardia lamblia, human papillomavirus, Aspergillus, H. influenzae"
)
_ACCIDENTS = "fall, fell, slipped, tripped, mechanical fall, car accident, MVC, assault, crush injury, dog bite"
_INJURIES = (
    "hip fracture, rib fx, laceration, skin tear, concussion, subdural hematoma, ankle sprain, bruise, contusion"
)


def _treated_pairs() -> Terms:
    """Returns the drugs of the training notes as `U`, and in the same order the problems that they treat as `V`."""
    terms: Terms = {"U": [], "V": []}
    for note in written_notes("train"):
        for name, *ends in note.relations:
            marks = [note.mentions[number] for number in ends]
            if (
                name == "treats"
                and marks[0].groups[:1] == ["drug"]
                and marks[1].groups[:1] in (["disorder"], ["finding"])
            ):
                for letter, mark in zip("UV", marks, strict=True):
                    terms[letter].append((" ".join(note.text[mark.begin : mark.end].split()), mark.groups[0]))
    return terms


def _terms() -> Terms:
    letters = {"drug": "D", "finding": "SP", "disorder": "XP", "lab": "L", "anatomy": "A"}
    terms = defaultdict(list)
    for group, _, names in read_supplement():
        for name in (name for name in names if name[0].isalpha() and name.count(" ") < 3 and "," not in name):
            kind = "T" if _TEST_WORDS.search(name) else "O" if _OPERATION_WORDS.search(name) else ""
            for letter in kind if group == "procedure" else letters.get(group, ""):
                terms[letter].append((name, group))
    # The supplement lists the everyday terms first.
    everyday = {letter: choices[: len(choices) // 2] for letter, choices in terms.items()}
    listed = {"M": (_MICROBES, "finding"), "F": (_ACCIDENTS, "finding"), "I": (_INJURIES, "disorder")}
    return everyday | {key: [(name, group) for name in names.split(", ")] for key, (names, group) in listed.items()}


def _fill(pattern: str, terms: Terms, parser: Pipeline, random: Random) -> Related:
    sentence, _, answers = pattern.partition(" => ")
    sentence = " ".join(re.sub(r"\{(.*?)\}", lambda match: random.choice(match[1].split("|")), sentence).split())
    usual = {digit: random.randrange(len(terms["U"])) for digit in "123"}
    text, slots = "", defaultdict(list)
    for piece in _SLOT.split(re.sub(r" ?¶ ?", "\n", sentence)):
        if not _SLOT.fullmatch(piece):
            text += piece
            continue
        choices = terms[piece[0]]
        count = random.choice([1, 1, 1, 1, 1, 2, 2, 3])
        chosen = [choices[usual[piece[1]]]] if piece[0] in "UV" else random.choices(choices, k=count)
        for position, (name, group) in enumerate(chosen):
            is_last = position == len(chosen) - 1 > 0
            text += random.choice([" and ", " and ", " or "]) if is_last else ", " * bool(position)
            slots[piece].append((Span(len(text), len(text) + len(name)), group))
            text += name
    links = {
        link(category, first, second)
        for category, a, b in map(str.split, filter(None, answers.split("; ")))
        for first, _ in slots[a]
        for second, _ in slots[b]
    }
    document = parser(text[0].upper() + text[1:])
    spans = [(_with_status(document, span), group) for filled in slots.values() for span, group in filled]
    return Related(document, spans, links, frozenset(GROUPS))


def _with_status(document: Document, span: Span) -> Span:
    """Returns the pipeline's mention at a slot, if it found one, since that has a status and a concept."""
    return next((m for m in document.mentions if (m.begin, m.end) == (span.begin, span.end)), span)


def written_cases(parser: Pipeline) -> Iterator[list[Related]]:
    """Yields the filled copies of each pattern. A pattern's words do not change when another is added."""
    terms = _terms() | _treated_pairs()
    for line in Path(__file__).with_name("patterns.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            random = Random(line)
            yield [_fill(line, terms, parser, random) for _ in range(_COPIES)]
