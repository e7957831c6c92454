"""Says which event a time belongs to, where the words settle it better than the parse does."""

import re
from collections import defaultdict

from clinicas.document.annotations import Event, Span, Time
from clinicas.stages.time.parse import SUBJECTS, Parse, words_of

# What can stand between an event and its own date.
_ATTACHING = re.compile(r"(?i)\s*(?:(?:in|on|during|from|since)\s+|\()?(?:\[\*\*)?")
_ROW = re.compile(r"[^\r\n]{1,300}")
_DATE_REACH = 30
_POINTERS = frozenset("it this that latter".split())


class Owners:
    """Events and times are given by their head tokens."""

    def __init__(self, parse: Parse, events: dict[int, Event], times: dict[int, Time]) -> None:
        self._parse, self._times = parse, times
        self._mentioned = {index: mention for index in events if (mention := parse.mention_of(index))}
        self._schedules: dict[int, list[int]] = defaultdict(list)
        self._dates: dict[int, int] = {}
        at_token = {i: head for head, time in times.items() for i in parse.tokens.overlapping(time)}
        dates = {time.begin: head for head, time in times.items() if time.kind == "DATE"}
        for index, mention in self._mentioned.items():
            parts = (part for part in mention.attributes if part.kind in ("frequency", "duration"))
            for head in {at_token[i] for part in parts for i in parse.tokens.overlapping(part) if i in at_token}:
                self._schedules[head].append(index)
            gap = _ATTACHING.match(parse.document.text, mention.end)
            if gap and gap.end() in dates and "\n" not in gap[0][:2]:
                self._dates[index] = dates[gap.end()]
        self._dated = {head: index for index, head in self._dates.items()}

    def of(self, head: int, candidates: list[int]) -> list[int]:
        """Returns the events of a time, given those that the parse attaches it to."""
        time = self._times[head]
        if time.kind in ("SET", "DURATION") and head in self._schedules:
            return self._schedules[head]
        if time.kind == "SET":
            mentioned = [index for index in candidates if index in self._mentioned]
            nearest = min(mentioned, key=lambda index: (index > head, abs(index - head)), default=None)
            return [index for index in candidates if index not in self._mentioned or index == nearest]
        if time.kind != "DATE":
            return candidates
        if row := self._row(time):
            return row
        if head not in self._dated:
            return self._pointed_at(head) or candidates
        # "Chemotherapy in 2011, surgery and radiation in 2014": each has the first date that follows it.
        others = [index for index in candidates if index not in self._dates and self._next_date(index) in (head, None)]
        return [*others, self._dated[head]]

    def _next_date(self, index: int) -> int | None:
        stop = min(self._parse.sentences[self._parse.sentence_of(index)].stop, index + _DATE_REACH)
        return next((later for later in range(index, stop) if later in self._dated), None)

    def _row(self, time: Time) -> list[int]:
        """A date that heads a line, as in "6/13: Na 131, K 5.6", is that of the tests in the line."""
        parse, text = self._parse, self._parse.document.text
        if text[time.begin - 1 : time.begin] not in "\r\n" or not (row := _ROW.match(text, time.end)):
            return []
        own = [index for index in parse.tokens.overlapping(Span(*row.span())) if index in self._mentioned]
        return own if all(self._mentioned[index].group == "lab" for index in own) else []

    def _pointed_at(self, head: int) -> list[int]:
        """In "He had a transplant. This occurred in 2007", the date is that of the last sentence's last mention."""
        parse = self._parse
        verb, sentence = parse.verb_above(head), parse.sentence_of(head)
        if verb is None or sentence < 1 or parse.lemmas[verb] not in words_of("occurring"):
            return []
        if not any(parse.tokens.words[index].lower() in _POINTERS for index in parse.below(verb, *SUBJECTS)):
            return []
        earlier = [index for index in parse.sentences[sentence - 1] if index in self._mentioned]
        # In "a colectomy for cancer", the cancer is only the reason.
        main = [index for index in earlier if not self._is_reason(index)]
        return (main or earlier)[-1:]

    def _is_reason(self, index: int) -> bool:
        tokens = self._parse.tokens
        return tokens.deprels[index] == "pobj" and self._parse.lemmas[tokens.heads[index]] == "for"
