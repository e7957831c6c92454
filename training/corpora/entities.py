"""Reads the entity corpora and maps their types to our groups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from clinicas.document.tokenizer import token_spans
from clinicas.stages.text.splitter import sentence_spans
from training.corpora.example import Example
from training.corpora.files import read_archive, read_text

ENTITY_GROUPS = ["disorder", "finding", "procedure", "anatomy", "drug", "lab", "device", "severity"]
GROUPS_BY_SOURCE = {
    "maccrobat": {
        "Disease_disorder": "disorder",
        "Sign_symptom": "finding",
        "Therapeutic_procedure": "procedure|device",
        "Diagnostic_procedure": "procedure|lab",
        "Biological_structure": "anatomy",
        "Medication": "drug",
        "Severity": "severity",
    },
    "chia": {
        "Condition": "disorder|finding",
        "Procedure": "procedure",
        "Drug": "drug",
        "Measurement": "lab",
        "Device": "device",
    },
    "bc5cdr": {"Disease": "disorder|finding", "Chemical": "drug|lab"},
    "biored": {"DiseaseOrPhenotypicFeature": "disorder|finding", "ChemicalEntity": "drug|lab"},
    "ncbi-disease": dict.fromkeys(
        ["SpecificDisease", "Modifier", "DiseaseClass", "CompositeMention"], "disorder|finding"
    ),
}


@dataclass
class AnnotatedText:
    name: str
    text: str
    # By annotation id: begin, end and the corpus' own type.
    spans: dict[str, tuple[int, int, str]] = field(default_factory=dict)
    # Type, first argument and second argument.
    relations: list[tuple[str, str, str]] = field(default_factory=list)
    # By annotation id: MACCROBAT's polarity.
    polarities: dict[str, str] = field(default_factory=dict)


def read_brat(path: Path) -> list[AnnotatedText]:
    files = read_archive(path)
    documents = []
    for name in sorted(name.removesuffix(".ann") for name in files if name.endswith(".ann")):
        document = AnnotatedText(name, files[f"{name}.txt"])
        annotations = files[f"{name}.ann"]
        for key, kind, begin, end in re.findall(r"(?m)^(T\d+)\t(\S+) (\d+) (\d+)\t", annotations):
            document.spans[key] = (int(begin), int(end), kind)
        triggers = dict(re.findall(r"(?m)^(E\d+)\t[^:]+:(T\d+)", annotations))
        for kind, first, second in re.findall(r"(?m)^R\d+\t(\S+) Arg1:(\w+) Arg2:(\w+)", annotations):
            document.relations.append((kind, triggers.get(first, first), triggers.get(second, second)))
        for key, value in re.findall(r"(?m)^A\d+\tPOLARITY (\w+) (\w+)", annotations):
            document.polarities[triggers.get(key, key)] = value
        documents.append(document)
    return documents


def read_pubtator(path: Path) -> list[AnnotatedText]:
    documents = {}
    for block in re.split(r"\n\s*\n", read_text(path).strip()):
        title, abstract, *rows = re.split(r"\r?\n", block.strip())
        name, _, title = title.split("|", 2)
        document = documents[name] = AnnotatedText(name, f"{title}\n{abstract.split('|', 2)[2]}")
        for number, cells in enumerate(row.split("\t") for row in rows):
            if cells[1].isdigit():
                document.spans[str(number)] = (int(cells[1]), int(cells[2]), cells[4])
    return list(documents.values())


def entity_examples(document: AnnotatedText, source: str) -> Iterator[Example]:
    """Yields the document's sentences. Of overlapping mentions the longest is kept."""
    groups = GROUPS_BY_SOURCE[source]
    mentions = sorted((s for s in document.spans.values() if s[2] in groups), key=lambda s: s[0] - s[1])
    for line in re.finditer(r"[^\r\n]+", document.text):
        for begin, end in sentence_spans(document.text, *line.span()):
            tokens = token_spans(document.text, begin, end)
            entities = []
            taken: set[int] = set()
            for first, last, kind in (span for span in mentions if span[0] < end and span[1] > begin):
                inside = [i for i, token in enumerate(tokens) if token[0] < last and token[1] > first]
                if inside and taken.isdisjoint(inside):
                    taken.update(inside)
                    entities.append((inside[0], inside[-1] + 1, groups[kind]))
            words = [document.text[first:last] for first, last in tokens]
            yield Example(source=source, document=document.name, words=words, entities=sorted(entities))
