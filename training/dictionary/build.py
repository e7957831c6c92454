"""Compiles the open vocabularies and our supplement into the embedded dictionary."""

import argparse
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from clinicas.config.settings import RESOURCES
from clinicas.document.annotations import Concept
from clinicas.terminology.dictionary import UNSOUGHT, Entry, write_dictionary
from clinicas.terminology.graph import Node
from clinicas.terminology.hierarchy import concept_keys
from training.dictionary import checks, links
from training.dictionary.cui_check import CuiCheck
from training.dictionary.drugs import Drugs
from training.dictionary.icd import Icd
from training.dictionary.listing import add_supplement
from training.dictionary.ncit import Ncit
from training.dictionary.ontologies import English, add_ontologies
from training.dictionary.store import Draft, Sense, Store
from training.dictionary.supplement import read_rows

# The scheme of a concept that no vocabulary has, but that has a place in the hierarchy.
OWN_SCHEME = "CLINICAS"
# These schemes' codes are shown under their own titles.
_TITLED = ("LNC", "CVX")
# By family: chemical formulas and trial codes, and diseases that are numbered by their gene.
_FORMULA = re.compile(r"[()\[\],']|\d.*\d|^\d")
_UNLIKELY = {"drug": _FORMULA, "lab": _FORMULA, "disorder": re.compile(r"caused by mutation|(?<!somy) \d\d+[A-Z]?$")}
_MAX_PARTS, _USUAL_MAX_PARTS = {"anatomy": 4, "lab": 3}, 6


class Output:
    """Turns the finished store into a dictionary's terms and nodes."""

    def __init__(self, store: Store, titles: dict[str, dict[str, str]]) -> None:
        self._store, self._titles = store, titles

    def _own(self, draft: Draft) -> list[Concept]:
        """Returns the codes that mean just this concept."""
        name = draft.label if draft.label and draft.group == "lab" else draft.name
        concepts = [
            Concept(self._titles[scheme][code] if scheme in _TITLED else name, scheme, code, draft.cui, draft.tui)
            for scheme, code in sorted(draft.codes.items(), key=lambda pair: pair[0] in _TITLED)
        ]
        if concepts and draft.other_cui:
            concepts.append(Concept(name, "UMLS", None, draft.other_cui, draft.tui))
        if concepts or (draft.is_product and not draft.cui):
            return concepts
        if draft.cui:
            return [Concept(name, "UMLS", None, draft.cui, draft.tui)]
        if draft.parents or draft.carried or (draft.label and (draft.icd or draft.group in ("drug", "lab"))):
            code = "-".join(re.findall(r"[a-z\d]+", (draft.label or name).lower()))
            return [Concept(name, OWN_SCHEME, f"{draft.group}.{code}", None, draft.tui)]
        return []

    def _concepts(self, draft: Draft, carriers: tuple[Draft, ...] = ()) -> list[Concept]:
        if draft in carriers:
            return []
        own, is_carried = self._own(draft), bool(carriers)
        broader = draft.carried
        if not (broader or draft.cui or draft.codes) and draft.group != "lab":
            broader = draft.parents[:1]
        others = broader if is_carried else broader + draft.synonyms
        carried = [concept for other in others for concept in self._concepts(other.current, (*carriers, draft))]
        if is_carried:
            own = [concept for concept in own if concept.scheme != OWN_SCHEME or draft.group == "drug"]
        concepts = carried + own if draft.is_product else own + carried
        if draft.icd and not is_carried:
            concepts.append(Concept(self._titles["ICD10CM"][draft.icd], "ICD10CM", draft.icd, draft.cui, draft.tui))
        return concepts

    def _entry(self, sense: Sense) -> Entry:
        draft = sense.draft.current
        if sense.is_narrower:
            return Entry(draft.group, (Concept(draft.name, "MSH", draft.codes.get("MSH"), None, draft.tui),))
        return Entry(draft.group, tuple(dict.fromkeys(self._concepts(draft))))

    def terms(self) -> Iterator[tuple[str, Entry, int]]:
        for senses in self._store.terms.values():
            for sense in sorted(senses.values(), key=lambda sense: not sense.is_listed):
                entry = self._entry(sense)
                if entry.concepts or not sense.flags & UNSOUGHT:
                    yield sense.spelling, entry, sense.flags

    def _first_keys(self, drafts: list[Draft]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(key for draft in drafts for key in concept_keys(self._own(draft.current))[:1]))

    def nodes(self, icd: Icd, icd_parents: dict[str, list[Draft]]) -> Iterator[Node]:
        done = set()
        named = {sense.draft.current for sense in self._store.senses()}
        # A chemical that is no listed test has no place in the hierarchy, and may share its code with a drug.
        wanted = links.ancestry(draft for draft in named if draft.group != "lab" or draft.label)
        for draft in filter(wanted.__contains__, self._store.drafts()):
            if (keys := concept_keys(self._own(draft))) and keys not in done:
                done.add(keys)
                parents = self._first_keys(draft.carried + draft.parents)
                yield Node(draft.label or draft.name, keys, tuple(key for key in parents if key not in keys))
        codes = [sense.draft.current.icd for sense in self._store.senses()]
        codes += [code for code in icd.classes if len(code) == 3]
        seen = set()
        for code in codes:
            if code and code not in seen:
                seen.add(code)
                found = icd.classes[code]
                codes.append(found.parent)
                above = (f"ICD10CM|{found.parent}",) if found.parent else ()
                yield Node(found.title, (f"ICD10CM|{code}",), above + self._first_keys(icd_parents.get(code, [])))


def _drop_unlikely_terms(store: Store) -> None:
    """Leaves out the names that notes do not use, which would double the dictionary's size."""
    for parts, senses in store.terms.items():
        for kind, sense in list(senses.items()):
            draft = sense.draft.current
            if not (sense.is_listed or draft.carried or "RXNORM" in draft.codes):
                pattern = _UNLIKELY.get(kind)
                if len(parts) > _MAX_PARTS.get(kind, _USUAL_MAX_PARTS) or (pattern and pattern.search(sense.spelling)):
                    del senses[kind]


class Vocabularies:
    """All that is read before the supplement."""

    def __init__(self, wheels: Path, data: Path) -> None:
        self.store, self.english = Store(), English(data)
        members_of = add_ontologies(self.store, wheels, CuiCheck(data), self.english)
        self.drugs = Drugs(self.store, data, self.english, members_of)
        self.ncit, self.icd = Ncit(data), Icd(wheels)
        self.ncit.add_terms(self.store, self.english)


def finish(vocabularies: Vocabularies, check: CuiCheck, data: Path, folder: Path) -> list[str]:
    """Adds the supplement and the links. Writes the dictionary unless there are faults, which it returns."""
    store, icd, rows = vocabularies.store, vocabularies.icd, list(read_rows())
    titles = {
        "LNC": checks.loinc_names(data),
        "CVX": checks.cvx_names(data),
        "NCI": vocabularies.ncit.labels,
        "ICD10CM": {code: found.title for code, found in icd.classes.items()},
    }
    faults = [*checks.cui_faults(rows, check), *checks.code_faults(rows, titles)]
    faults += add_supplement(store, vocabularies.drugs, rows)
    icd_parents, unknown = links.add_stated_links(store, vocabularies.drugs, data)
    faults += [f"{links.LINKS.name}: there is no code {code}" for code in icd_parents if code not in icd.classes]
    faults += icd.add_stated_classes(store)
    if faults or unknown:
        return faults + unknown
    links.add_mesh_actions(store, data)
    vocabularies.ncit.add_codes(store)
    icd.classify(store, data)
    links.add_worded_links(store)
    links.settle_cancers(store)
    links.settle_hereditary(store)
    _drop_unlikely_terms(store)
    icd.add_terms(store, vocabularies.english)
    links.drop_absences(store)
    output = Output(store, titles)
    write_dictionary(folder, chain(output.terms(), output.nodes(icd, icd_parents)))
    return []


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path, help="the folder that requirements.txt was downloaded to")
    parser.add_argument("data", type=Path, help="the folder that holds terminology/ and corpora/")
    options = parser.parse_args()
    reference = CuiCheck(options.data, is_loose=True)
    if found := finish(Vocabularies(options.wheels, options.data), reference, options.data, RESOURCES / "dictionary"):
        raise SystemExit("\n".join(found))
