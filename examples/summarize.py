"""Prints what a folder of XMI files says: python examples/summarize.py out"""

import sys
from pathlib import Path

import clinicas
from clinicas import Span


def summarize(document: clinicas.Document) -> None:
    def words(span: Span) -> str:
        return " ".join(document.covered_text(span).split())

    counts = f"{len(document.sentences)} sentences, {len(document.tokens)} tokens, {len(document.chunks)} chunks"
    print(f"\n{document.name}: {counts}\n  Mentions")
    for mention in document.mentions:
        code = next((concept.cui or concept.code for concept in mention.concepts), None)
        print(f"    {words(mention):26}{mention.group:11}{code or '-':16}{mention.status}")
    print("  Relations")
    for relation in document.relations:
        print(f"    {relation.category}({words(relation.first)}, {words(relation.second)})")
    print("  Roles")
    for proposition in document.propositions:
        if len(proposition.roles) > 1:
            roles = ", ".join(f"{role.label}={words(role)}" for role in proposition.roles)
            print(f"    {proposition.roleset}({roles})")


if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).rglob("*.xmi")):
        summarize(clinicas.read(path))
