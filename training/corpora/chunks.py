"""Derives flat chunks from Penn Treebank trees, after the CoNLL-2000 conventions."""

from itertools import groupby

from clinicas.document.tree import Tree
from clinicas.models.tags import LabelledSpan

CHUNK_TYPES = ["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST"]
_NOUN_PHRASE_PARTS = {"NML": "NP", "NX": "NP", "NAC": "NP", "QP": "NP"}
_PUNCTUATION = {",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP"}
_NOMINAL_TAGS = ("NN", "CD", "PRP", "FW", "JJ", "VBG", "POS")
_VERBAL_TAGS = ("VB", "MD", "TO")


def _simplified(tree: Tree) -> Tree:
    if tree.word:
        return tree
    bare = tree.label.removeprefix("WH")
    return Tree(0, 0, _NOUN_PHRASE_PARTS.get(bare, bare), list(map(_simplified, tree.children)))


def chunk_spans(tree: Tree) -> list[LabelledSpan]:
    """Groups neighbouring words that belong to the same lowest phrase."""
    tree = _simplified(tree)
    leaves = tree.leaves()
    owners: list[Tree] = []
    _assign_owners(tree, tree, owners)
    spans = []
    for _, group in groupby(range(len(leaves)), lambda index: id(owners[index])):
        indices = list(group)
        owner = owners[indices[0]]
        while indices and _is_outside(leaves[indices[0]], owner):
            indices.pop(0)
        while indices and _is_outside(leaves[indices[-1]], owner):
            indices.pop()
        if indices and owner.label in CHUNK_TYPES:
            spans.append((indices[0], indices[-1] + 1, owner.label))
    return spans


def _is_outside(leaf: Tree, owner: Tree) -> bool:
    return leaf.label in _PUNCTUATION or (leaf.label == "CC" and owner.label != "CONJP")


def _last_index(node: Tree, tags: tuple[str, ...]) -> int:
    return max((i for i, c in enumerate(node.children) if c.word and c.label.startswith(tags)), default=-1)


def _assign_owners(node: Tree, owner: Tree, owners: list[Tree]) -> None:
    """Appends, for each word under `node`, the phrase whose chunk it is in."""
    head_tags = {"NP": _NOMINAL_TAGS, "ADJP": ("JJ", "VBN", "VBG"), "ADVP": ("RB",), "VP": _VERBAL_TAGS}
    head = _last_index(node, head_tags.get(node.label, ()))
    for index, child in enumerate(node.children):
        if child.word:
            owners.append(owner)
        elif node.label == "VP" and _continues_verb_group(node, index, head):
            inner = child.children[0] if child.label == "S" else child
            _assign_owners(inner, owner, owners)
        elif node.label in ("NP", "ADJP", "ADVP") and index < head:
            owners.extend([owner] * len(child.leaves()))
        else:
            _assign_owners(child, child, owners)
    if node.label == "NP" and node.children[-1].label == "POS":
        owners[-1] = Tree(0, 0, "NP")
    elif node.label == "NP" and head > 0:
        _split_at_possessive(node, head, owners)


def _split_at_possessive(node: Tree, head: int, owners: list[Tree]) -> None:
    """A possessive marker opens the chunk of the thing possessed: [the patient] ['s arm]."""
    start = len(owners) - len(node.leaves())
    before_head = [leaf for child in node.children[:head] for leaf in child.leaves()]
    for offset, leaf in enumerate(before_head):
        if leaf.label == "POS":
            owners[start : start + offset] = [Tree(0, 0, "NP")] * offset
            return


def _continues_verb_group(node: Tree, index: int, head: int) -> bool:
    """Auxiliaries, the adverbs between them and a bare infinitive form one chunk with the main verb."""
    child, before, after = node.children[index], node.children[:index], node.children[index + 1 :]
    if child.label == "ADVP":
        return index < head or (head >= 0 and any(sibling.label == "VP" for sibling in after))
    if not all(sibling.word or sibling.label == "ADVP" for sibling in before):
        return False
    if child.label == "S":
        is_bare = [part.label for part in child.children] == ["VP"]
        return is_bare and head == index - 1 >= 0
    return child.label == "VP" and not any(sibling.label in (",", ":") for sibling in before)
