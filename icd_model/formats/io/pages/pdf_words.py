"""The words that a PDF's page draws, each with its place and its look."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from icd_model.formats import limits
from icd_model.formats.io.pages.rows import Piece
from icd_model.formats.io.pages.symbols import shown, symbols_of
from icd_model.formats.io.pages.writer import Writer

# PDFium marks a hyphen at a line's end, and drops the line break.
_WORD = re.compile(r"[^\s\0\x02\ufffe]+[\x02\ufffe]?")
_LIGATURES = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x02": "-", "\ufffe": "-"}
)
_ASKEW = -1
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_ASCENT = 0.8


class Look(NamedTuple):
    """What the words of one text object share."""

    address: int = 0
    size: float = 10
    turn: int = 0
    """Quarter turns against the clock, or `_ASKEW`."""
    baseline: float = 0
    font: str = ""
    """Its name, if it is a font of symbols."""
    is_painted: bool = True
    is_pale: bool = False


@dataclass(slots=True)
class Word:
    """In the page's own coordinates, which rise from its bottom."""

    text: str
    left: float
    bottom: float
    right: float
    top: float
    look: Look | None = None
    """None for what was added to the page, and for a drawn box."""
    order: int | None = None


def address_of(pointer: Any) -> int:
    return int.from_bytes(bytes(pointer), "little")


def printed_words(page: pdfium.PdfPage, writer: Writer) -> list[Word]:
    with closing(page.get_textpage()) as layer:
        count = layer.count_chars()
        if count > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(writer.name)
        text = layer.get_text_range()
        if len(text) != count:
            text = "".join(
                chr(min(raw.FPDFText_GetUnicode(layer, at), 0x10FFFF) or 0xFFFD) for at in range(count)
            )
        return list(_Layer(layer.raw).words(text))


class _Layer:
    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._looks: dict[bytes, Look] = {}
        self._box = raw.FS_RECTF()

    def words(self, text: str) -> Iterator[Word]:
        for found in _WORD.finditer(text):
            start, end = found.span()
            first, last = self._look(start), self._look(end - 1)
            if first is last or (first[2:] == last[2:] and first.size == last.size):
                yield self._word(found[0], start, end, first, start)
                continue
            for _, run in groupby(range(start, end), lambda at: self._look(at)[1:]):
                own = list(run)
                look = self._look(own[0])
                is_raised = look.size < 0.85 * first.size and text[own[0]].isdigit() and own[0] - start > 3
                yield self._word(
                    "^" * is_raised + text[own[0] : own[-1] + 1], own[0], own[-1] + 1, look, start
                )

    def _word(self, text: str, start: int, end: int, look: Look, order: int) -> Word:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, start, box)
        left, bottom, right, top = box.left, box.bottom, box.right, box.top
        raw.FPDFText_GetLooseCharBox(self._handle, end - 1, box)
        left, right = min(left, box.left), max(right, box.right)
        if look.turn:
            bottom, top = min(bottom, box.bottom), max(top, box.top)
        else:
            # A font's own ascent and descent can be anything.
            top = look.baseline + _ASCENT * look.size
            bottom = top - look.size
        if look.font:
            # PDFium has already turned the letters of Adobe's own Symbol into Greek ones.
            text = text.translate(
                {k: v for k, v in symbols_of(look.font).items() if k > 255}
                if "symbol" in look.font.lower()
                else symbols_of(look.font)
            )
        elif not text.isascii() or text[-1] < " ":
            text = (
                shown(text, "")
                .translate(_LIGATURES)
                .encode("utf-16", "surrogatepass")
                .decode("utf-16", "replace")
            )
        return Word(text, left, bottom, right, top, look, order)

    def _look(self, at: int) -> Look:
        owner = raw.FPDFText_GetTextObject(self._handle, at)
        if (known := self._looks.get(key := bytes(owner))) is None:
            known = self._looks[key] = self._read_look(at, owner)
        return known

    def _read_look(self, at: int, owner: Any) -> Look:
        handle, matrix, name = self._handle, raw.FS_MATRIX(), ctypes.create_string_buffer(128)
        x, y = ctypes.c_double(), ctypes.c_double()
        red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
        raw.FPDFText_GetMatrix(handle, at, matrix)
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        raw.FPDFText_GetFontInfo(handle, at, name, len(name), None)
        raw.FPDFText_GetFillColor(handle, at, red, green, blue, alpha)
        stated = raw.FPDFText_GetFontSize(handle, at)
        size = abs(stated) * math.hypot(matrix.c, matrix.d)
        if size < 1.5 and raw.FPDFText_GetLooseCharBox(handle, at, self._box):
            # A Type 3 font has a scale of its own.
            size = max(size, self._box.top - self._box.bottom, self._box.right - self._box.left)
        angle = math.degrees(math.atan2(matrix.b, matrix.a)) + 180 * (stated < 0)
        turn = round(angle / 90) % 4 if abs(angle - 90 * round(angle / 90)) < 10 else _ASKEW
        font = name.value.decode("latin-1")
        return Look(
            address_of(owner),
            round(max(size, 0.01), 2),
            turn,
            round(y.value, 1),
            font if symbols_of(font) else "",
            not owner or raw.FPDFTextObj_GetTextRenderMode(owner) not in _UNPAINTED,
            min(red.value, green.value, blue.value) > 225 or alpha.value < 25,
        )


def upright(
    printed: list[Word], added: list[Word], page: tuple[float, float, float, float], turn: int
) -> tuple[list[Piece], list[list[Piece]], float]:
    """The words as they lie once most are level, then those that run other ways, and the page's height."""
    lengths: Counter[int] = Counter()
    for word in printed:
        if word.look and word.look.turn != _ASKEW:
            lengths[word.look.turn] += len(word.text)
    main = max(lengths, key=lengths.__getitem__, default=turn)
    groups: dict[int, list[Piece]] = {main: []}
    askew = []
    for word in printed + added:
        own = word.look.turn if word.look else main
        if own == _ASKEW:
            askew.append(word.text)
        elif "\n" in word.text or (word.look is None and len(word.text) > 1):
            groups[main] += _lines(_turned(word, main, page))
        else:
            groups.setdefault(own, []).append(_turned(word, own, page))
    aside = [pieces for own, pieces in groups.items() if own != main]
    aside += [[Piece(" ".join(askew), 0, 1, 0, 1)]] if askew else []
    return groups[main], aside, page[2] - page[0] if main % 2 else page[3] - page[1]


def _turned(word: Word, turn: int, page: tuple[float, float, float, float]) -> Piece:
    left, bottom, right, top = page
    if turn == 0:
        return Piece(word.text, word.left, word.right, top - word.top, top - word.bottom, word.order)
    sides = {
        1: (word.bottom, word.top, word.left - left, word.right - left),
        2: (-word.right, -word.left, word.bottom - bottom, word.top - bottom),
        3: (-word.top, -word.bottom, right - word.right, right - word.left),
    }
    return Piece(word.text, *sides[turn], word.order)


def _lines(field: Piece) -> list[Piece]:
    """What was typed into an area. One line is in the middle of a low area, and more start at its top."""
    text, size = field.text, min(field.size, 10)
    top = field.top + (field.size - size) / 2 if field.size < 30 and "\n" not in text else field.top + 1
    width = 0.5 * size * max(map(len, text.split("\n")))
    return [Piece(text, field.left + 1, min(field.right, field.left + 1 + width), top, top + size)]
