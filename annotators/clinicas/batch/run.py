"""Runs a job: skips what the folder already holds, annotates the rest, and gathers the tables."""

import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from tqdm import tqdm

from clinicas.batch import record
from clinicas.batch.checkpoint import Entry, Ledger
from clinicas.batch.digests import installed_digests, job_digests
from clinicas.batch.executors import Pool, Result, count_cores, dask_pool, local_pool
from clinicas.batch.note_files import WriteFiles, Written
from clinicas.batch.plan import Plan
from clinicas.batch.record import Summary
from clinicas.batch.whole_files import OutputFolder, open_output
from clinicas.config.options import STANDARD_INPUT
from clinicas.errors import ClinicasError, OutputError, UsageError
from clinicas.pipeline.job import Job
from clinicas.pipeline.job_file import read_job, write_job
from clinicas.pipeline.pipeline import build
from clinicas.readers.files import read_file
from clinicas.readers.note import Item, Note, Problem, printable
from clinicas.workers.process import Outcome, for_workers
from clinicas.writers.format import Gathering
from clinicas.writers.omop_vocabulary import check_vocabulary, vocabulary_stamp

_MAX_BATCH_NOTES = 64
_MAX_BATCH_BYTES = 100_000
# A batch is at most this share of a worker's notes so far, so that workers finish together.
_BATCHES_A_WORKER = 24
_BATCHES_AHEAD = 3


def annotate(
    inputs: str | Path | Iterable[str | Path] | None,
    output: str | Path,
    pipeline: str | Path = "default",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    engines: Mapping[str, str] | None = None,
    **options: Any,
) -> Summary:
    """Does what `clinicas annotate` does, and likewise names each failure on standard error.

    Args:
        inputs: Files and folders, or None for those that the job file lists.
        output: The folder to write to. What it already holds of this job is not done again.
        pipeline: `default`, `fast`, or the path of a job file.
        workers: How many processes to use; one a core by default.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        engines: For a stage's name, the engine to use in place of the pipeline's.
        **options: The command's other options, such as `formats=["csv"]` or `text_column="body"`.

    Raises:
        UsageError: The job is wrong, and nothing was done.
        OutputError: The run had to stop. Calling again resumes it.
    """
    job = read_job(pipeline).updated(inputs=inputs, **options).with_engines(engines or {})
    return run_job(job, Path(output), workers, scheduler)


def run_job(job: Job, output: Path, workers: int | None = None, scheduler: str | None = None) -> Summary:
    if not job.inputs:
        raise UsageError("name a file or folder to annotate")
    if not job.formats or (workers is not None and workers < 1):
        raise UsageError("a run needs at least one format and one worker")
    if job.omop_vocabulary:
        check_vocabulary(job.omop_vocabulary)
    installed = installed_digests()
    digests = installed | job_digests(job, build(job))
    try:
        with ExitStack() as stack:
            plan = stack.enter_context(closing(Plan(job, output)))
            try:
                output.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UsageError(f"cannot create {output}: {error.strerror}") from error
            ledger = stack.enter_context(closing(Ledger(output)))
            folder = stack.enter_context(open_output(output))
            if "omop" in job.formats:
                job = replace(job, nlp_date=ledger.first_day(job.nlp_date))
            bar = stack.enter_context(tqdm(total=plan.n_notes, unit="note", leave=False, disable=None))
            run = _Run(job, plan, ledger, folder, digests, bar)
            assignment = WriteFiles(for_workers(job, folder.scratch), folder, tuple(installed.items()))
            count = workers or count_cores()
            with dask_pool(assignment, scheduler, _tell) if scheduler else local_pool(assignment, count) as pool:
                run.annotate(pool)
            return run.finish()
    except (OSError, sqlite3.Error) as error:
        raise OutputError(f"cannot write to {output}: {getattr(error, 'strerror', None) or error}") from error


def _tell(line: str) -> None:
    tqdm.write(line, file=sys.stderr)


@dataclass(frozen=True, slots=True)
class _Task:
    position: int
    # What stands before the note's place in a message: the folder as the user named it.
    folder: str
    note: Note
    digest: bytes


class _Run:
    def __init__(
        self, job: Job, plan: Plan, ledger: Ledger, output: OutputFolder, digests: dict[str, str], bar: "tqdm[Any]"
    ) -> None:
        self._job, self._plan, self._ledger, self._output, self._digests = job, plan, ledger, output, digests
        self._bar = bar
        self._summary = Summary()
        self._previous = record.finished_run(output)
        # Of every note, in order. With the job, it decides the tables.
        self._all_notes = sha256()
        self._is_all_read = True

    def _items(self) -> Iterator[tuple[str, str, Item]]:
        for path, name in self._plan.files():
            folder = path[: -len(name)] if path != str(STANDARD_INPUT) else ""
            try:
                with nullcontext(sys.stdin.buffer) if path == str(STANDARD_INPUT) else Path(path).open("rb") as stream:
                    yield from ((folder, name, item) for item in read_file(stream, name, self._job))
            except OSError as error:
                yield folder, name, Problem(printable(name), f"cannot read it: {error.strerror}", ends_file=True)

    def _tasks(self) -> Iterator[_Task]:
        """Yields the notes that the folder does not hold yet."""
        salt = repr(sorted(self._digests.items())).encode()
        for position, (folder, file_name, item) in enumerate(self._items()):
            if isinstance(item, Problem):
                self._is_all_read &= not item.ends_file
                self._report(position, folder, item)
                continue
            note = self._plan.add_note(position, item, file_name)
            self._all_notes.update(digest := note.digest(salt))
            entry = self._ledger.find(note.name)
            if entry and entry.digest == digest and self._has_files(entry.sizes):
                self._summary.n_kept += 1
                self._count(entry)
                continue
            if entry:
                self._ledger.forget(note.name)
            yield _Task(position, folder, note, digest)

    def _has_files(self, sizes: dict[str, int]) -> bool:
        return all(self._output.size(name) == size for name, size in sizes.items())

    def _batches(self, pool: Pool) -> Iterator[list[_Task]]:
        batch: list[_Task] = []
        n_bytes = 0
        for n_before, task in enumerate(self._tasks()):
            batch.append(task)
            n_bytes += len(task.note.content)
            wanted = min(_MAX_BATCH_NOTES, n_before // (_BATCHES_A_WORKER * pool.capacity()))
            if len(batch) >= wanted or n_bytes >= _MAX_BATCH_BYTES:
                yield batch
                batch, n_bytes = [], 0
        yield from [batch] if batch else []

    def annotate(self, pool: Pool) -> None:
        (self._output.path / record.RUN_FILE).unlink(missing_ok=True)
        self._output.write(record.JOB_FILE, write_job(self._job, self._output.path))
        running: dict[Result, list[_Task]] = {}
        for batch in self._batches(pool):
            # An outdated entry must be gone for good before its files are replaced.
            self._ledger.commit()
            running[pool.submit([task.note for task in batch])] = batch
            while len(running) >= _BATCHES_AHEAD * pool.capacity():
                self._collect(running)
        while running:
            self._collect(running)

    def _collect(self, running: dict[Result, list[_Task]]) -> None:
        # It wakes each second, since workers may join, and Windows cannot interrupt a wait.
        for future in wait(running, 1, FIRST_COMPLETED).done:
            if future.cancelled() or future.exception():
                raise OutputError("the scheduler was lost, or its workers keep dying or lack clinicas")
            if isinstance(outcomes := future.result(), ClinicasError):
                raise outcomes
            for task, outcome in zip(running.pop(future), outcomes, strict=True):
                self._settle(task, outcome)
            self._ledger.commit()

    def _settle(self, task: _Task, outcome: Outcome) -> None:
        if outcome.error:
            self._report(task.position, task.folder, Problem(task.note.place, outcome.error), task.note.name)
            return
        written: Written = outcome.result
        entry = Entry(task.digest, written.sizes, written.n_words, written.n_mentions)
        self._ledger.add(task.note.name, entry, written.packed_parts)
        self._count(entry)

    def _count(self, entry: Entry) -> None:
        self._summary.n_notes += 1
        self._summary.n_words += entry.n_words
        self._summary.n_mentions += entry.n_mentions
        self._bar.update()

    def _report(self, position: int, folder: str, problem: Problem, document: str | None = None) -> None:
        _tell(f"{printable(folder)}{problem.place}: {problem.cause}")
        if problem.is_failure:
            self._plan.add_failure(position, problem, document)
            self._summary.n_failed += 1
            self._bar.update()

    def finish(self) -> Summary:
        job, plan, output, summary = self._job, self._plan, self._output, self._summary
        summary.n_renamed = plan.n_renamed
        self._all_notes.update(repr((summary.n_notes, job.nlp_date, vocabulary_stamp(job.omop_vocabulary))).encode())
        digests = self._digests | {"notes": self._all_notes.hexdigest()}
        is_current = summary.n_kept == summary.n_notes and self._previous.get("sha256") == digests
        for name, kind in plan.tables.items():
            if not (is_current and self._has_files({name: self._previous["tables"][name]})):
                with output.create(name) as file:
                    parts = partial(self._parts, name)
                    processed = job.nlp_date or date.today()
                    kind.gather(Gathering(name, parts, file, processed, job.omop_vocabulary))
        record.write_failures(output, plan.failures())
        if not is_current:
            # A file that could not be read today may hold finished notes, which tomorrow's run should find.
            self._ledger.rewrite(plan.names() if self._is_all_read else None, output)
        record.write_run(output, summary, digests, {name: output.size(name) for name in plan.tables})
        return summary

    def _parts(self, file: str) -> Iterator[bytes]:
        return self._ledger.parts(self._plan.names(), file)
