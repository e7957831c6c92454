"""Our side of the speed benchmark."""

import sys

import clinicas
from benchmarks.timing import report

if __name__ == "__main__":
    pipeline = clinicas.load(sys.argv[2], dictionaries=sys.argv[3:] or None)
    report(lambda paths: (pipeline(clinicas.read(path)).to_xmi() for path in paths))
