"""Records which characters BERT's tokenizer drops, takes for a space, or makes a word of their own."""

import json
import sys
from itertools import groupby

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from clinicas.models.word_pieces import CHARACTERS, UNKNOWN

_SURROGATES = range(0xD800, 0xE000)


def main() -> None:
    tokenizer = Tokenizer(models.WordPiece({UNKNOWN: 0, "a": 1, "b": 2, "ab": 3}))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    compiled = tokenizer.compile()
    kinds = {(3,): "dropped", (1, 2): "space", (1, 0, 2): "alone"}

    def kind_of(code: int) -> str | None:
        return None if code in _SURROGATES else kinds.get(tuple(compiled.encode(f"a{chr(code)}b").ids))

    # Each is the inside of a regular expression's character class.
    ranges = dict.fromkeys(kinds.values(), "")
    for kind, group in groupby(range(sys.maxunicode + 1), kind_of):
        if kind:
            codes = list(group)
            ranges[kind] += rf"\U{codes[0]:08x}-\U{codes[-1]:08x}"
    CHARACTERS.write_text(json.dumps(ranges, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
