import json

import pytest

from clinicas import UsageError, load
from clinicas.config.settings import RESOURCES
from clinicas.stages.assertion.cue_files import _expand

TABLE = "# Ours\neffect\treach\tgroups\tphrases\nnegated\tforward\tproblem\tzéro (new|)\nnegated\tremove\t-\tresolved\n"


def negated(path, text):
    return [mention.text for mention in load("fast", cues=[path])(text).mentions if mention.negated]


def context_file(tmp_path, *rules):
    path = tmp_path / "rules.json"
    path.write_text(json.dumps({"context_rules": [{"category": "NEGATED_EXISTENCE", **rule} for rule in rules]}))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("retype", [str, lambda text: text.replace("\n", "\r\n").replace("\t", "    ")])
def test_a_table_adds_and_removes_cues(tmp_path, fast, encoding, retype):
    (tmp_path / "cues.tsv").write_bytes(retype(TABLE).encode(encoding))
    text = "Zéro new fever. The rash resolved. No cough."
    assert negated(tmp_path / "cues.tsv", text) == ["fever", "cough"]
    assert [mention.status for mention in fast(text).mentions] == ["current", "resolved", "negated"]
    assert load("fast", cues=[tmp_path / "cues.tsv"])(text).mentions[1].status == "current"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zilch fever.", ("fever", "negated")),
        ("mebbe pneumonia", ("pneumonia", "uncertain")),
        ("Susp fever.", ("fever", "uncertain")),
        ("Has chronic kidney disease.", ("chronic kidney disease", "current")),
    ],
)
def test_a_users_cue_wins_over_the_model_unless_it_is_part_of_a_term(tmp_path, text, expected):
    rows = ["negated\tforward\t-\tzilch", "uncertain\tforward\t-\tmebbe; susp", "history\tnext\t-\tchronic"]
    (tmp_path / "cues.tsv").write_text("\n".join(rows))
    mention = load("clinical", cues=[tmp_path / "cues.tsv"])(text).mentions[0]
    assert (mention.text, mention.status) == expected


@pytest.mark.parametrize(
    "content",
    [
        '# mine,,,\r\neffect,reach,groups,phrases\r\n,,,\r\nnegated,forward,"problem, drug",zero; bereft of,\r\n',
        "Our cues,,,,\n\nPhrases,Groups,Reach,Effect,Remarks\nzero; bereft of,problem,forward,negated,ward 4\n",
        '\ufeffsep=;\nnegated;forward;problem;"zero; bereft of"\n',
        '"negated","forward","-","zero"\n"negated", "forward", "-", "bereft of"\n',
    ],
)
def test_a_cue_file_saved_as_csv(tmp_path, content):
    (tmp_path / "cues.csv").write_text(content, encoding="utf-8")
    assert negated(tmp_path / "cues.csv", "Zero fever. Has asthma. Bereft of cough.") == ["fever", "cough"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("negated,forward,zero", "line 2: a cue has four columns"),
        ("denied\tforward\t-\tzero", "line 2: there is no effect 'denied'"),
        ("negated\tonward\t-\tzero", "line 2: there is no reach 'onward'"),
        ("negated\tforward\tillness\tzero", "line 2: there is no group 'illness'"),
        ("negated\tremove\t-\tzero", "line 2: 'zero' is not a cue for negated"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, line, message):
    (tmp_path / "cues.tsv").write_text(f"\n{line}\n")
    with pytest.raises(UsageError, match=message):
        load(cues=[tmp_path / "cues.tsv"])


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ({"literal": "zero", "direction": "FORWARD"}, "Cough, zero fever or rash.", ["fever", "rash"]),
        ({"literal": "gone", "direction": "backward"}, "Fever gone, cough.", ["Fever"]),
        ({"literal": "nix"}, "Fever nix rash.", ["Fever", "rash"]),
        ({"literal": "versus", "direction": "TERMINATE"}, "No fever versus rash.", ["fever"]),
        ({"literal": "no end of", "direction": "PSEUDO"}, "No end of pain.", []),
        ({"literal": "zero", "direction": "FORWARD", "max_targets": 1}, "Zero fever or rash.", ["fever"]),
        ({"literal": "zero", "direction": "FORWARD", "max_scope": 2}, "Zero fever or rash.", ["fever"]),
        ({"literal": "zero", "allowed_types": ["MEDICATION"]}, "Zero fever or aspirin.", ["aspirin"]),
        ({"literal": "zero", "excluded_types": ["MEDICATION"]}, "Zero fever or aspirin.", ["fever"]),
        ({"literal": "", "pattern": r"zer+o"}, "Zerro fever.", ["fever"]),
        (
            {
                "literal": "",
                "pattern": [{"LOWER": {"IN": ["zero", "0"]}}, {"IS_DIGIT": True, "OP": "?"}, {"LOWER": "new"}],
            },
            "Zero 2 new fever. Subzero new rash. 0 new cough.",
            ["fever", "cough"],
        ),
        (
            {"literal": "", "pattern": [{"LOWER": {"REGEX": "^lack"}}, {}]},
            "Lacking all fever. Black as rash.",
            ["fever"],
        ),
    ],
)
def test_context_rules(tmp_path, rule, text, expected):
    assert negated(context_file(tmp_path, rule), text) == expected


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"literal": "x", "direction": "UP"}, "rule 1 needs"),
        ({"literal": "x", "pattern": [{"POS": "VERB"}]}, "rule 1: its POS test needs spaCy"),
        ({"literal": "x", "pattern": "("}, "rule 1: missing"),
    ],
)
def test_a_wrong_context_rule_is_named(tmp_path, rule, message):
    with pytest.raises(UsageError, match=message):
        load(cues=[context_file(tmp_path, rule)])


def test_an_accent_matches_however_it_is_spelt(tmp_path):
    (tmp_path / "cues.tsv").write_text("negated\tforward\tproblem\tnada;  ze\u0301ro\n", encoding="utf-8")
    pipeline = load("fast", cues=[tmp_path / "cues.tsv"])
    assert [m.negated for m in pipeline("Zéro fever. Ze\u0301ro cough.").mentions] == [True, True]


def test_a_fifth_column_is_not_taken_for_a_phrase(tmp_path):
    (tmp_path / "cues.tsv").write_text("negated\tforward\tproblem\tzero\tadded in May\n")
    with pytest.raises(UsageError, match="line 1: a cue has four columns"):
        load("fast", cues=[tmp_path / "cues.tsv"])


def test_the_shipped_cues_stand_for_few_enough_phrases_to_load_quickly():
    rows = [line.split("\t") for line in (RESOURCES / "rules/cues.tsv").read_text(encoding="utf-8").splitlines()]
    patterns = [pattern for row in rows if len(row) == 4 for pattern in row[3].split("; ")]
    assert sum(len(_expand(pattern)) for pattern in patterns) < 70_000
