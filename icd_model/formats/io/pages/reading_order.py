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
from itertools import accumulate, pairwise
from statistics import median

from icd_model.formats.io.pages.grids import is_answers, table_lines
from icd_model.formats.io.pages.rows import GUTTER, MARKER, Piece, Row, rows_of
from icd_model.languages.forms import answer, section_titled

_CELL_GAP, _BLANK_LINE, _PADDING = 2.0, 2.2, 3.5
"""These are in heights of the letters."""
_DEPTH, _MOST_COLUMNS = 4, 40
_ITEM = re.compile(rf"(?:{MARKER.pattern}) \w")
_LABEL = re.compile(r"[A-ZÀ-Þ][^:]{0,40}:")
_UNFINISHED = re.compile(r"\S+ .*[\w,]\Z")

type _Span = tuple[float, float]


def text_of(pieces: list[Piece]) -> str:
    return "\n".join(lines_of(rows_of(pieces)))


def lines_of(rows: list[Row], depth: int = 0) -> Iterator[str]:
    parted = _parted(rows)
    for band, gutters in _bands(rows, strictly=False) if depth < _DEPTH else [(rows, [])]:
        if id(band[0]) in parted:
            yield ""
        if gutters:
            yield from _band_lines(band, gutters, parted, depth)
        else:
            yield from map(_line, band)


def _parted(rows: list[Row]) -> set[int]:
    """The ids of the rows that follow a blank line. An even space between paragraphs is none."""
    pitches = [b[0].bottom - a[0].bottom for a, b in pairwise(rows)]
    usual = sorted(pitches)[len(pitches) // 4] if pitches else 0
    return {
        id(row)
        for at, (row, pitch) in enumerate(zip(rows[1:], pitches, strict=True))
        if pitch > max(1.9 * usual, _BLANK_LINE * row[0].size, 1.4 * min(pitches[max(at - 1, 0) : at + 2]))
    }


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
        end, spans = _band_end(rows, start, strictly)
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


def _band_end(rows: list[Row], start: int, strictly: bool) -> tuple[int, list[_Span]]:
    spans, drawn, end = _covered([], rows[start]), _last(rows[start]), start + 1
    cuts: list[tuple[int, int, list[_Span]]] = []
    """The ends before which all was drawn first, each with the last that was, and the spans so far."""
    while end < len(rows) and len(spans) <= _MOST_COLUMNS:
        row = rows[end]
        while cuts and cuts[-1][1] > _first(row):
            cuts.pop()
        is_new, wider = _first(row) >= drawn, _covered(spans, row)
        if len(wider) < 2 or (strictly and (len(spans) < 2 or _bridges(spans, wider))):
            # The first line of a table's row can fit the gutters of the table above it.
            if cuts and not is_new and not strictly:
                end, _, spans = cuts[-1]
            break
        is_apart = row[0].top - rows[end - 1][0].bottom > 2 * _BLANK_LINE * row[0].size
        if is_apart and (len(spans) < 2 or (is_new and (len(row) < 2 or _bridges(spans, wider)))):
            break
        if is_new:
            cuts.append((end, drawn, spans))
        spans, drawn, end = wider, max(drawn, _last(row)), end + 1
    return end, spans


def _higher_rows(waiting: list[Row], band: list[Row], gutter: float) -> list[Row]:
    """Takes from `waiting` the top of a later column that starts higher than the first."""
    found, first = [], min(map(_first, band))
    while waiting and waiting[-1][0].left > gutter and _first(waiting[-1]) > first:
        found.append(waiting.pop())
    return found[::-1]


def _covered(spans: list[_Span], row: Row) -> list[_Span]:
    merged: list[_Span] = []
    least = GUTTER * row[0].size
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
            if id(slab[0]) in parted and table:
                yield from (*table_lines(table), "")
                table = []
            if len(slab) > 1 and not _is_drawn_by_column(slab, gutters):
                table.append(_flows(_columns(slab, gutters), depth))
            else:
                table += _cells(slab, gutters)
        yield from table_lines(table)
        return
    for gutter in gutters:
        if _are_columns(*_columns(rows, [gutter])):
            end = _end_of_columns(rows, gutter, parted)
            yield from _flows(_columns(rows[:end], [gutter]), depth)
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


def _flows(columns: list[list[Row]], depth: int) -> list[str]:
    starts = [min((row[0].left for row in column), default=0) for column in columns[1:]]
    return [_flow(x, start, depth) if x else "" for x, start in zip(columns, [*starts, 0], strict=True)]


def _flow(rows: list[Row], next_column: float, depth: int) -> str:
    """A column or a cell. It is too narrow for the breaks that only wrap to be told later, so they go now."""
    edge = max(max(row[-1].right for row in rows), next_column - _PADDING * rows[0][0].size)
    full = set()
    for row, below in pairwise(rows):
        word, line = below[0], _line(row)
        width = (word.right - word.left) * (len(word.text.partition(" ")[0]) + 1) / len(word.text)
        if row[-1].right + width > edge and (len(line) >= 14 or line.count(" ") > 1):
            full.add(line)
    lines = list(lines_of(rows, depth + 1))
    is_prose = 3 * sum(a in full and _goes_on(a, b) for a, b in pairwise(lines)) > len(lines) > 3
    pieces = lines[:1]
    for line, following in pairwise(lines):
        may_wrap = is_prose and following and not (_ITEM.match(following) or _LABEL.match(following))
        wraps = line in full and _goes_on(line, "a" if may_wrap and not section_titled(line) else following)
        pieces += [" " if wraps else "\n", following]
    return "".join(pieces).strip()


def _is_drawn_by_column(rows: list[Row], gutters: list[float]) -> bool:
    """Whether these are a table's rows, though the file draws each column whole, as in a filled form."""
    left, right = _columns(rows, gutters[:1])
    if len(left) < 2 or not right or _are_columns(left, right):
        return False
    if all(row[-1].text.endswith(":") for row in left):
        return True
    is_wrapped = any(
        len(_line(a)) >= 20 and _goes_on(_line(a), b[0].text)
        for side in (left, right)
        for a, b in pairwise(side)
    )
    is_titled = bool(section_titled(left[0][0].text))
    is_sparse = right[0][0] not in rows[0]
    is_paired = is_sparse or len(right) in {1, len(rows)}
    return len(left) == len(rows) and (_are_values(right) or (is_paired and not (is_wrapped or is_titled)))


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
    bottoms = [[round(row[0].bottom) for row in side] for side in (left, right)]
    shared = set(bottoms[0]) & {bottom + near for bottom in bottoms[1] for near in (-1, 0, 1)}
    wraps = [_wraps(side, own) for side, own in zip(sides, bottoms, strict=True)]
    # Where a table's cell wraps, the cells beside it are mostly over.
    if any(
        own and 3 * sum(bool({x - 1, x, x + 1} & shared) for x in own) >= max(len(shared), 1) for own in wraps
    ):
        return bool(wraps[0]) or any(line.endswith(".") for line in sides[0])
    return 2 * len(shared) < min(len(left), len(right)) and all(wraps)


def _wraps(lines: list[str], bottoms: list[int]) -> list[int]:
    """The heights of the lines that carry on a sentence. A list in small letters has none."""
    if lines[0][:1].islower() and median(map(len, lines)) < 25 and not any(x.endswith(".") for x in lines):
        return []
    return [
        y
        for (a, b), y in zip(pairwise(lines), bottoms[1:], strict=True)
        if _goes_on(a, b) and a.count(" ") > 1
    ]
