"""NegEx (negspacy) and ConText (medspaCy), each with its own default rules. Imported only when chosen."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from clinicas.assertion.vocabulary import CONTEXT_EFFECTS
from clinicas.cas.document import Evidence, Mention

_SPANS = "medspacy_spans"


@cache
def _negex() -> Any:
    import negspacy.negation  # noqa: F401  (registers the component)
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("negex", config={"span_keys": [_SPANS]})
    return nlp


@cache
def _context() -> Any:
    import medspacy
    from loguru import logger

    # Its debug log quotes the note.
    logger.disable("PyRuSH")
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
    nlp.add_pipe("medspacy_context", config={"input_span_type": "group"})
    return nlp


def _run(nlp: Any, text: str, mentions: Sequence[Mention]) -> list[Any]:
    """Returns each mention's spaCy span after the pipeline has run, or None for one that covers no token."""
    nlp.max_length = max(nlp.max_length, len(text))
    doc = nlp.make_doc(text)
    spans = [doc.char_span(mention.begin, mention.end, "MENTION", alignment_mode="expand") for mention in mentions]
    doc.spans[_SPANS] = [span for span in spans if span]
    nlp(doc)
    return [span or None for span in spans]


def negex_evidence(text: str, mentions: Sequence[Mention]) -> list[list[Evidence]]:
    """negspacy does not tell which cue fired, so the evidence covers the mention itself."""
    return [
        [Evidence(mention.begin, mention.end, mention.text, "negated", "negex")] if span and span._.negex else []
        for mention, span in zip(mentions, _run(_negex(), text, mentions), strict=True)
    ]


def context_evidence(text: str, mentions: Sequence[Mention]) -> list[list[Evidence]]:
    def evidence(span: Any, modifier: Any) -> Evidence:
        cue = span.doc[slice(*modifier.modifier_span)]
        effect = CONTEXT_EFFECTS.get(modifier.category, modifier.category.lower())
        return Evidence(cue.start_char, cue.end_char, cue.text, effect, "cue")

    spans = _run(_context(), text, mentions)
    return [[evidence(span, modifier) for modifier in span._.modifiers] if span else [] for span in spans]
