"""Builds documents by hand, so that the writers' tests do not depend on a model."""

import datetime
import random

from clinicas.document import Document
from clinicas.document.annotations import Attribute, Concept, Mention, Relation, Section, Span

STATUSES = {
    "current": {},
    "past": {"history": 1},
    "resolved": {"resolved": True, "history": 1},
    "stopped": {"stopped": True, "history": 1},
    "planned": {"planned": True},
    "negated": {"polarity": -1},
    "uncertain": {"uncertainty": 1},
    "hypothetical": {"conditional": True},
    "allergy": {"allergy": True},
    "family": {"subject": "family_member"},
    "other_person": {"subject": "other"},
    "generic": {"generic": True},
    "normal": {"normal": True},
    "unassessed": {"polarity": 0},
}
PNEUMONIA = (
    Concept("Pneumonia", "MSH", "D011014", "C0032285", "T047"),
    Concept("Pneumonia, unspecified organism", "ICD10CM", "J18.9", "C0032285", "T047"),
)
OXYCODONE = (Concept("Oxycodone", "RXNORM", "7804", "C0030049", "T121"),)
PERCOCET = (Concept("acetaminophen / oxycodone", "RXNORM", "214183"), Concept("Acetaminophen", "RXNORM", "161"))
FLU_VACCINE = (Concept("Influenza Vaccines", "RXNORM", "5806"), Concept("influenza virus vaccine", "CVX", "88"))
GLUCOSE = (Concept("Glucose [Mass/volume] in Serum or Plasma", "LNC", "2345-7"),)
VITAL_SIGNS = ("85354-9", "8480-6", "8867-4", "9279-1", "8310-5", "59408-5", "29463-7", "8302-2", "39156-5", "9843-4")


def loinc(code):
    return (Concept("A vital sign", "LNC", code),)


def mention(words, group, status="current", concepts=(), *attributes, **fields):
    """An attribute is (words, kind, value) or (words, kind, value, unit). `note` gives them all their offsets."""
    details = tuple(Attribute(0, 0, *attribute) for attribute in attributes)
    fields = {"polarity": 1, "subject": "patient"} | STATUSES[status] | fields
    return Mention(0, 0, words, group, concepts, attributes=details, **fields)


def note(text, *mentions, section=None):
    """Places each mention at the next occurrence of its words, and its attributes likewise. A line is a sentence."""
    document = Document(text, "a.txt", patient="Patient/7", date=datetime.date(2024, 3, 12), mentions=list(mentions))
    begin = 0
    for line in text.splitlines(keepends=True):
        document.sentences.append(Span(begin, begin + len(line)))
        begin += len(line)
    document.sections = [Section(0, len(text), section)]
    done = 0
    for own in mentions:
        own.begin = text.index(own.text, done)
        own.end = done = own.begin + len(own.text)
        reached = text.rfind("\n", 0, own.begin) + 1
        for attribute in own.attributes:
            attribute.begin = text.index(attribute.text, reached)
            attribute.end = reached = attribute.begin + len(attribute.text)
    return document


_VALUES = ["0", "1", "2", "0.5", "1-2", "2-1", "-4", "98.6", "72", "132/84", "<0.01", ">=60", "1:64", "9" * 400, "2+"]
_VALUES += [
    "negative",
    "high",
    "once",
    "as needed",
    "mother",
    "left",
    "oral",
    "tablet",
    "2024-02-30",
    "2023",
    "\x00,=é",
]
_VALUES += ["2024-03", "2024-03-09", "2016..2018", "1e5", "٣"]
_UNITS = [None, None, "mg", "day", "6 hours", "4-6 hours as needed", "dose", "mL/hr", "%", "kg", "in", "mg/dL", "\t?"]
_KINDS = {
    "drug": "strength dose form route frequency rate duration change indication reaction date",
    "lab": "value value value flag range date",
    "disorder": "side size stage relative date",
    "finding": "side exposure relative",
    "procedure": "side date",
}


def random_document(seed):
    """Returns a document whose mentions have any status, and attributes with any value, sensible or not."""
    generator = random.Random(seed)
    mentions, lines = [], []
    for _ in range(12):
        group = generator.choice(["drug", "lab", *_KINDS])
        kinds = generator.choices(_KINDS[group].split(), k=generator.randint(0, 5))
        details = [(f"w{n}", kind, generator.choice(_VALUES), generator.choice(_UNITS)) for n, kind in enumerate(kinds)]
        choices = {
            "drug": [OXYCODONE, PERCOCET, FLU_VACCINE],
            "lab": [GLUCOSE, *map(loinc, VITAL_SIGNS)],
        }.get(group, [PNEUMONIA])
        status = generator.choice([*STATUSES, *["current"] * 12])
        words = generator.choice(["=x", "y 🙂", 'z"'])
        coded_by = generator.choice([None, "term", "term", "term", "spelling", "parts", "broader", "site"])
        mentions.append(mention(words, group, status, generator.choice([(), *choices]), *details, coded_by=coded_by))
        lines.append(" ".join([words, *(detail[0] for detail in details)]))
    document = note("\n".join(lines), *mentions)
    document.relations = [Relation(name, *generator.sample(mentions, 2)) for name in ("location_of", "degree_of")]
    document.id = document.name = str(seed)
    document.patient = generator.choice(["Patient/7", "MRN 7", "urn:oid:1.2.840.1|007", None])
    document.date = generator.choice([document.date, None])
    document.smoking = generator.choice(["current", "former", "never", None])
    document.pack_years = generator.choice([None, 12.5])
    return document
