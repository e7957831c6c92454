"""Times each stage, writer and interface on notes of many sizes and kinds, and says how much is the encoder."""

import argparse
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from urllib.request import ProxyHandler, Request, build_opener

import cassis
from onnxruntime import InferenceSession

import clinicas
from clinicas.bridge import Annotator
from clinicas.xmi.reading import read_xmi
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR
from training.corpora.notes import read_mtsamples

_N_ROUNDS = 3
_TABLE_RULE = "|---"


def _seconds(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def _inputs(notes: list[str], generator: random.Random) -> dict[str, str]:
    """Longer ones are several notes, not one repeated, which the word caches would favour."""
    ten = "\n\n".join(notes[1:11])
    return {
        "One sentence": max(notes[0].split(". ")[:3], key=len),
        "A usual note": min(notes[:20], key=lambda note: abs(len(note.split()) - 450)),
        "10 notes as one": ten,
        "100 notes as one": "\n\n".join(notes[11:111]),
        "Upper case": ten.upper(),
        "One long list": ", ".join(re.findall(r"[a-z]{6,}", ten)),
        "OCR noise": re.sub(r"\w", lambda m: generator.choice("1l0. ") if generator.random() < 0.05 else m[0], ten),
    }


@contextmanager
def _server() -> Iterator[Callable[[str], object]]:
    command = [sys.executable, "-m", "clinicas", "serve", "--port", "0", "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout or () if line.startswith("Listening"))
            opener, headers = build_opener(ProxyHandler({})), {"content-type": "text/plain; charset=utf-8"}
            yield lambda text: opener.open(Request(f"{url}/annotate?format=xmi", text.encode(), headers)).read()
        finally:
            server.terminate()


def _command(text: str) -> None:
    with TemporaryDirectory() as name:
        Path(name, "note.txt").write_bytes(text.encode())
        command = [sys.executable, "-m", "clinicas", "annotate", "note.txt", "-o", "out"]
        subprocess.run(command, cwd=name, check=True, capture_output=True)


def _print_interfaces(inputs: dict[str, str], warm_up: list[str]) -> None:
    default, full, annotator = clinicas.load(), clinicas.load("full"), Annotator()
    types = cassis.load_typesystem(CTAKES_DESCRIPTOR)
    with _server() as post:
        interfaces: dict[str, Callable[[str], object]] = {
            "Python": lambda text: default(text).to_xmi(),
            "Python, `full`": lambda text: full(text).to_xmi(),
            "HTTP": post,
            "Bridge annotator": lambda text: annotator.process(cassis.Cas(types, sofa_string=text)),
        }
        for text in warm_up:
            for run in interfaces.values():
                run(text)
        interfaces["Command, with start-up"] = _command
        print(f"| ms | Words | {' | '.join(interfaces)} | Python, complete XMI |\n{_TABLE_RULE * 8}|")
        for name, text in inputs.items():
            runs: list[Callable[[], object]] = [partial(run, text) for run in interfaces.values()]
            runs.append(partial(lambda xmi: default(read_xmi(xmi)).to_xmi(), default(text).to_xmi()))
            cells = (f"{1000 * median(_seconds(run) for _ in range(_N_ROUNDS)):,.0f}" for run in runs)
            print(f"| {name} | {len(text.split()):,} | {' | '.join(cells)} |", flush=True)


def _print_stages(warm_up: list[str], notes: list[str]) -> None:
    """The first stage to need the encoder would be charged for it, so the graphs' time is counted apart."""
    spent: dict[str, float] = defaultdict(float)
    running: list[str] = []

    def timed(name: str, run: Callable[..., Any], *arguments: Any) -> Any:
        running.append(name)
        started, result = time.perf_counter(), run(*arguments)
        spent[running.pop()] += (seconds := time.perf_counter() - started)
        if running:
            spent[running[-1]] -= seconds
        return result

    def timed_graph(session: Any, *arguments: Any) -> Any:
        path = Path(session._model_path)
        return timed(f"graph {path.parent.name}/{path.stem}", run_graph, session, *arguments)

    full, run_graph = clinicas.load("full"), InferenceSession.run
    list(full.pipe(warm_up))
    full = replace(full, stages=tuple(replace(s, run=partial(timed, s.name, s.run)) for s in full.stages))
    with patch.object(InferenceSession, "run", timed_graph):
        for document in full.pipe(notes):
            for name in ("to_xmi", "to_json", "to_html"):
                timed(name, getattr(document, name))
    n_words = sum(len(note.split()) for note in notes)
    print(f"| Step of `full` | Microseconds a word |\n{_TABLE_RULE * 2}|")
    for name in sorted(spent, key=spent.__getitem__, reverse=True):
        print(f"| {name} | {1e6 * spent[name] / n_words:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinical/")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    options = parser.parse_args()
    generator = random.Random(options.seed)
    notes = generator.sample(sorted(set(read_mtsamples(options.data, "test").values())), 220)
    print(f"Seed {options.seed}")
    _print_interfaces(_inputs(notes, generator), notes[120:140])
    _print_stages(notes[120:140], notes[140:])


if __name__ == "__main__":
    main()
