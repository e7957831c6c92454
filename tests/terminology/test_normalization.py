import pytest

from clinicas import read
from clinicas.terminology.normalization import norm, term_parts
from tests.support import load_strictly, select


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("Hodgkin's diseases, NOS", "disease hodgkin"),
        ("Fractures of the Vertebrae", "fracture vertebra"),
        ("Ménière’s disease", "disease meniere"),
        ("oesophageal varices", "esophageal varix"),
        ("aerosol for the toes", "aerosol for toe"),
    ],
)
def test_norm(term, expected):
    assert norm(term) == expected


@pytest.mark.parametrize(
    "pair",
    [
        "haemorrhage hemorrhages",
        "oedema EDEMA",
        "foetal fetal",
        "tumours tumor",
        "catheterisation catheterization",
        "metastases metastasis",
        "emboli embolus",
        "feet foot",
        "sinuses sinus",
        "abscesses abscess",
        "headaches headache",
    ],
)
def test_variants_are_one_term(pair):
    assert term_parts(pair.split()[0]) == term_parts(pair.split()[1])


def test_norms_are_written_to_the_tokens(nlp, tmp_path):
    xmi = nlp("Both vertebrae showed haemorrhages, 2 of them.").to_xmi()
    words = select(load_strictly(xmi), "syntax.WordToken")[:4]
    expected = ["both", "vertebra", "show", "hemorrhage"]
    assert [word.normalizedForm for word in words] == [word.canonicalForm for word in words] == expected
    (tmp_path / "a.xmi").write_bytes(xmi)
    assert read(tmp_path / "a.xmi").tokens.norms[:4] == expected
