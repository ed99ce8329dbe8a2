"""Joins the words of a printed page into rows, each of the stretches that gaps part."""

import re
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from icd_model.formats.io.pages.grids import is_answers
from icd_model.languages.forms import EMPTY_BOXES, TICKS

GUTTER, _SPACE = 0.95, 0.12
"""These are in heights of the letters."""
MARKER = re.compile(rf"[-–•·▪◦●○■*o❑{EMPTY_BOXES}{TICKS}]|\(?\d{{1,3}}[.)]|\(?[a-z][.)]")


@dataclass(slots=True)
class Piece:
    """Words on one line. The page's top is 0."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    order: int | None = None
    """Its place among what the file draws. Most programs draw in reading order."""

    @property
    def size(self) -> float:
        return self.bottom - self.top


type Row = list[Piece]


def rows_of(pieces: list[Piece]) -> list[Row]:
    """From the top down, each with its stretches of words from left to right."""
    rows: list[Row] = []
    first = None
    for piece in sorted(pieces, key=lambda x: x.top + x.bottom):
        if first and (piece.bottom == first.bottom or _is_level(piece, first)):
            rows[-1].append(piece)
            first = piece if piece.size > first.size and len(first.text) < 3 else first
        else:
            rows.append([first := piece])
    rows = list(filter(None, map(_joined, rows)))
    latest = 0
    for row in rows:
        latest = next((x.order for x in row if x.order is not None), latest)
        for piece in row:
            latest = piece.order = latest if piece.order is None else piece.order
    return rows


def _is_level(piece: Piece, other: Piece) -> bool:
    small, large = sorted((piece.size, other.size))
    return piece.top + piece.bottom - other.top - other.bottom < 1.1 * max(small, 0.7 * large)


def _joined(words: Row) -> Row:
    """A word with no text was struck out, and only holds its place."""
    words.sort(key=attrgetter("left"))
    gaps = [b.left - a.right for a, b in pairwise(words)]
    # A justified line has wide gaps too, but all alike and between single words.
    is_justified = len(gaps) > 1 and max(gaps) - min(gaps) < 0.6 and gaps[0] < 4 * words[0].size
    is_justified = is_justified and sum(x.text.islower() and " " not in x.text for x in words) >= len(gaps)
    if len(words) > 1 and is_answers([x.text for x in words[-2:]]) and gaps[-1] < GUTTER * words[-1].size:
        # The narrow columns of a grid of ticks.
        for word in words[-2:]:
            word.left = word.right = (word.left + word.right) / 2
        gaps = [b.left - a.right for a, b in pairwise(words)]
    groups = [[words[0]]]
    for gap, word in zip(gaps, words[1:], strict=True):
        last = groups[-1][-1]
        size = max(last.size, word.size)
        leads = len(groups[-1]) == 1 and gap < 3 * size and len(word.text) > 1 and MARKER.fullmatch(last.text)
        if leads and last.text == "o" and gap > 0.65 * size:
            last.text = "-"
        if gap < GUTTER * size or is_justified or leads:
            is_one_word = abs(gap) < _SPACE * size and word.order == last.order is not None
            word.text = word.text if is_one_word or not word.text else " " + word.text
            groups[-1].append(word)
        else:
            groups.append([word])
    return [piece for piece in map(_merged, groups) if piece.text]


def _merged(words: Row) -> Piece:
    main = max(words, key=lambda x: len(x.text))
    text = "".join([word.text for word in words]).strip()
    order = next((x.order for x in words if x.order is not None), None)
    return Piece(text, words[0].left, max(x.right for x in words), main.top, main.bottom, order)
