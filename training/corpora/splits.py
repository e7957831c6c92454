"""Document-level splits for the sets that have no official one.

`splits.json` is frozen: scores stay comparable only while it does not change. It was written by
`python -m training.corpora.splits DATA`, which orders each set's ids by their SHA-256.
"""

import hashlib
import json
import re
import sys
from functools import cache
from pathlib import Path

from training.corpora.files import read_archive, read_jsonl, read_text

_FILE = Path(__file__).with_name("splits.json")
# Shares of dev and test.
_SHARES = {
    "maccrobat": (0.1, 0.2),
    "chia": (0.1, 0.1),
    "bioscope": (0.1, 0.1),
    "mtsamples": (0.1, 0.2),
    "primock57": (0.15, 0.15),
    "tcga-colorectal": (0.2, 0.3),
}


@cache
def _held_out() -> dict[str, dict[str, str]]:
    return {
        corpus: {name: split for split, names in splits.items() for name in names.split()}
        for corpus, splits in json.loads(_FILE.read_text()).items()
    }


def split_of(corpus: str, document: str) -> str:
    """Returns `train`, `dev` or `test`."""
    return _held_out()[corpus].get(_unit(corpus, document), "train")


def _unit(corpus: str, document: str) -> str:
    """Chia is split by trial and the pathology reports by hospital, since those share wording."""
    if corpus == "chia":
        return document.partition("_")[0]
    return document[5:7] if corpus == "tcga-colorectal" else document


def _documents(clinical: Path) -> dict[str, list[str]]:
    def stems(archive: str) -> list[str]:
        return [Path(name).stem for name in read_archive(clinical / archive)]

    bioscope = "".join(read_text(path) for path in sorted(clinical.glob("bioscope/*.xz")))
    return {
        "maccrobat": stems("maccrobat/all.tar.xz"),
        "chia": stems("chia/all.tar.xz"),
        "bioscope": re.findall(r"<DocID[^>]*>\s*(\S+?)\s*<", bioscope),
        "mtsamples": [str(note["id"]) for note in read_jsonl(clinical / "mtsamples/notes.jsonl.xz")],
        "primock57": stems("primock57/notes.tar.xz"),
        "tcga-colorectal": [r["patient"] for r in read_jsonl(clinical / "tcga-colorectal/reports.jsonl.xz")],
    }


def freeze(data: Path) -> dict[str, dict[str, str]]:
    splits = {}
    for corpus, documents in _documents(data / "clinical").items():
        units = sorted({_unit(corpus, d) for d in documents}, key=lambda u: hashlib.sha256(u.encode()).digest())
        n_dev, n_test = (round(share * len(units)) for share in _SHARES[corpus])
        dev, test = units[:n_dev], units[n_dev : n_dev + n_test]
        splits[corpus] = {"dev": " ".join(sorted(dev)), "test": " ".join(sorted(test))}
    return splits


if __name__ == "__main__":
    _FILE.write_text(json.dumps(freeze(Path(sys.argv[1])), indent=1) + "\n")
