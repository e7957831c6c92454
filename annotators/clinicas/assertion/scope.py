"""Works out which mentions of a sentence each cue applies to."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clinicas.assertion.cues import Cue, find_cues

# No list in a note runs longer than this, and the bound keeps time linear.
_MAX_SCOPE = 80
# A scope is over once this many words pass without a mention or a list separator.
_MAX_GAP = 10
_MAX_NEXT_GAP = 3
_MAX_BACKWARD_GAP = 5
_LIST_WORDS = frozenset([",", "and", "or", "nor", "/", "&"])
_ALTERNATIVE_WORDS = frozenset(["or", "nor"])
_SEPARATORS = frozenset([":", "-", "–", "—", "?", "=", "(", "."])
_ANSWER_ENDS = frozenset([".", ",", ";", ")", "|", "-", "("])
# What may stand between a cue and the one mention that it reaches.
_BEFORE_MENTION = frozenset(
    "a an the in any very particularly significantly currently overtly acutely really -".split()
)
_AFTER_MENTION = frozenset(
    "is are was were has have had been be now also still all both test tests testing screen result results status "
    "- , : (".split()
)
# After a comma these open a new statement, unless the list goes on to an "or".
_STATEMENT_WORDS = frozenset(
    "mild mildly moderate minimal slight slightly some occasional trace small stable persistent ongoing normal "
    "good regular well chronic known likely possible".split()
)
_SUBJECTS = frozenset("he she they we i the patient pt there has".split())
# A backward cue does not reach past these.
_CLAUSE_WORDS = frozenset("; but with who which that when while because after for since".split())


@dataclass(frozen=True, slots=True)
class Target:
    start: int
    stop: int
    group: str


class Clause:
    """One sentence's words, its mentions in order of their start, and its cues."""

    def __init__(self, words: Sequence[str], targets: Sequence[Target]) -> None:
        self._words = words
        self._targets = targets
        self._starts = [target.start for target in targets]
        self._in_mention = {index for target in targets for index in range(target.start, target.stop)}
        cues = find_cues(words, self._in_mention)
        self._cues = [cue for cue in cues if cue.rule.reach not in ("end", "pause")]
        self._limits: dict[int, list[Cue]] = defaultdict(list)
        for cue in cues:
            if cue.rule.reach in ("end", "pause"):
                self._limits[cue.start].append(cue)
        self._answers = {cue.start for cue in self._cues if cue.rule.reach == "answer" and self._is_answer(cue)}
        self._negations = {c.start for c in self._cues if c.rule.effect == "negated" and c.rule.reach == "forward"}

    def effects(self) -> list[set[str]]:
        """Returns the effects on each mention."""
        found: list[set[str]] = [set() for _ in self._targets]
        for cue in self._cues:
            for number in self._reached(cue):
                if self._targets[number].group in cue.rule.groups:
                    found[number].add(cue.rule.effect)
        return found

    def open_cues(self) -> list[Cue]:
        """Returns the cues that introduce a list on the lines below, as "Denies:" does."""
        if self._words[-1] != ":":
            return []
        tail = self._targets[-1].stop if self._targets else 0
        return [
            cue
            for cue in self._cues
            if cue.rule.reach == "forward" and cue.start >= tail and len(self._words) - cue.stop <= _MAX_NEXT_GAP + 1
        ]

    def states_something(self) -> bool:
        """Whether it opens as a statement does, and so is no item of a list."""
        return self._words[0] in _SUBJECTS or any(cue.rule.reach == "end" for cue in self._limits.get(0, ()))

    def _reached(self, cue: Cue) -> Iterator[int]:
        reach = cue.rule.reach
        if (cue.start in self._answers) != (reach == "answer"):
            return
        if reach == "forward":
            for start, stop in self._forward_spans(cue):
                yield from self._starting_in(start, stop)
        elif reach == "next":
            yield from self._next(cue)
        elif reach == "self":
            yield from self._starting_in(cue.start, cue.stop)
        else:
            yield from self._before(cue)

    def _starting_in(self, start: int, stop: int) -> range:
        return range(bisect_left(self._starts, start), bisect_left(self._starts, stop))

    def _is_answer(self, cue: Cue) -> bool:
        """An answer follows a label and is all there is, or is followed by the next label."""
        rest = self._words[cue.stop : cue.stop + _MAX_NEXT_GAP + 2]
        is_separated = cue.start > 0 and self._words[cue.start - 1] in _SEPARATORS
        if not rest or rest[0] in _ANSWER_ENDS:
            is_word = len(self._words[cue.start]) > 1
            return is_separated or (is_word and cue.start - 1 in self._in_mention and rest[:1] != ["-"])
        return is_separated and self._words[cue.start - 1] in (":", "?") and self._opens_label(cue.stop)

    def _opens_label(self, start: int) -> bool:
        for index in range(start, min(len(self._words), start + _MAX_NEXT_GAP + 2)):
            if self._words[index] in (":", "?"):
                return index > start
            if not self._words[index].isalpha():
                break
        return False

    def _forward_spans(self, cue: Cue) -> Iterator[tuple[int, int]]:
        words, effect = self._words, cue.rule.effect
        start: int | None = cue.stop
        limit = min(len(words), cue.stop + _MAX_SCOPE)
        progress = cue.stop
        depth = 0
        index = cue.stop
        for index in range(cue.stop, limit):
            word = words[index]
            depth += (word == "(") - (word == ")")
            if index in self._in_mention or word in _LIST_WORDS:
                progress = index
            limits = {
                other.rule.reach
                for other in self._limits.get(index, ())
                if other.rule.effect == effect or (other.rule.effect == "all" and effect != "family")
            }
            is_stale = index - progress > _MAX_GAP * (1 if effect in ("negated", "uncertain") else 2)
            if "end" in limits or depth < 0 or is_stale or self._ends_negation(cue, index):
                break
            if "pause" in limits and start is not None and (progress in self._in_mention or index > cue.stop + 1):
                yield start, index
                start = None
            elif word in _LIST_WORDS and start is None and (word != "and" or effect != "negated"):
                start = index
        else:
            index = limit
        if start is not None:
            yield start, index

    def _ends_negation(self, cue: Cue, index: int) -> bool:
        words = self._words
        if cue.rule.effect not in ("negated", "uncertain") or index == cue.stop:
            return False
        if words[index] == ":":
            return index > cue.stop + _MAX_NEXT_GAP or any(i in self._in_mention for i in range(cue.stop, index))
        if words[index] != "," or index + 1 == len(words):
            return False
        if index + 1 in self._negations:
            return True
        if _ALTERNATIVE_WORDS.intersection(words[index : index + _MAX_SCOPE]):
            return False
        # Where each denied item has its own "no", an item without one is not denied.
        is_itemised = (
            words[cue.start] == "no"
            and cue.start > 0
            and words[cue.start - 1] == ","
            and any(start in self._negations for start in range(max(0, cue.start - _MAX_GAP), cue.start))
        )
        is_final = not _LIST_WORDS.intersection(words[index + 1 : index + _MAX_GAP])
        return (is_itemised and is_final) or words[index + 1] in _STATEMENT_WORDS or self._opens_label(index + 1)

    def _next(self, cue: Cue) -> Iterator[int]:
        is_mark = not self._words[cue.start][0].isalnum() or cue.rule.effect == "history"
        for index in range(cue.stop, min(len(self._words), cue.stop + _MAX_NEXT_GAP + 1)):
            if numbers := self._starting_in(index, index + 1):
                # "No chest pain" denies the pain, and the chest only if nothing follows it.
                after = self._targets[numbers[0]].stop
                is_site = self._targets[numbers[0]].group == "anatomy"
                if is_site and after < len(self._words) and self._words[after].isalpha():
                    yield from (n for n in self._starting_in(after, after + 1) if self._targets[n].group != "anatomy")
                else:
                    yield numbers[0]
                return
            if self._words[index] not in _BEFORE_MENTION and not (is_mark and self._words[index].isalpha()):
                return

    def _before(self, cue: Cue) -> Iterator[int]:
        """Walks back from the cue over the mentions that it speaks of."""
        reach = cue.rule.reach
        numbers = range(bisect_left(self._starts, cue.start - _MAX_SCOPE), bisect_right(self._starts, cue.start - 1))
        edge = cue.start
        is_first = True
        has_conjunction = False
        for number in reversed(numbers):
            target = self._targets[number]
            if target.group not in cue.rule.groups:
                continue
            gap = [self._words[i] for i in range(target.stop, edge) if i not in self._in_mention]
            if is_first and reach == "last":
                is_near = _AFTER_MENTION.issuperset(gap) and len(gap) == edge - target.stop
            elif is_first and reach == "answer":
                is_near = len(gap) <= _MAX_BACKWARD_GAP and not {",", ";", ":"}.intersection(gap[:-1])
            elif is_first:
                is_near = (
                    len(gap) <= _MAX_BACKWARD_GAP
                    and not _CLAUSE_WORDS.intersection(gap)
                    and not {",", ":"}.intersection(gap[:-1])
                )
            else:
                # Commas alone join a list only if a conjunction closes it.
                has_conjunction |= bool(_LIST_WORDS.intersection(gap) - {","})
                is_near = reach != "last" and has_conjunction and _LIST_WORDS.issuperset(gap)
            if not is_near:
                return
            yield number
            edge, is_first = target.start, False
