"""Runs a pipeline over files, in worker processes."""

import multiprocessing
import os
import signal
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

from clinicas.batch.plan import Task
from clinicas.cas.document import Document
from clinicas.errors import ClinicasError, InputError
from clinicas.pipeline import Pipeline
from clinicas.readers import read

WRITERS = {"xmi": Document.to_xmi, "jsonl": Document.to_json}
_MAX_TASKS_A_CALL = 8
_CALLS_AHEAD = 8


@dataclass(frozen=True, slots=True)
class Outcome:
    task: Task
    n_words: int = 0
    n_mentions: int = 0
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    pipeline: Pipeline
    output: Path
    formats: Sequence[str]
    max_characters: int

    def process(self, tasks: Sequence[Task]) -> list[Outcome]:
        return [self._attempt(task) for task in tasks]

    def _attempt(self, task: Task) -> Outcome:
        try:
            document = self.pipeline(read(task.source, name=task.name, max_characters=self.max_characters))
            for extension in self.formats:
                _write_whole(self.output / task.output_name(extension), WRITERS[extension](document))
        except InputError as error:
            return Outcome(task, error=str(error))
        except ClinicasError:
            raise
        except OSError as error:
            return Outcome(task, error=f"cannot read it: {error.strerror}")
        except Exception as error:
            # The message could quote the note, so only the kind of error and its place are told.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            return Outcome(task, error=f"internal error, please report it: {type(error).__name__} in {place}")
        return Outcome(task, len(document.text.split()), len(document.mentions))


def _write_whole(path: Path, data: bytes) -> None:
    """The file appears complete or not at all."""
    partial = path.with_name(f".clinicas-{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(job: Job, tasks: Sequence[Task], n_workers: int) -> Iterator[Outcome]:
    """Yields each task's outcome, in order."""
    n_workers = min(n_workers, len(tasks))
    if n_workers == 1:
        for task in tasks:
            yield from job.process([task])
        return
    size = max(1, min(_MAX_TASKS_A_CALL, len(tasks) // (_CALLS_AHEAD * n_workers)))
    waiting = deque(tasks[start : start + size] for start in range(0, len(tasks), size))
    while waiting:
        yield from _run_pool(job, waiting, n_workers)
        # A worker died, and took the pool with it. Each unfinished note is tried alone, to find the cause.
        suspects = [task for _ in range(min(len(waiting), _CALLS_AHEAD * n_workers)) for task in waiting.popleft()]
        alone: deque[Sequence[Task]] = deque([task] for task in suspects)
        while alone:
            yield from _run_pool(job, alone, 1)
            if alone:
                yield Outcome(alone.popleft()[0], error="the worker died on it, perhaps for lack of memory")


def _run_pool(job: Job, waiting: deque[Sequence[Task]], n_workers: int) -> Iterator[Outcome]:
    """Works through `waiting` until it is empty or a worker dies, removing only what is finished."""
    # Workers ignore Ctrl-C, so that they finish the file they are writing.
    pool = ProcessPoolExecutor(
        n_workers, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
    running: deque[Future[list[Outcome]]] = deque()
    try:
        while waiting:
            while len(running) < min(len(waiting), _CALLS_AHEAD * n_workers):
                running.append(pool.submit(job.process, waiting[len(running)]))
            outcomes = running.popleft().result()
            waiting.popleft()
            yield from outcomes
    except BrokenProcessPool:
        return
    finally:
        pool.shutdown(cancel_futures=True)
