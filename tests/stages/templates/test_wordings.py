import pytest

import clinicas
from clinicas.text_files import read_rules
from tests.support import ROOT

WORDINGS = list(read_rules(ROOT / "tests/stages/templates/wordings.tsv"))
TRICKY = list(read_rules(ROOT / "tests/stages/templates/tricky.tsv"))


@pytest.fixture(scope="module")
def pipelines():
    return {name: clinicas.load(stages=["template"], template=name) for name in ("colorectal", "prostate-biopsy")}


@pytest.mark.parametrize(("template", "column", "value", "text"), WORDINGS)
def test_words_about_something_else_give_no_value(pipelines, template, column, value, text):
    assert (pipelines[template](text).case[column].value or "-") == value


def _findings(pipelines, template, values, text):
    """Yields each finding with the values that would be right."""
    case = pipelines[template](text.replace("\\n", "\n")).case
    for pair in values.split("; "):
        column, _, right = pair.partition("=")
        yield case[column], right.split("|")


@pytest.mark.parametrize(("template", "values", "text"), TRICKY)
def test_a_value_without_a_warning_is_right(pipelines, template, values, text):
    findings = _findings(pipelines, template, values, text)
    assert [own.value for own, right in findings if own.basis in ("stated", "derived") and own.value not in right] == []


def test_tricky_reports_still_give_many_values(pipelines):
    findings = [pair for row in TRICKY for pair in _findings(pipelines, *row) if "-" not in pair[1]]
    assert sum(own.value in right for own, right in findings) > len(findings) / 2
