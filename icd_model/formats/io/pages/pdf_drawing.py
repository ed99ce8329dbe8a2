"""What a PDF's page draws beside its words, and which words that leaves to be seen."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from icd_model.formats import limits
from icd_model.formats.io.pages.boxes import BOX_SIDES, Greys, box_in
from icd_model.formats.io.pages.pdf_words import Word, address_of
from icd_model.formats.io.pages.pictures import Size
from icd_model.languages.forms import EMPTY_BOXES, TICKED_BOX, TICKS

if TYPE_CHECKING:
    from PIL.Image import Image

_THIN = 2.5
_CONTRAST = 20
_CELL = 24
"""The side, in points, of the squares by which things are found near each other."""
_LARGEST_SIDE = 2000
_DEEPEST_FORM = 15
_CROSSES = {*TICKS, *"xX×√•●■"}


class Rect(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @staticmethod
    def around(points: list[tuple[float, float]]) -> "Rect":
        xs, ys = zip(*points, strict=True)
        return Rect(min(xs), min(ys), max(xs), max(ys))

    @property
    def sides(self) -> tuple[float, float]:
        return self.right - self.left, self.top - self.bottom

    @property
    def middle_line(self) -> "Rect":
        middle = (self.bottom + self.top) / 2
        return Rect(self.left, middle, self.right, middle)

    def holds_middle(self, other: "Rect | Word") -> bool:
        x, y = (other.left + other.right) / 2, (other.bottom + other.top) / 2
        return self.left <= x <= self.right and self.bottom <= y <= self.top


class _Index[T: (Rect, Word)]:
    """Finds the things whose middle is in an area."""

    def __init__(self, things: Iterable[T]) -> None:
        self._cells: dict[tuple[float, float], list[T]] = defaultdict(list)
        for thing in things:
            self.add(thing)

    def add(self, x: T) -> None:
        self._cells[(x.left + x.right) // (2 * _CELL), (x.bottom + x.top) // (2 * _CELL)].append(x)

    def within(self, area: Rect) -> Iterator[T]:
        for column in range(int(area.left // _CELL), int(area.right // _CELL) + 1):
            for row in range(int(area.bottom // _CELL), int(area.top // _CELL) + 1):
                yield from (x for x in self._cells.get((column, row), ()) if area.holds_middle(x))


class Drawing:
    def __init__(self, page: pdfium.PdfPage, budget: limits.Budget) -> None:
        self._page, self._budget = page, budget
        self.page_box = Rect(*page.get_bbox())
        self.pictures: list[tuple[int, Rect]] = []
        self.outlines = 0
        self._strokes: list[Rect] = []
        self._small: list[Rect] = []
        self._covers: list[tuple[int, Rect]] = []
        self._layers: dict[int, int] = {}
        """By the address of each text object, its place in the order of painting."""
        self._is_plain = True
        self._count = 0
        if not 0 < min(self.page_box.sides) <= max(self.page_box.sides) <= limits.PAGE_POINTS:
            raise pdfium.PdfiumError("The page has no size that paper has.")
        self._add_all(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, pdfium.PdfMatrix(), 0)

    def _add_all(self, owner: Any, count: Any, get: Any, matrix: pdfium.PdfMatrix, depth: int) -> None:
        self._budget.spend(total := max(count(owner), 0))
        for at in range(total):
            thing = get(owner, at)
            kind = raw.FPDFPageObj_GetType(thing)
            self._count += 1
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._layers[address_of(thing)] = self._count
                self._is_plain = self._is_plain and not _may_be_unseen(thing)
                continue
            self._is_plain = False
            if kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
                raw.FPDFPageObj_GetMatrix(thing, own := raw.FS_MATRIX())
                inner = pdfium.PdfMatrix.from_raw(own).multiply(matrix)
                self._add_all(
                    thing, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inner, depth + 1
                )
            elif area := self._bounds(thing, matrix if depth else None):
                self._add(thing, kind, area)

    def _bounds(self, thing: Any, matrix: pdfium.PdfMatrix | None) -> Rect | None:
        sides = [ctypes.c_float() for _ in range(4)]
        if not raw.FPDFPageObj_GetBounds(thing, *sides):
            return None
        values = [side.value for side in sides]
        return self._on_page(Rect(*(matrix.on_rect(*values) if matrix else values)))

    def _on_page(self, area: Rect | Word) -> Rect | None:
        page = self.page_box
        left, bottom = max(area.left, page.left), max(area.bottom, page.bottom)
        right, top = min(area.right, page.right), min(area.top, page.top)
        return Rect(left, bottom, right, top) if left <= right and bottom <= top else None

    def _add(self, thing: Any, kind: int, area: Rect) -> None:
        width, height = area.sides
        if max(width, height) <= BOX_SIDES[1] + 2:
            self._small.append(area)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            self.pictures.append((self._count, area))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            segments = raw.FPDFPath_CountSegments(thing)
            self.outlines += segments // 100 + (segments > 12 and height < 30)
            if height <= _THIN * (2 if segments == 2 else 1) and width > 2 * height:
                self._strokes.append(area.middle_line)
            elif segments <= 6 and min(width, height) > 5:
                raw.FPDFPath_GetDrawMode(thing, fill := ctypes.c_int(), ctypes.c_int())
                if fill.value and not raw.FPDFPageObj_HasTransparency(thing):
                    self._covers.append((self._count, area))

    @cached_property
    def is_pictured(self) -> bool:
        """Whether a picture, or the strips of one, could be a page."""
        areas = [area for _, area in self.pictures]
        share = sum(math.prod(x.sides) for x in areas) / math.prod(self.page_box.sides)
        return share > 0.5 or any(Size(*x.sides).is_page for x in areas)

    def pictures_in_the_body(self) -> list[Rect]:
        """The largest first. Those at the top or the bottom are logos."""
        page = self.page_box
        margin = 0.16 * page.sides[1]
        found = (x for _, x in self.pictures if x.bottom < page.top - margin and x.top > page.bottom + margin)
        found = (x for _, x in self.pictures) if self.is_pictured else found
        return sorted((x for x in found if min(x.sides) > _THIN), key=lambda x: -math.prod(x.sides))

    def is_layered(self, word: Word) -> bool:
        """Whether a word lies unpainted on a picture, or under it."""
        look = word.look
        if look and (not look.is_painted or look.is_pale):
            return not look.is_painted or any(area.holds_middle(word) for _, area in self.pictures[:50])
        layer = self._layer(word)
        return any(
            own > layer and Size(*x.sides).is_page and x.holds_middle(word) for own, x in self.pictures[:50]
        )

    def _layer(self, word: Word) -> int:
        return self._layers.get(word.look.address, 0) if word.look else 0

    def visible(self, words: list[Word], strokes: list[Rect], shapes: list[Rect]) -> list[Word]:
        """Less those that are off the page, unpainted, the colour of their ground, covered or struck out."""
        words = [x for x in words if x.look and x.look.is_painted and x.look.size > 1 and self._on_page(x)]
        if shapes or not self._is_plain or any(x.look and x.look.is_pale for x in words):
            words = [word for word in words if self._has_ink(word)]
        if not (self._covers or self._strokes or strokes):
            return words
        index = _Index(words)
        gone = {id(x) for x in self._overprinted(index, min(map(self._layer, words), default=0))}
        for word in list(self._struck(index, self._strokes + strokes)):
            word.text = ""
        return [word for word in words if id(word) not in gone]

    def _overprinted(self, words: _Index[Word], first_layer: int) -> Iterator[Word]:
        """Those under a patch that has other words on it."""
        for layer, area in self._covers:
            if layer > first_layer:
                found = list(words.within(area))
                self._budget.spend(len(found) // 10 + int(math.prod(area.sides)) // (10 * _CELL**2))
                later = _Index(x for x in found if self._layer(x) > layer)
                for word in (x for x in found if self._layer(x) < layer):
                    reach = 4 * (word.top - word.bottom)
                    near = later.within(Rect(word.left - reach, word.bottom, word.right + reach, word.top))
                    if any(x.left < word.right and x.right > word.left for x in near):
                        yield word

    def _struck(self, words: _Index[Word], strokes: list[Rect]) -> Iterator[Word]:
        """A line through the middle of words strikes them out, unless it runs on past them as a rule does."""
        for line in filter(None, map(self._on_page, strokes)):
            near = list(words.within(Rect(line.left, line.bottom - 6, line.right, line.top + 6)))
            self._budget.spend(len(near) // 10)
            crossed = [
                x
                for x in near
                if 0.33 < (line.top - x.bottom) / (x.top - x.bottom or 1) < 0.7 and x.look and not x.look.turn
            ]
            if crossed:
                left, right = min(x.left for x in crossed), max(x.right for x in crossed)
                if max(left - line.left, line.right - right) < 2 * (crossed[0].top - crossed[0].bottom):
                    yield from (
                        x
                        for x in crossed
                        if min(x.right, line.right) - max(x.left, line.left) > 0.6 * (x.right - x.left)
                        and x.text[:1] not in EMPTY_BOXES
                    )

    def with_boxes(self, words: list[Word], shapes: list[Rect]) -> list[Word]:
        """With a mark for each box that is drawn, and a tick in each printed box that was marked."""
        printed = [word for word in words if word.text and word.text in EMPTY_BOXES]
        if not (printed or self._small):
            return words
        index, small = _Index(words), _Index(self._small + shapes)
        gone: set[int] = set()
        for box in printed:
            area = Rect(box.left, box.bottom, box.right, box.top)
            crosses = [x for x in index.within(area) if x.text in _CROSSES]
            gone.update(map(id, crosses))
            if crosses or any(min(x.sides) > _THIN and max(x.sides) < 30 for x in small.within(area)):
                box.text = TICKED_BOX
        marks = _Index(printed)
        drawn = []
        # The smallest come first, since a table's cell around a box is a square too.
        for area in sorted(self._squares(), key=lambda x: x.sides[0]):
            inside = list(index.within(area))
            if any(marks.within(area)) or not all(x.text in _CROSSES for x in inside):
                continue
            if mark := box_in(self._greys(area, 2.5)):
                gone.update(map(id, inside))
                drawn.append(Word(mark, *area))
                marks.add(drawn[-1])
        for area in set(self._small):
            around = Rect(area.left - 8, area.bottom - 8, area.right + 8, area.top + 8)
            if self._is_bullet(area, index) and not any(marks.within(around)):
                drawn.append(Word("•", area.left, area.bottom - 3, area.right, area.top + 3))
                marks.add(drawn[-1])
        return [word for word in words if id(word) not in gone] + drawn

    def _is_bullet(self, area: Rect, words: _Index[Word]) -> bool:
        """Whether a browser drew it before an item of a list."""
        if not _THIN < min(area.sides) <= max(area.sides) < BOX_SIDES[0]:
            return False
        near = words.within(Rect(area.left - 60, area.bottom - 3, area.right + 80, area.top + 3))
        return 0 < min((x.left - area.right for x in near if x.right > area.left - 20), default=0) < 15

    def _squares(self) -> Iterator[Rect]:
        """Small square shapes, and the squares that short upright lines could be the left side of."""
        for area in set(self._small):
            width, height = area.sides
            if Size(width, height).may_be_a_box:
                yield area
            elif width <= _THIN and BOX_SIDES[0] <= height:
                yield area._replace(right=area.left + height + width / 2)

    def _has_ink(self, word: Word) -> bool:
        inset = 0.22 * min(word.top - word.bottom, word.right - word.left)
        is_letters = len(word.text) > 1 and word.text[1].isalnum()
        area = (
            Rect(word.left + inset / 2, word.bottom + inset, word.right - inset / 2, word.top - inset)
            if is_letters
            else word
        )
        greys = self._greys(area, 1)
        return not greys.size or int(greys.max()) - int(greys.min()) > _CONTRAST or greys.size < 12

    def _greys(self, area: Rect | Word, scale: float) -> Greys:
        page = self.page_box
        scale = min(scale, _LARGEST_SIDE * scale / max(page.sides))
        if scale not in self._renderings:
            self._renderings[scale] = (
                self._page.render(scale, grayscale=True, may_draw_forms=False).to_numpy().copy()
            )
        top, bottom = max(int((page.top - area.top) * scale), 0), math.ceil((page.top - area.bottom) * scale)
        left, right = (
            max(int((area.left - page.left) * scale), 0),
            math.ceil((area.right - page.left) * scale),
        )
        return self._renderings[scale][top:bottom, left:right]

    @cached_property
    def _renderings(self) -> dict[float, Greys]:
        return {}

    def picture_of(self, area: Rect, pixels: int) -> "Image":
        page = self.page_box
        crop = (
            area.left - page.left,
            area.bottom - page.bottom,
            page.right - area.right,
            page.top - area.top,
        )
        image: Image = (
            self._page.render(min(pixels / max(area.sides), 3), crop=crop, grayscale=True).to_pil().copy()
        )
        return image


def _may_be_unseen(text: Any) -> bool:
    """Whether it is clipped, or is in a layer that can be switched off."""
    if raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(text)) > 0:
        return True
    name, size = (raw.FPDF_WCHAR * 8)(), ctypes.c_ulong()
    for at in range(raw.FPDFPageObj_CountMarks(text)):
        raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(text, at), name, ctypes.sizeof(name), size)
        if size.value == 6 and bytes(name).startswith(b"O\0C\0"):
            return True
    return False
