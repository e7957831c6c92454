"""`clinicas evaluate`."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from clinicas.cli.wording import count
from clinicas.errors import UsageError
from clinicas.evaluation.items import LAYERS, OPEN_LABELS
from clinicas.evaluation.scores import Comparison, Counts, paired_documents
from clinicas.writers.csv_text import safe_csv

SUMMARY = "compare two folders of XMI, layer by layer"
DESCRIPTION = """\
Score SYSTEM against GOLD, on the files of the same name. An annotation counts as found if its span
and its label are the same. GOLD may be your own annotations, or what cTAKES wrote."""
EPILOG = f"""\
layers: {" ".join(LAYERS)}

examples:
  clinicas evaluate ctakes-out clinicas-out
  clinicas evaluate gold out --layers entities assertion --by-label --differences errors.csv

exit status: 0 all compared, 1 some files could not be (each is named), 2 wrong usage"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("gold", type=Path, metavar="GOLD", help="a folder of XMI files, or one file")
    add("system", type=Path, metavar="SYSTEM", help="the same notes, annotated another way")
    add("--layers", nargs="+", choices=LAYERS, default=list(LAYERS), metavar="LAYER", help="default: all that GOLD has")
    add("--by-label", action="store_true", help="add a line for each label")
    add("--differences", type=Path, metavar="FILE", help="list each difference, with its words, in a new CSV file")


def _line(name: str, counts: Counts) -> str:
    scores = "".join(f"{score:>11.4f}" for score in (counts.precision, counts.recall, counts.f1))
    return f"{name:24}{scores}{counts.n_gold:>11,}{counts.n_system:>11,}"


def run(options: argparse.Namespace) -> int:
    comparison = Comparison(options.layers)
    problems: list[str] = []
    with ExitStack() as stack:
        try:
            listing = options.differences and stack.enter_context(options.differences.open("xb"))
        except OSError as error:
            raise UsageError(f"cannot create {options.differences}: {error.strerror}") from error
        rows: list[tuple[object, ...]] = [("document", "layer", "only_in", "begin", "end", "label", "text")]
        for gold, system in paired_documents(options.gold, options.system, problems.append):
            differences = comparison.add(gold, system)
            if listing:
                rows += [
                    (gold.name, *where, *item[:3], gold.text[item.begin : item.end]) for *where, item in differences
                ]
                listing.write(safe_csv(rows))
                rows.clear()
    for problem in problems:
        print(problem, file=sys.stderr)
    print(
        f"{count(comparison.n_notes, 'note'):24}",
        *(f"{h:>11}" for h in "precision recall F1 gold system".split()),
        sep="",
    )
    for layer in (layer for layer in options.layers if comparison.counts[layer][None].n_gold):
        print(_line(layer, comparison.counts[layer].pop(None)))
        for label, counts in sorted(comparison.counts[layer].items()):
            if label and options.by_label and layer not in OPEN_LABELS:
                print(_line(f"  {label}", counts))
    return 1 if problems else 0
