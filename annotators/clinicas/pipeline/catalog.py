"""Every stage, in the order they run, with the engines that can do it."""

from clinicas.assertion import stage as assertion
from clinicas.concepts.stage import add_ctakes_entities, add_dictionary_entities, add_entities
from clinicas.errors import UsageError, require
from clinicas.semantics.relations import add_relations
from clinicas.semantics.roles import add_roles
from clinicas.stage import Stage
from clinicas.syntax.stages import add_adjusted_chunks, add_chunks, add_dependencies, add_lemmas, add_pos
from clinicas.text.marks import add_lists, add_paragraphs, add_quantities
from clinicas.text.stages import add_sections, add_sentences, add_single_section, add_tokens

DEFAULT_ENGINE = "default"
_WORDS = ("sentences", "tokens")
_DEFAULTS = [
    Stage("sections", (), add_sections),
    Stage("sentences", ("sections",), add_sentences),
    Stage("tokens", ("sections", "sentences"), add_tokens),
    Stage("pos", _WORDS, add_pos),
    Stage("lemmas", _WORDS, add_lemmas),
    Stage("chunks", (*_WORDS, "pos"), add_chunks),
    Stage("dependencies", (*_WORDS, "pos", "lemmas"), add_dependencies),
    Stage("entities", _WORDS, add_entities),
    Stage("assertion", (*_WORDS, "pos", "dependencies", "entities"), assertion.add_assertion),
    Stage("roles", (*_WORDS, "pos", "lemmas", "dependencies"), add_roles),
    Stage("relations", (*_WORDS, "pos", "lemmas", "dependencies", "entities"), add_relations),
    # No pipeline of ours needs these, but cTAKES' pipers ask for them.
    Stage("paragraphs", ("sections",), add_paragraphs),
    Stage("lists", ("sections",), add_lists),
    Stage("quantities", (), add_quantities),
]
_ENGINES = {stage.name: {DEFAULT_ENGINE: stage} for stage in _DEFAULTS}
_ENGINES["sections"]["single"] = Stage("sections", (), add_single_section)
_ENGINES["chunks"]["adjusted"] = Stage("chunks", (*_WORDS, "pos"), add_adjusted_chunks)
_ENGINES["entities"] |= {
    "dictionary": Stage("entities", _WORDS, add_dictionary_entities),
    "ctakes": Stage("entities", _WORDS, add_ctakes_entities),
    "none": Stage("entities", (), lambda *_: None),
}
_ENGINES["assertion"] |= {
    "rules": Stage("assertion", ("entities",), assertion.add_rule_assertion),
    "negex": Stage("assertion", ("entities",), assertion.add_negex_assertion, requires="negspacy"),
    "context": Stage("assertion", ("entities",), assertion.add_context_assertion, requires="medspacy"),
}
STAGE_NAMES = tuple(_ENGINES)


def find_stage(name: str, engine: str = DEFAULT_ENGINE) -> Stage:
    if name not in _ENGINES:
        raise UsageError(f"there is no stage '{name}'; the stages are {', '.join(STAGE_NAMES)}")
    if engine not in _ENGINES[name]:
        raise UsageError(f"the {name} stage has no engine '{engine}'; it has {', '.join(_ENGINES[name])}")
    stage = _ENGINES[name][engine]
    if stage.requires:
        require(stage.requires, engine, f"the {engine} engine")
    return stage
