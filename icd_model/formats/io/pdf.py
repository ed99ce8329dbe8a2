"""The text layer of a PDF."""

import re
import threading
import zlib
from contextlib import closing, suppress

import pypdfium2 as pdfium

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.archives import expands_too_far

_STAMP = 200
"""A scanner or an archive may print this many characters on a scanned page."""
_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_STEP = 2**16
# PDFium must not be entered by two threads at once.
_LOCK = threading.Lock()


def pdf_text(content: bytes, name: str) -> str:
    _check_expansion(content, name)
    pages: list[str] = []
    length = 0
    with _LOCK:
        try:
            with closing(pdfium.PdfDocument(content)) as document:
                document.init_forms()
                for number in range(len(document)):
                    pages.append(_page_text(document, number, name))
                    if (length := length + len(pages[-1])) > limits.DOCUMENT_CHARACTERS:
                        raise limits.too_long(name)
        except pdfium.PdfiumError as error:
            if getattr(error, "err_code", None) in {
                pdfium.raw.FPDF_ERR_PASSWORD,
                pdfium.raw.FPDF_ERR_SECURITY,
            }:
                raise UserError(f"{name} is a locked PDF. Save it without its password.") from None
            raise UserError(f"{name} is a damaged PDF, or no PDF at all. Save it again.") from None
    text = "\n".join(filter(None, pages))
    if sum(map(str.isalpha, text[:10_000])) <= sum(x < " " and x not in "\n\t" for x in text[:10_000]):
        raise UserError(f"{name} is a PDF with no readable text, as a scan is. Run OCR on it first.")
    return text


def _page_text(document: pdfium.PdfDocument, number: int, name: str) -> str:
    if document.formenv:
        # What was typed into a form's fields is no part of the page until then.
        with closing(document[number]) as page:
            page.flatten()
    with closing(document[number]) as page, closing(page.get_textpage()) as layer:
        text: str = layer.get_text_range().strip()
        if len(text) < _STAMP and _picture_share(page) > 0.5:
            raise UserError(f"{name} is a scanned PDF: page {number + 1} is a picture. Run OCR on it first.")
    # PDFium marks a hyphen at a line's end, and drops the line break.
    return re.sub("[\x02\ufffe]", "-\n", text.replace("\r\n", "\n")).replace("\0", "")


def _picture_share(page: pdfium.PdfPage) -> float:
    boxes = (picture.get_bounds() for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return float(area / max(page.get_width() * page.get_height(), 1))


def _check_expansion(content: bytes, name: str) -> None:
    """A PDF declares no unpacked sizes, so its streams are inflated, and thrown away, up to the limit."""
    left, view, at = limits.expansion_allowed(len(content)), memoryview(content), 0
    while stream := _STREAM.search(content, at):
        inflater, at = zlib.decompressobj(), stream.end()
        with suppress(zlib.error):
            while not inflater.eof and at < len(content):
                left -= len(inflater.decompress(view[at : at + _STEP]))
                at = min(at + _STEP, len(content)) - len(inflater.unused_data)
                if left < 0:
                    raise expands_too_far(name)
