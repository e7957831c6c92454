"""The `constituents` layer."""

from clinicas.document.tree import Tree
from clinicas.errors import InputError
from clinicas.xmi import mapping
from clinicas.xmi.xmi_builder import XmiBuilder
from clinicas.xmi.xmi_file import Row, XmiFile


def write(builder: XmiBuilder, trees: list[Tree]) -> None:
    nodes = [node for tree in trees for node in tree.nodes()]
    ids = builder.new_ids(len(nodes))
    id_of = dict(zip(map(id, nodes), ids, strict=True))
    parents = {id(child): xmi_id for node, xmi_id in zip(nodes, ids, strict=True) for child in node.children}
    parent_ids = [parents.get(id(node)) for node in nodes]
    rows = list(zip(nodes, parent_ids, strict=True))
    builder.add_records(
        mapping.TREE_NODE,
        nodes,
        ids,
        types=[mapping.TREE_LEAF if n.word else mapping.TREE_NODE.type if up else mapping.TREE_TOP for n, up in rows],
        word=[node.escaped_word for node in nodes],
        is_leaf=[node.word is not None for node in nodes],
        parent=parent_ids,
        children=[[id_of[id(child)] for child in node.children] or None for node in nodes],
        functions=[None if node.word else node.functions for node in nodes],
        index=(positions := [node.head for node in nodes]),
        token_index=positions,
        brackets=[None if up else node.bracketed() for node, up in rows],
        leaves=[None if up else [id_of[id(leaf)] for leaf in node.leaves()] for node, up in rows],
    )


def read(file: XmiFile) -> list[Tree]:
    trees = []
    seen: set[int] = set()
    for top in file.rows(mapping.TREE_NODE, {mapping.TREE_TOP}):
        trees.append(tree := _node(file, top))
        waiting = [(tree, top["children"])]
        while waiting:
            node, children = waiting.pop()
            for xmi_id in children:
                if xmi_id in seen:
                    raise InputError(f"TreebankNode {xmi_id} is a child of two nodes, or of itself")
                seen.add(xmi_id)
                node.children.append(child := _node(file, row := file.row(mapping.TREE_NODE, xmi_id)))
                waiting.append((child, row["children"]))
    return trees


def _node(file: XmiFile, row: Row) -> Tree:
    is_leaf = row["type"] == mapping.TREE_LEAF
    functions = tuple(row["functions"] or (child.text or "" for child in file.elements[row["xmi_id"]]))
    word, head = (file.covered(row), row["index"]) if is_leaf else (None, row["head"])
    return Tree(row["begin"], row["end"], row["label"] or "", [], word, functions, head, xmi_id=row["xmi_id"])
