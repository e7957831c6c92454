"""cTAKES as something that annotates our documents, so that the same scorers read its answers."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ctakes.process import FULL, Ctakes, start_ctakes, write_dictionary
from clinicas import Document, read


class Peer:
    def __init__(self, ctakes: Ctakes, folder: Path) -> None:
        self.ctakes, self.folder = ctakes, folder

    def annotate(self, stages: Sequence[str], documents: list[Document]) -> list[Document]:
        given, found = self.folder / "given", self.folder / "found"
        for folder in (given, found):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        for number, document in enumerate(documents):
            document.name = str(number)
            (given / f"{number}.xmi").write_bytes(document.to_xmi())
        self.ctakes.run("xmi", given, stages, found)
        return [read(found / f"{number}.xmi") for number in range(len(documents))]


@contextmanager
def start_peer(*, is_wanted: bool) -> Iterator[Peer | None]:
    """Yields None where there is no Maven, or it cannot fetch cTAKES."""
    with TemporaryDirectory() as name, ExitStack() as stack:
        peer = None
        try:
            if is_wanted:
                write_dictionary(Path(name))
                peer = Peer(stack.enter_context(start_ctakes(FULL, Path(name))), Path(name))
        except OSError as error:
            print(f"skipped cTAKES: {error}", file=sys.stderr)
        yield peer
