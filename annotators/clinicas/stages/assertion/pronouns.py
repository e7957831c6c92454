"""Recognises a sentence whose "he" or "she" is the relative of the sentence before."""

import re

from clinicas.document.annotations import Evidence

_RELATIVE = re.compile(
    r"(?i)(?:(?P<owner>his|her) |the patient's )?(?:(?:[mp]aternal|older|younger|twin) )?"
    r"(?P<relative>(?P<male>father|dad|brother|son|uncle|grandfather|nephew|husband)|"
    r"mother|mom|mum|sister|daughter|aunt|grandmother|niece|wife)\b(?!['’]s)"
    r"(?P<died> (?:died|passed away|is deceased))?",
)
_PRONOUN = re.compile(r"(?i)(?P<pronoun>he|she) (?:also )?(?:(?P<past>had|was|died|suffered|developed)|has|is|takes)\b")
_PARTNERS = ("husband", "wife")


def relative_meant(text: str, previous: tuple[int, int], begin: int) -> Evidence | None:
    """Returns evidence for the relative that opens the previous sentence, if the pronoun at `begin` must mean them.

    It must where the patient is of the other sex, as in "Her father is 80. He has gout", or the relative has died.
    """
    pronoun = _PRONOUN.match(text, begin)
    relative = pronoun and _RELATIVE.match(text, *previous)
    if not (pronoun and relative) or bool(relative["male"]) != (pronoun["pronoun"].lower() == "he"):
        return None
    is_other_sex = (relative["owner"] or "").lower() == ("her" if relative["male"] else "his")
    if not (is_other_sex or (relative["died"] and pronoun["past"] and not relative["owner"])):
        return None
    effect = "other" if relative["relative"].lower() in _PARTNERS else "family"
    return Evidence(*relative.span("relative"), relative["relative"], effect, "cue")
