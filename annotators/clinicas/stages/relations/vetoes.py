"""Rules out the relations that cannot hold, however sure the models are."""

import re
from operator import attrgetter
from pathlib import Path

from clinicas.document.annotations import Mention, Span
from clinicas.errors import UsageError
from clinicas.stages.relations.layout import PROBLEM, Layout, Place
from clinicas.stages.relations.proposals import Proposal

_CONJUNCTIONS = frozenset(["and", "or", "+", "/", "&", "plus", "then"])
# These match a layout's symbols, with spaces between them.
_OWN_PURPOSE = re.compile(r"(?:[,(] )?(?:status post|on|(?:prn |as need )?for|prn)")
_BLAME = re.compile(r"\b(?:(?:due|secondary|attribute|put down) to|(?:cause|precipitate) by|effect of|miss)(?: the)?$")
# Before a treatment, these say that a problem came without it, or in spite of it.
_NOT_ITS_EFFECT = re.compile(r"\b(?:despite|spite|miss|skip|lack|without)(?: \S+)?$")
_WITHDRAWAL = """stop dc quit discontinuation cessation hold withhold pause suspend interrupt interruption lapse drop
    wean pull off""".split()
_WITHDRAWN = "|".join(_WITHDRAWAL)
# The same, between a problem and a later treatment.
_CAME_WITHOUT = re.compile(
    rf"\b(?:{_WITHDRAWN}|out of|before|prior to|predate|antedate|precede)(?: (?:of|start|the|his|her)){{0,2}}$"
)
_AFTER_STOPPING = re.compile(rf"\b(?:after|since|when|once|(?:al)?though) D be (?:{_WITHDRAWN})\b")
_MEANWHILE = re.compile(r"(?:while |when )?(?:on|take)")
_CUT_BACK = frozenset(
    [*_WITHDRAWAL, *"cancel delay defer postpone refuse decline reduce decrease lower cut halve switch change".split()]
)
# These may stand between such a word and its treatment: "cut back on the", "was put off".
_FILLERS = frozenset("be have put the his her of on to back dose".split())
_GIVES_TIME = re.compile(r"\bD (?:before|prior to)$")
_REASON = re.compile(r"(?:^| )(?:for|due to|because of|for fear(?: of)?)$")
_REFUSAL = re.compile(
    rf"\b(?:(?:no|not|n't|never|cannot|avoid|skip|defer|delay|out|against|unsafe|caution|{_WITHDRAWN})\b|"
    r"contraind|preclu|interact)"
)
_OF_THE_PATIENT = frozenset("he she pt patient have report deny complain endorse exam".split())
_FOUND_NOTHING = re.compile(r"(?:: |- |be )?(?:negative|neg|normal|unremarkable|clear|wnl) [.,;]")
# Numbers of symbols.
_NEAR, _SHORT_GAP, _CLAUSE = 3, 4, 8


def is_misread(layout: Layout, proposal: Proposal) -> bool:
    """Tells whether the wording says that a likely relation does not hold, or gives one of the two another partner."""
    left, right = sorted((proposal.first, proposal.second))
    places, symbols = layout.places, layout.symbols
    lefts, rights = places[left].members, places[right].members
    end = places[rights[-1]].symbol
    if len(lefts) == len(rights) and "respectively" in symbols[end + 1 : end + 3]:
        return lefts.index(left) != rights.index(right)
    gap = " ".join(symbols[places[lefts[-1]].symbol + 1 : places[rights[0]].symbol])
    first, second = places[proposal.first], places[proposal.second]
    match proposal.category:
        case "causes":
            return _is_no_cause(layout, first, second, gap)
        case "result_of":
            return first.symbol < second.symbol and bool(_CAME_WITHOUT.search(gap))
        case "treats" | "prevents":
            return _is_no_purpose(layout, first, second, gap)
        case "contraindicates":
            return not _is_refused(layout, first, second)
        case "diagnoses":
            return first.symbol < second.symbol and _is_no_finding(layout, first, second, gap)
    return False


def _words_before(layout: Layout, place: Place, count: int) -> list[str]:
    return layout.symbols[max(0, place.symbol - count) : place.symbol]


def _is_no_cause(layout: Layout, cause: Place, effect: Place, gap: str) -> bool:
    if cause.kind == PROBLEM:
        # In "complications such as stroke", neither is the cause of the other.
        left = cause if cause.symbol < effect.symbol else effect
        return left.name.startswith("complication") and gap.endswith(("such as", "include"))
    if _NOT_ITS_EFFECT.search(" ".join(_words_before(layout, cause, _NEAR))):
        return True
    if cause.symbol < effect.symbol:
        return gap.removesuffix(" the").endswith(("despite", "spite of", "regardless of"))
    if _AFTER_STOPPING.search(" ".join([gap, *layout.symbols[cause.symbol : cause.symbol + _NEAR]])):
        return True
    # A clot "while on apixaban" came in spite of it.
    return bool(_CAME_WITHOUT.search(gap) or (cause.uses & effect.uses and _MEANWHILE.fullmatch(gap)))


def _is_no_purpose(layout: Layout, treatment: Place, problem: Place, gap: str) -> bool:
    places, is_usual = layout.places, treatment.uses & problem.uses
    if gap == "on" and not is_usual and any(treatment.uses & places[other].uses for other in problem.members):
        # In "HTN, DM on lisinopril and metformin", each drug is for the problem that it usually treats.
        return True
    left = problem if problem.symbol < treatment.symbol else treatment
    last = places[left.members[-1]]
    if left is not last and _OWN_PURPOSE.fullmatch(gap):
        # After a bare comma, as in "aspirin, statin, omeprazole for reflux", the purpose is the last member's alone.
        join = layout.symbols[places[left.members[-2]].symbol : last.symbol]
        return "," in join and _CONJUNCTIONS.isdisjoint(join)
    if left is problem:
        return bool(_BLAME.search(gap)) or (gap.endswith(" off") and not is_usual)
    # In "Benadryl before infliximab for itching", the second drug only says when.
    gives_time = _GIVES_TIME.search(" ".join(_words_before(layout, treatment, _NEAR)))
    return not is_usual and bool(gives_time or _is_cut_back_for(layout, treatment, gap))


def _is_cut_back_for(layout: Layout, treatment: Place, gap: str) -> bool:
    """Whether the words after a treatment or test lead to the reason for less of it: "surgery postponed for"."""
    words = gap.split()
    sides = reversed(_words_before(layout, treatment, _SHORT_GAP)), words
    nearest = (next((word for word in side if word not in _FILLERS), "") for side in sides)
    return not _CUT_BACK.isdisjoint(nearest) and len(words) <= _SHORT_GAP and bool(_REASON.search(gap))


def _is_no_finding(layout: Layout, test: Place, problem: Place, gap: str) -> bool:
    """Whether a problem is no part of a test's report, as in "CXR: clear. Has gout"."""
    opening = _words_before(layout, problem, problem.sentence_offset)[:1]
    if test.sentence < problem.sentence and not _OF_THE_PATIENT.isdisjoint(opening):
        return True
    return bool(problem.status == "current" and _FOUND_NOTHING.match(gap)) or _is_cut_back_for(layout, test, gap)


def _is_refused(layout: Layout, reason: Place, treatment: Place) -> bool:
    """Whether a treatment is withheld at all. "Folate while on methotrexate" is a reason to give it."""
    if reason.kind != "D" and treatment.status not in ("current", "planned"):
        return True
    left, right = sorted((reason, treatment), key=attrgetter("symbol"))
    start = left.symbol - min(left.sentence_offset, _CLAUSE)
    return bool(_REFUSAL.search(" ".join(layout.symbols[max(0, start) : right.symbol + _NEAR + 1])))


def is_impossible(category: str, first: Span, second: Span, dictionaries: tuple[Path, ...]) -> bool:
    """Tells whether a drug would contraindicate itself or its own class, which only an allergy to it does."""
    if category != "contraindicates" or not isinstance(first, Mention) or not isinstance(second, Mention):
        return False
    if first.group != "drug" or first.allergy:
        return False
    return first.text.lower() == second.text.lower() or any(
        _is_kind_of(*pair, dictionaries) for pair in ((first, second), (second, first))
    )


def _is_kind_of(mention: Mention, other: Mention, dictionaries: tuple[Path, ...]) -> bool:
    cui = next((concept.cui for concept in other.concepts if concept.cui), None)
    try:
        return cui is not None and mention.is_a(cui, dictionaries)
    except UsageError:
        # The code came with the input, and the dictionaries do not have it.
        return False
