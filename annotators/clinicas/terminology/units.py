"""Gives the UCUM code of a unit as notes write it."""

import re
import unicodedata

_PREFIXES = {"": "", "k": "k", "d": "d", "c": "c", "m": "m", "u": "u", "mc": "u", "n": "n", "p": "p", "f": "f"}
_PREFIX_WORDS = {"": "", "kilo": "k", "deci": "d", "centi": "c", "milli": "m", "micro": "u", "nano": "n", "pico": "p"}
# Each unit that takes a prefix: its symbols, its names, and the prefixes that medicine uses.
_METRIC = {
    "g": ("g gm", "gram gramme", "k m u n p"),
    "L": ("l", "liter litre", "d m u n f"),
    "mol": ("mol", "mole", "m u n p f"),
    "eq": ("eq", "equivalent", "m u"),
    "osm": ("osm osmol", "osmole", "m"),
    "m": ("m", "meter metre", "c m u"),
    "U": ("u unit", "unit", "k m u"),
    "[IU]": ("iu", "internationalunit", "k m u"),
    "Gy": ("gy", "gray", "c m"),
    "Ci": ("ci", "curie", "m u"),
    "Bq": ("bq", "becquerel", "k"),
}
_OTHERS = {
    "%": "% percent pct",
    "mL": "cc",
    "g/dL": "g% gm%",
    "mg/dL": "mg%",
    "MBq": "mbq",
    "s": "s sec second",
    "ms": "ms msec millisecond",
    "min": "min minute",
    "h": "h hr hour",
    "(24.h)": "24h 24hr 24hour",
    "d": "d day",
    "wk": "wk week",
    "mo": "mo month",
    "a": "y yr year",
    "mm[Hg]": "mmhg torr",
    "cm[H2O]": "cmh2o cmh20",
    "kPa": "kpa",
    "Cel": "c °c degc degreec degreesc celsius degreescelsius centigrade",
    "[degF]": "f °f degf degreef degreesf fahrenheit degreesfahrenheit",
    "[lb_av]": "lb pound",
    "[oz_av]": "oz ounce",
    "[in_i]": "in inch inches",
    "[ft_i]": "ft foot feet",
    "[tsp_us]": "tsp teaspoon",
    "[tbs_us]": "tbsp tablespoon",
    "[drp]": "drop gtt",
    "[HPF]": "hpf",
    "[LPF]": "lpf",
    "[ppm]": "ppm",
    "kcal": "kcal",
    "m2": "m2 m^2 sqm",
    "cm2": "cm2 cm^2",
    "cm3": "cm3 cm^3",
    "mm3": "mm3 mm^3 cumm cmm",
    "{1.73_m2}": "1.73 1.73m2 1.73m^2 1.73sqm",
    "10*3": "k thou thous thousand",
    "10*6": "mil mill million",
    "10*6.U": "millionunit",
    "/min": "bpm",
    "{beats}": "beat",
    "{breaths}": "breath",
    "{cells}": "cell",
    "{copies}": "copies copy",
    "[CFU]": "cfu",
    "{tbl}": "tab tablet",
    "{capsule}": "cap capsule",
    "{puff}": "puff",
    "{spray}": "spray",
    "{patch}": "patch patches",
    "{dose}": "dose",
    "{actuation}": "act actuation",
}
_POWER = re.compile(r"[x×*]?10[\^*e]?(3|6|9|12)")
_MAX_LENGTH = 60


def _spellings() -> dict[str, str]:
    codes: dict[str, str] = {}
    for code, (symbols, names, allowed) in _METRIC.items():
        for prefixes, words in ((_PREFIXES, symbols), (_PREFIX_WORDS, names)):
            for written, prefix in prefixes.items():
                if not prefix or prefix in allowed.split():
                    codes |= {written + word: prefix + code for word in words.split()}
    return codes | {word: code for code, words in _OTHERS.items() for word in words.split()}


_CODES = _spellings()


def _code(part: str) -> str | None:
    if power := _POWER.fullmatch(part):
        return f"10*{power[1]}"
    return _CODES.get(part) or (_CODES.get(part[:-1]) if len(part) > 2 and part.endswith("s") else None)


def ucum(unit: str) -> str | None:
    """Returns a unit's UCUM code, such as `ug/kg/min` for "mcg/kg/min".

    Args:
        unit: A unit in any case, with "/" or "per" between its parts.

    Returns:
        The case-sensitive code, or None if any part is unknown or could mean two things.
    """
    # "MU" is a million units on a prescription and a thousandth of one in a lab; "mM" is millimolar.
    if len(unit) > _MAX_LENGTH or unit.strip() in ("MU", "MIU", "M", "mM", "uM"):
        return None
    text = unicodedata.normalize("NFKC", unit).lower().replace("μ", "u").replace("º", "°")
    parts = [re.sub(r"\s+|\.(?!\d)", "", part) for part in re.split(r"/|\bper\b", text)]
    if parts[0] == "m" and parts[1:] in (["ul"], ["mcl"], ["mm3"], ["cumm"]):
        parts[0] = "million"
    if (parts[0] == "l" and parts[1:] == ["m"]) or parts == ["lpm"]:
        parts = ["l", "min"]
    codes = [_code(part) if part or index else "" for index, part in enumerate(parts)]
    if None in codes or "/min" in codes[1:]:
        return None
    return "/".join(code or "" for code in codes) or None
