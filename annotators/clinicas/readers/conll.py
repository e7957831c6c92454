"""Reads CoNLL columns: CoNLL-U, 2009, 2012, or any that the user names."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from clinicas.document import Document
from clinicas.document.annotations import Element, Frame
from clinicas.document.tree import ESCAPES
from clinicas.errors import InputError
from clinicas.models.tags import LabelledSpan, spans_from_bio
from clinicas.readers.penn import BRACKETS, attach_trees, read_trees

COLUMN_NAMES = ("word", "lemma", "pos", "head", "deprel", "tree", "predicate", "_")
Rows = list[list[str]]
_EMPTY = ("_", "-", "")
_LAYOUTS = {
    "u": "_ word lemma _ pos _ head deprel _ _ predicate",
    "propositions": "_ word lemma _ pos _ head deprel _ predicate",
    "2009": "_ word lemma _ pos _ _ _ head _ deprel _ _ predicate",
    "2012": "_ _ _ word pos tree lemma predicate",
}
# How those formats mark the predicate in its own column.
_PREDICATE_LABELS = ("V", "C-V")
# The numbers of CoNLL-U's rows for a contraction as a whole, and for an empty node.
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")


def _sentences(text: str) -> Iterator[tuple[int, Rows, list[str]]]:
    """Yields each sentence's first line number and rows, and the columns that a comment or a heading last named."""
    rows: Rows = []
    named: list[str] = []
    first = 0
    for number, line in enumerate([*re.split(r"\r\n|\r|\n", text), ""], 1):
        if match := re.match(r'(?i)[ "]*# *columns *[=:] *([^"]*)', line):
            named = match[1].replace(",", " ").lower().split()
        elif not line.strip() or line.startswith("#end document"):
            if rows:
                yield first, rows, named
            rows = []
        elif rows or not re.match(r'[ "]*#(?!\t)', line):
            cells = list(map(_bare, line.split("\t"))) if "\t" in line else line.split()
            heading = list(takewhile(COLUMN_NAMES.__contains__, map(str.lower, cells)))
            if not rows and {"word", "predicate"} <= set(heading):
                named = heading
            else:
                first = first if rows else number
                rows.append(cells)


def _bare(cell: str) -> str:
    """A spreadsheet quotes some cells, but a lone quotation mark is a word."""
    match = re.fullmatch(r'"((?:[^"]|"")++)"', cell := cell.strip())
    return match[1].replace('""', '"') if match else cell


def _even(rows: Rows, line: int) -> Rows:
    """Where cells may be left empty, the tabs at a line's end may be missing too."""
    width = max(place for row in rows for place, cell in enumerate(row, 1) if cell)
    rows = [row[:width] for row in rows]
    if all(map(all, rows)):
        for number, row in enumerate(rows, line):
            if len(row) < width and not _NOT_A_WORD.fullmatch(row[0]):
                raise InputError(f"line {number} has {len(row)} columns, where another has {width}")
    return [row + [""] * (width - len(row)) for row in rows]


def _layout(rows: Rows) -> list[str]:
    first = rows[0]
    if len(first) >= 8 and first[2].isdecimal() and "*" in first[5]:
        return _LAYOUTS["2012"].split()
    if len(first) >= 14 and first[8].isdecimal() and first[12] in ("Y", "_"):
        return _LAYOUTS["2009"].split()
    if len(first) >= 10 and re.fullmatch(r"1(?:-\d+)?|0\.1", first[0]):
        # Universal Propositions flags a predicate in the ninth column, and names it in the tenth.
        return _LAYOUTS["propositions" if any(row[8] == "Y" for row in rows) else "u"].split()
    raise InputError("its columns are not those of CoNLL-U, 2009 or 2012; name them in a line `# columns = ...`")


def read_conll(text: str, columns: Sequence[str] = ()) -> Iterator[Document]:
    """Yields a document for each sentence, with its predicates as frames."""
    for line, rows, named in _sentences(text):
        try:
            even = _even(rows, line)
            names = list(columns) or named or _layout(even)
            if "word" not in names or not set(names) <= set(COLUMN_NAMES):
                raise InputError(f"one column must be word, and each one of {', '.join(COLUMN_NAMES)}")
            yield _sentence([row for row in even if names[0] != "_" or not _NOT_A_WORD.fullmatch(row[0])], names)
        except InputError as error:
            raise InputError(f"the sentence at line {line}: {error}") from None
        except (ValueError, IndexError):
            raise InputError(f"the sentence at line {line} lacks a column, or has a wrong head or bracket") from None


def _sentence(rows: Rows, names: list[str]) -> Document:
    def column(name: str) -> list[str]:
        place = names.index(name) if name in names else len(rows[0])
        cells = [row[place] for row in rows] if place < len(rows[0]) else []
        return cells if name == "word" or cells == column("word") or any(cell not in _EMPTY for cell in cells) else []

    if not (words := column("word")) or not all(words):
        raise InputError("a row has no word")
    document = Document.of_words([[BRACKETS.get(word, word) for word in words]])
    tokens = document.tokens
    # CoNLL-U has a language's own tags, universal ones, or both.
    tags = column("pos") or ([row[3] for row in rows] if names[:8] == _LAYOUTS["u"].split()[:8] else [])
    # A dash may be a hyphen's tag.
    given = [None if tag in _EMPTY and tag != word else tag for tag, word in zip(tags, words, strict=False)]
    if any(given):
        tokens.pos = given
        document.layers.update(["pos"] * all(given))
    # Beside trees, only predicates have lemmas. Elsewhere a word without one, such as a typo, stands for itself.
    if (lemmas := column("lemma")) and "tree" not in names:
        tokens.lemmas = [word if lemma in _EMPTY else lemma for lemma, word in zip(lemmas, words, strict=True)]
        document.layers.add("lemmas")
    if heads := column("head"):
        tokens.heads = [range(len(rows) + 1).index(int(head)) - 1 for head in heads]
        tokens.deprels = list(column("deprel") or ["dep"] * len(rows))
        document.layers.add("dependencies")
    if bits := column("tree"):
        leaves = (f"({ESCAPES.get(tag or '', tag) or 'X'} word)" for tag in tokens.pos)
        attach_trees(document, read_trees("".join(b.replace("*", leaf) for b, leaf in zip(bits, leaves, strict=True))))
    senses = [(index, name) for index, name in enumerate(column("predicate")) if name not in _EMPTY]
    rest = [list(cells) for cells in zip(*(row[len(names) :] for row in rows), strict=True)]
    # CoNLL-2012 has columns for speakers, names and coreference around those of the arguments.
    marked = [cells for cells in rest if any(cell.startswith("(V*") for cell in cells)]
    arguments = marked or rest
    while len(arguments) > len(senses) and all(cell in (*_EMPTY, "O", "*") for cell in arguments[-1]):
        arguments.pop()
    # A predicate that has no arguments may have a column of empty cells, or be alone and have none.
    arguments = arguments or [[""] * len(rows)] * (len(senses) == 1)
    if len(arguments) != len(senses) and (senses or not {"tree", "head"} & set(names)):
        raise InputError(
            f"each predicate needs one column of arguments, but they number {len(senses)} and {len(arguments)}"
        )
    for (index, name), cells in zip(senses, arguments, strict=False):
        name = f"{lemmas[index]}.{name}" if name.isdecimal() and lemmas else name
        document.frames.append(_frame(document, index, name, _spans(document, index, cells)))
    return document


def _spans(document: Document, predicate: int, cells: list[str]) -> list[LabelledSpan]:
    """Reads brackets, BIO tags, or labels on head words, which stand for the phrases that those govern."""
    if any("*" in cell for cell in cells):
        opened = [(index, match[1]) for index, cell in enumerate(cells) if (match := re.match(r"\(([^*(]+)", cell))]
        closed = [index + 1 for index, cell in enumerate(cells) if cell.endswith(")")]
        return [(start, stop, label) for (start, label), stop in zip(opened, closed, strict=True)]
    if any(cell.startswith(("B-", "I-")) for cell in cells):
        return spans_from_bio(["O" if cell in _EMPTY else cell for cell in cells])
    extents = document.tokens.extents()
    phrases = (
        (range(i, i + 1) if predicate in extents[i] else extents[i], cell)
        for i, cell in enumerate(cells)
        if cell not in (*_EMPTY, "O")
    )
    return [(phrase.start, phrase.stop, label) for phrase, label in phrases]


def _frame(document: Document, predicate: int, name: str, spans: list[LabelledSpan]) -> Frame:
    def placed(start: int, stop: int) -> tuple[int, int, str]:
        span = document.tokens.span(start, stop)
        return span.begin, span.end, document.covered_text(span)

    own = next((span[:2] for span in spans if span[2] == "V" and span[0] == predicate), (predicate, predicate + 1))
    return Frame(
        *placed(*own), name, [Element(*placed(a, b), label) for a, b, label in spans if label not in _PREDICATE_LABELS]
    )
