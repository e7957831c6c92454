"""What the dependency parse adds to the scopes that words give."""

from itertools import pairwise

from clinicas.document.annotations import Span
from clinicas.document.tokens import Tokens

# Other present tenses are too easily a mistagged noun, such as "changes" or "rubs".
_PRESENT_VERBS = frozenset("is are has have does do remains continues appears seems persists".split())
_SUBJECTS = frozenset(["nsubj", "nsubjpass"])
_NEGATED_SUBJECTS = [["det", subject] for subject in _SUBJECTS]
# A clause joined like this makes a claim of its own. A complement, as in "denies that it hurts", does not.
_INDEPENDENT = frozenset(["conj", "parataxis", "root"])
_SAME_THING = frozenset(["conj", "appos"])
_LIST_WORDS = frozenset([",", "or", "nor", "/"])


class ParseScope:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def _ancestors(self, span: Span) -> list[int]:
        indices = self._tokens.overlapping(span)
        return self._tokens.ancestors(self._tokens.head_of(indices)) if indices else []

    def separates(self, cue: Span, mention: Span) -> bool:
        """Whether a later mention is in a clause that the cue has no hold on: "No fever and her cough is worse"."""
        tokens = self._tokens
        above_cue, above_mention = self._ancestors(cue), self._ancestors(mention)
        top = next((index for index in above_mention if index in above_cue), None)
        if top is None:
            return False
        # A negated subject negates its whole clause: "No film showed a fracture".
        has_negated_subject = [tokens.deprels[index] for index in above_cue[:2]] in _NEGATED_SUBJECTS
        verbs = above_mention[1 : above_mention.index(top)]
        if top != above_mention[0] and mention.begin > tokens.begins[top] and not has_negated_subject:
            verbs.append(top)
        # A verb right after the cue is the one that it negates: "never had".
        return any(verb > tokens.overlapping(cue).stop and self._heads_own_clause(verb) for verb in verbs)

    def _heads_own_clause(self, index: int) -> bool:
        tokens = self._tokens
        is_finite = tokens.pos[index] == "VBD" or tokens.words[index].lower() in _PRESENT_VERBS
        is_in_list = tokens.words[index - 1].lower() in _LIST_WORDS
        return is_finite and tokens.deprels[index] in _INDEPENDENT and not is_in_list

    def is_subject_of(self, cue: Span, mention: Span) -> bool:
        """Whether the cue is said of the mention, however far back: "The cyst seen in May is not present"."""
        tokens = self._tokens
        above_mention = self._ancestors(mention)
        for index, head in pairwise(above_mention):
            if tokens.deprels[index] in _SUBJECTS:
                return (
                    head in self._ancestors(cue)[:2] and tokens.begins[head] > mention.begin and self._is_own(head, cue)
                )
            if tokens.deprels[index] not in _SAME_THING:
                break
        return False

    def _is_own(self, verb: int, cue: Span) -> bool:
        """The cue holds the verb or follows it at once, so it belongs to no other clause."""
        return self._tokens.overlapping(cue).start <= verb + 1
