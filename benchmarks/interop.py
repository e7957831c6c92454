"""Swaps stages with real cTAKES at every boundary, both ways, and measures how far the two agree."""

import argparse
import gzip
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import clinicas
from benchmarks.ctakes.process import (
    CORE,
    FULL,
    LATER_STAGES,
    STAGES,
    Ctakes,
    CtakesError,
    start_ctakes,
    write_dictionary,
)
from clinicas.evaluation.items import LAYERS
from clinicas.evaluation.scores import Comparison, paired_documents
from clinicas.xmi.typesystem import ctakes_types
from clinicas.xmi.validation import find_problems
from clinicas.xmi.xmi_file import parse_xmi, type_of
from training.corpora.notes import read_mtsamples

_ROOT = Path(__file__).parent.parent
_NOTES = _ROOT / "examples/notes"
_RECORDED = _ROOT / "tests/data/ctakes"
_ORDER = list(STAGES)

# Its coreferencer runs, but with its published model it links nothing, even on its own layers.
_LATER_TYPES = ["TimeMention", "TemporalTextRelation", "TopTreebankNode", "Markable"]
_WRITERS = {
    "SemanticTableFileWriter": "_table.BSV",
    "CuiListFileWriter": "_annotationInfo.bsv",
    "pretty.plaintext.PrettyTextWriterFit": ".pretty.txt",
    "pretty.html.HtmlTextWriter": ".pretty.html",
}
_TARGETS = {"tokens": 0.99, "cuis": 0.97}
_N_NOTES, _N_PARSED = 200, 25
_AS_CTAKES = {"sections": "single", "chunks": "adjusted", "entities": "ctakes"}


def _faults(folder: Path, types: list[str]) -> Iterator[str]:
    paths = sorted(folder.glob("*.xmi"))
    if len(paths) != len(list(_NOTES.iterdir())):
        yield "a note is missing"
    documents = list(map(clinicas.read, paths))
    counts = Counter(type_of(e).rpartition(".")[2] for path in paths for e in parse_xmi(path.read_bytes()))
    yield from (f"no {name}" for name in types if not counts[name])
    # One short note may well have no relation.
    yield from (f"no {layer}" for layer in _ORDER[:-1] if not all(layer in d.layers for d in documents))
    yield from (f"no {layer}" for layer in ("assertion", "relations") if not any(map(LAYERS[layer], documents)))


def _theirs_then_ours(ctakes: Ctakes, folder: Path, count: int) -> Iterator[str]:
    ctakes.run("text", _NOTES, _ORDER[:count], folder / "first")
    clinicas.annotate(folder / "first", folder / "second", workers=1)
    yield from _faults(folder / "second", [])
    for path in (folder / "second").glob("*.xmi"):
        yield from find_problems(path.read_bytes(), ctakes_types())
    ctakes.run("xmi", folder / "second", [], None)


def _ours_then_theirs(ctakes: Ctakes, folder: Path, count: int) -> Iterator[str]:
    clinicas.annotate(_NOTES, folder / "first", stages=_ORDER[:count], workers=1)
    writers = [f'add {writer} OutputDirectory="{folder / "reports"}"' for writer in _WRITERS]
    ctakes.run("xmi", folder / "first", [*_ORDER[count:], *LATER_STAGES, *writers], folder / "second")
    yield from _faults(folder / "second", _LATER_TYPES)
    for writer, ending in _WRITERS.items():
        if not any("Finding" in path.read_text(encoding="utf-8") for path in (folder / "reports").glob(f"*{ending}")):
            yield f"no findings from {writer}"


def _agreement(ctakes: Ctakes, folder: Path, data: Path) -> dict[str, float]:
    """Each side starts from the text. cTAKES is slow past its dictionary, so those stages get fewer notes."""
    texts = sorted(read_mtsamples(data, "test").items())[:_N_NOTES]
    early = ["sections", "sentences", "tokens", "pos", "entities"]
    scores: dict[str, float] = {}
    for name, count, stages in [("parsed", _N_PARSED, _ORDER), ("looked-up", _N_NOTES, early)]:
        notes, theirs, ours = (folder / name / part for part in ("notes", "theirs", "ours"))
        notes.mkdir(parents=True)
        for number, text in texts[:count]:
            (notes / f"{number}.txt").write_bytes(text.encode())
        ctakes.run("text", notes, stages, theirs)
        clinicas.annotate(notes, ours, stages=stages, engines=_AS_CTAKES, dictionaries=[folder / "dictionary.xml"])
        comparison = Comparison([*stages, "cuis"])
        for pair in paired_documents(theirs, ours, sys.exit):
            comparison.add(*pair)
        scores |= {layer: comparison.total(layer).f1 for layer in comparison.layers}
    with start_ctakes(CORE, folder) as newest:
        newest.run("text", notes, early[:3], folder / "newest")
    comparison = Comparison(early[:3])
    for pair in paired_documents(folder / "newest", ours, sys.exit):
        comparison.add(*pair)
    return scores | {layer: comparison.total(layer).f1 for layer in comparison.layers}


def _record(ctakes: Ctakes, folder: Path) -> None:
    """Keeps cTAKES' output for the example notes, without this machine's paths and times."""
    shutil.rmtree(_RECORDED, ignore_errors=True)
    _RECORDED.mkdir()
    ctakes.run(
        "text", _NOTES, [*_ORDER, f'add SemanticTableFileWriter OutputDirectory="{_RECORDED}"'], folder / "record"
    )
    (_RECORDED / "dictionary.bsv.gz").write_bytes(gzip.compress((folder / "dictionary.bsv").read_bytes(), mtime=0))
    for path in (folder / "record").iterdir():
        xmi = re.sub(rb' (?:documentPath|source\w+Date)="[^"]*"', b"", path.read_bytes())
        (_RECORDED / f"{path.name}.gz").write_bytes(gzip.compress(xmi, mtime=0))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinical/; without it, agreement is skipped")
    parser.add_argument("--record", action="store_true", help="also save cTAKES' output as the tests' fixtures")
    options = parser.parse_args()
    with TemporaryDirectory() as name, start_ctakes(FULL, folder := Path(name)) as ctakes:
        write_dictionary(folder)
        if options.record:
            _record(ctakes, folder)
        scores = _agreement(ctakes, folder, options.data) if (options.data / "clinical").is_dir() else {}
        is_sound = all(scores.get(layer, 1) >= target for layer, target in _TARGETS.items())
        print("| Stage | cTAKES to here, then us | Us to here, then cTAKES | Agreement, F1 |\n|---|---|---|---|")
        for count, stage in enumerate(_ORDER, 1):
            cells = []
            for swap in (_theirs_then_ours, _ours_then_theirs):
                try:
                    faults = list(swap(ctakes, folder / stage / swap.__name__, count))
                except CtakesError as error:
                    faults = [str(error)]
                is_sound &= not faults
                cells.append("; ".join(faults) or "works")
            score = scores.get("cuis" if stage == "entities" else stage)
            print(f"| {stage} | {' | '.join(cells)} | {'' if score is None else f'{score:.3f}'} |", flush=True)
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
