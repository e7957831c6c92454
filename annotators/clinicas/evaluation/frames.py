"""Scores each step of a frame parser against gold frames."""

from collections.abc import Iterable

from clinicas.document import Document
from clinicas.evaluation.counts import Counts
from clinicas.stages.frames.gold import UNFINISHED, gold_annotations
from clinicas.stages.frames.parser import FrameParser


def score_steps(parser: FrameParser, documents: Iterable[Document]) -> dict[str, list[Counts]]:
    """Gives each step the gold output of the one before. Returns each step's counts for each document."""
    scores: dict[str, list[Counts]] = {"targets": [], "frames": [], "boundaries": [], "elements": []}
    for document in documents:
        targets = [annotation.target for annotation in gold_annotations(document)]
        spans = [target.tokens for target in targets]
        scores["targets"].append(Counts.of(spans, parser.find_targets(document)))
        chosen = parser.choose_frames(document, spans) if spans else []
        scores["frames"].append(Counts.of(enumerate(target.frame for target in targets), enumerate(chosen)))
        finished = gold_annotations(document, document.extras.get(UNFINISHED, ()))
        gold = [(number, *span) for number, annotation in enumerate(finished) for span in annotation.arguments]
        decoded = parser.arguments(document, [annotation.target for annotation in finished])
        found = [(number, *argument[:3]) for number, arguments in enumerate(decoded) for argument in arguments]
        scores["boundaries"].append(Counts.of((item[:3] for item in gold), (item[:3] for item in found)))
        scores["elements"].append(Counts.of(gold, found))
        document.scratch.clear()
    return scores
