"""Files of release 0.2.0 open whole."""

import json
from datetime import date

from clinicas import annotate, load, read
from clinicas.xmi.reading import read_xmi
from tests.support import assert_keeps, elements
from tests.xmi.old_release import JSON, XMI

# XMI has no place for these. A role is there only as its head.
NOT_IN_XMI = {"evidence", "formula", "roles", "facts", "timeline"}


def assert_holds(new, old, path):
    """Everything in the old JSON is in the new, which may have further keys."""
    if isinstance(old, dict):
        for key in old.keys() - NOT_IN_XMI:
            assert_holds(new[key], old[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for pair in zip(new, old, strict=True):
            assert_holds(*pair, path)
    else:
        assert new == old, path


def comparable(content):
    # A chain's name is not in XMI either.
    content["chains"] = [chain["members"] for chain in content["chains"]]
    content["relations"].sort(key=lambda r: (r["first"]["begin"], r["second"]["begin"], r["category"]))
    return content


def test_its_xmi_gives_all_that_its_json_has():
    old, new = json.loads(JSON), json.loads(load("none")(read_xmi(XMI, "visit")).to_json())
    assert all(old[name] for name in "chunks trees propositions relations chains times time_links frames".split())
    assert {"treats", "causes", "complicates"} <= {relation["category"] for relation in old["relations"]}
    assert_holds(comparable(new), comparable(old), "")
    roles = [[[(r["label"], r["head"]) for r in p["roles"]] for p in side["propositions"]] for side in (new, old)]
    assert roles[0] == roles[1]


def test_its_xmi_passes_through_but_for_the_date_that_ctakes_misread():
    document = load("full")(read_xmi(XMI, "visit.xmi"))
    assert (document.id, document.patient, document.date) == ("visit", "p1", date(2024, 3, 2))
    result = document.to_xmi()
    assert_keeps(XMI.replace(b'Date="2024-03-02"', b'Date="2024-03-02 00:00:00"'), result)
    assert len(elements(result, "*")) == len(elements(XMI, "*"))


def test_its_json_is_read_as_a_table_of_notes(tmp_path):
    (tmp_path / "documents.jsonl").write_bytes(JSON)
    annotate(tmp_path / "documents.jsonl", tmp_path / "out", stages=["sentences"], workers=1)
    (written,) = (tmp_path / "out").glob("*.xmi")
    assert read(written).text == json.loads(JSON)["text"]
