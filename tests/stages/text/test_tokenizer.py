import re

import pytest

from clinicas.document.characters import BLANKS
from clinicas.document.tokenizer import token_spans
from clinicas.xmi.layers.tokens import TOKEN
from clinicas.xmi.reading import read_xmi
from clinicas.xmi.token_types import token_type
from clinicas.xmi.xmi_file import XmiFile, type_of
from tests.support import REAL_XMI, needs_data, random_note


@pytest.mark.parametrize(
    "marked",
    [
        "a 55|-|year|-|old",
        "non-tender post-op x-ray anti-inflammatory two-fold uh-huh",
        "well|-|healed and -|5",
        "BP 120|/|80 at 7|:|00",
        "325mg 2.5 .5 2,000 1|,|2 0.25|%",
        "ca|n't does|n't she|'s we|'ll does|n’t",
        "can|not gon|na Can|not wha|dd|ya 't|is cannoted",
        "555-1234 800-555-1234 1-800-555-1234 12345-6789 10|-|20",
        "https://example.org/a?b=1 nurse@example.org|.",
        "Dr. Lee gave it p.o. b.i.d. today|.",
        "1. Take it b.i.d|.|, for 2|.",
        "seen by the Dr|.",
        "wait|... what|?|!",
        '(|see|) [|x|] "|ok|"',
        "café cafe\u0301 👍🏽|🙂 👨‍👩‍👧 🇳🇿",
    ],
)
def test_cuts(marked):
    text = marked.replace("|", "")
    assert [text[begin:end] for begin, end in token_spans(text, 0, len(text))] == re.split("[| ]", marked)


@pytest.mark.parametrize("seed", range(50))
def test_tokens_cover_every_visible_character_once(seed):
    text = random_note(seed)
    words = [text[begin:end] for begin, end in token_spans(text, 0, len(text))]
    assert "".join(words) == re.sub(f"[{BLANKS}]", "", text)


@needs_data
def test_tokens_and_their_features_equal_those_of_real_ctakes():
    document = read_xmi(REAL_XMI.read_bytes())
    spans = [span for s in document.sentences for span in token_spans(document.text, s.begin, s.end)]
    assert spans == list(zip(document.tokens.begins, document.tokens.ends, strict=True))
    file = XmiFile(REAL_XMI.read_bytes())
    for word, xmi_id in zip(document.tokens.words, document.tokens.xmi_ids, strict=True):
        row = file.row(TOKEN, xmi_id)
        features = [row[name] or 0 for name in ("capitalization", "digit_position", "number_type")]
        assert token_type(word) == (type_of(file.element(xmi_id)), *features), word
