"""A worker process. It reads notes from its standard input, and answers for each on its standard output."""

import errno
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

from clinicas.batch.digests import job_digests
from clinicas.batch.ledger import pack
from clinicas.batch.whole_files import OutputFolder
from clinicas.errors import ClinicasError, InputError, OutputError, ResourceError, describe_fault
from clinicas.pipeline import Pipeline
from clinicas.pipeline.job import Job
from clinicas.pipeline.pipeline import build
from clinicas.readers.note import Note
from clinicas.writers import FORMATS
from clinicas.writers.format import NoteFormat

# Other errors are the fault of one note's name or place.
_ENDS_THE_RUN = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.EFBIG}


@dataclass(frozen=True)
class Assignment:
    """What all the workers of one run are to do."""

    job: Job
    output: OutputFolder
    digests: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Outcome:
    error: str | None = None
    n_words: int = 0
    n_mentions: int = 0
    sizes: dict[str, int] = field(default_factory=dict)
    packed_parts: dict[str, bytes] = field(default_factory=dict, repr=False)


def _prepare(assignment: Assignment) -> Pipeline:
    """On a cluster, this machine may not be set up like the one that began the run."""
    if not assignment.output.scratch.is_dir():
        raise ResourceError(f"a worker cannot see {assignment.output.path}; all machines must share it at that path")
    pipeline = build(assignment.job)
    if differing := [name for name, _ in set(assignment.digests) - job_digests(assignment.job, pipeline).items()]:
        raise ResourceError(f"a worker has other {min(differing)} files; install the same clinicas on all machines")
    return pipeline


def _annotate(note: Note, pipeline: Pipeline, assignment: Assignment) -> Outcome:
    document = pipeline(note.to_document(assignment.job))
    outcome = Outcome(None, len(document.text.split()), len(document.mentions))
    files = {}
    for chosen in map(FORMATS.__getitem__, assignment.job.formats):
        if isinstance(chosen, NoteFormat):
            files[note.stem + chosen.ending] = chosen.render(document)
        else:
            parts = zip(chosen.files, chosen.render(document), strict=True)
            outcome.packed_parts.update((name, pack(part)) for name, part in parts if part)
    for name, data in files.items():
        try:
            assignment.output.write(name, data)
        except OSError as error:
            kind = OutputError if error.errno in _ENDS_THE_RUN or not assignment.output.scratch.is_dir() else InputError
            raise kind(f"cannot write {name}: {error.strerror}") from error
        outcome.sizes[name] = len(data)
    return outcome


def _answers(requests: IO[bytes]) -> Iterator[Outcome]:
    assignment = pickle.load(requests)
    pipeline = _prepare(assignment)
    yield Outcome()
    while True:
        for note in pickle.load(requests):
            try:
                yield _annotate(note, pipeline, assignment)
            except InputError as error:
                yield Outcome(str(error))
            except ClinicasError:
                raise
            except Exception as error:
                yield Outcome(describe_fault(error))


def main() -> None:
    # Whatever a library prints must not end up among the answers.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(value: Any) -> None:
        pickle.dump(value, replies)
        replies.flush()

    # These mean that the run is over, or was killed.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        try:
            for outcome in _answers(sys.stdin.buffer):
                reply(outcome)
        except ClinicasError as error:
            reply(error)
    os._exit(0)
