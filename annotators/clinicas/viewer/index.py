"""Writes a run's index: a row for each note, a search that needs no server, and the notes that failed."""

import json
import re
from collections.abc import Iterable, Iterator
from html import escape, unescape
from pathlib import Path
from urllib.parse import quote

from clinicas.document import Document
from clinicas.document.annotations import Finding
from clinicas.terminology.hierarchy import concept_keys, open_hierarchy
from clinicas.viewer.pages import html_page

_MENTIONS = re.compile(rb"<tr data-mentions='([^']*)'")
_SEARCH = (
    '<form id="search" role="search"><p><label>Concept <input id="term" type="search" list="names" size="30" '
    'autocomplete="off" placeholder="A name, class or code"></label><datalist id="names"></datalist>'
    '<label>Status <select id="status"><option value="">any</option></select></label>'
    '<output id="count" class="hint"></output></p></form>'
)


def _attribute_json(content: object) -> str:
    """Returns JSON for an attribute in single quotes, where its many double quotes need no escaping."""
    return escape(json.dumps(content, separators=(",", ":")), quote=False).replace("'", "&#39;")


def _cells(tag: str, contents: Iterable[str]) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for content in contents)


def _shown(field: Finding) -> str:
    """Returns a field's value with any warning, or why it has none."""
    if field.value and field.basis not in ("stated", "derived"):
        return f"{field.value} ({field.basis})"
    return field.value or field.basis


def _template_values(document: Document) -> str:
    chips = (
        f'<span class="chip"><small>{escape(name.replace("_", " "))}</small>{escape(_shown(field))}</span>'
        for name, field in document.case.items()
        if field.basis != "missing"
    )
    return f'<div class="values">{"".join(chips)}</div>' if document.case else ""


def index_row(document: Document) -> bytes:
    """Returns a note's row, which holds the words, status, concept name and codes of each distinct mention."""
    mentions = dict.fromkeys(
        (m.text, m.status, next((c.name for c in m.concepts if c.name), ""), concept_keys(m.concepts))
        for m in document.mentions
    )
    link = f'<a href="./{quote(f"{document.output_stem}.html", errors="replace")}">{escape(document.name)}</a>'
    counts = (len(document.text.split()), len(document.mentions), sum(mention.negated for mention in document.mentions))
    cells = [link + _template_values(document), escape(document.patient or ""), document.iso_date or ""]
    cells += (f"{count:,}" for count in counts)
    row = f"<tr data-mentions='{_attribute_json(list(mentions))}'>{_cells('td', cells)}</tr>\n"
    return row.encode(errors="replace")


def _failure_list(failures: Iterable[tuple[str, str | None, str]]) -> str:
    rows = [f"<tr>{_cells('td', (escape(cell or '') for cell in failure))}</tr>" for failure in failures]
    if not rows:
        return ""
    return (
        f'<details id="failures" class="problem"><summary>Notes that failed: {len(rows):,}</summary>'
        f"<table><tr>{_cells('th', ('Input', 'Note', 'Cause'))}</tr>{''.join(rows)}</table></details>"
    )


def _classes(keys: set[str], dictionaries: tuple[Path, ...]) -> dict[str, list[str]]:
    """Returns the name of each class that the run's codes belong to, with those codes."""
    classes: dict[str, list[str]] = {}
    for key in sorted(keys):
        for category in open_hierarchy(dictionaries).ancestors([key]):
            classes.setdefault(category.name, []).append(key)
    return classes


def index_page(
    rows: Iterable[bytes], failures: Iterable[tuple[str, str | None, str]], dictionaries: tuple[Path, ...]
) -> Iterator[bytes]:
    """Yields the index in pieces.

    Args:
        rows: What `index_row` gave for each note.
        failures: The place, name and cause of each note that failed.
        dictionaries: Those whose hierarchy lets a class find its members.
    """
    header = _cells("th", ("Note", "Patient", "Date", "Words", "Mentions", "Negated"))
    body = f'<header><h1>Notes</h1></header>{_SEARCH}<div class="listing">\0</div>'
    before, _, after = html_page("Notes", body, "index.js").partition(b"\0")
    yield before + f'{_failure_list(failures)}<table class="index"><tr>{header}</tr>\n'.encode(errors="replace")
    keys: set[str] = set()
    for row in rows:
        if found := _MENTIONS.match(row):
            keys.update(key for *_, own in json.loads(unescape(found[1].decode())) for key in own)
        yield row
    classes = _attribute_json(_classes(keys, dictionaries))
    yield f"</table><div id='classes' data-classes='{classes}' hidden></div>".encode() + after
