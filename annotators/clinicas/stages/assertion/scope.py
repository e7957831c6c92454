"""Works out, from words and list structure, which mentions of a sentence each cue applies to."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from clinicas.stages.assertion.cues import LIMITS, Cue, Matches, Rule, Sentence, longest_cues
from clinicas.stages.assertion.exceptions import effects_of_exception, end_of_exception
from clinicas.stages.assertion.forms import described_from, is_answer, opens_label
from clinicas.stages.assertion.vocabulary import CANCELS, PROBLEM_GROUPS

# No list in a note runs longer than this, and the bound keeps time linear.
_MAX_SCOPE = 200
# A scope is over once this many words pass without a mention or a list separator.
_MAX_GAP = 10
_MAX_NEXT_GAP = 3
_MAX_BACKWARD_GAP = 5
# How a line ends that introduces a list on the lines below.
LIST_OPENINGS = (":", "include", "includes", "including", "INCLUDE", "INCLUDES", "INCLUDING", "Taking", "taking")
_WIDE_REACHES = ("forward", "backward")
_LABS = frozenset(["lab"])
_LIST_WORDS = frozenset([",", "and", "or", "nor", "/", "&"])
_ALTERNATIVE_WORDS = frozenset(["or", "nor"])
# What may stand between a cue and the one mention that it reaches.
_BEFORE_MENTION = frozenset(
    "a an the in any very particularly significantly currently overtly acutely really -".split()
)
_NO_ADJECTIVES = frozenset("if for when".split())
_AFTER_MENTION = frozenset(
    "is are was were has have had been be now currently also still all both test tests testing screen result results "
    "status - , : (".split()
)
# After a comma these open a new statement, unless the list goes on to an "or".
_STATEMENT_WORDS = frozenset(
    "min tiny mild mildly moderate minimal slight slightly some occasional trace small stable persistent ongoing "
    "normal good regular well known likely possible history multiple several elevated".split()
)
# So do these after a plain "no", though "denies" could govern them.
_DEGREE_WORDS = frozenset("marked severe worsening increasing increased decreased profound + is".split())
_FORBIDDING = frozenset("no use using avoid avoiding".split())
_SCHEDULED = re.compile(r"(?:[\d.]+ ?)?(?:(?:m?c?g|po|iv) )*(?:prn|daily|nightly|[btq]id|qhs|qd|qam|q\d+h?)\b")
_CHANGES = [[verb, "to"] for verb in ("changed", "switched", "converted", "transitioned", "over")]
# Nor is the second of two items denied if one of these says where it is or how long it has lasted.
_BEFORE_STATEMENT = frozenset("chronic old left right bilateral bibasilar diffuse scattered patchy multilevel".split())
_AFTER_STATEMENT = frozenset("for x since throughout at in to over along as without unchanged".split())
# A plain place is that of both items: "no numbness, tingling in the feet".
_SHARED_PLACE = re.compile(r"(?:in|at|over|along) (?:the|his|her) [a-z]{4,}(?: [.;].*)?")
# With these, such a word speaks of the whole list: "at rest", "in the past".
_OCCASIONS = frozenset("rest night present this home past last months weeks years per palpation touch".split())
_SUBJECTS = frozenset("he she they we i the patient pt there has".split())
# A backward cue does not reach past these.
_CLAUSE_WORDS = frozenset("; but with who which that when while because after for since present".split())
# A verdict ends at one of these.
_AFTER_VERDICT = frozenset(". , ; ( ) - and as because given due d since now today with w after".split())
# Under a condition it is only advice, as in "stop it if she faints". Beside a habit, it may mean the habit.
_NO_VERDICT = frozenset("if unless when until once then should smokes smoking drinks drinking alcohol".split())
_NOT_REFUSED = frozenset("; and on takes taking given had ( in".split())
# The effects whose scope is one list, rather than the rest of a clause.
_TIGHT_EFFECTS = ("negated", "uncertain", "resolved", "planned")
# The effects whose `end` and `pause` cues bound a scope, where those are not just its own and `all`.
_LIMITED_BY = {"family": ("family",), "other": ("other", "family"), "resolved": ("resolved", "negated", "all")}


@dataclass(slots=True)
class Target:
    """A mention, as the words of its sentence from `start` up to `stop`."""

    start: int
    stop: int
    group: str


class Scopes:
    """One sentence's cues, and its mentions in order of their start."""

    def __init__(self, sentence: Sentence, targets: Sequence[Target], matches: Matches) -> None:
        self._sentence = sentence
        self._words = sentence.words
        self._targets = targets
        self._starts = [target.start for target in targets]
        self._has_lab = any(target.group == "lab" for target in targets)
        self._in_mention = {position for target in targets for position in range(target.start, target.stop)}
        self._limits: dict[int, list[Cue]] = defaultdict(list)
        self.cues: list[Cue] = []
        self._negations: set[int] = set()
        self._affirmations: set[int] = set()
        cues = longest_cues(matches, self._fitting)
        # The "no" of "Fever: no" is an answer and nothing else.
        answers = {cue.start for cue in cues if cue.rule.reach == "answer"}
        for cue in cues:
            effect, reach = cue.rule.effect, cue.rule.reach
            if reach in LIMITS:
                self._limits[cue.start].append(cue)
            elif cue.start not in answers or reach == "answer" or effect in CANCELS:
                self.cues.append(cue)
                if effect == "negated" and reach == "forward":
                    self._negations.add(cue.start)
                elif effect == "affirmed":
                    self._affirmations.add(cue.start + (reach == "state" and self._words[cue.start] == ","))

    def _fitting(self, start: int, stop: int, rules: list[Rule]) -> list[Rule]:
        """Returns the rules that fit here. A phrase inside a mention, as in "migraine without aura", is no cue.

        A sure cue is one even there, as "screening" is after "colon cancer".
        """
        for rule in rules:
            if rule.reach in ("state", "exception") and not self._has_context(rule, start, stop):
                rules = [other for other in rules if other is not rule]
        if start in self._in_mention and self._in_mention.issuperset(range(start, stop)):
            return [rule for rule in rules if rule.reach == "self" or rule.is_sure]
        # "Hold ... for" is a cue for lab tests. Where there are none, it must not hide the "hold" of a drug.
        if not self._has_lab and all(rule.groups == _LABS for rule in rules):
            return []
        # British notes write "°" for "no", but after a number it is a degree or an hour.
        if self._words[start] == "°" and start:
            is_no = not self._words[start - 1][-1].isdigit() and self._sentence.is_joined_to_next(start)
            return rules if is_no else []
        for rule in rules:
            if rule.reach == "answer" and not is_answer(self._words, Cue(start, stop, rule), self._in_mention):
                return [other for other in rules if other.reach != "answer"]
        return rules

    def _has_context(self, rule: Rule, start: int, stop: int) -> bool:
        """Whether a word of state has something to describe, or an exception has an order that gives it its effect."""
        if rule.reach == "state":
            return described_from(self._words, start, stop) is not None
        return rule.effect in effects_of_exception(self._words, start, stop, self._in_mention)

    def reached(self, cue: Cue) -> list[int]:
        """Returns the numbers of the mentions that a cue applies to, nearest first."""
        numbers: Iterable[int]
        match cue.rule.reach:
            case "forward" | "lift":
                numbers = [number for span in self._forward_spans(cue) for number in self._starting_in(*span)]
                if numbers and self._forbids_drug(cue, self._targets[numbers[0]]):
                    numbers = [number for number in numbers if self._targets[number].group not in PROBLEM_GROUPS]
            case "next":
                numbers = self._next(cue)
            case "clause":
                numbers = self._clause(cue)
            case "exception":
                numbers = self._starting_in(cue.stop, end_of_exception(self._words, cue.stop, self._in_mention))
            case "topic":
                numbers = self._topic(cue)
            case "state":
                numbers = self._starting_in(described_from(self._words, cue.start, cue.stop) or 0, cue.stop)
            case "self":
                numbers = (n for n in self._starting_in(cue.start, cue.stop) if self._targets[n].stop <= cue.stop)
            case _ if self._words[cue.stop - 2 : cue.stop] in _CHANGES and not self._has_successor(cue):
                numbers = ()
            case _:
                numbers = self._before(cue)
        if (
            cue.rule.effect == "negated"
            and self._words[cue.start] in ("no", "not", "n't")
            and cue.rule.reach in _WIDE_REACHES
        ):
            # The cue's own last word can be a mention: "does not smoke", "is not palpable".
            numbers = [*self._starting_in(max(cue.start + 1, cue.stop - 1), cue.stop), *numbers]
        return [n for n in numbers if self._targets[n].group in cue.rule.groups][: cue.rule.max_mentions]

    def _has_successor(self, cue: Cue) -> bool:
        """Whether another drug follows "changed to", and not just a new dose or route."""
        following = self._starting_in(cue.stop, cue.stop + _MAX_BACKWARD_GAP)
        return any(self._targets[number].group == "drug" for number in following)

    def _forbids_drug(self, cue: Cue, first: Target) -> bool:
        """Whether a cue is the "no" of "no timolol (COPD)", after which a problem is the reason."""
        is_next = first.group == "drug" and first.start - cue.stop <= 1
        return (
            is_next and self._words[cue.stop - 1] in _FORBIDDING and self._words[first.stop : first.stop + 1] != ["-"]
        )

    def list_openers(self) -> list[Cue]:
        """Returns the cues that introduce a list on the lines below, as "Denies:" does."""
        if self._words[-1] not in LIST_OPENINGS:
            return []
        tail = max((target.stop for target in self._targets), default=0)
        return [
            cue
            for cue in self.cues
            if cue.rule.reach == "forward" and cue.start >= tail and len(self._words) - cue.stop <= _MAX_NEXT_GAP + 1
        ]

    def is_list_item(self) -> bool:
        """Whether it could be an item under such a cue, as a statement or a labelled line cannot."""
        opens_anew = self._words[0] in _SUBJECTS or any(c.rule.reach == "end" for c in self._limits.get(0, ()))
        return not opens_anew and ":" not in self._words

    def _starting_in(self, start: int, stop: int) -> range:
        return range(bisect_left(self._starts, start), bisect_left(self._starts, stop))

    def _forward_spans(self, cue: Cue) -> Iterator[tuple[int, int]]:
        effect, is_veto = cue.rule.effect, cue.rule.is_veto
        max_gap = _MAX_GAP if effect in _TIGHT_EFFECTS else 2 * _MAX_GAP
        stop = min(len(self._words), cue.stop + (cue.rule.max_words or _MAX_SCOPE))
        # No mention starts beyond this.
        stop = min(stop, self._starts[-1] + 1 if self._starts else 0)
        start: int | None = cue.stop
        progress, depth = cue.stop, 0
        for index in range(cue.stop, stop):
            word = self._words[index]
            if word in "()":
                depth += 1 if word == "(" else -1
            if index in self._in_mention or word in _LIST_WORDS:
                progress = index
            limits = self._limits_at(index, cue.rule) if index in self._limits else ()
            is_over = "end" in limits or depth < 0 or index - progress > max_gap
            # Nothing can correct a veto, so it reaches no further than it surely holds.
            is_over = is_over or (is_veto and (word in ",(" or index in self._negations))
            if is_over or (word in (",", ":", "and") and effect in _TIGHT_EFFECTS and self._ends_list(cue, index)):
                stop = index
                break
            if "pause" in limits and start is not None:
                yield start, index
                start = None
            elif word in _LIST_WORDS and start is None and (word != "and" or effect != "negated"):
                start = index
        if start is not None:
            yield start, stop

    def _limits_at(self, index: int, rule: Rule) -> list[str]:
        effects = _LIMITED_BY.get(rule.effect, (rule.effect, "all"))
        limits = (cue.rule for cue in self._limits[index])
        return [limit.reach for limit in limits if limit.effect in effects and limit.groups & rule.groups]

    def _ends_list(self, cue: Cue, index: int) -> bool:
        """Whether the comma, colon or "and" at `index` closes the list that the cue opened."""
        words = self._words
        if index in (cue.stop, len(words) - 1):
            return False
        if words[index] == ":":
            return index > cue.stop + _MAX_NEXT_GAP or any(i in self._in_mention for i in range(cue.stop, index))
        if index + 1 in self._negations:
            return True
        is_qualified = words[index + 1] in _STATEMENT_WORDS and index + 1 not in self._in_mention
        is_statement = is_qualified or opens_label(words, index + 1) or self._affirms(index)
        if words[index] == "," and words[cue.start : cue.stop] in (["no"], ["without"]):
            is_statement = is_statement or words[index + 1] in _DEGREE_WORDS or self._is_described(cue, index)
        if words[index] == "," and words[cue.stop - 1] in _FORBIDDING:
            is_statement = is_statement or self._is_order(index)
        if not is_statement and not self._is_itemised(cue, index):
            return False
        return _ALTERNATIVE_WORDS.isdisjoint(words[index : index + _MAX_SCOPE])

    def _is_order(self, comma: int) -> bool:
        """Whether a drug with a schedule follows a comma, as in "avoid benzos, melatonin qhs"."""
        drugs = (self._targets[number] for number in self._starting_in(comma + 1, comma + 2))
        return any(
            drug.group == "drug" and _SCHEDULED.match(" ".join(self._words[drug.stop : drug.stop + _MAX_GAP]))
            for drug in drugs
        )

    def _is_described(self, cue: Cue, comma: int) -> bool:
        """Whether the second of just two items has a place or a duration: "no fever, cough for 3 days"."""
        following = self._starting_in(comma + 1, comma + 1 + _MAX_NEXT_GAP)
        problem = next((self._targets[n] for n in following if self._targets[n].group != "anatomy"), None)
        if not problem or "," in self._words[cue.stop : comma]:
            return False
        opening, after = self._words[comma + 1], self._words[problem.stop : problem.stop + _MAX_NEXT_GAP + 1]
        if opening in _BEFORE_STATEMENT or opening[0].isdigit():
            return after[:1] not in ([","], ["and"])
        if comma == cue.stop + 1 and _SHARED_PLACE.fullmatch(" ".join(after)):
            return False
        return "".join(after[:1]).rstrip("0123456789d") in _AFTER_STATEMENT and _OCCASIONS.isdisjoint(after[:3])

    def _affirms(self, separator: int) -> bool:
        """Whether the item after a separator has its own affirming cue: "no fever, cough present"."""
        for index in range(separator + 1, min(len(self._words), separator + _MAX_GAP)):
            if index in self._affirmations or self._words[index] in _LIST_WORDS:
                return index in self._affirmations
        return False

    def _is_itemised(self, cue: Cue, index: int) -> bool:
        """Whether each denied item has its own "no", so that a last item without one is not denied."""
        words = self._words
        return (
            words[max(0, cue.start - 1) : cue.stop] == [",", "no"]
            and not self._negations.isdisjoint(range(cue.start - _MAX_GAP, cue.start))
            and _LIST_WORDS.isdisjoint(words[index + 1 : index + _MAX_GAP])
        )

    def _clause(self, cue: Cue) -> range:
        """Reaches back to the start of the cue's clause or, if the cue opens the clause, on to its end."""
        nearby = range(max(0, cue.start - 3 * _MAX_GAP), min(len(self._words), cue.stop + 3 * _MAX_GAP))
        ends = [index for index in nearby if index in self._limits and "end" in self._limits_at(index, cue.rule)]
        start = max((index for index in ends if index < cue.start), default=nearby.start)
        if cue.start - start > _MAX_NEXT_GAP or self._starting_in(start, cue.start):
            return self._starting_in(start, cue.start)
        # In "In 1999, she had ...", the comma and subject do not end the clause.
        return self._starting_in(cue.stop, min((i for i in ends if i > cue.stop + _MAX_NEXT_GAP), default=nearby.stop))

    def _topic(self, cue: Cue) -> list[int]:
        """Finds what a closing verdict is about, if only one thing can be: "Ramipril makes her cough, so stop"."""
        following = self._words[cue.stop : cue.stop + 1]
        nearby = self._words[max(0, cue.start - 3 * _MAX_GAP) : cue.stop + _MAX_GAP]
        if not _AFTER_VERDICT.issuperset(following) or not _NO_VERDICT.isdisjoint(nearby):
            return []
        earlier = self._starting_in(cue.start - 3 * _MAX_GAP, cue.start)
        numbers = [number for number in earlier if self._targets[number].group in cue.rule.groups]
        if len(numbers) != 1:
            return []
        # What is refused in "on apixaban and wants to dive, but cannot" is not the drug.
        since = self._words[max(0, self._targets[numbers[0]].start - 1) : cue.start]
        return numbers if cue.rule.effect != "negated" or _NOT_REFUSED.isdisjoint(since) else []

    def _next(self, cue: Cue) -> Iterator[int]:
        if cue.rule.effect == "negated" and (stop := self._end_of_alternatives(cue.stop)):
            yield from self._starting_in(cue.stop, stop)
            return
        allows_adjectives = not self._words[cue.start][0].isalnum() or cue.rule.effect == "history"
        for index in range(cue.stop, min(len(self._words), cue.stop + _MAX_NEXT_GAP + 1)):
            if numbers := self._starting_in(index, index + 1):
                target = self._targets[numbers[0]]
                # In "absent bowel sounds" it is not the bowel that is absent.
                if target.group != "anatomy" or not "".join(self._words[target.stop : target.stop + 1]).isalpha():
                    yield numbers[0]
                    return
            elif self._words[index] not in _BEFORE_MENTION and not (allows_adjectives and self._is_adjective(index)):
                return

    def _is_adjective(self, index: int) -> bool:
        return self._words[index].isalpha() and self._words[index] not in _NO_ADJECTIVES

    def _end_of_alternatives(self, start: int) -> int | None:
        """Finds the end of a list of single words that closes with "or": "not pale, jaundiced or cyanotic"."""
        for index in range(start + 1, min(len(self._words), start + _MAX_GAP), 2):
            separators = self._words[index : index + 2]
            if separators[0] in _ALTERNATIVE_WORDS or separators == [",", "or"]:
                return index + 3 if separators[0] == "," else index + 2
            if separators[0] != ",":
                break
        return None

    def _before(self, cue: Cue) -> Iterator[int]:
        """Walks back from the cue over the mentions that it speaks of."""
        # Commas alone join a list only in a label, or if a conjunction closes it.
        edge, is_list = cue.start, cue.rule.reach == "answer" and self._words[cue.start - 1] == ":"
        for number in reversed(self._starting_in(cue.start - (cue.rule.max_words or _MAX_SCOPE), cue.start)):
            target = self._targets[number]
            if target.group not in cue.rule.groups:
                continue
            gap = [self._words[index] for index in range(target.stop, edge) if index not in self._in_mention]
            if edge == cue.start:
                is_near = _is_near(cue.rule.reach, gap, skips_mention=len(gap) < edge - target.stop)
            else:
                is_list |= not (_LIST_WORDS - {","}).isdisjoint(gap)
                is_near = cue.rule.reach != "last" and is_list and _LIST_WORDS.issuperset(gap)
            if not is_near or (cue.rule.reach == "backward" and self._is_aside(target, cue.rule)):
                return
            yield number
            edge = target.start

    def _is_aside(self, target: Target, rule: Rule) -> bool:
        """Whether a mention is outside the cue's reach, as in "Problems during the pregnancy were denied"."""
        has_article = target.start > 0 and self._words[target.start - 1] in ("the", "a", "his", "her")
        index = target.start - 2 if has_article else target.start - 1
        return index in self._limits and "pause" in self._limits_at(index, rule)


def _is_near(reach: str, gap: list[str], *, skips_mention: bool) -> bool:
    """Whether a cue reaches back over these words to a mention."""
    if reach == "last":
        return _AFTER_MENTION.issuperset(gap) and not skips_mention
    if len(gap) > _MAX_BACKWARD_GAP or not {",", ";", ":"}.isdisjoint(gap[:-1]):
        return False
    return reach == "answer" or _CLAUSE_WORDS.isdisjoint(gap)
