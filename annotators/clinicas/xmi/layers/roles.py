"""The `roles` layer."""

from clinicas.document.annotations import Proposition, Role, Span
from clinicas.document.tokens import Tokens
from clinicas.xmi import mapping
from clinicas.xmi.xmi_builder import XmiBuilder, runs
from clinicas.xmi.xmi_file import XmiFile, record_of


def write(builder: XmiBuilder, propositions: list[Proposition], *, has_spans: bool) -> None:
    roles = [role for proposition in propositions for role in proposition.roles]
    counts = [len(proposition.roles) for proposition in propositions]
    labels = [role.label for role in roles]
    link_ids = builder.new_ids(len(roles))
    predicate_ids = builder.add_records(mapping.PREDICATE, propositions, links=runs(link_ids, counts))
    spans = roles if has_spans else [role.head for role in roles]
    argument_ids = builder.add_records(mapping.ARGUMENT, spans, label=labels, link=link_ids)
    builder.add(
        mapping.ROLE_LINK,
        link_ids,
        label=labels,
        predicate=[xmi_id for xmi_id, count in zip(predicate_ids, counts, strict=True) for _ in range(count)],
        argument=argument_ids,
        confidence=[role.confidence or 0.0 for role in roles],
    )


def read(file: XmiFile, tokens: Tokens) -> list[Proposition]:
    propositions = []
    for row in file.rows(mapping.PREDICATE):
        roles = []
        for link in (file.row(mapping.ROLE_LINK, xmi_id) for xmi_id in row["links"]):
            if link["argument"]:
                argument = file.row(mapping.ARGUMENT, link["argument"])
                head = Span(begin := argument["begin"], end := argument["end"])
                if " " in (text := file.text[begin:end]) and (index := tokens.head_in(head)) is not None:
                    head = tokens.span(index, index + 1)
                label = argument["label"] or link["label"] or ""
                confidence = link["confidence"] or None
                roles.append(Role(begin, end, label, head, text, "", text, confidence, xmi_id=argument["xmi_id"]))
        propositions.append(record_of(Proposition, row, roles=roles))
    return propositions
