"""Reads a value set: a list of codes, one on each line, or a table with a column of codes and one of their systems."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from clinicas.errors import UsageError
from clinicas.terminology.hierarchy import Hierarchy, TermError
from clinicas.text_files import decode

_CODE_COLUMNS = ("code", "conceptcode", "cui")
_SYSTEM_COLUMNS = ("codesystem", "system", "scheme", "vocabulary", "vocabularyid", "sab")
# The names and FHIR addresses of systems, without their punctuation.
_SCHEMES = {
    "LOINC": "LNC",
    "HTTPLOINCORG": "LNC",
    "ICD10": "ICD10CM",
    "HTTPHL7ORGFHIRSIDICD10CM": "ICD10CM",
    "HTTPWWWNLMNIHGOVRESEARCHUMLSRXNORM": "RXNORM",
    "HTTPHL7ORGFHIRSIDCVX": "CVX",
    "SNOMED": "SNOMEDCT_US",
    "SNOMEDCT": "SNOMEDCT_US",
    "SNOMEDCTUS": "SNOMEDCT_US",
    "HTTPSNOMEDINFOSCT": "SNOMEDCT_US",
    "MESH": "MSH",
    "NCIT": "NCI",
}
_CODED = re.compile(r"([A-Za-z][\w-]*)\|(\S+)")
_ICD_CODE = re.compile(r"[A-Z]\d[\dA-Z]\.?[\dA-Z]{0,4}")
_CUI = re.compile(r"C\d{7}")
_MAX_BYTES = 20_000_000


def read_value_set(path: Path, hierarchy: Hierarchy) -> list[tuple[str, ...]]:
    """Returns the keys of each entry. A code whose system is clear need not be in the dictionary.

    Raises:
        UsageError: The file cannot be read or is empty, or an entry without a system is unknown or ambiguous.
    """
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path} is too large for a value set; the limit is {_MAX_BYTES:,} bytes")
        text = decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"the value set {path} cannot be read: {error.strerror}") from error
    if "\x00" in text:
        raise UsageError(f"{path} is not a text file; save the value set as CSV")
    entries = []
    try:
        for number, system, code in _entries(text.splitlines()):
            try:
                entries.append(_keys(system, code, hierarchy))
            except TermError as error:
                raise UsageError(f"{path}, line {number}: {error}") from error
    except csv.Error as error:
        raise UsageError(f"{path} is not a valid CSV file: {error}") from error
    if not entries:
        raise UsageError(f"the value set {path} has no codes; list one on each line, as in ICD10CM|I50")
    return entries


def _bare(name: str) -> str:
    return re.sub(r"[^A-Za-z\d]", "", name)


def _entries(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Yields each line's number, system and code. A table may have lines of description above its header."""
    for start, line in enumerate(lines, 1):
        delimiter = max(",\t;", key=line.count)
        names = [_bare(name).lower() for name in line.split(delimiter)]
        if code := next((name for name in _CODE_COLUMNS if name in names), None):
            system = next((name for name in _SYSTEM_COLUMNS if name in names), None)
            rows = csv.DictReader(lines[start:], names, restval="", delimiter=delimiter)
            for row in (row for row in rows if row[code].strip()):
                yield start + rows.line_num, row[system].strip() if system else "", row[code].strip()
            return
    for number, line in enumerate(lines, 1):
        if entry := line.partition("#")[0].strip(' \t",;'):
            yield number, "", entry


def _keys(system: str, code: str, hierarchy: Hierarchy) -> tuple[str, ...]:
    if not system and (coded := _CODED.fullmatch(code)):
        system, code = coded.groups()
    if _CUI.fullmatch(code):
        return (code,)
    if not system and _ICD_CODE.fullmatch(code) and "." in code:
        system = "ICD10CM"
    if not system:
        return hierarchy.resolve(code).keys
    scheme = _SCHEMES.get(_bare(system).upper(), _bare(system).upper())
    if scheme == "ICD10CM":
        # Claims data leave out the dot.
        digits = code.upper().replace(".", "")
        return (f"{scheme}|{digits[:3]}.{digits[3:]}".rstrip("."),)
    return tuple(dict.fromkeys([f"{scheme}|{code}", f"{system}|{code}"]))
