"""A file that holds one document, as text: plain, DOCX, PDF, RTF or HTML."""

import io
import os
import re
from functools import lru_cache
from pathlib import Path
from zipfile import ZipFile

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.archives import check_archive, damaged
from icd_model.formats.io.converted import Converted
from icd_model.formats.io.decoding import decode, repaired
from icd_model.formats.io.markup import html_text, plain_text
from icd_model.formats.options import ReadOptions

PLAIN_SUFFIXES = {".txt", ".text", ".md"}
_HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
DOCUMENT_SUFFIXES = {*PLAIN_SUFFIXES, *_HTML_SUFFIXES, ".docx", ".pdf", ".rtf"}

_PARTS = (".xml", ".rels")
_PDF, _ZIP = b"%PDF", b"PK\x03\x04"
_SIGNATURES = {
    _PDF: "a PDF",
    _ZIP: "a zipped",
    b"{\\rtf": "an RTF",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office",
    b"\x1f\x8b": "a gzip",
    b"\x89PNG": "a PNG",
    b"\xff\xd8\xff": "a JPEG",
}
_CHARSET = re.compile(
    rb"""<meta[^>]{0,200}charset\s*=\s*["']?(windows-125\d|iso-8859-(?:[2-9]|15)|koi8-r)""", re.I
)


def read_text(path: Path, options: ReadOptions) -> str:
    """A plain text untouched, for offsets that were counted in it."""
    return limits.checked_text(decode(read_whole(path), path.name, options), path.name)


def read_whole(path: Path | str) -> bytes:
    with io.FileIO(path) as file:
        if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
            raise limits.too_large(Path(path).name)
        return file.readall()


def convert(content: bytes, name: str, suffix: str, options: ReadOptions) -> Converted:
    """The content decides where it can, since systems often give a report the wrong suffix.

    The caller gives the result's `scanned` to its document, and has it `entered` in the account.
    """
    if content.startswith(_PDF) or suffix == ".pdf":
        from icd_model.formats.io.pdf import pdf_text

        text = pdf_text(content, name)
    elif content.startswith(_ZIP) or suffix == ".docx":
        text = _docx_text(content, name)
    else:
        refuse_binary(name, content, but=b"{\\rtf")
        if (
            suffix in _HTML_SUFFIXES
            and not options.encoding
            and (declared := _CHARSET.search(content[:2048]))
        ):
            options = ReadOptions(encoding=declared[1].decode())
        written = decode(content, name, options)
        text = html_text(written, name) if suffix in _HTML_SUFFIXES else plain_text(written, name)
        if text == written:
            return Converted(limits.checked_text(text, name), False)
    return Converted(limits.checked_text(repaired(text), name), True)


def refuse_binary(name: str, start: bytes, but: bytes = b"") -> None:
    """Refuses a file whose first bytes show that it is not the text or the table that its name says."""
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature) and signature != but:
            raise UserError(f"{name} is {kind} file. Give it its right suffix, or save it in another format.")


def _docx_text(content: bytes, name: str) -> str:
    import mammoth

    members = check_archive(io.BytesIO(content), name, len(content))
    if sum(member.file_size for member in members if member.filename.endswith(_PARTS)) > limits.MARKUP_BYTES:
        raise limits.too_long(name)
    pictures: list[object] = []

    def note_picture(picture: object) -> list[object]:
        pictures.append(picture)
        return []

    try:
        page = mammoth.convert_to_html(
            _lightened(content), convert_image=note_picture, include_embedded_style_map=False
        )
    except Exception:
        # The library raises whatever a malformed part leads to, and its messages can quote the part.
        raise damaged(name) from None
    text = html_text(page.value, name)
    if pictures and not text:
        raise UserError(f"{name} holds pictures and no text, as a scan does. Run OCR on it first.")
    return text


def _lightened(docx: bytes) -> io.BytesIO:
    """Less its pictures, and the hundreds of styles that Word stores, which take far longer than the text."""
    lighter = io.BytesIO()
    with ZipFile(io.BytesIO(docx)) as source, ZipFile(lighter, "w") as copy:
        for name in (name for name in source.namelist() if name.endswith(_PARTS)):
            part = source.read(name)
            copy.writestr(name, _numbering_styles(part) if name == "word/styles.xml" else part)
    return lighter


@lru_cache(maxsize=1)
def _numbering_styles(part: bytes) -> bytes:
    """A hospital's reports mostly come from one template, so the last answer is kept."""
    from lxml import etree

    styles = etree.fromstring(part, etree.XMLParser(resolve_entities=False))
    styles[:] = [x for x in styles.iterfind("{*}style") if "numbering" in x.attrib.values()]
    return etree.tostring(styles)
