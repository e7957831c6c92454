"""`clinicas cohort`."""

import argparse
from collections import Counter
from pathlib import Path

from clinicas.cli.flags import add_job_flags, add_worker_flags, job_of
from clinicas.cli.wording import count
from clinicas.cohorts.matching import Matches
from clinicas.cohorts.search import PIPELINE, Cohort, find_cohort, scope_of
from clinicas.config.options import option_names
from clinicas.readers.options import ReadOptions

SUMMARY = "find the patients who have, take or had something"
DESCRIPTION = """\
Write a row for each patient who has every --with term and no --without term, with the sentences
that say so. An input is notes, as for `clinicas annotate`, or the folder of a finished run, which
is not annotated again. A note with no patient counts as a patient of its own."""
EPILOG = """\
terms:
  diabetes, statin, I50, RXNORM:1191     a name or a code, with every kind of it
  "warfarin OR apixaban"                 either
  "family history of breast cancer", "penicillin allergy", "history of warfarin"
  "A1c > 9", "glucose >= 11.1 mmol/L"    a result of a lab test, vital sign or score
  @codes.csv, I20-I25                    any code of a value set, or of a range of ICD-10-CM
  "current smoker", "former smoker", "never smoker", "ever smoker", "pack-years >= 20"

examples:
  clinicas cohort notes.csv --with diabetes --without statin -o patients.csv
  clinicas cohort out --with "heart failure" --with "A1c > 9" --since 2024-01-01 -o patients.csv
  clinicas cohort out --with "breast cancer" --status family -o relatives.csv

exit status: 0 all done, even if nobody matches; 1 some notes failed; 2 wrong usage"""
_OPTIONS = {"dictionaries", "cues", "models", "suffixes", "timeout"} | option_names(ReadOptions)
_N_COMMONEST = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments to its parser."""
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="notes, or the folder of a finished run")
    add("--with", dest="wanted", action="append", required=True, metavar="TERM", help="what a patient must have")
    add("--without", action="append", default=[], metavar="TERM", help="what rules a patient out")
    add(
        "--status",
        action="append",
        default=[],
        metavar="A,B",
        help="the statuses that count (default: current, past and resolved; for a drug, current)",
    )
    add("--since", metavar="DATE", help="search only the notes of this date or later")
    add("--until", metavar="DATE", help="search only the notes of this date or earlier")
    add("-o", "--output", required=True, type=Path, metavar="FILE.csv", help="the file to write")
    add_job_flags(parser, _OPTIONS)
    add_worker_flags(parser, has_scheduler=False)
    parser.set_defaults(pipeline=PIPELINE)


def run(options: argparse.Namespace) -> int:
    """Runs the command with the parsed arguments, and returns its exit status."""
    scope = scope_of(options.status, options.since, options.until)
    found = find_cohort(job_of(options), options.wanted, options.without, scope, options.output, options.workers)
    for flag, terms in (("with", found.included), ("without", found.excluded)):
        for matches in terms:
            _print_term(flag, matches)
    print(_summary(found, options.output))
    return 1 if found.n_failed else 0


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_N_COMMONEST]


def _print_term(flag: str, matches: Matches) -> None:
    print(f"{flag} {matches.term}: {matches.meaning}")
    # A mention could hold a terminal's control characters.
    words = [f"{''.join(filter(str.isprintable, text))} ({n:,})" for text, n in _commonest(matches.words)]
    if len(matches.words) > len(words):
        words.append(f"and {len(matches.words) - len(words):,} more")
    print(f"  {count(len(matches.hits), 'patient')}{': ' if words else ''}{', '.join(words)}")
    if matches.n_without_unit:
        print(f"  taken to be in {matches.usual_unit}: {count(matches.n_without_unit, 'result')} with no unit")
    if matches.left_out:
        print(f"  not counted: {', '.join(f'{n:,} {reason}' for reason, n in _commonest(matches.left_out))}")


def _summary(found: Cohort, output: Path) -> str:
    searched = f"{count(found.n_patients, 'patient')} ({count(found.n_notes, 'note')})"
    clauses = [f"Wrote {len(found.members):,} of {searched} to {output}"]
    if found.n_undated:
        clauses.append(f"left out {count(found.n_undated, 'note')} with no date")
    if found.n_failed:
        clauses.append(f"{found.n_failed:,} failed, and could not be searched")
    return "; ".join(clauses) + "."
