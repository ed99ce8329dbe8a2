"""What was added to a PDF's page: a form's entries and ticks, typed notes, and lines through words."""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from icd_model.formats import limits
from icd_model.formats.io.pages.pdf_drawing import Rect
from icd_model.formats.io.pages.pdf_words import Word
from icd_model.formats.io.pages.writer import Writer
from icd_model.languages.forms import EMPTY_BOX, TICKED_BOX

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BUTTONS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_SHAPES = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_POLYLINE)
_UNREAD = {
    raw.FPDF_ANNOT_TEXT: "comments",
    raw.FPDF_ANNOT_CARET: "comments",
    raw.FPDF_ANNOT_INK: "handwriting or stamps",
    raw.FPDF_ANNOT_STAMP: "handwriting or stamps",
    raw.FPDF_ANNOT_FILEATTACHMENT: "embedded files",
}


class Annotations:
    def __init__(self, page: pdfium.PdfPage, writer: Writer) -> None:
        self.words: list[Word] = []
        self.strokes: list[Rect] = []
        """Lines that may strike words out."""
        self.shapes: list[Rect] = []
        """Whatever may cover a word, or tick a box."""
        self._form, self._writer, self._length = page.formenv, writer, 0
        count = raw.FPDFPage_GetAnnotCount(page)
        writer.budget.spend(count)
        for at in range(count):
            if annotation := raw.FPDFPage_GetAnnot(page, at):
                try:
                    if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                        self._add(annotation)
                finally:
                    raw.FPDFPage_CloseAnnot(annotation)

    def _add(self, annotation: Any) -> None:
        kind, box = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, box)
        area = Rect.around([(box.left, box.bottom), (box.right, box.top)])
        if kind in {raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT}:
            text = (
                self._entry(annotation) if kind == raw.FPDF_ANNOT_WIDGET else _value(annotation, b"Contents")
            )
            if (text := "\n".join(text.strip().splitlines())) and min(area.sides) > 0:
                self._length += len(text)
                if self._length > limits.DOCUMENT_CHARACTERS:
                    raise limits.too_long(self._writer.name)
                self.words.append(Word(text, *area))
            elif kind == raw.FPDF_ANNOT_FREETEXT and raw.FPDFAnnot_GetObjectCount(annotation):
                self._writer.pass_over("comments")
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            self.strokes += [x.middle_line for x in _quadrangles(annotation) or [area]]
        elif kind in {raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_INK} and area.sides[1] < 8 < area.sides[0] / 2:
            self.strokes.append(area.middle_line)
        elif kind in _UNREAD or kind in _SHAPES or kind == raw.FPDF_ANNOT_LINE:
            self.shapes.append(area)
            if kind in _UNREAD:
                self._writer.pass_over(_UNREAD[kind])
        elif kind == raw.FPDF_ANNOT_HIGHLIGHT and _value(annotation, b"Contents"):
            self._writer.pass_over("comments")

    def _entry(self, widget: Any) -> str:
        form = self._form
        kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
        state = _value(widget, b"AS")
        if kind in _BUTTONS or (kind < 0 and state):
            is_ticked = state != "Off" if state else raw.FPDFAnnot_IsChecked(form, widget)
            return TICKED_BOX if is_ticked else EMPTY_BOX
        if kind < 0:
            return _value(widget, b"V")
        if kind in {raw.FPDF_FORMFIELD_PUSHBUTTON, raw.FPDF_FORMFIELD_SIGNATURE}:
            return ""
        count = raw.FPDFAnnot_GetOptionCount(form, widget) if kind in _CHOICES else 0
        self._writer.budget.spend(max(count, 0))
        chosen = [at for at in range(count) if raw.FPDFAnnot_IsOptionSelected(form, widget, at)]
        labels = "\n".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
        return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _quadrangles(annotation: Any) -> list[Rect]:
    found, points = [], raw.FS_QUADPOINTSF()
    for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, points)
        found.append(Rect.around([(getattr(points, f"x{n}"), getattr(points, f"y{n}")) for n in "1234"]))
    return found


def _value(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
