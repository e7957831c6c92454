"""Compares a lab result with a threshold, minding the result's unit and its comparator."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from clinicas.errors import UsageError
from clinicas.terminology.units import ucum

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)"
_WORDS = {
    **dict.fromkeys(["greater than or equal to", "at least", "≥"], ">="),
    **dict.fromkeys(["less than or equal to", "at most", "≤"], "<="),
    **dict.fromkeys(["over", "above", "greater than", "more than", "higher than"], ">"),
    **dict.fromkeys(["under", "below", "less than", "lower than"], "<"),
}
_AMOUNT = rf"(?:\d{{1,3}}(?:,\d{{3}})+|{_NUMBER})"
_THRESHOLD = re.compile(
    rf"(?P<name>.+?)\s*(?:(?P<sign>[<>]=?|[=≥≤]|\b(?:{'|'.join(_WORDS)})\b)|\bbetween (?P<low>{_AMOUNT}) and)\s*"
    rf"(?P<number>{_AMOUNT})\s*(?P<unit>.*)",
    re.IGNORECASE,
)
# The sign may also follow the number: "LDL of 190 or more".
_OPEN_ENDED = re.compile(rf"(?i)(.+?) (?:of )?({_AMOUNT})( \S+|%|) or (?:more|above|higher|(less|below|lower))")
_RESULT = re.compile(rf"(?P<sign>[<>]=?)?(?P<low>{_NUMBER})(?:-(?P<high>{_NUMBER}))?")
BLOOD_PRESSURE = "LNC|85354-9"
# Which number of a reading such as 132/84 each test is.
_PRESSURES = {BLOOD_PRESSURE: "systolic", "LNC|8480-6": "systolic", "LNC|8462-4": "diastolic"}
# A unit is the usual one if this share of the results that have a unit are in it.
_USUAL_SHARE = 2 / 3
_PREFIXES = {"k": 1e3, "": 1.0, "d": 1e-1, "c": 1e-2, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
# Each UCUM code, as a multiple of a base unit.
_SIZES = {
    **{prefix + base: (size, base) for prefix, size in _PREFIXES.items() for base in ("g", "L", "mol", "eq", "m", "U")},
    **{f"{prefix}[IU]": (size, "U") for prefix, size in _PREFIXES.items()},
    **{f"10*{power}": (10.0**power, "") for power in (3, 6, 9, 12)},
    "{cells}": (1.0, ""),
    "{beats}": (1.0, ""),
    "{breaths}": (1.0, ""),
    "mm3": (1e-6, "L"),
    "[lb_av]": (453.59237, "g"),
    "[in_i]": (0.0254, "m"),
}


class _Scales(NamedTuple):
    """Two units of one test: `large = (small - offset) * factor`."""

    small: str
    large: str
    factor: float
    offset: float = 0
    # A number with no unit is in `small` below this, and in `large` from it up. None where their values overlap.
    boundary: float | None = None


_CHOLESTEROL = _Scales("mmol/L", "mg/dL", 38.67, boundary=15)
_ION = _Scales("mmol/L", "meq/L", 1)
# By LOINC code.
_TESTS = {
    "4548-4": _Scales("%", "mmol/mol", 10.929, 2.15, boundary=20),
    **dict.fromkeys(["2345-7", "1558-6", "2339-0", "41653-7"], _Scales("mmol/L", "mg/dL", 18.016)),
    "2160-0": _Scales("mg/dL", "umol/L", 88.42, boundary=25),
    "718-7": _Scales("g/dL", "g/L", 10, boundary=25),
    "2571-8": _Scales("mmol/L", "mg/dL", 88.57, boundary=25),
    "8310-5": _Scales("Cel", "[degF]", 1.8, -160 / 9, boundary=50),
    "26515-7": _Scales("10*3/uL", "/uL", 1000, boundary=2500),
    "26464-8": _Scales("10*3/uL", "/uL", 1000, boundary=500),
    # Notes often leave the body surface out of an eGFR's unit.
    "69405-9": _Scales("mL/min", "mL/min/{1.73_m2}", 1),
    **dict.fromkeys(["2093-3", "2085-9", "2089-1", "13457-7"], _CHOLESTEROL),
    **dict.fromkeys(["2951-2", "2823-3", "2075-0", "1963-8", "2028-9"], _ION),
}


@dataclass(frozen=True)
class Threshold:
    """A bound on a test's results, such as `> 9 %`. Its unit is a UCUM code, or None if that is not known."""

    sign: str
    number: float
    unit: str | None = None
    scales: _Scales | None = None
    # "systolic" or "diastolic", for a blood pressure.
    pressure: str = ""
    # The lower end of a range, whose upper end is `number`.
    least: float = -math.inf
    # What a result with no unit is taken to be in, where its size does not tell.
    usual_unit: str | None = None

    def __str__(self) -> str:
        sign = f"from {self.least:g} to" if math.isfinite(self.least) else self.sign
        return f"{self.pressure} {sign} {self.number:g} {self.unit or ''}".strip()

    def for_test(self, keys: Iterable[str]) -> Self:
        """Returns the threshold with what is known of the units of the test that has these keys."""
        keys = list(keys)
        scales = next(filter(None, (_TESTS.get(key.removeprefix("LNC|")) for key in keys)), None)
        unit = self.unit or _likely_unit(scales, self.number)
        return replace(self, unit=unit, scales=scales, pressure=_pressure_of(keys))

    def for_units(self, term: str, written: Iterable[str | None]) -> Self:
        """Returns the threshold with the results' usual unit. Raises UsageError if it needs one, and none is usual."""
        counts: Counter[str] = Counter()
        for unit, n_results in Counter(written).items():
            if unit and (code := ucum(unit)):
                counts[code] += n_results
        units = sorted(counts)
        for unit in sorted(units, key=lambda unit: -counts[unit]):
            n_alike = sum(counts[other] for other in units if _converted(1, other, unit, self.scales) == 1)
            if n_alike >= _USUAL_SHARE * counts.total():
                converts = not self.unit or _converted(1, unit, self.unit, self.scales) is not None
                return replace(self, unit=self.unit or unit, usual_unit=unit if converts else self.unit)
        if units and not self.unit:
            raise UsageError(f"the results for '{term}' are in {' and '.join(units)}; add a unit after the number")
        return replace(self, usual_unit=self.unit)

    def applies_to(self, keys: Iterable[str], value: str | None) -> bool:
        """Whether a result with these keys is of the threshold's test. A lone systolic pressure is no diastolic."""
        return "/" in (value or "") or _pressure_of(keys) in ("", self.pressure)

    def verdict(self, value: str | None, unit: str | None) -> str | None:
        """Returns None if a result meets the threshold, and otherwise why it does not."""
        if not value:
            return "with no value"
        if self.pressure:
            value = value.split("/")[-1 if self.pressure == "diastolic" else 0]
        if not (result := _RESULT.fullmatch(value)):
            return "not a number"
        ends = [self._in_own_unit(float(end), unit) for end in (result["low"], result["high"] or result["low"])]
        if ends[0] is None or ends[1] is None:
            return f"in another unit ({unit})"
        low, high = sorted([ends[0], ends[1]])
        # A bound or a range stands for every value in it.
        low, high = {
            ">": (math.nextafter(low, math.inf), math.inf),
            ">=": (low, math.inf),
            "<": (-math.inf, math.nextafter(high, -math.inf)),
            "<=": (-math.inf, high),
        }.get(result["sign"], (low, high))
        if self.holds(low) and self.holds(high):
            return None
        if self.holds(low) or self.holds(high):
            return "a bound or range that could lie on either side"
        return f"not {self}"

    def holds(self, number: float) -> bool:
        """Whether a number in the threshold's own unit meets it."""
        if number < self.least:
            return False
        if number == self.number:
            return "=" in self.sign
        return (">" if number > self.number else "<") in self.sign

    def _in_own_unit(self, number: float, written: str | None) -> float | None:
        # "Degrees" leaves the scale to the number.
        if not written or written.lower() in ("°", "deg", "degree", "degrees"):
            unit = _likely_unit(self.scales, number) or self.usual_unit or self.unit
        elif not (unit := ucum(written)):
            return None
        elif self.scales and self.scales.small.startswith(f"{unit}/"):
            # It was cut short, as in "platelets 148 K" or "hemoglobin 12 grams".
            unit = _likely_unit(self.scales, number) or unit
        return _converted(number, unit, self.unit, self.scales) if unit and self.unit else number


def split_threshold(term: str) -> tuple[str, Threshold | None]:
    """Divides a term such as `A1c > 9 %` into the test's name and its threshold. Other terms have no threshold."""
    if (bound := _OPEN_ENDED.fullmatch(term)) and not _THRESHOLD.fullmatch(term):
        term = f"{bound[1]} {'<=' if bound[4] else '>='} {bound[2]}{bound[3]}"
    if not (match := _THRESHOLD.fullmatch(term)):
        if re.search("[<>=≥≤]", term):
            raise UsageError(f"'{term}' is not a test, a sign and a number, as in 'A1c > 9'")
        return term, None
    unit = match["unit"] and ucum(match["unit"])
    if re.match(r"/\d", match["unit"]):
        raise UsageError(f"'{term}' has two numbers; give each a term, as in 'SBP > 140 OR DBP > 90'")
    if match["unit"] and not unit:
        raise UsageError(
            f"'{match['unit']}' in '{term}' is not a known unit; write one number and unit, as in 7 mmol/L"
        )
    number = float(match["number"].replace(",", ""))
    if match["low"]:
        least, most = sorted([float(match["low"].replace(",", "")), number])
        return match["name"], Threshold("<=", most, unit or None, least=least)
    return match["name"], Threshold(_WORDS.get(match["sign"].lower(), match["sign"]), number, unit or None)


def _pressure_of(keys: Iterable[str]) -> str:
    """Returns "systolic" or "diastolic" for the keys of a blood pressure, and "" for those of any other test."""
    return next(filter(None, map(_PRESSURES.get, keys)), "")


def _likely_unit(scales: _Scales | None, number: float) -> str | None:
    if not scales or scales.boundary is None:
        return None
    return scales.small if number < scales.boundary else scales.large


def _size(unit: str) -> tuple[float, list[str]]:
    """Returns a unit as a multiple of its base units."""
    (first, *divisors), bases = zip(*(_SIZES.get(part, (1.0, part)) for part in unit.split("/")), strict=True)
    return first / math.prod(divisors), list(bases)


def _rescaled(number: float, source: str, target: str) -> float | None:
    (size, bases), (target_size, target_bases) = _size(source), _size(target)
    return number * size / target_size if bases == target_bases else None


def _converted(number: float, source: str, target: str, scales: _Scales | None) -> float | None:
    """Returns None if the units measure different things, and the test has no known factor between them."""
    result = _rescaled(number, source, target)
    if result is None and scales:
        if (small := _rescaled(number, source, scales.small)) is not None:
            result = _rescaled((small - scales.offset) * scales.factor, scales.large, target)
        elif (large := _rescaled(number, source, scales.large)) is not None:
            result = _rescaled(large / scales.factor + scales.offset, scales.small, target)
    # Rounding keeps 100.4 F from lying a hair above 38 C.
    return None if result is None else float(f"{result:.10g}")
