"""What becomes of a picture: a scanned page is read or refused, a box is a mark, and the rest are named."""

import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.pages import ocr
from icd_model.formats.io.pages.boxes import BOX_SIDES, box_in
from icd_model.formats.io.pages.reading_order import text_of
from icd_model.formats.io.pages.writer import Writer

if TYPE_CHECKING:
    from PIL.Image import Image

_INCH = 72
_PAGE_AREA, _PAGE_SIDE = 28 * _INCH**2, 3.5 * _INCH
_EXCERPT_WIDTH, _EXCERPT_HEIGHT = 3 * _INCH, 0.75 * _INCH
POINTS_A_PIXEL = 0.75


class Size(NamedTuple):
    """In points."""

    width: float
    height: float

    @property
    def is_page(self) -> bool:
        return self.width * self.height >= _PAGE_AREA and min(self) >= _PAGE_SIDE

    @property
    def may_hold_text(self) -> bool:
        return self.width >= _EXCERPT_WIDTH and self.height >= _EXCERPT_HEIGHT

    @property
    def may_be_a_box(self) -> bool:
        return BOX_SIDES[0] <= min(self) and max(self) <= min(BOX_SIDES[1], 1.25 * min(self))


def add_picture(
    writer: Writer, load: Callable[[], bytes], size: Size | None, in_margin: bool = False
) -> None:
    """`size` is the one on the page, if the document gives it. A margin's picture is a logo or stationery."""
    writer.hide()
    if in_margin:
        return
    writer.budget.spend(limits.PICTURE_ITEMS)
    image = _opened(content := load())
    writer.budget.spend(len(content) // limits.PICTURE_BYTES_AN_ITEM)
    if image and not (size and min(size) > 0):
        size = Size(image.width * POINTS_A_PIXEL, image.height * POINTS_A_PIXEL)
    is_page = bool(size and (size.is_page or (image and size.width >= _EXCERPT_WIDTH and _is_sheet(image))))
    if is_page and not (image and ocr.is_installed()):
        raise refusal(writer.name, "holds a scanned page", can_open=bool(image))
    if image and size and (is_page or (size.may_hold_text and ocr.is_installed())):
        if text := _read(writer, image):
            writer.scanned = True
            writer.end_line()
            writer.write(text)
            writer.end_line()
            return
    elif image and size and size.may_be_a_box and max(image.size) <= 256 and (box := _box(image)):
        writer.write(box)
        return
    writer.pass_over("pictures")


def refusal(name: str, reason: str, can_open: bool = True) -> UserError:
    remedy = "Install icdflow's extra `ocr`, or run OCR on it first" if can_open else "Run OCR on it first"
    return UserError(f"{name} {reason}. {remedy}.")


def _is_sheet(image: "Image") -> bool:
    """Whether it has the shape and the detail of a sheet of paper, however small it is shown."""
    return image.width >= 800 and 1.25 < image.height / image.width < 1.7


def _opened(content: bytes) -> "Image | None":
    """Only its header is read."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(
                io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "DIB")
            )
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _on_white(image: "Image") -> "Image":
    from PIL import Image

    if not image.has_transparency_data:
        return image.convert("L")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("L")


def _box(image: "Image") -> str | None:
    import numpy as np

    try:
        return box_in(np.asarray(_on_white(image)))
    except (OSError, ValueError, SyntaxError):
        return None


def _read(writer: Writer, image: "Image") -> str:
    """A TIFF may hold several pages."""
    from PIL import ImageSequence

    pages = []
    try:
        for page in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
            if page.width * page.height > limits.PICTURE_PIXELS:
                raise limits.over(writer.name, f"{limits.PICTURE_PIXELS:,} pixels in a picture")
            writer.budget.scan()
            pages.append(text_of(ocr.read(_on_white(page))))
    except (OSError, ValueError, SyntaxError):
        raise UserError(f"{writer.name} has a damaged picture. Save it again.") from None
    return "\n".join(filter(None, pages))
