"""Reads a scanned page with RapidOCR, which is the optional extra `ocr`."""

import threading
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from icd_model.formats.io.pages.boxes import Greys, box_in
from icd_model.formats.io.pages.rows import Piece

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2000
"""In pixels: 170 dots an inch on A4."""
_INK, _MARGIN = 170, 60
_MODELS = {"Det": "*_det_*.onnx", "Cls": "*_cls_*.onnx", "Rec": "*_rec_*.onnx"}
_LOCK = threading.Lock()


def is_installed() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def read(image: "Image") -> list[Piece]:
    """The lines and boxes of a grey picture, whichever way up it was scanned."""
    from PIL import ImageOps

    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image = ImageOps.autocontrast(image)
    if not _inked(image):
        return []
    with _LOCK:
        upright = _upright(image)
        pieces = _lines(upright)
        boxes = list(_boxes(upright, pieces))
        if boxes:
            # The engine takes a box for a letter, or drops it, so the page is read again without them.
            for box in boxes:
                upright.paste(
                    255, (int(box.left) - 2, int(box.top) - 2, int(box.right) + 2, int(box.bottom) + 2)
                )
            pieces = [part for line in _lines(upright) for part in _parted(upright, line, boxes)]
    return pieces + boxes


@cache
def _engine() -> Any:
    """Given the paths of the models in its wheel, the library has nothing to download."""
    import onnxruntime
    import rapidocr

    onnxruntime.disable_telemetry_events()
    folder = Path(rapidocr.__file__).with_name("models")
    paths = {f"{step}.model_path": str(min(folder.glob(pattern))) for step, pattern in _MODELS.items()}
    return rapidocr.RapidOCR(
        params={
            **paths,
            "Global.log_level": "critical",
            "Det.limit_type": "max",
            "Det.limit_side_len": LONGEST_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )


def _inked(image: "Image") -> tuple[int, int, int, int] | None:
    """The part that is not blank, with a margin. The engine can miss a few words on an empty page."""
    if not (box := image.point(lambda grey: 255 * (grey < _INK)).getbbox()):
        return None
    left, top = max(box[0] - _MARGIN, 0), max(box[1] - _MARGIN, 0)
    return left, top, min(box[2] + _MARGIN, image.width), min(box[3] + _MARGIN, image.height)


def _upright(image: "Image") -> "Image":
    """Turned so that its lines are level and the right way up."""
    import numpy as np
    from PIL.Image import Resampling

    engine, small = _engine(), image.crop(_inked(image))
    small.thumbnail((LONGEST_SIDE // 2, LONGEST_SIDE // 2))
    found = engine(small.convert("RGB"), use_det=True, use_cls=False, use_rec=False).boxes
    if found is None:
        return image
    across, down = found[:, 1] - found[:, 0], found[:, 3] - found[:, 0]
    widths, heights = np.hypot(*across.T), np.hypot(*down.T)
    is_sideways = heights.sum() > widths.sum()
    longest = np.argsort(-(heights if is_sideways else widths))[:8]
    rises = down[longest] * (-1, 1) if is_sideways else across[longest][:, ::-1]
    skew = float(np.median(np.degrees(np.arctan2(*rises.T))))
    strips = [
        small.crop((*found[at].min(axis=0), *found[at].max(axis=0))).convert("RGB") for at in longest[:3]
    ]

    def legibility(turn: int) -> float:
        turned = (strip.rotate(turn, expand=True) for strip in strips)
        return sum(engine(x, use_det=False, use_cls=False, use_rec=True).scores[0] for x in turned) + 0.1 * (
            not turn
        )

    turn = max((90, 270) if is_sideways else (0, 180), key=legibility)
    return image.rotate(turn + skew * (abs(skew) > 0.3), Resampling.BICUBIC, expand=True, fillcolor=255)


def _lines(image: "Image") -> list[Piece]:
    if not (area := _inked(image)):
        return []
    found = _engine()(image.crop(area).convert("RGB"), use_det=True, use_cls=False, use_rec=True)
    pieces = []
    for corners, text in zip(found.boxes, found.txts, strict=True) if getattr(found, "txts", None) else ():
        (left, top), (right, bottom) = (
            (corners.min(axis=0) + area[:2]).tolist(),
            (corners.max(axis=0) + area[:2]).tolist(),
        )
        margin = (bottom - top) * 0.12
        if text.strip():
            pieces.append(Piece(text.strip(), left, right, top + margin, bottom - margin))
    return pieces


def _parted(image: "Image", line: Piece, boxes: list[Piece]) -> Iterator[Piece]:
    """A line's words on each side of the boxes that stood in it."""
    inside = [
        x
        for x in boxes
        if line.left < x.left < x.right < line.right and line.top < (x.top + x.bottom) / 2 < line.bottom
    ]
    if not inside:
        yield line
        return
    edges = [line.left, *sorted(edge for box in inside for edge in (box.left, box.right)), line.right]
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        strip = image.crop((left, line.top - 0.15 * line.size, right, line.bottom + 0.15 * line.size))
        if _inked(strip):
            found = _engine()(strip.convert("RGB"), use_det=False, use_cls=False, use_rec=True)
            if text := "".join(found.txts or ()).strip():
                yield Piece(text, left + 1, right - 1, line.top, line.bottom)


def _boxes(image: "Image", lines: list[Piece]) -> Iterator[Piece]:
    """Squares that are about as high as a line."""
    import numpy as np
    from scipy import ndimage

    if not lines:
        return
    greys: Greys = np.asarray(image)
    size = median(line.size for line in lines)
    for rows, columns in ndimage.find_objects(ndimage.label(greys < _INK, np.ones((3, 3)))[0]):
        height, width = rows.stop - rows.start, columns.stop - columns.start
        if max(0.55 * size, 12) < min(height, width) and max(height, width) < min(
            2 * size, 1.15 * min(height, width)
        ):
            shape = greys[rows, columns]
            edges = (shape[:3], shape[-3:], shape.T[:3], shape.T[-3:])
            is_square = all((edge.min(axis=0) < _INK).mean() > 0.85 for edge in edges)
            # A bold letter can be square too, but it has another just before it.
            is_apart = greys[rows, max(columns.start - 5, 0) : columns.start].min(initial=255) >= _INK
            if is_square and is_apart and (mark := box_in(shape, may_be_round=False)):
                yield Piece(mark, columns.start, columns.stop, rows.start, rows.stop)
