"""Scores negation and status on gold mentions, for every assertion engine that is installed."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import status_sets
from benchmarks.scoring import f1
from benchmarks.status_sets import Labelled
from clinicas import Pipeline, UsageError, load
from clinicas.cas.document import Document, Mention
from clinicas.stage import Settings


def attributes(mention: Mention) -> set[str]:
    holds = {
        "negation": mention.negated,
        "uncertainty": mention.uncertainty,
        "history": mention.history,
        "conditional": mention.conditional,
        "subject": mention.subject != "patient",
    }
    return {name for name, value in holds.items() if value}


def assess(pipeline: Pipeline, labelled: Labelled) -> list[Mention]:
    mentions = [Mention(begin, end, labelled.text[begin:end], group) for begin, end, group, _ in labelled.mentions]
    return pipeline(Document(labelled.text, layers={"entities"}, mentions=mentions)).mentions


def assertion_scores(settings: Settings, data: Path, split: str) -> Iterator[tuple[str, float]]:
    """The default engine's scores have no prefix. The kit and cTAKES' notes are for the test split alone."""
    sets = {
        "notes": (list(status_sets.note_sentences(data, split)), ["negation", "uncertainty", "subject", "conditional"]),
        "maccrobat": (list(status_sets.maccrobat_problems(data, split)), ["negation"]),
    }
    if split == "test":
        sets["kit"] = list(status_sets.negex_kit(data)), ["negation", "history"]
        sets["gold"] = list(status_sets.ctakes_gold_notes(data)), ["negation"]
    for engine in ("default", "rules", "negex", "context"):
        try:
            pipeline = replace(load(stages=["assertion"], engines={"assertion": engine}), settings=settings)
        except UsageError as error:
            print(f"skipped: {error}", file=sys.stderr)
            continue
        prefix = "" if engine == "default" else f"{engine}_"
        for name, (texts, scored) in sets.items():
            gold = [mention[3] for text in texts for mention in text.mentions]
            ours = [attributes(mention) for text in texts for mention in assess(pipeline, text)]
            for attribute in scored if engine != "negex" else ["negation"]:
                numbers = ([n for n, holds in enumerate(side) if attribute in holds] for side in (gold, ours))
                yield f"{prefix}{name}_{attribute}_f1", f1(*numbers)
