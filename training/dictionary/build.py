"""Compiles the open vocabularies and our supplement into the embedded dictionary."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from clinicas.config.settings import RESOURCES
from clinicas.document.annotations import Concept
from clinicas.terminology.dictionary import AMBIGUOUS, CAPITALS, Entry, write_dictionary
from clinicas.terminology.normalization import term_parts
from clinicas.terminology.vocabularies.source import Record, is_abbreviation
from clinicas.text_files import read_rules
from training.corpora.files import read_jsonl
from training.dictionary import sources
from training.dictionary.cui_check import CuiCheck
from training.dictionary.supplement import SUPPLEMENT, read_supplement

Parts = tuple[int, ...]
Row = tuple[Parts, Entry, int]
_STOP_TERMS = Path(__file__).with_name("stop_terms.tsv")
_FAMILIES = {"finding": "disorder", "chemical": "drug", "lab": "drug"}
_SUPPLEMENT_TUIS = {
    "disorder": "T047",
    "finding": "T184",
    "procedure": "T061",
    "anatomy": "T023",
    "drug": "T121",
    "device": "T074",
}
_MARKS = {"?": AMBIGUOUS, "=": CAPITALS}
# A word seen this often in general English is an ordinary word.
_ORDINARY_COUNT = 3
# Names of illnesses and operations keep their meaning in general English, so they may be commoner there.
_TOLERANCE = {"disorder": 30, "procedure": 8, "finding": 8}
# Words that give a side, a course or a manner, and leave the kind of thing as it is.
_NARROWING = set(
    term_parts(
        "left right bilateral unilateral acute chronic subacute recurrent persistent intermittent mild moderate severe "
        "pitting comminuted displaced laparoscopic open partial total radical exploratory excisional"
    )
)
_FILLERS = set(term_parts("of the muscle bone gland disease disorder syndrome agent"))


def _family(group: str) -> str:
    return _FAMILIES.get(group, group)


def _merge(concepts: list[Record]) -> dict[tuple[str, Parts], list[Record]]:
    """Concepts of one family with the same preferred name are one meaning."""
    meanings = defaultdict(list)
    for concept in concepts:
        words = " ".join(reversed(concept.name.split(", "))) if concept.scheme == "MSH" else concept.name
        if words != concept.name:
            concept.synonyms.append(words)
        meanings[_family(concept.group), term_parts(words)].append(concept)
    return meanings


def _choose_cui(members: list[Record], check: CuiCheck) -> str | None:
    """Takes the cross-reference that the tables confirm, or the only one. It never picks among equals."""
    cuis = {cui for member in members for cui in member.cuis if re.fullmatch(r"C\d{7}", cui)}
    confirmed = {cui for cui in cuis if any(check.confirms(cui, member.name) for member in members)}
    candidates = confirmed or cuis
    return candidates.pop() if len(candidates) == 1 else None


def _entry(members: list[Record], cui: str | None) -> Entry:
    # A MeSH chemical that is no known drug is mostly met as something measured.
    lead = next((member for member in members if member.group != "chemical"), replace(members[0], group="lab"))
    if lead.tui == "T046" and any(member.group == "disorder" for member in members):
        lead = next(member for member in members if member.group == "disorder")
    counts = Counter(member.scheme for member in members)
    codes = [(member.scheme, member.code) for member in members if counts[member.scheme] == 1]
    return Entry(lead.group, tuple(Concept(members[0].name, *code, cui, lead.tui) for code in codes))


def _general_english(data: Path) -> Counter[Parts]:
    words: Counter[str] = Counter()
    for row in read_jsonl(data / "corpora/framenet-1.7/exemplars-train.jsonl.xz"):
        words.update(re.findall(r"[a-z]+", row["text"].lower()))
    counts: Counter[Parts] = Counter()
    for word, count in words.items():
        counts[term_parts(word)] += count
    return counts


def _claims(member: Record, entry: Entry) -> Iterator[tuple[Parts, int, Entry]]:
    """Yields each of a concept's terms, the rank of its claim to it, and the codes that the term earns."""
    name = set(term_parts(member.name)) - _FILLERS
    for position, term in enumerate([member.name, *member.synonyms]):
        # The vocabularies' abbreviations mostly mean something else in a note, as "DR" and "ALL" do.
        if is_abbreviation(term) or ", " in term:
            continue
        parts = term_parts(term)
        words = set(parts) - _FILLERS
        if position == 0 or words == name:
            yield parts, min(position, 1), entry
        elif words < name:
            # "Fundus" is listed for "ocular fundus", but says less.
            yield parts, 3, Entry(entry.group, ())
        elif member.are_exact:
            yield parts, 1, entry
        else:
            # A MeSH entry term belongs under its descriptor, but may be a narrower concept than the CUI.
            codes = [replace(concept, cui=None) for concept in entry.concepts if concept.code == member.code]
            yield parts, 2, Entry(entry.group, tuple(codes))


def _vocabulary_rows(meanings: list[tuple[list[Record], Entry]], english: Counter[Parts]) -> Iterator[Row]:
    """A term goes to the meanings with the best claim to it."""
    claims: dict[Parts, dict[Entry, int]] = defaultdict(dict)
    for members, meaning in meanings:
        for parts, rank, entry in (claim for member in members for claim in _claims(member, meaning)):
            if not (rank and english[parts] >= _ORDINARY_COUNT):
                claims[parts][entry] = min(rank, claims[parts].get(entry, rank))
    for parts, ranks in claims.items():
        best = min(ranks.values())
        entries = [entry for entry, rank in ranks.items() if rank == best]
        for group, count in Counter(entry.group for entry in entries).items():
            # Rival meanings in one group cannot be told apart, so the term gives a mention without a code.
            entry = next(entry for entry in entries if entry.group == group) if count == 1 else Entry(group, ())
            is_ordinary = english[parts] >= _ORDINARY_COUNT * _TOLERANCE.get(group, 1)
            yield parts, entry, AMBIGUOUS if is_ordinary or group == "lab" or not entry.concepts else 0


def _supplement_rows(
    by_name: dict[tuple[str, Parts], Entry], check: CuiCheck, improved: dict[Entry, Entry]
) -> Iterator[Row]:
    """Also notes in `improved` each vocabulary entry that gains a CUI, so that its other terms gain it too."""
    listed: set[tuple[str, str]] = set()
    for group, cui, terms in read_supplement():
        name = terms[0].lstrip("?=!")
        if cui and not check.confirms(cui, name):
            raise SystemExit(f"{SUPPLEMENT.name}: the reference tables do not confirm {cui} for '{name}'")
        is_brand = group == "drug" and (group, name) in listed
        listed.update((group, term.lstrip("?=")) for term in terms)
        known = Entry(group, ()) if is_brand else by_name.get((_family(group), term_parts(name)), Entry(group, ()))
        if group == "lab":
            # The vocabularies have the substance, which is not the test for it.
            known = Entry(group, tuple(replace(c, cui=None, tui=None) for c in known.concepts if c.scheme == "MSH"))
        tui = known.concepts[0].tui if known.concepts and known.group == group else _SUPPLEMENT_TUIS.get(group)
        concepts = known.concepts or ((Concept(name, "UMLS"),) if cui else ())
        entry = Entry(group, tuple(replace(concept, cui=cui or concept.cui, tui=tui) for concept in concepts))
        if cui and known.concepts:
            improved[known] = entry
        for term in terms:
            if not term.startswith("!"):
                bare = term.lstrip("?=")
                yield term_parts(bare), entry, sum(_MARKS[mark] for mark in term.removesuffix(bare))


def _with_broader_codes(rows: list[Row], listed: set[Parts]) -> Iterator[Row]:
    """A term with no CUI of its own gains the codes of the term that it narrows, as "acute appendicitis" does."""
    coded = {(parts, e.group): e for parts, e, flags in rows if not flags and any(c.cui for c in e.concepts)}
    sites = {parts for parts, entry, _ in rows if entry.group == "anatomy"}
    for parts, entry, flags in rows:
        if not any(concept.cui for concept in entry.concepts):
            is_placed = parts in listed and entry.group in ("finding", "procedure")
            cuts = (
                n
                for n in range(1, len(parts))
                if (n == 1 and parts[0] in _NARROWING) or (is_placed and parts[:n] in sites)
            )
            if broader := next(filter(None, (coded.get((parts[cut:], entry.group)) for cut in cuts)), None):
                entry = Entry(entry.group, tuple(dict.fromkeys(entry.concepts + broader.concepts)))
        yield parts, entry, flags


def build(wheels: Path, data: Path, folder: Path) -> None:
    check = CuiCheck(data)
    meanings = _merge(
        [
            *sources.read_mesh(wheels),
            *sources.read_disease_ontology(wheels, "MONDO"),
            *sources.read_disease_ontology(wheels, "DOID"),
            *sources.read_hpo(wheels),
            *sources.read_uberon(wheels),
            *sources.read_drugs(wheels),
        ]
    )
    entries = {key: _entry(members, _choose_cui(members, check)) for key, members in meanings.items()}
    rows = list(_vocabulary_rows([(meanings[key], entry) for key, entry in entries.items()], _general_english(data)))
    by_term = {(_family(entry.group), parts): entry for parts, entry, _ in rows}
    improved: dict[Entry, Entry] = {}
    supplement = list(dict.fromkeys(_supplement_rows(by_term | entries, CuiCheck(data, is_loose=True), improved)))
    rows = [(parts, improved.get(entry, entry), flags) for parts, entry, flags in rows]
    overruled = {parts for parts, _, _ in supplement}
    overruled.update(term_parts(term) for (terms,) in read_rules(_STOP_TERMS) for term in terms.split("|"))
    written = [term for members in meanings.values() for member in members for term in [member.name, *member.synonyms]]
    written += [term.lstrip("?=!") for *_, terms in read_supplement() for term in terms]
    spelt = {term_parts(term): term for term in written}
    kept = _with_broader_codes(supplement + [row for row in rows if row[0] not in overruled], overruled)
    write_dictionary(folder, ((spelt[parts], entry, flags) for parts, entry, flags in kept))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path, help="the folder that requirements.txt was downloaded to")
    parser.add_argument("data", type=Path, help="the folder that holds terminology/ and corpora/")
    options = parser.parse_args()
    build(options.wheels, options.data, RESOURCES / "dictionary")
