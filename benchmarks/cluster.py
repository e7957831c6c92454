"""A Dask scheduler and its workers, as separate programs on this machine."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_START_SECONDS = 120


class Cluster:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.log = folder / "dask.log"
        self.processes: list[subprocess.Popen[bytes]] = []
        self.address = ""

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", "dask", *arguments, *loopback]
            self.processes.append(subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log))
        return self.processes[-1]

    def _await(self, words: str, count: int) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.log.read_text().count(words) < count:
            if time.monotonic() > deadline:
                raise TimeoutError(self.log.read_text())
            time.sleep(0.05)

    def add_scheduler(self) -> None:
        self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        while not self.address:
            self._await("Scheduler at:", 1)
            if (path := self._folder / "scheduler.json").exists() and path.read_text().endswith("}"):
                self.address = json.loads(path.read_text())["address"]

    def add_worker(self) -> subprocess.Popen[bytes]:
        worker = self._start("worker", self.address, "--nthreads", "1", "--no-nanny")
        self._await("Registered to:", len(self.processes) - 1)
        return worker


@contextmanager
def start_cluster(folder: Path) -> Iterator[Cluster]:
    cluster = Cluster(folder)
    try:
        cluster.add_scheduler()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
