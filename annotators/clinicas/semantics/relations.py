"""The `relations` stage: `location_of` and `degree_of`."""

from collections.abc import Iterator

from clinicas.cas.document import Document, Modifier, Relation, Span
from clinicas.models.linear import load_linear_model
from clinicas.models.shared import encode
from clinicas.semantics.pairs import Pair, describe, find_pairs
from clinicas.stage import Settings

_SEVERITY_WORDS = frozenset(
    "mild mildly moderate moderately severe severely slight slightly minimal minimally marked markedly trace "
    "profound excruciating".split()
)
_RANGE_WORDS = frozenset(["to", "-"])


def add_relations(document: Document, settings: Settings) -> None:
    spans: list[tuple[Span, str]] = [(mention, mention.group) for mention in document.mentions]
    spans += [(modifier, "severity") for modifier in _severity_modifiers(document, settings)]
    pairs = sorted(related_pairs(document, spans, settings), key=lambda pair: pair.first.indices.start)
    document.relations = [Relation(pair.category, pair.first.span, pair.second.span) for pair in pairs]


def related_pairs(document: Document, spans: list[tuple[Span, str]], settings: Settings) -> Iterator[Pair]:
    pairs = list(find_pairs(document, spans))
    # The site in "chest pain" is that pain's, and no neighbour's.
    claimed = {id(pair.second) for pair in pairs if pair.is_nested}
    for pair in pairs:
        if id(pair.second) in claimed:
            is_related = pair.is_nested
        else:
            model = load_linear_model(settings.relations / f"{pair.category}.json")
            is_related = model.score(describe(document.tokens, pair)) > 0
        if is_related:
            yield pair


def _severity_modifiers(document: Document, settings: Settings) -> Iterator[Modifier]:
    """Takes the plain severity words and those that the entity head finds. "Mild to moderate" is one."""
    tokens = document.tokens
    indices = {index for index, word in enumerate(tokens.words) if word.lower() in _SEVERITY_WORDS}
    for (start, stop, group), _ in encode(document, settings).entities():
        if group == "severity":
            indices.update(range(start, stop))
    runs: list[list[int]] = []
    for index in sorted(indices):
        gap = tokens.words[runs[-1][-1] + 1 : index][:4] if runs else None
        if gap is not None and _RANGE_WORDS.issuperset(word.lower() for word in gap):
            runs[-1].append(index)
        else:
            runs.append([index])
    for run in runs:
        begin, end = tokens.begins[run[0]], tokens.ends[run[-1]]
        yield Modifier(begin, end, document.text[begin:end])
