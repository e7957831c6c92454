import pytest

from clinicas.xmi.offsets import Offsets
from tests.support import random_note


@pytest.mark.parametrize("seed", range(30))
def test_offsets_agree_with_the_utf16_codec(seed):
    text = random_note(seed)
    units = [len(text[:index].encode("utf-16-le")) // 2 for index in range(len(text) + 1)]
    offsets = Offsets(text)
    assert list(offsets.to_utf16(range(len(text) + 1))) == units
    assert [offsets.span_from_utf16(0, unit)[1] for unit in units] == list(range(len(text) + 1))


@pytest.mark.parametrize(
    ("span", "reason"),
    [((0, 2), "splits"), ((0, 5), "not a span"), ((3, 1), "not a span"), ((-1, 1), "not a span")],
)
def test_impossible_offsets_are_refused(span, reason):
    with pytest.raises(ValueError, match=reason):
        Offsets("a🙂b").span_from_utf16(*span)
