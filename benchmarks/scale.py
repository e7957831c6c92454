"""Measures how a run scales: with workers, on Dask, with the number of notes, and with a note's length."""

import argparse
import csv
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import clinicas
from benchmarks.cluster import start_cluster
from benchmarks.timing import peak_megabytes
from training.corpora.notes import read_mtsamples

_EXCERPT = 400
_UNPUNCTUATED = "cough fever no rash aspirin 81 mg daily "


def _write_table(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return path


def _annotate(notes: Path, *options: str, resume: bool = False) -> tuple[float, float]:
    """Returns the command's wall seconds, and the sum of its processes' peak megabytes."""
    output = notes.with_name("out")
    if not resume:
        shutil.rmtree(output, ignore_errors=True)
    os.sync()
    started = time.monotonic()
    peaks: dict[int, float] = {}
    command = [sys.executable, "-m", "clinicas", "annotate", str(notes), "-o", str(output), *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peaks |= peak_megabytes(process.pid)
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.monotonic() - started, sum(peaks.values())


def _workers(folder: Path, texts: list[str], rounds: int) -> None:
    notes = _write_table(folder / "notes.csv", texts)
    with start_cluster(folder) as cluster:
        cluster.add_worker()
        cluster.add_worker()
        ways = [("--workers", "1"), ("--workers", "2"), ("--scheduler", cluster.address)]
        seconds = [[_annotate(notes, *way)[0] for way in ways] for _ in range(rounds)]
    one, two, dask = map(median, zip(*seconds, strict=True))
    print(f"{len(texts):,} notes, default pipeline: 1 worker {one:.1f} s, 2 workers {two:.1f} s, Dask {dask:.1f} s")
    print(f"  2 workers give {one / two:.2f} times one; Dask costs {dask / two - 1:+.1%}", flush=True)


def _many_notes(folder: Path, texts: list[str], count: int) -> None:
    excerpts = [text[start : start + _EXCERPT] for text in texts for start in range(0, len(text), _EXCERPT)]
    options = ("-p", "fast", "--format", "xmi,csv")
    for size in (count // 10, count):
        notes = folder / f"notes-{size}"
        notes.mkdir()
        for number, text in enumerate(islice(cycle(excerpts), size)):
            (notes / f"{number}.txt").write_bytes(f"Visit {number}. {text}".encode())
        seconds, megabytes = _annotate(notes, *options)
        print(
            f"{size:,} short files, fast pipeline, XMI and CSV: {seconds:.1f} s, {megabytes:.0f} MB in all", flush=True
        )
    print(f"  resuming that finished run takes {_annotate(notes, *options, resume=True)[0]:.1f} s")


def _long_notes() -> None:
    pipeline = clinicas.load()

    def seconds(repeats: int) -> float:
        started = time.process_time()
        pipeline(_UNPUNCTUATED * repeats).to_xmi()
        return time.process_time() - started

    short, long = (median(seconds(repeats) for _ in range(3)) for repeats in (500, 5000))
    print(f"Without punctuation, 20 kB takes {short:.2f} s and 200 kB {long:.2f} s: {long / short:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinical/")
    parser.add_argument("--notes", type=int, default=1000, help="how many whole notes to time workers on")
    parser.add_argument("--many", type=int, default=100_000, help="how many short notes to measure memory on")
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    texts = sorted(read_mtsamples(options.data, "train").values())
    with tempfile.TemporaryDirectory() as name:
        _workers(Path(name), random.sample(texts, options.notes), options.rounds)
        _many_notes(Path(name), texts, options.many)
    _long_notes()


if __name__ == "__main__":
    main()
