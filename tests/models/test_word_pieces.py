import random

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from clinicas.config.settings import RESOURCES
from clinicas.models.word_pieces import WordPieces
from tests.support import NOTES


def test_the_pieces_are_those_of_berts_tokenizer():
    pieces = WordPieces(RESOURCES / "encoder/vocab.txt")
    tokenizer = Tokenizer(models.WordPiece(pieces.numbers))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    reference = tokenizer.compile()
    generator = random.Random(1)
    rare = [chr(code) for code in [*range(0x3100), *generator.sample(range(0xE000, 0x30000), 2000)]]
    parts = [*"abeZ19-.'/ \t\u00ad\u0301µ°İΣßﬁ≠한中🤒\ufffd", "##", "itis", "Hyper"]
    words = ["", "x" * 20_000, "telecommunications" * 9, "[CLS]", "ΟΔΟΣ", *(f"a{character}B" for character in rare)]
    words += ["".join(generator.choices(parts, k=generator.randint(1, 8))) for _ in range(5000)]
    words += (NOTES / "discharge_summary.txt").read_text(encoding="utf-8").split()
    for word in words:
        assert pieces.split(word) == list(reference.encode(word).ids), word
