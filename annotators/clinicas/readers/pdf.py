"""Reads the text layer of a PDF file, with PDFium."""

import re
from collections import Counter
from contextlib import closing
from itertools import accumulate
from typing import Any

from clinicas.errors import InputError
from clinicas.readers.options import ReadOptions

_MAX_PAGES = 10_000
_WRONG_PASSWORD = 4
# PDFium puts one of these in place of a hyphen that ends a line, and of that line end.
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")
# What a font without a table of its characters gives.
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
# The share of a page's height, at its top and at its foot, for its header and footer, or the stamp on a scan.
_MARGIN = 0.08
_MAX_STAMP_LENGTH = 300
# In points: how far a value may be to the right of its label, and above or below it.
_MAX_GAP, _MAX_RISE = 150, 5
_PAGE_NUMBER = re.compile(r"(?i)\b(?:page|pg|p)\.?:? ?\d++|^\W*+\d{1,4}(?=(?:(?: of | ?/ ?)\d++)?\W*+$)")
# A raised digit is not marked in the text layer, and may end its line.
_POWER = re.compile(r"([x×] ?10)(3|6|9|12)\n?(?= ?/)")
_RUN_OCR = "run OCR on it first"


def pdf_text(data: bytes, options: ReadOptions) -> str:
    """Returns the text of every page, with what was typed into its form fields.

    Raises:
        InputError: It is damaged, locked or too long, or a page is a scan without text.
    """
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            text = "\n".join(_pages(document, options))
    except pypdfium2.PdfiumError as error:
        if error.err_code == _WRONG_PASSWORD:
            raise InputError("its PDF needs a password; save a copy without one") from None
        raise InputError("its PDF is damaged or cut short") from None
    if not text.strip():
        raise InputError(f"its PDF has no text layer, as a scan has none; {_RUN_OCR}")
    if len(_UNMAPPED.findall(text)) > max(3, len(text) // 5):
        raise InputError(f"the fonts of its PDF do not say which characters they show; {_RUN_OCR}")
    return text


def _pages(document: Any, options: ReadOptions) -> list[str]:
    if len(document) > _MAX_PAGES:
        raise InputError(f"its PDF has more than the limit of {_MAX_PAGES:,} pages; split it")
    document.init_forms()
    texts, margins, n_characters = [], [], 0
    for index in range(len(document)):
        if document.formenv:
            with closing(document[index]) as page:
                page.flatten()
        with closing(document[index]) as page:
            layer = page.get_textpage()
            text = _page_text(layer)
            margins.append(_margin_lines(page, layer))
            if _is_scanned(page, layer):
                raise InputError(f"page {index + 1} of its PDF is a scan without a text layer; {_RUN_OCR}")
        texts.append(_POWER.sub(r"\1^\2", _LINE_END_HYPHEN.sub("-\n", text)).replace("\xa0", " "))
        n_characters += len(texts[-1])
        if n_characters > options.max_characters:
            raise options.too_long()
    return _with_running_lines_once(texts, margins)


def _margin_lines(page: Any, layer: Any) -> set[str]:
    """Returns the lines at a page's head and foot, as `_unnumbered` gives them."""
    left, bottom, right, top = page.get_bbox()
    margin = _MARGIN * (top - bottom)
    strips = (layer.get_text_bounded(left, low, right, low + margin) for low in (bottom, top - margin))
    return {_unnumbered(line) for strip in strips for line in strip.splitlines() if line.strip()}


def _unnumbered(line: str) -> str:
    return _PAGE_NUMBER.sub("#", " ".join(line.split()))


def _with_running_lines_once(pages: list[str], margins: list[set[str]]) -> list[str]:
    """Moves the header and footer that each page repeats to the top, so that they cut no sentence in two."""
    counts = Counter(line for lines in margins for line in lines)
    # The first page often has a letterhead in their place.
    running = {line for line, count in counts.items() if count >= max(2, len(pages) - 1)}
    if not running:
        return pages
    first: dict[str, str] = {}
    bodies = []
    for page, margin in zip(pages, margins, strict=True):
        lines = page.split("\n")
        keys = list(map(_unnumbered, lines))
        # If the body has the same line, it is not known which is which.
        moved = {key for key, count in Counter(keys).items() if count == 1} & running & margin
        for key, line in zip(keys, lines, strict=True):
            if key in moved:
                first.setdefault(key, line)
        bodies.append("\n".join(line for key, line in zip(keys, lines, strict=True) if key not in moved))
    return [*first.values(), *bodies]


def _page_text(layer: Any) -> str:
    """Returns the lines in the order that they were drawn, but for a form's values, which follow their labels."""
    text: str = layer.get_text_range(errors="replace")
    lines = text.split("\r\n")
    if len(text) != layer.count_chars() or not any(line.rstrip().endswith(":") for line in lines):
        return "\n".join(lines)
    kept: list[str] = []
    # By the height of its foot, each label's place in `kept` and its right edge.
    labels: dict[int, tuple[int, float]] = {}
    for line, start in zip(lines, accumulate((len(line) + 2 for line in lines), initial=0), strict=False):
        if not line.strip():
            kept.append(line)
            continue
        left, foot, _, _ = layer.get_charbox(start + len(line) - len(line.lstrip()), loose=True)
        heights = range(round(foot) - _MAX_RISE, round(foot) + _MAX_RISE + 1)
        beside = [height for height in heights if height in labels and 0 <= left - labels[height][1] <= _MAX_GAP]
        if line.rstrip().endswith(":"):
            labels[round(foot)] = len(kept), layer.get_charbox(start + len(line.rstrip()) - 1)[2]
        elif beside:
            kept[labels.pop(beside[0])[0]] += f" {line}"
            continue
        kept.append(line)
    return "\n".join(kept)


def _is_scanned(page: Any, layer: Any) -> bool:
    """Whether pictures cover half of the page, and it has no text but in its margins."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    left, bottom, right, top = page.get_bbox()
    margin = _MARGIN * (top - bottom)
    if (
        layer.count_chars() > _MAX_STAMP_LENGTH
        or layer.get_text_bounded(left, bottom + margin, right, top - margin).strip()
    ):
        return False
    boxes = (image.get_bounds() for image in page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area >= page.get_width() * page.get_height() / 2)
