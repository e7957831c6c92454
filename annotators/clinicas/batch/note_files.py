"""A worker's part in a run: annotating a note, writing its files, and rendering its part of each table."""

import errno
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from clinicas.batch.checkpoint import pack
from clinicas.batch.digests import installed_digests
from clinicas.batch.formats import formats_of
from clinicas.batch.whole_files import OutputFolder
from clinicas.errors import InputError, OutputError, ResourceError
from clinicas.pipeline import Pipeline
from clinicas.pipeline.pipeline import build
from clinicas.readers.note import Note
from clinicas.workers.process import Assignment
from clinicas.writers.format import NoteFormat, RunFormat

# Other errors are the fault of one note's name or place.
_ENDS_THE_RUN = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.EFBIG}


@dataclass(frozen=True, slots=True)
class Written:
    n_words: int
    n_mentions: int
    sizes: dict[str, int] = field(default_factory=dict)
    packed_parts: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class WriteFiles(Assignment):
    output: OutputFolder
    installed: tuple[tuple[str, str], ...]

    def start(self) -> Callable[[Note], Written]:
        # On a cluster, this machine may not be set up like the one that began the run.
        if not self.output.scratch.is_dir():
            raise ResourceError(f"a worker cannot see {self.output.path}; all machines must share it at that path")
        if differing := set(self.installed) - installed_digests().items():
            raise ResourceError(f"a worker has other {min(differing)[0]} files; install the same clinicas everywhere")
        return partial(self._annotate, build(self.job), formats_of(self.job))

    def _annotate(self, pipeline: Pipeline, formats: list[NoteFormat | RunFormat], note: Note) -> Written:
        document = pipeline(note.to_document(self.job))
        document.output_stem = note.stem if "html" in self.job.formats else ""
        written = Written(len(document.text.split()), len(document.mentions))
        files = {}
        for chosen in formats:
            if isinstance(chosen, NoteFormat):
                files[chosen.path_of(note.stem)] = chosen.render(document)
            else:
                parts = zip(chosen.files, chosen.render(document), strict=True)
                written.packed_parts.update((name, pack(part)) for name, part in parts if part)
        for name, data in files.items():
            try:
                self.output.write(name, data)
            except OSError as error:
                ends_the_run = error.errno in _ENDS_THE_RUN or not self.output.scratch.is_dir()
                raise (OutputError if ends_the_run else InputError)(f"cannot write {name}: {error.strerror}") from error
            written.sizes[name] = len(data)
        return written
