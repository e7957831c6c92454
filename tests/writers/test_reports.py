import json
from importlib.resources import files

import pytest
from lxml import html

from clinicas.writers import FORMATS
from clinicas.writers.format import NoteFormat
from tests.support import random_note

VIEWER_SCRIPT = files("clinicas.viewer").joinpath("viewer.js").read_text(encoding="utf-8")
REPORTS = {name: kind for name, kind in FORMATS.items() if isinstance(kind, NoteFormat) and name != "xmi"}


@pytest.mark.parametrize("seed", range(15))
def test_note_text_stays_text(nlp, seed):
    document = nlp(f"<script>=1 chest\npain|x</script> {random_note(seed)}")
    written = {name: kind.render(document).decode() for name, kind in REPORTS.items()}
    for name in (name for name in written if name.endswith("html")):
        page = html.fromstring(written[name].encode())
        scripts = [script.text for script in page.xpath("//script")]
        assert not page.xpath("//b") and page.xpath("//article | //table")
        if name in ("html", "pretty-html"):
            assert (json.loads(scripts[0])["text"], scripts[1:]) == (document.text, [VIEWER_SCRIPT])
        else:
            assert scripts == []
    assert {line.count("|") for line in written["semantic-bsv"].split("\n")[:-2]} == {9}
    assert {line.count("\t") for line in written["token-tab"].split("\n")[:-2]} == {1}
    assert "\n=" not in written["token-csv"]


def test_pretty_text_underlines_each_mention(fast):
    assert REPORTS["pretty-text"].render(fast("No chest pain.")).decode().splitlines() == [
        "SENTENCE:  No  chest   pain .",
        "              |===========|",
        "                 Finding",
        "                C0008031",
        "                 Negated",
        "              |======|",
        "              Anatomy",
        "              C0817096",
        "              C1527391",
        "",
    ]
