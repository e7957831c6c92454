"""Every stage, in the order they run, with the engines that can do it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from clinicas.config.settings import Settings
from clinicas.document import Document
from clinicas.errors import UsageError, require
from clinicas.models.folders import kind_of
from clinicas.pipeline.plugins import load_plugin, plugin_names
from clinicas.stages.contract import Stage

DEFAULT_ENGINE = "default"
_WORDS = ("sentences", "tokens")
_PARSE = (*_WORDS, "pos", "lemmas", "dependencies")


class LazyFunction:
    """A function of `clinicas.stages`, named as `module:function`, that is imported when it is first called.

    Importing every stage would slow the start of each process, though few run them all.
    """

    def __init__(self, name: str) -> None:
        self.name = f"clinicas.stages.{name}"

    @cached_property
    def _function(self) -> Any:
        return resolve_name(self.name)

    def __call__(self, *arguments: object, **options: object) -> None:
        """Imports the function if need be, and calls it."""
        self._function(*arguments, **options)


def _stage(name: str, reads: tuple[str, ...], run: str, *, requires: str | None = None, **others: str) -> Stage:
    """Returns a stage whose `run`, and any `prepare` and `complete`, are given by name."""
    functions = {role: LazyFunction(function) for role, function in others.items()}
    return Stage(name, reads, LazyFunction(run), requires, **functions)


def _add_nothing(*_: object) -> None:
    pass


def _with_smoking(add_attributes: Callable[[Document, Settings], None], document: Document, settings: Settings) -> None:
    add_attributes(document, settings)
    LazyFunction(_SMOKING)(document, settings)


def _attributes_stage(add_attributes: str) -> Stage:
    """Returns the `attributes` stage for one engine. Every engine also gives the note's smoking status."""
    run = partial(_with_smoking, LazyFunction(add_attributes))
    return Stage("attributes", ("entities", "assertion"), run, complete=LazyFunction(_SMOKING))


def _corpus_stage(corpus: str) -> Stage:
    run = partial(LazyFunction("entities.corpus_engines:add_corpus_entities"), corpus=corpus)
    return Stage("entities", _WORDS, run)


def _scispacy_stage(reads: tuple[str, ...], run: str, **others: str) -> Stage:
    functions = {role: f"entities.scispacy_engines:{name}" for role, name in {"run": run, **others}.items()}
    return _stage("entities", reads, requires="scispacy", **functions)


_SMOKING = "attributes.smoking:add_smoking"
_DEFAULTS = [
    _stage("sections", (), "text.stages:add_sections"),
    _stage("sentences", ("sections",), "text.stages:add_sentences"),
    _stage("tokens", ("sections", "sentences"), "text.stages:add_tokens"),
    _stage("pos", _WORDS, "syntax.stages:add_pos"),
    _stage("lemmas", _WORDS, "syntax.stages:add_lemmas"),
    _stage("norms", (*_WORDS, "pos", "lemmas"), "entities.stage:add_norms"),
    _stage("chunks", (*_WORDS, "pos"), "syntax.stages:add_chunks"),
    _stage("dependencies", (*_WORDS, "pos", "lemmas"), "syntax.stages:add_dependencies"),
    _stage("constituents", (*_WORDS, "pos"), "syntax.constituents:add_constituents"),
    # XMI whose mentions have no attributes lacks that layer, and may still give a smoking status.
    _stage("entities", _WORDS, "entities.stage:add_entities", complete=_SMOKING),
    _stage("assertion", ("entities",), "assertion.stage:add_assertion"),
    _attributes_stage("attributes.learned:add_learned_attributes"),
    _stage("roles", _PARSE, "roles.stage:add_roles", complete="roles.stage:complete_roles"),
    _stage(
        "relations",
        (*_PARSE, "entities", "assertion", "roles"),
        "relations.stage:add_relations",
        complete="relations.facts:add_facts",
    ),
    _stage(
        "coreference",
        (*_PARSE, "constituents", "entities", "assertion"),
        "coreference.stage:add_coreference",
        complete="coreference.stage:complete_coreference",
    ),
    _stage(
        "time",
        (*_PARSE, "entities", "assertion", "attributes", "roles"),
        "time.stage:add_time",
        complete="time.stage:complete_time",
    ),
    _stage("frames", (*_WORDS, "pos", "lemmas", "entities"), "frames.stage:add_frames"),
    _stage(
        "template",
        (*_PARSE, "entities", "assertion", "attributes", "relations"),
        "templates.stage:fill_template",
        prepare="templates.stage:reload_template",
    ),
    # No pipeline of ours needs these, but cTAKES' pipers ask for them.
    _stage("paragraphs", ("sections",), "text.marks:add_paragraphs"),
    _stage("lists", ("sections",), "text.marks:add_lists"),
    _stage("quantities", (), "text.marks:add_quantities"),
]
_ENGINES = {stage.name: {DEFAULT_ENGINE: stage} for stage in _DEFAULTS}
_ENGINES["sections"] |= {
    "single": _stage("sections", (), "text.stages:add_single_section"),
    "medspacy": _stage("sections", (), "text.stages:add_medspacy_sections", requires="medspacy"),
}
_ENGINES["sentences"]["pyrush"] = _stage(
    "sentences", ("sections",), "text.stages:add_pyrush_sentences", requires="medspacy"
)
_ENGINES["chunks"]["adjusted"] = _stage("chunks", (*_WORDS, "pos"), "syntax.stages:add_adjusted_chunks")
_ENGINES["entities"] |= {
    "dictionary": _stage("entities", _WORDS, "entities.stage:add_dictionary_entities"),
    "ctakes": _stage("entities", _WORDS, "entities.stage:add_ctakes_entities"),
    **{corpus: _corpus_stage(corpus) for corpus in ("maccrobat", "bc5cdr", "ncbi-disease")},
    "target-rules": _stage(
        "entities",
        (),
        "entities.target_rules:add_target_rule_entities",
        requires="medspacy",
        prepare="entities.target_rules:reload",
    ),
    "scispacy-abbreviations": _scispacy_stage(_WORDS, "add_entities_with_detector"),
    "scispacy-linker": _scispacy_stage(_WORDS, "add_linked_entities", prepare="reload_linker"),
    "scispacy-model": _scispacy_stage((), "add_model_entities", prepare="reload_model"),
    "none": Stage("entities", (), _add_nothing),
}
_ENGINES["assertion"] |= {
    "rules": _stage("assertion", ("entities",), "assertion.stage:add_rule_assertion"),
    "negex": _stage("assertion", ("entities",), "assertion.stage:add_negex_assertion", requires="negspacy"),
    "context": _stage("assertion", ("entities",), "assertion.stage:add_context_assertion", requires="medspacy"),
}
_ENGINES["attributes"]["rules"] = _attributes_stage("attributes.rule_stage:add_rule_attributes")
STAGE_NAMES = tuple(_ENGINES)


def find_stage(name: str, engine: str = DEFAULT_ENGINE) -> Stage:
    """Returns one of our stages, or a plugin's.

    Args:
        name: The stage's name, which for a new stage is also that of the plugin's entry point.
        engine: The engine's name, which for a plugin's engine is that of its entry point.

    Raises:
        UsageError: There is no such stage or engine, or a package that it needs is not installed.
    """
    stage = _ENGINES.get(name, {}).get(engine) or load_plugin(name if engine == DEFAULT_ENGINE else engine)
    if not stage or stage.name != name:
        if name not in _ENGINES and name not in plugin_names():
            raise UsageError(f"there is no stage '{name}'; the stages are {', '.join([*STAGE_NAMES, *plugin_names()])}")
        raise UsageError(
            f"the {name} stage has no engine '{engine}'; it has {', '.join(_ENGINES.get(name, [DEFAULT_ENGINE]))}"
        )
    if stage.requires:
        require(stage.requires, stage.requires, f"the {engine} engine")
    return stage


def trained_stage(folder: Path) -> Stage | None:
    """Returns the stage that applies the model in a folder, or None if the pipeline's own stage always does."""
    if kind_of(folder) == "entities":
        # It corrects the default engine, whichever the pipeline has.
        return replace(find_stage("entities"), prepare=LazyFunction("entities.stage:load_site_models"))
    if kind_of(folder) == "assertion":
        # Its classifiers read the parse.
        return replace(find_stage("assertion"), reads=(*_PARSE, "entities"))
    if kind_of(folder) in ("frames", "roles"):
        from clinicas.stages.frames.trained.stage import labeller_stage

        return labeller_stage(folder)
    return None


def ordered_stages(chosen: dict[str, Stage]) -> list[Stage]:
    """Returns all of ours and the chosen plugins, each after those that it reads."""
    stages: dict[str, Stage] = {}

    def add(name: str, waiting: tuple[str, ...]) -> None:
        if name in waiting:
            raise UsageError(f"the stages {', '.join(waiting)} read each other's layers, so none of them can run first")
        if name not in stages:
            stage = chosen.get(name) or find_stage(name)
            for other in stage.reads:
                add(other, (*waiting, name))
            stages[name] = stage

    for name in (*STAGE_NAMES, *chosen):
        add(name, ())
    return list(stages.values())
