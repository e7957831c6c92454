"""Links events to times and to each other, by the roles and the parse."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from clinicas.document.annotations import Event, Relation, Span, Time
from clinicas.stages.time.events import BEFORE, PATIENT
from clinicas.stages.time.graph import TimeGraph
from clinicas.stages.time.owners import Owners
from clinicas.stages.time.parse import OBJECTS, SUBJECTS, Parse, words_of
from clinicas.stages.time.values import days_after_note
from clinicas.xmi.mapping import ASPECTS

# A category, and the head tokens of its two ends.
Link = tuple[str, int, int]
# What a word says of the event that it modifies and its own object, and whether that event comes first.
_SIGNALS = {
    **dict.fromkeys(["before", "prior", "by"], ("BEFORE", True)),
    **dict.fromkeys(["after", "follow", "following", "post", "s/p"], ("BEFORE", False)),
    **dict.fromkeys(["since", "from"], ("BEGINS-ON", True)),
    **dict.fromkeys(["until", "till", "through"], ("ENDS-ON", True)),
    **dict.fromkeys(["during", "on", "upon", "at"], ("CONTAINS", False)),
    **dict.fromkeys(["while", "when"], ("OVERLAP", True)),
}
_ONLY_OF_TIMES = ("by", "from", "through")
_BACKWARD_WORDS = frozenset("previously prior history ago earlier before past meanwhile simultaneously".split())
_EARLIER = frozenset("ago before earlier previously prior".split())
_LATER = frozenset("after afterwards later post postoperatively follow following".split())
_TESTS = ("procedure", "lab")
_ASPECT_EDGES = {"INITIATES": "BEGINS-ON", "REINITIATES": "BEGINS-ON", "TERMINATES": "ENDS-ON", "CONTINUES": "OVERLAP"}
_MAX_STEPS = 4
_MAX_SENTENCE_LINKS = 200


class Linker:
    def __init__(self, parse: Parse, events: list[Event], times: list[Time]) -> None:
        self._parse, self._tokens = parse, parse.tokens
        self.events = {head: event for event in events if (head := self._tokens.head_in(event)) is not None}
        self.times = {head: time for time in times if (head := self._tokens.head_in(time)) is not None}
        self._owners = Owners(parse, self.events, self.times)

    def _if_event(self, index: int) -> list[int]:
        return [index] if index in self.events else []

    def _standing_for(self, index: int, depth: int = 0) -> list[int]:
        """Returns the events that a word stands for: itself or, as for "was done", what it is said of."""
        parse = self._parse
        is_report = parse.is_verb(index) and parse.lemmas[index] in words_of("reporting")
        tests = [i for i in parse.below(index, "nsubj") if i in self.events] if is_report else []
        had = (
            parse.with_conjuncts(parse.below(index, "dobj")) if parse.lemmas[index] in words_of("experiencing") else []
        )
        if tests or index in self.events or depth > 2:
            return tests or [i for i in (index, *had) if i in self.events]
        objects = (o for prep in parse.below(index, "prep") for o in parse.below(prep, "pobj") if o not in self.times)
        for group in (parse.below(index, *SUBJECTS), parse.below(index, *OBJECTS), objects, parse.below(index, "nn")):
            if found := [e for i in parse.with_conjuncts(list(group)) for e in self._standing_for(i, depth + 1)]:
                return found
        return []

    def _events_above(self, index: int) -> list[int]:
        for above in list(self._parse.upward(index))[1:]:
            if found := [event for event in self._standing_for(above) if event != index]:
                return found
        return []

    def _signal(self, index: int) -> tuple[str, int] | None:
        """Returns the preposition or conjunction that introduces a word, and the word that it hangs by."""
        parse, tokens = self._parse, self._tokens
        if marks := [
            i for i in parse.below(index, "mark", "advmod") if parse.lemmas[i] in _SIGNALS and parse.is_verb(index)
        ]:
            return parse.lemmas[marks[0]], index
        if tokens.deprels[index] in ("pobj", "pcomp"):
            head = tokens.heads[index]
            head = (
                tokens.heads[head]
                if parse.lemmas[head] == "to" and parse.lemmas[tokens.heads[head]] == "prior"
                else head
            )
            return parse.lemmas[head], head
        return None

    def _time_links(self, sentence: range) -> Iterator[Link]:
        parse, tokens = self._parse, self._tokens
        roles = [(i, r) for i in sentence if (p := parse.propositions.get(i)) for r in p.roles if r.label == "AM-TMP"]
        for index in (index for index in sentence if index in self.times):
            time = self.times[index]
            owners = [
                i
                for i, role in roles
                if role.begin <= time.begin and time.end <= role.end and role.end - role.begin < 3 * len(time.text) + 20
            ]
            events = [event for owner in owners for event in self._standing_for(owner)] or self._events_above(index)
            others = (i for i in sentence if i in self.events)
            events = self._owners.of(index, events or sorted(others, key=lambda i: abs(i - index))[:1])
            word = (self._signal(index) or (parse.word_before(tokens.overlapping(time).start), 0))[0]
            # A range of years has both its ends.
            if word == "from" and "/" in (time.value or ""):
                word = "during"
            category, is_first = (
                _SIGNALS.get(word, ("CONTAINS", False)) if time.kind in ("DATE", "TIME") else ("CONTAINS", False)
            )
            if time.kind in ("SET", "QUANTIFIER", "DURATION") or category == "OVERLAP":
                category, is_first = "OVERLAP", True
            if time.kind == "DURATION":
                category = self._edge(time, word) or category
            elif word == "to" and "from" in parse.lemmas[sentence.start : index]:
                category, is_first = "ENDS-ON", True
            yield from ((category, event, index) if is_first else (category, index, event) for event in events)

    def _edge(self, duration: Time, signal: str) -> str | None:
        """In "after two days he left", the days lead up to the event, and are not how long it took."""
        indices = self._tokens.overlapping(duration)
        beside = set(self._parse.lemmas[indices.stop - 1 : indices.stop + 1])
        if beside & _EARLIER:
            return "BEGINS-ON"
        return "ENDS-ON" if beside & _LATER or signal in ("after", "at", "within") else None

    def _signalled_links(self, sentence: range) -> Iterator[Link]:
        for index in sentence:
            word, hinge = self._signal(index) or ("", 0)
            if word not in _SIGNALS or word in _ONLY_OF_TIMES or index in self.times:
                continue
            category, is_first = _SIGNALS[word]
            if word == "follow" and self._parse.below(hinge, "agent"):
                continue
            others = self._standing_for(index) if self._parse.is_verb(index) else self._if_event(index)
            mention = self._parse.mentions.get(index)
            if category == "CONTAINS" and hinge == sentence.start and index in self.events:
                # "On examination, ..." frames the whole sentence.
                yield from self._found_by(index, (i for i in sentence if i > index and i in self.events))
            elif others and not (
                category == "CONTAINS" and word != "during" and mention and mention.group not in _TESTS
            ):
                for event in self._events_above(hinge):
                    yield from ((category, event, other) if is_first else (category, other, event) for other in others)

    def _governed(self, index: int) -> list[int]:
        """Lists the events under a word, but for those in clauses of their own."""
        found = [index]
        for above in found:
            found += (
                i
                for i in self._parse.children[above]
                if not self._parse.below(i, *SUBJECTS) or self._tokens.deprels[i] == "ccomp"
            )
            if len(found) > _MAX_SENTENCE_LINKS:
                break
        return [i for i in found if i in self.events and i != index]

    def _is_problem(self, index: int) -> bool:
        return index in self._parse.mentions and self._parse.mentions[index].group in ("finding", "disorder")

    def _objects_of(self, index: int, *prepositions: str) -> list[int]:
        parse = self._parse
        own = (child for child in parse.below(index, "prep") if parse.lemmas[child] in prepositions)
        return parse.with_conjuncts([found for child in own for found in parse.below(child, "pobj")])

    def _found_by(self, test: int, findings: Iterable[int]) -> Iterator[Link]:
        """A problem is there before and after the test that finds it, while a measurement is a part of the test."""
        return (("CONTAINS", i, test) if self._is_problem(i) else ("CONTAINS", test, i) for i in findings if i != test)

    def _aspect_links(self, verb: int, aspect: str) -> Iterator[Link]:
        parse = self._parse
        themes = (
            parse.below(verb, "dobj", "xcomp") or self._objects_of(verb, "on", "of") or parse.below(verb, *SUBJECTS)
        )
        if self._tokens.deprels[verb] == "rcmod" and all(parse.tags[i].startswith("W") for i in themes):
            themes = [self._tokens.heads[verb]]
        for theme in parse.with_conjuncts(themes):
            inner = [i for i in self._governed(theme) if i in parse.mentions] if theme not in parse.mentions else []
            for event in inner[:1] or self._if_event(theme):
                yield from ((aspect, verb, event), (_ASPECT_EDGES[aspect], event, verb))

    def _clause_links(self, sentence: range) -> Iterator[Link]:
        parse, tokens = self._parse, self._tokens
        for index in sentence:
            lemma, is_event = parse.lemmas[index], index in self.events
            if is_event and (aspect := next((name for name in ASPECTS if lemma in words_of(name)), None)):
                yield from self._aspect_links(index, aspect)
            elif parse.is_verb(index) and (lemma in words_of("reporting") or self._gives_results(index)):
                is_attached = tokens.deprels[index] in ("rcmod", "partmod")
                tests = [tokens.heads[index]] if is_attached else self._subjects(index)
                for test in (
                    [i for i in tests if i in self.events][:1]
                    or self._events_above(index)[:1] * is_attached
                    or [index] * is_event
                ):
                    yield from self._found_by(
                        test, (i for i in [index] * is_event + self._governed(index) if i >= index)
                    )
            elif is_event and parse.is_verb(index):
                aims = self._objects_of(index, "for") if lemma in words_of("visiting") else []
                yield from (("BEFORE", index, aim) for aim in aims if aim in self.events and not self._is_problem(aim))
                yield from (
                    ("OVERLAP", index, i)
                    for i in self._objects_of(index, "with", "by") + parse.below(index, "dobj")
                    if i in self.events and not self._is_problem(i)
                )
                reasons = [i for i in self._governed(index) if i > index] if lemma in words_of("visiting") else []
                problems = filter(self._is_problem, [*self._subjects(index), *reasons, *self._objects_of(index, "for")])
                yield from (("CONTAINS", problem, index) for problem in problems if problem in self.events)
            elif is_event:
                yield from self._noun_links(index)

    def _gives_results(self, verb: int) -> bool:
        """As "was" does in "the examination was notable for edema"."""
        parse, subjects = self._parse, self._subjects(verb)
        groups = {parse.mentions[i].group for i in subjects if i in parse.mentions}
        is_test = "procedure" in groups or any(parse.lemmas[i] in words_of("test") for i in subjects)
        return parse.lemmas[verb] == "include" or (parse.lemmas[verb] == "be" and is_test)

    def _argument_links(self, sentence: range) -> Iterator[Link]:
        """What nothing else orders is at least under way when the verb that it belongs to is."""
        parse = self._parse
        for index in (i for i in sentence if i in self.events):
            own = parse.below(index, *SUBJECTS, "dobj", "xcomp", "partmod")
            yield from (("OVERLAP", index, i) for i in parse.with_conjuncts(own) if i in self.events)

    def _subjects(self, verb: int) -> list[int]:
        """A conjunct without its own has those of the first."""
        own = self._parse.below(verb, *SUBJECTS)
        shared = self._parse.below(self._tokens.heads[verb], *SUBJECTS) if self._tokens.deprels[verb] == "conj" else []
        return self._parse.with_conjuncts(own or shared)

    def _noun_links(self, noun: int) -> Iterator[Link]:
        parse = self._parse
        parts = self._objects_of(noun, "of") if parse.lemmas[noun] == "history" else []
        yield from (("CONTAINS", noun, part) for part in parts if part in self.events)
        yield from (
            ("CONTAINS", i, noun) for i in self._objects_of(noun, "for") if i in self.events and self._is_problem(i)
        )
        together = [*parse.below(noun, "appos"), *self._objects_of(noun, "with", "of")]
        yield from (("OVERLAP", noun, other) for other in together if other in self.events and other not in parts)

    def _steps(self, sentence: range) -> Iterator[int]:
        """Yields the events of its main clauses that move a story on."""
        parse = self._parse
        for verb in parse.with_conjuncts([i for i in sentence if self._tokens.heads[i] < 0])[:_MAX_STEPS]:
            is_perfect = any(parse.lemmas[i] == "have" for i in parse.below(verb, "aux"))
            for index in self._standing_for(verb)[:1] if parse.is_verb(verb) and not is_perfect else ():
                event, mention = self.events[index], parse.mentions.get(index)
                is_state = not parse.is_verb(index) and (
                    mention.group not in (*_TESTS, "drug") or mention.history
                    if mention
                    else parse.lemmas[verb] in ("be", "have")
                )
                is_real = (
                    event.polarity >= 0 and event.modality in ("ACTUAL", None) and event.subject in (PATIENT, None)
                )
                if event.relative_to_note in (BEFORE, None) and is_real and not is_state:
                    yield index

    def _states(self, sentence: range) -> Iterator[int]:
        """Yields what its main clauses describe, unless it has a time of its own or is about the patient's past."""
        parse = self._parse
        if any(i in self.times or parse.lemmas[i] in _BACKWARD_WORDS for i in sentence):
            return
        for verb in parse.with_conjuncts([i for i in sentence if self._tokens.heads[i] < 0]):
            for index in self._standing_for(verb):
                event = self.events[index]
                if event.subject in (PATIENT, None) and event.relative_to_note in (BEFORE, None):
                    yield index

    def links(self) -> Iterator[Relation]:
        """A sentence is tied to those before it by one event, so checking each sentence keeps the whole consistent."""
        parse, document = self._parse, self._parse.document
        spans: dict[int, Span] = {**self.events, **self.times}
        section_starts = {self._tokens.overlapping(section).start for section in document.sections}
        last: int | None = None
        last_day: int | None = None
        for sentence in parse.sentences:
            graph, days = TimeGraph(), defaultdict(list)
            finders = self._time_links, self._signalled_links, self._clause_links, self._argument_links
            found = dict.fromkeys(chain.from_iterable(finder(sentence) for finder in finders))
            for category, first, second in list(found)[:_MAX_SENTENCE_LINKS]:
                if category == "OVERLAP" and second in self.events and graph.entails(category, first, second):
                    continue
                if category in ASPECTS or graph.add(category, first, second):
                    yield Relation(category, spans[first], spans[second])
                    if (
                        first in self.times
                        and (day := days_after_note(self.times[first].value, document.date, is_rough=True)) is not None
                    ):
                        days[second].append(day)
            if sentence.start in section_starts:
                last = last_day = None
            looks_back = not _BACKWARD_WORDS.isdisjoint(parse.lemmas[sentence.start : sentence.start + 4])
            steps = [] if looks_back else list(self._steps(sentence))
            # A description does not move the story on: it holds at the last step.
            for category, first, second in (
                () if steps or last is None else self._found_by(last, self._states(sentence))
            ):
                if graph.add(category, first, second):
                    yield Relation(category, spans[first], spans[second])
            for step in steps:
                day = min(days[step], default=last_day)
                is_onward = day is None or last_day is None or day >= last_day
                if last is not None and is_onward and graph.add("BEFORE", last, step):
                    yield Relation("BEFORE", spans[last], spans[step])
                last, last_day = step, day
