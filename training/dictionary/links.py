"""Adds the is-a links that the vocabularies lack, and cuts those that would mislead a query."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from fnmatch import fnmatch
from pathlib import Path

from clinicas.graphs import reachable
from clinicas.terminology.groups import PROBLEMS
from clinicas.terminology.vocabularies.source import is_abbreviation
from clinicas.text_files import read_rules
from training.dictionary.drugs import SCHEME as RXNORM
from training.dictionary.drugs import Drugs
from training.dictionary.store import Draft, Store, meaning_group, parts_of, read_table

LINKS = Path(__file__).with_name("links.tsv")
# Words that give a side, a course or a manner, and leave the kind of thing as it is.
_NARROWING = set(
    parts_of(
        "left right bilateral unilateral acute chronic subacute recurrent persistent intermittent mild moderate severe "
        "pitting comminuted displaced laparoscopic open partial total radical exploratory excisional"
    )
)
# After one of these, a name's last words do not say what kind of thing it is.
_TURNING = set(
    parts_of("non no not pre pseudo anti post of with without to due and or in for by from after / benign negative")
)
_MALIGNANT = re.compile(
    r"(?i)carcinoma|sarcoma|lymphoma|leuka?emia|melanoma|myeloma|\bcancer|malignanc|"
    r"(?<!non-)\b(?:malignant|metastatic|anaplastic) .*(oma|tumor|neoplasm)|nonseminomatous|klatskin|pancoast tumor|"
    r"krukenberg|linitis plastica|blast crisis|richter transformation|immature teratoma|endodermal sinus|"
    r"chordoma|testicular germ cell tumor"
)
_NOT_MALIGNANT = re.compile(
    r"(?i)syndrome|suscept|predispos|\bbenign|pseudo|\bpre(?!cursor)|-like|related|risk|history|lymphomatoid|pain|"
    r"screening|fatigue|cachexia|familial|hereditary|antigen|adenolymphoma|survivor|phobia"
)
# These are cancers if a vocabulary says so.
_MAY_BE_MALIGNANT = re.compile(
    r"(?i)malignant|metasta|blastoma|glioma|astrocytoma|ependymoma|mesothelioma|seminoma|germinoma|chordoma|hodgkin|"
    r"plasmacytoma|myelodysplas|myeloprolif|myelofibrosis|wilms|fungoides|sezary|macroglobulinemia|polycythemia vera|"
    r"thrombocythemia|pseudomyxoma|stromal tumor|germ cell tumor|yolk sac|rhabdoid|leptomeningeal disease|paget"
)
_HEREDITARY = re.compile(r"(?i)heredit|heritable|familial|autosomal|[xy]-linked|inherited|inborn|\bgenetic")
# The classes of ICD-10-CM that hold inherited disease.
_HEREDITARY_CLASSES = re.compile(
    r"D5[5-8]|D6[67]|D68\.[0-2]|D8[12]|E7[0-24-7]|E80\.[0-5]|E83\.0|E84|G1[01]|G12\.[01]|G60\.[01]|G71|H35\.5|"
    r"Q7[78]|Q79\.6|Q8[01]|Q85|Q87"
)
_ABSENCE = re.compile(r"(?i)(?:absent|missing|absence of) .*|.* absen(?:t|ce)")
_INBORN = re.compile(r"(?i)aplasia|agenesis|congenital")
_TUMOR = re.compile(r"(?i)\b(?:tumou?r|neoplasm)s?\b")


def ancestry(drafts: Iterable[Draft]) -> set[Draft]:
    """Returns these concepts and all that are above them."""
    return set(reachable(drafts, lambda draft: [parent.current for parent in draft.parents + draft.carried]))


def _above(draft: Draft) -> set[Draft]:
    return ancestry([draft.current])


def _link(child: Draft, parent: Draft) -> None:
    """A link that is stated here outweighs a vocabulary's link the other way."""
    if child is not parent:
        parent.parents = [other for other in parent.parents if child not in _above(other.current)]
        child.parents.insert(0, parent)


class _Members:
    """Finds the concepts that a cell of links.tsv names."""

    def __init__(self, store: Store, drugs: Drugs, data: Path) -> None:
        self._store = store
        self._ingredients = [d for d in store.drafts() if RXNORM in d.codes and not d.is_product and not d.carried]
        self._classes = defaultdict(list)
        for row in read_table(data, "fda-ndc/substance-class"):
            if row["kind"] == "EPC" and (ingredient := drugs.ingredient(row["substance"])):
                self._classes[row["class"]].append(ingredient)

    def named(self, name: str, group: str, *, is_exact: bool = False) -> list[Draft]:
        """A brand or a salt stands for its ingredient, unless the name is exact."""
        if name.startswith("FDA:"):
            return self._classes[name.removeprefix("FDA:")]
        if "*" in name:
            return [draft for draft in self._ingredients if fnmatch(draft.label or draft.name, name)]
        sense = self._store.sense(name, group)
        draft = self._store.concept_of(sense) if sense else None
        return [draft.carried[0].current if draft.is_product and not is_exact else draft] if draft else []


def _apply(mark: str, child: Draft, parent: Draft) -> None:
    if mark == "-":
        child.parents = [other for other in child.parents if parent not in _above(other.current)]
        child.not_below.append(parent)
    elif mark in ("=", "==") and child is not parent:
        child.carried.append(parent)
        if mark == "==":
            parent.synonyms.append(child)
        parent.parents.append(child)
    else:
        _link(child, parent)
        # A form of a drug, such as normal saline, gets the drug's codes.
        if RXNORM in parent.codes and (mark == "+" or RXNORM not in child.codes) and not child.carried:
            child.carried = [parent]


def add_stated_links(store: Store, drugs: Drugs, data: Path) -> tuple[dict[str, list[Draft]], list[str]]:
    """Applies links.tsv. Returns the parents of classes of ICD-10-CM, and the faults."""
    members = _Members(store, drugs, data)
    icd_parents, faults = defaultdict(list), []
    for group, name, cell in read_rules(LINKS):
        if not (parents := members.named(name, group)):
            faults.append(f"{LINKS.name}: no {group} is called '{name}'")
            continue
        parents[0].label = name
        for member in cell.split("|"):
            term = member.lstrip("-=+")
            if member.startswith("ICD10CM:"):
                icd_parents[member.removeprefix("ICD10CM:")].append(parents[0])
            elif children := members.named(term, group, is_exact=member.startswith("=")):
                for child in children:
                    _apply(member.removesuffix(term), child, parents[0])
            else:
                faults.append(f"{LINKS.name}: no {group} is called '{term}'")
    return icd_parents, faults


def add_mesh_actions(store: Store, data: Path) -> None:
    """Fills MeSH's classes of drugs, but not those that links.tsv defines: to MeSH, citrate is an anticoagulant."""
    by_code = {draft.codes["MSH"]: draft for draft in store.drafts() if "MSH" in draft.codes and draft.group == "drug"}
    defined = {parent.current for draft in store.drafts() for parent in draft.parents}
    for row in read_table(data, "mesh-pharm-actions/actions"):
        drug, action = by_code.get(row["mesh_id"]) or store.find(row["name"], "drug"), by_code.get(row["action_id"])
        if drug and action and RXNORM in drug.codes and action not in defined and not action.parents:
            drug.parents.append(action)


def _head(store: Store, draft: Draft) -> tuple[Draft, bool] | None:
    """Returns the concept that a name's last words mean, and whether only a side or the like was taken off."""
    parts = parts_of(draft.label or draft.name)
    for cut in range(1, len(parts)):
        if parts[cut - 1] in _TURNING:
            break
        sense = store.terms.get(parts[cut:], {}).get(meaning_group(draft.group))
        if sense and not sense.is_narrower and not is_abbreviation(sense.spelling):
            head = sense.draft.current
            if (head.codes or head.cui) and draft not in _above(head) and head not in draft.not_below:
                return head, _NARROWING.issuperset(parts[:cut])
    return None


def add_worded_links(store: Store) -> None:
    """Places a concept that has no parent by its name: "leg edema" is a kind of edema."""
    for draft in store.drafts():
        if draft.group in (*PROBLEMS, "procedure", "device", "anatomy") and (found := _head(store, draft)):
            head, is_narrowed = found
            if is_narrowed or not (draft.parents or draft.group == "anatomy"):
                draft.parents.append(head)
            # Programs that were written for cTAKES read only CUIs, so a broader one is better than none.
            # A site keeps its codes whichever side it is on.
            is_sided = is_narrowed and draft.group == "anatomy"
            if (is_sided or not draft.cui) and head.cui and head in _above(draft):
                draft.carried.append(head)


def _says_malignant(name: str) -> bool:
    return bool(_MALIGNANT.search(name) or _MAY_BE_MALIGNANT.search(name))


def settle_cancers(store: Store) -> None:
    """Keeps below "cancer" just what is malignant by its name.

    The vocabularies leave carcinomas outside it, and put schwannomas, fibroids and Barrett's esophagus inside.
    """
    cancer = store.find("cancer", "disorder")
    assert cancer
    problems = [draft for draft in store.drafts() if draft.group in PROBLEMS]
    named = [draft for draft in problems if _MALIGNANT.search(draft.name) and not _NOT_MALIGNANT.search(draft.name)]
    tops = {cancer, *named}
    below = dict.fromkeys(draft for draft in problems if not tops.isdisjoint(_above(draft)))
    for draft in below:
        if not _says_malignant(f"{draft.name} {draft.label}") or "benign" in draft.name.lower():
            draft.parents = [parent for parent in draft.parents if parent.current not in below]
            draft.carried = [other for other in draft.carried if other.current not in below]
    for draft in below:
        if _says_malignant(draft.name) and not _NOT_MALIGNANT.search(draft.name) and cancer not in _above(draft):
            draft.parents.append(cancer)
    _settle_tumor_terms(store, cancer)


def _settle_tumor_terms(store: Store, cancer: Draft) -> None:
    """The vocabularies give "esophageal tumor" as a name of the cancer, and "cancer of the eye" as one of the tumor."""
    tumor = store.find("neoplasm", "disorder")
    assert tumor
    for sense in store.senses():
        term, draft = sense.spelling, sense.draft.current
        if draft.group not in PROBLEMS or sense.is_listed:
            continue
        if _TUMOR.search(term) and not _says_malignant(term) and re.search(r"(?i)cancer$|^malignant", draft.name):
            parents = [tumor]
        elif _MALIGNANT.search(term) and not _NOT_MALIGNANT.search(f"{term} {draft.name}"):
            parents = [] if cancer in _above(draft) else [cancer, draft]
        else:
            continue
        if parents:
            sense.draft, sense.is_narrower = store.new("disorder", term), False
            sense.draft.tui, sense.draft.parents = tumor.tui, parents


def drop_absences(store: Store) -> None:
    """The vocabularies take "absent gallbladder" for a birth defect, but in a note it was mostly taken out."""
    for senses in store.terms.values():
        if (sense := senses.get("disorder")) and not sense.is_listed and _ABSENCE.fullmatch(sense.spelling):
            draft = sense.draft.current
            is_inborn = any(_INBORN.search(other.name) for other in (draft, *draft.parents))
            if (is_inborn or (draft.icd or "").startswith("Q")) and not _INBORN.search(sense.spelling):
                del senses["disorder"]


def settle_hereditary(store: Store) -> None:
    """Keeps a tumor, a finding or a disease with a class below "hereditary disease" only if it is inherited.

    Mondo calls a disease hereditary if it has a familial form, as lung cancer and cataract do. Such a concept keeps
    its other ancestors. The name, the class of ICD-10-CM or links.tsv says that it is inherited.
    """
    top = store.find("hereditary disease", "disorder")
    assert top
    below = dict.fromkeys(draft for draft in store.drafts() if draft.group in PROBLEMS and top in _above(draft))
    cells = (cell for _, name, cell in read_rules(LINKS) if name == "hereditary disease")
    stated = {store.find(name, "disorder") for cell in cells for name in cell.split("|")}
    inherited = [
        draft
        for draft in below
        if _HEREDITARY.search(draft.name)
        or _HEREDITARY_CLASSES.match(draft.icd or "")
        or not stated.isdisjoint(_above(draft))
    ]
    doubtful = below.keys() - inherited
    sporadic = [d for d in below if d in doubtful and (d.icd or d.label or "HPO" in d.codes or d.tui == "T191")]
    barred = below.keys() - sporadic
    for draft in sporadic:
        draft.parents = _nearest_outside(draft, barred)
    for draft in inherited:
        if top not in _above(draft):
            draft.parents.append(top)


def _nearest_outside(draft: Draft, barred: Container[Draft]) -> list[Draft]:
    """Returns a concept's parents, with each barred one replaced by its own."""
    pending = [parent.current for parent in draft.parents]
    for parent in pending:
        if parent in barred:
            pending += [other.current for other in parent.parents if other.current not in pending]
    return [parent for parent in dict.fromkeys(pending) if parent not in barred]
