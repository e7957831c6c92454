import pytest

from clinicas import InputError, read
from tests.support import make_xmi

NOTE = "Temp 38 °C – “achy”.\r\nNo café au lait spots.\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "windows-1252"])
def test_every_usual_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "note").write_bytes(NOTE.encode(encoding))
    assert read(tmp_path / "note").text == NOTE


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_an_empty_note(tmp_path, content):
    (tmp_path / "note").write_bytes(content)
    assert read(tmp_path / "note").text == ""


@pytest.mark.parametrize("name", ["note.XMI", "note.xml", "note"])
def test_xmi_is_known_by_its_content_too(tmp_path, name):
    (tmp_path / name).write_bytes(b'\xef\xbb\xbf<?xml version="1.0"?>\n<!-- saved -->' + make_xmi("No fever."))
    assert read(tmp_path / name).text == "No fever."


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "note").open("wb") as file:
        file.truncate(1 << 36)
    with pytest.raises(InputError, match="limit of 12,000,000 characters"):
        read(tmp_path / "note")


def test_rtf_gives_its_text(tmp_path):
    markup = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}{\*\generator Fever;}\b No\b0  caf\'e9 \u-10179?\u-8638?\par \{x\}}"
    (tmp_path / "note").write_text(markup)
    assert read(tmp_path / "note").text == "No café 🙂\n{x}"
    (tmp_path / "note").write_text(markup[:-12])
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path / "note")


@pytest.mark.parametrize("text", ["Patient, Note\n", "Date: today, text sent", "Note: ID, text"])
def test_a_note_is_not_mistaken_for_a_table(tmp_path, text):
    (tmp_path / "note.txt").write_text(f"{text}No fever.")
    assert read(tmp_path / "note.txt").text == f"{text}No fever."
