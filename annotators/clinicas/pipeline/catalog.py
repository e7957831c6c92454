"""Every stage, in the order they run, with the engines that can do it."""

from functools import partial

from clinicas.assertion import stage as assertion
from clinicas.concepts import corpus_engines, target_rules
from clinicas.concepts import scispacy_engines as scispacy
from clinicas.concepts import stage as concepts
from clinicas.concepts.attributes import add_attributes
from clinicas.errors import UsageError, require
from clinicas.semantics.relations import add_relations
from clinicas.semantics.roles import add_roles
from clinicas.stage import Stage
from clinicas.syntax.stages import add_adjusted_chunks, add_chunks, add_dependencies, add_lemmas, add_pos
from clinicas.text.marks import add_lists, add_paragraphs, add_quantities
from clinicas.text.spacy_engines import pyrush_sentences
from clinicas.text.stages import add_medspacy_sections, add_sections, add_sentences, add_single_section, add_tokens

DEFAULT_ENGINE = "default"
_WORDS = ("sentences", "tokens")
_DEFAULTS = [
    Stage("sections", (), add_sections),
    Stage("sentences", ("sections",), add_sentences),
    Stage("tokens", ("sections", "sentences"), add_tokens),
    Stage("pos", _WORDS, add_pos),
    Stage("lemmas", _WORDS, add_lemmas),
    Stage("norms", (*_WORDS, "pos", "lemmas"), concepts.add_norms),
    Stage("chunks", (*_WORDS, "pos"), add_chunks),
    Stage("dependencies", (*_WORDS, "pos", "lemmas"), add_dependencies),
    Stage("entities", _WORDS, concepts.add_entities),
    Stage("assertion", (*_WORDS, "pos", "dependencies", "entities"), assertion.add_assertion),
    Stage("attributes", ("sentences", "entities", "assertion"), add_attributes),
    Stage("roles", (*_WORDS, "pos", "lemmas", "dependencies"), add_roles),
    Stage("relations", (*_WORDS, "pos", "lemmas", "dependencies", "entities"), add_relations),
    # No pipeline of ours needs these, but cTAKES' pipers ask for them.
    Stage("paragraphs", ("sections",), add_paragraphs),
    Stage("lists", ("sections",), add_lists),
    Stage("quantities", (), add_quantities),
]
_ENGINES = {stage.name: {DEFAULT_ENGINE: stage} for stage in _DEFAULTS}
_ENGINES["sections"]["single"] = Stage("sections", (), add_single_section)
_ENGINES["sections"]["medspacy"] = Stage("sections", (), add_medspacy_sections, "medspacy")
_ENGINES["sentences"]["pyrush"] = Stage(
    "sentences", ("sections",), partial(add_sentences, split=pyrush_sentences), "medspacy"
)
_ENGINES["chunks"]["adjusted"] = Stage("chunks", (*_WORDS, "pos"), add_adjusted_chunks)
_ENGINES["entities"] |= {
    "dictionary": Stage("entities", _WORDS, concepts.add_dictionary_entities),
    "ctakes": Stage("entities", _WORDS, concepts.add_ctakes_entities),
    **{
        corpus: Stage("entities", _WORDS, partial(corpus_engines.add_corpus_entities, corpus=corpus))
        for corpus in corpus_engines.STYLES
    },
    "target-rules": Stage("entities", (), target_rules.add_target_rule_entities, "medspacy", target_rules.reload),
    "scispacy-abbreviations": Stage("entities", _WORDS, scispacy.add_entities_with_detector, "scispacy"),
    "scispacy-linker": Stage("entities", _WORDS, scispacy.add_linked_entities, "scispacy", scispacy.reload_linker),
    "scispacy-model": Stage("entities", (), scispacy.add_model_entities, "scispacy", scispacy.reload_model),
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
        require(stage.requires, stage.requires, f"the {engine} engine")
    return stage
