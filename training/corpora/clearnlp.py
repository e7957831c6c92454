"""Converts dependencies to the ClearNLP scheme and label names that cTAKES uses."""

from dataclasses import dataclass

_CTAKES_NAMES = {"compound": "nn", "nummod": "num", "relcl": "rcmod", "case": "possessive"}
_FROM_UD = {
    "acl:relcl": "relcl", "advcl:relcl": "advcl", "aux:pass": "auxpass", "cc:preconj": "preconj",
    "compound:prt": "prt", "csubj:outer": "csubj", "csubj:pass": "csubjpass", "det:predet": "predet",
    "discourse": "intj", "iobj": "dative", "nmod:desc": "compound", "nmod:poss": "poss",
    "nmod:unmarked": "npadvmod", "nmod:npmod": "npadvmod", "nmod:tmod": "npadvmod", "nsubj:outer": "nsubj",
    "nsubj:pass": "nsubjpass", "obj": "dobj", "obl": "npadvmod", "obl:unmarked": "npadvmod",
    "obl:npmod": "npadvmod", "obl:tmod": "npadvmod", "vocative": "npadvmod",
}  # fmt: skip
# ClearNLP's choice for these cannot be read off a UD tree, so their arcs are left unlabelled.
_UNKNOWN = {"fixed", "goeswith", "list", "orphan", "reparandum", "dislocated", "dep", "parataxis", "cop"}
_CLAUSE_LEVEL = ("nsubj", "csubj", "aux", "mark", "expl", "discourse", "vocative", "parataxis", "cop")
_LINKING_VERBS = {"be", "become", "seem", "look", "feel", "sound", "get", "smell", "taste", "stay"}


@dataclass(eq=False)
class Word:
    index: int
    lemma: str
    pos: str
    head: int
    label: str


def ctakes_labels(words: list[Word]) -> list[str]:
    """Renames the labels of current ClearNLP, which CRAFT has, to those of cTAKES' older version."""
    infinitives = {word.head for word in words if word.pos == "TO"}

    def rename(word: Word) -> str:
        if word.label == "acl":
            if word.index in infinitives:
                return "infmod"
            return "partmod" if word.pos in ("VBN", "VBG") else "ccomp"
        if word.label == "dative":
            return "prep" if word.pos in ("IN", "TO") else "iobj"
        if word.label == "punct" and word.pos == "HYPH":
            return "hyph"
        return _CTAKES_NAMES.get(word.label, word.label)

    return [rename(word) for word in words]


def from_universal(words: list[Word]) -> tuple[list[int | None], list[str | None]]:
    """Rewrites a UD tree in place, and returns its heads and labels with `None` where they are unsure."""
    tree = _Rewriter(words)
    for rewrite in (tree.head_names_last, tree.promote_preposition, tree.promote_copula):
        for word in words:
            rewrite(word)
    for word in words:
        tree.chain_conjuncts(word)
    for word in words:
        word.label = tree.label(word)
    final = words[-1]
    if final.pos == ".":
        final.head = next(word.index for word in words if word.head == 0) if final.head else 0
    # UD attaches punctuation by other rules, so only the final stop is kept.
    sure = [w.label not in _UNKNOWN and (w.label != "punct" or (w is final and w.pos == ".")) for w in words]
    return (
        [word.head if keep else None for word, keep in zip(words, sure, strict=True)],
        [label if keep else None for label, keep in zip(ctakes_labels(words), sure, strict=True)],
    )


class _Rewriter:
    def __init__(self, words: list[Word]) -> None:
        self.words = words

    def children(self, word: Word, *labels: str) -> list[Word]:
        return [c for c in self.words if c.head == word.index and c.label.startswith(labels or "")]

    def swap(self, old: Word, new: Word, label: str, moved: list[Word]) -> None:
        """Makes `new` the head of `old`, and of `moved`."""
        for child in moved:
            child.head = new.index
        new.head, new.label = old.head, old.label
        old.head, old.label = new.index, label

    def head_names_last(self, word: Word) -> None:
        parts = self.children(word, "flat")
        if parts and parts[-1].pos == "CD":
            for part in parts:
                part.label = "nummod"
        elif parts:
            self.swap(word, parts[-1], "compound", self.children(word))
            for part in parts[:-1]:
                part.label = "compound"

    def promote_preposition(self, word: Word) -> None:
        markers = [c for c in self.children(word, "case") if c.pos != "POS"]
        label = "pobj"
        if not markers and word.pos == "VBG" and not self.children(word, "nsubj"):
            markers = [c for c in self.children(word, "mark") if c.pos == "IN" and c.lemma != "while"]
            label = "pcomp"
        for marker in reversed(markers):
            rest = self.children(marker, "fixed")
            outer = [c for c in self.children(word) if self._is_above_preposition(c, marker, word)]
            self.swap(word, marker, label, outer)
            if marker.label.startswith(("obl", "nmod", "advcl", "acl")):
                marker.label = "agent" if marker.label == "obl:agent" else "prep"
            if marker.lemma == "such" and rest:
                self.swap(marker, rest[0], "amod", [word])
            elif rest:
                word.label = "dep"
                rest[0].label = "pcomp"
            word, label = marker, "prep"

    def _is_above_preposition(self, child: Word, marker: Word, noun: Word) -> bool:
        if child is marker:
            return False
        if child.index < marker.index < noun.index:
            return True
        if child.label == "conj":
            marked = self.children(child, "case", "cop") or self.children(child, "nsubj", "pobj")
            return bool(marked) or (child.pos.startswith("VB") and not noun.pos.startswith("VB"))
        return bool(self.children(noun, "cop")) and child.label.startswith((*_CLAUSE_LEVEL, "advcl", "obl"))

    def promote_copula(self, word: Word) -> None:
        copulas = self.children(word, "cop")
        if not copulas:
            return
        copula = copulas[0]
        if word.pos.startswith("VB") and self.children(word, "nsubj:outer", "csubj:outer"):
            label = "xcomp" if any(c.pos == "TO" for c in self.children(word, "mark")) else "ccomp"
            moved = [c for c in self.children(word) if c.index < copula.index]
        else:
            label = {"JJ": "acomp", "VB": "acomp", "IN": "prep", "RB": "advmod", "WR": "advmod"}.get(
                word.pos[:2], "attr"
            )
            moved = [c for c in self.children(word) if self._is_above_copula(c, copula, word)]
        self.swap(word, copula, label, moved)

    def _is_above_copula(self, child: Word, copula: Word, complement: Word) -> bool:
        if child.label == "conj":
            return child.pos.startswith("VB") or bool(self.children(child, "cop", "nsubj"))
        if child.label == "advcl":
            return not (child.index > complement.index and any(c.pos == "TO" for c in self.children(child)))
        if child.label == "advmod":
            modifies_adjective = complement.pos.startswith("JJ") and child.index == complement.index - 1
            return child.lemma in ("not", "also", "still", "never", "always") or not modifies_adjective
        is_fronted = child.index < copula.index < complement.index
        return is_fronted or child.label.startswith((*_CLAUSE_LEVEL, "obl:unmarked", "cc"))

    def chain_conjuncts(self, first: Word) -> None:
        """Each conjunct, and its conjunction, hangs from the conjunct before it."""
        previous = first
        for conjunct in self.children(first, "conj"):
            for conjunction in self.children(conjunct, "cc"):
                if conjunction.label == "cc" and conjunction.index < conjunct.index:
                    conjunction.head = previous.index
            conjunct.head, previous = previous.index, conjunct

    def label(self, word: Word) -> str:
        head = self.words[word.head - 1]
        if word.label == "mark" and word.pos == "TO":
            return "aux"
        if word.label == "advmod" and word.lemma in ("not", "never"):
            return "neg"
        if word.label == "advmod" and head.pos == "CD" and word.index < head.index:
            return "quantmod" if word.pos != "RB" else "advmod"
        if word.label == "xcomp" and not word.pos.startswith("VB"):
            if head.lemma not in _LINKING_VERBS:
                return "oprd"
            return "acomp" if word.pos.startswith("JJ") else "attr"
        if word.label == "nsubj" and any(c.pos == "EX" for c in self.children(head, "expl")):
            return "attr"
        if word.label == "expl" and word.pos != "EX":
            return "nsubj"
        if word.label == "advcl" and head.pos.startswith("JJ") and word.pos == "VB":
            return "xcomp"
        if word.label in ("flat", "obl:agent", "nmod") or (word.label == "case" and word.pos != "POS"):
            return "dep"
        return _FROM_UD.get(word.label, word.label)
