"""Finds what is said of a relative beyond a cue's reach: after a pronoun, or after their illness."""

import re
from collections.abc import Iterator, Sequence

from clinicas.document.annotations import Evidence, Mention
from clinicas.stages.assertion.vocabulary import PERSONS

_RELATIVE = re.compile(
    r"(?i)\b(?:(?P<owner>his|her) |(?:the )?(?:patient|pt)'s )?(?:(?:[mp]aternal|older|younger|twin) )?"
    r"(?P<relative>(?P<male>father|dad|brother|son|uncle|grandfather|nephew|husband|boyfriend)|"
    r"mother|mom|mum|sister|daughter|aunt|grandmother|niece|wife|girlfriend)\b(?!['’]s (?:friend|doctor|partner))"
    r"(?P<died> (?:recently )?(?:died|passed(?: (?:away|at|in)|(?=\.))|is deceased))?",
)
_PRONOUN = re.compile(
    r"(?i)(?P<male>he|his)?(?(male)|(?:she|her))(?:['’]d|['’]s(?= (?:on|had|got|been) ))? "
    r"(?:(?<=[ed] )(?:also )?(?:(?P<past>had|was|died|suffered|developed)|has|is|takes|suffers)\b|(?<![ed] ))"
)
_PRONOUNS = {True: re.compile(r"(?i)\b(?:he|him|his)\b"), False: re.compile(r"(?i)\b(?:she|her)\b")}
# A relative who does one of these is speaking of the patient.
_WITNESS = re.compile(r"(?i)\b(?:concern|worr|notic|noted|observ|giv|told|ask|report|aware|question|unable|able)")
# How far into a sentence a relative is looked for. Many sentences can refer to one, so this keeps time linear.
_REACH = 150
# How many anatomical sites may be named inside a mention.
_MAX_SITES = 3
_PARTNERS = ("husband", "wife", "boyfriend", "girlfriend")
# What joins two things that are said of one relative: "with breast cancer, s/p lumpectomy".
_SAME_PERSON = re.compile(
    r"(?i)(?: (?:at|age|aged|in|her|his|positive|\d+s?)| ?\+)*+"
    r"(?:,? (?:s/p|status post|treated with|on)| (?:showed|found|revealed)) (?:an? )?|"
    r"(?: \w+){0,4}?(?:[,;]|,? and|,? but)\s(?P<owner>his|her)\s(?:last\s|own\s)?"
)
# A pronoun that has, takes or owns what follows.
_OWNER = re.compile(
    r"(?i)\b(?:(?P<male>he|his)|she|her)(?:(?<=e) (?:now |also )?(?:has|had|takes|is on|is taking|developed)(?: an?)?|"
    r"(?<!e)) (?:own |recent |chronic |severe )?\Z"
)
# A relative who does one of these is looking after the patient.
_CARING = (
    r"(?:manag|handl|help|inject|monitor|check|fill)\w* (?:his|her|him|the|all|with)(?<!ed with)\b|"
    r"administer|dispens|appl[iy]|putting|supervis|oversee|organi[sz]|crushing|alternat|remind|assist(?:s|ing)|"
    r"(?:pay|car)(?:s|es|ing|ed) for|(?:set|pick|draw)\w* up|look\w+ after|tak\w+ (?:care|over)|keep\w+ track|"
    r"in charge|responsible|taught|trained|(?:his|her|the) (?:main |primary )?care"
)
# So is one who does anything to a person of the other sex: "Mom is treating his".
_CARER = re.compile(
    r"(?i)\b(?:(?P<male>father|dad|(?:grand)?son|brother|nephew|husband)|mother|mom|mum|(?:grand)?daughter|dtr|sister|"
    r"niece|wife|(?P<either>parents?|spouse|partner|friend|neighbou?r))"
    r"(?:,? who)?(?: (?:is|are|was|were|has|have|had|been|also|now|an? \w+ and)\b)*+ "
    rf"(?:{_CARING}|(?(either)(?!))[a-z]+ing (?(male)her|(?:his|him)) )"
    r"(?!.*(?:\b(?:own|but|who|herself|himself)|(?:,| and) (?:has|had|is|takes))\b)"
)
_POSSESSIVE = re.compile(r"(?i)\b(?:his|her)\b")
_SENTENCE_END = re.compile(r"[.?!]\s|[\r\n]")


def belongs_to_patient(text: str, mention: Mention) -> bool:
    """Whether a mention is the patient's, though its sentence opens with someone else.

    A pronoun shows it in "Mom has flu and now he has fever", and the verb in "Mom is managing the insulin".
    """
    before = _SENTENCE_END.split(text[max(0, mention.begin - _REACH) : mention.begin])[-1]
    if (carer := _CARER.search(before)) and not _RELATIVE.search(before, carer.end()):
        # In "her son is managing his", the second pronoun is the son.
        return len({word.lower() for word in _POSSESSIVE.findall(before, max(0, carer.start() - len("his ")))}) < 2
    if not (owner := _OWNER.search(before, max(0, len(before) - 30))):
        return False
    relatives = list(_RELATIVE.finditer(before))
    return len(relatives) == 1 and bool(relatives[0]["male"]) != bool(owner["male"])


def relative_meant(text: str, previous: tuple[int, int], begin: int, end: int) -> tuple[Evidence, int] | None:
    """Returns evidence for the previous sentence's relative, if the pronoun at `begin` must mean them.

    It must where the patient is of the other sex, as in "Her father is 80. He has gout", or the relative has died.
    The second result is where the sentence turns to the patient, or else its `end`.
    """
    pronoun = _PRONOUN.match(text, begin)
    relative = pronoun and _RELATIVE.search(text, previous[0], min(previous[1], previous[0] + _REACH))
    if not (pronoun and relative) or bool(relative["male"]) != bool(pronoun["male"]):
        return None
    is_other_sex = _is_patient_of_other_sex(text, relative)
    has_died = relative["died"] and pronoun["past"] and not relative["owner"] and relative.start() == previous[0]
    if not (is_other_sex or has_died) or _WITNESS.search(text, begin, min(end, pronoun.end() + 20)):
        return None
    effect = "other" if relative["relative"].lower() in _PARTNERS else "family"
    patient = _PRONOUNS[not pronoun["male"]].search(text, begin, end)
    return Evidence(
        *relative.span("relative"), relative["relative"], effect, "cue"
    ), patient.start() if patient else end


def _is_patient_of_other_sex(text: str, relative: re.Match[str]) -> bool:
    """Whether the sentence that was searched for a relative shows this, as "her father" and "Dad brought her" do."""
    is_male, sentence = bool(relative["male"]), text[relative.pos : relative.endpos]
    if relative["owner"]:
        return relative["owner"].lower() == ("her" if is_male else "his")
    is_alone = len(_RELATIVE.findall(sentence)) == 1 and not _PRONOUNS[is_male].search(sentence)
    return is_alone and bool(_PRONOUNS[not is_male].search(sentence))


def same_person(
    text: str, mentions: Sequence[Mention], found: Sequence[list[Evidence]]
) -> Iterator[tuple[int, Evidence]]:
    """Yields each mention that is a treatment or a result of another person's, with the evidence for that person.

    Args:
        text: The note.
        mentions: Its mentions, in text order.
        found: Each one's evidence so far. Only those are yielded whose evidence names no other person.
    """
    for previous, evidence in enumerate(found):
        if not evidence or not (person := _other_person(evidence)):
            continue
        later = range(previous + 1, min(len(mentions), previous + _MAX_SITES + 2))
        number = next((number for number in later if mentions[number].group != "anatomy"), None)
        if (
            number is not None
            and not _other_person(found[number])
            and (link := _SAME_PERSON.fullmatch(text, mentions[previous].end, mentions[number].begin))
            and (not link["owner"] or _is_theirs(text, person, link["owner"].lower()))
        ):
            yield number, person


def _is_theirs(text: str, person: Evidence, owner: str) -> bool:
    """Whether "his" or "her" fits the person of a cue, and has not just been used of the patient."""
    relative = _RELATIVE.match(text, person.begin)
    is_patients = text[max(0, person.begin - 4) : person.begin].lower() == f"{owner} "
    return relative is not None and bool(relative["male"]) == (owner == "his") and not is_patients


def _other_person(evidence: list[Evidence]) -> Evidence | None:
    for item in evidence:
        if item.effect in PERSONS:
            return item
    return None
