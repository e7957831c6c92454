"""Reads pack-years, or works them out from a daily amount and a number of years."""

from clinicas.stages.attributes.excerpt import Pattern
from clinicas.stages.attributes.numerals import COUNT, normal_number

PACK_YEARS = r"(?:(?:pack|pk)s?(?:[- /]|-a-)?y(?:ea)?rs?|(?:(?<=\d)|(?<=\d ))pyh?)"
_DAILY = r"(?:(?: ?/ ?| (?:a|per|each|every) )d(?:ay)?| daily)"
_OF_CIGARETTES = r"(?:(?: of |/| )cig(?:arette)?s?)?"
DAILY_AMOUNT = rf"(?:ppd|(?:pack|pk)s?{_OF_CIGARETTES}{_DAILY})"
_START = r"(?<![a-z\d./-])"
_STATED = Pattern(
    rf"{_START}({COUNT})(?: ?\+|[- ]plus)?[- ]?{PACK_YEARS}(?![a-z])"
    rf"|{PACK_YEARS}(?: history)?(?: ?[:=] ?| of )({COUNT})"
)
_PACKS = Pattern(
    rf"{_START}(?:(?P<count>{COUNT})(?:[- ](?:of )?a)?[- ]?|a )(?:ppd|(?:pack|pk)s?(?P<half> and a half)?"
    rf"{_OF_CIGARETTES}(?:{_DAILY}|-(?:a|per)-day))\b"
)
_CIGARETTES = Pattern(rf"{_START}({COUNT})(?: ?cig(?:arette)?s?)?{_DAILY}\b")
_YEARS = Pattern(
    r",? ?(?:(?:and|as) (?:s?he )?(?:has |did )?(?:done so |smoked )?)?(?:for|x|times) ?(?:(?:the )?[lp]ast )?"
    rf"(?:(?:about|approximately|around|over|at least|(?:more|greater) than) |[~>] ?)?({COUNT})\+? ?y(?:ea)?r?s?\b"
    r"(?! ago)"
)
_FORM = Pattern(r"packs?/day: ?([\d.]+) years: ?([\d.]+)")
_NOT_CIGARETTES = Pattern(r"cigar(?!ette)|pipe|beer|drink")
_CIGARETTES_IN_A_PACK = 20
_MAX_PACK_YEARS = 400


def read_pack_years(sentence: str, later: str) -> float | None:
    """Returns the pack-years that a sentence about smoking gives, or the lower end of their range.

    Args:
        sentence: An excerpt's text.
        later: What follows it, where a form has its further lines.
    """
    if stated := _STATED.search(sentence):
        years = _number(stated[1] or stated[2], takes_range=True)
    else:
        years = None if _STATED.search(later) else _product(sentence, later)
    return round(years, 2) if years is not None and years <= _MAX_PACK_YEARS else None


def _product(sentence: str, later: str) -> float | None:
    """Returns packs per day times years, or None for a range or for several periods with different amounts."""
    if form := _FORM.search(sentence + later):
        packs, years = _number(form[1]), _number(form[2])
        return packs * years if packs and years else None
    amounts = list(_PACKS.finditer(sentence))
    if len(amounts) == 1:
        amount = amounts[0]
        packs = _number(amount["count"] or "1")
        packs = packs and packs + (0.5 if amount["half"] else 0)
    elif not amounts and (found := _CIGARETTES.search(sentence)) and not _NOT_CIGARETTES.search(sentence):
        amount, packs = found, (_number(found[1]) or 0) / _CIGARETTES_IN_A_PACK
    else:
        return None
    length = _YEARS.match(sentence, amount.end())
    years = _number(length[1]) if length else None
    return packs * years if packs and years else None


def _number(words: str, *, takes_range: bool = False) -> float | None:
    number = normal_number(words) or ""
    try:
        return float(number.partition("-")[0] if takes_range else number)
    except ValueError:
        return None
