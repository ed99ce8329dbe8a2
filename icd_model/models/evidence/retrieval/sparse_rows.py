"""Sparse matrices by rows, and three operations whose result for a row owes nothing to the other rows."""

from typing import NamedTuple

import numpy as np

from icd_model.arrays import Floats, Indexes, Matrix, Pointers, keep_best
from icd_model.compiled import compiled


class SparseRows(NamedTuple):
    starts: Pointers
    column: Indexes
    value: Floats


@compiled
def multiply(left: SparseRows, right: SparseRows, width: int, summed: bool) -> SparseRows:
    """The matrix product. Unless `summed`, a cell takes the largest of its terms."""
    most = 1
    for row in left.column:
        most += right.starts[row + 1] - right.starts[row]
    starts, column, value = np.zeros_like(left.starts), np.empty(most, np.int32), np.empty(most, np.float32)
    cells, count = np.zeros(width, np.float32), np.uint64(0)
    for row in range(len(starts) - 1):
        first = count
        for item in range(left.starts[row], left.starts[row + 1]):
            inner, factor = left.column[item], np.float32(left.value[item])
            for other in range(np.uint64(right.starts[inner]), np.uint64(right.starts[inner + 1])):
                at, term = np.uint32(right.column[other]), factor * right.value[other] + np.float32(1e-12)
                column[count], cell = at, cells[at]
                count += np.uint64(cell == 0)
                cells[at] = cell + term if summed else max(cell, term)
        starts[row + 1] = count
        for item in range(first, count):
            at = np.uint32(column[item])
            value[item], cells[at] = cells[at], 0
    return SparseRows(starts, column[: starts[-1]], value[: starts[-1]])


@compiled
def largest(rows: SparseRows, count: int, below: int) -> SparseRows:
    """Each row's largest values among the columns below a number, best first."""
    starts, most = np.zeros_like(rows.starts), count * len(rows.starts)
    column, value = np.empty(most, np.int32), np.zeros(most, np.float32)
    for row in range(len(starts) - 1):
        own, size = slice(starts[row], starts[row] + count), 0
        columns, values = column[own], value[own]
        for item in range(rows.starts[row], rows.starts[row + 1]):
            if rows.column[item] < below:
                keep_best(columns, values, rows.column[item], rows.value[item], count - 1)
                size += 1
        starts[row + 1] = starts[row] + min(size, count)
    return SparseRows(starts, column[: starts[-1]], value[: starts[-1]])


@compiled
def look_up(rows: SparseRows, width: int, row: Indexes, columns: Indexes) -> Matrix:
    """For each of the sorted `row`, its values in a few columns."""
    cells, found = np.zeros(width, np.float32), np.empty(columns.shape, np.float32)
    first = last = 0
    for at in range(len(row)):
        if at == 0 or row[at] != row[at - 1]:
            for item in range(first, last):
                cells[rows.column[item]] = 0
            first, last = rows.starts[row[at]], rows.starts[row[at] + 1]
            for item in range(first, last):
                cells[rows.column[item]] = rows.value[item]
        for place in range(columns.shape[1]):
            found[at, place] = cells[columns[at, place]]
    return found


def first_values(rows: SparseRows, default: float) -> Floats:
    """Each row's first value, which after `largest` is its best."""
    return np.where(np.diff(rows.starts) > 0, np.append(rows.value, default)[rows.starts[:-1]], default)
