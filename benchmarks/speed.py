"""Times us and the peers in turn, on the same fresh sample of notes, files in and XMI out.

It needs a Python that has spaCy, its small model, medspaCy and cassis too.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.ctakes.peer import Peer, start_peer
from benchmarks.ctakes.process import STAGES, write_dictionary
from benchmarks.timing import peak_megabytes
from training.corpora.notes import read_mtsamples
from training.dictionary.supplement import read_supplement

# Every system caches words, or compiles its hot code, so a short run says little of a long one.
_N_WARM_UP = 100
_PEER = "spaCy + medspaCy + cassis"
_CTAKES, _BESIDE_CTAKES = "cTAKES 5.1, with relations", "clinicas, cTAKES' dictionary"
# CPU time is what is compared, so no library may spin on a second thread.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def _lay_out(folder: Path, data: Path, n_notes: int, seed: int) -> int:
    """Writes the notes and the peer's terms, and returns the number of words to be timed."""
    texts = random.Random(seed).sample(sorted(set(read_mtsamples(data, "test").values())), _N_WARM_UP + n_notes)
    for part in ("warm-up", "notes", "out"):
        (folder / part).mkdir()
    for number, text in enumerate(texts):
        (folder / ("warm-up" if number < _N_WARM_UP else "notes") / f"{number}.txt").write_bytes(text.encode())
    terms = {term.lstrip("?=!"): group for group, _, names in read_supplement() for term in names}
    (folder / "terms.json").write_text(json.dumps(terms))
    return sum(len(text.split()) for text in texts[_N_WARM_UP:])


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | _ONE_THREAD).stdout


def _time_ctakes(peer: Peer, folder: Path) -> dict[str, float]:
    """The same JVM serves every round, so it is warmer in each."""
    seconds = peer.ctakes.run("text", folder / "notes", STAGES, folder / "out")
    return {"seconds": seconds, "megabytes": sum(peak_megabytes(peer.ctakes.process.pid).values())}


def _command_seconds(notes: Path, output: Path) -> float:
    # The command would otherwise resume.
    shutil.rmtree(output, ignore_errors=True)
    started = time.monotonic()
    _run(sys.executable, "-m", "clinicas", "annotate", notes, "-o", output)
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinical/")
    parser.add_argument("--notes", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    parser.add_argument("--no-ctakes", action="store_true", help="leave out that peer, which takes some minutes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, start_peer(is_wanted=not options.no_ctakes) as peer:
        folder = Path(name)
        n_words = _lay_out(folder, options.data, options.notes, options.seed)
        commands: dict[str, list[str | Path]] = {
            "clinicas default": [sys.executable, "-m", "benchmarks.run_clinicas", name, "default"],
            "clinicas fast": [sys.executable, "-m", "benchmarks.run_clinicas", name, "fast"],
            _BESIDE_CTAKES: [
                sys.executable,
                "-m",
                "benchmarks.run_clinicas",
                name,
                "default",
                write_dictionary(folder),
            ],
            _PEER: [sys.executable, "-m", "benchmarks.run_spacy", name],
        }
        if peer:
            peer.ctakes.run("text", folder / "warm-up", STAGES, folder / "out")
        rounds = [
            {system: json.loads(_run(*command)) for system, command in commands.items()}
            | ({_CTAKES: _time_ctakes(peer, folder)} if peer else {})
            for _ in range(options.rounds)
        ]
        one_note = median(_command_seconds(folder / "warm-up/0.txt", folder / "out") for _ in range(options.rounds))
        all_notes = _command_seconds(folder / "notes", folder / "out")

    print(f"{options.notes} notes, {n_words:,} words, seed {options.seed}; medians of {options.rounds} rounds")
    print(f"{'':30}{'words a CPU second':>20}{'range':>20}{'peak MB':>10}")
    rates = {}
    for system in rounds[0]:
        each = [n_words / results[system]["seconds"] for results in rounds]
        rates[system] = median(each)
        memory = median(results[system]["megabytes"] for results in rounds)
        print(f"{system:30}{rates[system]:>20,.0f}{f'{min(each):,.0f} to {max(each):,.0f}':>20}{memory:>10.0f}")
    print(f"The command, from a cold start: {one_note:.2f} s for one note, {all_notes:.1f} s for all of them")
    print(f"The default pipeline is {rates['clinicas default'] / rates[_PEER]:.2f} times as fast as {_PEER}")
    if _CTAKES in rates:
        print(
            f"With the same dictionary, it is {rates[_BESIDE_CTAKES] / rates[_CTAKES]:.1f} times as fast as {_CTAKES}"
        )


if __name__ == "__main__":
    main()
