"""`clinicas validate`."""

import argparse
import sys
from pathlib import Path

from clinicas.batch.inputs import find_inputs
from clinicas.cli.wording import count
from clinicas.errors import UsageError
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR, TypeSystem
from clinicas.xmi.validation import find_problems

SUMMARY = "check XMI files against cTAKES' type system"
DESCRIPTION = """\
Check that XMI files hold only the types and features of cTAKES 6.0.0, as UIMA demands, and
check what UIMA does not: offsets, the type of each reference, and that ids are unique."""
EPILOG = """\
examples:
  clinicas validate out
  clinicas validate site.xmi --typesystem SiteTypes.xml

exit status: 0 all valid, 1 some are not (each problem is named), 2 wrong usage"""
_MAX_PROBLEMS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="an XMI file, or a folder of .xmi files")
    parser.add_argument(
        "--typesystem",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a UIMA descriptor with further types to allow; may be repeated",
    )


def run(options: argparse.Namespace) -> int:
    types = TypeSystem(CTAKES_DESCRIPTOR, *options.typesystem)
    found = sorted(Path(file.path) for file in find_inputs(options.inputs))
    paths = [path for path in found if path.suffix.lower() == ".xmi" or path in options.inputs]
    if not paths:
        raise UsageError(f"no .xmi files found in {', '.join(map(str, options.inputs))}")
    n_invalid = 0
    for path in paths:
        try:
            problems = find_problems(path.read_bytes(), types)
        except OSError as error:
            problems = [f"cannot read it: {error.strerror}"]
        n_invalid += bool(problems)
        if (n_hidden := len(problems) - _MAX_PROBLEMS_SHOWN) > 0:
            problems[_MAX_PROBLEMS_SHOWN:] = [f"and {count(n_hidden, 'more problem')}"]
        for problem in problems:
            print(f"{path}: {problem}", file=sys.stderr)
    print(f"Checked {count(len(paths), 'file')}: {f'{n_invalid:,} not valid' if n_invalid else 'all valid'}.")
    return 1 if n_invalid else 0
