"""Reads a file that a test holds in memory."""

from io import BytesIO

from clinicas import InputError
from clinicas.readers.files import read_file
from clinicas.readers.note import Note
from clinicas.readers.options import ReadOptions


def results(name, content, **options):
    """Returns each note's name, patient, date and text; then the failures; then the notices."""
    chosen = ReadOptions().updated(**options)
    notes, failures, notices = [], [], []
    for item in read_file(BytesIO(content.encode() if isinstance(content, str) else content), name, chosen):
        if not isinstance(item, Note):
            (failures if item.is_failure else notices).append(f"{item.place}: {item.cause}")
            continue
        try:
            document = item.to_document(chosen)
            notes.append((document.name, document.patient, document.iso_date, document.text))
        except InputError as error:
            failures.append(f"{item.place}: {error}")
    assert not [message for message in failures + notices if "SECRET" in message]
    return notes, failures, notices


def notes(name, content, **options):
    found, failures, _ = results(name, content, **options)
    assert failures == []
    return found


def texts(name, content, **options):
    return [text for *_, text in notes(name, content, **options)]


def refusal(name, content, **options):
    """Returns the one message of a file that gives no note."""
    found, failures, _ = results(name, content, **options)
    assert found == [] and len(failures) == 1
    return failures[0]
