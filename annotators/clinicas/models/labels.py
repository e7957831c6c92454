"""The label inventory that is saved beside the encoder's weights."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from clinicas.errors import ResourceError

FORMAT_VERSION = 1
_FILE_NAME = "labels.json"
# A word further than this from its predicate counts as this far.
MAX_DISTANCE = 12
# Corpora differ in where spans end and what they leave out, so the entity head is told which one it is reading.
ENTITY_STYLES = {"maccrobat": 0, "chia": 1, "bc5cdr": 2, "biored": 2, "ncbi-disease": 3}


@dataclass(frozen=True, kw_only=True)
class Labels:
    pos: list[str]
    lemma_rules: list[str]
    chunks: list[str]
    entities: list[str]
    deprels: list[str]
    roles: list[str]
    rolesets: list[str]
    # For a lemma or word, the numbers of the rolesets it can evoke.
    senses: dict[str, list[int]]

    def save(self, folder: Path) -> None:
        content = {"format": FORMAT_VERSION, **asdict(self)}
        (folder / _FILE_NAME).write_text(json.dumps(content, separators=(",", ":")) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Labels":
        content = json.loads((folder / _FILE_NAME).read_bytes())
        if (version := content.pop("format")) != FORMAT_VERSION:
            raise ResourceError(f"the model in {folder} has format {version}; upgrade clinicas to use it")
        return cls(**content)
