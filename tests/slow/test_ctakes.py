"""What `benchmarks/interop.py` leaves out: each kind of dictionary, and cTAKES 6's own runner."""

import re
import subprocess
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from benchmarks.ctakes.process import CORE, FULL, descriptor, java, start_ctakes
from clinicas import Document, annotate, read
from clinicas.cli import main
from clinicas.xmi.reading import read_xmi
from tests.support import DEFAULT_LAYERS, NOTES, SITE_BSV, SITE_SCRIPT, elements, files, random_note
from tests.xmi.old_release import XMI as OLD_XMI
from tests.xmi.test_details import potassium, random_document, taper

pytestmark = pytest.mark.slow
TEXT = "The nurse saw chest pain and a chronic cough. Chest, with sharp pain. A cold, MS, aspirin, Ménière's disease.\n"
JDBC = {"jdbcDriver": "org.hsqldb.jdbcDriver", "jdbcUser": "sa", "jdbcPass": "", "rareWordTable": "cui_terms"}
TABLES = {"tuiTable": "tui", "prefTermTable": "prefTerm", "snomedct_usTable": "long", "rxnormTable": "long"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "notes").mkdir()
    (folder / "notes/note.txt").write_text(TEXT, encoding="utf-8")
    (folder / "site.bsv").write_text(SITE_BSV)
    # SQL spells a character's code without the u.
    statements = re.sub(r"(?<=,)'(?=[Mm]\\u)", "U&'", SITE_SCRIPT).replace("\\u", "\\").splitlines()[1:]
    subprocess.run([*java(FULL), Path(__file__).with_name("WriteHsqldb.java"), *statements], cwd=folder, check=True)
    with start_ctakes(FULL, folder) as ctakes:
        yield folder, ctakes


@pytest.mark.parametrize(
    ("component", "specification"),
    [
        ("DefaultJCasTermAnnotator", descriptor(bsvPath="site.bsv")),
        ("DefaultJCasTermAnnotator minimumSpan=2", descriptor(consumer="Precision", bsvPath="site.bsv")),
        ("DefaultJCasTermAnnotator", descriptor(consumer="SemanticCleanup", bsvPath="site.bsv")),
        ("OverlapJCasTermAnnotator", descriptor(bsvPath="site.bsv")),
        ("DefaultJCasTermAnnotator", descriptor("Jdbc", jdbcUrl="jdbc:hsqldb:file:site", **JDBC, **TABLES)),
    ],
    ids=["default", "precision", "cleanup", "overlap", "hsqldb"],
)
def test_the_same_piper_and_dictionary_give_the_same_mentions(site, tmp_path, component, specification):
    folder, ctakes = site
    (path := folder / f"{tmp_path.name}.xml").write_text(specification)
    lines = ["load DefaultTokenizerPipeline", f"add {component} LookupXml={path}"]
    ctakes.run("text", folder / "notes", lines, tmp_path / "theirs")
    (tmp_path / "site.piper").write_text("\n".join([*lines, "writeXmis"]))
    assert main(["piper", "-p", f"{tmp_path}/site.piper", "-i", f"{folder}/notes", "-o", f"{tmp_path}/ours"]) == 0
    theirs, ours = (
        {(m.begin, m.end, m.group, frozenset(m.concepts)) for m in read(tmp_path / side / "note.txt.xmi").mentions}
        for side in ("theirs", "ours")
    )
    assert theirs == ours != set()


def test_ctakes_6_reads_our_output_folder_and_writes_the_same_tables(tmp_path):
    (tmp_path / "odd").mkdir()
    for seed in range(20):
        (tmp_path / f"odd/{seed}.txt").write_text(
            f"No fever. {random_note(seed)}".replace("\x00", ""), encoding="utf-8"
        )
    stages = ["chunks", "assertion", "roles", "relations", "paragraphs", "lists", "quantities"]
    annotate([NOTES, tmp_path / "odd"], tmp_path / "xmi", stages=stages)
    annotate(NOTES, tmp_path / "ours", formats="token-bsv")
    (tmp_path / "a.piper").write_text("reader XmiTreeReader\nadd TokenTableFileWriter\nwriteXmis again")
    runner = ["org.apache.ctakes.core.pipeline.PiperFileRunner", "-p", "a.piper", "-i", "xmi", "-o", "theirs"]
    subprocess.run([*java(CORE), *runner], cwd=tmp_path, check=True, capture_output=True)
    assert len(files(tmp_path / "again")) == len(files(tmp_path / "xmi", hidden=False))
    assert read(tmp_path / "again/clinic_visit.xmi").mentions == read(tmp_path / "xmi/clinic_visit.txt.xmi").mentions
    assert files(tmp_path / "theirs")["clinic_visit_table.BSV"] == files(tmp_path / "ours")["clinic_visit_table.BSV"]


def test_statuses_attributes_and_edits_come_back_from_ctakes_6_and_its_writers(tmp_path):
    (tmp_path / "xmi").mkdir()
    edited = read_xmi(OLD_XMI)
    edited.frames, edited.chains[0].members = [], edited.chains[0].members[::-1]
    edited.mentions[0].planned = edited.mentions[1].normal = True
    del edited.mentions[2:4], edited.events[::3]
    documents = {"taper": taper(), "potassium": potassium(), "visit": edited}
    documents |= {str(seed): random_document(seed) for seed in range(5)}
    for name, document in documents.items():
        (tmp_path / f"xmi/{name}.xmi").write_bytes(replace(document, name=name).to_xmi())
    writers = ["SemanticTableFileWriter", "pretty.html.HtmlTextWriter", "pretty.plaintext.PrettyTextWriterFit"]
    (tmp_path / "a.piper").write_text("\nadd ".join(["reader XmiTreeReader\nwriteXmis again", *writers]))
    runner = ["org.apache.ctakes.core.pipeline.PiperFileRunner", "-p", "a.piper", "-i", "xmi", "-o", "theirs"]
    subprocess.run([*java(CORE), *runner], cwd=tmp_path, check=True, capture_output=True)
    for name in documents:
        ours, again = read(tmp_path / f"xmi/{name}.xmi"), read(tmp_path / f"again/{name}.xmi")
        assert (again.mentions, again.relations, again.chains) == (ours.mentions, ours.relations, ours.chains)


def test_ctakes_6_reads_our_date(tmp_path):
    (tmp_path / "a.xmi").write_bytes(Document("No fever.", "7", id="7", patient="p", date=date(2024, 3, 2)).to_xmi())
    command = [*java(CORE), Path(__file__).with_name("ReadDate.java"), tmp_path / "a.xmi"]
    assert "dates 2024-03-02 2024-03-02" in subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_ctakes_labels_roles_on_our_parse_of_its_emoji_tokens(site, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text("She felt 🤒 and took aspirin. It helped 🙂", encoding="utf-8")
    site[1].run("text", tmp_path / "notes", ["sections", "sentences", "tokens"], tmp_path / "tokens")
    annotate(tmp_path / "tokens", tmp_path / "parsed", stages=["dependencies"])
    site[1].run("xmi", tmp_path / "parsed", ["chunks", "roles"], tmp_path / "roles")
    assert "take.01" in [proposition.roleset for proposition in read(tmp_path / "roles/a.txt.xmi").propositions]


def test_ctakes_coreference_finds_its_markables_in_our_trees(site, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text("The patient has a mass in the liver. It is large. She has no fever.")
    annotate(tmp_path / "notes", tmp_path / "parsed", stages=[*DEFAULT_LAYERS, "constituents"])
    site[1].run("xmi", tmp_path / "parsed", ["add DeterministicMarkableAnnotator"], tmp_path / "marked")
    xmi = (tmp_path / "marked/a.xmi").read_bytes()
    assert len(elements(xmi, "TopTreebankNode")) == 3
    assert {"The patient", "the liver", "It"} <= {
        read_xmi(xmi).text[int(e.get("begin")) : int(e.get("end"))] for e in elements(xmi, "Markable")
    }
