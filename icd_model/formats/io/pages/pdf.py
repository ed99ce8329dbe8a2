"""A PDF's pages: their printed words, what was filled in or written on them, and their scans."""

import re
import threading
import zlib
from contextlib import closing, suppress

import pypdfium2 as pdfium

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.archives import expands_too_far
from icd_model.formats.io.pages import ocr
from icd_model.formats.io.pages.pdf_annotations import Annotations
from icd_model.formats.io.pages.pdf_drawing import Drawing, Rect
from icd_model.formats.io.pages.pdf_words import Word, printed_words, upright
from icd_model.formats.io.pages.pictures import Size, refusal
from icd_model.formats.io.pages.reading_order import text_of
from icd_model.formats.io.pages.rows import Piece, rows_of
from icd_model.formats.io.pages.running import Page, write_pages
from icd_model.formats.io.pages.writer import Writer

_STAMP = 200
"""A scanner or an archive may print this many characters on a scanned page."""
_OUTLINES = 20
"""A page with this many shapes of many curves, and no words, has its letters drawn."""
_UNMAPPED = re.compile(r"[\0-\x1f\ue000-\uf8ff\ufffd]")
_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_STEP = 2**16
# PDFium must not be entered by two threads at once.
_LOCK = threading.Lock()


def read_pdf(content: bytes, writer: Writer) -> None:
    name = writer.name
    _check_expansion(content, name)
    try:
        with _LOCK, closing(pdfium.PdfDocument(content)) as document:
            pages = _pages(document, writer)
    except pdfium.PdfiumError as error:
        if getattr(error, "err_code", None) in {pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY}:
            raise UserError(f"{name} is a locked PDF. Save it without its password.") from None
        raise UserError(f"{name} is a damaged PDF, or no PDF at all. Save it again.") from None
    if not any(x.isalpha() for page in pages for row in page.rows for piece in row for x in piece.text):
        raise UserError(f"{name} is a PDF with no readable text, as a scan is. Run OCR on it first.")
    write_pages(writer, pages)


def _pages(document: pdfium.PdfDocument, writer: Writer) -> list[Page]:
    if document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
        raise UserError(f"{writer.name} is an XFA form, whose pages are not stored. Print it to a PDF.")
    if document.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
        document.init_forms()
    if document.count_attachments():
        writer.pass_over("embedded files")
    pages, length = [], 0
    for number in range(len(document)):
        writer.budget.spend(limits.PICTURE_ITEMS)
        with closing(document[number]) as page:
            pages.append(_page(page, number + 1, writer))
        length += sum(len(piece.text) + 1 for row in pages[-1].rows for piece in row)
        if length > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(writer.name)
    return pages


def _page(page: pdfium.PdfPage, number: int, writer: Writer) -> Page:
    turn = page.get_rotation() // 90
    page.set_rotation(0)
    drawing = Drawing(page, writer.budget)
    added = Annotations(page, writer)
    words = printed_words(page, writer)
    has_layer = _has_text_layer(drawing, words)
    if has_layer:
        writer.scanned = True
    else:
        words = drawing.visible(words, added.strokes, added.shapes)
        if (scan := _scan(drawing, words, added.words, number, writer)) is not None:
            return scan
        words = drawing.with_boxes(words, added.shapes)
    pieces, aside, height = upright(words, added.words, drawing.page_box, turn)
    for text in map(text_of, aside):
        with writer.story(writer.below.setdefault):
            writer.write(text)
    return Page(rows_of(pieces), height, number)


def _has_text_layer(drawing: Drawing, words: list[Word]) -> bool:
    """Whether another program's OCR has put its words, unseen, over or under a picture of the page."""
    if not drawing.is_pictured:
        return False
    unseen = sum(len(x.text) for x in words if drawing.is_layered(x))
    return unseen > 0 and 2 * unseen >= sum(len(x.text) for x in words) - _STAMP


def _scan(drawing: Drawing, words: list[Word], added: list[Word], number: int, writer: Writer) -> Page | None:
    """The page as OCR reads it, if its words are in a picture."""
    text = "".join(word.text for word in words)
    pictures = drawing.pictures_in_the_body()
    printed_on = sum(len(x.text) for x in words if any(_is_well_within(x, area) for area in pictures[:50]))
    bare = [x for x in pictures[:50] if not any(_is_well_within(word, x) for word in words)]
    is_scan = (
        (drawing.is_pictured and printed_on < _STAMP)
        or (not text and not added and any(Size(*x.sides).may_hold_text for x in pictures))
        or (drawing.outlines >= _OUTLINES and len(text) < _STAMP)
        or 3 * len(_UNMAPPED.findall(text)) > len(text)
    )
    if is_scan and not ocr.is_installed():
        raise refusal(writer.name, f"is a scanned PDF: page {number} is a picture")
    if is_scan:
        pieces, height = _recognised(drawing, drawing.page_box, writer)
        if not pieces:
            writer.pass_over("pictures")
            return None
        return Page(rows_of(pieces), height, number)
    for area in pictures:
        is_read = area in bare and Size(*area.sides).may_hold_text and ocr.is_installed()
        if is_read and (found := text_of(_recognised(drawing, area, writer)[0])):
            added.append(Word(found, area.left, area.top - 10, area.right, area.top))
        elif not Size(*area.sides).may_be_a_box:
            writer.pass_over("pictures")
    if _UNMAPPED.search(text):
        writer.pass_over("symbols")
    return None


def _is_well_within(word: Word, area: Rect) -> bool:
    """A fax's header and an archive's stamp lie at the edge."""
    margin = 0.08 * (area.top - area.bottom)
    return area.left < word.left < area.right and area.bottom + margin < word.bottom < area.top - margin


def _recognised(drawing: Drawing, area: Rect, writer: Writer) -> tuple[list[Piece], float]:
    writer.budget.scan()
    image = drawing.picture_of(area, ocr.LONGEST_SIDE)
    pieces = ocr.read(image)
    writer.scanned |= bool(pieces)
    return pieces, max([image.height, *(piece.bottom for piece in pieces)])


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
