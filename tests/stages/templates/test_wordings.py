import pytest

import clinicas
from clinicas.text_files import read_rules
from tests.support import ROOT

WORDINGS = list(read_rules(ROOT / "tests/stages/templates/wordings.tsv"))


@pytest.fixture(scope="module")
def pipelines():
    return {name: clinicas.load(stages=["template"], template=name) for name in ("colorectal", "prostate-biopsy")}


@pytest.mark.parametrize(("template", "column", "value", "text"), WORDINGS)
def test_words_about_something_else_give_no_value(pipelines, template, column, value, text):
    assert (pipelines[template](text).case[column].value or "-") == value
