"""Reads the text of a Word (.docx) file, with Mammoth."""

import re
from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from clinicas.errors import InputError
from clinicas.readers.markup import html_text
from clinicas.readers.options import MEGABYTE, ReadOptions
from clinicas.xmi.safe_xml import parse_xml

# Mammoth holds the XML as a tree, many times its size, so the XML gets a part of the limit on the file.
_XML_SHARE = 5
_STYLE_MAP = "br[type='page'] => br\nbr[type='column'] => br"
# Mammoth drops simple fields, such as those of a mail merge, carriage returns and some tabs. It keeps hidden text.
# Under these names it treats them as Word does, since text that is struck out is left out.
_RENAMED = {b"fldSimple": b"smartTag", b"cr": b"br", b"ptab": b"tab", b"vanish": b"strike", b"dstrike": b"strike"}
_TO_RENAME = re.compile(rb"(</?w:)(fldSimple|cr|ptab|vanish|dstrike)\b(?! w:val=.(?:0|false))")
# The links between a footnote and its mark.
_BACK_LINK = re.compile(r' <a href="#[^"<>]*">↑</a>')
_BODY = "word/document.xml"
_MARGIN_PART = re.compile(r"word/(header|footer)\d*\.xml")
# The font Symbol shows these letters as others, so that "5 mg" may be micrograms.
_SYMBOL_FONT = str.maketrans("abgdDkm£³®´", "αβγδΔκμ≤≥→×")


def word_text(data: bytes, options: ReadOptions) -> str:
    """Returns the page headers, the body with its tables, text boxes and footnotes, and the page footers.

    Tracked changes are accepted.

    Raises:
        InputError: It is not a Word file, or is damaged or too large.
    """
    import mammoth

    try:
        converted = mammoth.convert_to_html(
            _text_parts(data, options),
            style_map=_STYLE_MAP,
            include_embedded_style_map=False,
            ignore_empty_paragraphs=False,
            convert_image=lambda _: [],
        )
    except (InputError, MemoryError):
        raise
    except RecursionError:
        raise InputError("its Word document is nested too deeply") from None
    except Exception:
        # The errors are of many kinds, and their messages may quote the note.
        raise InputError("it is not a Word document, or is damaged or cut short") from None
    markup = _BACK_LINK.sub("", converted.value).replace("<p></p>", "<p><br></p>")
    text = html_text(f"<body>{markup}", keeps_spaces=True)
    if not text.strip() and any(name.startswith("word/media/") for name in ZipFile(BytesIO(data)).namelist()):
        raise InputError("its Word document holds only pictures, as a scan does; run OCR on it first")
    return text


def _text_parts(data: bytes, options: ReadOptions) -> BytesIO:
    """Returns the file without its pictures."""
    archive, copy = ZipFile(BytesIO(data)), BytesIO()
    parts = [info for info in archive.infolist() if info.filename.endswith((".xml", ".rels"))]
    limit = options.max_document_bytes // _XML_SHARE
    if sum(info.file_size for info in parts) > limit:
        raise InputError(
            f"its Word document unpacks to more than the limit of {limit / MEGABYTE:,g} MB of XML; "
            "raise it with --max-document-megabytes"
        )
    contents = {info.filename: archive.read(info) for info in parts}
    with ZipFile(copy, "w") as kept:
        for name, xml in contents.items():
            if b"<w:altChunk" in xml:
                raise InputError("its Word document holds text in another format; open it in Word and save it again")
            if b"<!DOCTYPE" in xml:
                raise InputError("its Word document has a DOCTYPE, which is refused so that no entity is expanded")
            if name == _BODY:
                xml = _as_shown(xml, contents)
            kept.writestr(name, _TO_RENAME.sub(lambda match: match[1] + _RENAMED[match[2]], xml))
    return copy


def _as_shown(xml: bytes, parts: dict[str, bytes]) -> bytes:
    """Puts into the body what Word shows and Mammoth does not read."""
    margins = {name: match[1] for name in sorted(parts) if (match := _MARGIN_PART.fullmatch(name))}
    if not margins and b"ddList" not in xml and b'"Symbol"' not in xml:
        return xml
    root = parse_xml(xml)
    w = f"{{{etree.QName(root).namespace}}}"
    # A scan under a letterhead must still be found to have no text.
    if (body := root.find(f"{w}body")) is not None and any(text.text for text in body.iter(f"{w}t")):
        headers, footers = (
            _margin_paragraphs([parts[name] for name, own in margins.items() if own == kind], w)
            for kind in ("header", "footer")
        )
        body[:0] = [*headers, etree.Element(f"{w}p")] if headers else []
        body.extend([etree.Element(f"{w}p"), *footers] if footers else [])
    for choices in list(root.iterfind(f".//{w}r/{w}fldChar/{w}ffData/{w}ddList")):
        chosen = next((own for tag in ("result", "default") for own in choices.iterfind(w + tag)), None)
        entry = choices.findall(f"{w}listEntry")[0 if chosen is None else int(chosen.get(f"{w}val", "0")) :][:1]
        run = next(choices.iterancestors(f"{w}r"))
        run.insert(0, text := etree.Element(f"{w}t"))
        text.text = "".join(own.get(f"{w}val", "") for own in entry)
    for font in root.iterfind(f".//{w}r/{w}rPr/{w}rFonts[@{w}ascii='Symbol']"):
        for text in next(font.iterancestors(f"{w}r")).iterfind(f"{w}t"):
            text.text = (text.text or "").translate(_SYMBOL_FONT)
    return etree.tostring(root)


def _margin_paragraphs(parts: list[bytes], w: str) -> list[etree._Element]:
    """Returns each different paragraph of the page headers or footers once, without pictures and links."""
    paragraphs: dict[str, etree._Element] = {}
    for xml in parts:
        root = parse_xml(xml)
        found = list(root.iter(f"{w}p"))
        # They refer to that part's own relationships. The paragraphs of a text box have been found already.
        etree.strip_elements(root, f"{w}drawing", f"{w}pict", f"{w}object", "{*}AlternateContent")
        etree.strip_tags(root, f"{w}hyperlink")
        for paragraph in found:
            if words := "".join(text.text or "" for text in paragraph.iter(f"{w}t")).strip():
                paragraphs.setdefault(words, paragraph)
    return list(paragraphs.values())
