"""Counts agreement between two folders of XMI."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clinicas.batch.inputs import find_inputs
from clinicas.cas.document import Document
from clinicas.errors import InputError, UsageError
from clinicas.evaluation.items import Item, items_of
from clinicas.readers import read


@dataclass
class Counts:
    n_both: int = 0
    n_gold: int = 0
    n_system: int = 0

    @property
    def precision(self) -> float:
        return self.n_both / (self.n_system or 1)

    @property
    def recall(self) -> float:
        return self.n_both / (self.n_gold or 1)

    @property
    def f1(self) -> float:
        return 2 * self.n_both / (self.n_gold + self.n_system or 1)


@dataclass
class Comparison:
    layers: Sequence[str]
    # By layer and then by label. The label None stands for them all.
    counts: dict[str, dict[str | None, Counts]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Counts))
    )
    n_notes: int = 0

    def add(self, gold: Document, system: Document) -> list[tuple[str, str, Item]]:
        """Returns the layer, the side and the item of each difference."""
        self.n_notes += 1
        differences = []
        for layer in self.layers:
            golden, found = items_of(layer, gold, system)
            for item in sorted(golden | found):
                for counts in (self.counts[layer][None], self.counts[layer][item.label]):
                    counts.n_gold += item in golden
                    counts.n_system += item in found
                    counts.n_both += item in golden and item in found
                if (item in golden) != (item in found):
                    differences.append((layer, "gold" if item in golden else "system", item))
        return differences


def _xmi_files(path: Path) -> dict[str, Path]:
    """cTAKES calls a note's file `a.txt.xmi` or `a.xmi`, depending on how it was read."""
    found = {file.name: Path(file.path) for file in find_inputs([path], suffixes=(".xmi",))}
    if not found:
        raise UsageError(f"no .xmi files found in {path}")
    short = {name[:-4].removesuffix(".txt") if path.is_dir() else "": file for name, file in found.items()}
    return short if len(short) == len(found) else found


def paired_documents(gold: Path, system: Path, tell: Callable[[str], None]) -> Iterator[tuple[Document, Document]]:
    """Yields the notes that both sides have, and tells of each that cannot be compared."""
    sides = _xmi_files(gold), _xmi_files(system)
    for name in sorted(sides[0].keys() | sides[1].keys()):
        paths = [side[name] for side in sides if name in side]
        try:
            if len(paths) < len(sides):
                raise InputError("the other folder has no such file")
            first, second = map(read, paths)
            # cTAKES ends every text with a line break.
            if first.text.rstrip() != second.text.rstrip():
                raise InputError("the two files hold different texts")
        except (InputError, OSError) as error:
            tell(f"{paths[0]}: {error}")
            continue
        first.name = name or first.name
        yield first, second
