"""Tells what an infection's name stands for: the disease, its vaccine ("hep B #2") or its test ("COVID/flu neg")."""

import re
from collections.abc import Iterator

from clinicas.stages.entities.matches import ABBREVIATION, CERTAIN
from clinicas.terminology.dictionary import Entry, Hit
from clinicas.terminology.lookup import BySpan, meaning_in_group
from clinicas.terminology.normalization import places_of
from clinicas.terminology.opening import Dictionaries

# The first word of a disease whose name is also used for its vaccine.
_VACCINES = frozenset("hep hepatitis flu influenza covid varicella tetanus shingles zoster rotavirus polio hpv".split())
# A bare "given" can mean "because of", as in "given covid, will hold surgery" and "likely flu given the fever".
_GIVEN_BEFORE = re.compile(r"\b(?:receive[ds]|(?:was|were|been|be) given|decline[ds]|refuse[ds]|due for|utd on)\Z")
_GIVEN_AFTER = re.compile(
    r"# [1-4]\b|(?:was given|administered|declined|refused|dose|series|booster)\b"
    r"|given(?:\Z| (?:[.,;\d]|(?:today|at|in|on|im)\b))"
)
_GOT_BEFORE = re.compile(r"\b(?:got|had|gets)(?: his| her| the)?(?: first)?\Z")
_AT_BIRTH = re.compile(r"at birth|in (?:the )?(?:nursery|nicu)|(?:before|prior to) discharge")
_INFECTED = re.compile(r"\b(?:from|via|transmi\w+|infect\w+|chronic)\b")
_HAD_BEFORE = re.compile(r"\b(?:had|has|caught|contracted|(?:history|hx) of|h / o|diagnosed with)\Z")
_OF_VACCINES = re.compile(
    r"vacc|vax|immuni[sz]|\b(?:imms?|shots?|jabs?|doses?|boosters?|series|due|utd|travel clinic|tdap|dtap|mmr|x ?\d)\b"
)
# How many tokens on each side of a name may show that its passage is about vaccines.
_REACH = 15
# By an infection's name, the test that is meant where the dictionary has no "... test".
_TEST_NAMES = {
    "covid": "covid-19 test",
    "covid19": "covid-19 test",
    "mono": "heterophile antibody",
    "hcv": "hepatitis C test",
    "hbv": "hepatitis B test",
}
_TESTED = frozenset(_TEST_NAMES).union(
    "covid-19 sars-cov-2 flu influenza rsv strep hiv syphilis chlamydia gonorrhea lyme hep hepatitis".split()
)
_POSITIVE = frozenset(["pos", "positive"])
_RESULTS = _POSITIVE | frozenset("neg negative pending nonreactive".split())
_TEST_WORDS = frozenset("test tests testing screen swab swabs pcr".split())
_LIST_ENDS = _RESULTS | _TEST_WORDS
# What may stand in a list of tests, before its result.
_IN_LIST = _TESTED | _TEST_WORDS | frozenset("/ , & + : and a b c all both was were".split())
_MAX_LIST = 16


def settle_vaccines(dictionaries: Dictionaries, words: list[str], by_span: BySpan) -> None:
    """Replaces, in `by_span`, each disease that is said to be given with its vaccine."""
    for (start, stop), hits in by_span.items():
        if hits[0].entry.group != "disorder" or words[start].lower() not in _VACCINES:
            continue
        before, after = " ".join(words[max(0, start - 3) : start]).lower(), " ".join(words[stop : stop + 6]).lower()
        is_at_birth = _GOT_BEFORE.search(before) and _AT_BIRTH.match(after) and not _INFECTED.search(after)
        # What is given in "received hepatitis C treatment" is no vaccine.
        is_whole = not after[:1].isalpha() or after.split()[0] in ("and", "at", "in", "on", "today")
        is_given = is_at_birth or _GIVEN_AFTER.match(after) or (is_whole and _GIVEN_BEFORE.search(before))
        if is_given and (entry := meaning_in_group(dictionaries, " ".join([*words[start:stop], "vaccine"]), "drug")):
            by_span[start, stop] = [Hit(start, stop, entry, CERTAIN)]


def past_infections(
    dictionaries: Dictionaries, words: list[str], groups: list[str], sections: list[str]
) -> Iterator[Hit]:
    """Yields the disease of "had hep A", which the model takes for a drug, if its passage is not about vaccines.

    `groups` is each token's group by the clinical model, or "", and `sections` is the name of its section.
    """
    for start in places_of({word for word in set(words) if word.lower() in _VACCINES}, words):
        stop = start + 1 + words[start].lower().startswith("hep")
        is_whole_drug = groups[stop - 1 : stop] == ["drug"] and groups[stop : stop + 1] != ["drug"]
        is_had = sections[start] != "Vaccinations" and _HAD_BEFORE.search(
            " ".join(words[max(0, start - 3) : start]).lower()
        )
        if is_whole_drug and is_had:
            name = f"hepatitis {words[start + 1]}" if stop - start > 1 else words[start]
            passage = " ".join(words[max(0, start - _REACH) : stop + _REACH]).lower()
            if not _OF_VACCINES.search(passage) and (entry := meaning_in_group(dictionaries, name, "disorder")):
                yield Hit(start, stop, entry, CERTAIN)


def listed_tests(dictionaries: Dictionaries, words: list[str], groups: list[str]) -> Iterator[Hit]:
    """Yields as a lab each infection that has a test's result or name: "HIV/HCV negative", "mono test".

    One who is "HIV positive" has the disease, so such a result counts only if the model sees a lab in its list.
    """
    for end in places_of({word for word in set(words) if word.lower() in _LIST_ENDS}, words):
        start, last = end, words[end].lower()
        while start > max(0, end - _MAX_LIST) and words[start - 1].lower() in _IN_LIST:
            start -= 1
        names = [index for index in range(start, end) if words[index].lower() in _TESTED]
        # A list that follows other words may begin with a diagnosis, as "has HIV, flu negative" does.
        if names and start > 0 and words[start - 1][-1].isalpha() and words[names[0] + 1] in (",", "and"):
            names.pop(0)
        if not names or words[end - 1] in (",", "and") or (last in _TEST_WORDS and names[-1] != end - 1):
            continue
        # In "HIV: negative for fever" and "flu, negative CXR", the result is of something else.
        if words[end + 1 : end + 2] == ["for"] and last in _RESULTS and words[end - 1].lower() not in _TEST_WORDS:
            continue
        if last in _POSITIVE and (len(names) < 2 or all(groups[index] != "lab" for index in names)):
            continue
        yield from filter(None, (_test_at(dictionaries, words, groups, index) for index in names))


def _test_at(dictionaries: Dictionaries, words: list[str], groups: list[str], start: int) -> Hit | None:
    """Returns the test for the infection whose name starts here, unless the model's own lab is to stand."""
    is_lettered = words[start].lower().startswith("hep") and words[start + 1].lower() in ("a", "b", "c")
    name = " ".join(words[start : start + 1 + is_lettered]).lower()
    stop = start + 1 + is_lettered + (words[start + 1 + is_lettered].lower() in _TEST_WORDS)
    is_in_longer_name = any(at >= 0 and groups[at] == "lab" and words[at].isalpha() for at in (start - 1, stop))
    if groups[start] == "lab" and (is_in_longer_name or is_lettered):
        return None
    names = (" ".join(words[start:stop]), _TEST_NAMES.get(name, f"{name} test"))
    tests = (meaning_in_group(dictionaries, wording, "lab") for wording in names)
    entry = next((test for test in tests if test and test.group == "lab"), Entry("lab", ()))
    return Hit(start, stop, entry, CERTAIN | ABBREVIATION)
