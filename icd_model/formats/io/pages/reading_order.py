"""Puts the words of a printed page in reading order: a table by its rows, and columns one after the other.

>>> def at(text, x, y):
...     return Piece(text, x, x + 5 * len(text), y, y + 10)
>>> print(text_of([at("Fever", 0, 0), at("No", 99, 0), at("Cough", 0, 12), at("Yes", 99, 12)]))
Fever | No
Cough | Yes
>>> print(text_of([at("Plan:", 0, 0), at("Dx:", 99, 0), at("Rest", 0, 12), at("Gout", 99, 12)]))
Plan:
Rest
Dx:
Gout
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import attrgetter
from statistics import median

from icd_model.formats.io.pages.grids import is_answers, table_lines
from icd_model.languages.forms import EMPTY_BOXES, TICKS, answer, section_titled

_SPACE, _GUTTER, _CELL_GAP, _BLANK_LINE = 0.12, 0.95, 2.0, 2.2
"""These are in heights of the letters."""
_DEPTH, _MOST_COLUMNS = 4, 40
_MARKER = re.compile(r"[-–•·▪◦●○■*o❑]|\(?\d{1,3}[.)]|\(?[a-z][.)]")
_BOX = re.compile(f"[{EMPTY_BOXES}{TICKS}]")
_ITEM = re.compile(rf"(?:{_MARKER.pattern}|{_BOX.pattern}) \w")
_UNFINISHED = re.compile(r"\S+ .*[\w,]\Z")

type _Span = tuple[float, float]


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


def text_of(pieces: list[Piece]) -> str:
    return "\n".join(lines_of(rows_of(pieces)))


def rows_of(pieces: list[Piece]) -> list[Row]:
    """From the top down, each with its stretches of words from left to right."""
    rows: list[Row] = []
    first = None
    for piece in sorted(pieces, key=lambda x: x.top + x.bottom):
        if first and piece.top + piece.bottom - first.top - first.bottom < 1.1 * max(
            min(piece.size, first.size), 0.7 * max(piece.size, first.size)
        ):
            rows[-1].append(piece)
            first = piece if piece.size > first.size and len(first.text) < 3 else first
        else:
            rows.append([first := piece])
    rows = list(map(_joined, rows))
    latest = 0
    for row in rows:
        latest = next((x.order for x in row if x.order is not None), latest)
        for piece in row:
            latest = piece.order = latest if piece.order is None else piece.order
    return rows


def _joined(words: Row) -> Row:
    words.sort(key=attrgetter("left"))
    gaps = [b.left - a.right for a, b in pairwise(words)]
    # A justified line has wide gaps too, but all alike and between single words.
    is_justified = len(gaps) > 1 and max(gaps) - min(gaps) < 0.6 and gaps[0] < 4 * words[0].size
    is_justified = is_justified and sum(x.text.islower() and " " not in x.text for x in words) >= len(gaps)
    groups = [[words[0]]]
    for gap, word in zip(gaps, words[1:], strict=True):
        last = groups[-1][-1]
        size = max(last.size, word.size)
        leads = len(groups[-1]) == 1 and (_MARKER.fullmatch(last.text) or _BOX.fullmatch(last.text))
        if gap < _GUTTER * size or is_justified or (leads and gap < 3 * size and len(word.text) > 1):
            word.text = (
                word.text
                if abs(gap) < _SPACE * size and word.order == last.order is not None
                else " " + word.text
            )
            groups[-1].append(word)
        else:
            groups.append([word])
    return list(map(_merged, groups))


def _merged(words: Row) -> Piece:
    main = max(words, key=lambda x: len(x.text))
    text = "".join([word.text for word in words])
    order = next((x.order for x in words if x.order is not None), None)
    text = (
        "-" + text[1:]
        if text.startswith("o ") and len(words) > 1 and words[1].left - words[0].right > 0.6 * main.size
        else text
    )
    return Piece(text, words[0].left, max(x.right for x in words), main.top, main.bottom, order)


def lines_of(rows: list[Row], depth: int = 0) -> Iterator[str]:
    pitches = [b[0].bottom - a[0].bottom for a, b in pairwise(rows)]
    usual = sorted(pitches)[len(pitches) // 4] if pitches else 0
    parted = {
        id(row)
        for row, pitch in zip(rows[1:], pitches, strict=True)
        if pitch > max(1.9 * usual, _BLANK_LINE * row[0].size)
    }
    for band, gutters in _bands(rows, strictly=False) if depth < _DEPTH else [(rows, [])]:
        if id(band[0]) in parted:
            yield ""
        if gutters:
            yield from _band_lines(band, gutters, parted, depth)
        else:
            yield from map(_line, band)


def _line(row: Row) -> str:
    cells = [row[0].text]
    for before, piece in pairwise(row):
        if piece.left - before.right < _CELL_GAP * piece.size:
            cells[-1] += " " + piece.text
        else:
            cells.append(piece.text)
    return "\n".join(table_lines([cells])) if len(cells) > 1 else cells[0]


def _bands(rows: list[Row], strictly: bool) -> Iterator[tuple[list[Row], list[float]]]:
    """Runs of rows with the middles of the gutters that they share, and each other row by itself.

    A run ends with its last gutter or, `strictly`, with any of them.
    """
    start = 0
    waiting: list[Row] = []
    while start < len(rows):
        spans, end = _covered([], rows[start]), start + 1
        while end < len(rows) and len(spans) <= _MOST_COLUMNS:
            wider = _covered(spans, rows[end])
            is_apart = rows[end][0].top - rows[end - 1][0].bottom > 2 * _BLANK_LINE * rows[end][0].size
            if len(wider) < 2 or (strictly and (len(spans) < 2 or _bridges(spans, wider))):
                break
            if is_apart and (
                len(spans) < 2
                or _runs_on(rows[end - 1], rows[end], rows[start:end] if end - start < 200 else [])
            ):
                break
            spans, end = wider, end + 1
        if end - start < 2:
            waiting.append(rows[start])
        else:
            band, gutters = rows[start:end], [(a[1] + b[0]) / 2 for a, b in pairwise(spans)]
            higher = _higher_rows(waiting, band, gutters[0]) if not strictly else []
            yield from (([row], []) for row in waiting)
            yield higher + band, gutters
            waiting = []
        start = end
    yield from (([row], []) for row in waiting)


def _runs_on(last: Row, following: Row, band: list[Row]) -> bool:
    """Whether the file draws a row after all those above it, so that it is no more of a first column."""
    return bool(band) and _first(following) >= max(map(_last, band))


def _higher_rows(waiting: list[Row], band: list[Row], gutter: float) -> list[Row]:
    """Takes from `waiting` the top of a later column that starts higher than the first."""
    found, first = [], min(map(_first, band))
    while waiting and waiting[-1][0].left > gutter and _first(waiting[-1]) > first:
        found.append(waiting.pop())
    return found[::-1]


def _covered(spans: list[_Span], row: Row) -> list[_Span]:
    merged: list[_Span] = []
    least = _GUTTER * row[0].size
    for left, right in sorted([*spans, *((x.left, x.right) for x in row)]):
        if merged and left - merged[-1][1] < least:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def _bridges(spans: list[_Span], wider: list[_Span]) -> bool:
    starts = [left for left, _ in wider]
    return len({bisect_right(starts, left) for left, _ in spans}) < len(spans)


def _first(row: Row) -> int:
    return min(x.order or 0 for x in row)


def _last(row: Row) -> int:
    return max(x.order or 0 for x in row)


def _slabs(rows: list[Row]) -> list[list[Row]]:
    """The band, cut wherever all that is above was drawn before all that is below."""
    above = accumulate(map(_last, rows), max)
    below = list(accumulate(map(_first, reversed(rows)), min))[::-1]
    cuts = [at for at, (high, low) in enumerate(zip(above, below[1:], strict=False), 1) if high <= low]
    return [rows[start:end] for start, end in pairwise([0, *cuts, len(rows)])]


def _band_lines(rows: list[Row], gutters: list[float], parted: set[int], depth: int) -> Iterator[str]:
    slabs = _slabs(rows)
    if len(slabs) < len(rows):
        table: list[list[str]] = []
        for slab in slabs:
            if len(slab) > 1 and not _is_drawn_by_column(slab, gutters):
                table.append([_flow(column, depth) for column in _columns(slab, gutters)])
            else:
                table += _cells(slab, gutters)
        yield from table_lines(table)
        return
    for gutter in gutters:
        if _are_columns(*_columns(rows, [gutter])):
            end = _end_of_columns(rows, gutter, parted)
            yield from (_flow(column, depth) for column in _columns(rows[:end], [gutter]))
            if rows[end:]:
                yield from ("", *lines_of(rows[end:], depth + 1))
            return
    for band, own in _bands(rows, strictly=True):
        if id(band[0]) in parted and band[0] is not rows[0]:
            yield ""
        yield from table_lines(_cells(band, own)) if own else map(_line, band)


def _end_of_columns(rows: list[Row], gutter: float, parted: set[int]) -> int:
    """After the last column's end, a blank line leads to what is under them all."""
    last = max(at for at, row in enumerate(rows) if row[-1].left > gutter)
    return next((at for at in range(last + 1, len(rows)) if id(rows[at]) in parted), len(rows))


def _columns(rows: list[Row], gutters: Sequence[float]) -> list[list[Row]]:
    columns: list[list[Row]] = [[] for _ in range(len(gutters) + 1)]
    for row in rows:
        parts: dict[int, Row] = {}
        for piece in row:
            parts.setdefault(bisect_right(gutters, piece.left), []).append(piece)
        for at, part in parts.items():
            columns[at].append(part)
    return columns


def _cells(rows: list[Row], gutters: list[float]) -> list[list[str]]:
    """A row a line, but that a cell's further lines join it."""
    table: list[list[str]] = []
    for row in rows:
        cells = [_line(column[0]) if column else "" for column in _columns([row], gutters)]
        goes_on = bool(table) and not all(cells) and not is_answers(cells)
        if goes_on and all(_goes_on(a, b) for a, b in zip(table[-1], cells, strict=True) if b):
            table[-1] = [f"{a} {b}".strip() for a, b in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    return table


def _goes_on(line: str, following: str) -> bool:
    return (
        following[:1].islower()
        and answer(following) is None
        and len(line) < 2000
        and bool(_UNFINISHED.search(line[-40:]))
    )


def _flow(rows: list[Row], depth: int) -> str:
    """A column or a cell. It is too narrow for the breaks that only wrap to be told later, so they go now."""
    if not rows:
        return ""
    edge = max(row[-1].right for row in rows)
    full = set()
    for row, following in pairwise(rows):
        word = following[0]
        width = (word.right - word.left) * (len(word.text.partition(" ")[0]) + 1) / len(word.text)
        if row[-1].right + width > edge and (len(row[-1].text) >= 14 or row[-1].text.count(" ") > 1):
            full.add(row[-1].text)
    pieces, last = [], ""
    for line in lines_of(rows, depth + 1):
        pieces += [" " if last in full and _goes_on(last, line) else "\n", last := line]
    return "".join(pieces).strip()


def _is_drawn_by_column(rows: list[Row], gutters: list[float]) -> bool:
    """Whether these are a table's rows, though the file draws each column whole, as in a filled form."""
    left, right = _columns(rows, gutters[:1])
    if not (left and right) or _are_columns(left, right):
        return False
    is_paired = len(right) > 1 and len(left) == len(rows) and (len(right) == len(rows) or _are_values(right))
    return is_paired or (len(left) > 1 and all(row[-1].text.endswith(":") for row in left))


def _are_values(rows: list[Row]) -> bool:
    cells = [row[0].text for row in rows]
    return 2 * sum(
        answer(x) is not None or len(x) < 2 or (x[0].isdigit() and not _ITEM.match(x)) for x in cells
    ) > len(cells)


def _are_columns(left: list[Row], right: list[Row]) -> bool:
    """Whether each side reads on by itself, as the cells of a table's column do not."""
    if min(len(left), len(right)) < 2 or _are_values(right):
        return False
    sides = [[" ".join(x.text for x in row) for row in side] for side in (left, right)]
    if 2 * sum(line.endswith(":") for line in sides[0]) > len(left) + 1:
        return False
    if any(line.endswith(":") for line in sides[1][:-1]) and any(map(section_titled, sides[0] + sides[1])):
        return True
    if all(any(section_titled(line) for line in side[:-1]) for side in sides):
        return True
    if all(side[0].endswith(":") for side in sides) or all(
        sum(bool(_ITEM.match(x)) for x in side) > 1 for side in sides
    ):
        return True
    beside = {round(row[0].bottom) + near for row in right for near in (-1, 0, 1)}
    paired = [round(row[0].bottom) in beside for row in left]
    wrapped = [sum(_goes_on(a, b) and a.count(" ") > 1 for a, b in pairwise(side)) for side in sides]
    is_prose = sum(
        own and _goes_on(a, b) and a.count(" ") > 1
        for (a, b), own in zip(pairwise(sides[0]), paired[1:], strict=True)
    )
    is_list = (
        2 * sum(line[:1].islower() for line in sides[0]) > len(left)
        and sides[0][0][:1].islower()
        and median(map(len, sides[0])) < 25
    )
    if 3 * is_prose >= sum(paired) and is_prose and not is_list:
        return True
    return 2 * sum(paired) < min(len(left), len(right)) and min(wrapped) > 0
