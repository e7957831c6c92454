"""Reads a treebank file as one note, so that its trees or dependencies are used in place of ours."""

from clinicas.document import Document
from clinicas.readers.conll import read_conll
from clinicas.readers.penn import attach_trees, read_trees


def read_treebank(text: str) -> Document:
    """Takes bracketed trees or CoNLL-U. The note's text is their words, with a sentence on each line."""
    if text.lstrip().startswith("("):
        trees = list(read_trees(text))
        document = Document.of_words([[leaf.word or "" for leaf in tree.leaves()] for tree in trees])
        attach_trees(document, trees)
        return document
    sentences = list(read_conll(text))
    document = Document.of_words([sentence.tokens.words for sentence in sentences])
    tokens = document.tokens
    for indices, own in zip(document.sentence_ranges(), (sentence.tokens for sentence in sentences), strict=True):
        part = slice(indices.start, indices.stop)
        tokens.pos[part], tokens.lemmas[part], tokens.deprels[part] = own.pos, own.lemmas, own.deprels
        tokens.heads[part] = [head if head < 0 else indices.start + head for head in own.heads]
    document.layers.update(
        layer for layer in ("pos", "lemmas", "dependencies") if all(layer in s.layers for s in sentences)
    )
    return document
