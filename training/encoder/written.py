"""Fills the note-style sentence patterns of `written.tsv`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from clinicas.document.tokenizer import token_spans
from clinicas.text_files import read_rules
from training.corpora.example import Example, Proposition
from training.dictionary.supplement import read_supplement

_COPIES = 40
_SYSTEMS = (
    "Constitutional General Cardiovascular Respiratory Gastrointestinal Genitourinary Musculoskeletal "
    "Neurological Neurologic Psychiatric Endocrine Hematologic Lymphatic Integumentary Immunologic Neuro "
    "Psych HEENT ENT CV GI GU"
).split()
_SEVERITIES = "mild moderate severe slight minimal marked significant".split()


def _terms() -> dict[str, list[list[str]]]:
    """Leaves out terms that hold a site, as in "chest pain", since MACCROBAT would cut them in two."""
    terms = defaultdict(list)
    for group, _, names in read_supplement():
        for name in (name.lstrip("?=") for name in names if not name.startswith("!")):
            words = [name[begin:end] for begin, end in token_spans(name, 0, len(name))]
            if len(words) <= 3 and "," not in words:
                terms[group].append(words)
    sites = {words[-1] for words in terms["anatomy"]} | {"back", "joint", "muscle"}
    return {
        group: [words for words in choices if group == "anatomy" or sites.isdisjoint(words)]
        for group, choices in terms.items()
    } | {"severity": [[word] for word in _SEVERITIES]}


def _words(
    slot: str, terms: dict[str, list[list[str]]], random: Random
) -> Iterator[tuple[list[str], str | None, str | None]]:
    """Yields the pieces that fill a slot: words, their tag if it is known, and their group if they have one."""
    group = slot.strip("{+}")
    if group == "system":
        yield [random.choice(_SYSTEMS)], None, None
    elif group == "item":
        yield [f"{random.randint(1, 15)}."], "LS", None
    elif group == "number":
        yield [str(random.choice([random.randint(2, 12), 5 * random.randint(1, 100)]))], "CD", None
    else:
        count = random.randint(1, 4) if "+" in slot else 1
        for position in range(count):
            if position == count - 1 > 0 and random.random() < 0.7:
                yield [random.choice(["and", "or"])], "CC", None
            elif position:
                yield [","], ",", None
            words = random.choice(terms[group])
            # "Vomiting" in a list of symptoms is a noun, and cTAKES' lookup passes over verbs.
            yield words, "NN" if len(words) == 1 and words[0].endswith("ing") else None, group


def _fill(pattern: str, terms: dict[str, list[list[str]]], random: Random) -> Example:
    parts = [part.split("/") for part in pattern.split()]
    example = Example(source="written", document="written", words=[])
    example.pos, example.entities = [], []
    ends = [0]
    for text, *labels in parts:
        for words, tag, group in _words(text, terms, random) if text[0] == "{" else [([text], labels[0], None)]:
            if group:
                example.entities.append((len(example.words), len(example.words) + len(words), group))
            example.words += words
            example.pos += [tag] * len(words)
        ends.append(len(example.words))
    if len(parts[0]) > 2:
        _add_tree(example, parts, ends)
    if random.random() < 0.8:
        example.words[0] = example.words[0][0].upper() + example.words[0][1:]
    return example


def _add_tree(example: Example, parts: list[list[str]], ends: list[int]) -> None:
    """`ends[n]` is the one-based position of the last word of part n."""
    example.heads, example.deprels = [None] * len(example.words), [None] * len(example.words)
    heads = {number: int(part[2]) for number, part in enumerate(parts, 1)}
    arguments = []
    for number, (_, _, _, label, *role) in enumerate(parts, 1):
        example.heads[ends[number] - 1], example.deprels[ends[number] - 1] = ends[heads[number]], label
        if role and heads[number]:
            subtree = {number}
            while below := {child for child, head in heads.items() if head in subtree} - subtree:
                subtree |= below
            arguments.append((ends[min(subtree) - 1], ends[max(subtree)], role[0]))
        elif role:
            example.propositions.append(Proposition(ends[number] - 1, role[0], arguments))


def written_examples() -> list[Example]:
    terms, random = _terms(), Random(0)
    patterns = read_rules(Path(__file__).with_name("written.tsv"))
    return [_fill(pattern, terms, random) for (pattern,) in patterns for _ in range(_COPIES)]
