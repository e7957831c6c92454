"""Reads the text of a Word (.docx) file, with Mammoth."""

import re
from io import BytesIO
from zipfile import ZipFile

from clinicas.errors import InputError
from clinicas.readers.markup import html_text
from clinicas.readers.options import MEGABYTE, ReadOptions

# Mammoth holds the XML as a tree, many times its size, so the XML gets a part of the limit on the file.
_XML_SHARE = 5
_STYLE_MAP = "br[type='page'] => br\nbr[type='column'] => br"
# Mammoth drops simple fields, such as those of a mail merge, and carriage returns. It also keeps hidden text.
# Under these names it treats them as Word does, since text that is struck out is left out.
_RENAMED = {b"fldSimple": b"smartTag", b"cr": b"br", b"vanish": b"strike", b"dstrike": b"strike"}
_TO_RENAME = re.compile(rb"(</?w:)(fldSimple|cr|vanish|dstrike)\b(?! w:val=.(?:0|false))")
# The links between a footnote and its mark.
_BACK_LINK = re.compile(r' <a href="#[^"<>]*">↑</a>')


def word_text(data: bytes, options: ReadOptions) -> str:
    """Returns the body's text, tables, text boxes and footnotes, with tracked changes accepted.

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
    with ZipFile(copy, "w") as kept:
        for info in parts:
            xml = archive.read(info)
            if b"<w:altChunk" in xml:
                raise InputError("its Word document holds text in another format; open it in Word and save it again")
            if b"<!DOCTYPE" in xml:
                raise InputError("its Word document has a DOCTYPE, which is refused so that no entity is expanded")
            kept.writestr(info.filename, _TO_RENAME.sub(lambda match: match[1] + _RENAMED[match[2]], xml))
    return copy
