"""The `roles` stage: PropBank predicates, their rolesets and their arguments."""

from operator import attrgetter

from clinicas.cas.document import Document, Proposition, Role, Span
from clinicas.models.shared import encode
from clinicas.stage import Settings

# PropBank gives an auxiliary its own sense and no arguments, so the role head need not read it.
_AUXILIARIES = {"be": "be.03", "have": "have.01", "do": "do.01"}


def add_roles(document: Document, settings: Settings) -> None:
    tokens = document.tokens
    auxiliaries, others = [], []
    for index in encode(document, settings).predicates():
        if tokens.deprels[index] in ("aux", "auxpass") and (roleset := _AUXILIARIES.get(tokens.lemmas[index] or "")):
            auxiliaries.append(Proposition(tokens.begins[index], tokens.ends[index], roleset, []))
        else:
            others.append(index)
    document.propositions = sorted(auxiliaries + find_propositions(document, settings, others), key=attrgetter("begin"))


def find_propositions(document: Document, settings: Settings, predicates: list[int]) -> list[Proposition]:
    """Labels the given tokens. A noun or adjective that evokes no known roleset is left out."""
    tokens, encoding = document.tokens, encode(document, settings)
    lemmas = {index: (tokens.lemmas[index] or tokens.words[index]).lower() for index in predicates}
    candidates = {
        index: rolesets
        for index, lemma in lemmas.items()
        if (rolesets := encoding.rolesets(index, lemma)) or (tokens.pos[index] or "").startswith("VB")
    }
    propositions = []
    for index, (roleset, arguments) in encoding.roles(candidates).items():
        roles = []
        for start, stop, label in arguments:
            head = tokens.head_of(range(start, stop))
            head_span = Span(tokens.begins[head], tokens.ends[head])
            roles.append(Role(tokens.begins[start], tokens.ends[stop - 1], label, head_span))
        # cTAKES, too, gives a verb that PropBank lacks its first sense.
        name = roleset or f"{lemmas[index]}.01"
        propositions.append(Proposition(tokens.begins[index], tokens.ends[index], name, roles))
    return propositions
