"""Keeps worker processes, and replaces one that dies or hangs. It runs in the command, or in a Dask worker."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from threading import Lock, Timer
from typing import Any

from clinicas.errors import ClinicasError, OutputError, ResourceError
from clinicas.readers.note import Note
from clinicas.readers.options import MEGABYTE
from clinicas.workers.process import Assignment, Outcome

# Ctrl-C is for the command, which then ends its workers.
_PROGRAM = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); import clinicas.workers.process as w; w.main()"
_MAX_START_SECONDS = 300
_MAX_TIMER_SECONDS = 1_000_000
# A worker may have been killed from outside, so a death is the note's fault only the second time.
_TRIES = 2


class _Worker:
    """A plain subprocess, since a Dask worker may not have multiprocessing children."""

    def __init__(self) -> None:
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-P", "-c", _PROGRAM]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | settings
        )
        self.is_late = False

    def ask(self, request: Any, seconds: float) -> Outcome | None:
        """Sends the request, if there is one, and returns the next answer. None means the worker is gone."""
        assert self.process.stdin and self.process.stdout
        timer = Timer(min(seconds, _MAX_TIMER_SECONDS), self._expire)
        timer.daemon = True
        timer.start()
        try:
            if request is not None:
                pickle.dump(request, self.process.stdin)
                self.process.stdin.flush()
            answer: Outcome | ClinicasError = pickle.load(self.process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None
        finally:
            timer.cancel()
        if isinstance(answer, ClinicasError):
            raise answer
        return answer

    def _expire(self) -> None:
        self.is_late = True
        self.process.kill()

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.__exit__(None, None, None)


class _Crew:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._lock = Lock()
        self._all: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._is_dismissed = False

    def _hire(self) -> _Worker:
        for _ in range(_TRIES):
            with self._lock:
                if self._is_dismissed:
                    raise OutputError("the run was stopped")
                if self._idle:
                    return self._idle.pop()
                self._all.add(worker := _Worker())
            if worker.ask(self._assignment, _MAX_START_SECONDS):
                return worker
            self._fire(worker)
        raise ResourceError("a worker process could not start, perhaps for lack of memory; try fewer --workers")

    def _fire(self, worker: _Worker) -> None:
        with self._lock:
            self._all.discard(worker)
        worker.stop()

    def _seconds(self, note: Note) -> float:
        return self._assignment.job.timeout * max(1, len(note.content) / MEGABYTE)

    def work(self, notes: Sequence[Note]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        deaths: list[int] = []
        while waiting := notes[len(outcomes) :]:
            worker = self._hire()
            for note in waiting:
                if not (outcome := worker.ask(waiting if note is waiting[0] else None, self._seconds(note))):
                    break
                outcomes.append(outcome)
            else:
                with self._lock:
                    self._idle.append(worker)
                break
            self._fire(worker)
            deaths.append(len(outcomes))
            if worker.is_late:
                outcomes.append(
                    Outcome(error=f"it was not done in {self._seconds(note):,.0f} s; allow more with --timeout")
                )
            elif deaths.count(len(outcomes)) == _TRIES:
                outcomes.append(Outcome(error="the worker died on it, perhaps for lack of memory"))
        return outcomes

    def dismiss(self) -> None:
        with self._lock:
            self._is_dismissed = True
            workers, self._all, self._idle = self._all, set(), []
        for worker in workers:
            worker.stop()


_crews: dict[Assignment, _Crew] = {}


def work(assignment: Assignment, notes: Sequence[Note]) -> list[Outcome] | ClinicasError:
    """Returns each note's outcome. An error that ends the run is returned too, so that Dask logs nothing."""
    try:
        return _crews.setdefault(assignment, _Crew(assignment)).work(notes)
    except ClinicasError as error:
        return error


def dismiss(assignment: Assignment) -> None:
    _crews.setdefault(assignment, _Crew(assignment)).dismiss()
