"""An id is never changed, and notes that share one stay apart."""

from clinicas import annotate
from tests.support import table

NOTES = "id,patient_id,text\n1,ann,Has gout.\n1,bob,Has asthma.\n1,bob,Has asthma.\n2,cy,Has zoster.\n"
EXPECTED = [("1", "ann"), ("1", "bob"), ("2", "cy")]


def identities(path):
    return [(row["document"], row["patient"]) for row in table(path)]


def test_only_the_file_of_a_repeated_id_has_a_suffix(tmp_path):
    (tmp_path / "notes.csv").write_text(NOTES)
    out = tmp_path / "out"
    for n_kept in (0, 3):
        summary = annotate(tmp_path / "notes.csv", out, "fast", workers=1, formats=["xmi", "csv", "omop"])
        assert (summary.n_notes, summary.n_kept, summary.n_renamed, summary.n_duplicates) == (3, n_kept, 1, 1)
    assert identities(out / "documents.csv") == EXPECTED
    mentions = [(row["patient"], row["text"]) for row in table(out / "mentions.csv")]
    assert mentions == [("ann", "gout"), ("bob", "asthma"), ("cy", "zoster")]
    assert sorted(path.name for path in out.glob("*.xmi")) == ["1.xmi", "1~2.xmi", "2.xmi"]
    # Row 1 of OMOP's NOTE could be either patient's.
    assert [row["note_id"] for row in table(out / "note_nlp.csv")] == ["-1", "-2", "2"]
    annotate(out, tmp_path / "again", "fast", workers=1, formats=["csv"])
    assert identities(tmp_path / "again/documents.csv") == EXPECTED
