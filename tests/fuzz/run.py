"""Fuzzes one reader with atheris: python -m tests.fuzz.run TARGET FOLDER [libFuzzer's flags]"""

import os
import random
import re
import sys
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["clinicas"]):
    from tests.fuzz.targets import attempt, seeds

VALUES = [b"", b"0", b"1", b"2", b"-1", b"7 7", b"x", b"..", b"/", b"1e9", b"9" * 5000, "²".encode(), b"a" * 5000]


def mutate(data, max_size, seed):
    """Changing bytes seldom leaves XML well-formed, so most changes are to one attribute or one line."""
    generator = random.Random(seed)
    values, lines = list(re.finditer(rb'(?<==")[^"]*', data)), data.splitlines(keepends=True)
    draw = generator.random()
    if values and draw < 0.6:
        old = generator.choice(values)
        new = generator.choice(
            [generator.choice(VALUES), generator.choice(values)[0], atheris.Mutate(old[0] or b"1", 40)]
        )
        return (data[: old.start()] + new + data[old.end() :])[:max_size]
    if lines and draw < 0.75:
        lines[generator.randrange(len(lines))] = generator.choice([b"", generator.choice(lines)])
        return b"".join(lines)[:max_size]
    return atheris.Mutate(data or b" ", max_size)


if __name__ == "__main__":
    name, folder, *flags = sys.argv[1:]
    Path(folder, "corpus").mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for number, seed in enumerate(seeds(name)):
        Path(f"corpus/seed-{number}").write_bytes(seed)
    atheris.Setup([sys.argv[0], "corpus", "-max_len=20000", *flags], partial(attempt, name), custom_mutator=mutate)
    atheris.Fuzz()
