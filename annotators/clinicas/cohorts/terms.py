"""What the terms of a query mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from string import ascii_uppercase, digits

from clinicas.cohorts.thresholds import BLOOD_PRESSURE, Threshold, split_threshold
from clinicas.cohorts.value_sets import read_value_set
from clinicas.errors import UsageError
from clinicas.stages.entities.senses import check_one_sense
from clinicas.terminology.hierarchy import Category, Hierarchy, TermError

_SMOKING_NAMES = {
    r"(?:(?:current|active) )?(?:(?:tobacco|cigarette) )?(?:smokers?|smoking|smokes)": ("current",),
    r"(?:current|active) tobacco use(?:rs?)?": ("current",),
    r"(?:former|ex|past|previous) ?(?:smokers?|smoking)": ("former",),
    r"(?:never|non) ?(?:smokers?|smoked|smoking)": ("never",),
    r"ever (?:smokers?|smoked)|smoking history|history of smoking": ("current", "former"),
}
_SMOKING_KEYS = {
    "C0337664": ("current",),
    "C0037369": ("current",),
    "NCI|C67148": ("former",),
    "NCI|C65108": ("never",),
}
_FAMILIAR_SCHEMES = ("RXNORM|", "LNC|", "ICD10CM|", "CVX|", "SNOMEDCT_US|")
_PACK_YEARS = re.compile(r"pack ?years?")
# The words around a name that say which statuses count.
_QUALIFIERS = {
    r"(?:family history|fhx?) of (.+)": ("family",),
    r"allerg(?:y|ic) to (.+)|(.+) allergy": ("allergy",),
    r"history of (.+)": ("current", "past", "resolved", "stopped"),
    r"(?:any|on|taking) (?:an? )?(.+)": (),
}
# Categories of ICD-10-CM, as in "C00-C96", "I2*" or "I50.x".
_ICD_RANGE = re.compile(r"([A-Z]\d[\dA-Z]) ?- ?([A-Z]\d[\dA-Z])|([A-Z]\d{0,2})(?:\.?[*%]|\.X+)")
# What a coder adds to a code when the note says no more: E11.9, C34.90, C50.919, J45.909.
_UNSPECIFIED = frozenset(".9 9 .90 0 .909 09 .919 19".split())


@dataclass(frozen=True, kw_only=True)
class Term:
    """A question to ask of each patient.

    Attributes:
        text: As the user gave it.
        meaning: What it was taken to mean, in words.
        keys: A mention matches if it, or a concept above it, has one of these.
        broader_keys: The ICD-10-CM codes above those that were given. Their mentions are reported, and do not count.
        unspecified_keys: Those of `broader_keys` whose "unspecified" code was given, as E11 is for E11.9. Their
            mentions count.
        statuses: Those that count, if the term names them.
        threshold: What a mention's value must meet or, if there are no keys, the pack-years.
        smoking: The smoking statuses that match, if the term is about those.
    """

    text: str
    meaning: str
    keys: frozenset[str] = frozenset()
    broader_keys: frozenset[str] = frozenset()
    unspecified_keys: frozenset[str] = frozenset()
    statuses: frozenset[str] = frozenset()
    threshold: Threshold | None = None
    smoking: tuple[str, ...] = ()


def read_criterion(text: str, hierarchy: Hierarchy) -> list[Term]:
    """Returns the terms that ` OR ` divides, of which a patient needs one.

    Raises:
        UsageError: A term is unknown or ambiguous, and the message suggests others; or it is malformed.
    """
    return [term for part in text.split(" OR ") for term in _read_phrase(part.strip(), hierarchy)]


def _read_phrase(text: str, hierarchy: Hierarchy) -> list[Term]:
    """Reads a term, or one with words such as "family history of". "Penicillin allergy" is both, and gives two."""
    terms, errors = [], []
    for name, statuses in [(text, ()), *_qualified(text)]:
        try:
            term = _read_term(name, hierarchy)
        except TermError as error:
            errors.append(error)
            continue
        if not statuses:
            terms.append(replace(term, text=text))
        elif term.keys:
            meaning = f"{term.meaning}, with the status {' or '.join(statuses)}"
            terms.append(replace(term, text=text, meaning=meaning, statuses=frozenset(statuses)))
    if not terms and re.search(r"(?i) (?:and|or|not) |, ", text) and not errors[0].is_ambiguous:
        raise UsageError(f"{errors[-1]}; join alternatives with OR in capitals, and give each other term separately")
    if not terms:
        raise errors[-1]
    return terms


def _qualified(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yields the name within a qualified term, and the statuses that count."""
    for pattern, statuses in _QUALIFIERS.items():
        if match := re.fullmatch(pattern, text, re.IGNORECASE):
            name = match[match.lastindex or 1]
            yield f"drug:{name}" if "allergy" in statuses else name, statuses


def _read_term(text: str, hierarchy: Hierarchy) -> Term:
    if not text:
        raise UsageError("a term is empty; give a name or a code, such as diabetes")
    if text.startswith("@"):
        return _value_set(text, hierarchy)
    if codes := _ICD_RANGE.fullmatch(text.upper()):
        return _icd_range(text, codes[1] or codes[3], codes[2] or f"{codes[3]}ZZ", hierarchy)
    name, threshold = split_threshold(text)
    plain = " ".join(re.split(r"[\s_-]+", name.lower()))
    if _PACK_YEARS.fullmatch(plain):
        if not threshold or threshold.unit:
            raise UsageError(f"'{text}' needs a number and no unit, as in 'pack-years >= 20'")
        return Term(text=text, meaning="pack-years", threshold=threshold)
    if threshold:
        test = _lab_test(name, hierarchy)
        threshold = threshold.for_test(test.keys)
        keys = {*test.keys, BLOOD_PRESSURE} if threshold.pressure else test.keys
        return Term(text=text, meaning=_named(test), keys=frozenset(keys), threshold=threshold)
    statuses = next((value for pattern, value in _SMOKING_NAMES.items() if re.fullmatch(pattern, plain)), None)
    if not statuses:
        check_one_sense(name, hierarchy)
        category = hierarchy.resolve(name)
        statuses = next((_SMOKING_KEYS[key] for key in category.keys if key in _SMOKING_KEYS), None)
        if not statuses:
            return _with_keys(text, f"{_named(category)}, or any kind of it", frozenset(category.keys))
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
    meaning = f"any of {len(entries):,} codes or a kind of one; the dictionary has {n_known:,} of them"
    return _with_keys(text, meaning, keys)


def _icd_range(text: str, first: str, last: str, hierarchy: Hierarchy) -> Term:
    codes = map("".join, product(ascii_uppercase, digits, digits + "AB"))
    known = [code for code in codes if first <= code <= last and hierarchy.ancestors([f"ICD10CM|{code}"])]
    if not known:
        raise UsageError(f"the dictionary has no code of ICD-10-CM in '{text}'")
    meaning = f"ICD-10-CM {' to '.join(dict.fromkeys([known[0], known[-1]]))}, or any kind of it"
    keys = {f"ICD10CM|{code}" for code in known}
    # A vague mention is coded with a block, as "diabetes" is with E08-E13.
    blocks = {key for key in hierarchy.expand(keys) if re.fullmatch(r"ICD10CM\|\w{3}-\w{3}", key)}
    keys |= {key for key in blocks if first <= key[-7:-4] and key[-3:] <= last}
    return Term(text=text, meaning=meaning, keys=frozenset(keys))


def _with_keys(text: str, meaning: str, keys: frozenset[str]) -> Term:
    """Returns a term with the codes of ICD-10-CM above its own, which a less specific mention would have."""
    codes = [key for key in keys if key.startswith("ICD10CM|")]
    cuts = [(key[:end], key[end:]) for key in codes for end in range(len("ICD10CM|A00"), len(key))]
    if "ICD10CM|E11.9" in keys:
        # A coder takes a diabetes of no stated type for type 2.
        cuts.append(("ICD10CM|E08-E13", ".9"))
    return Term(
        text=text,
        meaning=meaning,
        keys=keys,
        broader_keys=frozenset(above for above, _ in cuts) - keys,
        unspecified_keys=frozenset(above for above, rest in cuts if rest in _UNSPECIFIED) - keys,
    )
