"""What release 0.2.0 wrote for one note of an invented patient, with `-p full --extensions`."""

import gzip

from tests.support import ROOT

FOLDER = ROOT / "tests/data/xmi-0.2.0"
XMI = gzip.decompress((FOLDER / "visit.xmi.gz").read_bytes())
JSON = gzip.decompress((FOLDER / "documents.jsonl.gz").read_bytes())
