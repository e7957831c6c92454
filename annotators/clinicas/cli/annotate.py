"""`clinicas annotate`."""

import argparse
import sys
import time
from pathlib import Path

from tqdm import tqdm

from clinicas.batch import run as batch
from clinicas.batch.plan import plan
from clinicas.cli.wording import count
from clinicas.errors import UsageError
from clinicas.pipeline import load
from clinicas.readers import MAX_CHARACTERS

SUMMARY = "add layers to text or XMI files, and write cTAKES XMI"
DESCRIPTION = """\
Annotate notes, one to a file, and write cTAKES 6 XMI.

a.txt gives OUT/a.txt.xmi and a.xmi gives OUT/a.xmi, under the same subfolders. XMI input
keeps all it came with: its layers are used, and the missing ones are added."""
EPILOG = """\
stages, in order:
  sections sentences tokens         by rule
  pos lemmas chunks dependencies    Penn tags and ClearNLP labels
  entities                          disorders, findings, procedures, anatomy, drugs, labs, devices
  assertion                         negation, uncertainty, history, subject
  roles                             PropBank predicates and arguments
  relations                         location_of and degree_of

examples:
  clinicas annotate notes -o out                     every layer
  clinicas annotate notes -o out -p fast             coded mentions and their status only
  clinicas annotate xmi -o out --stages roles        add roles to what cTAKES wrote
  clinicas annotate xmi -o out --replace assertion   redo cTAKES' negation
  clinicas annotate notes -o out --format jsonl      JSON, with the cue behind each status

exit status: 0 all done, 1 some inputs failed (each is named), 2 wrong usage"""


def _names(value: str) -> list[str]:
    return value.replace(",", " ").split()


def _formats(value: str) -> list[str]:
    names = list(dict.fromkeys(_names(value)))
    if not names or not batch.WRITERS.keys() >= set(names):
        raise argparse.ArgumentTypeError(f"the formats are {', '.join(batch.WRITERS)}")
    return names


def _positive(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"'{value}' is not a whole number above 0")
    return int(value)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a text or XMI file, or a folder of them")
    add("-o", "--output", required=True, type=Path, metavar="OUT", help="the folder to write to")
    add("-p", "--pipeline", default="default", metavar="NAME", help="default, fast, or a job file")
    add(
        "--stages",
        type=_names,
        action="extend",
        default=[],
        metavar="A,B",
        help="run only these stages and their missing prerequisites",
    )
    add(
        "--replace",
        type=_names,
        action="extend",
        default=[],
        metavar="A,B",
        help="recompute these layers of XMI input, and those built on them",
    )
    add(
        "--format",
        dest="formats",
        type=_formats,
        default=["xmi"],
        metavar="A,B",
        help="xmi (the default), jsonl, or both",
    )
    add(
        "--cues",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="add or remove negation and status cues: a table, or medspaCy's ConText rules",
    )
    add(
        "--workers",
        type=_positive,
        default=batch.count_cores(),
        metavar="N",
        help="processes to use (default: one a core)",
    )
    add(
        "--max-characters",
        type=_positive,
        default=MAX_CHARACTERS,
        metavar="N",
        help=f"refuse longer notes (default: {MAX_CHARACTERS:,})",
    )


def run(options: argparse.Namespace) -> int:
    started = time.monotonic()
    pipeline = load(options.pipeline, stages=options.stages, replace=options.replace, cues=options.cues)
    tasks = plan(options.inputs, options.output, options.formats)
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot create {options.output}: {error.strerror}") from error
    job = batch.Job(
        pipeline=pipeline, output=options.output, formats=options.formats, max_characters=options.max_characters
    )
    n_failed = n_words = n_mentions = 0
    outcomes = batch.run(job, tasks, options.workers)
    for outcome in tqdm(outcomes, total=len(tasks), unit="note", leave=False, disable=None):
        n_words += outcome.n_words
        n_mentions += outcome.n_mentions
        if outcome.error:
            n_failed += 1
            tqdm.write(f"{outcome.task.source}: {outcome.error}", file=sys.stderr)
    print(
        f"Wrote {count(len(tasks) - n_failed, 'note')} ({count(n_words, 'word')}, {count(n_mentions, 'mention')}) "
        f"to {options.output} in {time.monotonic() - started:.1f} s{f'; {n_failed:,} failed' if n_failed else ''}."
    )
    return 1 if n_failed else 0
