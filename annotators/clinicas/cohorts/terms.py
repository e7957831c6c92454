"""What the terms of a query mean."""

import re
from dataclasses import dataclass
from pathlib import Path

from clinicas.cohorts.thresholds import Threshold, split_threshold
from clinicas.cohorts.value_sets import read_value_set
from clinicas.errors import UsageError
from clinicas.terminology.hierarchy import Category, Hierarchy, TermError

_SMOKING_NAMES = {
    r"(?:(?:current|active) )?(?:(?:tobacco|cigarette) )?(?:smokers?|smoking|smokes)": ("current",),
    r"(?:former|ex|past|previous) ?(?:smokers?|smoking)": ("former",),
    r"(?:never|non) ?(?:smokers?|smoked|smoking)": ("never",),
    r"ever (?:smokers?|smoked)": ("current", "former"),
}
_SMOKING_KEYS = {
    "C0337664": ("current",),
    "C0037369": ("current",),
    "NCI|C67148": ("former",),
    "NCI|C65108": ("never",),
}
_FAMILIAR_SCHEMES = ("RXNORM|", "LNC|", "ICD10CM|", "CVX|", "SNOMEDCT_US|")
_PACK_YEARS = re.compile(r"pack ?years?")


@dataclass(frozen=True, kw_only=True)
class Term:
    """A question to ask of each patient.

    Attributes:
        text: As the user gave it.
        meaning: What it was taken to mean, in words.
        keys: A mention matches if it, or a concept above it, has one of these.
        broader_keys: The ICD-10-CM codes above those of a value set. Their mentions are reported, and do not count.
        threshold: What a mention's value must meet or, if there are no keys, the pack-years.
        smoking: The smoking statuses that match, if the term is about those.
    """

    text: str
    meaning: str
    keys: frozenset[str] = frozenset()
    broader_keys: frozenset[str] = frozenset()
    threshold: Threshold | None = None
    smoking: tuple[str, ...] = ()


def read_criterion(text: str, hierarchy: Hierarchy) -> list[Term]:
    """Returns the terms that ` OR ` divides, of which a patient needs one.

    Raises:
        UsageError: A term is unknown or ambiguous, and the message suggests others; or it is malformed.
    """
    return [_read_term(part.strip(), hierarchy) for part in text.split(" OR ")]


def _read_term(text: str, hierarchy: Hierarchy) -> Term:
    if not text:
        raise UsageError("a term is empty; give a name or a code, such as diabetes")
    if text.startswith("@"):
        return _value_set(text, hierarchy)
    name, threshold = split_threshold(text)
    plain = " ".join(re.split(r"[\s_-]+", name.lower()))
    if _PACK_YEARS.fullmatch(plain):
        if not threshold or threshold.unit:
            raise UsageError(f"'{text}' needs a number and no unit, as in 'pack-years >= 20'")
        return Term(text=text, meaning="pack-years", threshold=threshold)
    if threshold:
        test = _lab_test(name, hierarchy)
        return Term(text=text, meaning=_named(test), keys=frozenset(test.keys), threshold=threshold.for_test(test.keys))
    statuses = next((value for pattern, value in _SMOKING_NAMES.items() if re.fullmatch(pattern, plain)), None)
    if not statuses:
        category = hierarchy.resolve(name)
        statuses = next((_SMOKING_KEYS[key] for key in category.keys if key in _SMOKING_KEYS), None)
        if not statuses:
            return Term(text=text, meaning=f"{_named(category)}, or any kind of it", keys=frozenset(category.keys))
    return Term(text=text, meaning=f"a smoking status of {' or '.join(statuses)}", smoking=statuses)


def _named(category: Category) -> str:
    shown = [key for key in category.keys if "|" not in key or key.startswith(_FAMILIAR_SCHEMES)]
    return f"{category.name} ({', '.join(shown or category.keys[:1])})"


def _lab_test(name: str, hierarchy: Hierarchy) -> Category:
    try:
        return hierarchy.resolve(name if name.lower().startswith("lab:") else f"lab:{name}")
    except TermError:
        # It may be a code. If it is not, this error has the better suggestions.
        category = hierarchy.resolve(name)
    if not re.search(r"[\d|]", name):
        raise UsageError(f"'{name}' means {category.name}, which is not a lab test, vital sign or score")
    return category


def _value_set(text: str, hierarchy: Hierarchy) -> Term:
    entries = read_value_set(Path(text[1:]), hierarchy)
    keys = frozenset(key for entry in entries for key in entry)
    n_known = sum(bool(hierarchy.ancestors(entry)) for entry in entries)
    classes = {key[:end] for key in keys if key.startswith("ICD10CM|") for end in range(len("ICD10CM|A00"), len(key))}
    return Term(
        text=text,
        meaning=f"any of {len(entries):,} codes or a kind of one; the dictionary has {n_known:,} of them",
        keys=keys,
        broader_keys=frozenset(classes - keys),
    )
