"""Which of our groups, and of other tools' labels, can stand for each other."""

# The corpora do not tell these apart reliably, and so neither does the clinical model.
_FAMILIES = {"finding": "disorder", "lab": "procedure", "device": "procedure"}
# The labels of medspaCy's rules and of scispaCy's models, with the groups that each allows.
_LABELS = {
    label: groups.split()
    for groups, labels in {
        "disorder finding": "problem condition disease diagnosis disorder cancer pathological_formation",
        "finding disorder": "finding symptom sign sign_symptom",
        "drug lab": "drug medication chemical simple_chemical",
        "procedure drug device": "treatment procedure",
        "procedure lab": "test",
        "lab": "lab",
        "device": "device",
        "anatomy": "anatomy body_part organ tissue multi_tissue_structure organism_subdivision",
    }.items()
    for label in labels.split()
}


def family(group: str) -> str:
    return _FAMILIES.get(group, group)


def group_of_label(label: str, known: str | None) -> str | None:
    """Reads another tool's label. `known`, the dictionary's group, stands unless the label rules it out."""
    groups = _LABELS.get(label.lower(), [])
    return groups[0] if groups and known not in groups else known
