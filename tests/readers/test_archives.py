import gzip
import io
import resource
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from clinicas import annotate, read_all
from tests.support import command, files, make_xmi


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


MEMBERS = {
    "./ward/a.txt": b"One",
    "__MACOSX/ward/._a.txt": b"\x00\x05",
    "b.xmi.gz": gzip.compress(make_xmi("Two")),
    "inner.zip": zipped({"c": b"Three", "d.csv": b"id,text\n7,Four\n"}),
}


@pytest.mark.parametrize(("name", "pack"), [("notes.zip", zipped), ("notes.tar.gz", tarred), ("notes.tgz", tarred)])
def test_archives_are_read_like_folders(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(MEMBERS))
    found = [
        (document.name.partition("/")[2] or document.name, document.text) for document in read_all(tmp_path / name)
    ]
    assert found == [("ward/a.txt", "One"), ("b.xmi", "Two"), ("inner.zip/c", "Three"), ("7", "Four")]


def test_no_name_leaves_the_output_folder_or_overwrites_another(tmp_path):
    names = ["../x", "/x", "..\\x", "a/../../x", "x", "X", "x.xmi", "con", "é" * 300, "é" * 301, "a:b", "a?b"]
    (tmp_path / "in").mkdir()
    (tmp_path / "in/x").write_text("a file")
    contents = {name: make_xmi(f"member {n}") if "xmi" in name else f"member {n}" for n, name in enumerate(names)}
    (tmp_path / "in/notes.zip").write_bytes(zipped(contents))
    ids = [*names, "..", ".hidden", "x~2", "x", "x", "notes.zip/x"]
    rows = "".join(f"{name},row {number}\n" for number, name in enumerate(ids))
    (tmp_path / "in/notes.csv").write_text(f"id,text\n{rows}", encoding="utf-8")
    summary = annotate(tmp_path / "in", tmp_path / "deep/out", "fast", workers=1)
    written = files(tmp_path / "deep", hidden=False)
    assert summary.n_notes == len({name.casefold() for name in written}) == 1 + len(names) + len(ids)
    assert all(name.startswith("out/") for name in written)
    assert b"a file" in written["out/x.xmi"]
    assert {path.name for path in tmp_path.iterdir()} == {"in", "deep"}


def repeated(start, piece, n_megabytes):
    """Returns gzip members laid end to end, which unpack as one file."""
    return gzip.compress(start) + gzip.compress(piece * (1_000_000 // len(piece))) * n_megabytes


def zip_that_claims(n_bytes):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.txt", b"x")
        archive.filelist[0].file_size = n_bytes
    return file.getvalue()


def nested(depth):
    return gzip.compress(nested(depth - 1)) if depth else b"No fever."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("note.txt.gz", repeated(b"", b"fever ", 5000), "--max-characters"),
        ("note.xmi.gz", repeated(b"<xmi:XMI>", b"<a/>", 5000), "--max-xmi-megabytes"),
        ("line.csv.gz", repeated(b"id,text\n1,", b"a", 5000), "a line is longer than the limit"),
        ("cell.csv.gz", repeated(b'id,text\n1,"', b"a" * 999 + b"\n", 5000), "a cell is far over --max-characters"),
        ("twice.xmi.gz", gzip.compress(repeated(b"<xmi:XMI>", b" ", 5000)), "--max-expansion"),
        ("large.zip", zip_that_claims(10**12), "--max-expansion"),
        ("deep.gz", nested(50), "nested deeper than the limit of 4"),
        ("deep.xmi", make_xmi("x", "<a>" * 1_000_000), "nested"),
        ("short.csv.gz", gzip.compress(b"id,text\n1,No fever.")[:-9], "damaged or cut short"),
        ("short.xlsx", zlib.compress(b"No fever."), "damaged or cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused_in_little_time_and_memory(tmp_path, name, content, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (900_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    (tmp_path / name).write_bytes(content)
    arguments = command("annotate", name, "-o", "out", "-p", "fast")
    result = subprocess.run(arguments, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and line.startswith(name) and cause in line
