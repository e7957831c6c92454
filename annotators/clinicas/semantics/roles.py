"""The `roles` stage: PropBank predicates, their rolesets and their arguments."""

from clinicas.cas.document import Document, Proposition, Role, Span
from clinicas.models.shared import encode
from clinicas.stage import Settings


def add_roles(document: Document, settings: Settings) -> None:
    document.propositions = find_propositions(document, settings, encode(document, settings).predicates())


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
