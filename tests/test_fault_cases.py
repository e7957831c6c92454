"""Small notes that release 0.2.0 read wrongly, with their right mentions, status, doses and results. Model-labelled.

An expectation is about the mentions that overlap the first occurrence of its `words`, and are of its `group` if it
gives one. Without a group, anatomical sites do not count. It has either of these:

- `status`, of which one must be right; and perhaps the mention's `text`, and all its `attributes` of some kinds.
- `never`: no such mention is `found`; or is `affirmed`, which is current or past; or covers these words `alone`.
"""

import json
from functools import cache
from pathlib import Path

import pytest

from clinicas import load

LINES = Path(__file__).with_name("data").joinpath("faults.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["id"]: case for case in map(json.loads, LINES)}
# Each pipeline, and the cases that it is not expected to get. `fast` knows only the dictionary's words and senses.
BEYOND = {
    "default": set(),
    "fast": {"threshold", "smokes", "organism", "rule-out-dissection", "chest-tube"},
}
GROUPS = {"problem": ("disorder", "finding")}
pipeline_named = cache(load)


def mentions_at(document, expected):
    begin = document.text.index(expected["words"])
    end = begin + len(expected["words"])
    near = [mention for mention in document.mentions if mention.begin < end and begin < mention.end]
    if group := expected.get("group"):
        return [mention for mention in near if mention.group in GROUPS.get(group, (group,))]
    return [mention for mention in near if mention.group != "anatomy"]


def forbidden(mentions, expected):
    tests = {
        "found": lambda mention: True,
        "affirmed": lambda mention: mention.status in ("current", "past"),
        "alone": lambda mention: mention.text == expected["words"],
    }
    return [mention.text for mention in mentions if tests[expected["never"]](mention)]


@pytest.mark.parametrize(
    ("pipeline", "name"), [(pipeline, name) for pipeline in BEYOND for name in CASES if name not in BEYOND[pipeline]]
)
def test_case(pipeline, name):
    document = pipeline_named(pipeline)(CASES[name]["text"])
    for expected in CASES[name]["expect"]:
        mentions = mentions_at(document, expected)
        if "never" in expected:
            assert forbidden(mentions, expected) == []
            continue
        assert mentions, f"no mention of {expected['words']}"
        mention = mentions[0]
        assert mention.status in expected["status"], mention.text
        assert mention.text == expected.get("text", mention.text)
        for kind, values in expected.get("attributes", {}).items():
            assert [a.normal for a in mention.attributes if a.kind == kind] == values, (mention.text, kind)


def test_only_cases_that_exist_are_set_aside():
    assert set().union(*BEYOND.values()) <= CASES.keys()
