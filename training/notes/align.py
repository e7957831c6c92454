"""Turns a draft of marked passages into labels that hold offsets and no text.

python -m training.notes.align DATA DRAFT LABELS
"""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from training.notes.markup import Detail, MarkedMention, MarkedNote, MarkupError, parse, split_notes
from training.notes.sources import source_texts


def align(name: str, draft: str, source: str) -> MarkedNote:
    """Returns the draft's labels at their offsets in `source`.

    Raises:
        MarkupError: If the draft's marks are faulty, or a passage is not in the source.
    """
    note = parse(name, draft)
    offsets: dict[int, int] = {}
    faults = []
    position = 0
    for line in re.finditer(r"\S.*", note.text):
        passage = line[0].rstrip()
        letters = [index for index, character in enumerate(passage) if not character.isspace()]
        match = _pattern(passage).search(source, position)
        if not match:
            faults.append(f"{name}: not found after {source[max(0, position - 40) : position]!r}: {passage[:100]!r}")
            continue
        found = [index for index in range(*match.span()) if not source[index].isspace()]
        offsets |= {line.start() + letter: index for letter, index in zip(letters, found, strict=True)}
        position = match.end()
    if faults:
        raise MarkupError("\n".join(faults))
    spans: list[MarkedMention | Detail] = [*note.mentions, *note.details]
    for span in spans:
        span.begin, span.end = offsets[span.begin], offsets[span.end - 1] + 1
    note.text = source
    return note


def _pattern(passage: str) -> re.Pattern[str]:
    """Matches the passage as whole words, however its blanks are written."""
    before = r"(?<![A-Za-z])" if passage[0].isalpha() else ""
    after = r"(?![A-Za-z])" if passage[-1].isalpha() else ""
    return re.compile(before + r"\s*".join(map(re.escape, passage.split())) + after)


def main(data: Path, draft: Path, labels: Path) -> None:
    sources = source_texts(data)
    lines, faults = [], []
    for header, marked in split_notes(draft.read_text(encoding="utf-8")):
        try:
            note = asdict(align(header["source"], marked, sources[header["source"]]))
        except MarkupError as error:
            faults.append(str(error))
            continue
        del note["text"], note["header"]
        lines.append(json.dumps(note, separators=(",", ":")) + "\n")
    if faults:
        sys.exit("\n".join(faults))
    labels.write_text("".join(lines), encoding="utf-8")
    print(f"{labels}: {len(lines)} notes")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
