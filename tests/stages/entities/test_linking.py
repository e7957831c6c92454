import pytest

from clinicas.config.settings import EMBEDDED, Settings
from clinicas.stages.clinical.lexicon import Lexicon
from clinicas.stages.entities.linking import Linker
from clinicas.stages.entities.matches import method_of
from clinicas.terminology.lookup import meaning_in_group
from clinicas.terminology.opening import open_dictionaries

DICTIONARIES = open_dictionaries((EMBEDDED,))


@pytest.fixture(scope="module")
def linker():
    return Linker(DICTIONARIES, Lexicon(Settings().clinical))


@pytest.mark.parametrize(
    ("phrase", "group", "term", "method"),
    [
        ("nausua", "finding", "nausea", "spelling"),
        ("lisinoprl", "drug", "lisinopril", "spelling"),
        ("pnuemothorax", "disorder", "pneumothorax", "spelling"),
        ("esoph perforation", "disorder", "esophageal perforation", "abbreviation"),
        ("diverticulit", "disorder", "diverticulitis", "abbreviation"),
        ("smouldering diverticulitis", "disorder", "diverticulitis", "broader"),
        ("acute on chronic pancreatitis", "disorder", "acute pancreatitis", "broader"),
    ],
)
def test_what_lookup_misses_is_linked(linker, phrase, group, term, method):
    entry, flags = linker.link(phrase, group, None, None, 0, [])
    assert set(entry.concepts) >= set(meaning_in_group(DICTIONARIES, term, group).concepts[:1])
    assert method_of(flags) == method


@pytest.mark.parametrize(
    ("phrase", "group"),
    [
        ("hyptension", "disorder"),
        ("hypekalemia", "disorder"),
        ("hydrazyzine", "drug"),
        ("prednislone", "drug"),
        ("velotrazepam", "drug"),
        ("pseudo appendicitis", "disorder"),
        ("non healing infection", "disorder"),
        ("tear glucose", "lab"),
    ],
)
def test_a_close_call_or_a_reversing_word_gives_no_code(linker, phrase, group):
    assert linker.link(phrase, group, None, None, 0, [])[0] is None


def test_an_everyday_word_does_not_get_the_one_sense_that_the_corpus_showed(linker):
    assert linker.link("scope", "procedure", None, "laryngoscopy", 1, [])[0] is None
    assert linker.link("laryngo", "procedure", None, "laryngoscopy", 1, [])[0].group == "procedure"


def test_a_product_has_the_codes_of_all_its_parts(linker):
    entry, flags = linker.link("amlodipine/metformin", "drug", None, None, 0, [])
    parts = (meaning_in_group(DICTIONARIES, name, "drug").concepts for name in ("amlodipine", "metformin"))
    assert (set(entry.concepts), method_of(flags)) == (set().union(*parts), "parts")
