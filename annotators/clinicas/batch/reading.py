"""Reads a run's notes, in order. A rerun reads them all before it changes anything, and then again those to do."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast

from clinicas.batch.plan import Plan, PlannedNote
from clinicas.batch.progress import Progress
from clinicas.config.options import STANDARD_INPUT
from clinicas.errors import OutputError
from clinicas.pipeline.job import Job
from clinicas.readers.files import read_file
from clinicas.readers.note import Item, Note, Problem, printable
from clinicas.results.manifest import Origin


@dataclass(frozen=True, slots=True)
class Task:
    """A note to annotate."""

    # Its place among all the run's notes and problems.
    position: int
    # What stands before the note's place in a message: the folder as the user named it.
    folder: str
    note: Note
    origin: Origin

    @property
    def key(self) -> str:
        """Tells it from the run's other notes, some of which may have its id."""
        return self.origin.name


def _origin(key: str, note: Note) -> Origin:
    text = sha256()
    for part in (note.content, *note.further_parts):
        text.update(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
    return Origin(key, note.digest(b"").hex(), text.digest()[:16].hex())


def _folder_of(path: str, name: str) -> str:
    return "" if path == str(STANDARD_INPUT) else path[: -len(name)]


class NoteReader:
    """Reads the files of a plan. `stack` closes the copies that it makes of pipes."""

    def __init__(self, job: Job, plan: Plan, progress: Progress, stack: ExitStack) -> None:
        self._job, self._plan, self._progress, self._stack = job, plan, progress, stack
        self._copies: dict[str, IO[bytes]] = {}

    def tasks(self, *, will_reread: bool = False) -> Iterator[Task]:
        """Yields every note, adds it to the plan, and reports what cannot be read."""
        position = 0
        for path, name in self._plan.files():
            folder = _folder_of(path, name)
            for index, item in enumerate(self._items(path, name, will_reread)):
                position += 1
                if isinstance(item, Problem):
                    self._progress.report(position, folder, item)
                    continue
                if not (admitted := self._plan.admit(item, name)):
                    continue
                key, note = admitted
                origin = _origin(key, note)
                self._plan.add_note(PlannedNote(position, path, name, index, note.stem, origin))
                yield Task(position, folder, note, origin)

    def pending_tasks(self) -> Iterator[Task]:
        """Yields again the notes that the plan has not marked as kept. Raises OutputError if one has changed."""
        for (path, name), notes in groupby(self._plan.pending_notes(), lambda note: (note.path, note.file_name)):
            items = enumerate(self._items(path, name, False))
            for planned in notes:
                item = next((item for index, item in items if index == planned.item_number), None)
                note = replace(item, stem=planned.stem) if isinstance(item, Note) else None
                if not note or _origin(planned.origin.name, note) != planned.origin:
                    raise OutputError(f"{printable(path)} changed while it was being read")
                yield Task(planned.position, _folder_of(path, name), note, planned.origin)

    def _items(self, path: str, name: str, will_reread: bool) -> Iterator[Item]:
        try:
            with self._opened(path, will_reread) as stream:
                yield from read_file(stream, name, self._job)
        except OSError as error:
            yield Problem(printable(name), f"cannot read it: {error.strerror}", ends_file=True)

    @contextmanager
    def _opened(self, path: str, will_reread: bool) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            if path not in self._copies:
                is_standard = path == str(STANDARD_INPUT)
                stream = sys.stdin.buffer if is_standard else stack.enter_context(Path(path).open("rb"))
                if not will_reread or (not is_standard and stream.seekable()):
                    yield stream
                    return
                self._copies[path] = self._stack.enter_context(TemporaryFile())
                shutil.copyfileobj(cast(IO[bytes], stream), self._copies[path])
            self._copies[path].seek(0)
            yield self._copies[path]
