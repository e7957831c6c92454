"""Checks the marks of written notes, and counts their words.

python -m training.notes.check FILE...
"""

import sys
from pathlib import Path

from training.notes.markup import MarkupError, parse, split_notes


def check(path: Path) -> bool:
    """Prints a file's faults and its size, and returns whether it has no fault."""
    is_sound = True
    notes = []
    for number, (_, marked) in enumerate(split_notes(path.read_text(encoding="utf-8")), 1):
        try:
            notes.append(parse(f"{path.stem}-{number}", marked))
        except MarkupError as error:
            print(error)
            is_sound = False
    words = sum(len(note.text.split()) for note in notes)
    mentions = sum(len(note.mentions) for note in notes)
    print(f"{path}: {len(notes)} sound notes, {words} words, {mentions} mentions")
    return is_sound


if __name__ == "__main__":
    results = [check(Path(name)) for name in sys.argv[1:]]
    sys.exit(0 if all(results) else 1)
